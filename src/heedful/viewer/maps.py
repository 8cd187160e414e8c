"""Attention between two rows of tokens, which may be merged into words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from heedful.core.arrays import Floats
from heedful.core.results import Token
from heedful.viewer.media import Picture, Sound

WORD = re.compile(r"\w+(?:['’.,-]\w+)*|\S|[\r\n]+")
# A byte-level vocabulary spells a printable byte as itself, and the others as the letters from U+0100 on.
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTE_OF = {chr(byte): byte for byte in PRINTABLE} | {
    chr(256 + n): byte for n, byte in enumerate(byte for byte in range(256) if byte not in PRINTABLE)
}


@dataclass(frozen=True)
class Axis:
    pieces: list[str]
    words: list[str]
    word_of: list[int]  # for each piece
    is_input: list[bool]  # for each word. A task's prefix, the start, the end, a class token and padding are not
    medium: Picture | Sound | None = None

    @classmethod
    def of(cls, text: str, tokens: Sequence[Token]) -> Self:
        starts = np.array([match.start() for match in WORD.finditer(text)] or [0])
        groups: list[list[Token]] = []
        last = None
        for token in tokens:
            key = int(np.searchsorted(starts, token.end - 1, "right")) if token.end > token.start else -1 - token.start
            if key != last:
                groups.append([])
            groups[-1].append(token)
            last = key
        spans = [text[group[0].start : group[-1].end] for group in groups]
        word_of = [n for n, group in enumerate(groups) for _ in group]
        asides = [group[0].piece if len(group) == 1 else "<prefix>" for group in groups]
        words = [_one_line(span.strip() or span) or aside for span, aside in zip(spans, asides, strict=True)]
        return cls(_readable([token.piece for token in tokens], text), words, word_of, [bool(span) for span in spans])

    @classmethod
    def of_medium(cls, medium: Picture | Sound) -> Self:
        labels = medium.labels()
        return cls(labels, labels, list(range(len(labels))), [label[0] != "<" for label in labels], medium)

    def membership(self) -> Floats:
        """[words, pieces]"""
        return (np.arange(len(self.words))[:, None] == self.word_of).astype(np.float32)


@dataclass(frozen=True)
class Map:
    kind: str
    queries: Axis
    keys: Axis
    weights: Floats  # [layers, heads, queries' pieces, keys' pieces]

    def by_words(self) -> Floats:
        """A word looks as its pieces do on average, and receives all that they receive. So rows still sum to 1."""
        if self.queries.medium:
            return self.weights
        rows = self.queries.membership()
        return rows / rows.sum(1, keepdims=True) @ self.weights @ self.keys.membership().T


def _one_line(label: str) -> str:
    return re.sub(r"\r\n?|\n", "↵", label).replace("\t", "⇥") if label.strip(" ") else "▁" * len(label)


def _readable(pieces: list[str], text: str) -> list[str]:
    """Byte-level pieces as the text that they spell. They show by letters that the text lacks: Ġ is also Maltese."""
    letters = set("".join(pieces))
    if letters <= BYTE_OF.keys() and not "".join(letters - set(text + text.lower())).isascii():
        spelt = (bytes(BYTE_OF[letter] for letter in piece) for piece in pieces)
        pieces = [each.decode(errors="backslashreplace").replace(" ", "▁") for each in spelt]
    return [_one_line(piece) for piece in pieces]
