"""Runs the search's protocol on the PyTorch model."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from heedful.checkpoints import Weights
from heedful.decoding import NO_PARENT, Floats, Ints, Step, Want
from heedful.errors import HeedfulError, first_line
from heedful.nn.attention import MultiHeadAttention
from heedful.nn.transformer import Transformer, padding_mask
from heedful.spec import Spec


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
            torch.set_num_threads(threads)
        return cls(build_model(spec, weights).to(find_device(device)))

    def decoder(self) -> "TorchDecoder":
        return TorchDecoder(self.model)

    @torch.inference_mode()
    def attention(self, source: Sequence[int], target: Sequence[int]) -> tuple[Floats, Floats, Floats]:
        model, device, kinds = self.model, self.model.output_weight.device, (_Watcher(), _Watcher(), _Watcher())
        tokens, positions = torch.tensor([source], device=device), torch.arange(len(source), device=device)[None]
        memory = model.encoder(model.embed(tokens, positions), positions, None, [kinds[0]] * model.spec.encoder_layers)
        tokens, positions = torch.tensor([target], device=device), torch.arange(len(target), device=device)[None]
        x = model.embed(tokens, positions, target=True)
        model.decoder(x, positions, memory, None, [kinds[1:]] * model.spec.decoder_layers)
        encoder, decoder, cross = (torch.cat(kind.layers).float().cpu().numpy() for kind in kinds)
        return encoder, decoder, cross


class _Watcher:
    """Keeps no keys or values, only each layer's weights."""

    def __init__(self) -> None:
        self.layers: list[Tensor] = []

    def keys_and_values(self, attention: MultiHeadAttention, x: Tensor) -> tuple[Tensor, Tensor]:
        return attention.keys_and_values(x)

    def observe(self, weights: Tensor) -> None:
        self.layers.append(weights)


def _resized(x: Tensor, length: int) -> Tensor:
    """[..., positions, width] cut or padded with zeros to `length` positions."""
    return x[..., :length, :] if length <= x.size(-2) else functional.pad(x, (0, 0, 0, length - x.size(-2)))


class _TargetCache:
    """One layer's keys and values for each row so far."""

    def __init__(self) -> None:
        self.past: list[Tensor] = []  # keys, values: [rows, heads, positions, d_k or d_v]

    def follow(self, parents: Tensor, positions: Tensor) -> None:
        self.parents, self.positions = parents, positions

    def keys_and_values(self, attention: MultiHeadAttention, x: Tensor) -> tuple[Tensor, Tensor]:
        news = attention.keys_and_values(x)
        # A row without a parent copies some other row, and the causal mask hides all of that.
        olds = [past[self.parents] for past in self.past] or [torch.zeros_like(new) for new in news]
        self.past = [_resized(old, int(self.positions.max()) + 1) for old in olds]
        for past, new in zip(self.past, news, strict=True):
            past[torch.arange(len(x), device=x.device), :, self.positions] = new[:, :, 0]
        return self.past[0], self.past[1]

    def observe(self, weights: Tensor) -> None:
        pass


class _SourceCache:
    """One layer's keys and values for each admitted source, and for the rows of the step at hand."""

    def __init__(self) -> None:
        self.sources: dict[int, tuple[Tensor, Tensor]] = {}  # [positions, heads, d_k or d_v]

    def follow(self, handles: Sequence[int], rows: Tensor) -> None:
        sides = zip(*(self.sources[handle] for handle in handles), strict=True)
        self.keys, self.values = (pad_sequence(list(side), batch_first=True).transpose(1, 2)[rows] for side in sides)

    def keys_and_values(self, attention: MultiHeadAttention, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.keys, self.values

    def observe(self, weights: Tensor) -> None:
        self.weights = weights[:, :, 0]  # [rows, heads, source positions]


class TorchDecoder:
    def __init__(self, model: Transformer) -> None:
        self._model = model
        self._device = model.output_weight.device
        self._caches = [(_TargetCache(), _SourceCache()) for _ in model.decoder.layers]
        self._source_lengths: dict[int, int] = {}
        self._admitted = 0
        self._handles = np.zeros(0, np.int32)  # of the last step's rows
        self._lengths = np.zeros(1, np.int64)  # of the last step's rows, then a zero for NO_PARENT

    def _tensor(self, ids: object) -> Tensor:
        return torch.tensor(ids, dtype=torch.long, device=self._device)

    @torch.inference_mode()
    def admit(self, sources: Sequence[Sequence[int]]) -> list[int]:
        lengths = [len(source) for source in sources]
        padded = pad_sequence([self._tensor(source) for source in sources], batch_first=True)
        memory = self._model.encode(padded, self._tensor(lengths))
        handles = list(range(self._admitted, self._admitted + len(sources)))
        self._admitted += len(sources)
        self._source_lengths.update(zip(handles, lengths, strict=True))
        for n, (_, cache) in enumerate(self._caches):
            attention = self._model.decoder.get_submodule(f"layers.{n}.cross_attention")
            assert isinstance(attention, MultiHeadAttention)
            keys, values = (side.transpose(1, 2) for side in attention.keys_and_values(memory))
            for row, (handle, length) in enumerate(zip(handles, lengths, strict=True)):
                cache.sources[handle] = keys[row, :length], values[row, :length]
        return handles

    def release(self, handle: int) -> None:
        del self._source_lengths[handle]
        for _, cache in self._caches:
            del cache.sources[handle]

    @torch.inference_mode()
    def step(self, handles: Ints, parents: Ints, tokens: Ints, want: Want) -> Step:
        positions = self._tensor(self._lengths[parents])
        self._lengths = np.append(self._lengths[parents] + 1, 0)
        if not np.array_equal(handles, self._handles):
            self._handles = handles.copy()
            distinct, rows = np.unique(handles, return_inverse=True)
            for _, source in self._caches:
                source.follow(distinct.tolist(), self._tensor(rows))
        followed = self._tensor(np.where(parents == NO_PARENT, 0, parents))
        for target, _ in self._caches:
            target.follow(followed, positions)

        lengths = [self._source_lengths[handle] for handle in handles.tolist()]
        x = self._model.embed(self._tensor(tokens)[:, None], positions[:, None], target=True)
        mask = padding_mask(self._tensor(lengths), max(lengths))
        x = self._model.decoder(x, positions[:, None], None, mask, self._caches)
        return self._answer(self._model.logits(x[:, 0]).float().log_softmax(-1), want)

    def _answer(self, log_probabilities: Tensor, want: Want) -> Step:
        named = log_probabilities[:, :0]
        if want.named is not None:
            named = log_probabilities.gather(1, self._tensor(want.named))
        allowed = log_probabilities
        if want.banned is not None:
            allowed = allowed.index_fill(1, self._tensor(want.banned), -math.inf)
        if want.best > allowed.size(1):
            allowed = functional.pad(allowed, (0, want.best - allowed.size(1)), value=-math.inf)
        best, ids = allowed.topk(want.best)
        seen = [self._caches[layer][1].weights[:, head] for layer, head in want.heads]
        return Step(
            best_ids=ids.int().masked_fill(best == -math.inf, -1).cpu().numpy(),
            best=best.cpu().numpy(),
            named=named.cpu().numpy(),
            distribution=log_probabilities.cpu().numpy() if want.distribution else None,
            attention=torch.stack(seen, 1).float().cpu().numpy() if seen else None,
        )
