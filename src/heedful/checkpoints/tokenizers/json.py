"""tokenizer.json, the file of Hugging Face's tokenizers library."""

from collections.abc import Mapping
from typing import Any

from heedful.checkpoints.tokenizers.base import UNKNOWN_MARK, Tokenizer
from heedful.core.arrays import Span


class JsonTokenizer(Tokenizer):
    KIND, FILES = "tokenizers", ("tokenizer.json",)

    def __init__(self, files: Mapping[str, bytes]) -> None:
        import tokenizers

        super().__init__(files)
        self._pieces: Any = tokenizers.Tokenizer.from_buffer(files["tokenizer.json"])
        self._pieces.no_truncation()  # a saved tokenizer remembers how it was last called
        self._pieces.no_padding()
        self._pieces.encode_special_tokens = True
        self._unknown = self._pieces.token_to_id("<unk>")
        added = self._pieces.get_added_tokens_decoder()
        self._special = {token: entry.content for token, entry in added.items() if entry.special}

    def _cut(self, text: str) -> list[tuple[Any, Span]]:
        encoding = self._pieces.encode(text, add_special_tokens=False)
        cut: list[tuple[Any, Span]] = []
        for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if token in self._special and text[start:end] == self._special[token]:  # a Unigram model finds them itself
                for place, letter in enumerate(map(self._pieces.token_to_id, text[start:end]), start):
                    cut.append((self._unknown if letter is None else letter, (place, place + 1)))
            else:
                cut.append((token, (start, end)))
        return cut

    def encode(self, text: str, *, target: bool = False) -> list[int]:
        return [token for token, _ in self._cut(text)]

    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        return [span for _, span in self._cut(text)]

    def piece(self, token: int, *, target: bool) -> str:
        return self._pieces.id_to_token(token)

    def size(self, *, target: bool) -> int:
        return self._pieces.get_vocab_size()

    def unknown(self, *, target: bool) -> int | None:
        return self._unknown

    def unwritable(self) -> list[int]:
        return [token for token in self._special if token != self._unknown]

    def _decode(self, ids: list[int]) -> str:
        pieces = [UNKNOWN_MARK if token == self._unknown else self._pieces.id_to_token(token) for token in ids]
        return self._pieces.decoder.decode(pieces) if self._pieces.decoder else " ".join(pieces)
