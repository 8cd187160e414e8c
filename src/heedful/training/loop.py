"""Steps until the budget is spent, validating and saving on the way."""

import logging
import math
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from heedful.checkpoints import open_checkpoint, save_checkpoint
from heedful.decoding.protocol import Backend
from heedful.nn import Transformer
from heedful.nn.backend import build_model
from heedful.training.batches import Position, batches_from
from heedful.training.corpus import Corpus
from heedful.training.hardware import Hardware
from heedful.training.learner import Learner
from heedful.training.monitor import Monitor
from heedful.training.optimisers import learning_rate
from heedful.training.recipe import Recipe
from heedful.training.store import Progress, Store, diverged
from heedful.training.validation import backend_for, score, weights_of

log = logging.getLogger(__name__)

MOST_BAD_STEPS = 5  # in a row. A single batch with an overflow is only skipped
LEAST_LEARNING = 1 / 3  # of a budget in minutes. If the rest takes more, the run goes over its time
EXIT_SECONDS = 3  # that Python takes to start and to unload PyTorch
DEAREST_VALIDATION = 0.08  # of a budget in minutes. If one takes longer, only the last is made


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM are noted, for the loop to act on between two steps. Ctrl-C pressed again stops at once."""
    received: list[int] = []
    times: list[float] = []

    def note(number: int, _: object) -> None:
        received.append(number)
        times.append(time.monotonic())
        if number == signal.SIGINT and times[-1] - times[0] > 1:  # torchrun repeats the first one at once
            raise KeyboardInterrupt

    numbers = signal.SIGINT, signal.SIGTERM
    previous = [signal.signal(number, note) for number in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)


class Loop:
    """An experiment with another model or schedule overrides `first_model`, `backend`, `save_model` or `rate_at`."""

    def __init__(self, store: Store, plan: dict[str, Any], recipe: Recipe, hardware: Hardware, began: float) -> None:
        self.store, self.plan, self.recipe, self.hardware = store, plan, recipe, hardware
        self.start = open_checkpoint(store.start)
        self.learner = Learner(self.first_model(), recipe, self.start.tokens, hardware, plan["new_rows"])
        self.spec = self.learner.model.spec
        self.progress = Progress(closing_seconds=plan["before_seconds"])
        self.sum: dict[str, Tensor] = {}  # of the checkpoints that are to be averaged
        if store.state_file.exists():
            self.progress, parts = store.read_state()
            self.learner.model.load_state_dict(parts["model"])
            self.learner.optimisers.restore(parts["optimisers"])
            self.sum = parts["sum"]
        self.clock_zero = began - self.progress.seconds

    def first_model(self) -> Transformer:
        return build_model(*self.start.read_weights())

    def backend(self) -> Backend:
        return backend_for(self.spec, weights_of(self.learner.model.state_dict()), self.hardware)

    def save_model(self) -> None:
        start, weights = self.start, weights_of(self.learner.model.state_dict())
        save_checkpoint(self.store.folder, self.spec, weights, start.tokenizer, start.tokens, start.pairs, start.search)

    def rate_at(self, step: int, spent: float) -> float:
        return learning_rate(self.recipe, self.spec.d_model, step, spent)

    def spent(self) -> float:
        """The share of the budget. Minutes include the preparation before, and the last validation after."""
        recipe, progress = self.recipe, self.progress
        shares = [0.0]
        if recipe.steps:
            shares.append(progress.step / recipe.steps)
        if recipe.epochs:
            shares.append(progress.tokens / (recipe.epochs * self.plan["epoch_tokens"]))
        if recipe.minutes and progress.step:
            available = max(self._seconds_to_learn(), 60 * recipe.minutes * LEAST_LEARNING)
            shares.append((progress.seconds - progress.start_seconds) / available)
        return max(shares)

    def _seconds_to_learn(self) -> float:
        return 60 * (self.recipe.minutes or math.inf) - self.progress.start_seconds - self.progress.closing_seconds

    def run(self) -> int:
        """Gives the number of a signal that came, or 0. One that comes after the last step lets the run finish."""
        progress, recipe, corpus = self.progress, self.recipe, Corpus(self.store.work / "train")
        assert recipe.batch_tokens
        batches = batches_from(corpus, recipe.batch_tokens, recipe.seed, Position(*progress.position))
        with ExitStack() as stack:
            signals = stack.enter_context(deferred_signals())
            if self.hardware.leads:
                self.monitor = stack.enter_context(Monitor(self.store, progress, self.spent()))
            stop = self._agree(signals)
            progress.start_seconds = progress.start_seconds or progress.seconds
            self.saved_at, bad_steps = progress.seconds, 0
            while not stop and (spent := self.spent()) < 1:
                began, (pairs, position) = time.monotonic(), next(batches)
                rate = self.rate_at(progress.step + 1, spent)
                loss, tokens = self.learner.learn(corpus, pairs, progress.step + 1, position.epoch, rate)
                progress.step, progress.position, progress.tokens = (
                    progress.step + 1,
                    position,
                    progress.tokens + tokens,
                )
                bad_steps = bad_steps + 1 if math.isnan(loss) else 0
                if bad_steps == MOST_BAD_STEPS:
                    raise diverged(progress.step, self.store.folder)
                if self.hardware.leads and bad_steps:
                    log.info(f"warning: step {progress.step:,} was skipped, since its loss is not finite")
                elif self.hardware.leads:
                    self.monitor.stepped(loss, tokens, time.monotonic() - began, rate, self.spent())
                    if not signals:
                        self._between_steps()
                stop = self._agree(signals)
            if self.hardware.leads and stop:
                self._save(also_model=not progress.scores)
            elif self.hardware.leads:
                self._finish()
            return self._agree(signals)  # nobody leaves before the save: torchrun would end the rest

    def _agree(self, signals: list[int]) -> int:
        """All processes go by the first one's clock, and stop together."""
        clock = [time.monotonic() - self.clock_zero, self.progress.closing_seconds] if self.hardware.leads else [0, 0]
        flags = [number in signals for number in (signal.SIGINT, signal.SIGTERM)]
        self.progress.seconds, self.progress.closing_seconds, interrupted, ended = self.hardware.share(*clock, *flags)
        return signal.SIGINT if interrupted else signal.SIGTERM if ended else 0

    def _between_steps(self) -> None:
        progress, recipe, spent = self.progress, self.recipe, self.spent()
        if spent >= 1:
            return
        to_average = recipe.average_last - 1 - progress.averaged  # before the last checkpoint
        if to_average > 0 and spent >= 1 - to_average * recipe.average_spacing - 1e-9:
            self._add_to_average()
        affordable = progress.closing_seconds <= 60 * (recipe.minutes or math.inf) * DEAREST_VALIDATION
        if affordable and (due := int(spent * recipe.validations)) > progress.validations:
            began, progress.validations = time.monotonic(), due
            self._save()  # a validation may outlast the grace that comes with a SIGTERM
            self._validate()
            self._save()
            last_validations = 2 if recipe.average_last > 1 else 1
            progress.closing_seconds = (time.monotonic() - began) * last_validations + EXIT_SECONDS
        elif progress.seconds - self.saved_at >= 60 * recipe.save_minutes:
            self._save()

    def _add_to_average(self) -> None:
        for name, weight in self.learner.model.state_dict().items():
            self.sum[name] = self.sum.get(name, 0) + weight.cpu()
        self.progress.averaged += 1

    def _finish(self) -> None:
        if self._seconds_to_learn() < 60 * (self.recipe.minutes or 0) * LEAST_LEARNING:
            log.info("warning: preparing and validating took most of the budget, so the run went over it. Give more")
        self._save()
        if not any(each["step"] == self.progress.step for each in self.progress.scores):  # it may have used up the time
            self._validate()
        if self.progress.averaged:
            self._add_to_average()
            self.learner.model.load_state_dict({name: w / self.progress.averaged for name, w in self.sum.items()})
            self._validate(f", the average of {self.progress.averaged} checkpoints")
        self.progress.finished, self.sum = True, {}
        self._save()

    def _validate(self, note: str = "") -> None:
        progress = self.progress
        cross_entropy = self.learner.cross_entropy(Corpus(self.store.work / "valid"))
        if not math.isfinite(cross_entropy):
            raise diverged(progress.step, self.store.folder)
        scores = score(self.start, self.spec, self.backend(), self.plan["validation"])
        progress.scores.append({"step": progress.step, "cross_entropy": cross_entropy, **scores})
        if progress.best is progress.scores[-1]:
            self.save_model()
            note += " (best so far, kept)"
        self.monitor.validated(progress.scores[-1], note)

    @torch.no_grad()
    def _save(self, also_model: bool = False) -> None:
        parts = {
            "model": self.learner.model.state_dict(),
            "optimisers": self.learner.optimisers.tensors(),
            "sum": self.sum,
        }
        self.store.write_state(self.progress, parts)
        self.saved_at = self.progress.seconds
        if also_model:
            self.save_model()
