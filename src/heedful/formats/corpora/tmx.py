"""Translation memories in TMX."""

from collections.abc import Iterator
from pathlib import Path

from heedful.core.languages import plain
from heedful.formats.corpora.pairs import INLINE_CODE, Languages, TextPair
from heedful.formats.xml import Element, children, text_of, units

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
CODES = {"bpt": "", "ept": "", "it": "", "ut": "", "ph": INLINE_CODE}  # their content is the document's own markup


def _codes(unit: Element) -> list[str]:
    return [variant.get(XML_LANG) or variant.get("lang") or "" for variant in children(unit, "tuv")]


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    seen = {code for unit in units(path, "tmx", "tu") for code in _codes(unit)}
    # Asked for pt-BR, a memory that has it gives none of its pt-PT.
    exact = [code for code in languages if not code.isalpha() and plain(code) in map(plain, seen)]
    rivals = {code for code in seen if any(languages.closeness(asked, code) == 2 for asked in exact)}
    rivals -= {code for code in seen if code.isalpha() or plain(code) in map(plain, languages)}
    found = False
    for unit in units(path, "tmx", "tu"):
        variants, codes = children(unit, "tuv"), ["" if code in rivals else code for code in _codes(unit)]
        if places := languages.among(codes):
            found = True
            source, target = ("".join(text_of(s, CODES) for s in children(variants[n], "seg")) for n in places)
            yield source, target
        else:
            yield "", ""
    if not found:
        raise languages.not_in(path, seen)
