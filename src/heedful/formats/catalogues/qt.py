"""Qt Linguist's .ts: empty translations are filled in, and stay unfinished until a person accepts them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from heedful.core.languages import base_language
from heedful.formats import xml
from heedful.formats.catalogues import messages as bilingual
from heedful.formats.catalogues.elements import content, escaped, root_of, set_attribute
from heedful.formats.catalogues.entries import Catalogue, Writer, key_of, shortened
from heedful.formats.catalogues.po_messages import add_message
from heedful.formats.catalogues.qt_numerus import numbers_of
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.document import Results, Stated, TextDocument
from heedful.formats.registry import read_file
from heedful.formats.storage import XML
from heedful.text.bitext import Unit, form_key
from heedful.text.parts import as_string

_REFUSAL = "not a Qt translation file. TypeScript cannot be translated: give the catalogue that it loads"
_OPTIONAL_ENDING = re.compile(r"(?<=[a-z])\((e?s)\)")  # as in "%n file(s)"
_CONTROL = "[\x00-\x08\x0b\x0c\x0e-\x1f]"


class Message(NamedTuple):
    key: str
    source: xml.Node
    translation: xml.Node | None
    is_plural: bool

    @property
    def forms(self) -> list[xml.Node]:
        if not self.translation:
            return []
        return self.translation.find_all("numerusform") if self.is_plural else [self.translation]

    def key_of(self, form: int) -> str:
        return form_key(self.key, form) if self.is_plural else self.key


def find_segments(document: TextDocument) -> None:
    catalogue, root = Catalogue(document), root_of(document, "TS", _REFUSAL)
    language = root.attributes.get("language", "")
    document.check_language(root.start, language, document.target)
    if not language and catalogue.is_translated:
        set_attribute(document, root, "language", document.target.replace("-", "_"))
    numbers = numbers_of(language or document.target)
    for message in _messages(root):
        if catalogue.is_read_back:
            _read_back(catalogue, message)
        else:
            document.finished += _finished(message, numbers, document.source)
            _fill(catalogue, message, numbers)


def stated_languages(document: TextDocument) -> Stated:
    said = root_of(document, "TS", _REFUSAL).attributes
    return said.get("sourcelanguage"), said.get("language")


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    return (unit[:2] for unit in read_units(path, languages))


def read_units(path: Path, languages: Languages) -> Iterator[Unit]:
    root = root_of(XML.open(read_file(path), str(path), *languages, None), "TS", _REFUSAL)
    is_reversed = languages.is_catalogue_reversed(path, *map(root.attributes.get, ("sourcelanguage", "language")))
    numbers = numbers_of(languages[not is_reversed])
    for message in _messages(root):
        for unit in _finished(message, numbers, languages[is_reversed]):
            yield unit.reversed() if is_reversed else unit


def messages(document: TextDocument) -> Iterator[bilingual.Message]:
    for each in _messages(root_of(document, "TS", _REFUSAL)):
        source, is_unfinished = _text(each.source), bool(each.translation and "type" in each.translation.attributes)
        for index, form in enumerate(each.forms):
            if text := _text(form):
                unit, line = Unit(source, text, each.key_of(index)), document.line_of(form.start)
                yield bilingual.Message(unit, line, is_unfinished, source if each.is_plural else "")


def merged(template: TextDocument, existing: TextDocument | None) -> str:
    root = root_of(template, "TS", _REFUSAL)
    if existing is None:
        text = template.text[: root.start] + bilingual.blanked(template, root, _UNITS) + template.text[root.end :]
        existing = replace(template, text=text)
        set_attribute(existing, root_of(existing, "TS", _REFUSAL), "language", existing.target.replace("-", "_"))
    else:
        bilingual.follow(template, root, existing, root_of(existing, "TS", _REFUSAL), _UNITS)
    return existing.render([])


def _identity(node: xml.Node) -> tuple[str, ...] | None:
    if (translation := node.find("translation")) and translation.attributes.get("type") in ("obsolete", "vanished"):
        return None
    named = node.attributes.get("id")
    return (named,) if named else tuple(_text(node.find(name)) for name in ("name", "source", "comment"))


def _source(node: xml.Node) -> str:
    return f"{node.attributes.get('numerus', 'no')} {_text(node.find('source'))}"


def _blanks(node: xml.Node) -> Iterator[tuple[xml.Node, str]]:
    empty = '<translation type="unfinished"></translation>'
    return ((each, empty) for each in node.find_all("translation") if _identity(node))


_UNITS = bilingual.Units({"context"}, {"message"}, _identity, _source, _blanks)


def _messages(root: xml.Node) -> Iterator[Message]:
    for context in root.find_all("context"):
        name = shortened(_text(context.find("name")))
        for node in context.find_all("message"):
            source, translation = node.find("source"), node.find("translation")
            if not source or (translation and translation.attributes.get("type") in ("obsolete", "vanished")):
                continue
            key = ".".join(filter(None, [key_of(name, _text(source)), _text(node.find("comment"))]))
            yield Message(node.attributes.get("id", key), source, translation, node.attributes.get("numerus") == "yes")


def _text(node: xml.Node | None) -> str:
    if node is None:
        return ""
    if node.name == "byte" and (
        code := re.fullmatch(r"x([\da-fA-F]{1,2})|(\d{1,3})", node.attributes.get("value", ""))
    ):
        return chr(int(code[1], 16) if code[1] else int(code[2]))
    if longest := node.find("lengthvariant"):
        return _text(longest)
    return "".join([*node.characters, *map(_text, node.children)])


def _source_for(message: Message, number: int, language: str) -> str:
    text = _text(message.source)
    is_english = base_language(language or "en") == "en"
    return _OPTIONAL_ENDING.sub("" if number == 1 else r"\1", text) if message.is_plural and is_english else text


def _finished(message: Message, numbers: tuple[int, ...], source: str) -> Iterator[Unit]:
    if message.translation and "type" not in message.translation.attributes:
        for index, (form, number) in enumerate(zip(message.forms, numbers, strict=False)):
            if text := _text(form):
                yield Unit(_source_for(message, number, source), text, message.key_of(index))


def _read_back(catalogue: Catalogue, message: Message) -> None:
    for index, form in enumerate(message.forms):
        value = content(form, (_text(form),), lambda parts: _escaped(catalogue.document, as_string(parts)))
        catalogue.add(message.key_of(index), value)


def _fill(catalogue: Catalogue, message: Message, numbers: tuple[int, ...]) -> None:
    document, source = catalogue.document, message.source
    numbers = numbers if message.is_plural else (1,)
    kept = {n: catalogue.text[form.start : form.end] for n, form in enumerate(message.forms) if _text(form)}
    document.has_translations |= bool(kept)
    if kept.keys() >= set(range(len(numbers))) or not _text(source):
        return
    writers: dict[int, Writer] = {}
    for index, number in enumerate(numbers):
        if index not in kept:
            traits = {"key": catalogue.unique(message.key_of(index)), "count": number if message.is_plural else None}
            text = _source_for(message, number, document.source)
            writers[index] = add_message(document, source.start, text, None, "&", **traits)
    space = catalogue.space_before(source.start)
    inner_space = f"{space}    " if "\n" in space else ""

    def write(done: Results) -> str:
        texts = {index: _escaped(document, writer(done)) for index, writer in writers.items()}
        if not message.is_plural:
            return f'<translation type="unfinished">{texts[0]}</translation>'
        forms = kept | {index: f"<numerusform>{text}</numerusform>" for index, text in texts.items()}
        inner = "".join(inner_space + forms[index] for index in sorted(forms))
        return f'<translation type="unfinished">{inner}{space}</translation>'

    if message.translation:
        document.edit(message.translation.start, message.translation.end, write)
    else:
        document.edit(source.end, source.end, lambda done: space + write(done))


def _escaped(document: TextDocument, text: str) -> str:
    """As lupdate writes it, so that its next run changes nothing."""
    pieces = re.split(f"({_CONTROL})", text)
    return "".join(
        f'<byte value="x{ord(piece):x}"/>'
        if index % 2
        else escaped(document, piece).replace('"', "&quot;").replace("'", "&apos;")
        for index, piece in enumerate(pieces)
    )
