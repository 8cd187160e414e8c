"""Where translating spends its time, and how far that is from this machine's limits. Run nothing else meanwhile.

The arithmetic limit is the linear kernel's own rate on a matrix that stays in the caches. The memory limit is the rate
at which it reads weights that cannot stay there. Each is the best of several tries, before and after the translating.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from common import WMT_HELP, machine, save
from speed import CORES, MODES, WAYS

from heedful import Translator
from heedful.engine import backend
from heedful.engine._kernels import Activation, Cpu, Write
from heedful.engine.packing import as_matrix, pack_matrix
from heedful.formats.lines import read_lines

PARTS = {"linear": "linear", "attention": "attention", "store": "attention", "norm": "norm"}
PARTS |= {"top_k": "output layer", "screened_top_k": "output layer"}


def limits() -> dict[str, float]:
    cpu, random = Cpu(backend.chosen_instruction_set(), CORES), np.random.default_rng(0)
    packed = pack_matrix(random.standard_normal((2048, 512)), None, "int8")

    def weights_per_second(rows: int, copies: int, calls: int) -> float:
        matrices = [as_matrix({name: array.copy() for name, array in packed.items()}) for _ in range(copies)]
        x, out, tries = random.standard_normal((rows, 512), np.float32), np.empty((rows, 2048), np.float32), []
        for _ in range(20):
            start = time.perf_counter()
            for matrix in matrices * calls:
                cpu.linear(x, matrix, out, Activation.none, Write.set)
            tries.append(time.perf_counter() - start)
        return copies * calls * packed["panels"].size / min(tries)

    return {"multiply_adds": 192 * weights_per_second(192, 1, 30), "bytes": weights_per_second(1, 400, 1)}


class Stopwatch:
    """Stands in for the kernels, and counts their time and what a plain implementation would have to do."""

    def __init__(self, *arguments: Any) -> None:
        self.cpu, self.sizes, self.counts = Cpu(*arguments), dict[Any, int](), Counter[str]()

    def __getattr__(self, name: str) -> Callable[..., None]:
        kernel, counts = getattr(self.cpu, name), self.counts

        def timed(x: Any, other: Any, *rest: Any) -> None:
            start = time.perf_counter()
            kernel(x, other, *rest)
            counts[PARTS[name]] += time.perf_counter() - start
            if PARTS[name] in ("linear", "output layer"):
                counts["multiply_adds"] += len(x) * self.sizes[other]
                counts["bytes"] += self.sizes[other]

        setattr(self, name, timed)
        return timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    lines, before = list(read_lines(parser.parse_args().data / "newstest2014.en-de.en")), limits()
    with patch.object(backend, "Cpu", Stopwatch):
        translator = Translator.load(target="de")
    engine, measured = translator.router.models[0].backend, {}
    watch, shapes = engine.cpu, engine.parts.packed
    watch.sizes |= {each.matrix: int(shapes[f"{each.name}.shape"].prod()) for each in engine.parts.linears}
    translator.translate(lines[:20])
    for name, mode in MODES.items():
        for way, options in WAYS.items():
            watch.counts.clear()
            start = time.perf_counter()
            for texts in [[line] for line in lines[::50]] if mode["single"] else [lines[::5]]:
                translator.translate(texts, beam=mode["beam"], **options)
            measured[f"{name}; {way}"] = time.perf_counter() - start, dict(watch.counts)

    best = {name: max(rate, before[name]) for name, rate in limits().items()}
    results = {"machine": machine("heedful"), "billions_per_second": {n: round(r / 1e9) for n, r in best.items()}}
    for name, (seconds, counts) in measured.items():
        shares = {part: counts[part] / seconds for part in PARTS.values()}
        shares["Python"] = 1 - sum(shares.values())
        shares |= {f"{work} at the limit": counts[work] / rate / seconds for work, rate in best.items()}
        results[name] = {"seconds": round(seconds, 1)} | {part: round(100 * share) for part, share in shares.items()}
    print(*results.items(), sep="\n")
    save("step_profile", results)


if __name__ == "__main__":
    main()
