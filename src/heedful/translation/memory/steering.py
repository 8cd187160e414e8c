"""Near matches steer the model, with no training (after Dai et al. 2023, arXiv 2302.12188).

The model reads a few entries that are like the sentence. While it then writes, a state that is close to one of those
draws it towards the token that came next there. See native/steering.h.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heedful.decoding.runner import Job
from heedful.engine._kernels import Steering
from heedful.translation.calibration import centre_of
from heedful.translation.leg import Leg
from heedful.translation.memory.index import Example
from heedful.translation.memory.prompts import as_prompts
from heedful.translation.memory.states import Reading, read, states_of

# Chosen on the dev part of Inkscape's catalogue: see benchmarks/memory.py.
PULL: dict[str, Any] = {"neighbours": 12, "temperature": 0.07, "share": 0.65, "close": 0.25, "reach": 0.7}
HANDICAP = 0.2  # added to the distances of an entry that shares nothing with the sentence
END_HANDICAP = 0.1  # and to those of its end, which says little about where a longer sentence ends


def steering_by(examples: Sequence[Example], legs: Sequence[Leg], **pull: Any) -> Job[Steering]:
    """For the last leg. On a route of two, the first puts the entries' sources into the middle language."""
    stores = {index: states_of(index, legs) for index in {example.shelf for example in examples}}
    found = [stores[index].get(entry) for index, entry, _ in examples]
    if missing := [place for place, reading in enumerate(found) if reading is None]:
        pairs = [as_prompts(examples[place].shelf.unit(examples[place].entry)) for place in missing]
        if len(legs) > 1:
            middles = yield [_translated(legs[0], source) for source, _ in pairs]
            pairs = [(middle, target) for middle, (_, target) in zip(middles, pairs, strict=True)]
        for place, reading in zip(missing, read(legs[-1], pairs), strict=True):
            stores[examples[place].shelf].keep(examples[place].entry, reading)
            found[place] = reading
    readings: list[Reading] = list(filter(None, found))
    handicaps = np.array([HANDICAP * (1 - example.overlap) for example in examples], np.float32)
    tokens = np.concatenate([reading.tokens for reading in readings])
    handicaps = handicaps.repeat([len(reading.tokens) for reading in readings])
    handicaps[tokens == legs[-1].rules.end] += END_HANDICAP
    return Steering(
        centre_of(legs[-1].model, legs[-1].pair),
        np.concatenate([reading.directions for reading in readings]),
        tokens,
        handicaps,
        **PULL | pull,
    )


def _translated(leg: Leg, text: str) -> Job[str]:
    if not text or leg.load(text) > 1:
        return ""
    return leg.model.tokenizer.decode((yield from leg.search(text)).finished[0].tokens)
