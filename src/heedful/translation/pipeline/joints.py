"""The spaces and marks between a segment's sentences and clauses, as the target language writes them."""

from collections.abc import Sequence

from heedful.text import scripts
from heedful.translation.pipeline.rendering import Stretch

_PLAIN_MARKS = {"，": ",", "、": ",", "،": ",", "；": ";", "؛": ";", "：": ":", ",": ",", ";": ";", ":": ":"}


def fit_joints(source: str, stretches: Sequence[Stretch]) -> None:
    """Changes the first word of a stretch that follows a translated one, or follows the mark after that."""
    rules, last = None, ""
    for stretch in stretches:
        first = stretch.rendering.words[0]
        if rules and not stretch.rules and (mark := _PLAIN_MARKS.get(first.text)):
            first.text = rules.punctuation.get(mark, mark)
            if first.gap in (" ", "\xa0", "\u202f") and mark in rules.punctuation:
                first.gap = ""
        else:
            if rules and stretch.rules:
                around = source[stretch.start - 1 : stretch.start + 1]
                would_merge = all(each.isascii() and each.isalnum() for each in (last, first.text[:1]))
                if not (rules.has_spaces or would_merge):
                    first.gap = "" if first.gap in (" ", "  ") else first.gap
                elif scripts.has_wide(around) or scripts.has_unspaced(around) or "،" in around:
                    first.gap = first.gap.replace("\u3000", " ") or " "
            rules = stretch.rules
        last = stretch.rendering.words[-1].text[-1:]
