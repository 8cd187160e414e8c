"""An experiment's results file. A run that is in it is never repeated, and several processes may share the rest."""

import json
import re
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

import click
from filelock import FileLock, Timeout
from xxhash import xxh32_hexdigest

from benchmarks.common import machine
from heedful.cli.terminal import say
from heedful.core.files import atomic_write, read_json
from heedful.training.hardware import Hardware, hardware

RESULTS = Path(__file__).parent / "results"

Settings = dict[str, Any]
Result = dict[str, Any]


def current_commit() -> str:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=RESULTS.parents[1], capture_output=True, text=True).stdout

    with suppress(FileNotFoundError):
        if head := git("rev-parse", "--short=10", "HEAD").strip():
            changes = git("status", "--porcelain", "src", "native", "experiments", ":!experiments/results")
            return f"{head} with changes" if changes else head
    return "unknown"


def read_runs(path: Path) -> dict[str, dict[str, Any]]:
    return read_json(path) if path.exists() else {}


def _as_text(runs: Mapping[str, Mapping[str, Any]]) -> str:
    """JSON with a line for each part of a run, so that the file is short and its history readable."""

    def parts(run: Mapping[str, Any]) -> str:
        rounded = json.loads(json.dumps(run), parse_float=lambda text: float(f"{float(text):.5g}"))
        rounded["settings"] = run["settings"]
        return ",\n".join(f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in rounded.items())

    return "{\n" + ",\n".join(f" {json.dumps(name)}: {{\n{parts(run)}\n }}" for name, run in runs.items()) + "\n}\n"


@dataclass
class Ledger:
    path: Path
    work: Path  # for models and unfinished runs
    hardware: Hardware
    smoke: bool
    commit: str = field(default_factory=current_commit)  # read once: the code was loaded then
    performed: int = 0

    def results(self, runs: Mapping[str, Settings], perform: Callable[[Settings, Path], Result]) -> dict[str, Result]:
        """`perform` is given a run's settings, and a folder that is the same each time."""
        self.work.mkdir(parents=True, exist_ok=True)
        for patience in (0, -1):  # first those that no other process has taken, then wait for the rest
            for name, settings in runs.items():
                with suppress(Timeout), FileLock(f"{self.folder(name, settings)}.lock", timeout=patience):
                    if read_runs(self.path).get(name, {}).get("settings") != json.loads(json.dumps(settings)):
                        self._perform(name, settings, perform)
        stored = read_runs(self.path)
        return {name: stored[name]["result"] for name in runs}

    def folder(self, name: str, settings: Settings) -> Path:
        digest = xxh32_hexdigest(json.dumps(settings, sort_keys=True).encode())
        return self.work / re.sub(r"\W+", "-", f"{name} {digest}", flags=re.ASCII)

    def _perform(self, name: str, settings: Settings, perform: Callable[[Settings, Path], Result]) -> None:
        say(f"{self.path.stem}: {name}")
        where = machine("torch") | {"threads": self.hardware.threads, "device": self.hardware.device.type}
        run = {"settings": settings, "commit": self.commit, "hardware": where}
        run["result"] = perform(settings, self.folder(name, settings))
        with FileLock(self.work / "results.lock"):
            runs = read_runs(self.path) | {name: run}
            with atomic_write(self.path) as file:
                file.write(_as_text(runs).encode())
        self.performed += 1


def experiment(function: Callable[..., None]) -> click.Command:
    """Makes a command of a function whose first argument is the ledger."""
    name = function.__module__.rpartition(".")[2]

    @click.command(name)
    @click.option("--out", type=click.Path(path_type=Path), default=RESULTS, help="Default: experiments/results.")
    @click.option("--threads", type=click.IntRange(1, 256), help="Default: the cores that may be used.")
    @click.option("--smoke", is_flag=True, help="A few steps, to see that it works. Results go to OUT/work/smoke.")
    @wraps(function)
    def command(out: Path, threads: int | None, smoke: bool, **arguments: Any) -> None:
        out = out / "work" / "smoke" if smoke else out
        with hardware("cpu", threads) as ours:
            ledger = Ledger(out / f"{name}.json", out / "work" / name, ours, smoke)
            function(ledger, **arguments)
        if ledger.performed:
            say(f"The results are in {ledger.path}. To see them: ./run-experiment report --out {out}")
        else:
            say(f"Every run is already in {ledger.path}. To make your own, add --out and a new folder")

    return command


data_argument = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
