"""The keys and values of one running batch.

A cell is written once and never moved. Each source, and each row of the target, is a list of cells,
so beams share their ancestors and reordering them copies only those lists.
"""

import mmap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.core.arrays import Floats, Ints
from heedful.core.spec import Shape
from heedful.decoding.protocol import NO_PARENT
from heedful.engine._kernels import View

Cache = NDArray[Any]  # [cells, kv_heads * (d_k + d_v)]: a cell is one position's keys and values

NO_CELL = 0  # pads the tables, and is never handed out
FREE = -1  # the length of a handle that is not in use


class Sight(NamedTuple):
    """For each row: the cells that it attends to, the cell for its own keys and values, and where it stands."""

    view: View
    new_cells: Ints
    positions: Ints
    sequences: Ints  # which of those among the rows it belongs to

    def starts(self) -> list[int]:
        """The first row of each sequence, when the rows are whole sequences."""
        return np.flatnonzero(self.positions == 0).tolist()


def _grown(table: Ints, rows: int, width: int) -> Ints:
    grown = np.zeros((max(rows, len(table)), max(width, table.shape[1])), np.int32)
    grown[: len(table), : table.shape[1]] = table
    return grown


def _reserved(cells: int, like: Cache) -> Cache:
    """Mapped, since malloc would keep these pages after the batch and spread later ones over ever more of them."""
    memory = mmap.mmap(-1, cells * like.strides[0], access=mmap.ACCESS_COPY)
    if cells > 8192:  # huge pages make a full batch faster, but would multiply a single sentence's memory
        with suppress(AttributeError, OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, like.dtype).reshape(cells, -1)


class Cells:
    def __init__(self, layers: int, width: int, dtype: type[Any]) -> None:
        self.caches = [np.empty((1, width), dtype) for _ in range(layers)]
        self._size = 1  # the cells in play. The caches reserve more, which costs no memory until it is written
        self._free = np.zeros(0, np.int32)
        self._sources = np.zeros((0, 0), np.int32)  # [handle, position]
        self._source_lengths = np.zeros(0, np.int32)
        # The last step's rows, and then an empty one, which is what NO_PARENT (-1) picks.
        self._targets = np.zeros((1, 0), np.int32)
        self._target_lengths = np.zeros(1, np.int32)

    def add_sources(self, lengths: Ints, *, causal: bool = False) -> tuple[Ints, Sight]:
        """Gives each source's handle, and what each of its tokens sees."""
        cells = self._take(int(lengths.sum()))
        short = max(0, len(lengths) - int(np.count_nonzero(self._source_lengths == FREE)))
        self._source_lengths = np.concatenate([self._source_lengths, np.full(short, FREE, np.int32)])
        self._sources = _grown(self._sources, len(self._source_lengths), int(lengths.max()))
        handles = np.flatnonzero(self._source_lengths == FREE)[: len(lengths)].astype(np.int32)
        self._source_lengths[handles] = lengths
        owners = handles.repeat(lengths)
        positions = (np.arange(len(cells)) - (lengths.cumsum() - lengths).repeat(lengths)).astype(np.int32)
        self._sources[owners, positions] = cells
        view = View(self._sources, owners, positions + 1 if causal else self._source_lengths[owners], positions)
        return handles, Sight(view, cells, positions, (positions == 0).cumsum(dtype=np.int32) - 1)

    def release(self, handle: int) -> None:
        self._sources[handle] = NO_CELL
        self._source_lengths[handle] = FREE

    def source_view(self, handles: Ints, positions: Ints) -> View:
        return View(self._sources, handles, self._source_lengths[handles], positions)

    def extend_targets(self, parents: Ints, prompts: Sequence[int]) -> Sight:
        """Each new row sees its parent's cells and one of its own. With no parent, it continues its prompt, if any."""
        count = len(parents)
        cells, rows = self._take(count), np.arange(count, dtype=np.int32)
        positions = self._target_lengths[parents]
        prompted = [row for row, parent in enumerate(parents.tolist()) if parent == NO_PARENT] if prompts else []
        for row in prompted:
            positions[row] = self._source_lengths[prompts[row]]
        longest = max(positions.tolist())
        targets, inherited = np.zeros((count + 1, longest + 1), np.int32), self._targets.take(parents, 0)[:, :longest]
        targets[:count, : inherited.shape[1]] = inherited
        for row in prompted:
            targets[row, : positions[row]] = self._sources[prompts[row], : positions[row]]
        targets[rows, positions] = cells
        lengths = np.zeros(count + 1, np.int32)
        lengths[:count] = positions + 1
        self._targets, self._target_lengths = targets, lengths
        return Sight(View(targets, rows, lengths[:count], positions), cells, positions, rows)

    def make_room(self, count: int) -> None:
        if len(self._free) < count:
            self._collect(count)

    def _take(self, count: int) -> Ints:
        self.make_room(count)
        taken, self._free = self._free[:count], self._free[count:]
        return taken

    def _collect(self, needed: int) -> None:
        """Frees each cell that no table names, such as those of beams that died. Grows if that is too few."""
        used = np.zeros(self._size, bool)
        used[NO_CELL] = used[self._sources] = used[self._targets] = True
        size = max(self._size, (int(used.sum()) + needed) * 17 // 16 + 64)
        if size > len(self.caches[0]):
            for layer, cache in enumerate(self.caches):
                self.caches[layer] = _reserved(8 * size, like=cache)
                self.caches[layer][: self._size] = cache[: self._size]
        self._free = np.concatenate([np.flatnonzero(~used), np.arange(self._size, size)]).astype(np.int32)
        self._size = size


class RunningSums:
    """What causal linear attention or an SSRU keeps in place of keys and values: [layers, sequences, *shape]."""

    def __init__(self, layers: int, shape: Shape) -> None:
        self._zero = np.zeros((layers, *shape), np.float32)
        self._rows = self._zero[:, None]
        self._prompts: dict[int, Floats] = {}

    def begin(self, handles: Ints) -> Floats:
        """For prompts to be summed into."""
        sums = np.stack([self._zero] * len(handles), 1)
        self._prompts.update(zip(handles.tolist(), sums.swapaxes(0, 1), strict=True))
        return sums

    def follow(self, handles: Ints, parents: Ints) -> Floats:
        self._rows = self._rows.take(parents, axis=1)
        for row in np.flatnonzero(parents == NO_PARENT):
            self._rows[:, row] = self._prompts.get(int(handles[row]), self._zero)
        return self._rows

    def release(self, handle: int) -> None:
        self._prompts.pop(handle, None)
