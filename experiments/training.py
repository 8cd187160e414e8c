"""`heedful train` from Python, on Multi30k or any other line files."""

import json
import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from torch import nn

from experiments.ledger import Result, Settings
from heedful import Translator
from heedful.cli.terminal import say, with_progress
from heedful.core.errors import HeedfulError
from heedful.decoding.protocol import Backend
from heedful.engine import Engine
from heedful.engine.packing import pack_model
from heedful.formats.corpora.pairs import Languages
from heedful.formats.lines import read_lines
from heedful.training import run
from heedful.training.hardware import Hardware
from heedful.training.loop import Loop
from heedful.training.recipe import Recipe, load_recipe
from heedful.training.request import Request
from heedful.training.store import Progress, Store
from heedful.training.validation import weights_of

EN_DE = Languages("en", "de")

# The paper's base model and recipe, scaled to five minutes on one core. The shape was chosen on val.
SMALL: Settings = {
    "recipe": "base",
    "seed": 1,
    "steps": 2000,
    "batch_tokens": 1500,
    "warmup_steps": 600,
    "rate": 1.0,
    "validations": 1,
    "precision": "float32",
    "vocab_size": 4000,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "d_model": 96,
    "d_ff": 384,
    "heads": 4,
}
SMOKE: Settings = {"steps": 3, "batch_tokens": 200, "vocab_size": 400}


class Float32Loop(Loop):
    def backend(self) -> Backend:
        """The trainer validates in int8, whose error could differ between the models that are compared."""
        packed = pack_model(self.spec, weights_of(self.learner.model.state_dict()), "float32")
        return Engine(self.spec, packed, self.hardware.threads)


def found(data: Path, name: str) -> Path:
    for path in (data / name, data / f"{name}.gz"):
        if path.is_file():
            return path
    raise HeedfulError(f"{data} has no {name} or {name}.gz. --help says where the data comes from")


def multi30k(data: Path, part: str) -> list[Path]:
    return [found(data, f"{part}.{language}") for language in EN_DE]


def read_test_set(files: Sequence[Path]) -> tuple[list[str], list[str]]:
    sources, references = (list(read_lines(path)) for path in files)
    if not sources or len(sources) != len(references):
        counts = f"{files[0]} has {len(sources):,} lines, and {files[1]} has {len(references):,}"
        raise HeedfulError(f"{counts}. Each needs a line for each sentence: download them again")
    return sources, references


def multi30k_test(data: Path) -> tuple[list[str], list[str]]:
    return read_test_set(multi30k(data, "test_2016_flickr"))


def changes_of(settings: Settings) -> list[str]:
    """As --set takes them."""
    return [f"{key}={json.dumps(value)}" for key, value in settings.items() if key != "recipe"]


def recipe_of(settings: Settings) -> Recipe:
    return load_recipe(settings["recipe"], changes_of(settings))


def train(
    settings: Settings,
    corpora: tuple[Sequence[Path], Sequence[Path]],
    folder: Path,
    hardware: Hardware,
    languages: Languages = EN_DE,
    kind: type[Loop] = Float32Loop,
) -> Progress:
    """`corpora` are those for training and for validation."""
    request = Request(train=[corpora[0]], valid=corpora[1], languages=languages, recipe=recipe_of(settings), init=None)
    outcome = run.train(request, folder, hardware, with_progress, time.monotonic(), kind)
    if outcome.signal:
        say("Stopped and saved. The same command goes on from there.")
        sys.exit(128 + outcome.signal)
    return outcome.progress


def summary(progress: Progress) -> Result:
    return {
        "target_tokens": progress.tokens,
        "valid_perplexity": math.exp(progress.scores[-1]["cross_entropy"]),
        "valid_bleu": progress.scores[-1]["bleu"],
    }


def reopened(folder: Path, hardware: Hardware, kind: type[Loop] = Float32Loop) -> Loop:
    """A finished run. Its model is the average of the last checkpoints, even where an earlier one scored better."""
    store = Store(folder)
    if not store.state_file.exists():
        raise HeedfulError(f"the trained model in {folder} is gone. Start again, with a new --out")
    plan = store.read_plan()
    return kind(store, plan, Recipe(**plan["recipe"]), hardware, time.monotonic())


def translator_of(loop: Loop) -> Translator:
    return Translator.of(loop.start, loop.spec, loop.backend(), raw=True, exact=True)


def size_of(model: nn.Module) -> int:
    return sum(weight.numel() for weight in model.parameters())
