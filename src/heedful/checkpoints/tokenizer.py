"""Text to ids and back, for each way in which a folder stores its vocabulary."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from sentencepiece import SentencePieceProcessor

from heedful.core.arrays import Span
from heedful.core.errors import HeedfulError, first_line

UNKNOWN_MARK = "⁇"
LANGUAGE_TAG = re.compile(r">>[^<>\s]+<<")


class Tokenizer(ABC):
    KIND: ClassVar[str]
    FILES: ClassVar[Sequence[str]]
    OPTIONAL: ClassVar[Sequence[str]] = ()

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files

    @classmethod
    def read(cls, folder: Path, optional: Sequence[str] = ()) -> Self:
        names = [*cls.FILES, *optional]
        if missing := [name for name in names if not (folder / name).is_file()]:
            raise HeedfulError(f"{folder} lacks the tokenizer's {', '.join(missing)}. Copy the whole model folder")
        try:
            return cls({name: (folder / name).read_bytes() for name in names})
        except Exception as error:  # the libraries raise RuntimeError, or Exception itself
            raise HeedfulError(
                f"{folder}: {' or '.join(names)} is damaged ({first_line(error)}). Download or copy it again"
            ) from None

    @abstractmethod
    def encode(self, text: str, *, target: bool = False) -> list[int]:
        """Without the end. Text that spells a special token, such as </s>, is only text."""

    @abstractmethod
    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        """The characters that each token of `encode` came from."""

    @abstractmethod
    def piece(self, token: int, *, target: bool) -> str: ...

    @abstractmethod
    def size(self, *, target: bool) -> int: ...

    @abstractmethod
    def unknown(self, *, target: bool) -> int | None: ...

    @abstractmethod
    def unwritable(self) -> list[int]:
        """Target ids that stand for no text."""

    @abstractmethod
    def _decode(self, ids: list[int]) -> str: ...

    def decode(self, ids: Sequence[int]) -> str:
        """Always one line. The unknown token shows as ⁇, so that its loss can be seen."""
        return re.sub(r"[\r\n]+", " ", self._decode(list(ids)).replace(f" {UNKNOWN_MARK} ", UNKNOWN_MARK)).strip()

    def prompt(self, prefix: str, text: str) -> str:
        return prefix + text


def _sentencepiece(content: bytes) -> SentencePieceProcessor:
    if not content:
        raise ValueError("a file is empty")
    return SentencePieceProcessor(model_proto=content)


class SentencePieceTokenizer(Tokenizer):
    KIND, FILES = "sentencepiece", ("spiece.model",)

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files)
        self._pieces = _sentencepiece(files["spiece.model"])

    def encode(self, text: str, *, target: bool = False) -> list[int]:
        return self._pieces.encode(text)

    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        return self._pieces.encode(text, return_type="offset_mapping")["offsets"]

    def piece(self, token: int, *, target: bool) -> str:
        return self._pieces.id_to_piece(token)

    def size(self, *, target: bool) -> int:
        return self._pieces.vocab_size()

    def unknown(self, *, target: bool) -> int:
        return self._pieces.unk_id()

    def pieces(self) -> list[str]:
        return self._pieces.id_to_piece(list(range(self._pieces.vocab_size())))

    def unwritable(self) -> list[int]:
        spells_bytes = self._pieces.is_byte(self._pieces.piece_to_id("<0x00>"))  # then nothing is ever unknown
        special = [self._pieces.pad_id(), self._pieces.bos_id(), self._pieces.unk_id() if spells_bytes else -1]
        return [token for token in special if token >= 0]

    def _decode(self, ids: list[int]) -> str:
        return self._pieces.decode(ids)


class MarianTokenizer(Tokenizer):
    """SentencePiece only cuts the text. The ids come from vocab.json, and are not SentencePiece's."""

    TARGET_VOCABULARY = "target_vocab.json"
    KIND, FILES, OPTIONAL = "marian", ("source.spm", "target.spm", "vocab.json"), (TARGET_VOCABULARY,)

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files)
        source: dict[str, int] = json.loads(files["vocab.json"])
        target = json.loads(files[self.TARGET_VOCABULARY]) if self.TARGET_VOCABULARY in files else source
        # Each is indexed by `target`.
        self._cutters = _sentencepiece(files["source.spm"]), _sentencepiece(files["target.spm"])
        self._ids = source, target
        self._unknown = source["<unk>"], target["<unk>"]
        self._sizes = max(source.values()) + 1, max(target.values()) + 1
        self._pieces = {token: piece for piece, token in target.items()} | {target["<unk>"]: UNKNOWN_MARK}

    def language_tags(self) -> list[str]:
        return [piece for piece in self._ids[False] if piece.startswith(">>") and LANGUAGE_TAG.fullmatch(piece)]

    def _leading_tag(self, text: str) -> list[str]:
        match = LANGUAGE_TAG.match(text)
        return [match[0]] if match and match[0] in self._ids[False] else []

    def prompt(self, prefix: str, text: str) -> str:
        return text if self._leading_tag(text) else prefix + text

    def encode(self, text: str, *, target: bool = False) -> list[int]:
        tag = [] if target else self._leading_tag(text)
        pieces = tag + self._cutters[target].encode(text.removeprefix("".join(tag)), out_type=str)
        return [self._ids[target].get(piece, self._unknown[target]) for piece in pieces]

    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        skip = 0 if target else len("".join(self._leading_tag(text)))
        offsets = self._cutters[target].encode(text[skip:], return_type="offset_mapping")["offsets"]
        return [(0, skip)] * bool(skip) + [(start + skip, end + skip) for start, end in offsets]

    def piece(self, token: int, *, target: bool) -> str:
        pieces = self._pieces if target or self._ids[False] is self._ids[True] else self._source_pieces
        return pieces.get(token, "<pad>")

    @cached_property
    def _source_pieces(self) -> dict[int, str]:
        return {token: piece for piece, token in self._ids[False].items()}

    def size(self, *, target: bool) -> int:
        return self._sizes[target]

    def unknown(self, *, target: bool) -> int:
        return self._unknown[target]

    def unwritable(self) -> list[int]:
        return [token for token in range(self._sizes[True]) if self._pieces.get(token) in (None, "<pad>")]

    def _decode(self, ids: list[int]) -> str:
        # A piece that only the source's SentencePiece knows comes back as it went in.
        return self._cutters[True].decode_pieces([self._pieces[token] for token in ids]).replace("▁", " ")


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


_KINDS: list[type[Tokenizer]] = [SentencePieceTokenizer, MarianTokenizer, JsonTokenizer]
TOKENIZERS = {kind.KIND: kind for kind in _KINDS}
TOKENIZER_FILES = [
    "tokenizer_config.json",
    "added_tokens.json",
    *(name for kind in _KINDS for name in [*kind.OPTIONAL, *kind.FILES]),
]


def has_tokenizer(folder: Path) -> bool:
    return any(all((folder / name).exists() for name in kind.FILES) for kind in _KINDS)
