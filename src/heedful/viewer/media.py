"""What a model reads when it is not text: a picture's patches, and a sound's stretches of time."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from heedful.core.arrays import Floats
from heedful.core.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 512  # pixels
MOST_OBLONG = 3  # a thinner picture is stretched, or its patches could not be seen
WINDOW = 30  # the seconds that the encoder's positions cover, however short the sound
MOST_STRETCHES = 100
LOUDNESS_POINTS = 400


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8]  # [height, width, 3]. The file's metadata stays behind
    grid: int  # patches a side

    @classmethod
    def of(cls, image: "Image", positions: int) -> Self:
        grid = math.isqrt(max(positions - 1, 1))
        if positions != 1 + grid * grid:
            raise UsageError(f"{positions} positions are not a class token and a square grid of patches")
        size = [round(LONGEST_SIDE * max(side / max(image.size), 1 / MOST_OBLONG)) for side in image.size]
        return cls(np.asarray(image.convert("RGB").resize((size[0], size[1]))), grid)

    def labels(self) -> list[str]:
        return ["<class>", *(f"row {row}, column {column}" for row, column in np.ndindex(self.grid, self.grid))]


def glow_range(patches: Floats) -> tuple[float, float]:
    """From no colour to full. A few patches draw many times the weight of others, and would leave those blank."""
    least, most = float(patches.min()), max(float(np.quantile(patches, 0.95, method="lower")), float(patches.max()) / 5)
    return least, most if most > least else least + 1


def glow(patches: Floats) -> Floats:
    least, most = glow_range(patches)
    return np.minimum((patches - least) / (most - least), 1)


@dataclass(frozen=True, eq=False)
class Sound:
    edges: list[int]  # of the stretches, in the encoder's positions. Any past the last edge are padding
    positions: int
    loudness: Floats  # at even steps from the first edge to the last. The loudest is 1

    @classmethod
    def of(cls, samples: Floats, rate: int, positions: int) -> Self:
        if samples.ndim != 1 or not 0 < len(samples) <= WINDOW * rate:
            raise UsageError(f"the sound must be one channel, not empty, and at most {WINDOW} seconds long")
        heard = math.ceil(len(samples) * positions / (WINDOW * rate))
        parts = np.array_split(np.square(samples, dtype=np.float32), min(LOUDNESS_POINTS, len(samples)))
        loudness = np.array([part.mean() ** 0.5 for part in parts], np.float32)
        return cls(
            [*range(0, heard, math.ceil(heard / MOST_STRETCHES)), heard], positions, loudness / (loudness.max() or 1)
        )

    @property
    def seconds(self) -> list[float]:
        return [edge * WINDOW / self.positions for edge in self.edges]

    @property
    def padded(self) -> bool:
        return self.edges[-1] < self.positions

    def labels(self) -> list[str]:
        times = [f"{start:.2f}–{end:.2f} s" for start, end in pairwise(self.seconds)]
        return [*times, "<padding>"] if self.padded else times

    def merged(self, weights: Floats, queries_too: bool = False) -> Floats:
        """As with a word's pieces, a stretch receives all that its positions do, and looks as they do on average."""
        starts = self.edges if self.padded else self.edges[:-1]
        sizes = np.diff([*starts, self.positions])[:, None]

        def merge(head: Floats) -> Floats:
            head = np.add.reduceat(head, starts, 1, np.float32)
            return np.add.reduceat(head, starts, 0) / sizes if queries_too else head

        # A head at a time, because the encoder's weights take hundreds of megabytes.
        return np.array([[merge(head) for head in layer] for layer in weights], np.float32)
