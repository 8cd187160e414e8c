"""A text's attention, read a sentence at a time as it is translated."""

import logging
import re
from itertools import pairwise
from typing import TYPE_CHECKING

from heedful.core.arrays import Span
from heedful.core.errors import UntranslatableError
from heedful.decoding.runner import Job
from heedful.text.masking import mask
from heedful.text.places import original_spans
from heedful.translation import bare
from heedful.translation.leg import Leg
from heedful.translation.pipeline.sentence import find_sentences
from heedful.translation.routing import Route

if TYPE_CHECKING:
    from heedful.viewer import Attention

log = logging.getLogger(__name__)

LONGEST = 20_000  # characters. The arrays of such a text would be refused in any case, but only after much work


def inspect(leg: Leg, text: str, translation: str | None = None) -> Job["Attention"]:
    from heedful.viewer.sentences import joined

    if (size := max(len(text), len(translation or ""))) > LONGEST:
        raise UntranslatableError(f"it has {size:,} characters, and the limit is {LONGEST:,}. Inspect a part of it")
    read = _sentences(text, Route([leg], leg.source))
    if len(read) > 1 and translation is None:
        return joined(text, None, (yield [bare.inspect(leg, text[start:end]) for start, end in read]))
    if len(read) > 1 and translation is not None:
        written = _sentences(translation, Route([], leg.target))
        if len(written) == len(read):
            pairs = [(text[slice(*a)], translation[slice(*b)]) for a, b in zip(read, written, strict=True)]
            return joined(text, translation, (yield [bare.inspect(leg, *pair) for pair in pairs]))
        log.warning(
            "warning: the text has %d sentences and its translation %d, so they are read as one",
            len(read),
            len(written),
        )
    return (yield from bare.inspect(leg, text, translation))


def _sentences(text: str, route: Route) -> list[Span]:
    """Cut where `translate` cuts. The bare model reads bullets and markup too, so only white space is left out."""
    masked = mask([text], route.knows, route.is_common)
    spans, cuts = original_spans(masked), [0]
    for (_, end, _), (start, _, _) in pairwise(find_sentences(masked, route, is_one_sentence=False)):
        after, before = spans[end - 1][1], spans[start][0]
        gap = re.search(r"\s", text[after:before])
        cuts.append(after + gap.start() if gap else before)
    pieces = [(start, text[start:end]) for start, end in pairwise([*cuts, len(text)])]
    return [(start + len(each) - len(each.lstrip()), start + len(each.rstrip())) for start, each in pieces]
