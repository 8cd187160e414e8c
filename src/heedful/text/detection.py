"""Which language a text is in, by CLD2. Its tables are mapped, not read, so it starts in a few milliseconds."""

import re
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from heedful.core.language_rules import rules_of
from heedful.core.languages import base_language
from heedful.core.patterns import lazy_pattern
from heedful.text.protected import ANY_RULE, may_hold_one
from heedful.text.scripts import spaced_out

SAMPLE = 4000  # characters
FEWEST_WORDS = 3  # in Latin letters. Fewer are as often a label or a name as a sentence
ENOUGH_TO_GUESS = 5  # words that are not names
ENOUGH_FOR_RARE = 12  # such words
CLEAR_SHARE = 90  # per cent of a sentence

_STANDARD = {"iw": "he", "jw": "jv", "no": "nb", "zh": "zh-Hans", "sr-ME": "sr", "sco": "en"}
# A few words that look like one of these are far more often in some common language.
_RARE = {"aa", "co", "gn", "gv", "ia", "ie", "la", "lb", "na", "oc", "rm", "rn", "tlh", "vo", "war"}
_LATIN = "A-Za-zÀ-ÖØ-öø-ʯḀ-ỿ"
_LATIN_WORD = lazy_pattern(f"[{_LATIN}]+(?:['’][{_LATIN}]+)*")
_OTHER_LETTER = lazy_pattern(rf"[^\W\d_{_LATIN}ªºµ]")


class _Share(NamedTuple):
    language: str
    percent: int  # of the text


def detect(text: str) -> str | None:
    """A standard code, or None when in doubt."""
    prose = _prose(text)
    if _is_in_another_script(prose):
        return _first(_LATIN_WORD.sub(" ", prose), guess=True)
    words = _LATIN_WORD.findall(prose)
    if len(words) < FEWEST_WORDS:
        return None
    # Names and titles are often English, and in a short text they outweigh the sentence around them.
    common = [word for word in words if word.islower()]
    if not common and len(words) < ENOUGH_TO_GUESS:
        return None
    found = _first(prose, guess=False)
    if found in (None, "en") and len(common) >= ENOUGH_TO_GUESS:
        unnamed = " ".join(common)
        found = _first(unnamed, guess=False) or found or _first(unnamed, guess=True)
    return None if found in _RARE and len(common) < ENOUGH_FOR_RARE else found


def other_language(text: str, source: str) -> str | None:
    """The language that a sentence is clearly in, if that is neither `source` nor close to it."""
    found = _shares(text[:SAMPLE], guess=False)
    if not found or _is_close(found[0].language, source):
        return None
    # Only now is it worth a closer look: without placeholders and names, and with the benefit of the doubt.
    prose = _prose(text)
    if _is_in_another_script(prose):
        prose = _LATIN_WORD.sub(" ", prose)
    elif _OTHER_LETTER.search(prose) or sum(map(str.islower, _LATIN_WORD.findall(prose))) < FEWEST_WORDS:
        return None
    again = _shares(prose, guess=False, expected=source)
    if not again or again[0].percent < CLEAR_SHARE or (language := again[0].language) != found[0].language:
        return None
    common = [word for word in _LATIN_WORD.findall(prose) if word.islower()]
    if _first(" ".join(common), guess=True) == source:  # only its names are foreign
        return None
    telltales = rules_of(language).telltale_words.split()
    if language in _RARE or (telltales and set(_LATIN_WORD.findall(prose.lower())).isdisjoint(telltales)):
        return None
    return language


def same_language(first: str, second: str) -> bool:
    """Those that a sentence seldom tells apart, such as Bosnian and Croatian, count as one."""
    return base_language(second) in (base_language(first), *relatives(first))


def relatives(code: str) -> list[str]:
    """Languages whose model can read this one, nearest first."""
    return rules_of(base_language(code)).relatives.split()


def _shares(text: str, *, guess: bool, expected: str = "") -> list[_Share]:
    """The three likeliest languages at most, largest first. Unless told to `guess`, none for a doubtful text."""
    import pycld2

    if not text.isprintable():  # the library refuses control characters
        text = "".join(character if character.isprintable() else " " for character in text)
    hint = {"hintLanguage": code} if expected and (code := _own_code(expected)) else {}
    _, _, found = pycld2.detect(text, isPlainText=True, bestEffort=guess, **hint)
    return [
        _Share(_STANDARD.get(code, code), percent)
        for _, code, percent, _ in found
        if code != "un" and not code.startswith(("xx", "zz"))  # unknown, a bare script, or a joke
    ]


def _own_code(code: str) -> str | None:
    return _own_codes().get(base_language(code))


@cache
def _own_codes() -> dict[str, str]:
    import pycld2

    return {
        _STANDARD.get(code, code).partition("-")[0]: code
        for name, code in pycld2.LANGUAGES
        if name in pycld2.DETECTED_LANGUAGES and "-" not in code
    }


def _prose(text: str) -> str:
    sample = text.lstrip()[:SAMPLE]
    spans = [match.span() for match in re.finditer(ANY_RULE, spaced_out(sample))] if may_hold_one(sample) else []
    edges = [0, *chain(*spans), len(sample)]
    return " ".join(sample[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _is_in_another_script(prose: str) -> bool:
    """Latin names stand in texts of every script, so a letter of another counts for two."""
    others = 0 if prose.isascii() else len(_OTHER_LETTER.findall(prose))
    return others > 1 and 2 * others > sum(map(len, _LATIN_WORD.findall(prose)))


def _first(text: str, *, guess: bool) -> str | None:
    return next((share.language for share in _shares(text, guess=guess)), None)


@lru_cache
def _is_close(found: str, source: str) -> bool:
    """A source that the library does not know looks like some other language, so nothing is held against it."""
    mistaken_for = rules_of(base_language(source)).mistaken_for.split()
    return same_language(source, found) or base_language(found) in mistaken_for or not _own_code(source)
