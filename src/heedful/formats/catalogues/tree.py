"""Nested entries, as JSON and YAML have them, with the plurals of i18next and of Rails."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from heedful.core.plurals import CATEGORIES, plural_forms
from heedful.formats.catalogues.entries import Catalogue, Value, key_of, shortened
from heedful.formats.catalogues.plural_entries import Form, add_plural
from heedful.text.parts import as_string

# The stem is empty in Rails, and "item_", "place_ordinal_" or "friend_male_" in i18next.
_FORM = re.compile(rf"(|.*_)({'|'.join(CATEGORIES)})", re.DOTALL)
_COUNT = re.compile(r"[{<][ -]{0,3}count\b")
_COMMA = re.compile(r"(?:\s|(?:#|//)[^\n]*+|/\*(?s:.*?)\*/)*+,")


@dataclass(eq=False, slots=True)
class Node:
    kind: Literal["mapping", "list", "scalar"]
    start: int
    end: int = 0
    value: Value | None = None  # of a string
    children: list["Node"] = field(default_factory=list)
    name: str = ""  # or its index
    name_start: int = 0
    name_end: int = 0
    has_commas: bool = True
    is_shared: bool = False  # YAML's anchors and aliases

    def get(self, name: str) -> "Node | None":
        return next((child for child in reversed(self.children) if child.name == name), None)

    @property
    def string(self) -> str:
        return as_string(self.value.parts) if self.value else ""


class Walk(NamedTuple):
    catalogue: Catalogue
    is_copied: Callable[[str, Node], bool]  # by its key: it is not for translating, nor is anything in it

    def add(self, node: Node, key: str = "", *, is_copied: bool = False) -> None:
        if node.value:
            self.catalogue.add(key, node.value, is_copied=is_copied)
            return
        path = shortened(key)
        copied = {
            child
            for child in node.children
            if is_copied
            or self.is_copied(key_of(path, child.name), child)
            or self.catalogue.is_marked(child.name_start)
        }
        plurals = dict(self._plurals(node, copied)) if node.kind == "mapping" else {}
        stems = {child: stem for stem, members in plurals.items() for child in members.values()}
        unwanted = set[int]()
        for child in node.children:
            if child not in stems:
                self.add(child, key_of(path, child.name), is_copied=child in copied)
            elif members := plurals.pop(stems[child], None):
                unwanted |= {form.start for form in self._add_plural(node, key_of(path, stems[child]), members)}
        if unwanted:
            self._remove(node, unwanted)

    def _plurals(self, node: Node, copied: set[Node]) -> Iterator[tuple[str, dict[str, Node]]]:
        groups, document = dict[str, dict[str, Node]](), self.catalogue.document
        for child in node.children if self.catalogue.is_translated else ():
            if child.name.endswith("_plural") and len(plural_forms(document.target)) > 2:
                document.warn(child.start, "fallback", "an old _plural key cannot get all forms. Use _one and _other")
            if child not in copied and (match := _FORM.fullmatch(child.name)):
                groups.setdefault(match[1], {})[match[2]] = child
        for stem, members in groups.items():
            if not self._is_plural(node, stem, members):
                continue
            if any(member.is_shared for member in members.values()):
                document.warn(members["other"].start, "fallback", "a plural with anchors keeps the source's forms")
            elif all(member.value for member in members.values()):
                yield stem, members

    def _is_plural(self, node: Node, stem: str, members: dict[str, Node]) -> bool:
        """A choice such as gender_other, or step_one with step_two and step_other, is none."""
        if "other" not in members:
            return False
        is_alone = bool(stem) or all(child.name in members or child.name.isdigit() for child in node.children)
        if _COUNT.search(members["other"].string):
            return is_alone or len(members) > 1
        own = plural_forms(self.catalogue.document.source, ordinal=stem.endswith("_ordinal_"))
        return is_alone and len(members) > 1 and members.keys() <= {"zero", *(form.category for form in own)}

    def _add_plural(self, node: Node, stem: str, members: dict[str, Node]) -> list[Form]:
        forms = {name: Form(m.name_start, m.name_end, m.value, m.end) for name, m in members.items() if m.value}
        start, text = forms["other"].start, self.catalogue.text
        if node.has_commas:
            separator = "," + self.catalogue.space_before(start)
        else:
            separator = self.catalogue.document.newline + " " * (start - text.rfind("\n", 0, start) - 1)
        is_ordinal = stem.endswith("_ordinal_")
        return add_plural(self.catalogue, stem, forms, separator=separator, ordinal=is_ordinal, has_zero=True)

    def _remove(self, node: Node, starts: set[int]) -> None:
        catalogue, text = self.catalogue, self.catalogue.text
        commas = {child: node.has_commas and _COMMA.match(text, child.end) for child in node.children}
        last_kept = next(child for child in reversed(node.children) if child.name_start not in starts)
        for child, comma in commas.items():
            if child.name_start in starts:
                catalogue.remove(child.name_start, comma.end() if comma else child.end)
            elif child is last_kept and comma and not commas[node.children[-1]]:
                catalogue.document.edit(comma.end() - 1, comma.end(), "")
