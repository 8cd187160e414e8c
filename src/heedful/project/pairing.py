"""Pairs the items of two sequences: the equal ones first, and between those the ones that are most alike."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from rapidfuzz.distance import Levenshtein

SLACK, WIDEST = 8, 150  # how far from a gap's diagonal a partner is looked for

Pairs = dict[int, int]
Chain = tuple[int, int, "Chain | None"]  # a pair, and those before it
Score = Callable[[int, int], float]  # two items are paired only if it is positive


def equal_pairs(first: Sequence[str], second: Sequence[str]) -> Pairs:
    """In order where they can be, and then those that have moved."""
    numbers: dict[str, int] = {}
    ours, theirs = ([numbers.setdefault(each, len(numbers)) for each in side] for side in (first, second))
    blocks = Levenshtein.opcodes(ours, theirs, score_hint=SLACK).as_matching_blocks()
    pairs = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    taken, free = set(pairs.values()), defaultdict[str, deque[int]](deque)
    for index, item in enumerate(second):
        if index not in taken:
            free[item].append(index)
    moved = {index: free[item].popleft() for index, item in enumerate(first) if index not in pairs and free.get(item)}
    return pairs | moved


def similar_pairs(
    known: Pairs, ours: Iterable[int], theirs: Iterable[int], score: Score, *, pairs_lone_items: bool = False
) -> Pairs:
    """Of the free items `ours` and `theirs`, those that follow the same known pair, or else precede one."""
    found, free, others = Pairs(), set(ours) - known.keys(), set(theirs) - set(known.values())
    for backwards in (False, True):
        our_gaps = _gaps(known, free - found.keys(), backwards)
        their_gaps = _gaps({each: each for each in known.values()}, others - set(found.values()), backwards)
        for anchor, gap in our_gaps.items():
            other = their_gaps.get(anchor, [])
            if pairs_lone_items and len(gap) == len(other) == 1:
                found[gap[0]] = other[0]
            elif other:
                found.update(_best_in_order(sorted(gap), sorted(other), score))
    return found


def _gaps(anchors: Pairs, free: Collection[int], backwards: bool) -> dict[int | None, list[int]]:
    gaps, last = defaultdict[int | None, list[int]](list), None
    for index in sorted([*anchors, *free], reverse=backwards) if free else ():
        if index in anchors:
            last = anchors[index]
        else:
            gaps[last].append(index)
    return gaps


def _best_in_order(ours: Sequence[int], theirs: Sequence[int], score: Score) -> Iterator[tuple[int, int]]:
    """The pairs that never cross and have the highest sum."""
    width = min(abs(len(ours) - len(theirs)) + SLACK, WIDEST) + len(theirs) // len(ours)
    best: list[tuple[float, Chain | None]] = [(0.0, None)] * (len(theirs) + 1)  # with each number of theirs
    reached = 0
    for place, item in enumerate(ours):
        middle = place * len(theirs) // len(ours)
        low, high = max(0, middle - width), min(len(theirs), middle + width + 1)
        best[reached : high + 1] = [best[reached]] * (high + 1 - reached)
        diagonal, reached = best[low], high
        for index in range(low, high):
            above, gain = best[index + 1], score(item, theirs[index])
            choice = above if above[0] >= best[index][0] else best[index]
            if gain > 0 and diagonal[0] + gain > choice[0]:
                choice = diagonal[0] + gain, (item, theirs[index], diagonal[1])
            diagonal, best[index + 1] = above, choice
    chain = best[reached][1]
    while chain:
        yield chain[:2]
        chain = chain[2]
