"""The parts of a message that a program fills in or reads, and that a translation must keep."""

import re
from collections import Counter
from collections.abc import Sequence

from heedful.text import icu
from heedful.text.protected import PLACEHOLDER_RULES

PLACEHOLDER = re.compile("|".join(rule.pattern for rule in PLACEHOLDER_RULES))


def placeholders(text: str) -> Counter[str]:
    """A translation may number its %s to reorder them, and may translate a tag's attributes, so those are left out."""
    if choices := list(icu.choices(text)):
        return _in_choices(text, choices)
    found, closed = Counter[str](), set(re.findall(r"</(\w++)>", text))
    for match in PLACEHOLDER.findall(text):
        word = re.fullmatch(r"<(\w{3,})>", match)
        if match == "%%" or (word and word[1] not in closed):  # such as <none>, which is for translating
            continue
        found[re.split(r"[\s>]", match)[0] if match[0] == "<" else re.sub(r"^%\d+\$", "%", match)] += 1
    return found


def _in_choices(text: str, choices: Sequence[icu.Choice]) -> Counter[str]:
    """Each counts once, since languages differ in their branches."""
    edges = [0, *(edge for choice in choices for edge in (choice.start, choice.end)), len(text)]
    spans = [*zip(edges[::2], edges[1::2], strict=True)]
    spans += [(branch.start, branch.end) for choice in choices for branch in choice.branches]
    names = {name for start, end in spans for name in placeholders(text[start:end])}
    return Counter(names | {f"{{{choice.variable}}}" for choice in choices})


def same_placeholders(source: str, target: str) -> bool:
    """Turkish writes 50% as %50, which is none."""
    percentages = {f"%{number}" for number in re.findall(r"(?<!\d)(\d++)(?:[.,]\d++)?\s?%", f"{source}\n\n{target}")}
    first, second = placeholders(source), placeholders(target)
    return ((first - second) + (second - first)).keys() <= percentages
