"""Runs the search's protocol on the native kernels."""

import os
from collections.abc import Sequence
from itertools import accumulate, chain, groupby
from typing import Self

import numpy as np

from heedful.checkpoints import Checkpoint
from heedful.decoding import Floats, Ints, Step, Want
from heedful.engine._kernels import Cpu, instruction_sets
from heedful.engine.cells import Cells
from heedful.engine.packed_cache import load_packed
from heedful.engine.packing import Packed
from heedful.engine.transformer import MultiHeadAttention, Parts, Seen, Transformer
from heedful.errors import HeedfulError
from heedful.spec import Spec

NO_IDS = np.zeros(0, np.int32)
ENCODER_ROWS = 384  # about this many tokens are encoded at once: more would take memory, and be no faster


def chosen_instruction_set() -> str:
    supported = instruction_sets()
    name = os.environ.get("HEEDFUL_KERNELS") or supported[0]
    if name not in supported:
        raise HeedfulError(f"HEEDFUL_KERNELS is {name}, but this CPU runs {', '.join(supported)}. Unset it")
    return name


class Engine:
    def __init__(self, spec: Spec, packed: Packed, threads: int) -> None:
        self.spec = spec
        self.cpu = Cpu(chosen_instruction_set(), threads)
        self.model = Transformer(Parts(spec, packed, self.cpu))
        self.precision = "int8" if "embedding.scales" in packed else "float32"
        self.cache_type = np.float16 if self.precision == "int8" else np.float32
        self.batch_rows = min(512, 64 + 32 * threads)

    @classmethod
    def load(cls, checkpoint: Checkpoint, precision: str, threads: int) -> Self:
        return cls(*load_packed(checkpoint, precision), threads)

    def decoder(self) -> "EngineDecoder":
        return EngineDecoder(self)

    def attention(self, source: Sequence[int], target: Sequence[int]) -> tuple[Floats, Floats, Floats]:
        encoder, decoder = self.model.encoder.layers, self.model.decoder.layers
        kinds: list[tuple[Sequence[MultiHeadAttention], int, int]] = [
            ([layer.self_attention for layer in encoder], len(source), len(source)),
            ([layer.self_attention for layer in decoder], len(target), len(target)),
            ([layer.cross_attention for layer in decoder], len(target), len(source)),
        ]
        arrays = [np.empty((len(each), queries, self.spec.heads, keys), np.float32) for each, queries, keys in kinds]
        seen = {
            m: w for (each, _, _), array in zip(kinds, arrays, strict=True) for m, w in zip(each, array, strict=True)
        }
        self.decoder().read_whole(source, target, seen)
        return arrays[0].swapaxes(1, 2), arrays[1].swapaxes(1, 2), arrays[2].swapaxes(1, 2)


class EngineDecoder:
    def __init__(self, engine: Engine) -> None:
        spec, self._model, self._cpu = engine.spec, engine.model, engine.cpu
        self._cells = Cells(spec.decoder_layers, spec.heads * (spec.d_k + spec.d_v), engine.cache_type)

    def admit(self, sources: Sequence[Sequence[int]]) -> list[int]:
        ends = accumulate(len(source) for source in sources)
        groups = groupby(zip(ends, sources, strict=True), key=lambda pair: pair[0] // ENCODER_ROWS)
        return [handle for _, group in groups for handle in self._encode([source for _, source in group], {})]

    def _encode(self, sources: Sequence[Sequence[int]], seen: Seen) -> list[int]:
        model, caches = self._model, self._cells.caches
        handles, sight, positions = self._cells.add_sources(np.array([len(source) for source in sources], np.int32))
        tokens = np.fromiter(chain.from_iterable(sources), np.int32)
        memory = model.encoder(model.embed(tokens, positions), caches[0], sight, seen)  # borrows the sources' new cells
        for layer, cache in zip(model.decoder.layers, caches, strict=True):
            layer.cross_attention.remember(memory, cache, sight.new_cells)
        return handles.tolist()

    def read_whole(self, source: Sequence[int], target: Sequence[int], seen: Seen) -> None:
        (handle,) = self._encode([source], seen)
        sight, positions = self._cells.whole_target(len(target))
        x = self._model.embed(np.array(target, np.int32), positions, target=True)
        view = self._cells.source_view(np.full_like(positions, handle), positions)
        self._model.decoder(x, self._cells.caches, sight, view, seen)

    def release(self, handle: int) -> None:
        self._cells.release(handle)

    def step(self, handles: Ints, parents: Ints, tokens: Ints, want: Want) -> Step:
        model, rows = self._model, len(tokens)
        sight, positions = self._cells.extend_targets(parents)
        source = self._cells.source_view(handles, positions)
        watched: list[tuple[MultiHeadAttention, int]] = [
            (model.decoder.layers[n].cross_attention, head) for n, head in want.heads
        ]
        seen = {layer: np.empty((rows, model.spec.heads, source.longest), np.float32) for layer, _ in watched}
        x = model.decoder(model.embed(tokens, positions, target=True), self._cells.caches, sight, source, seen)
        if model.spec.scale_output:
            x *= model.spec.d_model**-0.5

        named_ids = np.empty((rows, 0), np.int32) if want.named is None else want.named
        step = Step(
            best_ids=np.empty((rows, want.best), np.int32),
            best=np.empty((rows, want.best), np.float32),
            named=np.empty(named_ids.shape, np.float32),
            distribution=_log_softmax(model.output(x)) if want.distribution else None,
            attention=np.stack([seen[layer][:, head] for layer, head in watched], 1) if seen else None,
        )
        if want.best or named_ids.size:
            banned = NO_IDS if want.banned is None else want.banned
            self._cpu.top_k(x, model.output.matrix, banned, step.best_ids, step.best, named_ids, step.named)
        return step


def _log_softmax(logits: Floats) -> Floats:
    logits -= logits.max(1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(1, keepdims=True))
