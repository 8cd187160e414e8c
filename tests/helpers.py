"""Sentences, tiny models on either back end, and the command line."""

import os
import subprocess
import sys

import numpy as np

from heedful.core.spec import Spec, weight_shapes
from heedful.decoding.batch import Lane
from heedful.decoding.protocol import NO_PARENT, Want
from heedful.decoding.runner import run, together
from heedful.engine import Engine
from heedful.engine.packing import pack_model

T5_SMALL = "google-t5/t5-small"
SENTENCES = [
    "The animal didn't cross the street because it was too tired.",
    "Good morning.",
    "Our train leaves at seven, so please don't be late.",
    "She repaired the old bicycle and gave it to her neighbour's son.",
    "Why is the library closed on Mondays?",
    "Prices rose by three percent last year, although wages stayed the same and many shops had to close.",
    "Yes.",
    "The committee will publish its report after the summer, when all members have read it.",
    "A small dog is running through the snow.",
    "We would like to thank everyone who helped.",
]
HEEDFUL = [sys.executable, "-m", "heedful"]


def heedful(*arguments, stdin=b"", env=None, without=()):
    """Runs the command line. The modules in `without` seem not to be installed."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({list(without)})); from heedful.cli import main; main()"
    command = [*([sys.executable, "-c", hide] if without else HEEDFUL), *map(os.fspath, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, env=os.environ | (env or {}), timeout=600)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def assert_refused(done, *words, status=1):
    assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
    for word in ("heedful: error:", *words):
        assert str(word) in done.stderr


def tiny_spec(**changes):
    sizes = {"vocab_size": 41, "encoder_layers": 2, "decoder_layers": 2, "d_model": 24, "d_ff": 37}
    return Spec(**sizes | {"heads": 3, "d_k": 7, "d_v": 5, "max_length": 80} | changes)


def random_weights(spec, seed=0):
    random = np.random.default_rng(seed)
    weights = {}
    for name, shape in weight_shapes(spec).items():
        noise = random.standard_normal(shape).astype(np.float32)
        weights[name] = noise / shape[1] ** 0.5 if len(shape) == 2 else noise * 0.3 + name.endswith("norm.weight")
    return weights


def backend_for(kind, spec, weights, threads=2):
    """`kind` is torch, or the engine's precision."""
    if kind != "torch":
        return Engine(spec, pack_model(spec, weights, kind), threads)
    from heedful.nn.backend import TorchBackend, build_model

    return TorchBackend(build_model(spec, weights))


def ints(values):
    return np.array(values, np.int32)


def stepped(backend, source, target):
    """Log-probabilities after each token of `target`, one step at a time."""
    decoder = backend.decoder()
    handles = ints(decoder.admit([source]))
    steps = [
        decoder.step(handles, ints([0 if n else NO_PARENT]), ints([token]), Want(distribution=True))
        for n, token in enumerate(target)
    ]
    return np.concatenate([step.distribution for step in steps])


def finish(backend, searches, banned=()):
    lane = Lane(backend, banned)
    return run(together((lane, search) for search in searches))
