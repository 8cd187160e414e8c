"""A language's plural forms, by CLDR."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from heedful.core.languages import base_language, plain

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# The first that a form serves is its sample, so everyday numbers lead. Russian's `other` serves only fractions.
_WHOLE_NUMBERS = (5, 3, 2, 20, *range(4, 1002), 1_000_000, 2_000_000, 1, 0)
_FRACTION = 1.5


class PluralForm(NamedTuple):
    category: str
    number: float  # one that it serves, for `Segment.count`. An int, unless it serves only fractions
    serves_one_number: bool  # so its text may leave the number out. French `one` also serves 0, and Russian 21


@lru_cache(256)
def plural_forms(language: str, *, ordinal: bool = False) -> tuple[PluralForm, ...]:
    """In CLDR's order, with `other` last. A language that CLDR lacks gets English's."""
    served = served_numbers(language, ordinal=ordinal)

    def form(category: str) -> PluralForm:
        numbers = served[category]
        sample = 1 if category == "one" and 1 in numbers else numbers[0]
        return PluralForm(category, sample, len(numbers) == 1 and category != "other" and sample != _FRACTION)

    return tuple(form(category) for category in CATEGORIES if category in served)


def sample_of(numbers: Collection[int]) -> int | None:
    """For a form that is given by the numbers that it serves, as gettext's are."""
    if 1 in numbers and 2 not in numbers:
        return 1
    return next((number for number in _WHOLE_NUMBERS if number in numbers), None)


@lru_cache(256)
def served_numbers(language: str, *, ordinal: bool = False) -> Mapping[str, Sequence[float]]:
    """Many of each category's, everyday ones first."""
    category_of, served = plural_rule(language, ordinal=ordinal), dict[str, list[float]]()
    for number in dict.fromkeys(_WHOLE_NUMBERS):
        served.setdefault(category_of(number), []).append(number)
    served.setdefault(category_of(_FRACTION), [_FRACTION])
    served.setdefault("other", [_FRACTION])
    return served


@lru_cache(256)
def plural_rule(language: str, *, ordinal: bool = False) -> Callable[[float], str]:
    """Gives a number's category. A region's own rule wins: 0 is `one` in Brazil and `other` in Portugal."""
    from babel import Locale, localedata

    base = base_language(language)
    regional = [f"{base}_{subtag.upper()}" for subtag in plain(language).split("-")[1:] if subtag.isalnum()]
    names = [*regional, {"tl": "fil"}.get(base, base)] if base.isalpha() else []
    locale = Locale.parse(next(filter(localedata.exists, names), "en"))
    return locale.ordinal_form if ordinal else locale.plural_form
