"""The text of a TMX or XLIFF element, with a code for each piece of inline markup."""

from heedful.formats.xml import Node
from heedful.text.bitext import code

SPANS = {"g", "pc", "mrk", "hi"}
OPENING, CLOSING = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
ATOMS = {"x", "ph"}
LEFT_OUT = {"ut": "", "cp": " "}
NAMES = ["x", "rid", "startRef", "id", "i", "mid"]  # the attributes that tell codes apart, best first


def coded(node: Node) -> str:
    pieces, opened = [*node.characters], dict[str | None, str]()
    for child in node.children:
        said = child.attributes
        name = next(filter(None, map(said.get, NAMES)), "") if said else ""
        if child.name in SPANS:
            pieces += [code("open", name), coded(child), code("close", name)]
        elif child.name in OPENING:
            opened[said.get("i")] = name  # in TMX, `i` pairs the two ends, and `x` pairs the two languages
            pieces.append(code("open", name))
        elif child.name in CLOSING:
            pieces.append(code("close", opened.get(said["i"], name) if "i" in said else name))
        elif child.name in ATOMS:
            pieces.append(code("atom", name))
        elif child.name == "it":
            pieces.append(code("aside", name))
        else:
            pieces.append(LEFT_OUT[child.name] if child.name in LEFT_OUT else coded(child))
    return "".join(pieces)
