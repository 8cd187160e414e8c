"""The parts of a message that a program fills in or reads, and that a translation must keep."""

import re
from collections import Counter

from heedful.text.protected import PLACEHOLDER_RULES

PLACEHOLDER = re.compile("|".join(rule.pattern for rule in PLACEHOLDER_RULES))


def placeholders(text: str) -> Counter[str]:
    """A translation may number its %s to reorder them, and may translate a tag's attributes, so those are left out."""
    found: Counter[str] = Counter()
    for match in PLACEHOLDER.findall(text):
        word = re.fullmatch(r"<(\w{3,})>", match)
        if match == "%%" or (word and f"</{word[1]}>" not in text):  # such as <none>, which is for translating
            continue
        found[re.split(r"[\s>]", match)[0] if match[0] == "<" else re.sub(r"^%\d+\$", "%", match)] += 1
    return found


def same_placeholders(source: str, target: str) -> bool:
    """Turkish writes 50% as %50, which is none."""
    percentages = {f"%{number}" for number in re.findall(r"(\d+)(?:[.,]\d+)?\s?%", f"{source}\n\n{target}")}
    first, second = placeholders(source), placeholders(target)
    return ((first - second) + (second - first)).keys() <= percentages
