"""SRT and WebVTT. A sentence that runs across cues is translated whole, and shared out again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from heedful.formats.document import Results, Stated, TextDocument
from heedful.text import scripts
from heedful.text.parts import Parts, Tag, as_string, has_words, joined

LONGEST_PAUSE = 3.0  # seconds between two cues of one sentence
MOST_CUES = 8  # in one sentence

_MARKS = ",;:.!?，、；：。！？،؛؟।"
_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})[,.](\d{1,3})"
_TIMING = re.compile(rf"[ \t]*{_TIME}\s*-->\s*{_TIME}")
_BLOCK = re.compile(r"(?:^[^\S\n]*\S[^\n]*(?:\n|\Z))+", re.MULTILINE)
_LANGUAGE = re.compile(r"^Language:[ \t]*([\w-]+)", re.MULTILINE | re.IGNORECASE)
_MARKUP = r"<(/?)([A-Za-z]+|[\d:.]+)[^<>\n]*>|\{\\[^{}\n]*\}|\\[Nnh]"
_TURN = re.compile(r"^(?=(?:<[^<>\n]*>|\{\\[^{}\n]*\})*(?:[-–—]|<v[ .]|>>|&gt;&gt;))", re.MULTILINE)
_LEADING = re.compile(r"(?:\s|[-–—]|>>|&gt;&gt;|<v[ .][^<>\n]*>|\{\\[^{}\n]*\})*")
_WRAPPED = re.compile(r"<([A-Za-z]+)[^<>\n]*>(?P<inside>(?:(?!</?\1\b).)*)</\1>", re.DOTALL)


@dataclass
class _Speech:
    """What one speaker says in one cue, without the dash or the styling around all of it."""

    start: int
    end: int
    text: str
    begins: float
    ends: float
    is_turn: bool


def find_segments(document: TextDocument) -> None:
    group, speeches = list[_Speech](), list(_speeches(document))
    is_punctuated = 2 * sum(not scripts.is_in_word(speech.text[-1]) for speech in speeches) >= len(speeches)
    for speech in speeches:
        if group and not (len(group) < MOST_CUES and _goes_on(group[-1], speech, is_punctuated)):
            _add(document, group)
            group = []
        group.append(speech)
    _add(document, group)


def stated_languages(document: TextDocument) -> Stated:
    header = _BLOCK.match(document.text) if document.text.startswith("WEBVTT") else None
    said = _LANGUAGE.search(header[0]) if header else None
    return said[1] if said else None, None


def _speeches(document: TextDocument) -> Iterator[_Speech]:
    text, times = document.text, None
    for block in _BLOCK.finditer(text):
        if re.match(r"WEBVTT|NOTE\b|STYLE\s|REGION\s", block[0]):
            _check_no_cue(document, *block.span())
            continue
        start = block.start()
        for line in list(re.finditer(r"[^\n]*\n?", block[0]))[:2]:
            if timing := _TIMING.match(line[0]):
                numbers = [int(number or 0) for number in timing.groups()]
                times = [
                    h * 3600 + m * 60 + s + thousandths / 1000 for h, m, s, thousandths in (numbers[:4], numbers[4:])
                ]
                start += line.end()
                break
        else:  # text after a blank line inside a cue is still that cue's
            if times is None or "->" in block[0] or re.match(r"\d+\s*\n", block[0]):
                raise document.error(block.start(), "expected a cue's timing, like 00:00:01,000 --> 00:00:02,500")
        assert times
        _check_no_cue(document, start, block.end())
        cuts = sorted({start, block.end(), *(match.start() for match in _TURN.finditer(text, start, block.end()))})
        for first, last in pairwise(cuts):
            is_turn, last = bool(_TURN.match(text, first, last)), first + len(text[first:last].rstrip())
            while True:
                first += len(_LEADING.match(text, first, last)[0])  # type: ignore[index]
                if not (wrapped := _WRAPPED.fullmatch(text, first, last)):
                    break
                first, last = wrapped.start("inside"), wrapped.start("inside") + len(wrapped["inside"].rstrip())
            if has_words(_parts(text[first:last])):
                yield _Speech(first, last, text[first:last], times[0], times[1], is_turn)


def _check_no_cue(document: TextDocument, start: int, end: int) -> None:
    if stray := _TIMING.search(document.text, start, end):
        raise document.error(stray.start(), "a cue begins with no blank line before it. Add one")


def _goes_on(before: _Speech, after: _Speech, is_punctuated: bool) -> bool:
    """Where sentences have no full stops, only a small letter shows that one goes on."""
    is_soon = -0.5 < after.begins - before.ends < LONGEST_PAUSE
    if after.is_turn or not is_soon or re.search(_MARKUP, before.text + after.text):
        return False
    is_open = scripts.is_in_word(before.text[-1]) or before.text[-1] in ",;，、；،؛"
    return is_open and (after.text[0].islower() or (is_punctuated and after.text[0].isalnum()))


def _parts(text: str) -> Parts:
    parts, done, text = list[str | Tag](), 0, re.sub(r"\s*\n\s*", " ", text)
    for match in re.finditer(_MARKUP, text):
        parts.append(text[done : match.start()])
        if match[2]:
            parts.append(Tag(match[0], "close" if match[1] else "open", match[2].lower()))
        else:
            parts.append(Tag(match[0], "break" if match[0] in ("\\N", "\\n") else "aside"))
        done = match.end()
    return joined([*parts, text[done:]])


def _add(document: TextDocument, group: Sequence[_Speech]) -> None:
    if group:
        parts = _parts(" ".join(speech.text for speech in group))
        index = document.segment(parts, group[0].start)
        for place, speech in enumerate(group):
            document.edit(speech.start, speech.end, partial(_written, document, group, place, parts, index))


def _written(
    document: TextDocument, group: Sequence[_Speech], place: int, source: Parts, index: int, results: Results
) -> str:
    speech = group[place]
    if results[index] == source:
        return speech.text
    text = _TIMING.sub(lambda timing: timing[0].replace("-->", "–"), as_string(results[index]))  # or it is a new cue
    if document.text.startswith("WEBVTT"):
        text = re.sub(r"&(?![#\w]+;)", "&amp;", text)
    share = _shared(text, [" ".join(each.text.split()) for each in group], repeat=True)[place]
    lines = _shared(share, [line.strip() for line in speech.text.split("\n")], repeat=False)
    return "".join(gap + line for gap, line in zip(["", *re.findall(r"\s*\n\s*", speech.text)], lines, strict=False))


def _shared(text: str, originals: Sequence[str], *, repeat: bool) -> list[str]:
    """In the originals' proportions, and after a mark where they end in one. With too few words, the last stays up."""
    sizes = [len(original) + 1 for original in originals]
    gaps = [match for match in re.finditer(r"<[^<>]*>|\{[^{}]*\}|( +)", text) if match[1]]
    if scripts.has_wide(text) or (scripts.has_unspaced(text) and len(gaps) < len(sizes) - 1):
        pieces = {start for start, _ in scripts.link_spans(text) if start and scripts.has_unspaced(text[start])}
        found = re.finditer(r"<[^<>]*>|\{[^{}]*\}|( +)|(?<! )(?=\w)", text)
        gaps = [match for match in found if match[1] or (not match[0] and match.start() in pieces)]
    shares, done = [], 0
    for left, size, original in zip(range(len(sizes) - 1, 0, -1), accumulate(sizes), originals, strict=False):
        if gaps:
            ideal, choices = (len(text) + 1) * size / sum(sizes), gaps[: max(1, len(gaps) - left + 1)]
            pull = 15 if original.endswith(tuple(_MARKS)) else 0
            cut = min(choices, key=lambda gap: abs(gap.end() - ideal) - pull * (text[gap.start() - 1] in _MARKS))
            shares.append(text[done : cut.start()])
            done, gaps = cut.end(), gaps[gaps.index(cut) + 1 :]
    return shares + [text[done:]] * (len(sizes) - len(shares) if repeat else 1)
