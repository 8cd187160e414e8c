"""heedful/nn/attention.py and later_attention.py on the kernels."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from heedful.core.arrays import Floats, Ints
from heedful.core.spec import LINEAR_CHUNK
from heedful.engine._kernels import View
from heedful.engine.cells import Cache, Sight
from heedful.engine.linear import Linear, Parts


class MultiHeadAttention:
    window = 0

    def __init__(self, parts: Parts, name: str) -> None:
        spec = self.spec = parts.spec
        self.cpu, self.heads, self.group = parts.cpu, spec.heads, spec.heads // spec.key_heads
        self.queries_width, self.values_width = spec.heads * spec.d_k, spec.heads * spec.d_v
        self.scale = 1 / math.sqrt(spec.d_k) if spec.scale_attention else 1.0
        self.new_rows, self.output = parts.new_rows, Linear(parts, f"{name}.output")

    def attend(
        self, query: Floats, cache: Cache, view: View, bias: Floats | None, weights: Floats | None, add_to: Floats
    ) -> None:
        heads = self.new_rows(len(query), self.values_width)
        self.cpu.attention(query, cache, view, self.heads, self.scale, bias, heads, weights, self.group, self.window)
        self.output.add(heads, add_to)


Seen = Mapping[MultiHeadAttention, Floats]  # where to write the weights of those that are watched: [rows, heads, keys]


class SelfAttention(MultiHeadAttention):
    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        spec = parts.spec
        self.query_key_value = Linear(parts, f"{name}.query_key_value")
        self.window = min(spec.window, max(spec.max_length, spec.source_limit)) if spec.attention == "window" else 0
        self.values_start = self.queries_width + spec.key_heads * spec.d_k

    def __call__(
        self, x: Floats, cache: Cache, sight: Sight, by_position: Floats | None, weights: Floats | None, add_to: Floats
    ) -> None:
        """`by_position` is the relative bias, or rotary positions' turns."""
        projected = self.query_key_value(x)
        if self.spec.positions == "rotary" and by_position is not None:
            pairs = projected[:, : self.values_start].view(np.complex64).reshape(len(x), -1, self.spec.d_k // 2)
            pairs *= by_position
            by_position = None
        self.cpu.store(projected[:, self.queries_width :], cache, sight.new_cells)
        self.attend(projected[:, : self.queries_width], cache, sight.view, by_position, weights, add_to)


class LinearAttention(SelfAttention):
    """Its cache holds, for each sequence among the rows, the sums so far: [sequences, heads, d_k, d_v + 1]."""

    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        self.causal = name.startswith("decoder")

    def __call__(
        self, x: Floats, cache: Cache, sight: Sight, by_position: Floats | None, weights: Floats | None, add_to: Floats
    ) -> None:
        spec, rows = self.spec, len(x)
        query, key, value = np.split(self.query_key_value(x), [self.queries_width, self.values_start], 1)
        query, key = (np.maximum(each, 0) + np.exp(np.minimum(each, 0)) for each in (query, key))  # elu + 1
        query = query.reshape(rows, spec.heads, spec.d_k)
        key, value = (each.reshape(rows, spec.key_heads, -1).repeat(self.group, 1) for each in (key, value))
        value = np.concatenate([value, np.ones((rows, spec.heads, 1), np.float32)], -1)
        if self.causal and len(cache) == rows:  # a step: all sequences at once
            heads = self._carry_on(query[:, :, None], key[:, :, None], value[:, :, None], cache)[:, :, 0]
        else:
            heads = np.empty((rows, spec.heads, spec.d_v), np.float32)
            for n, (first, last) in enumerate(pairwise([*sight.starts(), rows])):
                q, k, v = (each[first:last].swapaxes(0, 1) for each in (query, key, value))
                heads[first:last] = self._carry_on(q, k, v, cache[n] if self.causal else None).swapaxes(0, 1)
        if weights is not None:  # of a single sequence
            scores = query.swapaxes(0, 1) @ key.transpose(1, 2, 0)
            scores = np.tril(scores) if self.causal else scores
            weights[:] = (scores / scores.sum(-1, keepdims=True)).swapaxes(0, 1)
        self.output.add(heads.reshape(rows, -1), add_to)

    def _carry_on(self, query: Floats, key: Floats, value: Floats, sums: Floats | None) -> Floats:
        if sums is None:
            mixed = query @ (key.mT @ value)
        else:
            chunks = []
            for first in range(0, query.shape[-2], LINEAR_CHUNK):
                q, k, v = (each[..., first : first + LINEAR_CHUNK, :] for each in (query, key, value))
                chunks.append(q @ sums + np.tril(q @ k.mT) @ v)
                sums += k.mT @ v
            mixed = np.concatenate(chunks, -2)
        return np.divide(mixed[..., :-1], np.maximum(mixed[..., -1:], 1e-6), dtype=np.float32)


class CrossAttention(MultiHeadAttention):
    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        self.query = Linear(parts, f"{name}.query")
        self.key_value = Linear(parts, f"{name}.key_value")

    def remember(self, memory: Floats, cache: Cache, cells: Ints) -> None:
        self.cpu.store(self.key_value(memory), cache, cells)

    def __call__(self, x: Floats, cache: Cache, view: View, weights: Floats | None, add_to: Floats) -> None:
        self.attend(self.query(x), cache, view, None, weights, add_to)
