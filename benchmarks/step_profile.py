"""Where a target token's time goes on the default path, and how far that is from the arithmetic limit.

All is CPU time on one thread. Python's part is what lies outside our kernels. It includes SentencePiece and CLD2, which
release the GIL too, and are therefore also shown apart. A recorded step cannot be timed from outside, so the kernels'
parts come from taking the same sentences through the same kernels one call at a time. The limit is the time for their
multiply-adds, with no zero skipped, at the linear kernel's best rate.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pycld2
from common import machine, save
from sentencepiece import SentencePieceProcessor

from heedful import Translator
from heedful.decoding.batch import Batch
from heedful.engine import backend
from heedful.engine._kernels import Activation, Cpu, GreedyBatch, Write
from heedful.engine.packing import as_matrix, pack_matrix
from heedful.formats.lines import read_lines

PARTS = {"linear": "linear", "attention": "attention", "store": "attention", "recur": "the rest", "norm": "the rest"}
PARTS |= dict.fromkeys(["embed", "scale", "place"], "the rest")
PARTS |= dict.fromkeys(["top_k", "screened_top_k", "shortlisted_top_k"], "output layer")
LIBRARY_CALLS = [(SentencePieceProcessor, "encode"), (SentencePieceProcessor, "decode"), (pycld2, "detect")]
counts = Counter[str]()


def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        start = time.thread_time()
        result = function(*arguments, **keywords)
        counts[part] += time.thread_time() - start
        return result

    return call


def multiply_adds_per_second() -> float:
    """On a matrix that stays in the caches."""
    cpu, random = Cpu(backend.chosen_instruction_set(), 1), np.random.default_rng(0)
    matrix = as_matrix(pack_matrix(random.standard_normal((512, 512)), None, "int8"))
    x, out, tries = random.standard_normal((96, 512), np.float32), np.empty((96, 512), np.float32), []
    for _ in range(200):
        start = time.perf_counter()
        cpu.linear(x, matrix, out, Activation.none, Write.set)
        tries.append(time.perf_counter() - start)
    return x.size * 512 / min(tries)


def count_multiply_adds(translator: Translator, work: Callable[[], int]) -> None:
    engine = translator.router.models[0].backend
    for linear in engine.parts.linears:
        size, kernel = int(engine.parts.packed[f"{linear.name}.shape"].prod()), linear.kernel
        linear.kernel = lambda x, *rest, size=size, kernel=kernel: counts.update(sums=len(x) * size) or kernel(x, *rest)

    def rank(cpu: Cpu, x: Any, shortlist: Any, choices: Any, *rest: Any, kernel: Any = Cpu.shortlisted_top_k) -> None:
        counts["sums"] += x.shape[1] * sum(len(each.ids) for each in choices)
        kernel(cpu, x, shortlist, choices, *rest)

    with patch.object(Cpu, "shortlisted_top_k", rank):
        work()


def profile(model: Path, warm_up: list[str], calls: list[list[str]], rate: float) -> dict[str, float]:
    """Microseconds for each target token."""
    translator = Translator.load(model, source="en", target="pt", threads=1)
    translator.translate(warm_up)

    def work() -> int:
        counts.clear()
        results = timed("all", lambda: [result for texts in calls for result in translator.translate(texts)])()
        return sum(sentence.tokens for result in results for sentence in result.sentences)

    tokens = work()
    native = counts["native"] + sum(counts[part] for part in set(PARTS.values()))
    seconds = {"all": counts["all"], "native": native, "Python": counts["all"] - native}
    seconds["Python, in the batch and the engine"] = counts["batch"] - native
    with ExitStack() as patches:
        for owner, name in LIBRARY_CALLS:
            patches.enter_context(patch.object(owner, name, timed("libraries", getattr(owner, name))))
        work()
        seconds["Python, in SentencePiece and CLD2"] = counts["libraries"]
    with patch.object(backend.Engine, "greedy_decoder", lambda *_: None):
        work()
        seconds |= {f"one call at a time: {part}": counts[part] for part in PARTS.values()}
        seconds["one call at a time: Python"] = counts["all"] - sum(counts[part] for part in set(PARTS.values()))
        count_multiply_adds(translator, work)
    seconds["arithmetic limit"] = counts["sums"] / rate
    return {name: round(1e6 * each / tokens, 1) for name, each in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="English, a sentence to a line: see speed_marian.py")
    parser.add_argument("model", type=Path, help="the folder of Mozilla's tiny en-pt")
    options = parser.parse_args()
    lines, rate = list(read_lines(options.text)), multiply_adds_per_second()
    for name, part in PARTS.items():
        setattr(Cpu, name, timed(part, getattr(Cpu, name)))
    GreedyBatch.advance, Batch.step = timed("native", GreedyBatch.advance), timed("batch", Batch.step)
    results = {
        "machine": machine("heedful"),
        "billion multiply-adds a second": round(rate / 1e9),
        "batch": profile(options.model, lines[1::8], [lines[::2]], rate),
        "one sentence": profile(options.model, lines[1::8], [[line] for line in lines[::10]], rate),
    }
    print(*results.items(), sep="\n")
    save("step_profile", results)


if __name__ == "__main__":
    main()
