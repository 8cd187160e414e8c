"""The alignment error rate of `heedful align`, and what links cost in time while translating."""

import argparse
import statistics
import sys
import time
from pathlib import Path

from common import machine, run, save

from heedful import Translator
from heedful.formats.lines import read_lines

DATA_HELP = """a folder with alignments/enfr.src-tgt and enfr.gold (the Hansards of the HLT-NAACL 2003 shared task, from
examples/ of https://github.com/neulab/awesome-align) and wmt/ (as for speed.py)"""


def links(line: str, separators: str, first: int) -> set[tuple[int, ...]]:
    return {tuple(int(n) - first for n in link.split(s)) for link in line.split() for s in separators if s in link}


def error_rate(found: list[str], gold: list[str]) -> dict[str, float]:
    """Och and Ney's, from sure and possible links."""
    sets = [(links(a, "-", 0), links(b, "-", 1), links(b, "-p", 1)) for a, b in zip(found, gold, strict=True)]
    proposed, sure = (sum(len(each[n]) for each in sets) for n in (0, 1))
    recalled, right = (sum(len(each[0] & each[n]) for each in sets) for n in (1, 2))
    shares = {
        "aer": 1 - (recalled + right) / (proposed + sure),
        "precision": right / proposed,
        "recall": recalled / sure,
    }
    return {name: round(100 * share, 1) for name, share in shares.items()}


def cost(lines: list[str], beam: int, rounds: int = 5) -> float:
    """Percent more time with links: the median over rounds in which the two take turns."""
    translator, ratios = Translator.load(target="de", beam=beam, raw=True, exact=True), []
    translator.translate(lines[:20], links=True)
    for turn in range(rounds):
        seconds = {}
        for wanted in (turn % 2 == 0, turn % 2 == 1):
            start = time.perf_counter()
            translator.translate(lines, links=wanted)
            seconds[wanted] = time.perf_counter() - start
        ratios.append(seconds[True] / seconds[False])
    return round(100 * (statistics.median(ratios) - 1), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    data = parser.parse_args().data
    command = [sys.executable, "-m", "heedful", "align", "--from", "en", "--to", "fr"]
    found = run([*command, "-i", data / "alignments/enfr.src-tgt"]).output.split("\n")[:-1]
    gold, news = list(read_lines(data / "alignments/enfr.gold")), list(read_lines(data / "wmt/newstest2014.en-de.en"))
    results = {
        "first 100 (development)": error_rate(found[:100], gold[:100]),
        "other 347 (test)": error_rate(found[100:], gold[100:]),
        "percent more time with links": {"beam 4": cost(news[::20], 4), "greedy": cost(news[::8], 1)},
    }
    print(results)
    save("alignment", {"machine": machine("heedful")} | results)


if __name__ == "__main__":
    main()
