"""Translation memories in TMX."""

from collections.abc import Iterator
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.core.files import is_pipe
from heedful.core.languages import plain
from heedful.formats.corpora.pairs import INLINE_CODE, Languages, TextPair
from heedful.formats.xml import Node, units

CODES = {"bpt": "", "ept": "", "it": "", "ut": "", "ph": INLINE_CODE}  # their content is the document's own markup


def _codes(unit: Node) -> list[str]:
    return [each.attributes.get("xml:lang") or each.attributes.get("lang", "") for each in unit.find_all("tuv")]


def _rivals(path: Path, languages: Languages) -> set[str]:
    """Asked for pt-BR, a memory that has it gives none of its pt-PT."""
    if all(map(str.isalpha, languages)):
        return set()
    if is_pipe(path):
        raise HeedfulError(f"{path} is a pipe, and choosing a region's units takes two readings. Save it to a file")
    seen = {code for unit in units(path, "tmx", "tu") for code in _codes(unit)}
    exact = [code for code in languages if not code.isalpha() and plain(code) in map(plain, seen)]
    rivals = {code for code in seen if any(languages.closeness(asked, code) == 2 for asked in exact)}
    return rivals - {code for code in seen if code.isalpha() or plain(code) in map(plain, languages)}


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    rivals, seen, found = _rivals(path, languages), set[str](), False
    for unit in units(path, "tmx", "tu"):
        variants, codes = unit.find_all("tuv"), _codes(unit)
        seen.update(codes)
        if places := languages.among(["" if code in rivals else code for code in codes]):
            found = True
            source, target = ("".join(seg.words(CODES) for seg in variants[n].find_all("seg")) for n in places)
            yield source, target
        else:
            yield "", ""
    if not found:
        raise languages.not_in(path, seen)
