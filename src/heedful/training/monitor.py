"""What a run shows of itself: a progress bar, TensorBoard's logs and a picture of the learning curve."""

import logging
import math
import sys
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Self

from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar
from torch.utils.tensorboard import SummaryWriter

from heedful.core.files import atomic_write
from heedful.training.store import Progress, Store

log = logging.getLogger(__name__)

LOG_STEPS = 20
MOST_LOSSES = 2000  # points kept for the picture
LINE_SECONDS = 60  # between two lines of progress, when standard error is not a terminal
BLUE, ORANGE = "#0072B2", "#D55E00"


class Monitor:
    def __init__(self, store: Store, progress: Progress, spent: float) -> None:
        self._store, self._progress = store, progress
        self._writer = SummaryWriter(str(store.logs), purge_step=progress.step + 1)
        columns = BarColumn(bar_width=16), TaskProgressColumn(), TextColumn("{task.description}")
        console = Console(stderr=True, soft_wrap=True)
        self._bar = Bar(
            *columns, console=console, transient=True, refresh_per_second=2, disable=not sys.stderr.isatty()
        )
        self._task = self._bar.add_task("", total=1)
        self._began, self._spent_before, self._last_line = time.monotonic(), spent, time.monotonic()
        self._loss = self._tokens = self._seconds = 0.0  # since the last entry in the logs

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()
        self._writer.close()

    def stepped(self, loss: float, tokens: int, seconds: float, rate: float, spent: float) -> None:
        progress, now = self._progress, time.monotonic()
        self._loss, self._tokens, self._seconds = (
            self._loss + loss * tokens,
            self._tokens + tokens,
            self._seconds + seconds,
        )
        loss, speed = self._loss / self._tokens, self._tokens / self._seconds
        left = (now - self._began) * max(0, 1 - spent) / max(spent - self._spent_before, 1e-6)
        status = f"step {progress.step:,}  loss {loss:.2f}  {speed:,.0f} tokens/s  {timedelta(seconds=int(left))} left"
        self._bar.update(self._task, completed=spent, description=status)
        if self._bar.disable and now - self._last_line > LINE_SECONDS:
            self._last_line = now
            log.info(f"{spent:.0%}  {status}")
        if progress.step % LOG_STEPS == 0 or progress.step == 1 or spent >= 1:
            for name, value in {"loss": loss, "rate": rate, "tokens_per_second": speed}.items():
                self._writer.add_scalar(f"train/{name}", value, progress.step)
            progress.losses.append([progress.step, round(loss, 4)])
            if len(progress.losses) > MOST_LOSSES:
                del progress.losses[1::2]
            self._loss = self._tokens = self._seconds = 0.0

    def validated(self, scores: Mapping[str, float], note: str) -> None:
        for name in ("cross_entropy", "bleu", "chrf"):
            self._writer.add_scalar(f"valid/{name}", scores[name], self._progress.step)
        self._writer.flush()
        log.info(
            f"step {self._progress.step:,}: BLEU {scores['bleu']:.2f}, chrF {scores['chrf']:.2f}, "
            f"perplexity {math.exp(min(scores['cross_entropy'], 30)):.2f}{note}"
        )
        with atomic_write(self._store.folder / "learning-curve.png") as file:
            learning_curve(self._progress).savefig(file, format="png", dpi=110)


def learning_curve(progress: Progress) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    losses, quality = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    steps = [score["step"] for score in progress.scores]
    losses.plot(
        *([point[n] for point in progress.losses] for n in (0, 1)), color=BLUE, label="training (smoothed labels)"
    )
    losses.plot(steps, [score["cross_entropy"] for score in progress.scores], "o-", color=ORANGE, label="validation")
    quality.plot(steps, [score["chrf"] for score in progress.scores], "s-", color=BLUE, label="chrF")
    quality.plot(steps, [score["bleu"] for score in progress.scores], "o-", color=ORANGE, label="BLEU")
    for axes, label in [(losses, "cross-entropy per token"), (quality, "score on the validation pairs")]:
        axes.set(xlabel="step", ylabel=label, xlim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()
    return figure
