"""SubStation Alpha, as .ass and .ssa. No library gives an event's place in the file, which splicing needs."""

import re
from collections.abc import Iterator

from heedful.formats.document import TextDocument
from heedful.formats.documents.cue_sentences import add_cues
from heedful.formats.documents.cues import Cue, Dialect
from heedful.text.parts import Parts, Tag, as_string

USUAL_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]

_BLOCK = r"\{[^{}]*+\}"  # of overrides, or a comment
_UNTIL_DRAWN = r"(?:[^{]++|\{(?![^{}]*\\p0(?!\d)))*+"
_DRAWING = rf"\{{(?=[^{{}}]*\\p0*[1-9])(?![^{{}}]*\\p0(?!\d))[^{{}}]*+\}}{_UNTIL_DRAWN}(?:{_BLOCK})?"
_SWITCH = re.compile(r"\{\\([ibus])([01]?)\}")  # italic, bold, underlined or struck out, on or off
_KARAOKE = r"\{(?=[^{}]*\\[kK][fot]?\d)[^{}]*+\}"
_LINE = re.compile(
    r"^[ \t]*+(?:\[(?P<section>[^\]\n]*+)\]|(?P<kind>Format|Dialogue) ?:(?P<rest>[^\r\n]*))", re.M | re.I
)
_TIME = re.compile(r"(-?\d{1,3}):(\d{1,2}):(\d{1,2})(?:[.:](\d{1,3}))?")
_NO_MARKUP = str.maketrans("{}\r\n", "()  ")


def _tag_of(raw: str) -> Tag:
    if switch := _SWITCH.fullmatch(raw):
        return Tag(raw, "open" if switch[2] == "1" else "close", switch[1])
    return Tag(raw, "atom" if raw in ("{", "}", "\\{", "\\}") else "aside")


def _escaped(parts: Parts) -> str:
    """A brace that the model wrote would hide the words after it."""
    return as_string(part.translate(_NO_MARKUP) if isinstance(part, str) else part for part in parts)


ASS = Dialect(
    markup=re.compile(rf"\\[{{}}h]|{_DRAWING}|{_BLOCK}|[{{}}]"),
    tag_of=_tag_of,
    line_break=re.compile(r"(?<! ) *+(?:\\[Nn] *+)++"),
    stamp=re.compile(_KARAOKE),
    escaped=_escaped,
)


def find_segments(document: TextDocument) -> None:
    add_cues(document, _cues(document), ASS)


def _cues(document: TextDocument) -> Iterator[Cue]:
    names, section, has_events = USUAL_FIELDS, "", False
    for line in _LINE.finditer(document.text):
        if not line["kind"]:
            section = line["section"].lower()
            has_events |= section == "events"
        elif line["kind"].lower() == "dialogue":
            has_events = True
            yield _cue(document, line, names)
        elif section == "events":
            names = [name.strip().lower() for name in line["rest"].split(",")]
            if names[-1] != "text" or not {"start", "end"} <= set(names):
                raise document.error(line.start(), "the events' Format needs Start and End, and Text last. Repair it")
    if not has_events and document.text.strip():
        raise document.error(0, "has no [Events] section. Check the file and its format")


def _cue(document: TextDocument, line: re.Match[str], names: list[str]) -> Cue:
    values = line["rest"].split(",", len(names) - 1)
    if len(values) < len(names):
        raise document.error(line.start(), f"this Dialogue has {len(values)} of its {len(names)} fields. Repair it")
    fields, times = dict(zip(names, values, strict=True)), []
    for name in ("start", "end"):
        if not (time := _TIME.fullmatch(fields[name].strip())):
            raise document.error(line.start(), f"expected this Dialogue's {name} as a time like 0:00:01.50")
        times.append(int(time[1]) * 3600 + int(time[2]) * 60 + float(f"{time[3]}.{time[4] or 0}"))
    voice = ",".join(fields.get(name, "") for name in ("style", "name", "actor"))
    return Cue(line.end() - len(values[-1]), line.end(), times[0], times[1], voice)
