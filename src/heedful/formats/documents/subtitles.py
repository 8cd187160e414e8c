"""SRT and WebVTT, also as people type them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from heedful.formats.document import Stated, TextDocument
from heedful.formats.documents.cue_sentences import add_cues
from heedful.formats.documents.cues import LINE_END, Cue, Dialect
from heedful.text.parts import Parts, Tag, as_string

_TIME = r"(?:(\d{1,3}): ?)?(\d{1,2}): ?(\d{1,2})(?: ?[,.:，] ?(\d{1,6}))?"
_ARROW = r"[-–—=]{1,4} ?(?:>|&gt;)|→"
_NO_HOUR_OF_DAY = r"(?=\d++: ?\d++ ?[:,.，])"  # as in a cue that says 10:30 -> 11:00
_TIMING = re.compile(rf"[\s\ufeff]*+(?:\d++\s++)?{_NO_HOUR_OF_DAY}{_TIME}\s*+(?:{_ARROW})\s*+{_TIME}(?![\d:])")
_MEANT_AS_TIMING = re.compile(rf"[\s\ufeff]*+-?\d++:\w++[:.,][\w:., ]{{0,20}}(?:{_ARROW}|-+ ?\d+:\d+:)")
_NUMBER = re.compile(r"[\s\ufeff]*+#?\d++[.):]?\s*+")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)")
_LANGUAGE = re.compile(r"^Language:[ \t]*([\w-]+)", re.MULTILINE | re.IGNORECASE)
_STAMP = r"<\d[\d:.]*+>"
_READING = r"<rt>[^<>\n]*+</rt>"  # of the word before it
_FOREIGN = r"<lang [^<>\n]*+>[^<>\n]*+</lang>"
_ELEMENT = re.compile(r"<(/?)([A-Za-z]++)[^<>\n]*+>")


def _tag_of(raw: str) -> Tag:
    if element := _ELEMENT.fullmatch(raw):
        return Tag(raw, "close" if element[1] else "open", element[2].lower())
    if raw.startswith("<lang"):
        return Tag(raw, "atom")
    return Tag(raw, "break" if raw in ("\\N", "\\n") else "aside")


def _for_srt(parts: Parts) -> str:
    """An arrow after a time would begin a new cue."""
    text = re.sub(LINE_END, " ", as_string(parts))
    return re.sub(rf"(: ?\d\d? ?[:,.，][\d:,.，\s]{{1,20}})(?:{_ARROW})", r"\1–", text)


def with_ampersands_escaped(text: str) -> str:
    """Some SRT files hold references already."""
    return re.sub(r"&(?![#\w]++;)", "&amp;", text)


def _for_vtt(parts: Parts) -> str:
    return with_ampersands_escaped(_for_srt(parts)).replace("-->", "--&gt;")


SRT = Dialect(
    markup=re.compile(rf"{_READING}|{_FOREIGN}|{_ELEMENT.pattern}|{_STAMP}|\{{(?:\\|[A-Za-z]:)[^{{}}\n]*+\}}|\\[Nnh]"),
    tag_of=_tag_of,
    line_break=re.compile(LINE_END),
    stamp=re.compile(_STAMP),
    escaped=_for_srt,
)
VTT = replace(SRT, escaped=_for_vtt)


def find_segments(document: TextDocument) -> None:
    is_vtt = document.text.lstrip().startswith("WEBVTT")
    add_cues(document, read_cues(document, is_vtt), VTT if is_vtt else SRT)


def stated_languages(document: TextDocument) -> Stated:
    header = re.split(r"\n\r?\n|-->", document.text, maxsplit=1)[0] if document.text.startswith("WEBVTT") else ""
    said = _LANGUAGE.search(header)
    return said[1] if said else None, None


def read_cues(document: TextDocument, is_vtt: bool) -> Iterator[Cue]:
    """A timing begins a cue wherever it stands. Text after a blank line is still the last cue's."""
    text = document.text
    lines = [line for line in re.finditer(r"[^\n]+", text) if line[0].strip("\ufeff").strip()]
    timings = [_TIMING.match(line[0]) for line in lines]
    begins_block = [n == 0 or text.count("\n", lines[n - 1].end(), line.start()) > 1 for n, line in enumerate(lines)]
    has_cues = any(timings)
    times, body, is_comment = None, list[re.Match[str]](), False
    for n, line in enumerate(lines):
        is_last = n + 1 == len(lines)
        is_followed = not is_last and not begins_block[n + 1]
        is_number = bool(_NUMBER.fullmatch(line[0]))
        is_name = not is_last and timings[n + 1] and (is_number or (begins_block[n] and is_followed))
        if timing := timings[n]:
            yield from _cue(body, times)
            times, body, is_comment = (_seconds(timing.groups()[:4]), _seconds(timing.groups()[4:])), [], False
            continue
        # Where every line is followed by a blank one, or none is, a cue's only line is no name.
        if is_name and (is_number or is_vtt or n == 0 or not timings[n - 1]):
            continue
        if begins_block[n] and (is_comment := bool((is_vtt or not times) and _NO_CUE.match(line[0]))):
            yield from _cue(body, times)
            body = []
        if is_comment and "-->" not in line[0]:
            continue
        lacks_timing = is_number and begins_block[n] and is_followed and not timings[n - 1]
        if lacks_timing or _MEANT_AS_TIMING.match(line[0]) or not (times or is_comment or has_cues):
            raise document.error(line.start(), "expected a cue's timing, like 00:00:01,000 --> 00:00:02,500")
        if times and not is_comment:
            body.append(line)
        elif not is_comment:
            document.warn(lines[0].start(), "untranslated", "text before the first cue was left as it is")
    yield from _cue(body, times)


def _cue(body: Sequence[re.Match[str]], times: tuple[float, float] | None) -> list[Cue]:
    return [Cue(body[0].start(), body[-1].end(), *times)] if body and times else []


def _seconds(fields: Sequence[str | None]) -> float:
    hours, minutes, seconds, fraction = (field or "0" for field in fields)
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
