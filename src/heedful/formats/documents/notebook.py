"""Jupyter notebooks: the Markdown cells. Code, outputs and the file's layout stay."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from heedful.formats.document import Results, TextDocument
from heedful.formats.documents.excerpt import Excerpt
from heedful.formats.documents.markdown.anchors import Anchors
from heedful.formats.documents.markdown.inline import Syntax
from heedful.formats.documents.markdown.reader import Reader

_BETWEEN_VALUES = re.compile(r"[\s,:]*+")
_DECODER = json.JSONDecoder(parse_int=str)


class _Value(NamedTuple):
    value: Any
    start: int
    end: int


def find_segments(document: TextDocument) -> None:
    sources = list(_markdown_sources(document))
    anchors = Anchors("\n".join("".join(source.value) for source in sources), "element", has_siblings=False)
    is_escaped = document.text.isascii() and bool(re.search(r"\\u(?!00[0-7])", document.text))
    for source in sources:
        _add_cell(document, source, anchors, is_escaped)


def _markdown_sources(document: TextDocument) -> Iterator[_Value]:
    text = document.text
    try:
        notebook = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise document.error(error.pos, f"not valid JSON ({error.msg}). Repair it") from None
    except RecursionError:
        raise document.too_deep(0) from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise document.error(0, "not a notebook of format 4, since it has no list of cells. Save it again in Jupyter")
    for cell in _inside(text, _members(text, text.index("{"))["cells"].start):
        if isinstance(cell.value, dict) and cell.value.get("cell_type") == "markdown":
            source = _members(text, cell.start).get("source", cell)
            lines = source.value if isinstance(source.value, list) else [source.value]
            if not all(isinstance(line, str) and not re.search("[\0\ud800-\udfff]", line) for line in lines):
                raise document.error(source.start, "this cell's source is not text. Repair it")
            yield source


def _inside(text: str, start: int) -> Iterator[_Value]:
    """The items of a valid array, or an object's keys and values in turn."""
    end = start + 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield _Value(value, gap.end(), end)


def _members(text: str, start: int) -> dict[str, _Value]:
    items = _inside(text, start)
    return {key.value: value for key, value in zip(items, items, strict=True)}


def _add_cell(document: TextDocument, source: _Value, anchors: Anchors, is_escaped: bool) -> None:
    text, is_list = document.text, isinstance(source.value, list)
    if not (lines := list(_inside(text, source.start)) if is_list else [source]):
        return
    starts = [0, *accumulate(len(line.value) for line in lines[:-1])]
    cell = Excerpt(document, "".join(source.value), lambda offset: lines[bisect_right(starts, offset) - 1].start)
    Reader(cell, Syntax("markdown"), cell.text).read(anchors)
    start, end = lines[0].start, lines[-1].end
    comma = text[lines[0].end : lines[1].start] if len(lines) > 1 else "," + text[source.start + 1 : start]

    def write(results: Results) -> str:
        if (written := cell.render(results)) == cell.text:
            return text[start:end]
        strings = re.findall(r".*\n|.+", written) if is_list else [written]
        return comma.join(json.dumps(each, ensure_ascii=is_escaped) for each in strings)

    document.edit(start, end, write)
