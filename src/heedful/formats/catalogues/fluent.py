"""Mozilla's Fluent. A message or an attribute is one segment, whatever its variants."""

import re
from functools import partial

from fluent.syntax import ast, parse

from heedful.formats.catalogues.entries import DO_NOT_TRANSLATE, Catalogue, Value, key_of, shortened
from heedful.formats.catalogues.fluent_patterns import as_parts, as_pattern, span_of
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts

_SETTING = re.compile(r"(?i:.*accesskey|(?:.*-)?key|keycode|style|modifiers|href|src)")


def find_segments(document: TextDocument) -> None:
    catalogue = Catalogue(document)
    try:
        body = parse(document.text).body
    except RecursionError:
        raise document.error(0, "a message is nested too deeply. Flatten it") from None
    for entry in body:
        if isinstance(entry, ast.Junk):
            reason = entry.annotations[0].message if entry.annotations else "no message"
            raise document.error(span_of(entry)[0], f"not valid Fluent ({reason}). Repair it")
        if not isinstance(entry, ast.Message | ast.Term):
            continue
        is_term = isinstance(entry, ast.Term)
        key = shortened(f"-{entry.id.name}" if is_term else entry.id.name)
        is_marked = bool(entry.comment and re.fullmatch(DO_NOT_TRANSLATE, (entry.comment.content or "").strip()))
        if entry.value:
            value = _value(catalogue, entry.id, entry.value, "    ")
            catalogue.add(key, value, is_copied=is_marked or (is_term and "brand" in key))
        for attribute in entry.attributes:  # a term's are for grammar, and are never shown
            is_copied = is_marked or is_term or bool(_SETTING.fullmatch(attribute.id.name))
            value = _value(catalogue, attribute.id, attribute.value, "        ")
            catalogue.add(key_of(key, attribute.id.name), value, is_copied=is_copied)


def _value(catalogue: Catalogue, name: ast.Identifier, pattern: ast.Pattern, indent: str) -> Value:
    start = catalogue.text.index("=", span_of(name)[1]) + 1
    write = partial(_written, indent=indent, newline=catalogue.document.newline)
    return Value(as_parts(catalogue, pattern), start, span_of(pattern)[1], write)


def _written(parts: Parts, indent: str, newline: str) -> str:
    return as_pattern(parts, indent).replace("\n", newline)
