"""What a word is in any script. Where no spaces show the words, each character stands for a part of one."""

import re
import unicodedata
from functools import cache

from heedful.core.arrays import Span

_HAN = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = "\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_HANGUL = "\uac00-\ud7a3"
_THAI_AND_LAO = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece"  # these ranges hold no digits
_SYLLABIC = f"{_THAI_AND_LAO}\u1000-\u103f\u1780-\u17d3"  # with Burmese and Khmer
_WIDE_PUNCTUATION = "\u3001-\u3004\u3008-\u3020\u30fb\uff01-\uff0f\uff1a-\uff1f"
UNSPACED = _HAN + _KANA + _SYLLABIC
FULL_STOPS = (".", "。", "।", "۔")

# How much of an English word one piece is, and of its letters one character, from FLORES's parallel lines.
_WORD_SHARES = {_HAN: 0.6, _KANA: 0.3, _SYLLABIC: 0.3}
_LETTERS = {_HAN: 3.0, _KANA: 1.4, _HANGUL: 2.2}
_LONGEST_WORD = 5  # in such shares, if a text has been segmented

# Large classes take milliseconds to compile, so Latin text never asks for them.
_compiled = cache(re.compile)
_BEYOND_LATIN = "[^\x00-\u02ff\u2000-\u200b\u200e-\u2bff\ufffc]"


def is_latin(text: str) -> bool:
    """With its punctuation and symbols, and no combining mark."""
    return text.isascii() or not _compiled(_BEYOND_LATIN).search(text)


@cache
def marks() -> str:
    """Combining marks and joiners, for a character class. They belong to a word, though `\\w` leaves them out."""
    return "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M") + "\u200c\u200d"


def is_in_word(character: str) -> bool:
    return character.isalnum() or (not is_latin(character) and character in marks())


def _has(characters: str, text: str) -> bool:
    return not is_latin(text) and bool(_compiled(f"[{characters}]").search(text))


def has_unspaced(text: str) -> bool:
    return _has(UNSPACED, text)


def has_wide(text: str) -> bool:
    """Chinese or Japanese letters or punctuation, beside which no space is written."""
    return _has(_HAN + _KANA + _WIDE_PUNCTUATION, text)


def has_thai_or_lao(text: str) -> bool:
    return _has(_THAI_AND_LAO, text)


def word_pattern(text: str, stand_in: str = "") -> re.Pattern[str]:
    """Finds this text's words, and each other sign alone. The letter `stand_in` with digits is always a word."""
    return _word_pattern(is_latin(text), stand_in if stand_in in text else "")


@cache
def _word_pattern(is_for_latin: bool, stand_in: str) -> re.Pattern[str]:
    own, other = (rf"{stand_in}\d+|", rf"(?!{stand_in}\d)") if stand_in else ("", "")
    if is_for_latin:
        return re.compile(rf"{own}(?:{other}[\w⁇])+|\S")
    return re.compile(rf"{own}{_piece()}|(?:{other}(?![{UNSPACED}])[\w⁇{marks()}])+|\S")


def gaps_and_words(text: str, stand_in: str) -> list[tuple[str, str]]:
    """Each word with the white space before it."""
    return _after_a_gap(is_latin(text), stand_in if stand_in in text else "").findall(text.rstrip())


@cache
def _after_a_gap(is_for_latin: bool, stand_in: str) -> re.Pattern[str]:
    return re.compile(rf"(\s*)({_word_pattern(is_for_latin, stand_in).pattern})")


def _piece() -> str:
    """A character with its marks, and with the Thai or Lao vowels that are written before and after it."""
    return f"[เ-ไເ-ໄ]?[{UNSPACED}][{marks()}ะาำະາຳ]*"


def words_of(text: str) -> list[str]:
    return word_pattern(text).findall(text)


def word_share(word: str) -> float:
    """1, or less for a piece of an unspaced script."""
    if is_latin(word):
        return 1
    is_piece = _compiled(_piece()).fullmatch(word)
    return next((share for script, share in _WORD_SHARES.items() if is_piece and _has(script, word)), 1)


def length(text: str) -> float:
    """In Latin letters or their like, so that a translation is about as long as its source."""
    if is_latin(text):
        return len(text)
    return len(text) + sum((n - 1) * len(_compiled(f"[{script}]").findall(text)) for script, n in _LETTERS.items())


def link_spans(text: str) -> list[Span]:
    """The words that links count: what white space separates, and each piece of an unsegmented script."""
    if not has_unspaced(text) or _is_segmented(text):
        return [match.span() for match in re.finditer(r"\S+", text)]
    return [match.span() for match in _compiled(rf"{_piece()}|[^\s{UNSPACED}]+").finditer(text)]


def link_words(text: str) -> list[str]:
    return [text[start:end] for start, end in link_spans(text)]


def _is_segmented(text: str) -> bool:
    sizes = (sum(map(word_share, _compiled(_piece()).findall(run))) for run in text.split())
    return bool(_compiled(rf"[{UNSPACED}]\s+[{UNSPACED}]").search(text)) and max(sizes) <= _LONGEST_WORD


def spaced_out(text: str) -> str:
    """With spaces for unspaced prose, so that an address or a name in it has edges. A path's or a field's stays."""
    if is_latin(text):
        return text
    letter = f"[{UNSPACED}]"
    pattern = rf"((?:(?<=[/\\={{])|(?<=%\()){letter}+|{letter}++(?=/{letter}))|{letter}+|[{_WIDE_PUNCTUATION}]"
    return _compiled(pattern).sub(lambda match: match[1] or " " * len(match[0]), text)
