"""Apple's .strings: "key" = "value";"""

import re
from collections.abc import Iterator
from functools import partial

from heedful.formats.catalogues.apple import parts_of
from heedful.formats.catalogues.entries import Catalogue, Value
from heedful.formats.catalogues.escapes import Escapes, formattable
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, as_string

ESCAPES = Escapes(dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True)), r'[\\"\x00-\x1f]', "Uu", has_octal=True)

_GAP = r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+"
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w$/:.-]++"""
_ENTRY = re.compile(rf"(?P<key>{_STRING}){_GAP}(?:={_GAP}(?P<value>{_STRING}){_GAP})?;", re.DOTALL)
_BETWEEN = re.compile(_GAP, re.DOTALL)


def find_segments(document: TextDocument) -> None:
    catalogue = Catalogue(document)
    for entry in _entries(document):
        key = _string(document, entry, "key")
        if entry["value"]:
            parts = parts_of(_string(document, entry, "value"))
            value = Value(parts, *entry.span("value"), partial(_written, "", parts))
        else:  # "key"; is its own value
            parts = parts_of(key)
            value = Value(parts, entry.end("key"), entry.end("key"), partial(_written, " = ", parts))
        catalogue.add(key, value, may_renumber=True, is_copied=catalogue.is_marked(entry.start()))


def _entries(document: TextDocument) -> Iterator[re.Match[str]]:
    text, offset = document.text, 0
    while (gap := _BETWEEN.match(text, offset)) and gap.end() < len(text):
        if not (entry := _ENTRY.match(text, gap.end())):
            raise document.error(gap.end(), 'not a valid entry. Write it as "key" = "value";')
        yield entry
        offset = entry.end()


def _string(document: TextDocument, entry: re.Match[str], name: str) -> str:
    raw = entry[name]
    return ESCAPES.read(raw[1:-1], document, entry.start(name)) if raw[0] in "\"'" else raw


def _written(lead: str, source: Parts, parts: Parts) -> str:
    return f'{lead}"{ESCAPES.written(as_string(formattable(parts, source)))}"'
