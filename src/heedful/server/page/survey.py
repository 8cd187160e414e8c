"""What the page must know of a text before it is translated: its language, and its paragraphs."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from heedful.core.arrays import Span
from heedful.core.languages import Pair, base_language, fitting_pairs
from heedful.formats.documents import prose
from heedful.server.detection import Detector
from heedful.text.detection import detect, other_language, same_language
from heedful.text.scripts import has_wide
from heedful.text.sentences import sentence_spans

WIDEST_WRAP = 160  # characters. Longer lines are paragraphs
LONGEST_PARAGRAPH = 3000  # characters. A longer one goes in parts, so that it too shows progress
HEAD_START = 33  # per cent, for a language that the writer has been using: a word or two look like many
PLAINLY = 75  # per cent among the served languages
_ENDS_A_SENTENCE = re.compile(r"""[.!?:…。！？؟।۔]["'”’»)\]]*$""")
_WRAP = re.compile(r"(?<![ \t])[ \t]*+\r?\n[ \t>]*")


class Verdict(NamedTuple):
    language: str  # to translate it from
    seems: str | None = None  # another that it may be in
    is_clear: bool = False  # that it is in the other, so that a translation would be invented


def language_of(
    text: str, chosen: str | None, familiar: Sequence[str], sources: Sequence[str], by: Detector
) -> Verdict:
    """CLD2 knows the languages that are not served, but says nothing of a few words."""
    found = detect(text)
    served = found and _among(found, sources)
    ranking = [guess for guess in by.rank(text) if _among(guess.language, sources)]
    usual = {base_language(each) for each in [chosen or "", *familiar]}
    best = max(ranking, key=lambda x: x.confidence + (HEAD_START if x.language in usual else 0), default=None)
    likeliest = _among(best.language, sources) if best else None
    language = chosen or served or likeliest or sources[0]
    if found and not (served == language or same_language(language, found)):
        return Verdict(language, served or found, other_language(text, language) == found)
    if not found and likeliest and best and best.confidence > PLAINLY and not same_language(language, likeliest):
        return Verdict(language, likeliest)
    return Verdict(language)


def _among(language: str, sources: Sequence[str]) -> str | None:
    fitting = fitting_pairs([Pair(source=each) for each in sources], language, None)
    return fitting[0].source if fitting else None


def paragraphs(text: str, language: str) -> Iterator[Span]:
    """Each is a line, or the lines of a hard-wrapped paragraph."""
    for lines in prose.paragraphs(text):
        runs = [lines] if _is_wrapped([line["text"] for line in lines]) else [[line] for line in lines]
        for run in runs:
            yield from _in_parts(text, run[0].start("text"), run[-1].end("text"), base_language(language))


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Nobody has said that it is, and a list or a row of one-line paragraphs must keep its lines."""
    breaks = [after for before, after in pairwise(lines) if not _ENDS_A_SENTENCE.search(before)]
    if not breaks or (width := max(map(len, lines))) > WIDEST_WRAP:
        return False
    return bool(_ENDS_A_SENTENCE.search(lines[-1])) or (
        width >= prose.NARROWEST and any(x[0].islower() for x in breaks)
    )


def _in_parts(text: str, start: int, end: int, language: str) -> Iterator[Span]:
    begun = start
    if end - start > LONGEST_PARAGRAPH:
        for (_, last), (following, _) in pairwise(sentence_spans(text[start:end].replace("\n", " "), language)):
            if start + last - begun > LONGEST_PARAGRAPH / 2:
                yield begun, begun + len(text[begun : start + last].rstrip())
                begun = start + following
    yield begun, end


def unwrapped(paragraph: str) -> str:
    def joint(wrap: re.Match[str]) -> str:
        sides = paragraph[wrap.start() - 1 : wrap.start()], paragraph[wrap.end() : wrap.end() + 1]
        return "" if all(map(has_wide, sides)) else " "

    return _WRAP.sub(joint, paragraph)


def without_margins(paragraph: str) -> str:
    """As `unwrapped`, but each character keeps its place."""
    return _WRAP.sub(lambda wrap: " " * len(wrap[0]), paragraph)
