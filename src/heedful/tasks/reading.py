"""A user's text as a model's tokens."""

from collections.abc import Sequence

from heedful.checkpoints import Checkpoint, ModelFolder
from heedful.checkpoints.tokenizers.vocabulary import Vocabulary
from heedful.core.arrays import Span
from heedful.core.errors import TextError, check_text
from heedful.core.results import Token
from heedful.core.spec import Spec
from heedful.translation.leg import MOST_CHARACTERS_PER_TOKEN


class _TranslatorsVocabulary:
    """For a T5 folder that has only SentencePiece's file."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.tokenizer, self.end, self.piece = checkpoint.tokenizer, checkpoint.tokens.end, checkpoint.tokenizer.piece
        self.special: dict[str, int] = {}

    def cut(self, text: str, *, framed: bool = True) -> tuple[list[int], list[Span]]:
        ids, spans = self.tokenizer.encode(text), self.tokenizer.spans(text)
        return ([*ids, self.end], [*spans, (0, 0)]) if framed else (ids, spans)

    def write(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode([token for token in ids if token < self.tokenizer.size(target=True)])


class Reader:
    """`index` is a text's place among the caller's, for messages."""

    def __init__(self, folder: ModelFolder, spec: Spec) -> None:
        self.limit, self.size = spec.max_length, spec.vocab_size
        self.vocabulary: Vocabulary | _TranslatorsVocabulary
        if isinstance(folder, Checkpoint) and not (folder.folder / Vocabulary.FILES[0]).exists():
            self.vocabulary = _TranslatorsVocabulary(folder)
        else:
            self.vocabulary = Vocabulary.read(folder.folder)

    def cut(self, index: int, text: str, *, framed: bool = True) -> tuple[list[int], list[Span]]:
        check_text(index, text)
        if len(text) > self.limit * MOST_CHARACTERS_PER_TOKEN:
            raise self._too_long(index, f"{len(text):,} characters")
        ids, spans = self.vocabulary.cut(text, framed=framed)
        return self.checked(index, ids), spans

    def checked(self, index: int, ids: list[int]) -> list[int]:
        if len(ids) > self.limit:
            raise self._too_long(index, f"{len(ids):,} tokens")
        if ids and max(ids) >= self.size:
            raise TextError(index, f"the model has no weights for the token {self.piece(max(ids))}. Take it out")
        return ids

    def _too_long(self, index: int, size: str) -> TextError:
        return TextError(index, f"it has {size}, and the model's context holds {self.limit:,} tokens. Shorten it")

    def piece(self, token: int) -> str:
        try:
            return self.vocabulary.piece(token, target=True) or f"<{token}>"
        except IndexError:  # an embedding may have more rows than the tokenizer has pieces
            return f"<{token}>"

    def read_tokens(self, text: str) -> tuple[list[int], list[Token]]:
        """For the viewer. A token that frames the text stands at its start or its end."""
        (ids, spans), tokens, reached = self.cut(0, text), [], 0
        for token, (start, end) in zip(ids, spans, strict=True):
            if not end:
                start = end = len(text) if reached else 0
            tokens.append(Token(self.piece(token), start, end))
            reached = end
        return ids, tokens

    def written_tokens(self, ids: Sequence[int]) -> tuple[str, list[Token]]:
        """For the viewer. The bytes of one character all stand for it."""
        text, tokens, start = self.vocabulary.write(ids), [], 0
        for count, token in enumerate(ids, 1):
            so_far = self.vocabulary.write(ids[:count])
            tokens.append(Token(self.piece(token), start, max(start, min(len(so_far), len(text)))))
            start = min(len(so_far.rstrip("\ufffd")), len(text))
        return text, tokens
