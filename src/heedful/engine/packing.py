"""Lays a model's weights out as the kernels read them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.checkpoints import Weights
from heedful.engine._kernels import Matrix
from heedful.spec import Spec

Packed = dict[str, NDArray[Any]]

PANEL, GROUP = 16, 64  # kLanes and kGroup in native/kernels.h
LARGEST_SUM = 126  # with four roundings of a half on top, times an input of 255, this fits in 16 bits


def int8_scales(weight: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each output, the finest scale at which AVX2's 16-bit sums cannot overflow: 7 bits a weight or better.

    It sums inputs 0, 1, 4 and 5 of every eight, and 2, 3, 6 and 7. Other CPUs use the same weights, and so give
    the same translations.
    """
    fours = [weight[:, first::8] for first in (0, 1, 4, 5)], [weight[:, first::8] for first in (2, 3, 6, 7)]
    # The larger of the positive weights' sum and the negative ones'.
    worst = [(np.add.reduce(np.abs(four)) + np.abs(np.add.reduce(four))).max(1) / 2 for four in fours]
    return np.maximum(np.maximum(*worst) / LARGEST_SUM, np.float32(1e-30))


def pack_matrix(weight: NDArray[Any], bias: NDArray[Any] | None, precision: str) -> Packed:
    outputs, inputs = weight.shape
    padded = np.zeros((outputs + -outputs % GROUP, inputs + (-inputs % 8 if precision == "int8" else 0)), np.float32)
    padded[:outputs, :inputs] = weight
    packed: Packed = {"shape": np.array(weight.shape, np.int32)}
    if bias is not None:
        packed["bias"] = _padded_bias(bias)
    if precision == "float32":
        return packed | {"panels": padded.reshape(-1, PANEL, inputs).transpose(0, 2, 1).copy()}

    scales = int8_scales(padded)
    padded /= scales[:, None]
    levels = np.rint(padded, out=padded).astype(np.int8)
    fours = levels.view(np.int32)  # a step along a panel holds four inputs of each output
    panels = fours.reshape(-1, PANEL, fours.shape[1]).transpose(0, 2, 1).copy().view(np.int8)
    return packed | {"panels": panels, "scales": scales, "sums": levels.sum(1, dtype=np.int32)}


def _padded_bias(bias: NDArray[Any]) -> NDArray[np.float32]:
    return np.pad(bias.astype(np.float32), (0, -len(bias) % GROUP))


def rows_of(packed: Packed, prefix: str, rows: NDArray[np.int32]) -> NDArray[np.float32]:
    """Some rows of the matrix that was packed: an embedding's look-up."""
    panels, inputs = packed[f"{prefix}panels"], packed[f"{prefix}shape"][1]
    if panels.dtype == np.float32:
        return np.ascontiguousarray(panels[rows // PANEL, :, rows % PANEL])
    levels: NDArray[Any] = np.ascontiguousarray(panels.view(np.int32)[rows // PANEL, :, rows % PANEL]).view(np.int8)
    return levels[:, :inputs] * packed[f"{prefix}scales"][rows, None]


def as_matrix(packed: Packed, prefix: str = "") -> Matrix:
    outputs, inputs = packed[f"{prefix}shape"].tolist()
    scales, sums, bias = (packed.get(prefix + part) for part in ("scales", "sums", "bias"))
    return Matrix(packed[f"{prefix}panels"], outputs, inputs, scales, sums, bias)


def pack_model(spec: Spec, weights: Weights, precision: str) -> Packed:
    """Names stay those of `heedful.nn`, but projections that read the same input become one matrix."""
    packed: Packed = {}
    left = dict(weights)

    def add(name: str, weight: NDArray[Any], bias: NDArray[Any] | None) -> None:
        packed.update({f"{name}.{part}": array for part, array in pack_matrix(weight, bias, precision).items()})

    def join(module: str, *projections: str) -> None:
        matrices = [left.pop(f"{module}.{name}.weight") for name in projections]
        biases = [left.pop(f"{module}.{name}.bias") for name in projections if f"{module}.{name}.bias" in left]
        add(f"{module}.{'_'.join(projections)}", np.concatenate(matrices), np.concatenate(biases) if biases else None)

    groups = {
        "self_attention": [["query", "key", "value"], ["output"]],
        "cross_attention": [["query"], ["key", "value"], ["output"]],
        "feed_forward": [["inner"], *([["gated"]] if spec.gated else []), ["outer"]],
    }
    for module in dict.fromkeys(name.rsplit(".", 2)[0] for name in weights):
        for projections in groups.get(module.rpartition(".")[2], []):
            join(module, *projections)

    for name in ("embedding", "target_embedding", "output"):  # a tied matrix is stored once, and read both ways
        if f"{name}.weight" in left:
            add(name, left.pop(f"{name}.weight"), None)
    if spec.output_bias:
        packed["output_bias"] = _padded_bias(left.pop("output_bias"))
    return packed | {name: np.ascontiguousarray(w, np.float32) for name, w in left.items()}  # norms, relative biases
