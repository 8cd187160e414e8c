"""A whole run: prepare it or find it on disk, then train."""

import logging
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from heedful.core.records import from_mapping
from heedful.training.hardware import Hardware
from heedful.training.loop import Loop
from heedful.training.preparation import Watch, prepare
from heedful.training.recipe import Recipe
from heedful.training.request import FREE_SETTINGS, Request, check_same
from heedful.training.store import Progress, Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    progress: Progress
    signal: int  # that came during the run, or 0
    before: dict[str, float] | None  # the scores of the model given with --init
    validation_pairs: int


def train(
    request: Request, folder: Path, hardware: Hardware, watch: Watch, began: float, kind: type[Loop] = Loop
) -> Outcome:
    """`began` is when the command started, by time.monotonic: a budget in minutes counts from there."""
    store = Store(folder)
    with store.claimed() if hardware.leads else nullcontext():
        if hardware.leads:
            identity = request.identity()
            if store.plan_file.exists() or store.state_file.exists():
                check_same(folder, store.read_plan()["request"], identity)
            else:
                store.write_plan({"request": identity, **prepare(request, store, hardware, watch)})
        hardware.share(0)

        plan = store.read_plan()
        recipe = from_mapping(Recipe, plan["recipe"], str(store.plan_file))
        recipe = replace(recipe, **{name: getattr(request.recipe, name) for name in FREE_SETTINGS})
        loop = kind(store, plan, recipe, hardware, began)
        if hardware.leads:
            _announce(loop)
        signal = 0 if loop.progress.finished else loop.run()
        return Outcome(loop.progress, signal, plan["before"], len(plan["validation"]))


def _announce(loop: Loop) -> None:
    spec, hardware = loop.spec, loop.hardware
    if loop.progress.finished:
        log.info(f"The run in {loop.store.folder} is already finished.")
        return
    parameters = sum(weight.numel() for weight in loop.learner.model.parameters())
    where = f"{hardware.ranks} × {hardware.device.type}" if hardware.ranks > 1 else hardware.device.type
    log.info(
        f"{spec.encoder_layers}+{spec.decoder_layers} layers of width {spec.d_model}, {spec.vocab_size:,} pieces, "
        f"{parameters / 1e6:.1f}M parameters, on {where} in {str(loop.learner.dtype).removeprefix('torch.')}."
        + (f" Going on from step {loop.progress.step:,}." if loop.progress.step else "")
    )
