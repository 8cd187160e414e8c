"""All that shared code must know of one language or another. It reads this table, and never asks which it has."""

from collections.abc import Mapping
from typing import NamedTuple


class LanguageRules(NamedTuple):
    letters: str = "éäöüàèáíóúñçåøæœêôâîëï"  # beyond a to z, commonest first
    has_capital_nouns: bool = False
    capital_words: tuple[str, ...] = ()  # that have a capital anywhere in a sentence
    letter_words: str = ""  # those of its letters that are a word, as À is
    has_ordinal_marks: bool = False  # º and ª, which tokenizers turn into o and a
    has_dotted_capital_i: bool = False
    has_particles: bool = False  # endings that are words of their own, and stay when their noun is replaced
    customary_units: tuple[str, ...] = ()  # those that models convert, which are looked for even where no digit is
    other_locales: str = ""  # that spell units in another way
    before_literals: str = ""  # words after which one in capitals is meant to the letter, as in "type DELETE"
    after_literals: str = ""
    bleu_tokens: str = "13a"  # sacreBLEU's word splitters for most unspaced languages are extra installs
    also_called: str = ""
    read_as: str = ""  # languages whose model will do for it as a source
    relatives: str = ""  # so close that a sentence seldom tells them apart, nearest first
    mistaken_for: str = ""  # other languages that the detector takes some of its sentences for
    telltale_words: str = ""  # where the detector is too ready to see this language, it takes one of these to be sure
    has_spaces: bool = True  # between sentences
    punctuation: Mapping[str, str] = {}  # its own marks, by the English ones
    spaced_marks: str = ""  # those that have a space before them
    opens_questions: bool = False  # and exclamations, with ¿ and ¡
    abbreviations: str = ""  # that end no sentence, and that the splitter lacks. With #, only before a number
    sentence_end: str = ""  # a pattern, where full stops do not end sentences
    after_quotation: tuple[str, ...] = ()  # words that carry a sentence on after a quoted one
    is_right_to_left: bool = False
    usual_script: str = ""  # where it has several
    regional_scripts: Mapping[str, str] = {}
    has_like_scripts: bool = False  # a model of one can read the other


_BY_CHARACTER = LanguageRules(bleu_tokens="char")
_RIGHT_TO_LEFT = LanguageRules(is_right_to_left=True)
_IN_ARABIC_LETTERS = LanguageRules(is_right_to_left=True, punctuation={",": "،", ";": "؛", "?": "؟"})
_WITH_DANDA = {".": "।"}
_WIDE = {".": "。", ",": "，", ";": "；", ":": "：", "?": "？", "!": "！"}
_RULES = {
    **dict.fromkeys(["ar", "ckb", "fa", "ps", "sd", "ug"], _IN_ARABIC_LETTERS),
    **dict.fromkeys(["dv", "he", "syr", "yi"], _RIGHT_TO_LEFT),
    "az": LanguageRules(has_dotted_capital_i=True),
    "be": LanguageRules(mistaken_for="ru uk"),
    "bg": LanguageRules(mistaken_for="mk sr ru"),
    "bn": LanguageRules(punctuation=_WITH_DANDA),
    "bs": LanguageRules(relatives="hr sr", mistaken_for="sl"),
    "cs": LanguageRules(letters="íáéěýžčřšůúňťď", mistaken_for="sk"),
    "da": LanguageRules(mistaken_for="nb nn"),
    "de": LanguageRules(letters="äöüß", has_capital_nouns=True),
    "en": LanguageRules(
        telltale_words="the and of to is are was were be been has have had it you your he she we they my his this that "
        "with for from not can could will would what how",
        customary_units=("feet", "foot", "mile", "inch", "yard", "acre", "ounce", "pound", "gallon", "pint"),
        capital_words=("I",),
        other_locales="en_001",
        abbreviations="approx. incl. excl. attn. pty. para.# paras.# sch.# sect.# subs.# max.# min.# tel.# ref.# ch.# "
        "chap.# app.# tab.# eq.# pg.# rm.# ste.# apt.# ca.# nos.#",
        before_literals="type typing enter entering press pressing write word text reply",
        after_literals="request requests method statement statements clause command key keyword variable flag option",
    ),
    "es": LanguageRules(letters="óíáéñúü", has_ordinal_marks=True, opens_questions=True, mistaken_for="gl"),
    "fr": LanguageRules(letters="éàèêçœîôùâûïë", letter_words="à", spaced_marks=":;?!"),
    "gl": LanguageRules(mistaken_for="es pt"),
    "hi": LanguageRules(mistaken_for="bh mr ne", punctuation=_WITH_DANDA),
    "hr": LanguageRules(relatives="bs sr", mistaken_for="sl"),
    "id": LanguageRules(relatives="ms"),
    "it": LanguageRules(letters="àèùòéì", letter_words="è", has_ordinal_marks=True),
    "ja": LanguageRules(
        bleu_tokens="char",
        mistaken_for="zh",
        has_spaces=False,
        punctuation=_WIDE | {",": "、"},
        after_quotation=("と", "って"),
    ),
    "km": _BY_CHARACTER,
    "ko": LanguageRules(has_particles=True),
    "lo": _BY_CHARACTER,
    "mk": LanguageRules(mistaken_for="bg sr"),
    "ms": LanguageRules(relatives="id"),
    "my": _BY_CHARACTER,
    "nb": LanguageRules(also_called="no", relatives="no nn", mistaken_for="da"),
    "nl": LanguageRules(letters="ëéïèö", mistaken_for="af"),
    "nn": LanguageRules(read_as="nb no", relatives="no nb", mistaken_for="da"),
    "no": LanguageRules(also_called="nb", relatives="nb nn", mistaken_for="da"),
    "pl": LanguageRules(letters="łęąóżśćńź"),
    "pt": LanguageRules(
        letters="ãçéáíóêõúâàô",
        letter_words="éà",
        has_ordinal_marks=True,
        other_locales="pt_PT",
        mistaken_for="gl",
        abbreviations="av. r. al. inc. cia. sta. sto. profa. prof. exmo. exma. ilmo. ilma. srta. aprox. pág.# "
        "págs.# fl.# fls.# cap.# par.# art.# arts.# tel.# apto.# ap.# n.# máx.# mín.# ref.# vol.# fig.#",
    ),
    "ro": LanguageRules(letters="îăâșțşţ"),
    "ru": LanguageRules(mistaken_for="bg sr mk"),
    "sk": LanguageRules(mistaken_for="cs"),
    "sl": LanguageRules(mistaken_for="bs hr sr"),
    "sr": LanguageRules(relatives="bs hr", mistaken_for="mk sl", usual_script="cyrl"),
    "sv": LanguageRules(letters="äåö"),
    "th": LanguageRules(
        bleu_tokens="char",
        punctuation={".": "", ",": "", ";": ""},
        sentence_end=r"(?:[?!]|ครับ|ค่ะ|คะ|จ้ะ) +|(?<=[ก-๎])\.? {2,}|(?<=[ก-๎]{6})\. +",  # a full stop mostly abbreviates
    ),
    "tr": LanguageRules(letters="ıüşçğö", has_dotted_capital_i=True),
    "ur": LanguageRules(is_right_to_left=True, punctuation={**_IN_ARABIC_LETTERS.punctuation, ".": "۔"}),
    "zh": LanguageRules(
        bleu_tokens="zh",
        mistaken_for="ja",
        has_spaces=False,
        punctuation=_WIDE,
        usual_script="hans",
        regional_scripts={"tw": "hant", "hk": "hant", "mo": "hant", "cn": "hans", "sg": "hans", "my": "hans"},
        has_like_scripts=True,
    ),
}
_USUAL = LanguageRules()


def rules_of(base_language: str) -> LanguageRules:
    return _RULES.get(base_language, _USUAL)
