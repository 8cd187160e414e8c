"""Runs the search's protocol on the PyTorch model."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from heedful.checkpoints import Weights
from heedful.core.arrays import Floats, Ints
from heedful.core.errors import HeedfulError, first_line
from heedful.core.spec import Spec
from heedful.core.threads import give_torch
from heedful.decoding.protocol import NO_PARENT, Attentions, Source, Step, Want
from heedful.nn.attention import MultiHeadAttention
from heedful.nn.caches import SourceCache, TargetCache, Watcher
from heedful.nn.transformer import Transformer, padding_mask


def build_model(spec: Spec, weights: Weights) -> Transformer:
    with torch.random.fork_rng(devices=[]):  # loading leaves the caller's random numbers as they were
        model = Transformer(spec)
    model.load_state_dict({name: torch.from_numpy(np.array(w, np.float32)) for name, w in weights.items()})
    return model.eval()


def find_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
        return torch.device(name)
    except Exception as error:  # each kind of device has its own
        raise HeedfulError(f"device {name!r} cannot be used ({first_line(error)}). Try cpu") from None


class TorchBackend:
    precision = "float32"

    def __init__(self, model: Transformer) -> None:
        self.model = model
        self.batch_rows = 64 if model.output_weight.is_cpu else 512

    @classmethod
    def from_weights(cls, spec: Spec, weights: Weights, device: str, threads: int | None) -> Self:
        if threads:
            give_torch(threads)
        return cls(build_model(spec, weights).to(find_device(device)))

    def greedy_decoder(self, banned: Sequence[int], heads: Sequence[tuple[int, int]]) -> None:
        return None

    def decoder(self) -> "TorchDecoder":
        return TorchDecoder(self.model)

    @torch.inference_mode()
    def encode(self, sources: Sequence[Source]) -> list[Floats]:
        return [each.float().cpu().numpy() for each in _encoded(self.model, sources)]

    @torch.inference_mode()
    def read(self, sources: Sequence[Source], targets: Sequence[Sequence[int]]) -> list[Floats]:
        """One by one, so that a pair's states do not depend on the others."""
        model, states = self.model, []
        for source, target in zip(sources, targets, strict=True):
            memory = model.encode(_tensor(model, source)[None], None)
            x = model.decoder(model.embed(_tensor(model, target)[None], target=True), memory, None)
            states.append(model.before_output(x[0]).float().cpu().numpy())
        return states

    @torch.inference_mode()
    def logits(self, x: Floats) -> Floats:
        return self.model.logits(_tensor(self.model, x)).cpu().numpy()

    @torch.inference_mode()
    def attention(self, source: Source, target: Sequence[int]) -> Attentions:
        model, kinds, memory = self.model, (Watcher(), Watcher(), Watcher()), None
        if model.spec.encoder_layers:
            memory = model.encode(_tensor(model, source)[None], None, [kinds[0]] * model.spec.encoder_layers)
        if model.spec.decoder_layers:
            x = model.embed(_tensor(model, target)[None], target=True)
            own = None if model.spec.recurrent_decoder else kinds[1]
            model.decoder(x, memory, None, [(own, kinds[2])] * model.spec.decoder_layers)
        encoder, decoder, cross = (torch.cat(k.layers).float().cpu().numpy() if k.layers else None for k in kinds)
        return encoder, decoder, cross


def _tensor(model: Transformer, numbers: ArrayLike) -> Tensor:
    """Features, or else ids."""
    dtype = torch.float32 if isinstance(numbers, np.ndarray) and numbers.dtype.kind == "f" else torch.long
    return torch.tensor(numbers, dtype=dtype, device=model.output_weight.device)


def _encoded(model: Transformer, sources: Sequence[Source]) -> list[Tensor]:
    lengths = [len(source) for source in sources]
    padded = pad_sequence([_tensor(model, source) for source in sources], batch_first=True)
    memory = model.encode(padded, _tensor(model, lengths))
    return [each[: model.spec.encoded_length(length)] for each, length in zip(memory, lengths, strict=True)]


class TorchDecoder:
    def __init__(self, model: Transformer) -> None:
        self._model, self._spec = model, model.spec
        self._tensor = partial(_tensor, model)
        self._caches = self._new_caches()
        self._source_lengths: dict[int, int] = {}
        self._admitted = 0
        self._handles = np.zeros(0, np.int32)  # of the last step's rows
        self._lengths = np.zeros(1, np.int64)  # of the last step's rows, then a zero for NO_PARENT

    def _new_caches(self) -> list[tuple[TargetCache, SourceCache]]:
        spec = self._spec
        shape = spec.decoder_state or (spec.heads, 0, spec.d_k + spec.d_v)
        empty = self._model.output_weight.new_zeros((1, 1, *shape) if spec.recurrent_decoder else (1, *shape))
        return [(TargetCache(empty), SourceCache()) for _ in range(spec.decoder_layers)]

    @torch.inference_mode()
    def admit(self, sources: Sequence[Source]) -> list[int]:
        handles = list(range(self._admitted, self._admitted + len(sources)))
        self._admitted += len(sources)
        if self._spec.encoder_layers:
            for handle, memory in zip(handles, _encoded(self._model, sources), strict=True):
                self._remember(handle, memory)
        else:
            for handle, prompt in zip(handles, sources, strict=True):
                self._read_prompt(handle, prompt)
        return handles

    def _remember(self, handle: int, memory: Tensor) -> None:
        self._source_lengths[handle] = len(memory)
        for n, (_, cache) in enumerate(self._caches):
            attention = self._model.decoder.get_submodule(f"layers.{n}.cross_attention")
            assert isinstance(attention, MultiHeadAttention)
            keys, values = attention.keys_and_values(memory)
            cache.sources[handle] = keys.transpose(0, 1), values.transpose(0, 1)

    def _read_prompt(self, handle: int, prompt: Source) -> None:
        self._source_lengths[handle], caches = len(prompt), self._new_caches()
        if len(prompt):
            self._model.decoder(self._model.embed(self._tensor(prompt)[None], target=True), None, None, caches)
            for (target, _), (read, _) in zip(self._caches, caches, strict=True):
                target.prompts[handle] = read.past[0]

    def release(self, handle: int) -> None:
        del self._source_lengths[handle]
        for target, source in self._caches:
            target.prompts.pop(handle, None)
            source.sources.pop(handle, None)

    @torch.inference_mode()
    def step(self, handles: Ints, parents: Ints, tokens: Ints, want: Want) -> Step:
        spec, before, joining = self._spec, self._lengths[parents], parents == NO_PARENT
        lengths, memory_mask = np.array([self._source_lengths[handle] for handle in handles.tolist()]), None
        if spec.encoder_layers:
            memory_mask = padding_mask(self._tensor(lengths), lengths.max())
            self._follow_sources(handles)
        else:
            before[joining] = lengths[joining]
        self._lengths = np.append(before + 1, 0)

        kept = {"full": int(before.max()), "window": min(int(before.max()), spec.window - 1), "linear": spec.d_k}
        followed = self._tensor(np.where(joining, 0, parents))
        new_rows = {row: int(handles[row]) for row in np.flatnonzero(joining).tolist()}
        for target, _ in self._caches:
            target.follow(followed, new_rows, 1 if spec.recurrent_decoder else kept[spec.attention])
        positions = self._tensor(before)
        mask = padding_mask(positions + 1, kept[spec.attention] + 1).flip(-1)
        x = self._model.embed(self._tensor(tokens)[:, None], positions[:, None], target=True)
        x = self._model.decoder(x, None, memory_mask, self._caches, mask)
        seen = [self._caches[layer][1].weights[:, head] for layer, head in want.heads]
        step = answer(self._model.logits(x[:, 0]), want, seen)
        return step._replace(states=self._model.before_output(x[:, 0]).float().cpu().numpy()) if want.states else step

    def _follow_sources(self, handles: Ints) -> None:
        if not np.array_equal(handles, self._handles):
            self._handles = handles.copy()
            distinct, rows = np.unique(handles, return_inverse=True)
            for _, source in self._caches:
                source.follow(distinct.tolist(), self._tensor(rows))


def answer(logits: Tensor, want: Want, seen: Sequence[Tensor] = ()) -> Step:
    """`seen` is the attention of each head that is wanted."""
    allowed = log_probabilities = logits.float().log_softmax(-1)
    ids_of = partial(torch.tensor, dtype=torch.long, device=logits.device)
    named = log_probabilities[:, :0] if want.named is None else log_probabilities.gather(1, ids_of(want.named))
    if want.banned is not None:
        allowed = allowed.index_fill(1, ids_of(want.banned), -math.inf)
    if want.best > allowed.size(1):
        allowed = functional.pad(allowed, (0, want.best - allowed.size(1)), value=-math.inf)
    best, ids = allowed.topk(want.best)
    return Step(
        best_ids=ids.int().masked_fill(best == -math.inf, -1).cpu().numpy(),
        best=best.cpu().numpy(),
        named=named.cpu().numpy(),
        distribution=log_probabilities.cpu().numpy() if want.distribution else None,
        attention=torch.stack(list(seen), 1).float().cpu().numpy() if seen else None,
    )
