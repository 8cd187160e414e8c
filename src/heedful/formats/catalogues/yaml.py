"""YAML catalogues: string values at any depth. Rails' root key becomes the target language."""

import re
from collections.abc import Iterator

import yaml

from heedful.core.languages import base_language, is_language
from heedful.formats.catalogues.entries import Catalogue
from heedful.formats.catalogues.rails import calendar_names, is_setting
from heedful.formats.catalogues.tree import Node, Walk
from heedful.formats.catalogues.yaml_scalars import string_of
from heedful.formats.document import DEEPEST, Stated, TextDocument

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z\d]{2,4}){0,2}")


def find_segments(document: TextDocument) -> None:
    catalogue = Catalogue(document)
    for root in _documents(document):
        _add(catalogue, _under_language(document, root))


def stated_languages(document: TextDocument) -> Stated:
    root = next(_documents(document), None)
    return root.children[0].name if root and len(root.children) == 1 and _is_locale(root.children[0]) else None, None


def _add(catalogue: Catalogue, root: Node) -> None:
    document = catalogue.document
    names = dict(calendar_names(root, document.target))
    Walk(catalogue, lambda key, node: key in names or is_setting(key, node)).add(root)
    if catalogue.is_translated:
        document.copied |= {key: (name,) for key, name in names.items() if key in document.copied}


def _is_locale(node: Node) -> bool:
    return node.kind == "mapping" and bool(_LOCALE.fullmatch(node.name)) and is_language(node.name)


def _under_language(document: TextDocument, root: Node) -> Node:
    def is_source(node: Node) -> bool:
        is_code = node.kind == "mapping" and re.fullmatch(r"[A-Za-z]{2,3}([-_]\w{2,8}){0,2}", node.name)
        return bool(is_code) and base_language(node.name) == base_language(document.source)

    if root.kind != "mapping" or not root.children:
        return root
    top = root.children[0]
    if len(root.children) > 1:
        if any(map(is_source, root.children)) and all(map(_is_locale, root.children)):
            raise document.error(root.children[1].name_start, "holds several languages. Give each its own file")
        return root
    if not is_source(top):
        if not _is_locale(top):
            return root
        if document.source and document.target:
            message = f"the root key {top.name} stays, since it is not the source language, {document.source}"
            document.warn(top.name_start, "fallback", message)
            return root
    if document.target and document.target != document.source:
        name = document.text[top.name_start : top.name_end]
        is_boolean = document.target.lower() == "no" and name[0] not in "'\""
        written = name.replace(top.name, f'"{document.target}"' if is_boolean else document.target.replace("_", "-"))
        document.edit(top.name_start, top.name_end, written)
    return top


def _documents(document: TextDocument) -> Iterator[Node]:
    events = yaml.parse(document.text, _LOADER)
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield _node(document, next(events), events, depth=0, is_in_flow=False)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        raise document.error(offset, f"not valid YAML ({error.problem}). Repair it") from None
    except yaml.reader.ReaderError as error:
        offset = max(0, document.text.find(chr(error.character)))
        raise document.error(offset, "not valid YAML (a control character). Remove it") from None


def _node(
    document: TextDocument, event: yaml.Event, events: Iterator[yaml.Event], *, depth: int, is_in_flow: bool
) -> Node:
    assert isinstance(event, yaml.NodeEvent) and event.start_mark and event.end_mark
    node = Node("scalar", event.start_mark.index, event.end_mark.index, is_shared=event.anchor is not None)
    if isinstance(event, yaml.ScalarEvent):
        node.name, node.value = event.value, string_of(document, event, node.start, node.end, is_in_flow=is_in_flow)
        node.end = node.value.end if node.value else node.end
    if not isinstance(event, yaml.CollectionStartEvent):
        return node
    if depth >= DEEPEST:
        raise document.too_deep(node.start)
    node.kind, node.has_commas = (
        "mapping" if isinstance(event, yaml.MappingStartEvent) else "list",
        bool(event.flow_style),
    )
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        name = child = _node(document, event, events, depth=depth + 1, is_in_flow=node.has_commas)
        if node.kind == "mapping":
            child = _node(document, next(events), events, depth=depth + 1, is_in_flow=node.has_commas)
        child.name = name.name if node.kind == "mapping" else str(len(node.children))
        child.name_start, child.name_end = name.start, name.end
        node.children.append(child)
    node.end = event.end_mark.index if event.end_mark else node.end
    return node
