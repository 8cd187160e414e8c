"""Where sentences and clauses end."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import sentencex

from heedful.core.arrays import Span
from heedful.core.language_rules import rules_of
from heedful.core.patterns import lazy_pattern
from heedful.text import scripts

WINDOW = 20_000  # characters given to the splitter at once
LONGEST_UNMARKED = 250  # characters, where nothing but a space ends most sentences
LONGEST_ABBREVIATION = 5  # characters, of one that is not listed, such as "Ltda."
# Best first. Each matches what lies between two clauses, and the mark that ends the first.
CLAUSE_ENDS = [
    lazy_pattern(end) for end in (r"[;:؛]\s+|[；：]|(?<!\s)\s++[–—-]\s+", r",\s+|[，、،]\s*", r"\s+", r"(?<=.)")
]


def sentence_spans(text: str, language: str) -> Iterator[Span]:
    """Together they cover the text."""
    rules, plain = rules_of(language), text if text.isprintable() else re.sub(r"\s", " ", text)
    if rules.sentence_end:
        ends = sorted({0, len(text), *(match.end() for match in re.finditer(rules.sentence_end, plain))})
        return (piece for span in pairwise(ends) for piece in _at_spaces(plain, *span))
    spans = _at_marks(plain.replace("\ufffc.", "0.").replace("\ufffc", "X"), language)  # "X." would be an initial
    spans = _past_abbreviations(plain, spans, rules.abbreviations)
    if not rules.after_quotation:
        return spans
    ends = [end for _, end in spans if not (plain[end - 1] in "」』" and plain.startswith(rules.after_quotation, end))]
    return pairwise([0, *ends])


def _past_abbreviations(text: str, spans: Iterator[Span], abbreviations: str) -> Iterator[Span]:
    """The splitter's own lists are short."""
    start = 0
    for _, end in spans:
        if end == len(text) or not _goes_on(text, end, abbreviations):
            yield start, end
            start = end


def _goes_on(text: str, place: int, abbreviations: str) -> bool:
    word, following = text[max(0, place - 12) : place].rstrip().rpartition(" ")[2].lstrip("(["), text[place]
    if not word.endswith("."):
        return False
    if following in "ºª" or (word.istitle() and len(word) <= LONGEST_ABBREVIATION and following.islower()):
        return True
    listed = abbreviations.split()
    return word.lower() in listed or (following.isdigit() and f"{word.lower()}#" in listed)


def _at_spaces(text: str, start: int, end: int) -> Iterator[Span]:
    """Best at a space between two letters of the script, since others only set off a number or a name."""
    while end - start > LONGEST_UNMARKED:
        window = text[start : start + LONGEST_UNMARKED]
        cuts = [match.end() for match in re.finditer(f"[{scripts.UNSPACED}] +(?=[{scripts.UNSPACED}])", window)]
        if not cuts:
            break
        size = min(cuts, key=lambda cut: abs(cut - LONGEST_UNMARKED // 2))
        yield start, start + size
        start += size
    yield start, end


def _at_marks(text: str, language: str) -> Iterator[Span]:
    done = 0
    while done < len(text):
        window = text[done : done + WINDOW]
        found = [each for each in sentencex.segment(language, window) if each]
        if "".join(found) != window:  # the library's pieces do not add up, so it is not trusted with this text
            found = [window]
        for sentence in found[:-1] if done + WINDOW < len(text) and len(found) > 1 else found:
            yield done, done + len(sentence)
            done += len(sentence)


def halves(text: str, start: int, end: int, *, anywhere: bool) -> tuple[Span, Span] | None:
    """At the best clause end near the middle. `anywhere` allows a space or any letter when there is none."""
    length = end - start
    for pattern in CLAUSE_ENDS if anywhere else CLAUSE_ENDS[:2]:
        cuts = list(pattern.finditer(text, start + max(1, length // 8), end - max(1, length // 8)))
        if cuts:
            cut = min(cuts, key=lambda match: abs(2 * match.start() - start - end))
            if not cut[0] and not scripts.is_latin(text[start:end]):  # a letter keeps its marks
                places = (piece.start() for piece in scripts.word_pattern(text[start:end]).finditer(text, start, end))
                place = max((each for each in places if start < each <= cut.start()), default=cut.start())
                return (start, place), (place, end)
            return (start, cut.start()), (cut.end(), end)
    return None


def clause_spans(text: str, start: int, end: int, fits: Callable[[str], bool]) -> list[Span]:
    """The marks between the clauses belong to none of them."""
    if fits(text[start:end]) or not (both := halves(text, start, end, anywhere=True)):
        return [(start, end)]
    return [span for half in both for span in clause_spans(text, *half, fits)]
