"""A cheap likeness of the output matrix, which tells the few tokens that are worth scoring.

A row of the matrix is taken as its coordinates along a few shared directions, plus one sign for what is left of each
weight. It follows from the weights alone. No product here is a BLAS's, whose sums may depend on its threads.
"""

import numpy as np

from heedful.core.arrays import Floats
from heedful.core.spec import Spec
from heedful.engine._kernels import Screen
from heedful.engine.packing import PANEL, Packed, output_name, rows_of

DIRECTIONS, BLOCK, MOST_INPUTS = 4, 64, 4096  # as in native/kernels.h
FEWEST_INPUTS, FEWEST_OUTPUTS = 256, 4096
# A sum over signs is wrong by about 0.6 of their size times the input's length. A bound allows for one such error.
DOUBT = 0.6


def with_screen(spec: Spec, packed: Packed) -> Packed:
    """A packed model, with a screen if it writes from a source and its output matrix is large enough to need one."""
    prefix = f"{output_name(packed)}."
    if not (spec.encoder_layers and spec.decoder_layers and f"{prefix}scales" in packed):
        return packed
    outputs, inputs = packed[f"{prefix}shape"]
    if outputs < FEWEST_OUTPUTS or not FEWEST_INPUTS <= inputs <= MOST_INPUTS:
        return packed
    return packed | {f"screen.{part}": array for part, array in pack_screen(packed, prefix).items()}


def _main_directions(sample: Floats) -> Floats:
    """[DIRECTIONS, inputs], orthonormal, by subspace iteration."""
    directions = np.random.default_rng(0).standard_normal((DIRECTIONS, sample.shape[1]), np.float32)
    for _ in range(12):
        directions = np.einsum("od,oi->di", np.einsum("oi,di->od", sample, directions), sample)
        directions = np.ascontiguousarray(np.linalg.qr(directions.T).Q.T)
    return directions


def pack_screen(packed: Packed, prefix: str = "") -> Packed:
    """Of an int8 matrix that is already packed."""
    outputs, inputs = packed[f"{prefix}shape"].tolist()
    matrix = {part: packed[prefix + part] for part in ("shape", "panels", "scales")}
    sample = rows_of(matrix, "", np.arange(0, outputs, max(1, outputs // 2048), dtype=np.int32))
    mean = sample.mean(0)
    directions = _main_directions(sample - mean)

    def parted(rows: Floats) -> tuple[Floats, Floats]:
        coordinates = np.einsum("oi,di->od", rows - mean, directions)
        return coordinates, rows - mean - np.einsum("od,di->oi", coordinates, directions)

    spread = parted(sample)[1].std(0) + np.float32(1e-20)
    padding, size = -inputs % PANEL, BLOCK * PANEL
    signs = np.zeros((outputs + -outputs % size, (inputs + padding) // 8), np.uint8)
    terms = np.zeros((len(signs), 2 + DIRECTIONS), np.float32)
    terms[outputs:, 1] = -np.inf
    terms[:outputs, 1] = packed[f"{prefix}bias"][:outputs] if f"{prefix}bias" in packed else 0
    for first in range(0, outputs, size):
        rows = np.arange(first, min(outputs, first + size), dtype=np.int32)
        terms[rows, 2:], rest = parted(rows_of(matrix, "", rows))
        rest /= spread
        signs[rows] = np.packbits(np.pad(rest > 0, ((0, 0), (0, padding))), 1, bitorder="little")
        # This size is right for an input that points along the row, as that of a likely token does.
        terms[rows, 0] = np.square(rest).sum(1) / (np.abs(rest).sum(1) + 1e-20)

    # The kernel reads 32 pairs of bytes: the low ones are a block's first 32 panels, and the high ones the rest.
    signs = signs.reshape(-1, 2, BLOCK // 2, PANEL, signs.shape[1]).transpose(0, 3, 4, 2, 1)
    return {
        "signs": np.ascontiguousarray(signs).reshape(*signs.shape[:3], BLOCK),
        "terms": terms.reshape(-1, BLOCK, PANEL, 2 + DIRECTIONS).transpose(0, 2, 3, 1).copy(),
        "columns": np.pad(np.vstack([spread, mean, directions]), ((0, 0), (0, padding))),
    }


def as_screen(packed: Packed, prefix: str = "") -> Screen:
    return Screen(packed[f"{prefix}signs"], packed[f"{prefix}terms"], packed[f"{prefix}columns"], DOUBT)
