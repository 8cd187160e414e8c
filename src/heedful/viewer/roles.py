"""A name for each head, after where most of its weight goes in this input."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heedful.core.arrays import Floats
from heedful.viewer.maps import Map
from heedful.viewer.media import Picture, Sound

NOTABLE_SHARE = 0.4  # of a head's weight, for it to be named after where that goes
RESTING_SHARE = 0.75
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
    """[layers][heads]"""
    medium, asking = chosen.keys.medium, np.array(chosen.queries.is_input)
    if medium is None:
        marks = _in_text(chosen)
    else:
        marks = _in_picture(medium) if isinstance(medium, Picture) else _in_sound(chosen, medium)
    if chosen.queries is chosen.keys:
        asking &= ~marks.resting
    if not asking.any():
        asking[0] = True
    weights = chosen.by_words()[:, :, asking]
    resting = weights[..., marks.resting].sum(-1).mean(-1)
    weights[..., marks.resting] = 0
    weights /= weights.sum(-1, keepdims=True) + 1e-12
    places = [place[asking] if len(place) > 1 else place for place in marks.places.values()]
    shares = np.stack([(weights * place).sum(-1).mean(-1) for place in places], -1)
    entropy = -(weights * np.log(weights + 1e-12)).sum(-1).mean(-1)
    even = np.log((weights.max((0, 1)) > 0).sum(-1).clip(1)).mean()  # the decoder sees no later word

    def role(rest: float, share: Floats, spread: float) -> str:
        if rest >= RESTING_SHARE:
            return f"{marks.rest} {rest:.0%}"
        if share.max() >= NOTABLE_SHARE:
            return f"{list(marks.places)[share.argmax()]} {share.max():.0%}"
        return "broad" if spread >= BROAD_ENTROPY * even else marks.scattered

    return [list(map(role, *layer)) for layer in zip(resting, shares, entropy, strict=True)]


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


def _in_picture(picture: Picture) -> Landmarks:
    patches = np.arange(-1, picture.grid**2)
    rows, columns = (abs(each - each[:, None]) for each in np.divmod(patches, picture.grid))
    apart = np.maximum(rows, columns)
    return Landmarks("class token", patches < 0, {"itself": apart == 0, "nearby": apart == 1}, "a few patches")


def _in_sound(chosen: Map, sound: Sound) -> Landmarks:
    keys, stretches = np.arange(len(chosen.keys.words)), len(sound.edges) - 1
    if chosen.queries is chosen.keys:
        places = {"nearby": abs(keys - keys[:, None]) <= NEARBY_STRETCHES}
    else:
        lengths = np.where(chosen.queries.is_input, [len(word) for word in chosen.queries.words], 0)
        spoken = (lengths.cumsum() - lengths / 2) / max(lengths.sum(), 1)
        places = {"in step": abs((keys + 0.5) / stretches - spoken[:, None]) <= IN_STEP}
    return Landmarks("padding", keys >= stretches, places, "a few moments")
