"""The layer and head that a page opens on: one that shows where the model looked."""

import numpy as np

from heedful.core.arrays import Floats
from heedful.viewer.maps import Map
from heedful.viewer.media import Picture, Sound, glow
from heedful.viewer.roles import in_step


def opening(chosen: Map, layer: int | None = None, head: int | None = None) -> tuple[int, int | None]:
    """What the caller has chosen stays. A head of None is the mean of all."""
    if layer is not None:
        return layer, head
    medium = chosen.keys.medium
    if isinstance(medium, Picture):
        looks = chosen.weights[:, slice(None) if head is None else slice(head, head + 1), 0, 1:].mean(1)
        merits = [round(_coherence(glow(look).reshape(medium.grid, medium.grid)), 6) for look in looks]
        return max(reversed(range(len(merits))), key=merits.__getitem__), head
    if chosen.kind != "cross":
        return 0, head
    following = _following(chosen)
    if head is not None:
        return int(following[:, head].argmax()), head
    return divmod(int(following.argmax()), following.shape[1])


def _coherence(patches: Floats) -> float:
    """How far neighbours are alike. The first layers look everywhere, and the last rest on lone, empty patches."""
    apart = patches - patches.mean()
    return float((apart[1:] * apart[:-1]).sum() + (apart[:, 1:] * apart[:, :-1]).sum())


def _following(chosen: Map) -> Floats:
    """[layers, heads]: how much of the input a head visits as the words are written."""
    weights = chosen.by_words()
    if isinstance(chosen.keys.medium, Sound):
        weights = weights * in_step(chosen, chosen.keys.medium)
    of_words = weights[:, :, np.array(chosen.queries.is_input)][..., np.array(chosen.keys.is_input)]
    return of_words.max(2, initial=0).sum(-1)
