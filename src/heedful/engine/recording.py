"""Runs the model once over stand-ins for its arrays, and notes each call of a kernel for native/program.h to repeat.

A stand-in has no numbers, so a layer that computes anything in NumPy fails here rather than be left out.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

from heedful.core.arrays import Floats
from heedful.decoding.protocol import Head
from heedful.engine._kernels import Activation, Cpu, Matrix, Program, Slot, Write
from heedful.engine.cells import Sight
from heedful.engine.linear import Parts
from heedful.engine.transformer import Transformer

UNKNOWN: Any = [None]  # tokens, positions and cells, which each pass brings along


def can_be_recorded(parts: Parts) -> bool:
    """Rotary positions, linear attention and the look-ups of a tamed model are NumPy's."""
    spec = parts.spec
    is_native = spec.positions != "rotary" and spec.attention != "linear" and "embedding.panels" in parts.packed
    return spec.translates and is_native


def record(parts: Parts, heads: Sequence[Head], *, half: bool) -> tuple[Program, Program]:
    """The pass over sources, and the step over targets, which gives the output layer's input."""
    recorder, sight, layers = _Recorder(half), Sight(UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN), parts.spec.decoder_layers
    model = Transformer(parts._replace(cpu=cast(Cpu, recorder), new_rows=recorder.new_rows, linears=[]))
    cross: Any = range(layers)  # a cache is known by its number
    own: Any = range(layers, 2 * layers)

    encoder = recorder.program = Program()
    model.decoder.remember(model.encoder(model.embed(UNKNOWN), cross[0], sight, {}), cross, sight.new_cells)

    decoder = recorder.program = Program()
    seen: Any = defaultdict(list)
    for place, (layer, head) in enumerate(heads):
        seen[model.decoder.layers[layer].cross_attention].append((head, place))
    x = model.decoder(model.embed(UNKNOWN, target=True), zip(own, cross, strict=True), sight, UNKNOWN, seen)
    decoder.give(cast(_Rows, model.before_output(x)).slot)
    return encoder, decoder


class _Rows:
    """Stands in for [rows, width]. Like an array's memory, its buffer is free again when nothing refers to it."""

    def __init__(self, buffer: int, columns: range, owner: "_Rows | list[int]") -> None:
        self._buffer, self._columns, self._owner = buffer, columns, owner
        self.slot = Slot(buffer, columns.start, len(columns))

    def __len__(self) -> int:
        return 1

    def __getitem__(self, part: tuple[slice, slice]) -> "_Rows":
        return _Rows(self._buffer, self._columns[part[1]], self)

    def __del__(self) -> None:
        if isinstance(self._owner, list):
            self._owner.append(self._buffer)


class _Recorder:
    """Has the methods of `Cpu`."""

    program: Program

    def __init__(self, half: bool) -> None:
        self._half, self._buffers = half, 0
        self._free = defaultdict[int, list[int]](list)  # by width

    def new_rows(self, count: int, width: int) -> Any:
        free = self._free[width]
        if not free:
            free.append(self._buffers)
            self._buffers += 1
        return _Rows(free.pop(), range(width), free)

    def embed(self, tokens: Any, table: Matrix, out: _Rows) -> None:
        self.program.embed(table, out.slot)

    def scale(self, x: _Rows, factor: float, out: _Rows) -> None:
        self.program.scale(x.slot, factor, out.slot)

    def place(self, x: _Rows, positions: Any, table: Floats | None, blank_start: bool) -> None:
        self.program.place(x.slot, table, blank_start)

    def linear(self, x: _Rows, matrix: Matrix, out: _Rows, activation: Activation, write: Write) -> None:
        self.program.linear(x.slot, matrix, out.slot, activation, write)

    def norm(self, x: _Rows, gain: Floats, bias: Floats | None, centre: bool, epsilon: float, out: _Rows) -> None:
        self.program.norm(x.slot, gain, bias, centre, epsilon, out.slot)

    def store(self, x: _Rows, cache: int, cells: Any) -> None:
        self.program.store(x.slot, cache, self._half)

    def recur(self, x: _Rows, cache: int, sequences: Any, add_to: _Rows) -> None:
        self.program.recur(x.slot, cache, add_to.slot)

    def attention(
        self,
        queries: _Rows,
        cache: int,
        view: Any,
        heads: int,
        scale: float,
        bias: Floats | None,
        out: _Rows,
        watches: list[tuple[int, int]] | None,
        group: int,
        window: int,
    ) -> None:
        self.program.attention(
            queries.slot, cache, self._half, heads, scale, bias, out.slot, watches or [], group, window
        )
