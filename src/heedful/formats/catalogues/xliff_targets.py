"""Fills in the target of one XLIFF unit or segment, and marks where it came from."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from heedful.formats import xml
from heedful.formats.appraisal import warn_of
from heedful.formats.catalogues.xliff_inline import CLOSING, OPENING, Reader, in_fixed_order
from heedful.formats.catalogues.xliff_marks import (
    OUR_TARGET,
    OURS_IN_TRADOS,
    as_attributes,
    mark,
    marker,
    segment_marker,
    start_tag,
)
from heedful.formats.document import Results, TextDocument
from heedful.formats.xml import Node
from heedful.text.parts import Parts, has_words

UNTRANSLATED = {"new", "needs-translation"}  # such a target is often a copy of the source
APPROVED = {"reviewed", "final", "signed-off", "Translated", "ApprovedTranslation", "ApprovedSignOff"}  # with Trados's

Piece = str | Callable[[Results], str]

_NO_CODES = dict.fromkeys([*OPENING, *CLOSING, "it", "ph"], "")


def _is_sentence(node: Node) -> bool:
    return node.name == "mrk" and node.attributes.get("mtype") == "seg"


def _marked_sentences(*nodes: Node) -> Iterator[Node]:
    for child in (child for node in nodes for child in node.children):
        yield from [child] if _is_sentence(child) else _marked_sentences(child)


def sentences_of(*nodes: Node) -> dict[str | None, Node]:
    """XLIFF 1.2 marks the sentences of a unit, and pairs them by id."""
    return {each.attributes.get("mid"): each for each in _marked_sentences(*nodes)}


def words_in(node: Node) -> str:
    return node.words(_NO_CODES)


def preserves_space(node: Node, inherited: bool) -> bool:
    return node.attributes.get("xml:space", "preserve" if inherited else "") == "preserve"


def _is_open(document: TextDocument, source: Node, target: Node | None, state: str | None, may_be_copy: bool) -> bool:
    """Whether it is ours to fill. A target that holds only tags is as unfinished as an empty one."""
    if target and words_in(target).strip():
        first, second = (document.text[node.content_start : node.content_end] for node in (source, target))
        is_copy = may_be_copy and first == second
        document.has_translations |= not is_copy
        return is_copy
    if target and state in APPROVED:
        document.warn(target.start, "untranslated", f"this target has no text, but it is marked {state}, so it stays")
        return False
    return True


def key_of(node: Node) -> str:
    """The name of the unit that it is, or is in. A bare number means nothing in another file."""
    while node.parent and node.name not in ("trans-unit", "unit"):
        node = node.parent
    name = next(filter(None, map(node.attributes.get, ["resname", "name", "id"])), "")
    return "" if name.isdecimal() else name


def _translation(document: TextDocument, parts: Parts, source: Node) -> Callable[[Results], str]:
    index = document.segment(parts, source.start, key=key_of(source))

    def write(results: Results) -> str:
        ordered = in_fixed_order(parts, results[index])
        if ordered != results[index]:
            message = "codes that may not be reordered were put back in their first order"
            warn_of(document, results, index, "fallback", message)
        return xml.written(ordered)

    document.checks.append(write)
    return write


def fill(document: TextDocument, unit: Node, reader: Reader, preserve: bool) -> None:
    source, target = unit.find("seg-source") or unit.find("source"), unit.find("target")
    if source is None:
        raise document.error(unit.start, f"this <{unit.name}> has no <source>. Repair it")
    preserve = preserves_space(source, preserve)
    if unit.name == "segment":
        state: str | None = unit.attributes.get("state", "initial")
    else:
        state = target.attributes.get("state") if target else None
    may_be_copy = state == "initial" or state in UNTRANSLATED

    if not sentences_of(source):
        parts = reader.parts(source, preserve)
        if has_words(parts) and _is_open(document, source, target, state, may_be_copy):
            _write_target(document, unit, source, [_translation(document, parts, source)])
    else:
        _fill_sentences(document, unit, source, partial(reader.parts, preserve=preserve), state)


def _fill_sentences(
    document: TextDocument, unit: Node, source: Node, parts_of: Callable[[Node], Parts], state: str | None
) -> None:
    """Trados keeps each sentence's status in a list of its own."""
    target, may_be_copy = unit.find("target"), state in UNTRANSLATED
    in_trados = {each.attributes.get("id"): each for defs in unit.find_all("seg-defs") for each in defs.find_all("seg")}
    marks, writers = sentences_of(target) if target else {}, {}
    if not marks and not _is_open(document, source, target, state, may_be_copy):
        return
    for key, sentence in sentences_of(source).items():
        status = in_trados.get((key or "").replace("_x0020_", " "))
        said, parts = status.attributes if status else {}, parts_of(sentence)
        if said.get("locked") == "true" or not has_words(parts) or (marks and key not in marks):
            continue
        is_copied = may_be_copy or (said.get("origin") == "source" and said.get("conf") not in APPROVED)
        if _is_open(document, sentence, marks.get(key), said.get("conf", state), is_copied):
            writers[key] = _translation(document, parts, sentence)
            if status:
                mark(document, status, marker(document, OURS_IN_TRADOS))
    if target and marks and writers:
        for key, write in writers.items():
            _replace(document, marks[key], start_tag(document, marks[key], {}), [write])
        if not in_trados:
            mark(document, target, marker(document, OUR_TARGET, len(writers)))
    elif writers:
        pieces, done = list[Piece](), source.content_start
        for key, sentence in sorted(sentences_of(source).items(), key=lambda item: item[1].start):
            if key in writers:
                pieces += [document.text[done : sentence.content_start], writers[key]]
                done = sentence.content_end
        _write_target(document, unit, source, [*pieces, document.text[done : source.content_end]])


def _write_target(document: TextDocument, unit: Node, source: Node, pieces: list[Piece]) -> None:
    is_segment, count = unit.name == "segment", sum(map(callable, pieces))
    marks = marker(document, {each: {} for each in OUR_TARGET} if is_segment else OUR_TARGET, count)
    if is_segment:
        mark(document, unit, segment_marker(document, unit))
    if target := unit.find("target"):
        _replace(document, target, lambda results: start_tag(document, target, marks(results)), pieces)
        return
    name = source.tag.removesuffix(source.name) + "target"  # with the source's prefix
    space = ' xml:space="preserve"' if preserves_space(source, inherited=False) else ""
    opening: list[Piece] = [
        f"{margin_of(document, source)}<{name}{space}",
        lambda done: as_attributes(marks(done)),
        ">",
    ]
    document.edit(source.end, source.end, _joined([*opening, *pieces, f"</{name}>"]))


def margin_of(document: TextDocument, node: Node) -> str:
    """The line break and the indentation before it."""
    margin = re.search(r"\r?\n[ \t]*\Z", document.text[max(0, node.start - 200) : node.start])
    return margin[0] if margin else ""


def _replace(document: TextDocument, node: Node, opening: Piece, pieces: list[Piece]) -> None:
    document.edit(node.start, node.end, _joined([opening, *pieces, f"</{node.tag}>"]))


def _joined(pieces: list[Piece]) -> Callable[[Results], str]:
    return lambda results: "".join(piece if isinstance(piece, str) else piece(results) for piece in pieces)
