"""A name for each head, after where most of its weight goes in this input."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from heedful.viewer.maps import Map
from heedful.viewer.media import Picture, Sound

NOTABLE_SHARE = 0.4  # of the weight that does not rest, for a head to be named after where that goes
RESTING_SHARE = 0.75
MENTIONED_SHARE = 0.25  # of resting weight
BROAD_ENTROPY = 0.8  # of the entropy of even attention
NEARBY_STRETCHES = 2
IN_STEP = 0.15  # of the sound's length, around where a word would be if the speech were even

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Landmarks:
    rest: str  # many heads rest on some keys when they have nothing to say, so they are named by their other weight
    resting: Mask  # [keys]
    places: dict[str, Mask]  # [queries or 1, keys]
    scattered: str


def roles(chosen: Map) -> list[list[str]]:
    """[layers][heads]. Each percentage is a share of all the weight that is drawn, on average over the words."""
    medium, asking = chosen.keys.medium, np.array(chosen.queries.is_input)
    if isinstance(medium, Picture):  # what is drawn is where the class token looks
        marks, asking = Landmarks("itself", ~asking, {}, "a few patches"), ~asking
    else:
        marks = _in_sound(chosen, medium) if medium else _in_text(chosen)
        if chosen.queries is chosen.keys:
            asking &= ~marks.resting
    if not asking.any():
        asking[0] = True
    weights = chosen.by_words()[:, :, asking]
    resting = weights[..., marks.resting].sum(-1).mean(-1)
    weights[..., marks.resting] = 0
    shares = {
        name: (weights * (place[asking] if len(place) > 1 else place)).sum(-1).mean(-1)
        for name, place in marks.places.items()
    }
    weights /= weights.sum(-1, keepdims=True) + 1e-12
    entropy = -(weights * np.log(weights + 1e-12)).sum(-1).mean(-1)
    even = np.log((weights.max((0, 1)) > 0).sum(-1).clip(1)).mean()  # the decoder sees no later word

    def role(layer: int, head: int) -> str:
        rest = f"{marks.rest} {resting[layer, head]:.0%}"
        if resting[layer, head] >= RESTING_SHARE:
            return rest
        name, share = max(
            ((name, each[layer, head]) for name, each in shares.items()), key=itemgetter(1), default=("", 0)
        )
        if share >= NOTABLE_SHARE * (1 - resting[layer, head]):
            other = f"{name} {share:.0%}"
        else:
            other = "broad" if entropy[layer, head] >= BROAD_ENTROPY * even else marks.scattered
        if resting[layer, head] < MENTIONED_SHARE:
            return other
        return f"{other}, {rest}" if share > resting[layer, head] else f"{rest}, {other}"

    return [[role(layer, head) for head in range(weights.shape[1])] for layer in range(len(weights))]


def _in_text(chosen: Map) -> Landmarks:
    keys, text = np.arange(len(chosen.keys.words)), np.flatnonzero(chosen.keys.is_input)
    first, last = (text[0], text[-1]) if len(text) else (1, 0)
    ends_in_a_mark = not chosen.keys.words[last][-1:].isalnum()
    places = {"sentence end": (keys > last - ends_in_a_mark)[None]}
    if chosen.queries is chosen.keys:
        offsets = {"previous word": -1, "itself": 0, "next word": 1}
        places |= {name: keys == keys[:, None] + offset for name, offset in offsets.items()}
    if chosen.kind == "decoder" and first == 0:  # with no start token, the first word is all that every word can see
        return Landmarks("first word", keys == 0, places, "a few words")
    return Landmarks("start", keys < first, places, "a few words")


def _in_sound(chosen: Map, sound: Sound) -> Landmarks:
    keys, stretches = np.arange(len(chosen.keys.words)), len(sound.edges) - 1
    if chosen.queries is chosen.keys:
        places = {"nearby": abs(keys - keys[:, None]) <= NEARBY_STRETCHES}
    else:
        places = {"in step": in_step(chosen, sound)}
    return Landmarks("padding", keys >= stretches, places, "a few moments")


def in_step(chosen: Map, sound: Sound) -> Mask:
    """[words, stretches]"""
    lengths = np.where(chosen.queries.is_input, [len(word) for word in chosen.queries.words], 0)
    spoken = (lengths.cumsum() - lengths / 2) / max(lengths.sum(), 1)
    return abs((np.arange(len(chosen.keys.words)) + 0.5) / (len(sound.edges) - 1) - spoken[:, None]) <= IN_STEP
