"""Where a masked text's characters stood in the text itself."""

from collections import Counter
from collections.abc import Iterator, Sequence

from heedful.core.arrays import Span
from heedful.text.masking import Masked, TagPair
from heedful.text.parts import as_string


def original_spans(masked: Masked) -> list[Span]:
    """One for each character. The paired tags lie between them."""
    before, spans, done = Counter[int](), [], 0
    for pair in all_pairs(masked.pairs):
        before[pair.start] += len(pair.open.raw)
        before[pair.end] += len(pair.close.raw)
    for place in range(len(masked.text)):
        start = done + before[place]
        done = start + (len(as_string(masked.items[place].parts)) if place in masked.items else 1)
        spans.append((start, done))
    return spans


def all_pairs(pairs: Sequence[TagPair]) -> Iterator[TagPair]:
    for pair in pairs:
        yield pair
        yield from all_pairs(pair.inner)
