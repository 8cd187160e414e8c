"""Which placeholder shows a plural form's number. The model reads the number itself there, and inflects for it."""

import re

from heedful.core.patterns import lazy_pattern
from heedful.text.masking import Count, Item, Masked
from heedful.text.parts import Tag, as_string

COUNT = "count"  # the key of an atom that is known to show the number
USUAL_NUMBER = "14"  # takes the commonest plural in most languages, and is seldom spelt out

# The surest sign first.
_SIGNS = [
    lazy_pattern(
        r"#$|%L?n$|(?<![%a-z])(?:n|num|\w{0,40}(?:count|number|total|quantity)|num_?\w{1,40})\b", re.IGNORECASE
    ),
    lazy_pattern(r"%[^\s%]{0,40}[diu](?![\w)>}$])|,\s*number\b"),
]
_BEFORE_A_NOUN = lazy_pattern(r" ?[^\W\d_]{3}| ?[^\x00-\u02ff\ufffc]")


def is_number(item: Item) -> bool:
    return _rank(item) <= len(_SIGNS)


def count_in(masked: Masked, served: float | None) -> Count | None:
    """Outside a plural form too, a number before a word is shown as one: a stand-in there is read as a name."""
    if not masked.items or (place := count_place(masked)) is None:
        return None
    if served is not None:
        return Count(place, str(served))
    is_counting = is_number(masked.items[place]) and _BEFORE_A_NOUN.match(masked.text, place + 1)
    return Count(place, USUAL_NUMBER) if is_counting else None


def count_place(masked: Masked) -> int | None:
    """Of two alike, as in "%d of %d files", it is the one before a noun. A lone %s or {0} there will do too."""
    items = {place: item for place, item in masked.items.items() if item.is_word and not item.unknown_letters}
    before_nouns = {place for place in items if _BEFORE_A_NOUN.match(masked.text, place + 1)}
    best = min(items, key=lambda place: (_rank(items[place]), place not in before_nouns), default=None)
    if best is None or is_number(items[best]):
        return best
    return best if len(items) == 1 and before_nouns and as_string(items[best].parts)[0] in "%{$" else None


def _rank(item: Item) -> int:
    if any(isinstance(part, Tag) and part.key == COUNT for part in item.parts):
        return 0
    text = as_string(item.parts)[:200]
    is_placeholder = text.startswith(("#", "%", "{", "$", ":", "<")) and not re.search(r",\s*(plural|select)", text)
    return next((n for n, sign in enumerate(_SIGNS, 1) if is_placeholder and sign.search(text)), len(_SIGNS) + 1)
