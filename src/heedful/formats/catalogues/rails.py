"""What in a Rails catalogue is not for the model."""

import re
from functools import lru_cache

from heedful.core.languages import base_language, standard_code
from heedful.formats.catalogues.tree import Node

_SETTINGS = re.compile(r"date\.order|number\.(?:\w+\.)*round_mode|i18n\.(?:plural|transliterate)")
_TIME_FORMAT = re.compile(r"(?:%[-_0^:]?[A-Za-z]|[\W\dT])++")


def is_setting(key: str, node: Node) -> bool:
    return bool(_SETTINGS.fullmatch(key) or (".formats." in key and _TIME_FORMAT.fullmatch(node.string)))


@lru_cache(64)
def calendar_names(language: str) -> dict[str, str]:
    """CLDR's, by key. A model takes "Sun", "Sat" and "May" for other words."""
    from babel import Locale, localedata

    codes = [standard_code(language).replace("-", "_"), base_language(language)]
    if not (code := next((code for code in codes if code.isidentifier() and localedata.exists(code)), None)):
        return {}
    locale, names = Locale.parse(code), {}
    for prefix, width in [("", "wide"), ("abbr_", "abbreviated")]:
        names |= {f"date.{prefix}day_names.{(n + 1) % 7}": name for n, name in locale.days["format"][width].items()}
        names |= {f"date.{prefix}month_names.{n}": name for n, name in locale.months["format"][width].items()}
    return names
