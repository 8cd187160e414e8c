"""Where a catalogue's YAML string stands, and how its translation is written there."""

import re
from functools import partial

import yaml

from heedful.formats.catalogues.entries import Value
from heedful.formats.document import TextDocument
from heedful.formats.yaml_strings import STRING, UNPRINTABLE, double_quoted, inline, is_string
from heedful.text.parts import Parts, as_string

_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s|#[^\n]*+)*+)*+")  # an anchor and a tag


def string_of(
    document: TextDocument, event: yaml.ScalarEvent, start: int, end: int, *, is_in_flow: bool
) -> Value | None:
    """None for a number, a date, a Ruby symbol and the like."""
    if event.tag not in (None, "!", STRING):
        return None
    if not event.style and not event.tag and (not is_string(event.value) or re.fullmatch(r":\w+", event.value)):
        return None
    if event.tag or event.anchor:
        properties = _PROPERTIES.match(document.text, start, end)
        start = properties.end() if properties else start
    if event.style not in ("|", ">"):
        return Value((event.value,), start, end, partial(_inline, style=event.style, is_in_flow=is_in_flow))
    raw = document.text[start:end]
    last = len(raw.rstrip(" \r\n"))
    raw = raw[:last] + re.split(r"[\r\n]", raw[last:], maxsplit=1)[0]  # without the blank lines after it
    write = partial(_block, raw=raw, ending=_ending(event.value), newline=document.newline)
    return Value((event.value,), start, start + len(raw), write)


def _ending(text: str) -> str:
    return text[len(text.rstrip("\n")) :]


def _inline(parts: Parts, style: str | None, is_in_flow: bool) -> str:
    return inline(as_string(parts), style, is_in_flow)


def _block(parts: Parts, raw: str, ending: str, newline: str) -> str:
    text = as_string(parts)
    header, _, body = raw.replace("\r\n", "\n").partition("\n")
    indicators, indent = header.split()[0], re.search(r"(?m)^ ++(?=\S)", body)
    is_folded = header[0] == ">"
    is_unsafe = re.search(r"\A\s|\n[ \t]" if is_folded else r"\A\s|\n[ \t]++\n*+\Z", text) or UNPRINTABLE.search(text)
    if is_unsafe or not text or not indent or _ending(text) != ending or re.search(r"\d", indicators):
        return double_quoted(text) + header.removeprefix(indicators)
    lines = re.sub(r"\n+", "\\g<0>\n", text.rstrip("\n")) if is_folded else text.rstrip("\n")
    return newline.join([header, *(line and indent[0] + line for line in lines.split("\n"))])
