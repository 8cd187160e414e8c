"""What the benchmarks share: the machine's description, the data, and child processes that are measured."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from heedful.core.machine import available_threads

os.environ["HEEDFUL_REGISTRY"] = "none"  # a figure must not depend on what Mozilla offers today

RESULTS = Path(__file__).parent / "results"
WMT_HELP = (
    "a folder with newstest2013.en-de.en, newstest2014.en-de.de and so on: the WMT news test sets as plain text, "
    "from https://github.com/Helsinki-NLP/OPUS-MT-testsets"
)


def machine(*packages: str) -> dict[str, Any]:
    linux = Path("/proc/cpuinfo")
    lines = linux.read_text().splitlines() if linux.exists() else []
    fields = dict(map(str.strip, line.split(":", 1)) for line in lines if ":" in line)
    flags = fields.get("flags", "").split()
    return {
        "cpu": f"{fields.get('model name', platform.machine())}, family {fields.get('cpu family', 'unknown')}",
        "flags": [flag for flag in ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "amx_int8") if flag in flags],
        "cores": available_threads(),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in packages},
    }


def save(name: str, results: Mapping[str, Any]) -> None:
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n")


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_megabytes: float


def run(command: Sequence[Any], environment: Mapping[str, str] | None = None, patience: float = 86_400) -> Finished:
    """A child that outlasts `patience` seconds is ended, and gives no output.

    Its peak memory starts at its parent's, so the caller must not have imported anything large.
    """
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=errors, env={**os.environ, **(environment or {})}
        )
        timer = threading.Timer(patience, child.kill)
        timer.daemon = True
        timer.start()
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        if status and seconds < patience:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read()[-3000:]}")
    return Finished(output, seconds, usage.ru_maxrss / 1024)


def rate(finished: Finished) -> float:
    tokens, seconds = map(float, finished.output.split())
    return tokens / seconds


def in_turns(rounds: int, *contenders: Callable[[], Finished]) -> list[tuple[Finished, ...]]:
    return list(zip(*([contender() for contender in contenders] for _ in range(rounds)), strict=True))


def evaluated(model: Path | str, files: Sequence[Path], target: str, *options: str) -> dict[str, Any]:
    """The report of `heedful evaluate` for the bare model, on a source and a reference file."""
    command = [sys.executable, "-m", "heedful", "evaluate", "--raw", "--json", "--model", model, "--to", target]
    return json.loads(run([*command, "--source", files[0], "--reference", files[1], *options]).output)
