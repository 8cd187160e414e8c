import enum
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Ints = NDArray[np.int32]

def instruction_sets() -> list[str]: ...

class Activation(enum.Enum):
    none = 0
    relu = 1
    gelu = 2
    gelu_tanh = 3
    swish = 4

class Write(enum.Enum):
    set = 0
    add = 1
    multiply = 2

class Matrix:
    def __init__(
        self,
        panels: NDArray[Any],
        outputs: int,
        inputs: int,
        scales: _Floats | None,
        sums: _Ints | None,
        bias: _Floats | None,
        taming: _Floats | None = None,
        by_input: NDArray[np.int8] | None = None,
    ) -> None: ...

class Screen:
    def __init__(self, signs: NDArray[np.uint8], terms: _Floats, columns: _Floats, doubt: float) -> None: ...

class Choices:
    @property
    def ids(self) -> list[int]: ...

class Shortlist:
    def __init__(self, matrix: Matrix, weights: NDArray[Any], offsets: _Ints, ids: _Ints, first: int) -> None: ...
    def choices(self, source: Sequence[int], also: Sequence[int]) -> Choices: ...

class View:
    def __init__(self, cells: _Ints, owners: _Ints, lengths: _Ints, positions: _Ints) -> None: ...
    @property
    def longest(self) -> int: ...

class Cpu:
    def __init__(self, instruction_set: str, threads: int) -> None: ...
    @property
    def instruction_set(self) -> str: ...
    @property
    def threads(self) -> int: ...
    def embed(self, tokens: _Ints, table: Matrix, out: _Floats) -> None: ...
    def scale(self, x: _Floats, factor: float, out: _Floats) -> None: ...
    def place(self, x: _Floats, positions: _Ints, table: _Floats | None, blank_start: bool) -> None: ...
    def recur(self, x: _Floats, state: _Floats, sequences: _Ints, add_to: _Floats) -> None: ...
    def linear(self, x: _Floats, matrix: Matrix, out: _Floats, activation: Activation, write: Write) -> None: ...
    def norm(
        self, x: _Floats, gain: _Floats, bias: _Floats | None, centre: bool, epsilon: float, out: _Floats
    ) -> None: ...
    def store(self, x: _Floats, cache: NDArray[Any], cells: _Ints) -> None: ...
    def attention(
        self,
        queries: _Floats,
        cache: NDArray[Any],
        view: View,
        heads: int,
        scale: float,
        bias: _Floats | None,
        out: _Floats,
        weights: _Floats | None,
        group: int = 1,
        window: int = 0,
    ) -> None: ...
    def top_k(
        self,
        x: _Floats,
        matrix: Matrix,
        banned: _Ints,
        best_ids: _Ints,
        best: _Floats,
        named_ids: _Ints,
        named: _Floats,
    ) -> None: ...
    def shortlisted_top_k(
        self,
        x: _Floats,
        shortlist: Shortlist,
        choices: tuple[Choices, ...],
        banned: _Ints,
        best_ids: _Ints,
        best: _Floats,
        named_ids: _Ints,
        named: _Floats,
    ) -> None: ...
    def screened_top_k(
        self, x: _Floats, matrix: Matrix, screen: Screen, margin: float, banned: _Ints, best_ids: _Ints, best: _Floats
    ) -> None: ...

class Slot:
    def __init__(self, buffer: int, first: int, width: int) -> None: ...

class Program:
    def embed(self, table: Matrix, out: Slot, /) -> None: ...
    def scale(self, x: Slot, factor: float, out: Slot, /) -> None: ...
    def place(self, x: Slot, table: _Floats | None, blank_start: bool) -> None: ...
    def linear(self, x: Slot, matrix: Matrix, out: Slot, activation: Activation, write: Write, /) -> None: ...
    def norm(self, x: Slot, gain: _Floats, bias: _Floats | None, centre: bool, epsilon: float, out: Slot) -> None: ...
    def store(self, x: Slot, cache: int, half: bool, /) -> None: ...
    def recur(self, x: Slot, cache: int, add_to: Slot, /) -> None: ...
    def attention(
        self,
        queries: Slot,
        cache: int,
        half: bool,
        heads: int,
        scale: float,
        bias: _Floats | None,
        out: Slot,
        watches: Sequence[tuple[int, int]],
        group: int,
        window: int,
    ) -> None: ...
    def give(self, result: Slot, /) -> None: ...

class Greedy:
    def __init__(
        self,
        encoder: Program,
        decoder: Program,
        output: Matrix,
        screen: Screen | None,
        shortlist: Shortlist | None,
        margin: float,
        banned: Sequence[int],
        watched: int,
    ) -> None: ...

def directions(states: _Floats, centre: _Floats, out: NDArray[np.int8]) -> None: ...

class Steering:
    def __init__(
        self,
        centre: _Floats,
        directions: NDArray[np.int8],
        tokens: _Ints,
        handicaps: _Floats,
        neighbours: int,
        temperature: float,
        share: float,
        close: float,
        reach: float,
    ) -> None: ...
    def mix(self, states: _Floats, best_ids: _Ints, best: _Floats) -> None: ...

class GreedyBatch:
    def __init__(self, model: Greedy, cpu: Cpu, rows_each: int) -> None: ...
    def add(
        self,
        source: Sequence[int],
        prompt: Sequence[int],
        blanks: Sequence[int],
        allowed: Sequence[int],
        end: int,
        limit: int,
        exact: bool,
        steering: Steering | None = None,
        /,
    ) -> int: ...
    def cancel(self, number: int, /) -> None: ...
    def advance(
        self, patient: bool
    ) -> list[tuple[int, tuple[tuple[int, ...], float, bool, _Floats | None] | None]]: ...
