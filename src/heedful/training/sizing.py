"""What a recipe leaves out is sized to the corpus, the device and the budget."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from heedful.core.errors import UsageError
from heedful.training.recipe import Recipe


class Size(NamedTuple):
    least_corpus: float  # target tokens, below which this size only overfits
    least_work: float  # minutes of one CPU core, below which a smaller model gets further
    batch_tokens: int
    model: dict[str, int]


def _layers(depth: int, d_model: int, d_ff: int, heads: int) -> dict[str, int]:
    return {"encoder_layers": depth, "decoder_layers": depth, "d_model": d_model, "d_ff": d_ff, "heads": heads}


SIZES = [
    Size(0, 0, 2000, _layers(4, 128, 256, 4)),
    Size(1e6, 120, 4000, _layers(4, 256, 1024, 4)),
    Size(1e7, 3000, 12_000, _layers(6, 512, 2048, 8)),
]
CORES_PER_GPU = 100  # a rough guess, which only picks among the sizes above
STEPS_PER_CORE_MINUTE = 100  # at the smallest size
FEWEST_BATCHES = 40  # in an epoch: a small corpus needs small batches to get enough steps


def work_of(recipe: Recipe, cores: int) -> float:
    """A budget in steps or epochs counts as the smallest size's time for it, so the machine does not matter."""
    if recipe.minutes:
        return recipe.minutes * cores
    return recipe.steps / STEPS_PER_CORE_MINUTE if recipe.steps else math.inf


def vocabulary_size(recipe: Recipe, characters: int, work: float) -> int:
    """The output layer is most of a small model's arithmetic, so a short run gets a small vocabulary."""
    most = 8000 if work < SIZES[1].least_work else 16_000 if work < SIZES[2].least_work else 32_000
    return recipe.model.get("vocab_size") or min(most, 8 * round(math.sqrt(characters) / 2))


def sized(recipe: Recipe, target_tokens: int, work: float) -> Recipe:
    size = [size for size in SIZES if target_tokens >= size.least_corpus and work >= size.least_work][-1]
    model: dict[str, Any] = size.model | recipe.model
    if model["d_model"] % model["heads"] and not {"d_k", "d_v"} <= model.keys():
        raise UsageError(f"{model['heads']} heads do not divide d_model {model['d_model']}. Set d_k and d_v too")
    model = dict.fromkeys(["d_k", "d_v"], model["d_model"] // model["heads"]) | model
    batch_tokens = recipe.batch_tokens or max(200, min(size.batch_tokens, target_tokens // FEWEST_BATCHES))
    return replace(recipe, model=model, batch_tokens=batch_tokens)
