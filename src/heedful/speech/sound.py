"""A sound of any length in a fixed amount of memory."""

from tempfile import SpooledTemporaryFile

import numpy as np

from heedful.core.arrays import Floats

IN_MEMORY = 1 << 22  # bytes: about a minute
WIDTH = 4  # bytes of a sample


class Sound:
    """It is sliced like an array of samples. A long one lies in a temporary file that has no name."""

    def __init__(self) -> None:
        self._file, self._length = SpooledTemporaryFile(IN_MEMORY), 0  # noqa: SIM115

    def __del__(self) -> None:
        self._file.close()

    def append(self, samples: Floats) -> None:
        self._file.write(samples.tobytes())
        self._length += len(samples)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, part: slice) -> Floats:
        start, end, _ = part.indices(self._length)
        self._file.seek(WIDTH * start)
        return np.frombuffer(self._file.read(WIDTH * max(end - start, 0)), np.float32)
