"""A segment as a row of the review page: plain data, with a short token such as ‹1› for each tag."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from heedful.core.results import Translation
from heedful.formats.appraisal import Appraisal
from heedful.text import icu
from heedful.text.parts import Parts, Segment, Tag, as_string
from heedful.text.placeholders import PLACEHOLDER
from heedful.text.protected import PRINTF
from heedful.translation.memory.forms import is_spelt_out, spelt_out
from heedful.translation.pipeline.segment import Translated

Row = dict[str, Any]

LONGEST_SHOWN = 120  # characters of a tag's own markup
_TOKENS = {"open": "‹{}›", "close": "‹/{}›"}


@dataclass(frozen=True)
class Reviewable(Translation):
    rows: list[Row] = field(default_factory=list)


def row_of(segment: Segment, done: Translated, appraisal: Appraisal, line: int) -> Row:
    source, target = spelt_out(segment.parts), spelt_out(done.parts)
    if segment.marked and all(isinstance(part, str) for part in source):
        source = (segment.marked,)  # as the catalogue has it, and so as a memory must
    tags = [part for part in source if isinstance(part, Tag)]
    numbers = _numbers(tags, as_string(source + target))
    read, written = _shown(source, tags, numbers), _shown(target, tags, numbers)
    return {
        "line": line,
        "key": segment.key,
        "from": done.route.source,
        "to": done.route.target,
        "source": read,
        "text": written,
        "tags": {
            _token(tag, n): {"number": n, "role": tag.role, "isFixed": _is_fixed(tag), "raw": tag.raw[:LONGEST_SHOWN]}
            for tag, n in zip(tags, numbers, strict=True)
        },
        "placeholders": _placeholders(segment.parts, read, written),
        **vars(appraisal),
    }


def _is_fixed(tag: Tag) -> bool:
    return tag.keeps_order or tag.role == "break"


def _token(tag: Tag, number: int) -> str:
    return _TOKENS.get(tag.role, "‹{}/›").format(number)


def _numbers(tags: Sequence[Tag], text: str) -> list[int]:
    """The two ends of a pair share one. None is given that the text itself has in the shape of a token."""
    taken = set(re.findall(r"‹/?(\d+)", text))
    free, opened, numbers = (n for n in count(1) if str(n) not in taken), defaultdict[str, list[int]](list), []
    for tag in tags:
        numbers.append(opened[tag.key].pop() if tag.role == "close" and opened[tag.key] else next(free))
        if tag.role == "open":
            opened[tag.key].append(numbers[-1])
    return numbers


def _shown(parts: Parts, tags: Sequence[Tag], numbers: Sequence[int]) -> str:
    unused, opened, pieces = defaultdict[Tag, list[int]](list), defaultdict[str, list[int]](list), []
    for tag, number in zip(reversed(tags), reversed(numbers), strict=True):
        unused[tag].append(number)
    for part in parts:
        if isinstance(part, str) or part not in unused:
            pieces.append(as_string([part]))
            continue
        if part.role == "close" and opened[part.key]:
            number = opened[part.key].pop()
        else:
            number = unused[part].pop() if len(unused[part]) > 1 else unused[part][0]
        if part.role == "open":
            opened[part.key].append(number)
        pieces.append(_token(part, number))
    return "".join(pieces)


def _placeholders(parts: Parts, read: str, written: str) -> list[dict[str, Any]]:
    """What a correction must keep: whatever a program fills in, as often as the translation had it."""
    read, written = (re.sub(r"%\d+\$", "%", text) for text in (read, written))  # a translation may number them
    has_branches = any(icu.choices(read))
    return [
        {"text": text, "count": written.count(text), "isFixed": bool(re.fullmatch(PRINTF, text)) and "(" not in text}
        for text in dict.fromkeys(_spans(parts, read))
        if text.strip() and text in written and not (has_branches and _is_branch(text, read))
    ]


def _spans(parts: Parts, read: str) -> Iterator[str]:
    yield from (re.sub(r"%\d+\$", "%", part.raw) for part in parts if isinstance(part, Tag) and is_spelt_out(part))
    yield from (found for found in PLACEHOLDER.findall(read) if found != "%%")
    yield from (choice.head for choice in icu.choices(read))


def _is_branch(text: str, read: str) -> bool:
    """As in one {file}, which only looks like a placeholder."""
    return any(read[each.start - 1 : each.end + 1] == text for choice in icu.choices(read) for each in choice.branches)
