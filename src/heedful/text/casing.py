"""Models translate ordinary sentences best, so other casing is taken off and put back."""

import re
from collections.abc import Callable, Iterator, Sequence

from heedful.core.arrays import Span
from heedful.core.language_rules import LanguageRules
from heedful.core.patterns import lazy_pattern

LONGEST_ACRONYM = 6
# Words in lower case, but acronyms or a program's own in capitals.
_LITERALS = lazy_pattern(
    "AIDS|MERS|SARS|NATO|SWIFT|WHO|US|IT|TRUE|FALSE|NULL|NONE|GET|POST|PUT|PATCH|HEAD|REST|SOAP|SELECT|INSERT|INTO|FROM"
    "|WHERE|JOIN|TABLE|ORDER|GROUP|ENTER|SHIFT|SPACE|HOME|PATH|TODO|README|LICENSE|DEBUG|INFO"
)
_COMPANIES = {"LIMITED", "LTD", "INC", "LLC", "LLP", "PLC", "CORP", "CORPORATION", "GMBH", "LTDA", "LDA", "SARL"}
# In lower case, the A of SCHEDULE A would be an article.
_LABEL = lazy_pattern(r"(?<= )(?:[IVX]++(?![\w'’])|[A-Z](?=$|[:.)]| [^\w\s\"“]| \ufffc))")
_AROUND_A_WORD = ".,:;!?…()[]\"'“”‘’„«»¡¿*\ufffc"
_WORD = r"[^\W\d_]++(?:['’][^\W\d_]++)?"
_LONE_WORD = lazy_pattern(rf"(?<![\w/.-]){_WORD}(?![\w/-]|\.\w)")


def is_shouted(text: str, is_common: Callable[[str], bool]) -> bool:
    """ALL CAPS, as opposed to an acronym or two."""
    if not text.isupper():
        return False
    words = re.findall(r"[^\W\d_]+", text)
    return (
        max(map(len, words)) > 4 or len(words) > 2 or any(len(word) > 2 and is_common(word.lower()) for word in words)
    )


def shouted_spans(text: str, is_common: Callable[[str], bool], rules: LanguageRules) -> list[Span]:
    """Ordinary words that stand in capitals for emphasis, inside a sentence that does not."""
    bare = filter(str.isalpha, (word.strip(_AROUND_A_WORD) for word in filter(str.isupper, text.split())))
    if not any(len(word) > LONGEST_ACRONYM or (len(word) > 2 and is_common(word.lower())) for word in bare):
        return []  # most sentences end here, with or without acronyms

    spans = []
    for run in _runs_in_capitals(text):
        words, start, end = [word[0] for word in run if len(word[0]) > 1], run[0].start(), run[-1].end()
        if not start and len(run[0][0]) == 1 and words:  # a sentence's first letter is a capital anyway
            start = run[1].start()
        ordinary = [word for word in words if is_ordinary(word, is_common)]
        surest = max((len(word) for word in ordinary if not _LITERALS.fullmatch(word)), default=0)
        is_clear = surest > (2 if len(ordinary) > 1 else 3)
        is_clear &= not _is_company(words)
        if is_clear and 2 * len(ordinary) > len(words) and not _is_literal(text[:start], text[end:], words, rules):
            spans.append((start, end))
    return spans


def _is_company(words: Sequence[str]) -> bool:
    return len(words) > 1 and words[-1] in _COMPANIES


def is_ordinary(word: str, is_common: Callable[[str], bool]) -> bool:
    """Said of a word in capitals: it is no acronym."""
    return len(word) > LONGEST_ACRONYM or is_common(re.split("['’]", word.lower())[0])


def _runs_in_capitals(text: str) -> Iterator[list[re.Match[str]]]:
    run: list[re.Match[str]] = []
    for word in _LONE_WORD.finditer(text):
        if word[0].isupper():
            if run and text[run[-1].end() : word.start()] != " ":
                yield run
                run = []
            run.append(word)
    yield from filter(None, [run])


def _is_literal(before: str, after: str, words: Sequence[str], rules: LanguageRules) -> bool:
    """One word in brackets is an abbreviation, and one in quotes is what a screen shows."""
    if len(words) == 1 and before.endswith(tuple("([\"'“‘„«")):
        return True
    previous, following = "".join(before.lower().split()[-1:]), "".join(re.findall(r"^ (\w+)", after))
    return previous in rules.before_literals.split() or following in rules.after_literals.split()


def lower(text: str) -> str:
    """Of the same length, so that places in it stay right."""
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else "".join(letter.lower()[0] for letter in text)


def calmed(text: str) -> str:
    """In lower case and of the same length, but a Roman numeral or a letter that labels something stays."""
    letters = list(lower(text))
    for label in _LABEL.finditer(text):
        letters[slice(*label.span())] = label[0]
    return "".join(letters)


def upper(text: str, rules: LanguageRules) -> str:
    return (text.replace("i", "İ") if rules.has_dotted_capital_i else text).upper()


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:] if len(text[:1].upper()) == 1 else text


def is_fragment(text: str) -> bool:
    """Several words that begin in lower case, and not with a name like iPhone."""
    words = text.split(maxsplit=2)
    is_enough = len(words) > 2 or (len(words) == 2 and text.endswith(".") and words[1][0].isalpha())
    return is_enough and words[0].islower()


def like(term: str, found: str, entry: str) -> str:
    """A glossary's target term, cased as its source `entry` was `found` in the text."""
    if found.isupper() and not entry.isupper() and len(found) > 1:
        return term.upper()
    return capitalised(term) if found[:1].isupper() and entry[:1].islower() and term.split()[0].islower() else term
