"""What in a Rails catalogue is not for the model."""

import re
from collections.abc import Iterator

from heedful.core.languages import base_language, standard_code
from heedful.formats.catalogues.tree import Node

_SETTINGS = re.compile(r"date\.order|number\.(?:\w+\.)*round_mode|i18n\.(?:plural|transliterate)")
_TIME_FORMAT = re.compile(r"(?:%[-_0^:]?[A-Za-z]|[\W\dT])++")


def is_setting(key: str, node: Node) -> bool:
    return bool(_SETTINGS.fullmatch(key) or (".formats." in key and _TIME_FORMAT.fullmatch(node.string)))


def calendar_names(root: Node, language: str) -> Iterator[tuple[str, str]]:
    """CLDR's, with their keys. A model takes "Sun", "Sat" and "May" for other words."""
    if not language or not (date := root.get("date")):
        return
    from babel import Locale, localedata

    codes = [standard_code(language).replace("-", "_"), base_language(language)]
    if not (code := next((code for code in codes if code.isidentifier() and localedata.exists(code)), None)):
        return
    locale, lengths = Locale.parse(code), {child.name: len(child.children) for child in date.children}
    for prefix, width in [("", "wide"), ("abbr_", "abbreviated")]:
        if lengths.get(days := f"{prefix}day_names") == 7:  # from Sunday
            yield from ((f"date.{days}.{(n + 1) % 7}", name) for n, name in locale.days["format"][width].items())
        if lengths.get(months := f"{prefix}month_names") == 13:  # after a nil
            yield from ((f"date.{months}.{n}", name) for n, name in locale.months["format"][width].items())
