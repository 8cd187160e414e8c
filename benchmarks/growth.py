"""Doubles awkward inputs for each format, corpus reader and protected rule, and reports how the CPU time grows.

It needs no data and no model. A ratio of 2 is linear, and 4 is quadratic. It exits with 1 if a case is over the bound.
Formats come from the registry, each with its sample in tests/formats/test_registry.py, and rules from their table.
"""

import argparse
import gc
import logging
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from common import machine, save
from echo import echoed

from heedful import HeedfulError
from heedful.formats.corpora.corpus import read_corpus
from heedful.formats.corpora.pairs import Languages
from heedful.formats.registry import CORPUS_MODULES, open_document
from heedful.text.protected import RULES

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "tests/formats")]
from test_registry import CORPORA, SAMPLES, TEXT

SUSPECT, BOUND = 2.5, 3.0  # ratios
SMALLEST = 1000  # characters
PATIENCE = 10  # CPU seconds for one input
FILLERS = [
    *" \t\na1.,-_*`\\\"'<[({&%$|#:/",
    *["a ", " \n", "a\n", "a\n\n", "A. ", "a(", "a.", "a_", "*a ", "[a](", '\\"', "%s ", "{a} ", "{{", "{%", "&a"],
    *["<!--", "<![CDATA[", "<?", "<a ", "<i>", "<b>a</b> ", "> ", "- ", "{n, plural, one {", "字", "e\u0301"],
    *["<?php ", "<%", "@if (", "[[", "$$", "<A b={", "\n: a", "\n```{note}", "``a ", ":a:`", "\n\n+--+"],
]
PROSE_FILLERS = [
    "\xa0",
    "+#",
    "...",
    "%s",
    "{0} a|",
    "{n, plural, one {a} other {# b}} ",
    "l''a {0} ",
    "9 feet ",
    "NO, no ",
]


class Case(NamedTuple):
    subject: str
    label: str
    make: Callable[[int], str]  # an input of about that many characters
    work: Callable[[str], object]


def filled(before: str, filler: str, after: str) -> Callable[[int], str]:
    return lambda size: before + filler * (size // len(filler) + 1) + after


def in_sample(subject: str, sample: str | bytes, work: Callable[[str], object]) -> Iterator[Case]:
    """The sample's own tokens are fillers too, so that a new format brings its syntax along."""
    if isinstance(sample, bytes):
        print(f"{subject} is binary, and is left out", file=sys.stderr)
        return
    before, _, after = sample.partition(TEXT)
    own = [*re.findall(r"<\w+|\S*[^\w\s]", before)[-3:], after + before[before.rfind("\n", 0, -1) + 1 :] + "a"]
    yield Case(subject, "the whole sample", filled("", sample, ""), work)
    for filler in dict.fromkeys([*FILLERS, *own]):
        yield Case(subject, f"{filler!r} in a text", filled(f"{before}A ", filler, f" door.{after}"), work)
        yield Case(subject, f"{filler!r} at a cut end", filled(f"{before}A ", filler, ""), work)


def read_and_write(kind: str, text: str) -> None:
    document = open_document(text.encode(), kind, "sample", "en", "de")
    document.write([("So ", *segment.parts) for segment in document.segments])


def read_pairs(path: Path, text: str) -> None:
    path.write_text(text, "utf-8")
    list(read_corpus([path], Languages("en", "de")))


def cases(folder: Path) -> Iterator[Case]:
    for kind in SAMPLES:  # office.py and pdf.py measure those that are no text
        yield from in_sample(f"format {kind}", SAMPLES[kind](""), partial(read_and_write, kind))
    for module, extension in {module: each for each, module in reversed(CORPUS_MODULES.items())}.items():
        sample = CORPORA[module]([(TEXT, "Eine Tür.")])
        yield from in_sample(f"corpus {extension}", sample, partial(read_pairs, folder / f"corpus{extension}"))
    for rule in RULES:
        subject, find, example = f"rule {rule.name}", re.compile(rule.pattern).findall, rule.example
        for end in range(1, len(example) + 1):
            yield Case(subject, f"{example[:end]!r} again and again", filled("", example[:end], ""), find)
            yield Case(subject, f"{example[:end]!r} drawn out", filled(example[:end], example[end - 1], ""), find)
        for filler in " a1":
            yield Case(subject, repr(filler), filled(example[:1], filler, ""), find)
    for filler in dict.fromkeys([*FILLERS, *PROSE_FILLERS, *(f"{rule.example} a " for rule in RULES)]):
        yield Case("pipeline", f"{filler!r} in a line", filled("A ", filler, " door."), partial(echoed, kind="lines"))
    for filler in ["<b>a</b> ", "<br>a ", "<b>A door.</b> ", "<p>A door."]:
        yield Case("pipeline", f"{filler!r} in a page", filled("<p>A ", filler, ""), partial(echoed, kind="html"))


def seconds(case: Case, size: int) -> float:
    text, start = case.make(size), time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        with suppress(HeedfulError):  # a refusal must be quick too
            case.work(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return max(time.process_time() - start, 1e-6)


def growth(case: Case, largest: int, enough: float) -> tuple[float, int, float]:
    """The ratio, the size and its seconds. It doubles until the time tells, and on while the ratio is high."""
    size = SMALLEST
    try:
        seconds(case, 10)  # imports and compiles
        times = [seconds(case, size)]
        while len(times) < 2 or (size < largest and times[-1] < enough):
            times.append(seconds(case, size := 2 * size))
        while times[-1] > SUSPECT * times[-2] and times[-1] < 10 * enough:
            times.append(seconds(case, size := 2 * size))
    except TimeoutError:
        return float("inf"), size, PATIENCE
    return times[-1] / times[-2], size, times[-1]


def give_up(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the subjects, such as 'html|rule'")
    parser.add_argument("--largest", type=int, default=128_000, help="characters")
    parser.add_argument("--enough", type=float, default=0.05, help="CPU seconds at which doubling stops")
    arguments = parser.parse_args()
    signal.signal(signal.SIGVTALRM, give_up)
    logging.disable()
    gc.disable()  # a full collection would fall on one size and not on the next
    worst, slow, count = dict[str, float](), list[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in cases(Path(folder)) if re.search(arguments.only, case.subject)):
            ratio, size, taken = growth(case, arguments.largest, arguments.enough)
            gc.collect(0)
            count += 1
            if taken < arguments.enough / 10:  # too quick for its ratio to mean anything
                continue
            worst[case.subject] = max(worst.get(case.subject, 0), round(min(ratio, 99), 1))
            if ratio > BOUND:
                slow.append(
                    f"{case.subject}, {case.label}: {ratio:.1f} times, to {taken:.2f} s for {size:,} characters"
                )
                print(slow[-1], flush=True)
    print(f"{len(slow)} of {count:,} cases grow more than {BOUND} times. The highest ratios: {worst}")
    if not arguments.only:
        settings = {"largest": arguments.largest, "enough": arguments.enough, "cases": count}
        save("growth", {"machine": machine("heedful"), **settings, "over_the_bound": slow, "highest_ratio": worst})
    sys.exit(bool(slow))


if __name__ == "__main__":
    main()
