"""The catalogues that benchmarks/memory.py works on, each cut into a memory, a dev part and a test part."""

import random
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from heedful.formats.corpora.corpus import read_units
from heedful.formats.corpora.pairs import Languages
from heedful.text.bitext import Unit
from heedful.translation.memory.shortcuts import bare_sides


class Split(NamedTuple):
    memory: list[Unit]
    dev: list[Unit]
    test: list[Unit]


def without_shortcut(unit: Unit) -> Unit:
    source, target, _ = bare_sides((unit.source,), (unit.target,))
    return Unit(str(source[0]), str(target[0]))


def entries(path: Path, target: str) -> list[Unit]:
    return [unit for unit in read_units(path, Languages("en", target)) if unit.source.strip() and unit.target.strip()]


def split(path: Path, target: str, *, dev: int, test: int) -> Split:
    """The held-out entries have words, and no exact or case-only match in the memory or in each other."""
    units = entries(path, target)
    spellings = [without_shortcut(unit).source.casefold() for unit in units]
    firsts = dict(zip(spellings, units, strict=True))
    usable = [each for each in firsts if "\n" not in each and any(map(str.isalpha, each))]
    chosen = random.Random(0).sample(usable, dev + test)
    held_out, unseen = [without_shortcut(firsts[each]) for each in chosen], set(chosen)
    memory = [unit for spelling, unit in zip(spellings, units, strict=True) if spelling not in unseen]
    return Split(memory, held_out[test:], held_out[:test])


def write_tmx(path: Path, units: Iterable[Unit], target: str) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write('<tmx version="1.4"><header srclang="en"/><body>\n')
        for unit in units:
            sides = zip(["en", target], unit, strict=False)
            variants = "".join(f'<tuv xml:lang="{code}"><seg>{escape(text)}</seg></tuv>' for code, text in sides)
            file.write(f"<tu>{variants}</tu>\n")
        file.write("</body></tmx>\n")
    return path


def invented(real: Sequence[Unit], count: int) -> Iterator[Unit]:
    """Real pairs with a third of their words replaced from the others, and one of 200,000 made-up names in each."""
    choose = random.Random(0)
    pools = [[word for unit in real for word in unit[side].split() if word.isalpha()] for side in (0, 1)]
    names = ["".join(choose.choices("abcdefghilmnoprstuv", k=7)).title() for _ in range(200_000)]
    for _ in range(count):
        unit, name, sides = choose.choice(real), choose.choice(names), []
        for text, pool in zip(unit, pools, strict=False):
            sides.append(
                " ".join([name, *(choose.choice(pool) if choose.random() < 1 / 3 else w for w in text.split())])
            )
        yield Unit(*sides)
