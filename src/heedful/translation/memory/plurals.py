"""When an entry for one number will not do for another."""

from collections.abc import Callable
from functools import lru_cache

from heedful.core.languages import base_language
from heedful.formats.corpora.pairs import Languages


@lru_cache(64)
def _rule(code: str) -> Callable[[int], str]:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale(base_language(code)).plural_form
    except (UnknownLocaleError, ValueError):
        return Locale("en").plural_form


@lru_cache(64)
def has_many_forms(code: str) -> bool:
    return len(set(map(_rule(code), range(200)))) > 2


def needs_another_form(old: str, new: str, languages: Languages) -> bool:
    """English has "2 files" and "5 files", where Russian has two forms."""
    if not all(number.isdecimal() and len(number) < 7 for number in (old, new)):
        return False
    source, target = map(_rule, languages)
    return (
        has_many_forms(languages.target)
        and source(int(old)) == source(int(new))
        and target(int(old)) != target(int(new))
    )
