"""The prose fields of a page's front matter, in YAML or TOML."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import yaml

from heedful.core.errors import first_line
from heedful.formats.document import DEEPEST, TextDocument
from heedful.formats.yaml_strings import UNPRINTABLE, double_quoted, inline, is_string
from heedful.text.parts import Parts, as_string

# In lower case, and with no hyphens or underscores.
PROSE = {"title", "subtitle", "description", "summary", "abstract", "excerpt", "tagline", "lead", "intro", "caption"}
PROSE |= {"sidebarlabel", "sidebartitle", "paginationlabel", "linktitle", "navtitle", "menutitle", "shorttitle"}
PROSE |= {"pagetitle", "seotitle", "metatitle", "metadescription", "toctitle", "imagealt"}
GROUPS = {"sidebar", "hero", "actions", "features", "seo", "meta", "params", "extra", "cover", "image", "banner"}
PROSE_IN_GROUPS = PROSE | {"label", "text", "details", "alt"}

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*+\r?\n((?:.*\n)*?)(?:\1|\.\.\.)[ \t]*+\r?$", re.MULTILINE)
_TOML_STRING = r'"""(?:\\[\s\S]|[^\\])*?"{3,5}|' r"'''[\s\S]*?'{3,5}|" r'"(?:\\.|[^"\\])*+"|' r"'[^']*+'"
_TOML = re.compile(
    rf"^[ \t]*+(?:\[\[?(?P<table>[\w. -]++)\]|(?P<key>[\w.-]++)[ \t]*+=[ \t]*+(?P<value>{_TOML_STRING}))"
    rf"|{_TOML_STRING}|#.*",
    re.MULTILINE,
)


class _Field(NamedTuple):
    path: Sequence[str]
    value: str
    start: int
    end: int
    quote: Callable[[str], str]


@dataclass
class _Level:
    is_mapping: bool
    is_flow: bool
    key: str | None = None  # whose value comes next


def find_segments(document: TextDocument) -> int:
    """Gives the offset at which the page's body begins."""
    if not (front := _FRONT_MATTER.match(document.text)):
        return 0
    text, at = front[2], front.start(2)
    try:
        fields = list(_yaml_fields(text, document.newline) if front[1] == "---" else _toml_fields(text))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        document.warn(at, "untranslated", f"the front matter cannot be read ({first_line(error)}), so it was kept")
        return front.end()
    # Just the Docs finds a page's parent by its title.
    titles = {"parent", "grandparent"} if re.search("^nav_order:", text, re.MULTILINE) else set()
    for field in fields:
        *groups, name = (re.sub("[-_]", "", key.lower()) for key in field.path)
        if GROUPS.issuperset(groups) and name in (PROSE_IN_GROUPS if groups else PROSE | titles):
            if re.search("[\ud800-\udfff]", field.value):
                raise document.error(at + field.start, "half of a surrogate pair is no character. Repair the escape")
            document.in_place((field.value,), at + field.start, at + field.end, partial(_written, field.quote))
    return front.end()


def _written(quote: Callable[[str], str], parts: Parts) -> str:
    return quote(as_string(parts))


def _yaml_fields(text: str, newline: str) -> Iterator[_Field]:
    levels = [_Level(is_mapping=False, is_flow=False)]
    for event in yaml.parse(text, yaml.SafeLoader):
        level = levels[-1]
        if isinstance(event, yaml.CollectionStartEvent):
            levels.append(_Level(isinstance(event, yaml.MappingStartEvent), bool(event.flow_style)))
            if len(levels) > DEEPEST:
                raise ValueError(f"nested more than {DEEPEST} deep")
        elif isinstance(event, yaml.CollectionEndEvent):
            levels.pop()
            levels[-1].key = "" if levels[-1].key is None else None
        elif isinstance(event, yaml.NodeEvent) and level.is_mapping and level.key is None:
            level.key = getattr(event, "value", "")
        elif isinstance(event, yaml.NodeEvent) and level.is_mapping:
            if isinstance(event, yaml.ScalarEvent) and not event.tag and (event.style or is_string(event.value)):
                path = [each.key or "" for each in levels if each.is_mapping]
                yield _yaml_field(path, event, text, newline, level.is_flow)
            level.key = None


def _yaml_field(path: Sequence[str], event: yaml.ScalarEvent, text: str, newline: str, is_flow: bool) -> _Field:
    assert event.start_mark and event.end_mark
    start, end = event.start_mark.index, event.end_mark.index
    if event.style in ("|", ">"):
        body = text[start:end].partition("\n")[2]
        margin = body[: len(body) - len(body.lstrip())]
        line_end = newline * (2 if event.style == ">" else 1) + margin.rpartition("\n")[2]
        start, end = end - len(body.lstrip()), end - len(body) + len(body.rstrip())
        return _Field(path, event.value.strip(), start, end, partial(_block, line_end))
    if event.anchor:
        start = end - len(text[start + 1 + len(event.anchor) : end].lstrip())
    return _Field(path, event.value, start, end, partial(inline, style=event.style, is_in_flow=is_flow))


def _toml_fields(text: str) -> Iterator[_Field]:
    tomllib.loads(text)
    table: list[str] = []
    for match in _TOML.finditer(text):
        if match["table"]:
            table = match["table"].strip().split(".")
        elif match["key"]:
            value = tomllib.loads(f"value = {match['value']}")["value"]
            yield _Field([*table, *match["key"].split(".")], value, *match.span("value"), double_quoted)


def _block(line_end: str, text: str) -> str:
    return line_end.join(UNPRINTABLE.sub(" ", line.replace("\t", " ")) for line in text.strip().split("\n"))
