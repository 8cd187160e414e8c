"""Term bases in TBX 2 and 3. An entry is a concept, with any number of terms in each language."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from heedful.formats.corpora import term_marks
from heedful.formats.corpora.pairs import Languages, Notes, Record
from heedful.formats.xml import Node, units

ROOTS = "martif or tbx"
ENTRIES, LANGUAGES, TERMS = ("termEntry", "conceptEntry"), ("langSet", "langSec"), ("tig", "ntig", "termSec")
SHORT_FORMS = ("abbreviation", "acronym", "initialism", "shortform")
LESSER = ("admitted", "synonym", "variant")


class _Term(NamedTuple):
    text: str
    notes: Notes

    def is_marked(self, *words: str) -> bool:
        return any(text.lower().startswith(words) for label, text in self.notes if label not in ("definition", "note"))


def read_records(path: Path, languages: Languages) -> Iterator[Record]:
    """Each source term, even a deprecated one, with the best target term that is allowed."""
    seen, found = set[str](), False
    for entry in units(path, ROOTS, *ENTRIES):
        sections = [child for child in entry.children if child.name in LANGUAGES]
        codes = [section.attributes.get("xml:lang") or section.attributes.get("lang", "") for section in sections]
        seen.update(codes)
        sides, shared = languages.among(codes), _notes(entry)
        found = found or bool(sides)
        for section, code in zip(sections, codes, strict=True):
            if not languages.closeness(languages.source, code):
                continue
            is_paired = sides and section is sections[sides[0]]
            targets = _allowed(sections[sides[1]]) if sides and is_paired else []
            for term in _terms(section):
                if term_marks.is_kept("", [*shared, *term.notes]):
                    yield Record(term.text, term.text)
                elif sides and targets and not term_marks.is_forbidden(shared):
                    yield Record(term.text, _best(term, targets), codes=(code, codes[sides[1]]))
    if not found:
        raise languages.not_in(path, seen)


def _notes(node: Node) -> list[tuple[str, str]]:
    """Of this level alone. TBX 3 may write <termNote type="x"> as <min:x>."""
    notes = []
    for child in node.children:
        if child.name.endswith("Grp"):
            notes += _notes(child)
        elif child.name not in (*LANGUAGES, *TERMS, "term") and not child.name.startswith("#"):
            notes.append((child.attributes.get("type", child.name), child.words({}).strip()))
    return notes


def _terms(section: Node) -> list[_Term]:
    shared = _notes(section)
    return [
        _Term(text, [*shared, *_notes(group)])
        for group in section.children
        if group.name in TERMS
        for term in group.walk()
        if term.name == "term" and (text := term.words({}).strip())
    ]


def _allowed(section: Node) -> list[_Term]:
    return [term for term in _terms(section) if not term_marks.is_forbidden(term.notes)]


def _best(source: _Term, targets: Sequence[_Term]) -> str:
    """An abbreviation for an abbreviation, then the preferred term, and of equals the first."""
    is_short = source.is_marked(*SHORT_FORMS)

    def rank(term: _Term) -> tuple[bool, ...]:
        return term.is_marked(*SHORT_FORMS) != is_short, not term.is_marked("preferred"), term.is_marked(*LESSER)

    return min(targets, key=rank).text
