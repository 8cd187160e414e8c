"""Runs the search's protocol on the native kernels."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import Any, cast

import numpy as np

from heedful.core.arrays import Floats, Ints
from heedful.core.errors import HeedfulError
from heedful.core.spec import Spec
from heedful.decoding.protocol import MARGIN, Attentions, Head, Source, Step, Want, Written, log_softmax
from heedful.engine._kernels import Choices, Cpu, Greedy, GreedyBatch, instruction_sets
from heedful.engine.attention import MultiHeadAttention, Seen
from heedful.engine.cells import Cells, RunningSums, Sight
from heedful.engine.linear import Parts
from heedful.engine.packing import Packed
from heedful.engine.recording import can_be_recorded, record
from heedful.engine.screen import as_screen
from heedful.engine.shortlist import as_shortlist
from heedful.engine.transformer import Transformer

Copying = Callable[[Sequence[int]], Sequence[int]]  # a source, to the target tokens that a shortlist must allow it

NO_IDS = np.zeros(0, np.int32)
ENCODER_ROWS = 384  # about this many tokens are encoded at once: more would take memory, and be no faster
GREEDY_ROWS = 64  # sentences that a thread decodes at once


def chosen_instruction_set() -> str:
    supported = instruction_sets()
    name = os.environ.get("HEEDFUL_KERNELS") or supported[0]
    if name not in supported:
        raise HeedfulError(f"HEEDFUL_KERNELS is {name}, but this CPU runs {', '.join(supported)}. Unset it")
    return name


class Engine:
    def __init__(self, spec: Spec, packed: Packed, threads: int, copying: Copying = list) -> None:
        self.spec, self.copying = spec, copying
        self.cpu = Cpu(chosen_instruction_set(), threads)
        self.parts = Parts(spec, packed, self.cpu, linears=[])
        self.model = Transformer(self.parts)
        self.screen = as_screen(packed, "screen.") if "screen.signs" in packed else None
        self.shortlist = as_shortlist(packed, f"{self.model.output.name}.") if "shortlist.ids" in packed else None
        self.precision = "int8" if f"{self.model.output.name}.scales" in packed else "float32"
        self.cache_type = np.float16 if self.precision == "int8" else np.float32
        self.batch_rows = min(512, 64 + 32 * threads)
        self._recorded: dict[tuple[tuple[int, ...], tuple[Head, ...]], Greedy] = {}

    def decoder(self) -> "EngineDecoder":
        return EngineDecoder(self)

    def greedy_decoder(self, banned: Sequence[int], heads: Sequence[Head]) -> "EngineGreedyDecoder | None":
        key = tuple(banned), tuple(heads)
        if key not in self._recorded:
            if not can_be_recorded(self.parts):
                return None
            encoder, decoder = record(self.parts, heads, half=self.cache_type is np.float16)
            output = self.model.output.matrix, self.screen, self.shortlist
            self._recorded[key] = Greedy(encoder, decoder, *output, MARGIN, sorted(banned), len(heads))
        batch = GreedyBatch(self._recorded[key], self.cpu, GREEDY_ROWS)
        return EngineGreedyDecoder(batch, self.copying if self.shortlist else None)

    def encode(self, sources: Sequence[Source]) -> list[Floats]:
        state, encoded = self.decoder(), []
        for group in _groups(sources):
            handles, sight, memory = state.encode(group, {})
            encoded += np.split(memory, sight.starts()[1:])
            for handle in handles:
                state.release(handle)
        return encoded

    def read(self, sources: Sequence[Source], targets: Sequence[Sequence[int]]) -> list[Floats]:
        return self.decoder().read(sources, targets) if sources else []

    def logits(self, x: Floats) -> Floats:
        return self.model.output(self.model.before_output(x))

    def attention(self, source: Source, target: Sequence[int]) -> Attentions:
        spec, read, written = self.spec, self.spec.encoded_length(len(source)), len(target)
        encoder = self.model.encoder.layers if spec.encoder_layers else []
        decoder = self.model.decoder.layers if spec.decoder_layers else []
        seen: dict[MultiHeadAttention, Floats] = {}

        def watch(layers: Sequence[MultiHeadAttention], queries: int, keys: int) -> Floats | None:
            weights = np.empty((len(layers), queries, spec.heads, keys), np.float32)
            seen.update(zip(layers, weights, strict=True))
            return weights.swapaxes(1, 2) if layers else None

        kinds = (
            watch([layer.self_attention for layer in encoder], read, read),
            watch([layer.self_attention for layer in decoder if not layer.is_recurrent], written, written),
            watch([layer.cross_attention for layer in decoder if encoder], written, read),
        )
        self.decoder().read_whole(source, target, seen)
        return kinds


def _groups(sources: Sequence[Source]) -> Iterator[list[Source]]:
    ends = accumulate(len(source) for source in sources)
    for _, group in groupby(zip(ends, sources, strict=True), key=lambda pair: pair[0] // ENCODER_ROWS):
        yield [source for _, source in group]


class EngineGreedyDecoder:
    def __init__(self, batch: GreedyBatch, copying: Copying | None) -> None:
        self._batch, self._copying = batch, copying

    def add(
        self,
        source: Source,
        prompt: Sequence[int],
        blanks: Sequence[int],
        end: int,
        limit: int,
        *,
        exact: bool,
        steering: Any = None,
    ) -> int:
        tokens = cast(Sequence[int], source)
        allowed = self._copying(tokens) if self._copying and not exact else ()
        return self._batch.add(tokens, prompt, blanks, allowed, end, limit, exact, steering)

    def cancel(self, number: int) -> None:
        self._batch.cancel(number)

    def advance(self, *, patient: bool) -> list[tuple[int, Written | None]]:
        return self._batch.advance(patient)


class EngineDecoder:
    def __init__(self, engine: Engine) -> None:
        spec, self._model, self._cpu = engine.spec, engine.model, engine.cpu
        self._spec, self._screen = spec, engine.screen
        self._shortlist, self._copying = engine.shortlist, engine.copying
        self._choices: dict[int, Choices] = {}  # by handle
        self._cells = Cells(max(spec.decoder_layers, 1), spec.key_heads * (spec.d_k + spec.d_v), engine.cache_type)
        self._sums = RunningSums(spec.decoder_layers, spec.decoder_state) if spec.decoder_state else None

    def admit(self, sources: Sequence[Source]) -> list[int]:
        handles: list[int] = []
        self._cells.make_room(sum(self._spec.encoded_length(len(source)) for source in sources))
        for group in _groups(sources):
            handles += self._remember(group, {}) if self._spec.encoder_layers else self._read_targets(group, [], {})[0]
        if self._shortlist:
            for handle, source in zip(handles, cast(Sequence[Sequence[int]], sources), strict=True):
                self._choices[handle] = self._shortlist.choices(source, self._copying(source))
        return handles

    def encode(self, sources: Sequence[Source], seen: Seen) -> tuple[list[int], Sight, Floats]:
        lengths = self._spec.encoded_length(np.array([len(source) for source in sources], np.int32))
        handles, sight = self._cells.add_sources(lengths)
        x, cache = self._model.embed_sources(sources), self._cells.caches[0]  # it borrows the sources' new cells
        return handles.tolist(), sight, self._model.encoder(x, cache, sight, seen)

    def _remember(self, sources: Sequence[Source], seen: Seen) -> list[int]:
        handles, sight, memory = self.encode(sources, seen)
        self._model.decoder.remember(memory, self._cells.caches, sight.new_cells)
        return handles

    def _read_targets(self, targets: Sequence[Source], sources: Sequence[int], seen: Seen) -> tuple[list[int], Floats]:
        """In one pass: each position sees itself and those before it."""
        lengths = np.array([len(target) for target in targets], np.int32)
        handles, sight = self._cells.add_sources(lengths, causal=True)
        x = self._model.embed(np.fromiter(chain.from_iterable(targets), np.int32), target=True)
        if len(x):
            own = self._sums.begin(handles[lengths > 0]) if self._sums else self._cells.caches
            owners = np.array(sources, np.int32).repeat(lengths) if sources else None
            view = None if owners is None else self._cells.source_view(owners, sight.positions)
            x = self._model.decoder(x, zip(own, self._cells.caches, strict=True), sight, view, seen)
        return handles.tolist(), x

    def read_whole(self, source: Source, target: Sequence[int], seen: Seen) -> Floats:
        """Gives the last stack's output."""
        if not self._spec.decoder_layers:
            return self.encode([source], seen)[2]
        handles = self._remember([source], seen) if self._spec.encoder_layers else []
        return self._read_targets([target], handles, seen)[1]

    def read(self, sources: Sequence[Source], targets: Sequence[Sequence[int]]) -> list[Floats]:
        handles = [handle for group in _groups(sources) for handle in self._remember(group, {})]
        states = self._model.before_output(self._read_targets(targets, handles, {})[1])
        return [states[start:end] for start, end in pairwise([0, *accumulate(map(len, targets))])]

    def release(self, handle: int) -> None:
        self._cells.release(handle)
        self._choices.pop(handle, None)
        if self._sums:
            self._sums.release(handle)

    def step(self, handles: Ints, parents: Ints, tokens: Ints, want: Want) -> Step:
        model, rows, has_source = self._model, len(tokens), self._spec.encoder_layers > 0
        sight = self._cells.extend_targets(parents, [] if has_source else handles.tolist())
        source = self._cells.source_view(handles, sight.positions) if has_source else None
        own = self._sums.follow(handles, parents) if self._sums else self._cells.caches
        watched: list[tuple[MultiHeadAttention, int]] = [
            (model.decoder.layers[n].cross_attention, head) for n, head in want.heads
        ]
        shape = rows, self._spec.heads, source.longest if source else 0
        seen = {layer: np.empty(shape, np.float32) for layer, _ in watched}
        caches = zip(own, self._cells.caches, strict=True)
        x = model.before_output(model.decoder(model.embed(tokens, target=True), caches, sight, source, seen))

        named_ids = np.empty((rows, 0), np.int32) if want.named is None else want.named
        step = Step(
            best_ids=np.empty((rows, want.best), np.int32),
            best=np.empty((rows, want.best), np.float32),
            named=np.empty(named_ids.shape, np.float32),
            distribution=log_softmax(model.output(x)) if want.distribution else None,
            attention=np.stack([seen[layer][:, head] for layer, head in watched], 1) if seen else None,
            states=x if want.states else None,
        )
        if want.best or named_ids.size:
            self._rank(x, handles, want, named_ids, step)
        return step

    def _rank(self, x: Floats, handles: Ints, want: Want, named_ids: Ints, step: Step) -> None:
        """A shortcut takes the rows that it can, and the rest are scored over the whole vocabulary."""
        cpu, matrix = self._cpu, self._model.output.matrix
        banned = NO_IDS if want.banned is None else want.banned
        if self._shortlist and want.shortlisted_rows:
            if len(want.shortlisted_rows) == len(x):
                choices = self._choices_of(handles)
                return cpu.shortlisted_top_k(
                    x, self._shortlist, choices, banned, step.best_ids, step.best, named_ids, step.named
                )
            rows = want.shortlisted_rows
            ids, best, named, choices = (
                step.best_ids[rows],
                step.best[rows],
                step.named[rows],
                self._choices_of(handles[rows]),
            )
            cpu.shortlisted_top_k(x[rows], self._shortlist, choices, banned, ids, best, named_ids[rows], named)
            step.best_ids[rows], step.best[rows], step.named[rows] = ids, best, named
            rest = sorted(set(range(len(x))).difference(rows))
        elif self._screen and want.rough_rows:
            rough = slice(None) if len(want.rough_rows) == len(x) else want.rough_rows
            step.best_ids[:, 0] = -1
            ids, best = step.best_ids[rough], step.best[rough]
            cpu.screened_top_k(x[rough], matrix, self._screen, MARGIN, banned, ids, best)
            step.best_ids[rough], step.best[rough] = ids, best
            rest = [row for row, first in enumerate(step.best_ids[:, 0].tolist()) if first < 0]
        else:
            return cpu.top_k(x, matrix, banned, step.best_ids, step.best, named_ids, step.named)
        if rest:
            ids, best, named = step.best_ids[rest], step.best[rest], step.named[rest]
            cpu.top_k(x[rest], matrix, banned, ids, best, named_ids[rest], named)
            step.best_ids[rest], step.best[rest], step.named[rest] = ids, best, named

    def _choices_of(self, handles: Ints) -> tuple[Choices, ...]:
        return tuple(map(self._choices.__getitem__, handles.tolist()))
