"""SRT written as WebVTT, and the reverse. The cues are translated in place, and then written afresh."""

import html
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from heedful.formats.document import TextDocument
from heedful.formats.documents import subtitles

_SHARED = r"</?[biu]>"
_OWN_MARKUP = {  # that the other format has no way to write
    "a reading above a word": r"<rt\b[^<>]*+>[^<>]*+(?:</rt>)?",
    "a colour, a class or a voice": r"</?(?:font|span|c|v|lang|ruby)(?:[ .][^<>\n]*+)?>",
    "a word's time": r"<\d[\d:.]*+>",
    "an override": r"\{(?:\\|[A-Za-z]:)[^{}\n]*+\}",
}
_OWN_LINES = {
    "a cue's position": r"--> *[\d:.,]++[ \t]++\S",
    "a note or a style": r"^(?:NOTE|STYLE|REGION)(?!\S)",
}
_DROPPED = re.compile("|".join(_OWN_MARKUP.values()), re.IGNORECASE)
_LOST = re.compile("|".join([_DROPPED.pattern, *_OWN_LINES.values()]), re.MULTILINE)


def find_segments(document: TextDocument) -> None:
    subtitles.find_segments(document)
    if lost := _LOST.search(document.text):
        message = f"positions, colours, voices and notes are left out of the {document.converted_to} file"
        document.warn(lost.start(), "conversion", message)
    document.finish = partial(_converted, name=document.name, to_vtt=document.converted_to == ".vtt")
    document.encode = str.encode  # WebVTT allows no other


class Shown(NamedTuple):
    begins: float  # in seconds
    ends: float
    lines: Sequence[str]


def written_afresh(cues: Iterable[Shown], *, to_vtt: bool) -> str:
    """Of cues that hold plain text."""
    safe = _escaped if to_vtt else lambda line: line.replace("-->", "–>")
    return _file((cue._replace(lines=[safe(line) for line in cue.lines]) for cue in cues), to_vtt)


def _converted(text: str, name: str, to_vtt: bool) -> str:
    cues = subtitles.read_cues(TextDocument(text, name, "", ""), is_vtt=text.lstrip().startswith("WEBVTT"))
    return _file((Shown(cue.begins, cue.ends, _lines(text[cue.start : cue.end], to_vtt)) for cue in cues), to_vtt)


def _file(cues: Iterable[Shown], to_vtt: bool) -> str:
    blocks: list[list[str]] = []
    for cue in cues:
        if cue.lines:
            timing = f"{_clock(cue.begins)} --> {_clock(cue.ends)}"
            blocks.append([str(len(blocks) + 1), timing if to_vtt else timing.replace(".", ","), *cue.lines])
    return "".join("\n".join([*block, "\n"]) for block in ([["WEBVTT"], *blocks] if to_vtt else blocks))


def _lines(text: str, to_vtt: bool) -> list[str]:
    text = _DROPPED.sub("", re.sub(r"<([biu])\.[^<>\n]*+>", r"<\1>", text))
    if to_vtt:
        text = text.replace("\\N", "\n").replace("\\h", "\xa0")
        pieces = re.split(f"({_SHARED})", text, flags=re.IGNORECASE)
        text = "".join(piece.lower() if n % 2 else _escaped(piece) for n, piece in enumerate(pieces))
    else:
        text = html.unescape(text)
    return [line.strip() for line in text.split("\n") if line.strip()]


def _escaped(text: str) -> str:
    return subtitles.with_ampersands_escaped(text).replace("<", "&lt;").replace(">", "&gt;")


def _clock(seconds: float) -> str:
    minutes, thousandths = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"
