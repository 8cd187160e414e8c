"""The translations that a bilingual file holds, and how an XML one follows its template."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from heedful.formats.catalogues.entries import Catalogue
from heedful.formats.document import TextDocument
from heedful.formats.xml import Node
from heedful.text.bitext import Unit


class Message(NamedTuple):
    unit: Unit
    line: int
    needs_review: bool
    plural: str = ""  # of a plural form: the source of the others
    fault: str | None = None  # of its placeholders, where the format has its own rule
    is_obsolete: bool = False


class Units(NamedTuple):
    """How one XML format is built."""

    groups: set[str]  # the elements that hold units
    units: set[str]
    identity: Callable[[Node], Hashable | None]  # of either. None for one that is to be left alone
    source: Callable[[Node], str]
    blanks: Callable[[Node], Iterator[tuple[Node, str]]]  # a unit's translations, and what stands for none


def blanked(document: TextDocument, node: Node, rules: Units) -> str:
    """Its text with no translations."""
    catalogue = Catalogue(copy := TextDocument(document.text[node.start : node.end], document.name, "", ""))
    for unit in (each for each in node.walk() if each.name in rules.units):
        for part, text in rules.blanks(unit):
            if text:
                copy.edit(part.start - node.start, part.end - node.start, text)
            else:
                catalogue.remove(part.start - node.start, part.end - node.start)
    return copy.render([])


def follow(template: TextDocument, ours: Node, existing: TextDocument, theirs: Node, rules: Units) -> None:
    """Edits `existing` to hold the template's units. One whose source is the same stays as it is."""

    def members(parent: Node) -> dict[Hashable, Node]:
        found = (each for each in parent.children if each.name in rules.groups | rules.units)
        return {(each.name, name): each for each in found if (name := rules.identity(each)) is not None}

    def copied(node: Node) -> str:
        return blanked(template, node, rules).replace(template.newline, existing.newline)

    catalogue, wanted, present = Catalogue(existing), members(ours), members(theirs)
    if theirs.content_end == theirs.end:  # an element such as <body/> has no room for more
        existing.edit(theirs.start, theirs.end, copied(ours) if wanted else existing.text[theirs.start : theirs.end])
        return
    first = next(iter(present.values()), None)
    place = first.start if first else theirs.content_end
    place -= len(catalogue.space_before(place))
    for name, node in wanted.items():
        if (old := present.pop(name, None)) is None:
            space = catalogue.space_before(first.start) if first else Catalogue(template).space_before(node.start)
            existing.edit(place, place, space + copied(node))
            continue
        if node.name in rules.groups:
            follow(template, node, existing, old, rules)
        elif rules.source(node) != rules.source(old):
            existing.edit(old.start, old.end, copied(node))
        place = old.end
    for old in present.values():
        existing.edit(old.start - len(catalogue.space_before(old.start)), old.end, "")
