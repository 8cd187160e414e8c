"""What careful translation costs and changes, and real documents through it. Run nothing else meanwhile."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import polib
from common import machine, run, save
from sacrebleu import corpus_chrf

from heedful import Translator
from heedful.formats.lines import read_lines
from heedful.text.placeholders import same_placeholders

DATA_HELP = """a folder with wmt/ (as for speed.py) and formats/po/transmission_de.po (po/de.po from
https://github.com/transmission/transmission)"""
TURN = 190  # lines


def news(data: Path, every: int, rounds: int) -> dict[str, Any]:
    lines, references = (list(read_lines(data / f"wmt/newstest2014.en-de.{side}"))[::every] for side in ("en", "de"))
    translator, ratios = Translator.load(target="de"), []
    translator.translate(lines[:20])
    for _ in range(rounds):  # in short turns, since a shared machine's speed drifts
        seconds, results = Counter(), {True: [], False: []}
        for turn, first in enumerate(range(0, len(lines), TURN)):
            for raw in (turn % 2 == 0, turn % 2 == 1):
                start = time.perf_counter()
                results[raw] += translator.translate(lines[first : first + TURN], raw=raw)
                seconds[raw] += time.perf_counter() - start
        ratios.append(round(100 * (seconds[False] / seconds[True] - 1), 1))
    chrf = {raw: corpus_chrf([result.text for result in each], [references]).score for raw, each in results.items()}
    kinds = Counter(kind for result in results[False] for kind in {warning.kind for warning in result.warnings})
    return {
        "lines": len(lines),
        "chrf": {"raw": round(chrf[True], 2), "default": round(chrf[False], 2)},
        "percent_more_time": statistics.median(ratios),
        "each_round": ratios,
        "percent_of_lines_warned": {kind: round(100 * count / len(lines), 1) for kind, count in kinds.items()},
    }


def catalogue(data: Path, work: Path) -> dict[str, Any]:
    blanked = polib.pofile(str(data / "formats/po/transmission_de.po"))
    for entry in blanked:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    blanked.save(str(work / "in.po"))
    result = Translator.load(target="de").translate_file(work / "in.po", work / "out.po")
    pairs = [
        pair
        for entry in polib.pofile(str(work / "out.po"))
        if not entry.obsolete
        for pair in zip(
            [entry.msgid, entry.msgid_plural], [*entry.msgstr_plural.values()] or [entry.msgstr], strict=False
        )
    ]
    check = subprocess.run(
        ["msgfmt", "--check", "--use-fuzzy", "-o", work / "out.mo", work / "out.po"], capture_output=True
    )
    return {
        "strings": len(pairs),
        "with_placeholders": sum(bool(re.search("[{%]", source)) for source, _ in pairs),
        "placeholders_broken": sum(not same_placeholders(*pair) for pair in pairs),
        "msgfmt_status": check.returncode,
        "warnings": Counter(warning.kind for warning in result.warnings),
    }


def growth(data: Path, work: Path) -> dict[str, Any]:
    lines, results = list(read_lines(data / "wmt/newstest2014.en-de.en")), {}
    for megabytes in (1, 10):
        with (work / "page.html").open("w", encoding="utf-8") as file:
            for number in range(10**9):  # numbered, so that no segment repeats
                file.write(
                    f'<p class="item"><a href="/news/{number}">Item {number}</a>: {lines[number % len(lines)]}</p>\n'
                )
                if file.tell() > megabytes * 1e6:
                    break
        done = run([sys.executable, Path(__file__).with_name("echo.py"), work / "page.html"])
        results[f"{megabytes} MB"] = {
            "cpu_seconds": round(float(done.output), 1),
            "peak_megabytes": round(done.peak_megabytes),
        }
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("job", choices=["news", "catalogue", "growth"])
    parser.add_argument("--every", type=int, default=4, help="news: use every Nth line")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if arguments.job == "news":
            results = news(arguments.data, arguments.every, arguments.rounds)
        else:
            results = {"catalogue": catalogue, "growth": growth}[arguments.job](arguments.data, Path(work))
    print(json.dumps(results))
    save(f"documents_{arguments.job}", {"machine": machine("heedful")} | results)


if __name__ == "__main__":
    main()
