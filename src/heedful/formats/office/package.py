"""The parts of an Office Open XML file: what each is, and which it refers to."""

import posixpath
from collections.abc import Iterator

from heedful.core.errors import HeedfulError
from heedful.formats.office.archive import Archive, Part


class Package:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._seen = set[str]()

    def main(self) -> Part:
        found = [name for kind, name in self._relations("").values() if kind == "officeDocument"]
        if not found or found[0].endswith(".bin"):
            raise HeedfulError(f"{self.archive.name} holds no document in XML. Save it as .docx, .xlsx or .pptx")
        return self.archive.part(found[0])

    def properties(self) -> list[Part]:
        """The part with the title and the author, if there is one."""
        return [self.archive.part(name) for kind, name in self._relations("").values() if kind == "core-properties"]

    def relations(self, part: Part) -> dict[str, tuple[str, str]]:
        """By id: the kind, which is the same word in the strict and the usual schema, and the part's name."""
        return self._relations(part.name)

    def _relations(self, name: str) -> dict[str, tuple[str, str]]:
        folder, file = posixpath.split(name)
        if (listing := posixpath.join(folder, "_rels", f"{file}.rels")) not in self.archive.zip:
            return {}
        part, found = self.archive.part(listing), {}
        for relation in part.root.all("Relationship"):
            target = relation.get("Target").replace("\\", "/")
            path = part.path_of(target if target.startswith("/") else f"../{target}")
            if relation.get("TargetMode") != "External" and path in self.archive.zip:
                found[relation.get("Id")] = relation.get("Type").rpartition("/")[2], path
        return found

    def is_new(self, name: str) -> bool:
        """True once for each part, however many refer to it."""
        is_new = name.lower() not in self._seen
        self._seen.add(name.lower())
        return is_new

    def unread(self, part: Part, *kinds: str) -> Iterator[tuple[str, Part]]:
        """Those of these kinds that it refers to, in the order of the kinds."""
        related = sorted(
            (each for each in self.relations(part).values() if each[0] in kinds), key=lambda e: kinds.index(e[0])
        )
        return ((kind, self.archive.part(name)) for kind, name in related if self.is_new(name))
