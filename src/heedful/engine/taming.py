"""Finds outlier channels: inputs of a matrix so much larger than the rest that they would take all 8 bits."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from heedful.checkpoints import Weights
from heedful.core.arrays import Floats
from heedful.core.spec import Spec
from heedful.engine.backend import Engine
from heedful.engine.linear import Linear
from heedful.engine.packing import Channels, pack_model


def measure_channels(spec: Spec, weights: Weights, probes: Sequence[list[int]], threads: int) -> dict[str, Channels]:
    """What each matrix is given as the model reads the probes in float32, on both sides if it has two."""
    engine, given = Engine(spec, pack_model(spec, weights, "float32"), threads), defaultdict(list)
    skipped = 1 if spec.decoder_layers else 0  # a decoder's heads rest on its first token, which is like no other

    def listen(linear: Linear) -> None:
        def kernel(x: Floats, *rest: Any) -> None:
            given["output" if linear is engine.model.output else linear.name].append(x[skipped:].copy())
            engine.cpu.linear(x, *rest)

        linear.kernel = kernel

    for linear in engine.parts.linears:
        listen(linear)
    for probe in probes:
        tokens = [min(token, spec.vocab_size - 1) for token in probe[: spec.max_length]]
        engine.logits(engine.decoder().read_whole(tokens, tokens, {}))
    for linear in engine.parts.linears:
        del linear.kernel  # it names the engine, and that cycle would keep the float32 weights in memory
    return {name: Channels(x.mean(0), x.std(0)) for name, x in zip(given, map(np.vstack, given.values()), strict=True)}
