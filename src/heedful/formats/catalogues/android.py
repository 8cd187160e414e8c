"""Android's string resources: strings, arrays and plurals, read as aapt2 reads them."""

import re
from collections.abc import Iterator
from functools import partial

from heedful.formats import xml
from heedful.formats.catalogues.elements import content, escaped, root_of, set_attribute
from heedful.formats.catalogues.entries import Catalogue, Value, key_of, shortened, with_atoms
from heedful.formats.catalogues.escapes import Escapes, formattable
from heedful.formats.catalogues.plural_entries import Form, add_plural
from heedful.formats.document import Stated, TextDocument
from heedful.text.parts import Parts, Tag, as_string, joined

ESCAPES = Escapes({"n": "\n", "t": "\t"}, r"""[\\'"\x00-\x1f\x85\u2000-\u200a\u2028\u2029\u3000]|(?<= ) """)

_REFUSAL = "not Android's string resources, the only .xml that can be translated. Export it as XLIFF"
_PIECE = re.compile(r'(?s)(?P<quote>")|(?P<space>[ \t\r\n]++)|(?:\\.?|[^\\" \t\r\n])++')
_NO_TEXT = re.compile(r"[@?].*|#[\da-fA-F]{3,8}|[-\d.]++(?:dp|dip|sp|px|pt)|true|false", re.DOTALL)
_JAVA_ONLY = r"%(?:\d++\$|<)?(?:[-+#0]?,[\d.]*+[df]|[tT][A-Za-z]\b)|\^[1-9]"  # the usual rules know the others
_IN_ORDER = r"%(?!\d+\$)"
_SPACE = ESCAPES.by_number(" ")


def find_segments(document: TextDocument) -> None:
    catalogue, root = Catalogue(document), root_of(document, "resources", _REFUSAL)
    if "tools:locale" in root.attributes and catalogue.is_translated:
        set_attribute(document, root, "tools:locale", document.target)
    is_fixed_file = re.search(r"(^|[/\\])donottranslate[^/\\]*$", document.name)
    for entry in root.children:
        kind = entry.attributes.get("type") if entry.tag == "item" else entry.tag
        if kind not in ("string", "string-array", "array", "plurals"):
            continue
        if is_fixed_file or entry.inherited("translatable") == "false":
            if catalogue.is_translated:  # in a translation, lint takes it for an error
                catalogue.remove(entry.start, entry.end)
            continue
        key, is_marked = shortened(entry.attributes.get("name", "")), catalogue.is_marked(entry.start)
        if entry.attributes.get("product", "default") != "default":
            key = key_of(key, entry.attributes["product"])
        if kind == "plurals":
            forms = {item.attributes.get("quantity", ""): _form(document, item) for item in entry.find_all("item")}
            for form in add_plural(catalogue, f"{key}.", forms, is_copied=is_marked):
                catalogue.remove(form.start, form.end)
            continue
        for index, item in enumerate([entry] if kind == "string" else entry.find_all("item")):
            is_copied = is_marked or item.attributes.get("translatable") == "false"
            catalogue.add(key if item is entry else key_of(key, index), _value(document, item), is_copied=is_copied)


def stated_languages(document: TextDocument) -> Stated:
    return root_of(document, "resources", _REFUSAL).attributes.get("tools:locale"), None


def _form(document: TextDocument, item: xml.Node) -> Form:
    value = _value(document, item)
    return Form(item.start, value.start, value, item.end)


def _value(document: TextDocument, node: xml.Node) -> Value:
    runs, whole = joined(_runs(document, node)), node.words({}).strip()
    if _NO_TEXT.fullmatch(whole):  # a reference or a number, which must not be escaped
        parts: Parts = (Tag(document.text[node.content_start : node.content_end], "atom"),)
    else:
        parts = joined(_read(document, node.start, runs))
    is_quoted = len(whole) > 1 and whole[0] == whole[-1] == '"' and whole[-2] != "\\"
    has_cdata = bool(node.find(xml.CDATA))
    return content(node, parts, partial(_written, document, source=parts, is_quoted=is_quoted, has_cdata=has_cdata))


def _runs(document: TextDocument, node: xml.Node) -> Iterator[str | Tag]:
    """The text still has Android's own escapes."""
    for child in node.children:
        raw = document.text[child.start : child.end]
        if child.tag in (xml.TEXT, xml.CDATA):
            yield "".join(child.characters)
        elif child.tag == xml.COMMENT:
            yield Tag(raw, "aside")
        elif child.name == "g":  # xliff:g marks what is not to be translated
            yield Tag(raw, "atom", keeps_order=bool(re.search(_IN_ORDER, child.words({}))))
        elif not child.children:
            yield Tag(raw, "break" if child.tag == "br" else "atom", child.tag)
        else:
            yield Tag(document.text[child.start : child.content_start], "open", child.tag)
            yield from _runs(document, child)
            yield Tag(document.text[child.content_end : child.end], "close", child.tag)


def _is_styled(parts: Parts) -> bool:
    """Then the spaces at its ends count."""
    return any(isinstance(part, Tag) and part.key for part in parts)


def _read(document: TextDocument, offset: int, runs: Parts) -> Iterator[str | Tag]:
    is_quoted, is_trimmed = False, not _is_styled(runs)
    for index, run in enumerate(runs):
        if isinstance(run, Tag):
            is_quoted = is_quoted and not run.key  # a style's tag ends a quotation
            yield run
            continue
        run = run.lstrip(" \t\r\n") if is_trimmed and index == 0 else run
        run = run.rstrip(" \t\r\n") if is_trimmed and index == len(runs) - 1 else run
        pieces = []
        for piece in _PIECE.finditer(run):
            if piece["quote"]:
                is_quoted = not is_quoted
            else:
                pieces.append(" " if piece["space"] and not is_quoted else piece[0])
        yield from with_atoms(ESCAPES.read("".join(pieces), document, offset), _JAVA_ONLY, in_order=_IN_ORDER)


def _written(document: TextDocument, parts: Parts, *, source: Parts, is_quoted: bool, has_cdata: bool) -> str:
    parts = joined(formattable(parts, source))
    if len(parts) == 1 and isinstance(parts[0], Tag) and _NO_TEXT.fullmatch(parts[0].raw.strip()):
        return parts[0].raw
    is_styled, pieces = _is_styled(parts), list[str]()
    is_quoted = is_quoted and not is_styled
    for index, part in enumerate(parts):
        if isinstance(part, Tag):
            pieces.append(part.raw if part.raw.startswith("<") else escaped(document, part.raw))
            continue
        text = ESCAPES.written(part)
        if index == 0:
            text = re.sub(r"\A[@?]", r"\\\g<0>", text)
        if not (is_styled or is_quoted):
            text = _SPACE + text[1:] if index == 0 and text[0] == " " else text
            text = text[:-1] + _SPACE if index == len(parts) - 1 and text[-1] == " " else text
        pieces.append(f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>" if has_cdata else escaped(document, text))
    return f'"{as_string(pieces)}"' if is_quoted else as_string(pieces)
