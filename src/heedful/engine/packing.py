"""Lays a model's weights out as the kernels read them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.checkpoints import Weights
from heedful.core.spec import Spec
from heedful.engine._kernels import Matrix

Packed = dict[str, NDArray[Any]]

PANEL, GROUP = 16, 64  # kLanes and kGroup in native/kernels.h
TABLES = ("embedding", "target_embedding", "output")  # the last one that a model has is its output matrix
LARGEST_SUM = 126  # with four roundings of a half on top, times an input of 255, this fits in 16 bits
SPAN, LONGEST_HALF = 64, 157  # before rounding: see kSpan in native/kernels.h


class Channels(NamedTuple):
    """Of each of a matrix's inputs, over some text."""

    mean: NDArray[np.float32]
    spread: NDArray[np.float32]


def tamed(weight: NDArray[Any], bias: NDArray[Any] | None, channels: Channels) -> Packed:
    """x W = ((x - mean) / size) (size W) + mean W, with sizes that share each channel's range between x and W."""
    weight = weight.astype(np.float32)
    columns = np.sqrt(np.einsum("oi,oi->i", weight, weight) / len(weight))
    # The medians keep a channel that was quiet in that text, or has no weights, from getting an extreme size.
    spread, columns = channels.spread + np.median(channels.spread) / 2, columns + np.median(columns) / 100
    size = np.sqrt((spread + 1e-6) / (columns + 1e-9))
    shift = weight @ channels.mean + (0 if bias is None else bias.astype(np.float32))
    weight *= size
    return pack_matrix(weight, shift, "int8") | {"taming": np.array([1 / size, -channels.mean / size], np.float32)}


def int8_scales(weight: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each output, the finest scale at which AVX2's 16-bit sums cannot overflow: 7 bits a weight or better.

    For a few rows it sums inputs 0, 1, 4 and 5 of every eight, and 2, 3, 6 and 7; for many, each half of a span.
    Other CPUs use the same weights, and so give the same translations.
    """
    fours = [weight[:, first::8] for first in (0, 1, 4, 5)], [weight[:, first::8] for first in (2, 3, 6, 7)]
    # The larger of the positive weights' sum and the negative ones'.
    worst = [(np.add.reduce(np.abs(four)) + np.abs(np.add.reduce(four))).max(1) / 2 for four in fours]
    squares = [np.add.reduce(np.square(four, dtype=np.float64)) for four in fours]
    halves = np.add.reduceat(squares, range(0, weight.shape[1] // 8, SPAN // 8), axis=2)
    for_length = (np.sqrt(halves.max((0, 2))) / LONGEST_HALF).astype(np.float32)
    return np.maximum(np.maximum(*worst) / LARGEST_SUM, for_length).clip(min=np.float32(1e-30))


def pack_matrix(weight: NDArray[Any], bias: NDArray[Any] | None, precision: str) -> Packed:
    outputs, inputs = weight.shape
    padded = np.zeros((outputs + -outputs % GROUP, inputs + (-inputs % 8 if precision == "int8" else 0)), np.float32)
    padded[:outputs, :inputs] = weight
    packed: Packed = {"shape": np.array(weight.shape, np.int32)}
    if bias is not None:
        packed["bias"] = np.pad(bias.astype(np.float32), (0, -outputs % GROUP))
    if precision == "float32":
        return packed | {"panels": padded.reshape(-1, PANEL, inputs).transpose(0, 2, 1).copy()}

    scales = int8_scales(padded)
    padded /= scales[:, None]
    levels = np.rint(padded, out=padded).astype(np.int8)
    fours = levels.view(np.int32)  # a step along a panel holds four inputs of each output
    panels = fours.reshape(-1, PANEL, fours.shape[1]).transpose(0, 2, 1).copy().view(np.int8)
    return packed | {"panels": panels, "scales": scales, "sums": levels.sum(1, dtype=np.int32)}


def by_input(packed: Packed, prefix: str = "") -> NDArray[np.int8]:
    """An int8 matrix again, for rows that are mostly zero: each input's weights lie together, 64 outputs to a line.

    Within a line they stand in the order that add_interleaved_products in native/instruction_sets undoes.
    """
    panels, inputs = packed[f"{prefix}panels"], packed[f"{prefix}shape"][1]
    parts = panels.reshape(-1, 4, panels.shape[1], 4, 4, 4)  # group, panel, step, quarter, output, input
    return np.ascontiguousarray(parts.transpose(0, 2, 5, 3, 1, 4).reshape(len(parts), -1, GROUP)[:, :inputs])


def rows_of(packed: Packed, prefix: str, rows: NDArray[np.int32]) -> NDArray[np.float32]:
    """Some rows of the int8 matrix that was packed."""
    panels, inputs = packed[f"{prefix}panels"], packed[f"{prefix}shape"][1]
    levels: NDArray[Any] = np.ascontiguousarray(panels.view(np.int32)[rows // PANEL, :, rows % PANEL]).view(np.int8)
    return levels[:, :inputs] * packed[f"{prefix}scales"][rows, None]


def output_name(packed: Packed) -> str:
    return next(name for name in reversed(TABLES) if f"{name}.shape" in packed)


def as_matrix(packed: Packed, prefix: str = "") -> Matrix:
    outputs, inputs = packed[f"{prefix}shape"].tolist()
    parts = (packed.get(prefix + part) for part in ("scales", "sums", "bias", "taming", "by_input"))
    return Matrix(packed[f"{prefix}panels"], outputs, inputs, *parts)


def pack_model(spec: Spec, weights: Weights, precision: str, channels: Mapping[str, Channels] | None = None) -> Packed:
    """Names stay those of `heedful.nn`, but projections that read the same input become one matrix."""
    packed: Packed = {}
    left = dict(weights)
    skips_zeros = spec.activation == "relu" and not spec.gated and precision == "int8" and not channels

    def add(name: str, weight: NDArray[Any], bias: NDArray[Any] | None) -> None:
        parts = tamed(weight, bias, channels[name]) if channels else pack_matrix(weight, bias, precision)
        if skips_zeros and name.endswith("feed_forward.outer"):
            parts["by_input"] = by_input(parts)
        packed.update({f"{name}.{part}": array for part, array in parts.items()})

    def join(module: str, *projections: str) -> None:
        matrices = [left.pop(f"{module}.{name}.weight") for name in projections]
        names, bias = [f"{module}.{name}.bias" for name in projections], None
        if any(name in left for name in names):
            zeros = [np.zeros(len(matrix), matrix.dtype) for matrix in matrices]
            bias = np.concatenate([left.pop(name, absent) for name, absent in zip(names, zeros, strict=True)])
        add(f"{module}.{'_'.join(projections)}", np.concatenate(matrices), bias)

    groups = {
        "self_attention": [["query", "key", "value"], ["output"]],
        "recurrence": [["candidate", "forget"]],
        "cross_attention": [["query"], ["key", "value"], ["output"]],
        "feed_forward": [["inner"], *([["gated"]] if spec.gated else []), ["outer"]],
        "front": [["projection"]] if spec.front == "patches" else [["first"], ["second"]],
        "transform": [["dense"]],
    }
    for module in dict.fromkeys(name.rsplit(".", 2)[0] for name in weights):
        for projections in groups.get(module.rpartition(".")[2], []):
            join(module, *projections)

    tables = {name: left.pop(f"{name}.weight") for name in TABLES if f"{name}.weight" in left}
    output, output_bias = list(tables)[-1], left.pop("output_bias", None)
    if channels:  # a tamed matrix is of no use for looking up
        add("output", tables[output], output_bias)
        packed |= {f"{name}.weight": table.astype(np.float16) for name, table in tables.items() if name != "output"}
    else:  # a tied matrix is stored once, and read both ways
        for name, table in tables.items():
            add(name, table, output_bias if name == output else None)
    return packed | {name: np.array(w, np.float32, order="C") for name, w in left.items()}  # norms and positions
