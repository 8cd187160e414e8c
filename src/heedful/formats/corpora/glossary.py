"""A glossary: a table, JSON, a term base in TBX, or any other file of pairs."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.core.files import extension_of
from heedful.formats.corpora import json_lines, table, term_marks
from heedful.formats.corpora.corpus import read_corpus
from heedful.formats.corpora.pairs import Languages, Record
from heedful.formats.registry import CORPUS_MODULES
from heedful.formats.unsupported import UNSUPPORTED

log = logging.getLogger(__name__)

_TYPED = {"corpora.table": table, "corpora.json_lines": json_lines}  # by the user, who can mend a contradiction


def read_glossary(path: Path, source: str, target: str) -> dict[str, str]:
    """A term that is not to be translated has itself as its translation."""
    languages, extension = Languages(source or "source", target or "target"), extension_of(path)
    if extension == ".tbx":
        from heedful.formats.corpora import tbx

        return _entries(path, tbx.read_records(path, languages), languages, is_strict=False)
    if extension in UNSUPPORTED and extension not in CORPUS_MODULES:
        raise HeedfulError(f"{path}: {extension} is not supported as a glossary. Save it as .csv, .tsv or .tbx")
    if module := _TYPED.get(CORPUS_MODULES.get(extension, "corpora.table")):
        return _entries(path, module.read_records(path, languages, is_glossary=True), languages, is_strict=True)
    return _entries(path, (Record(*pair) for pair in read_corpus([path], languages)), languages, is_strict=False)


def _entries(path: Path, records: Iterable[Record], languages: Languages, *, is_strict: bool) -> dict[str, str]:
    entries, ambiguous = dict[str, str](), dict[str, None]()
    for record in _for(languages, list(records)):
        term, translation = " ".join(record.source.split()), " ".join(record.target.split())
        if term_marks.is_kept(translation, record.notes):
            term = translation = term or term_marks.unless_mark(translation)
        elif term_marks.is_forbidden(record.notes):
            continue
        if term and translation and entries.setdefault(term, translation) != translation:
            if is_strict:
                raise HeedfulError(f"{path}: {term} is both {entries[term]} and {translation}. Keep one")
            ambiguous[term] = None
    if not entries:
        raise HeedfulError(f"{path} has no term with a translation. Give two columns: source, then target")
    if ambiguous:
        some = ", ".join(list(ambiguous)[:10]) + (f" and {len(ambiguous) - 10:,} more" if len(ambiguous) > 10 else "")
        log.warning(f"warning: {path}: these terms have several translations, so the model chooses: {some}")
    return {term: translation for term, translation in entries.items() if term not in ambiguous}


def _for(languages: Languages, records: Sequence[Record]) -> list[Record]:
    """Entries for the other direction serve only where there are none for this one."""
    rivals = languages.rivals({code for record in records for code in record.codes})
    fitting = [record for record in records if rivals.isdisjoint(record.codes)]
    has_forward = any(record.codes and not record.is_reversed for record in fitting)
    return [record for record in fitting if not (has_forward and record.is_reversed)]
