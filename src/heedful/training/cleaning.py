"""Reads the corpora once, and decides which pairs to learn from. Text goes to disk; only numbers stay in memory."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from heedful.core.errors import HeedfulError
from heedful.formats.corpora.pairs import INLINE_CODE, TextPair
from heedful.text.placeholders import same_placeholders
from heedful.training.recipe import Recipe

EMPTY, DUPLICATE, OVERLONG = "empty or untranslated", "duplicate", "overlong"
PROPORTION, PLACEHOLDERS, VALIDATION = "badly proportioned", "placeholders differ", "also in validation"
REASONS = [EMPTY, DUPLICATE, OVERLONG, PROPORTION, PLACEHOLDERS, VALIDATION]

MOST_CHARACTERS_PER_TOKEN = 20  # a text longer than this allows is overlong without being cut into tokens
SLACK = 10  # characters added to both sides of a ratio, since "OK" may well be "In Ordnung"
HELD_OUT_SHARE = 0.1


@dataclass
class Cleaned:
    path: Path  # source, tab, target
    kept: NDArray[np.bool_]  # for each of its lines
    validation: list[TextPair]
    held_out: int
    characters: int
    read: int
    dropped: Counter[str]

    def pairs(self, chosen: NDArray[np.bool_] | None = None) -> Iterator[TextPair]:
        with self.path.open(encoding="utf-8", newline="\n") as file:
            for line in compress(file, self.kept if chosen is None else chosen):
                source, target = line[:-1].split("\t")
                yield source, target

    def sample(self, size: int) -> Iterator[TextPair]:
        """Evenly spread over the corpus."""
        chosen = np.zeros_like(self.kept)
        places = np.flatnonzero(self.kept)
        chosen[places[np.linspace(0, len(places) - 1, min(size, len(places))).round().astype(int)]] = True
        return self.pairs(chosen)


def tidy(text: str) -> str:
    """One line, with single spaces. A no-break space is part of the text."""
    text = text.replace(INLINE_CODE, " ")
    if "\xa0" not in text and "\u202f" not in text:
        return " ".join(text.split())
    hidden = text.strip().replace("\xa0", "\ufdd0").replace("\u202f", "\ufdd1")
    return " ".join(hidden.split()).replace("\ufdd0", "\xa0").replace("\ufdd1", "\u202f")


def _fault(raw: TextPair, source: str, target: str, recipe: Recipe) -> str | None:
    if not source or not target:
        return EMPTY
    if max(len(source), len(target)) > recipe.max_tokens * MOST_CHARACTERS_PER_TOKEN:
        return OVERLONG
    # A pair that loses or gains a placeholder would teach the model to do the same.
    if raw[0].count(INLINE_CODE) != raw[1].count(INLINE_CODE):
        return PLACEHOLDERS
    if any(sign in source or sign in target for sign in "%{<$") and not same_placeholders(source, target):
        return PLACEHOLDERS
    return None


def clean(pairs: Iterable[TextPair], validation: list[TextPair] | None, recipe: Recipe, path: Path) -> Cleaned:
    dropped: Counter[str] = Counter()
    pair_hashes, source_hashes, lengths = array("Q"), array("Q"), array("i")
    with path.open("wb") as file:
        for raw in pairs:
            source, target = tidy(raw[0]), tidy(raw[1])
            if fault := _fault(raw, source, target, recipe):
                dropped[fault] += 1
                continue
            line = f"{source}\t{target}\n".encode()
            file.write(line)
            pair_hashes.append(xxh3_64_intdigest(line))
            source_hashes.append(xxh3_64_intdigest(source.encode()))
            lengths.extend((len(source), len(target)))

    kept = np.ones(len(pair_hashes), bool)
    cleaned = Cleaned(path, kept, validation or [], 0, 0, len(kept) + dropped.total(), dropped)
    sources, sizes = np.frombuffer(source_hashes, np.uint64), np.frombuffer(lengths, np.int32).reshape(-1, 2)

    def drop(reason: str, faulty: NDArray[np.bool_]) -> None:
        dropped[reason] += int((kept & faulty).sum())
        kept[faulty] = False

    if len(kept):
        drop(DUPLICATE, ~_firsts(np.frombuffer(pair_hashes, np.uint64)))
        usual = np.median(sizes[:, 1] / sizes[:, 0]) ** 0.5  # Chinese has a third of the characters of English
        ratios = (sizes[:, 1] / usual + SLACK) / (sizes[:, 0] * usual + SLACK)
        drop(PROPORTION, (ratios > recipe.max_ratio) | (ratios < 1 / recipe.max_ratio))
    if validation is None:
        # The lowest hashes are a random choice that depends on neither the order of the files nor the seed.
        distinct = np.unique(sources[kept])
        chosen = distinct[: min(recipe.held_out, max(1, int(len(distinct) * HELD_OUT_SHARE)))]
        places = np.flatnonzero(kept & np.isin(sources, chosen))
        held = np.zeros_like(kept)
        held[places[_firsts(sources[places])]] = True
        cleaned.validation, cleaned.held_out = list(cleaned.pairs(held)), int(held.sum())
        kept[held] = False
    # The source alone decides: another translation of a validation sentence gives it away too.
    known = np.array([xxh3_64_intdigest(source.encode()) for source, _ in cleaned.validation], np.uint64)
    drop(VALIDATION, np.isin(sources, known))
    if not kept.any():
        raise nothing_left(cleaned)
    cleaned.characters = int(sizes[kept].sum(dtype=np.int64))
    return cleaned


def _firsts(values: NDArray[np.uint64]) -> NDArray[np.bool_]:
    first = np.zeros(len(values), bool)
    first[np.unique(values, return_index=True)[1]] = True
    return first


def summary(cleaned: Cleaned) -> str:
    left = cleaned.read - cleaned.dropped.total() - cleaned.held_out
    reasons = ", ".join(f"{cleaned.dropped[reason]:,} {reason}" for reason in REASONS)
    validation = f"{len(cleaned.validation):,} {'held out' if cleaned.held_out else 'given'}"
    return f"Read {cleaned.read:,} pairs. Dropped {reasons}. Training on {left:,}; validating on {validation}."


def nothing_left(cleaned: Cleaned) -> HeedfulError:
    return HeedfulError(f"no pair is left to train on. {summary(cleaned)} Give more translated text")
