"""JSON, with or without comments, as a tree whose nodes know their place."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from heedful.formats.catalogues.entries import Value
from heedful.formats.catalogues.tree import Node
from heedful.formats.document import DEEPEST, TextDocument
from heedful.text.parts import Parts, as_string

_STRING = r'"(?:[^"\\]++|\\.)*+"?'  # one that is cut off still matches, or each quote in it would begin another search
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*+|/\*.*?\*/)|/\*.*", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])", re.DOTALL)
_TOKEN = re.compile(rf"({_STRING})(\s*+:)?|[\[\]{{}}]|[^\s,\[\]{{}}]++")


def read_json(document: TextDocument, *, allows_last_comma: bool = False) -> Node:
    text = _blanked(_COMMENT, document.text) if "/" in document.text else document.text
    text = _blanked(_LAST_COMMA, text) if allows_last_comma else text
    try:
        with suppress(RecursionError):  # the tree has the limit
            json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise document.error(error.pos, f"not valid JSON ({error.msg}). Repair it") from None

    write, stack, name = string_writer(document), [Node("list", 0)], None
    for token in _TOKEN.finditer(text):
        if token[2]:
            name = token
            continue
        if token[0] in "]}":
            stack.pop().end = token.end()
            continue
        node, parent = Node("scalar", *token.span()), stack[-1]
        if name and parent.kind == "mapping":
            node.name, (node.name_start, node.name_end) = _string(document, name), name.span(1)
        else:
            node.name, node.name_start = str(len(parent.children)), node.start
        parent.children.append(node)
        if token[1]:
            node.value = Value((_string(document, token),), node.start, node.end, write)
        elif token[0] in "[{":
            node.kind = "list" if token[0] == "[" else "mapping"
            stack.append(node)
            if len(stack) > DEEPEST:
                raise document.too_deep(node.start)
    return stack[0].children[0]


def string_writer(document: TextDocument) -> Callable[[Parts], str]:
    encoder = json.JSONEncoder(ensure_ascii=document.text.isascii() and "\\u" in document.text)
    return lambda parts: encoder.encode(as_string(parts))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)


def _string(document: TextDocument, token: re.Match[str]) -> str:
    if "\\" not in token[1]:
        return token[1][1:-1]
    string: str = json.loads(token[1])
    if not string.isascii() and re.search("[\ud800-\udfff]", string):
        raise document.error(token.start(), "half of a surrogate pair is no character. Repair the \\u escape")
    return string
