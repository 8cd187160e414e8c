"""A pivot table keeps a list of each column's texts, and filters by it. Excel repairs a list with one text twice."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from heedful.formats.document import Results
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import Element, with_attributes
from heedful.formats.office.sheets.strings import String, decoded, encoded

LONGEST_ITEM = 255


def follow_cells(cache: Part, translated: Mapping[str, String]) -> None:
    """Or a refresh would find new items, and show those that were filtered out."""
    if cache.root.value_of("cacheSource", "type") != "worksheet":
        return
    for items in cache.root.all("sharedItems"):
        cache.edit(items.content_start, items.content_end, partial(_listed, cache, items, translated))


def _listed(cache: Part, items: Element, translated: Mapping[str, String], results: Results) -> str | None:
    children = list(items.children())
    old = {n: decoded(child.get("v")) for n, child in enumerate(children) if child.name == "s"}
    texts = ((n, translated[text].new_text(results)) for n, text in old.items() if text in translated)
    new = {n: text for n, text in texts if text and len(text) <= LONGEST_ITEM}
    counts = Counter(text.casefold() for text in (old | new).values())
    taken = {text.casefold(): n for n, text in old.items()}
    for n, text in list(new.items()):
        if counts[text.casefold()] > 1 or taken.get(text.casefold(), n) != n:
            message = f"“{old[n]:.40}” now reads like another text. Check the pivot table that counts it"
            cache.archive.warn("changed", message, translated[old[n]].index)
            del new[n]
    raws = [child.raw for child in children]
    for n, text in new.items():
        opening = children[n].opening
        raws[n] = with_attributes(opening, {"v": encoded(text, r"\x00-\x1f")}) + raws[n][len(opening) :]
    return "".join(raws) if new else None
