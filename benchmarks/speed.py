"""Heedful beside CTranslate2 int8: speed, memory and start-up. Run nothing else meanwhile.

CTranslate2's settings are searched on newstest2013. Then it takes turns on newstest2014 en-de with Heedful under
`--exact --raw` and with its defaults, each run in a process of its own. The time covers cutting into tokens,
translating and joining, but not loading.
"""

import argparse
import json
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from common import WMT_HELP, Finished, in_turns, machine, run, save

from heedful.core.machine import available_threads
from heedful.formats.lines import read_lines

HERE = Path(__file__).parent
HEEDFUL = [Path(sys.executable).parent / "heedful", "translate", "--to", "de"]
CORES = available_threads()
MODES = {
    "batch, beam 4": {"beam": 4, "single": False},
    "batch, greedy": {"beam": 1, "single": False},
    "one sentence, beam 4": {"beam": 4, "single": True},
    "one sentence, greedy": {"beam": 1, "single": True},
}
WAYS = {"exact, raw": {"exact": True, "raw": True}, "default": {}}
ONLY_AVX2 = {
    "HEEDFUL_KERNELS": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
Settings = dict[str, Any]


def rate(finished: Finished) -> float:
    report = json.loads(finished.output)
    return report["tokens"] / report["seconds"]


class Bench:
    def __init__(self, work: Path, model: str, environment: dict[str, str], earlier: Path | None) -> None:
        self.work, self.environment, self.earlier = work, environment, earlier
        is_t5 = model == "t5-small"
        self.ways = WAYS if is_t5 else {"exact, raw": WAYS["exact, raw"]}  # random weights would fail every check
        self.our_model = "google-t5/t5-small" if is_t5 else str(work / model)
        self.job = {
            "model": str(work / f"{model}.ct2"),
            "pieces": str(work / "spiece.model"),
            "prefix": "translate English to German: " if is_t5 else "",
            "length": None if is_t5 else 32,
            "warm_up": True,
        }

    def file_of(self, lines: list[str]) -> str:
        path = self.work / "input.txt"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
        return str(path)

    def peer(self, settings: Settings, lines: list[str], patience: float = 3600) -> Finished:
        job = json.dumps(self.job | settings | {"input": self.file_of(lines)})
        return run([sys.executable, HERE / "speed_peer.py", job], self.environment | settings["environment"], patience)

    def ours(self, mode: Settings, options: Settings, environment: dict[str, str], lines: list[str]) -> Finished:
        options = options | {"beam": mode["beam"], "max_length": self.job["length"]}
        job = mode | {"model": self.our_model, "target": "de", "options": options, "input": self.file_of(lines)}
        return run([sys.executable, HERE / "speed_ours.py", json.dumps(job)], self.environment | environment)

    def tune_peer(self, mode: Settings, lines: list[str]) -> tuple[Settings, list[Settings]]:
        """Changes one setting at a time, and keeps each change that helps."""
        by_workers, by_threads = {"workers": CORES, "threads": 1}, {"workers": 1, "threads": CORES}
        if mode["single"]:
            first, changes = by_threads | {"batch": 1}, [{"threads": 1}]
        else:
            sizes = (8, 32) if mode["beam"] > 1 else (16, 64, 128)
            first = by_workers | {"batch": 16 if mode["beam"] > 1 else 32}
            changes = [*({"batch": size} for size in sizes), by_threads]
        changes.append({"environment": {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"}})
        changes.append({"environment": {"CT2_USE_MKL": "0"}})
        if mode["single"]:
            changes.append({"threads": CORES, "environment": {"OMP_PROC_BIND": "true", "OMP_WAIT_POLICY": "ACTIVE"}})
        best, best_rate, patience, tried = mode | first | {"environment": {}}, 0.0, 600.0, []
        for change in [{}, *changes]:
            finished = self.peer(best | change, lines, patience)
            measured = rate(finished) if finished.output else 0
            tried.append(best | change | {"tokens_per_second": round(measured) or "abandoned as slower"})
            if measured > best_rate:
                best, best_rate, patience = best | change, measured, 1.25 * finished.seconds
        return best, tried

    def compare(self, mode: Settings, tuning: list[str], lines: list[str], rounds: int) -> Settings:
        best, tried = self.tune_peer(mode, tuning)
        ways = {name: partial(self.ours, mode, options, {}) for name, options in self.ways.items()}
        if self.earlier:
            own = {"PYTHONPATH": str(self.earlier), "HEEDFUL_CACHE": str(self.work / "cache")}
            ways = {"default": ways["default"], "earlier": partial(self.ours, mode, {}, own)}
        for way in ways.values():
            way(lines[:1])  # packs the weights, as the peer's converter did
        contenders = [partial(way, lines) for way in ways.values()] + [partial(self.peer, best, lines)]
        runs = dict(zip([*ways, "ctranslate2"], in_turns(rounds, *contenders), strict=True))
        speed = {name: statistics.median(map(rate, each)) for name, each in runs.items()}
        return {
            "lines": len(lines),
            "ratio": {name: round(speed[name] / speed["ctranslate2"], 2) for name in ways},
            "tokens_per_second": {name: [round(rate(one)) for one in each] for name, each in runs.items()},
            "megabytes": {name: round(max(one.peak_megabytes for one in each)) for name, each in runs.items()},
            "ctranslate2_settings": best,
            "ctranslate2_tried": tried,
        }

    def start_up(self) -> Settings:
        text = "The animal didn't cross the street because it was too tired."
        settings = MODES["one sentence, beam 4"] | {"workers": 1, "batch": 1, "warm_up": False, "environment": {}}
        ours, *peers = in_turns(
            15,
            lambda: run([*HEEDFUL, text], self.environment),
            lambda: self.peer(settings | {"threads": CORES}, [text]),
            lambda: self.peer(settings | {"threads": 1}, [text]),
        )
        seconds = [round(statistics.median(each.seconds for each in runs), 3) for runs in (ours, *peers)]
        return {"heedful": seconds[0], "ctranslate2": min(seconds[1:])}

    def memory_by_length(self, lines: list[str]) -> Settings:
        def peak(count: int) -> int:
            path = self.file_of((lines * (count // len(lines) + 1))[:count])
            return round(run([*HEEDFUL, "--raw", "--beam", 1, "-i", path, "-o", self.work / "out"]).peak_megabytes)

        return {count: peak(count) for count in (3_000, 30_000)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    parser.add_argument("--model", choices=["t5-small", "base"], default="t5-small", help="base: the paper's, random")
    parser.add_argument("--every", type=int, default=5, help="time every Nth line (single sentences: every 10Nth)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="hold both to AVX2")
    parser.add_argument("--long-input", action="store_true", help="only our memory, for 3,000 and 30,000 lines, greedy")
    parser.add_argument("--start-up", action="store_true", help="only the time to the first translation")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--earlier", type=Path, help="another release's built src, to time in place of --exact --raw")
    parser.add_argument("--tune-every", type=int, default=1, help="search CTranslate2's settings on fewer lines")
    arguments = parser.parse_args()
    tuning, test = (list(read_lines(arguments.data / f"newstest{year}.en-de.en")) for year in (2013, 2014))
    results = {"machine": machine("heedful", "ctranslate2"), "command": sys.argv[2:]}

    def note(name: str, figures: Settings) -> None:
        results[name] = figures
        print(name, {key: value for key, value in figures.items() if key != "ctranslate2_tried"}, flush=True)

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.model, ONLY_AVX2 if arguments.avx2 else {}, arguments.earlier)
        if arguments.long_input:
            run([*HEEDFUL, "Hello."])
            note("peak megabytes by input lines", bench.memory_by_length(test))
            return save("long_input", results)
        run([sys.executable, HERE / "speed_models.py", folder, arguments.model])
        if arguments.start_up:
            run([*HEEDFUL, "Hello."])
            note("seconds to the first translation", bench.start_up())
            return save("start_up", results)
        for name in arguments.modes:
            mode = MODES[name]
            thinning = 10 if mode["single"] else 1
            tuning_lines = tuning[:: (200 if mode["single"] else 5 if mode["beam"] == 1 else 15)][
                :: arguments.tune_every
            ]
            note(name, bench.compare(mode, tuning_lines, test[:: arguments.every * thinning], arguments.rounds))
    save(f"speed_{arguments.model}{'_avx2' if arguments.avx2 else ''}", results)


if __name__ == "__main__":
    main()
