"""Finds outlier channels: inputs of a matrix so much larger than the rest that they would take all 8 bits."""

from collections.abc import Sequence
from typing import Any

from heedful.checkpoints import Weights
from heedful.decoding import Floats
from heedful.engine.backend import Engine
from heedful.engine.linear import Linear
from heedful.engine.packing import Channels, pack_model
from heedful.spec import Spec


def measure_channels(spec: Spec, weights: Weights, probe: Sequence[int], threads: int) -> dict[str, Channels]:
    """What each matrix is given as the model reads the probe in float32, on both sides if it has two."""
    engine, found = Engine(spec, pack_model(spec, weights, "float32"), threads), {}

    def listen(linear: Linear) -> None:
        def kernel(x: Floats, *rest: Any) -> None:
            name = "output" if linear is engine.model.output else linear.name
            found[name] = Channels(x[1:].mean(0), x[1:].std(0))  # heads rest on the first token, which is like no other
            engine.cpu.linear(x, *rest)

        linear.kernel = kernel

    for linear in engine.parts.linears:
        listen(linear)
    probe = probe[: spec.max_length]
    engine.logits(engine.decoder().read_whole(probe, probe, {}))
    return found
