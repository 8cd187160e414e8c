"""Apple's .stringsdict: a property list of formats, with their plural, device and width rules."""

from heedful.core.plurals import CATEGORIES
from heedful.formats import xml
from heedful.formats.catalogues.apple import parts_of
from heedful.formats.catalogues.elements import content, escaped
from heedful.formats.catalogues.entries import Catalogue, Value, key_of, shortened
from heedful.formats.catalogues.escapes import formattable
from heedful.formats.catalogues.plural_entries import Form, add_plural
from heedful.formats.document import TextDocument
from heedful.text.parts import as_string

_FORMAT = "NSStringLocalizedFormatKey"
_RULE = "NSStringFormatSpecTypeKey"
_SETTINGS = (_RULE, "NSStringFormatValueTypeKey")


def find_segments(document: TextDocument) -> None:
    catalogue = Catalogue(document)
    for table in xml.tree(document, "plist").find_all("dict"):
        _add(catalogue, table, "")


def _add(catalogue: Catalogue, table: xml.Node, path: str) -> None:
    document = catalogue.document
    elements = [child for child in table.children if not child.tag.startswith("#")]
    if len(elements) % 2 or any(name.tag != "key" for name in elements[::2]):
        raise document.error(table.start, "this <dict> does not have a value for each <key>. Repair it")
    members = [(label.words({}), label, node) for label, node in zip(elements[::2], elements[1::2], strict=True)]
    is_plural = any(name == _RULE and node.words({}) == "NSStringPluralRuleType" for name, _, node in members)
    forms = {}
    for name, label, node in members:
        if node.tag == "dict":
            _add(catalogue, node, shortened(key_of(path, name)))
        elif node.tag != "string" or name in _SETTINGS:
            continue
        elif is_plural and name in CATEGORIES:
            forms[name] = Form(label.start, label.end, _value(document, node), node.end)
        else:
            catalogue.add(path if name == _FORMAT else key_of(path, name), _value(document, node))
    for form in add_plural(catalogue, f"{path}.", forms, has_zero=True):
        catalogue.remove(form.start, form.end)


def _value(document: TextDocument, node: xml.Node) -> Value:
    parts = parts_of(node.words({}))
    return content(node, parts, lambda done: escaped(document, as_string(formattable(done, parts))))
