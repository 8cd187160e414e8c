"""A glossary in a TSV or CSV file."""

from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.formats.corpora import table
from heedful.formats.corpora.pairs import Languages


def read_glossary(path: Path, source: str, target: str) -> dict[str, str]:
    entries: dict[str, str] = {}
    for pair in table.read_pairs(path, Languages(source or "source", target or "target")):
        term, translation = (" ".join(side.split()) for side in pair)
        if term and translation and entries.setdefault(term, translation) != translation:
            raise HeedfulError(f"{path}: {term} is both {entries[term]} and {translation}. Keep one")
    if not entries:
        raise HeedfulError(f"{path} has no term with a translation. Give two columns: source, then target")
    return entries
