"""JSON catalogues: string values at any depth. Keys, order, comments and layout stay."""

import json
import re

from heedful.formats.catalogues.entries import Catalogue, with_atoms
from heedful.formats.catalogues.json_syntax import read_json
from heedful.formats.catalogues.tree import Node, Walk
from heedful.formats.document import Stated, TextDocument

_EXTENSION_FIELDS = {"message", "description", "placeholders"}
_EXTENSION_PLACEHOLDER = r"\$[\w@]{1,100}\$|\$[1-9]|\$\$+"


def find_segments(document: TextDocument, *, allows_last_comma: bool = False) -> None:
    root = read_json(document, allows_last_comma=allows_last_comma)
    if (locale := root.get("@@locale")) and locale.value and document.target:
        document.edit(locale.start, locale.end, json.dumps(document.target.replace("-", "_")))
        locale.value = None
    notes = set[Node]()
    for entry in root.children if _is_extension(root, document.name) else ():
        for child in entry.children:
            if child.name == "message" and child.value:
                child.value = child.value._replace(parts=with_atoms(child.string, _EXTENSION_PLACEHOLDER))
            else:
                notes.add(child)
    # Flutter's notes for translators begin with @, and $schema is no text either.
    Walk(Catalogue(document), lambda _, node: node.name.startswith(("@", "$")) or node in notes).add(root)


def stated_languages(document: TextDocument) -> Stated:
    said = re.search(r'"@@locale"\s*:\s*"([\w-]+)"', document.text)
    return said[1] if said else None, None


def _is_extension(root: Node, name: str) -> bool:
    """A browser extension's messages.json. Under another name, it must have no other fields."""
    entries = [entry for entry in root.children if not entry.name.startswith("$")]
    fields = [{child.name for child in entry.children} for entry in entries]
    if root.kind != "mapping" or not all("message" in each for each in fields):
        return False
    return bool(re.search(r"(^|[/\\])messages\.json$", name)) or all(each <= _EXTENSION_FIELDS for each in fields)
