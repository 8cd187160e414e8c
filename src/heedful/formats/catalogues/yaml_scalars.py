"""A YAML string keeps its style. Where its translation cannot, it goes in double quotes, which hold anything."""

import json
import re
from functools import partial

import yaml

from heedful.formats.catalogues.entries import Value
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, as_string

_STRING = "tag:yaml.org,2002:str"
_RESOLVER = yaml.resolver.Resolver()
_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s|#[^\n]*+)*+)*+")  # an anchor and a tag
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_PLAIN = re.compile(r"""\A[-?:,\[\]{}#&*!|>'"%@`\s]|:\s|\s#|[:\s]\Z|[\n\t]""")
# Loaders disagree on what these are, and Ruby's reads a number with commas or a word in any case.
_MAY_BE_NO_STRING = re.compile(r"(?i:y|n|yes|no|on|off|true|false|null|~|=|<<|[-+.\d][-+.,:_\deEox]*+|)")


def string_of(
    document: TextDocument, event: yaml.ScalarEvent, start: int, end: int, *, is_in_flow: bool
) -> Value | None:
    """None for a number, a date, a Ruby symbol and the like."""
    if event.tag not in (None, "!", _STRING):
        return None
    if not event.style and not event.tag and (not _is_string(event.value) or re.fullmatch(r":\w+", event.value)):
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


def _is_string(plain: str) -> bool:
    return bool(_RESOLVER.resolve(yaml.ScalarNode, plain, (True, False)) == _STRING)


def _ending(text: str) -> str:
    return text[len(text.rstrip("\n")) :]


def _inline(parts: Parts, style: str | None, is_in_flow: bool) -> str:
    text = as_string(parts)
    if style == '"' or "\n" in text or _UNPRINTABLE.search(text):
        return _double_quoted(text)
    if style == "'":
        return "'" + text.replace("'", "''") + "'"
    is_unsafe = _NOT_PLAIN.search(text) or (is_in_flow and re.search(r"[,\[\]{}:?]", text))
    return _double_quoted(text) if is_unsafe or _MAY_BE_NO_STRING.fullmatch(text) or not _is_string(text) else text


def _double_quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def _block(parts: Parts, raw: str, ending: str, newline: str) -> str:
    text = as_string(parts)
    header, _, body = raw.replace("\r\n", "\n").partition("\n")
    indicators, indent = header.split()[0], re.search(r"(?m)^ ++(?=\S)", body)
    is_folded = header[0] == ">"
    is_unsafe = re.search(r"\A\s|\n[ \t]" if is_folded else r"\A\s|\n[ \t]++\n*+\Z", text) or _UNPRINTABLE.search(text)
    if is_unsafe or not text or not indent or _ending(text) != ending or re.search(r"\d", indicators):
        return _double_quoted(text) + header.removeprefix(indicators)
    lines = re.sub(r"\n+", "\\g<0>\n", text.rstrip("\n")) if is_folded else text.rstrip("\n")
    return newline.join([header, *(line and indent[0] + line for line in lines.split("\n"))])
