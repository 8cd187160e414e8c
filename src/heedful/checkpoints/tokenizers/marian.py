"""Marian's files: a SentencePiece model for each language, and tables of ids."""

import json
import re
from collections.abc import Mapping
from functools import cached_property

from heedful.checkpoints.tokenizers.base import UNKNOWN_MARK, Tokenizer
from heedful.checkpoints.tokenizers.sentencepiece import read_sentencepiece
from heedful.core.arrays import Span

LANGUAGE_TAG = re.compile(r">>[^<>\s]+<<")
# OPUS-MT's preprocessing makes these ASCII, so many of its vocabularies lack them.
PLAIN_PUNCTUATION = dict.fromkeys("‘’‚", "'") | dict.fromkeys("“”„«»", '"') | {"–": "-", "—": " - "}


class _Side:
    def __init__(self, model: bytes, ids: dict[str, int]) -> None:
        self.cutter, self.ids = read_sentencepiece(model), ids
        self.unknown, self.size = ids["<unk>"], max(ids.values()) + 1

    @cached_property
    def pieces(self) -> dict[int, str]:
        return {token: piece for piece, token in self.ids.items()}

    def encode(self, text: str) -> list[int]:
        return self._ids(text.translate(self._stand_ins))

    def spans(self, text: str) -> list[Span]:
        origins = [place for place, character in enumerate(text) for _ in character.translate(self._stand_ins)]
        origins.append(len(text))
        offsets = self.cutter.encode(text.translate(self._stand_ins), return_type="offset_mapping")["offsets"]
        return [(origins[start], origins[end - 1] + 1 if end > start else origins[start]) for start, end in offsets]

    def _ids(self, text: str) -> list[int]:
        return [self.ids.get(piece, self.unknown) for piece in self.cutter.encode(text, out_type=str)]

    @cached_property
    def _stand_ins(self) -> dict[int, str]:
        """A model that knows a mark was trained on it, and gets it as it is."""
        return {
            ord(mark): plain
            for mark, plain in PLAIN_PUNCTUATION.items()
            if self.unknown in self._ids(mark) and self.unknown not in self._ids(plain)
        }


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
        ids = side.encode(text[len(tag) :])
        return [side.ids[tag], *ids] if tag else ids

    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        skip = 0 if target else len(self._leading_tag(text))
        spans = [(start + skip, end + skip) for start, end in self._side(target).spans(text[skip:])]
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
