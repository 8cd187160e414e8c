"""What a language calls the common units and currencies, by CLDR."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from heedful.core.language_rules import rules_of
from heedful.core.plurals import plural_rule
from heedful.text import scripts

if TYPE_CHECKING:
    from babel import Locale

# Units of one family stand for each other, since square miles and miles per hour are often said in other words.
MEASURES = {
    "kilometer": "length-kilometer area-square-kilometer speed-kilometer-per-hour volume-cubic-kilometer",
    "meter": "length-meter area-square-meter volume-cubic-meter speed-meter-per-second",
    "centimeter": "length-centimeter area-square-centimeter volume-cubic-centimeter",
    "millimeter": "length-millimeter",
    "mile": "length-mile length-nautical-mile area-square-mile speed-mile-per-hour",
    "yard": "length-yard area-square-yard",
    "foot": "length-foot area-square-foot volume-cubic-foot",
    "inch": "length-inch area-square-inch volume-cubic-inch",
    "hectare": "area-hectare",
    "acre": "area-acre",
    "ton": "mass-tonne mass-metric-ton mass-ton",
    "kilogram": "mass-kilogram",
    "gram": "mass-gram",
    "milligram": "mass-milligram",
    "pound": "mass-pound",
    "ounce": "mass-ounce volume-fluid-ounce",
    "liter": "volume-liter",
    "milliliter": "volume-milliliter",
    "gallon": "volume-gallon",
    "pint": "volume-pint",
    "celsius": "temperature-celsius",
    "fahrenheit": "temperature-fahrenheit",
}
# The first code stands for the family, and the second shows which word of its name is not the country's.
CURRENCIES = {
    "dollar": "USD CAD AUD NZD HKD SGD",
    "pound": "GBP EGP",
    "franc": "CHF DJF",
    "rupee": "INR PKR",
    "crown": "SEK NOK DKK ISK CZK",
    "yen": "JPY CNY",
    **{code: code for code in ["EUR", "BRL", "RUB", "UAH", "PLN", "HUF", "RON", "BGN", "TRY", "KRW", "ILS", "THB"]},
}
SIGNS = {"$": "USD", "£": "GBP", "€": "EUR", "¥": "JPY", "₹": "INR", "₽": "RUB", "₩": "KRW", "R$": "BRL", "₪": "ILS"}
_FAMILIES = {unit: family for family, units in [*MEASURES.items(), *CURRENCIES.items()] for unit in units.split()}
_ALSO_WORDS = {"in", "a", "ac", "c", "f", "t", "pt", "mil", "mi", "try"}


class Name(NamedTuple):
    family: str
    unit: str  # as CLDR calls it, or a currency's code
    needs_number: bool  # a short form, or a word that mostly means something else


class Names(NamedTuple):
    by_spelling: dict[str, Name]  # in lower case
    pattern: re.Pattern[str]  # finds one in a text in lower case, with an ending after it

    def find(self, lowered: str) -> Iterator[tuple[re.Match[str], Name, str]]:
        """Each with its ending."""
        for match in self.pattern.finditer(lowered):
            spelling = match[0]
            while spelling not in self.by_spelling:
                spelling = spelling[:-1]
            yield match, self.by_spelling[spelling], match[0][len(spelling) :]


@cache
def names_of(language: str) -> Names:
    from babel import Locale, localedata

    names = {sign.lower(): Name(_FAMILIES[code], code, False) for sign, code in SIGNS.items()}
    for code in filter(localedata.exists, [language, *rules_of(language).other_locales.split()]):
        for spelling, name in [*_measures(Locale.parse(code)), *_currencies(Locale.parse(code))]:
            spelling = " ".join(spelling.lower().split())
            if any(map(str.isalpha, spelling)) and spelling not in _ALSO_WORDS:
                names.setdefault(spelling, name._replace(needs_number=name.needs_number or len(spelling) == 1))
    by_first_letter: dict[str, list[str]] = {}  # which makes the search ten times as fast
    for spelling in sorted(names, key=len, reverse=True):
        by_first_letter.setdefault(spelling[0], []).append(re.escape(spelling[1:]) + _ending(spelling))
    groups = (f"{_beginning(first)}(?:{'|'.join(rests)})" for first, rests in by_first_letter.items())
    return Names(names, re.compile("|".join(groups)))


def _beginning(first: str) -> str:
    begins_a_word = first.isalpha() and not scripts.has_unspaced(first)
    return re.escape(first) + (r"(?<![^\W\d].)" if begins_a_word else "")


def _ending(spelling: str) -> str:
    if scripts.has_unspaced(spelling) or not spelling[-1].isalpha():
        return ""
    may_inflect = scripts.length(spelling) > (3 if spelling.isascii() else 2)
    return r"[^\W\d]{0,3}+(?![^\W\d])" if may_inflect else r"(?![^\W\d]|['’])"


def _patterns(locale: "Locale", unit: str, length: str) -> dict[str, str]:
    """By plural category. Babel formats with these, but has no call that lists them."""
    patterns = locale._data["unit_patterns"].get(unit, {}).get(length, {})
    return {category: text.replace("{0}", "").strip() for category, text in patterns.items() if category != "per"}


def _measures(locale: "Locale") -> Iterator[tuple[str, Name]]:
    units = [(family, unit) for family, units in MEASURES.items() for unit in units.split()]
    for length in ("short", "long"):
        for family, unit in units:
            for spelling in _patterns(locale, unit, length).values():
                is_short = length == "short" and spelling not in _patterns(locale, unit, "long").values()
                yield spelling, Name(family, unit, is_short)
    for spelling, family in [("celsius", "celsius"), ("fahrenheit", "fahrenheit"), ("lbs", "pound")]:
        yield spelling, Name(family, MEASURES[family], False)


def _currencies(locale: "Locale") -> Iterator[tuple[str, Name]]:
    def full_names(code: str) -> list[str]:
        return [locale.currencies.get(code, code), *locale._data["currency_names_plural"].get(code, {}).values()]

    def words(code: str) -> list[str]:
        return [word for name in full_names(code) for word in re.split(r"[\s()-]+", name.lower()) if len(word) > 1]

    for family, codes in CURRENCIES.items():
        first, *others = codes.split()
        shared = {word[:4] for word in words(others[0])} if others else set()
        for code in (first, *others):
            country = "?" if code == "EUR" else locale.territories.get(code[:2], "?").lower()[:3]
            nouns = [word for word in words(code) if word[:4] in shared and code == first]
            if not nouns and code in (first, "CNY", "CZK"):
                nouns = [word for word in words(code) if not word.startswith(country)]
            for spelling in [*full_names(code), *nouns, code, locale.currency_symbols.get(code, code)]:
                yield spelling, Name(family, code, True)


def spelling_for(unit: str, number: float, language: str) -> str:
    """A currency's sign, or a unit's name as it stands after that number."""
    from babel import Locale, localedata

    if unit.isupper():
        return next((sign for sign, code in SIGNS.items() if code == unit), unit)
    patterns = _patterns(Locale.parse(language), unit, "long") if localedata.exists(language) else {}
    return patterns.get(plural_rule(language)(number)) or patterns.get("other", "")
