"""All that shared code must know of one language or another. It reads this table, and never asks which it has."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LanguageRules:
    letters: str = "éäöüàèáíóúñçåøæœêôâîëï"  # beyond a to z, commonest first
    has_capital_nouns: bool = False
    may_open_with_a_letter: bool = False  # one of those letters is a word, as À is
    bleu_tokens: str = "13a"  # sacreBLEU's word splitters for most unspaced languages are extra installs
    also_called: str = ""


_BY_CHARACTER = LanguageRules(bleu_tokens="char")
_RULES = {
    "cs": LanguageRules(letters="íáéěýžčřšůúňťď"),
    "de": LanguageRules(letters="äöüß", has_capital_nouns=True),
    "es": LanguageRules(letters="óíáéñúü"),
    "fr": LanguageRules(letters="éàèêçœîôùâûïë", may_open_with_a_letter=True),
    "it": LanguageRules(letters="àèùòéì"),
    "ja": _BY_CHARACTER,
    "km": _BY_CHARACTER,
    "lo": _BY_CHARACTER,
    "my": _BY_CHARACTER,
    "nb": LanguageRules(also_called="no"),
    "nl": LanguageRules(letters="ëéïèö"),
    "no": LanguageRules(also_called="nb"),
    "pl": LanguageRules(letters="łęąóżśćńź"),
    "pt": LanguageRules(letters="ãçéáíóêõúâàô"),
    "ro": LanguageRules(letters="îăâșțşţ"),
    "sv": LanguageRules(letters="äåö"),
    "th": _BY_CHARACTER,
    "tr": LanguageRules(letters="ıüşçğö"),
    "zh": LanguageRules(bleu_tokens="zh"),
}
_USUAL = LanguageRules()


def rules_of(base_language: str) -> LanguageRules:
    return _RULES.get(base_language, _USUAL)
