"""Translation memories in TMX."""

from collections.abc import Callable, Iterator
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.core.files import is_pipe
from heedful.formats.corpora.codes import coded
from heedful.formats.corpora.pairs import INLINE_CODE, Languages, TextPair
from heedful.formats.xml import Node, units
from heedful.text.bitext import Unit

CODES = {"bpt": "", "ept": "", "it": "", "ut": "", "ph": INLINE_CODE}  # their content is the document's own markup


def _codes(unit: Node) -> list[str]:
    return [each.attributes.get("xml:lang") or each.attributes.get("lang", "") for each in unit.find_all("tuv")]


def _key(unit: Node) -> str:
    contexts = (each for each in unit.find_all("prop") if each.attributes.get("type") == "x-context")
    return next((each.words({}) for each in contexts), "")


def _rivals(path: Path, languages: Languages) -> set[str]:
    if all(map(str.isalpha, languages)):
        return set()
    if is_pipe(path):
        raise HeedfulError(f"{path} is a pipe, and choosing a region's units takes two readings. Save it to a file")
    return languages.rivals({code for unit in units(path, "tmx", "tu") for code in _codes(unit)})


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    return (unit[:2] for unit in read_units(path, languages, lambda seg: seg.words(CODES)))


def read_units(path: Path, languages: Languages, text_of: Callable[[Node], str] = coded) -> Iterator[Unit]:
    rivals, seen, found = _rivals(path, languages), set[str](), False
    for unit in units(path, "tmx", "tu"):
        variants, codes = unit.find_all("tuv"), _codes(unit)
        seen.update(codes)
        if places := languages.among(["" if code in rivals else code for code in codes]):
            found = True
            source, target = ("".join(map(text_of, variants[n].find_all("seg"))) for n in places)
            yield Unit(source, target, _key(unit))
        else:
            yield Unit("", "")
    if not found:
        raise languages.not_in(path, seen)
