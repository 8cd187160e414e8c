""".NET's .resx and .resw: the strings among the resources."""

import re
from functools import partial

from heedful.formats import xml
from heedful.formats.catalogues.elements import content, escaped
from heedful.formats.catalogues.entries import DO_NOT_TRANSLATE, Catalogue, with_atoms
from heedful.formats.document import TextDocument
from heedful.text import accelerators
from heedful.text.parts import Parts, Tag, as_string

MOST_LOCKS = 50  # in one comment. With more, the whole value is locked

_LOCKED = re.compile(rf"\{{Locked\}}|\A\s*+{DO_NOT_TRANSLATE}\s*+\Z")
_LOCKED_WORDS = re.compile(r"\{Locked=([^{}]*+)\}")
_DESIGNER = re.compile(r"\A>>|\.(?:ImageKey|Mask|CustomFormat|FontFamily|NavigateUri)\Z")
_PLACEHOLDER = r"(?<!\{)\{\d++,[^{}]*+\}"  # with a width. The usual rules know the others
# It asks for a shortcut to be placed. A person's text comes without it, and so is written as it is.
_SHORTCUT = Tag("", "aside", "shortcut")


def find_segments(document: TextDocument) -> None:
    catalogue = Catalogue(document)
    strings = [
        (entry, node)
        for entry in xml.tree(document, "root").find_all("data")
        if _is_string(entry) and (node := entry.find("value"))
    ]
    marker = accelerators.marker_of([node.words({}) for _, node in strings]) if catalogue.is_translated else ""
    for entry, node in strings:
        note = "".join(comment.words({}) for comment in entry.find_all("comment"))
        locks = [word for each in _LOCKED_WORDS.findall(note) for word in re.findall('"([^"]++)"', each) or [each]]
        is_copied = bool(_LOCKED.search(note)) or len(locks) > MOST_LOCKS or catalogue.is_marked(entry.start)
        text, letter = accelerators.without(node.words({}), "" if is_copied else marker)
        kept = [] if is_copied else sorted(filter(None, locks), key=len, reverse=True)
        parts = with_atoms(text, "|".join([*map(re.escape, kept), _PLACEHOLDER]))
        value = content(node, (_SHORTCUT, *parts) if letter else parts, partial(_written, document, marker, letter))
        catalogue.add(entry.attributes.get("name", ""), value, is_copied=is_copied)


def _is_string(entry: xml.Node) -> bool:
    kind = entry.attributes.get("type", "System.String").partition(",")[0]
    is_text = kind == "System.String" and "mimetype" not in entry.attributes
    return is_text and not _DESIGNER.search(entry.attributes.get("name", ""))


def _written(document: TextDocument, marker: str, letter: str, parts: Parts) -> str:
    text = as_string(parts)
    return escaped(document, accelerators.restored(text, marker, letter) if _SHORTCUT in parts else text)
