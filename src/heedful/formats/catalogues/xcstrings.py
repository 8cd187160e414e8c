"""Xcode's string catalogues, which hold every language. What the target lacks is added, as needing review."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

from heedful.core.languages import plain
from heedful.core.plurals import CATEGORIES
from heedful.formats.catalogues.apple import parts_of
from heedful.formats.catalogues.entries import Catalogue, shortened
from heedful.formats.catalogues.json_syntax import read_json
from heedful.formats.catalogues.messages import Message
from heedful.formats.catalogues.tree import Node
from heedful.formats.catalogues.xcstrings_filling import UNIT, Filler, Table, inner_key
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.document import Results, Stated, TextDocument
from heedful.formats.registry import read_file
from heedful.formats.storage import UNICODE
from heedful.text.bitext import Unit


def find_segments(document: TextDocument) -> None:
    catalogue, (source, entries) = Catalogue(document), _read(document)
    if not catalogue.is_read_back:
        document.check_language(0, source, document.source)
    target = _spelled(document.target, _languages(entries))
    for entry in entries:
        key, existing = shortened(entry.name), _localization(entry, target)
        if catalogue.is_read_back:
            for name, unit in _units(existing, key):
                if (node := unit.get("value")) and node.value:
                    catalogue.add(name, node.value._replace(parts=parts_of(node.string)))
            continue
        document.finished += _finished(entry, source, source, target)
        document.has_translations |= any(_field(unit, "value") for _, unit in _units(existing, key))
        own = _table(document, _localization(entry, source))
        if "stringSet" in own:
            document.warn(entry.name_start, "untranslated", "a set of spoken phrases is left for a person")
            continue
        if UNIT not in own and "variations" not in own:
            own |= {UNIT: {"value": entry.name}}
        before = _table(document, existing)
        after = Filler(catalogue, source, entry.name_start).filled(own, before, key)
        if after != before:
            _put(catalogue, entry, target, after)


def stated_languages(document: TextDocument) -> Stated:
    return _read(document)[0], None


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    return (unit[:2] for unit in read_units(path, languages))


def read_units(path: Path, languages: Languages) -> Iterator[Unit]:
    own, entries = _read(UNICODE.open(read_file(path), str(path), *languages, None))
    codes = sorted({own, *_languages(entries)})
    if not (places := languages.among(codes, path)):
        raise languages.not_in(path, codes)
    for entry in entries:
        yield from _finished(entry, own, codes[places[0]], codes[places[1]])


def languages(document: TextDocument) -> set[str]:
    return _languages(_read(document)[1])


def messages(document: TextDocument) -> Iterator[Message]:
    source, entries = _read(document)
    target = _spelled(document.target, _languages(entries))
    for entry in entries:
        key = shortened(entry.name)
        originals = {name: _field(unit, "value") for name, unit in _units(_localization(entry, source), key)}
        for name, unit in _units(_localization(entry, target), key):
            stem, _, category = name.rpartition(".")
            plural = originals.get(f"{stem}.other", "") if category in CATEGORIES else ""
            original = originals.get(name) or plural or originals.get(key, entry.name)
            if text := _field(unit, "value"):
                fault = None if name in originals or plural or name == key else ""  # it varies in a way of its own
                line, needs_review = document.line_of(unit.start), _field(unit, "state") != "translated"
                yield Message(Unit(original, text, name), line, needs_review, plural, fault)


def reopened(document: TextDocument, keys: Collection[str]) -> str:
    """With those of the target's messages marked as new, so that they are translated again."""
    _, entries = _read(document)
    copy, target = TextDocument(document.text, document.name, "", ""), _spelled(document.target, _languages(entries))
    for entry in entries:
        for name, unit in _units(_localization(entry, target), shortened(entry.name)):
            if name in keys and (state := unit.get("state")):
                copy.edit(state.start, state.end, '"new"')
    return copy.render([])


def _read(document: TextDocument) -> tuple[str, list[Node]]:
    """The source language, and the entries that are in use and to be translated."""
    root = read_json(document)
    source, strings = _field(root, "sourceLanguage"), root.get("strings")
    if not source or not strings or strings.kind != "mapping":
        raise document.error(0, 'not a string catalogue: it needs "sourceLanguage" and "strings". Check its format')
    entries = []
    for entry in strings.children:
        for node in filter(None, [entry, entry.get("localizations")]):
            if node.kind != "mapping":
                raise document.error(node.start, "an entry and its localizations must be objects. Repair it")
        is_fixed = (flag := entry.get("shouldTranslate")) and document.text.startswith("false", flag.start)
        if entry.name and not is_fixed and _field(entry, "extractionState") != "stale":
            entries.append(entry)
    return source, entries


def _field(node: Node, name: str) -> str:
    return child.string if (child := node.get(name)) else ""


def _languages(entries: list[Node]) -> set[str]:
    return {each.name for entry in entries if (found := entry.get("localizations")) for each in found.children}


def _spelled(code: str, known: set[str]) -> str:
    """As the file has it, or else as Xcode would. It names Chinese by its script."""
    code = {"zh": "zh-Hans", "zh-cn": "zh-Hans", "zh-tw": "zh-Hant"}.get(plain(code), code.replace("_", "-"))
    return next((each for each in sorted(known) if plain(each) == plain(code)), code)


def _localization(entry: Node, language: str) -> Node | None:
    return found.get(language) if (found := entry.get("localizations")) else None


def _table(document: TextDocument, node: Node | None) -> Table:
    try:
        return dict(json.loads(document.text[node.start : node.end])) if node and node.kind == "mapping" else {}
    except ValueError:
        raise document.error(node.start if node else 0, "not JSON as Xcode reads it. Repair it") from None


def _units(node: Node | None, key: str) -> Iterator[tuple[str, Node]]:
    for child in node.children if node else ():
        yield from [(key, child)] if child.name == UNIT else _units(child, inner_key(key, child.name))


def _finished(entry: Node, own: str, source: str, target: str) -> Iterator[Unit]:
    def texts(language: str) -> dict[str, str]:
        units = dict(_units(_localization(entry, language), key))
        if language == own:
            return {name: _field(unit, "value") for name, unit in units.items()} or {key: entry.name}
        return {name: _field(unit, "value") for name, unit in units.items() if _field(unit, "state") == "translated"}

    key = shortened(entry.name)
    originals = texts(source)
    for name, text in texts(target).items():
        stem, _, category = name.rpartition(".")
        original = originals.get(name) or (category in CATEGORIES and originals.get(f"{stem}.other"))
        if original and text:
            yield Unit(original, text, name)


def _put(catalogue: Catalogue, entry: Node, language: str, table: Table) -> None:
    """In Xcode's layout and order, so that its next save changes nothing."""
    document, found = catalogue.document, entry.get("localizations")
    parent, name, value = (found, language, table) if found else (entry, "localizations", {language: table})
    outer_space = catalogue.space_before(parent.name_start)
    space = catalogue.space_before(parent.children[0].name_start) if parent.children else f"{outer_space}  "

    def written(done: Results) -> str:
        options: Table = {"indent": 2 if "\n" in space else None, "separators": (",", " : "), "sort_keys": True}
        text = json.dumps(value, ensure_ascii=False, default=lambda write: write(done), **options)
        return text.replace("\n", space)

    label = f"{json.dumps(name)} : "
    if existing := parent.get(name):
        document.edit(existing.start, existing.end, written)
    elif following := next((child for child in parent.children if child.name > name), None):
        document.edit(following.name_start, following.name_start, lambda done: f"{label}{written(done)},{space}")
    elif parent.children:
        document.edit(parent.children[-1].end, parent.children[-1].end, lambda done: f",{space}{label}{written(done)}")
    else:
        document.edit(parent.start, parent.end, lambda done: f"{{{space}{label}{written(done)}{outer_space}}}")
