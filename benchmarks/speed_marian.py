"""Heedful beside native Marian on Mozilla's models: speed, memory, chrF and start-up. Run nothing else meanwhile.

Marian's workers and batch size are searched first, on other text. Then the two take turns, each run in a process of
its own. The time covers cutting into tokens, translating and joining, but not loading.
"""

import argparse
import json
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from common import Finished, in_turns, machine, run, save

from heedful.core.machine import available_threads

HERE = Path(__file__).parent
CORES = available_threads()
PARTS = ("tiny", "base-memory", "start-up")
LENGTH = 28  # tokens on each side, with the end, for random weights: about FLORES's mean
DATA_HELP = """a folder with flores/devtest.en and devtest.pt (FLORES-200) and flores/tico19.en (TICO-19), from
https://github.com/Helsinki-NLP/OPUS-MT-testsets"""
Figures = dict[str, Any]


def report(finished: Finished) -> Figures:
    return json.loads(finished.output)


def lines_of(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work

    def file_of(self, lines: list[str]) -> Path:
        path = self.work / "input.txt"
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return path

    def peer(self, model: Path, flags: list[str], lines: list[str]) -> Finished:
        script = [self.options.python, HERE / "marian_peer.py", self.options.library]
        return run([*script, model, "--input", self.file_of(lines), *flags])

    def ours(self, model: Path, single: bool, options: Figures, lines: list[str]) -> Finished:
        job = {"model": str(model), "target": "pt", "single": single, "options": options}
        return run([sys.executable, HERE / "speed_ours.py", json.dumps(job | {"input": str(self.file_of(lines))})])

    def tune_peer(self, model: Path, single: bool, flags: list[str], lines: list[str]) -> dict[str, float]:
        """Seconds by settings. Marian gives a sentence to one worker, so more cannot help a single one."""
        if single:
            choices = [f"--one-by-one --precision={name}" for name in ("int8shiftAlphaAll", "int8Alpha")]
        else:
            choices = [f"--workers={CORES} --batch-words={words}" for words in (256, 384, 512, 1024)]
        return {each: report(self.peer(model, flags + each.split(), lines))["seconds"] for each in choices}

    def compare(
        self, model: Path, single: bool, tuning: list[str], lines: list[str], references: list[str] | None = None
    ) -> Figures:
        """Without references the weights are random, and the length limit ends each sentence."""
        flags = [] if references else ["--length-factor=1"]
        options = {} if references else {"raw": True, "max_length": LENGTH}
        tried = self.tune_peer(model, single, flags, tuning)
        best = min(tried, key=tried.__getitem__)
        self.ours(model, single, options, lines[:1])  # packs the weights
        contenders = {
            "heedful": partial(self.ours, model, single, options, lines),
            "marian": partial(self.peer, model, flags + best.split(), lines),
        }
        runs = dict(zip(contenders, in_turns(self.options.rounds, *contenders.values()), strict=True))
        seconds = {name: [report(one)["seconds"] for one in each] for name, each in runs.items()}
        tokens = {name: report(each[0])["tokens"] for name, each in runs.items()}
        figures = {
            "lines": len(lines),
            "ratio": round(statistics.median(seconds["marian"]) / statistics.median(seconds["heedful"]), 2),
            "tokens": tokens,
            "tokens_per_second": {name: [round(tokens[name] / one) for one in each] for name, each in seconds.items()},
            "megabytes": {name: round(max(one.peak_megabytes for one in each)) for name, each in runs.items()},
            "marian_settings": best,
            "marian_tried": {name: round(each, 2) for name, each in tried.items()},
        }
        if references:
            figures["chrf"] = {
                name: self.chrf(report(each[0])["translations"], references) for name, each in runs.items()
            }
        return figures

    def chrf(self, written: list[str], references: list[str]) -> float:
        """In a child, since what this process imports would count in its later children's memory."""
        expected = self.file_of(references).replace(self.work / "references.txt")
        command = [sys.executable, "-m", "sacrebleu", expected, "-i", self.file_of(written), "-m", "chrf", "-b", "-w2"]
        return float(run(command).output)

    def start_up(self) -> Figures:
        text, model = "The animal didn't cross the street because it was too tired.", self.options.model
        command = [sys.executable, "-m", "heedful", "translate", "--to", "pt", text]
        ours = partial(run, command, {"HEEDFUL_MODELS": str(model.parent)})
        ours()
        turns = in_turns(5 * self.options.rounds, ours, partial(self.peer, model, ["--cold"], [text]))
        runs = dict(zip(("heedful", "marian"), turns, strict=True))
        return {
            "seconds": {name: round(statistics.median(one.seconds for one in each), 3) for name, each in runs.items()},
            "megabytes": {name: round(max(one.peak_megabytes for one in each)) for name, each in runs.items()},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument(
        "model", type=Path, help="the folder en-pt of Mozilla's tiny model, as tests/firefox.py gets it"
    )
    parser.add_argument("python", help="a Python 3.10")
    parser.add_argument("library", help="_bergamot*.so: see marian_peer.py")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--every", type=int, default=1, help="take every Nth line, for a quick look")
    options = parser.parse_args()
    tuning, test, references = (
        lines_of(options.data / "flores" / name)[:: options.every] for name in ("tico19.en", "devtest.en", "devtest.pt")
    )
    results = {"machine": machine("heedful"), "rounds": options.rounds}

    def note(name: str, figures: Figures) -> None:
        results[name] = figures
        print(name, figures, flush=True)

    with tempfile.TemporaryDirectory() as folder:
        bench, tiny, wide = Bench(options, Path(folder)), options.model, Path(folder, "en-pt")
        if "tiny" in options.parts:
            note("tiny, batch", bench.compare(tiny, False, tuning[::6], test, references))
            note("tiny, one sentence", bench.compare(tiny, True, tuning[::50], test[::5], references[::5]))
        if "base-memory" in options.parts:
            maker = [sys.executable, HERE / "speed_random.py", tiny, wide, LENGTH, bench.file_of(test)]
            even = json.loads(run(maker).output)
            note("base-memory, batch", bench.compare(wide, False, even[1::3], even))
            note("base-memory, one sentence", bench.compare(wide, True, even[1::20], even[::6]))
        if "start-up" in options.parts:
            note("start-up", bench.start_up())
    if options.every == 1:
        save("_".join(["speed_marian", *([] if options.parts == PARTS else options.parts)]), results)


if __name__ == "__main__":
    main()
