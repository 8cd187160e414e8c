"""The output folder. The best model lies at its top, and all that a run needs to go on lies under training/."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from heedful.core.errors import HeedfulError, first_line
from heedful.core.files import atomic_write, read_json

FORMAT_VERSION = 1


@dataclass
class Progress:
    """Where a run stands. Random numbers follow from the seed and the step, so they need no state of their own."""

    step: int = 0
    position: Sequence[int] = (0, 0, 0)
    tokens: int = 0
    seconds: float = 0.0
    start_seconds: float = 0.0  # that had passed when the first step began
    closing_seconds: float = 0.0  # that the last validation and save are expected to take
    validations: int = 0
    averaged: int = 0
    finished: bool = False
    losses: list[list[float]] = field(default_factory=list)  # step, loss
    scores: list[dict[str, float]] = field(default_factory=list)  # step, cross_entropy, bleu, chrf

    @property
    def best(self) -> dict[str, float] | None:
        return max(reversed(self.scores), key=lambda score: score["chrf"], default=None)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / "training"
        self.plan_file = self.work / "plan.json"
        self.state_file = self.work / "state.safetensors"
        self.start = self.work / "start"  # a model folder: the weights before the first step
        self.logs = self.work / "logs"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Nobody else's files are ever written over, and no two runs share a folder."""
        lock_file = self.work / "heedful.lock"
        ours = self.plan_file.exists() or lock_file.exists() or (self.work / ".heedful").exists()
        if not ours and self.folder.exists() and (not self.folder.is_dir() or any(self.folder.iterdir())):
            raise HeedfulError(f"{self.folder} holds other files than a training run's. Choose a new --out")
        existed = self.folder.exists()
        self.work.mkdir(parents=True, exist_ok=True)
        (self.work / ".heedful").touch()
        try:
            with FileLock(lock_file, timeout=0):
                for partial in [*self.folder.glob(".*.partial"), *self.work.glob(".*.partial")]:
                    partial.unlink()
                try:
                    yield
                finally:
                    if not self.plan_file.exists() and not self.state_file.exists():  # it never began
                        shutil.rmtree(self.work, ignore_errors=True)
        except Timeout:
            raise HeedfulError(
                f"another run is training in {self.folder}. Wait for it, or choose a new --out"
            ) from None
        finally:
            with suppress(OSError):  # only if they are empty, which on Windows waits for the lock's release
                if self.work.exists():
                    self.work.rmdir()
                if not existed:
                    self.folder.rmdir()

    def read_plan(self) -> dict[str, Any]:
        plan = read_json(self.plan_file)
        _check_version(self.plan_file, plan.get("format_version"))
        return plan

    def write_plan(self, plan: Mapping[str, Any]) -> None:
        with atomic_write(self.plan_file) as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, **plan}, indent=1, ensure_ascii=False).encode())

    def write_state(self, progress: Progress, parts: Mapping[str, Mapping[str, Tensor]]) -> None:
        """One file, so that the weights, the optimiser and the position always belong together."""
        tensors = {f"{part}/{name}": t.detach().cpu() for part, named in parts.items() for name, t in named.items()}
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise diverged(progress.step, self.folder)
        metadata = {"format_version": str(FORMAT_VERSION), "progress": json.dumps(asdict(progress))}
        with atomic_write(self.state_file) as file:
            file.write(save(tensors, metadata))

    def read_state(self) -> tuple[Progress, dict[str, dict[str, Tensor]]]:
        parts: dict[str, dict[str, Tensor]] = {"model": {}, "optimisers": {}, "sum": {}}
        try:
            with safe_open(self.state_file, "pt") as file:
                metadata = file.metadata()
                _check_version(self.state_file, int(metadata["format_version"]))
                for key in file.keys():  # noqa: SIM118
                    part, name = key.split("/")
                    parts[part][name] = file.get_tensor(key).clone()
            return Progress(**json.loads(metadata["progress"])), parts
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise HeedfulError(
                f"{self.state_file} is damaged ({first_line(error)}). Restore it, or go on from the best model "
                f"with --init {self.folder} and a new --out"
            ) from None


def _check_version(path: Path, version: object) -> None:
    if version != FORMAT_VERSION:
        raise HeedfulError(f"{path}: format_version is {version}, and this Heedful reads {FORMAT_VERSION}. Upgrade it")


def diverged(step: int, folder: Path) -> HeedfulError:
    return HeedfulError(
        f"the loss or the weights are no longer finite at step {step:,}. What was last saved in {folder} is "
        "untouched. Train again with a lower rate (--set rate=...) and a new --out"
    )
