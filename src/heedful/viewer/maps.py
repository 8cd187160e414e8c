"""Attention between two rows of tokens: merged into words, and described by what each head does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from heedful.decoding import Floats
from heedful.results import Token

WORD = re.compile(r"\w+(?:['’.,-]\w+)*|\S")
NOTABLE_SHARE = 0.4  # of a head's weight, for it to be named after where that goes
RESTING_SHARE = 0.75
BROAD_ENTROPY = 0.8  # of the entropy of even attention


@dataclass(frozen=True)
class Axis:
    pieces: list[str]
    words: list[str]
    word_of: list[int]  # for each piece
    is_text: list[bool]  # for each word. The task's prefix, the start and the end are not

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
        words = [span or aside for span, aside in zip(spans, asides, strict=True)]
        return cls([token.piece for token in tokens], words, word_of, [bool(span) for span in spans])

    def membership(self) -> Floats:
        """[words, pieces]"""
        return (np.arange(len(self.words))[:, None] == self.word_of).astype(np.float32)


@dataclass(frozen=True)
class Map:
    queries: Axis
    keys: Axis
    weights: Floats  # [layers, heads, queries' pieces, keys' pieces]

    def by_words(self) -> Floats:
        """A word looks as its pieces do on average, and receives all that they receive. So rows still sum to 1."""
        rows = self.queries.membership()
        return rows / rows.sum(1, keepdims=True) @ self.weights @ self.keys.membership().T

    def roles(self) -> list[list[str]]:
        """For each layer and head, where most of its weight goes in this input."""
        asking = np.flatnonzero(self.queries.is_text) if any(self.queries.is_text) else np.zeros(1, int)
        weights, keys = self.by_words()[:, :, asking], np.arange(len(self.keys.words))
        text = np.flatnonzero(self.keys.is_text)
        first, last = (text[0], text[-1]) if len(text) else (1, 0)
        ends_in_a_mark = not self.keys.words[last][-1:].isalnum()
        # Many heads rest on the prefix or the start token when they have nothing to say, so they are named by the rest.
        resting = weights[..., :first].sum(-1).mean(-1)
        weights[..., :first] = 0
        weights /= weights.sum(-1, keepdims=True) + 1e-12
        places = {"sentence end": (keys > last - ends_in_a_mark)[None]}
        if self.queries is self.keys:
            offsets = {"previous word": -1, "itself": 0, "next word": 1}
            places |= {name: keys == asking[:, None] + offset for name, offset in offsets.items()}
        shares = np.stack([(weights * place).sum(-1).mean(-1) for place in places.values()], -1)
        entropy = -(weights * np.log(weights + 1e-12)).sum(-1).mean(-1)
        even = np.log((weights.max((0, 1)) > 0).sum(-1).clip(1)).mean()  # the decoder sees no later word

        def role(rest: float, share: Floats, spread: float) -> str:
            if rest >= RESTING_SHARE:
                return f"start {rest:.0%}"
            if share.max() >= NOTABLE_SHARE:
                return f"{list(places)[share.argmax()]} {share.max():.0%}"
            return "broad" if spread >= BROAD_ENTROPY * even else "a few words"

        return [list(map(role, *layer)) for layer in zip(resting, shares, entropy, strict=True)]
