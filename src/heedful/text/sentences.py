"""Where sentences and clauses end."""

import re
from collections.abc import Callable, Iterator

import sentencex

from heedful.core.arrays import Span

WINDOW = 20_000  # characters given to the splitter at once
# Best first. Each matches what lies between two clauses, and the mark that ends the first.
CLAUSE_ENDS = [re.compile(end) for end in (r"[;:]\s+|[；：]|\s+[–—-]\s+", r",\s+|[，、،]\s*", r"\s+", r"(?<=.)")]


def sentence_spans(text: str, language: str) -> Iterator[Span]:
    """Together they cover the text."""
    done = 0
    plain = re.sub(r"\s", " ", text)
    while done < len(text):
        window = plain[done : done + WINDOW]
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
            return (start, cut.start()), (cut.end(), end)
    return None


def clause_spans(text: str, start: int, end: int, fits: Callable[[str], bool]) -> list[Span]:
    """The marks between the clauses belong to none of them."""
    if fits(text[start:end]) or not (both := halves(text, start, end, anywhere=True)):
        return [(start, end)]
    return [span for half in both for span in clause_spans(text, *half, fits)]
