"""What a translation memory gains and costs: the figures of docs/memory.md.

    python benchmarks/memory.py DATA [dev] [gain] [other] [t5] [speed] [scale]

The en-pt model must be installed. `dev` is the only part that settings may be chosen by. `speed` and `scale` are timed.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common import RESULTS, machine, run, save
from memory_data import Split, entries, invented, split, write_tmx

from heedful import Translator
from heedful.text.bitext import Unit

DATA_HELP = (
    "a folder with formats/mo/{gimp,inkscape}_pt_BR.mo, from Debian's gimp-data and inkscape, and with "
    "flores/{devtest,tico19}.{en,pt}: FLORES and TICO-19 from https://github.com/Helsinki-NLP/OPUS-MT-testsets"
)
GERMAN = Path("/usr/share/locale/de/LC_MESSAGES/gtk30-properties.mo")  # from Debian's libgtk-3-common

# In a new process: opens a memory by translating one of its entries, and then looks up the lines of a file.
OPENING = """
import json, sys, time
from heedful import Translator
start, cpu = time.perf_counter(), time.process_time()
translator = Translator.load(source="en", target="pt", memory=sys.argv[1])
assert translator.translate([sys.argv[2]])[0].sentences[0].origin == "memory"
opened = [time.perf_counter() - start, time.process_time() - cpu]
memory, texts = translator.guide({}).given().memory, open(sys.argv[3], encoding="utf-8").read().splitlines()
start = time.process_time()
found = [memory.near(text) for text in texts]
print(json.dumps([*opened, (time.process_time() - start) / len(texts), sum(map(bool, found)) / len(texts)]))
"""


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.inkscape = split(options.data / "formats/mo/inkscape_pt_BR.mo", "pt", dev=600, test=800)
        self.gimp = split(options.data / "formats/mo/gimp_pt_BR.mo", "pt", dev=0, test=400)

    def translator(self, memory: Any = None) -> Translator:
        return Translator.load(source="en", target="pt", threads=self.options.threads, memory=memory)

    def lines(self, name: str) -> list[Unit]:
        sides = [(self.options.data / "flores" / f"{name}.{code}").read_text("utf-8") for code in ("en", "pt")]
        return list(map(Unit, *map(str.splitlines, sides)))

    def compared(self, memory: Sequence[Unit], wanted: Sequence[Unit], translator: Translator | None = None) -> Any:
        from sacrebleu.metrics import CHRF

        translator, texts = translator or self.translator(), [unit.source for unit in wanted]
        alone, helped = translator.translate(texts), translator.translate(texts, memory=memory)
        origins = [{sentence.origin for sentence in each.sentences} for each in helped]

        def scores(places: Sequence[int]) -> list[float]:
            references = [[wanted[n].target for n in places]]
            return [
                round(CHRF().corpus_score([side[n].text for n in places], references).score, 2)
                for side in (alone, helped)
            ]

        return {
            "entries": len(memory),
            "texts": len(texts),
            "chrF alone and with the memory": scores(range(len(texts))),
            "the same where nothing was carried over": scores(
                [n for n, each in enumerate(origins) if "memory" not in each]
            ),
            "warnings": [sum(len(each.warnings) for each in side) for side in (alone, helped)],
            "origins": Counter(sentence.origin for each in helped for sentence in each.sentences),
        }

    def dev(self) -> Any:
        return self.compared(self.inkscape.memory, self.inkscape.dev)

    def gain(self) -> Any:
        catalogues: dict[str, Split] = {"GIMP": self.gimp, "Inkscape": self.inkscape}
        return {name: self.compared(each.memory, each.test) for name, each in catalogues.items()}

    def other(self) -> Any:
        medicine = self.lines("tico19")
        return {
            "GIMP with TICO-19": self.compared(medicine, self.gimp.test),
            "Inkscape with TICO-19": self.compared(medicine, self.inkscape.test),
            "FLORES with Inkscape": self.compared(self.inkscape.memory, self.lines("devtest")),
        }

    def t5(self) -> Any:
        german = split(self.options.german, "de", dev=0, test=200)
        translator = Translator.load("google-t5/t5-small", source="en", target="de", threads=self.options.threads)
        return self.compared(german.memory, german.test, translator)

    def speed(self) -> Any:
        """Each round has a new translator, so only what is on disk carries over."""
        path = write_tmx(self.folder / "10000.tmx", (self.inkscape.memory + self.gimp.memory)[:10_000], "pt")

        def seconds(texts: Sequence[str], memory: Path | None) -> tuple[float, float]:
            translator, start, cpu = self.translator(memory), time.perf_counter(), time.process_time()
            translator.translate(texts)
            return time.perf_counter() - start, time.process_time() - cpu

        seconds(["Open a new layer"], None)
        results: dict[str, Any] = {"first use, seconds and CPU seconds": seconds(["Open a new layer at once"], path)}
        for name, units in [("Inkscape", self.inkscape.dev + self.inkscape.test), ("FLORES", self.lines("devtest"))]:
            texts = [unit.source for unit in units]
            rounds = [[seconds(texts, memory) for memory in (None, path)] for _ in range(self.options.rounds)]
            for clock, unit in enumerate(["second", "CPU second"]):
                rates = [round(len(texts) / min(each[side][clock] for each in rounds)) for side in (0, 1)]
                results[f"{name}: texts a {unit}, without and with"] = rates
        return results

    def scale(self) -> Any:
        real = (
            self.lines("devtest") + self.lines("tico19") + entries(self.options.data / "formats/mo/gimp_pt_BR.mo", "pt")
        )
        path = write_tmx(self.folder / "large.tmx", invented(real, self.options.entries), "pt")
        known = next(unit.source for unit in invented(real, 100) if "\n" not in unit.source)
        changed = (unit.source.rsplit(" ", 1)[0] + " anew\n" for unit in invented(real, 500))
        (queries := self.folder / "queries.txt").write_text("".join(changed), "utf-8")
        first, second = (run([sys.executable, "-c", OPENING, path, known, queries]) for _ in range(2))
        built, opened = json.loads(first.output), json.loads(second.output)
        return {
            "entries": self.options.entries,
            "TMX, MB": path.stat().st_size // 10**6,
            "index, MB": max(each.stat().st_size for each in self.folder.rglob("*.index")) // 10**6,
            "indexing: seconds, CPU seconds, peak MB": [*built[:2], first.peak_megabytes],
            "opening: seconds, CPU seconds, peak MB": [*opened[:2], second.peak_megabytes],
            "near matches: CPU ms for a sentence, and the share that has some": [1000 * opened[2], opened[3]],
        }


def main() -> None:
    parts = ["scale", "speed", "dev", "gain", "other", "t5"]  # a child's peak memory starts at its parent's
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("parts", nargs="*", choices=[[], *parts], help="default: all")
    parser.add_argument("--german", type=Path, default=GERMAN, help="a German catalogue, for t5-small")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--entries", type=int, default=1_000_000)
    options, stored = parser.parse_args(), RESULTS / "memory.json"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HEEDFUL_CACHE"] = folder
        bench = Bench(options, Path(folder))
        for part in (each for each in parts if each in (options.parts or parts)):
            print(part, json.dumps(found := getattr(bench, part)(), indent=1), flush=True)
            save(
                "memory",
                (json.loads(stored.read_text()) if stored.exists() else {}) | {part: found, "machine": machine()},
            )


if __name__ == "__main__":
    main()
