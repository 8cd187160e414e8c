"""Marian's files: a SentencePiece model for each language, and tables of ids."""

import json
import re
from collections.abc import Mapping
from functools import cached_property

from heedful.checkpoints.tokenizers.base import UNKNOWN_MARK, Tokenizer
from heedful.checkpoints.tokenizers.sentencepiece import read_sentencepiece
from heedful.core.arrays import Span

LANGUAGE_TAG = re.compile(r">>[^<>\s]+<<")


class MarianTokenizer(Tokenizer):
    """SentencePiece only cuts the text. The ids come from vocab.json, and are not SentencePiece's."""

    TARGET_VOCABULARY = "target_vocab.json"
    KIND, FILES, OPTIONAL = "marian", ("source.spm", "target.spm", "vocab.json"), (TARGET_VOCABULARY,)

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files)
        source: dict[str, int] = json.loads(files["vocab.json"])
        target = json.loads(files[self.TARGET_VOCABULARY]) if self.TARGET_VOCABULARY in files else source
        # Each is indexed by `target`.
        self._cutters = read_sentencepiece(files["source.spm"]), read_sentencepiece(files["target.spm"])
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
