"""The decoder's states as it reads an index's entries. Each entry is read once, in one pass."""

import logging
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from heedful.core.arrays import Ints
from heedful.core.errors import UntranslatableError
from heedful.engine._kernels import directions
from heedful.translation.calibration import METHOD_VERSION, centre_of
from heedful.translation.leg import LONGEST_SENTENCE, Leg
from heedful.translation.memory.index import Index
from heedful.translation.memory.prompts import as_prompts, spellings_of
from heedful.translation.memory.stored import Arrays, cached

log = logging.getLogger(__name__)

# In entries times d_model² times layers: a memory that is no more work than this is read whole, and kept on disk.
# That is 30,000 entries for Mozilla's tiny models.
MOST_WORK = 16e9
NOTICEABLE_WORK = 1e9
MOST_BYTES = 100_000_000  # of the states that were read on demand
AT_ONCE = 64  # entries


class Reading(NamedTuple):
    directions: NDArray[np.int8]  # [tokens, d_model]: of the state before each token
    tokens: Ints


class States:
    """For one index and one route. It holds no model, and threads may share it."""

    def __init__(self, whole: Arrays | None) -> None:
        self._whole = whole
        self._read: dict[int, Reading] = {}
        self._bytes = 0

    def get(self, entry: int) -> Reading | None:
        if (whole := self._whole) is None:
            return self._read.get(entry)
        rows = slice(whole["ends"].item(entry), whole["ends"].item(entry + 1))
        return Reading(whole["directions"][rows], whole["tokens"][rows])

    def keep(self, entry: int, reading: Reading) -> None:
        if self._bytes > MOST_BYTES:
            self._read, self._bytes = {}, 0
        self._read[entry] = reading
        self._bytes += reading.directions.nbytes


def states_of(index: Index, legs: Sequence[Leg]) -> States:
    by_route: dict[Any, States] = index.states.setdefault(legs[-1].model, {})
    route = tuple((leg.model.name, leg.pair) for leg in legs)
    if route not in by_route:
        by_route[route] = States(_whole(index, legs[0]) if len(legs) == 1 else None)
    return by_route[route]


def read(leg: Leg, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
    """A pair that is too long for the model gives no states."""
    groups = [[pair] if leg.target_rules.has_capital_nouns else spellings_of(*pair) for pair in pairs]
    readings = iter(_read(leg, [pair for group in groups for pair in group]))
    return [Reading(*map(np.concatenate, zip(*islice(readings, len(group)), strict=True))) for group in groups]


def _read(leg: Leg, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
    encoded = [_encoded(leg, *pair) for pair in pairs]
    usable, first = [each for each in encoded if each], [*leg.rules.lead, leg.rules.start]
    centre, readings = centre_of(leg.model, leg.pair), list[Reading]()
    states = iter(leg.model.backend.read([source for source, _ in usable], [first + target for _, target in usable]))
    for each in encoded:
        tokens = [*each[1], leg.rules.end] if each else []
        rows = next(states)[len(leg.rules.lead) :] if each else np.zeros((0, len(centre)), np.float32)
        allowed = [place for place, token in enumerate(tokens) if token not in leg.banned]
        if len(allowed) < len(tokens):
            rows, tokens = rows[allowed], [tokens[place] for place in allowed]
        readings.append(Reading(np.empty(rows.shape, np.int8), np.array(tokens, np.int32)))
        directions(rows, centre, readings[-1].directions)
    return readings


def _encoded(leg: Leg, source: str, target: str) -> tuple[list[int], list[int]] | None:
    try:
        sides = leg.source_tokens(source), leg.encode(target, target=True)
    except UntranslatableError:
        return None
    return sides if source and target and max(map(len, sides)) <= 2 * LONGEST_SENTENCE else None


def _whole(index: Index, leg: Leg) -> Arrays | None:
    model, spec = leg.model, leg.model.spec
    work = len(index) * spec.d_model**2 * (spec.encoder_layers + spec.decoder_layers)
    if index.cache is None or work > MOST_WORK:
        return None
    file, stamp = index.cache
    reader = repr([model.checkpoint.folder.resolve(), leg.pair, type(model.backend), model.backend.precision])

    def build() -> Arrays:
        if work > NOTICEABLE_WORK:
            log.info("%s is reading the memory's %s entries. That is done once.", model.name, f"{len(index):,}")
        return _joined(len(index), index.examples(), _readings(index, leg), spec.d_model)

    name = f"{file.stem}-{xxh3_64_hexdigest(reader.encode(errors='replace'))}.states"
    return cached(file.with_name(name), [stamp, METHOD_VERSION, model.checkpoint.fingerprint()], build)


def _readings(index: Index, leg: Leg) -> list[Reading]:
    readings, entries = [], iter(index.examples())
    while some := list(islice(entries, AT_ONCE)):
        readings += read(leg, [as_prompts(index.unit(entry)) for entry in some])
    return readings


def _joined(count: int, entries: Iterable[int], readings: Sequence[Reading], width: int) -> Arrays:
    sizes = [0] * count
    for entry, reading in zip(entries, readings, strict=True):
        sizes[entry] = len(reading.tokens)
    return {
        "directions": np.concatenate([np.zeros((0, width), np.int8), *(each.directions for each in readings)]),
        "tokens": np.concatenate([np.zeros(0, np.int32), *(each.tokens for each in readings)]),
        "ends": np.array([0, *accumulate(sizes)], np.int64),
    }
