from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import nn

from experiments.ledger import Ledger, Result, Settings, experiment
from experiments.rivals import ConvolutionalEncoder, Rival, RivalBackend, lstm
from experiments.training import size_of
from heedful.cli.terminal import with_progress
from heedful.core.spec import Spec
from heedful.decoding.batch import Lane
from heedful.decoding.protocol import Backend, SearchSettings
from heedful.decoding.runner import run as run_job
from heedful.decoding.runner import together
from heedful.decoding.search import BeamSearch, Rules
from heedful.nn import Transformer
from heedful.nn.backend import TorchBackend
from heedful.training.batches import Position, batches_from
from heedful.training.corpus import Corpus, Encoded, write_corpus
from heedful.training.hardware import Hardware
from heedful.training.learner import Learner
from heedful.training.optimisers import learning_rate
from heedful.training.recipe import Recipe
from heedful.training.vocabulary import TOKENS

FACTS = 4  # in each source
KEYS, VALUES, NOISE = np.arange(2, 6), np.arange(6, 22), np.arange(22, 38)
OPENING = 8  # tokens that hold the facts of the `far` task
SEEDS = 1, 2
DISTANCES, KINDS = [4, 16, 64, 256], ["Transformer", "LSTM", "LSTM with attention", "convolution"]
POSITIONS = ["Transformer", "learned positions", "rotary positions", "LSTM"]
ALL: Settings = {"rate": 3e-3, "width": 48, "trials": 200}
PAST_TRAINING: Settings = {
    "steps": 1500,
    "batch_tokens": 800,
    "trained_on": [8, 32],
    "tested_on": [16, 24, 32, 40, 48, 64, 128, 256],
}
SMOKE = {"steps": 2, "trials": 2}

MODELS: dict[str, Callable[[Spec], nn.Module]] = {
    "Transformer": Transformer,
    "LSTM": lambda spec: lstm(spec, spec.d_model, attends=False, both_ways=False),
    "LSTM with attention": lambda spec: lstm(spec, spec.d_model, both_ways=False),
    "convolution": lambda spec: Rival(spec, ConvolutionalEncoder(spec, spec.d_model, 6), spec.d_model, attends=False),
    "learned positions": lambda spec: Transformer(replace(spec, positions="learned")),
    "rotary positions": lambda spec: Transformer(replace(spec, positions="rotary")),
}


def _encoded(source: np.ndarray, target: np.ndarray) -> Encoded:
    return [*source.tolist(), TOKENS.end], [*target.tolist(), TOKENS.end]


def in_order(random: np.random.Generator, length: int, within: int | None = None) -> Encoded:
    """Values among noise, to be written in their order."""
    source, places = random.choice(NOISE, length), np.sort(random.choice(within or length, FACTS, replace=False))
    source[places] = random.choice(VALUES, FACTS)
    return _encoded(source, source[places])


def by_key(random: np.random.Generator, length: int) -> Encoded:
    """Keys among values. The value that follows each key is to be written, in the order of the keys' ids."""
    places = np.sort(random.choice(length - FACTS, FACTS, replace=False))
    places = random.permutation(places + np.arange(FACTS))  # spread, so that each key has room for its value
    source = random.choice(VALUES, length)
    source[places] = KEYS
    return _encoded(source, source[places + 1])


TASKS = {"far": partial(in_order, within=OPENING), "in order": in_order, "by key": by_key}


def recalled(backend: Backend, sources: Sequence[list[int]]) -> list[tuple[int, ...]]:
    rules = Rules(start=TOKENS.start, end=TOKENS.end, longest=FACTS)
    searches = [BeamSearch(source, rules, SearchSettings(beam=1)) for source in sources]
    lane = Lane(backend, banned=[TOKENS.pad, TOKENS.end])
    run_job(together((lane, search) for search in searches))
    return [search.finished[0].tokens for search in searches]


def accuracy(backend: Backend, task: str, length: int, trials: int) -> float:
    random = np.random.default_rng([0, length])  # the same for every model, and no seed of training
    sources, targets = zip(*(TASKS[task](random, length) for _ in range(trials)), strict=True)
    return 100 * np.mean(np.array(recalled(backend, sources)) == np.array(targets)[:, :-1])


def trained(settings: Settings, folder: Path, hardware: Hardware) -> nn.Module:
    width, seed, steps, (shortest, longest) = (settings[key] for key in ("width", "seed", "steps", "trained_on"))
    random = np.random.default_rng(seed)
    choices = np.arange(shortest, longest + 1)  # each gets as many tokens, and no example comes twice
    lengths = np.repeat(choices, np.ceil(steps * settings["batch_tokens"] / len(choices) / choices).astype(int))
    folder.mkdir(exist_ok=True)
    write_corpus(folder / "train", (TASKS[settings["task"]](random, length) for length in lengths))
    corpus = Corpus(folder / "train")

    sizes = {"d_model": width, "d_ff": 2 * width, "heads": 4, "d_k": width // 4, "d_v": width // 4}
    spec = Spec(vocab_size=int(NOISE[-1]) + 1, encoder_layers=2, decoder_layers=2, dropout=0.0, **sizes)
    steady = {"schedule": "budget", "warmup_steps": 100, "label_smoothing": 0.0, "clip_norm": 1.0}
    recipe = Recipe(steps=steps, seed=seed, rate=settings["rate"], precision="float32", **steady)
    torch.manual_seed(seed)
    learner = Learner(MODELS[settings["model"]](spec), recipe, TOKENS, hardware, {})
    batches = batches_from(corpus, settings["batch_tokens"], seed, Position())
    for step in with_progress(range(1, steps + 1), "Training", steps):
        learner.learn(corpus, next(batches)[0], step, 0, learning_rate(recipe, width, step, (step - 1) / steps))
    return learner.model.eval()


def runs(seeds: Sequence[int], distances: Sequence[int]) -> dict[str, Settings]:
    named = {}
    for seed in seeds:
        for distance, model in product(distances, KINDS):
            length = OPENING + distance
            far = {"steps": 600, "batch_tokens": 16 * (length + 1), "trained_on": [length] * 2, "tested_on": [length]}
            named[f"{distance} away: {model}, seed {seed}"] = {"task": "far", "model": model, "seed": seed} | far
        for task, model in product(["in order", "by key"], POSITIONS):
            named[f"{task}: {model}, seed {seed}"] = {"task": task, "model": model, "seed": seed} | PAST_TRAINING
    return {name: settings | ALL for name, settings in named.items()}


@experiment
def main(ledger: Ledger) -> None:
    """Recall against distance, and positions past their training length. It needs no data."""

    def perform(settings: Settings, folder: Path) -> Result:
        model, task = trained(settings, folder, ledger.hardware), settings["task"]
        backend = RivalBackend(model) if isinstance(model, Rival) else TorchBackend(model)
        scores = {length: accuracy(backend, task, length, settings["trials"]) for length in settings["tested_on"]}
        return {"parameters": size_of(model), "accuracy": scores}

    smoke = {name: settings | SMOKE for name, settings in runs(SEEDS[:1], DISTANCES[:1]).items()}
    ledger.results(smoke if ledger.smoke else runs(SEEDS, DISTANCES), perform)
