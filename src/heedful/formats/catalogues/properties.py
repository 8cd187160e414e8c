"""Java's .properties, read as Properties.load reads them. The pipeline minds MessageFormat's apostrophes."""

import re
from functools import partial

from heedful.formats.catalogues.entries import Catalogue, Value
from heedful.formats.catalogues.escapes import Escapes
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, as_string

ESCAPES = Escapes({"n": "\n", "t": "\t", "r": "\r", "f": "\f"}, r"[\\\x00-\x1f\x7f]|\A[ =:]")

_JOIN = r"\\(?:\r\n?|\n|\Z)[ \t\f]*+"  # the line goes on
_SPACE = rf"(?:[ \t\f]|{_JOIN})*+"
_LINE = re.compile(
    rf"{_SPACE}(?:[#!][^\r\n]*+"
    rf"|(?P<key>(?:{_JOIN}|\\.|[^\\=: \t\f\r\n])*+)(?P<gap>{_SPACE}[=:]?{_SPACE})"
    rf"(?P<value>(?:{_JOIN}|\\.|[^\\\r\n])*+))"
)


def find_segments(document: TextDocument) -> None:
    catalogue = Catalogue(document)
    is_ascii = document.text.isascii()  # then it may be read as Latin-1 or as UTF-8, and only escapes suit both
    for line in _LINE.finditer(document.text):
        if line["key"] or line["gap"]:
            write = partial(_written, lead="" if line["gap"] else "=", is_ascii=is_ascii)
            value = Value((_string(document, line, "value"),), *line.span("value"), write)
            catalogue.add(_string(document, line, "key"), value, is_copied=catalogue.is_marked(line.start("key")))


def _string(document: TextDocument, line: re.Match[str], name: str) -> str:
    return ESCAPES.read(re.sub(rf"(\\\\)|{_JOIN}", r"\1", line[name]), document, line.start(name))


def _written(parts: Parts, lead: str, is_ascii: bool) -> str:
    text = ESCAPES.written(as_string(parts))
    return lead + (re.sub(r"[^\x00-\x7f]+", lambda run: ESCAPES.by_number(run[0]), text) if is_ascii else text)
