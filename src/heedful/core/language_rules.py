"""All that shared code must know of one language or another. It reads this table, and never asks which it has."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LanguageRules:
    letters: str = "éäöüàèáíóúñçåøæœêôâîëï"  # beyond a to z, commonest first
    has_capital_nouns: bool = False
    may_open_with_a_letter: bool = False  # one of those letters is a word, as À is
    bleu_tokens: str = "13a"  # sacreBLEU's word splitters for most unspaced languages are extra installs
    also_called: str = ""
    relatives: str = ""  # so close that a sentence seldom tells them apart, nearest first
    mistaken_for: str = ""  # other languages that the detector takes some of its sentences for
    telltale_words: str = ""  # where the detector is too ready to see this language, it takes one of these to be sure


_BY_CHARACTER = LanguageRules(bleu_tokens="char")
_RULES = {
    "be": LanguageRules(mistaken_for="ru uk"),
    "bg": LanguageRules(mistaken_for="mk sr ru"),
    "bs": LanguageRules(relatives="hr sr", mistaken_for="sl"),
    "cs": LanguageRules(letters="íáéěýžčřšůúňťď", mistaken_for="sk"),
    "da": LanguageRules(mistaken_for="nb nn"),
    "de": LanguageRules(letters="äöüß", has_capital_nouns=True),
    "en": LanguageRules(
        telltale_words="the and of to is are was were be been has have had it you your he she we they my his this that "
        "with for from not can could will would what how"
    ),
    "es": LanguageRules(letters="óíáéñúü", mistaken_for="gl"),
    "fr": LanguageRules(letters="éàèêçœîôùâûïë", may_open_with_a_letter=True),
    "gl": LanguageRules(mistaken_for="es pt"),
    "hi": LanguageRules(mistaken_for="bh mr ne"),
    "hr": LanguageRules(relatives="bs sr", mistaken_for="sl"),
    "id": LanguageRules(relatives="ms"),
    "it": LanguageRules(letters="àèùòéì"),
    "ja": LanguageRules(bleu_tokens="char", mistaken_for="zh"),
    "km": _BY_CHARACTER,
    "lo": _BY_CHARACTER,
    "mk": LanguageRules(mistaken_for="bg sr"),
    "ms": LanguageRules(relatives="id"),
    "my": _BY_CHARACTER,
    "nb": LanguageRules(also_called="no", relatives="no nn", mistaken_for="da"),
    "nl": LanguageRules(letters="ëéïèö", mistaken_for="af"),
    "nn": LanguageRules(relatives="no nb", mistaken_for="da"),
    "no": LanguageRules(also_called="nb", relatives="nb nn", mistaken_for="da"),
    "pl": LanguageRules(letters="łęąóżśćńź"),
    "pt": LanguageRules(letters="ãçéáíóêõúâàô", mistaken_for="gl"),
    "ro": LanguageRules(letters="îăâșțşţ"),
    "ru": LanguageRules(mistaken_for="bg sr mk"),
    "sk": LanguageRules(mistaken_for="cs"),
    "sl": LanguageRules(mistaken_for="bs hr sr"),
    "sr": LanguageRules(relatives="bs hr", mistaken_for="mk sl"),
    "sv": LanguageRules(letters="äåö"),
    "th": _BY_CHARACTER,
    "tr": LanguageRules(letters="ıüşçğö"),
    "zh": LanguageRules(bleu_tokens="zh", mistaken_for="ja"),
}
_USUAL = LanguageRules()


def rules_of(base_language: str) -> LanguageRules:
    return _RULES.get(base_language, _USUAL)
