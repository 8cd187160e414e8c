"""Marian's files: a SentencePiece model for each language, and tables of ids."""

import json
import re
from collections.abc import Mapping
from functools import cached_property

from heedful.checkpoints.tokenizers.base import UNKNOWN_MARK, Tokenizer
from heedful.checkpoints.tokenizers.sentencepiece import read_sentencepiece
from heedful.core.arrays import Span

LANGUAGE_TAG = re.compile(r">>[^<>\s]+<<")


class _Side:
    def __init__(self, model: bytes, ids: dict[str, int]) -> None:
        self.cutter, self.ids = read_sentencepiece(model), ids
        self.unknown, self.size = ids["<unk>"], max(ids.values()) + 1

    @cached_property
    def pieces(self) -> dict[int, str]:
        return {token: piece for piece, token in self.ids.items()}


class MarianTokenizer(Tokenizer):
    """SentencePiece only cuts the text. The ids come from vocab.json, and are not SentencePiece's."""

    TARGET_VOCABULARY = "target_vocab.json"
    KIND, FILES, OPTIONAL = "marian", ("source.spm", "target.spm", "vocab.json"), (TARGET_VOCABULARY,)

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files)
        source = json.loads(files["vocab.json"])
        target = json.loads(files[self.TARGET_VOCABULARY]) if self.TARGET_VOCABULARY in files else source
        self._source, self._target = _Side(files["source.spm"], source), _Side(files["target.spm"], target)
        self._target.pieces[self._target.unknown] = UNKNOWN_MARK
        if source is target:
            self._source.pieces = self._target.pieces

    def _side(self, target: bool) -> _Side:
        return self._target if target else self._source

    def language_tags(self) -> list[str]:
        return [piece for piece in self._source.ids if piece.startswith(">>") and LANGUAGE_TAG.fullmatch(piece)]

    def _leading_tag(self, text: str) -> str:
        match = LANGUAGE_TAG.match(text)
        return match[0] if match and match[0] in self._source.ids else ""

    def prompt(self, prefix: str, text: str) -> str:
        return text if self._leading_tag(text) else prefix + text

    def encode(self, text: str, *, target: bool = False) -> list[int]:
        side, tag = self._side(target), "" if target else self._leading_tag(text)
        ids = [side.ids.get(piece, side.unknown) for piece in side.cutter.encode(text[len(tag) :], out_type=str)]
        return [side.ids[tag], *ids] if tag else ids

    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        skip = 0 if target else len(self._leading_tag(text))
        offsets = self._side(target).cutter.encode(text[skip:], return_type="offset_mapping")["offsets"]
        spans = [(start + skip, end + skip) for start, end in offsets]
        return [(0, skip), *spans] if skip else spans

    def piece(self, token: int, *, target: bool) -> str:
        return self._side(target).pieces.get(token, "<pad>")

    def size(self, *, target: bool) -> int:
        return self._side(target).size

    def unknown(self, *, target: bool) -> int:
        return self._side(target).unknown

    def unwritable(self) -> list[int]:
        return [token for token in range(self._target.size) if self._target.pieces.get(token) in (None, "<pad>")]

    def _decode(self, ids: list[int]) -> str:
        # A piece that only the source's SentencePiece knows comes back as it went in.
        return self._target.cutter.decode_pieces([self._target.pieces[token] for token in ids]).replace("▁", " ")
