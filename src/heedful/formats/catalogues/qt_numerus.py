"""Qt's plural forms have no names, and are not always CLDR's: Turkish has one, and Latvian's for 0 comes last."""

from heedful.core.languages import base_language

_LANGUAGES = {  # by a number that each form serves, in Qt's order
    (5,): "bi bo dz fa fj gn hu id ja jv ko ms my na om su th tr tt vi yo za zh",
    (1, 3, 5): "be bs cs hr pl ru sh sk sr uk",
    (1, 2, 5): "dv ga gv ik iu mi mk sa se sm",
    (1, 5, 0): "lv",
    (1, 5, 20): "lt ro",
    (1, 2, 3, 5): "sl",
    (1, 2, 5, 20): "gd",
    (1, 5, 11, 20): "mt",
    (0, 1, 3, 6, 7): "cy",
    (0, 1, 2, 5, 20, 100): "ar",
}
_NUMBERS = {language: numbers for numbers, languages in _LANGUAGES.items() for language in languages.split()}


def numbers_of(language: str) -> tuple[int, ...]:
    return _NUMBERS.get(base_language(language), (1, 5))
