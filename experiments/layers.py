import os
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from statistics import median

import torch
from torch import Tensor, nn
from torch.profiler import ProfilerActivity, profile

from experiments.ledger import Ledger, Result, Settings, experiment
from heedful.cli.terminal import with_progress
from heedful.nn import MultiHeadAttention
from heedful.nn.later_attention import LinearAttention, WindowAttention

D_K, KERNEL, WINDOW = 64, 3, 64
LENGTHS, WIDTHS = [2**n for n in range(4, 14)], [2**n for n in range(6, 12)]
FIXED_WIDTHS, FIXED_LENGTH = [128, 512], 512
LEAST_SECONDS = 0.05  # a quick layer is called again until one timing has lasted this long


class Convolution(nn.Conv1d):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.mT).mT


LAYERS: dict[str, Callable[[int], nn.Module]] = {
    "self-attention": lambda d: MultiHeadAttention(d, d // D_K),
    "LSTM": lambda d: nn.LSTM(d, d, batch_first=True),
    "convolution": lambda d: Convolution(d, d, KERNEL, padding="same"),
    "windowed attention": lambda d: WindowAttention(d, d // D_K, window=WINDOW),
    "linear attention": lambda d: LinearAttention(d, d // D_K),
}


def peak_bytes(layer: nn.Module, x: Tensor) -> int:
    """The most that a call holds at once, beyond its input and the weights."""
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler reports each start and stop
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        layer(x)
    events = [event for event in profiler.profiler.kineto_results.events() if event.name() == "[memory]"]
    return max(accumulate(event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())))


def seconds(layer: nn.Module, x: Tensor, least: float) -> float:
    began, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() - began < least:
        layer(x)
        calls += 1
    return (time.perf_counter() - began) / calls


@torch.no_grad()
def measure(settings: Settings, _: Path) -> Result:
    torch.manual_seed(settings["seed"])
    result = {name: {"seconds": [], "megabytes": []} for name in LAYERS}
    for length, width in with_progress(settings["shapes"], "Timing", len(settings["shapes"])):
        x, layers = torch.randn(1, length, width), {name: build(width).eval() for name, build in LAYERS.items()}
        for name, layer in layers.items():  # this also warms them up
            result[name]["megabytes"].append(peak_bytes(layer, x) / 1e6)
        rounds = [  # in turns, since a host's speed drifts
            {name: seconds(layer, x, settings["least_seconds"]) for name, layer in layers.items()}
            for _ in range(settings["rounds"])
        ]
        for name in layers:
            result[name]["seconds"].append(median(each[name] for each in rounds))
    return result


@experiment
def main(ledger: Ledger) -> None:
    """Table 1: one layer's time and memory against length and width. Leave the machine idle. It needs 5 GB."""
    sweeps = {f"width {width}": [(length, width) for length in LENGTHS] for width in FIXED_WIDTHS}
    sweeps[f"length {FIXED_LENGTH}"] = [(FIXED_LENGTH, width) for width in WIDTHS]
    count, rounds, least = (2, 1, 0.0) if ledger.smoke else (None, 5, LEAST_SECONDS)
    shared = {"rounds": rounds, "least_seconds": least, "seed": 1, "d_k": D_K, "kernel": KERNEL, "window": WINDOW}
    ledger.results({name: {"shapes": shapes[:count]} | shared for name, shapes in sweeps.items()}, measure)
