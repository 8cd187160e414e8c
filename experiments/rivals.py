"""Recurrent and convolutional encoder-decoders, with the methods that the trainer calls on a Transformer."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from heedful.core.arrays import Ints
from heedful.core.spec import Spec
from heedful.decoding.protocol import Source, Step, Want
from heedful.nn import MultiHeadAttention
from heedful.nn.backend import answer
from heedful.nn.transformer import padding_mask


def _lstm(inputs: int, width: int) -> nn.LSTM:
    lstm = nn.LSTM(inputs, width, batch_first=True)
    nn.init.xavier_uniform_(lstm.weight_ih_l0)
    nn.init.orthogonal_(lstm.weight_hh_l0)
    nn.init.zeros_(lstm.bias_hh_l0)
    nn.init.zeros_(lstm.bias_ih_l0)
    nn.init.ones_(lstm.bias_ih_l0[width : 2 * width])  # the forget gate starts open
    return lstm


def _at(x: Tensor, places: Tensor) -> Tensor:
    return x.gather(1, places[..., None].expand(-1, -1, x.size(-1)))


class RecurrentEncoder(nn.Module):
    """Two layers. With `both_ways`, the first reads the source forwards and backwards."""

    def __init__(self, spec: Spec, width: int, both_ways: bool) -> None:
        super().__init__()
        self.ahead, self.back = _lstm(spec.d_model, width), _lstm(spec.d_model, width) if both_ways else None
        self.top, self.norm = _lstm(width, width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(spec.dropout)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        read = self.ahead(x)[0]
        if self.back:  # turning each sentence within its length keeps the padding last, and the fast kernel in use
            turned = (lengths[:, None] - 1 - torch.arange(x.size(1))) % x.size(1)
            read = read + _at(self.back(_at(x, turned))[0], turned)
        return self.norm(read + self.dropout(self.top(self.dropout(read))[0]))


class ConvolutionalEncoder(nn.Module):
    """Dilated, as in Table 1: with kernels of 3, the last position sees 3^layers positions."""

    def __init__(self, spec: Spec, width: int, layers: int) -> None:
        super().__init__()
        self.first = nn.Linear(spec.d_model, width)
        self.layers = nn.ModuleList(nn.Conv1d(width, 2 * width, 3, dilation=3**n) for n in range(layers))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        x = self.first(x)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = norm(x + functional.glu(layer(functional.pad(x.mT, (2 * layer.dilation[0], 0))), 1).mT)
        return x


class Rival(nn.Module):
    """An encoder, and a decoder of two LSTM layers with attention between them, after GNMT and RNMT+.

    Without attention, the decoder is given the encoder's last state at each step. Like the Transformer it has one
    matrix for embeddings and output, residual sums, layer normalisation and several heads.
    """

    output_bias = None

    def __init__(self, spec: Spec, encoder: nn.Module, width: int, attends: bool) -> None:
        super().__init__()
        self.spec, self.encoder, self.width = spec, encoder, width
        self.embedding = nn.Embedding(spec.vocab_size, spec.d_model)
        nn.init.normal_(self.embedding.weight, std=spec.d_model**-0.5)
        self.dropout = nn.Dropout(spec.dropout)
        self.lower, self.upper = _lstm(spec.d_model, width), _lstm(2 * width, width)
        self.query_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(spec.d_model)
        self.attention = MultiHeadAttention(width, spec.heads) if attends else None
        self.output = nn.Linear(2 * width, spec.d_model)

    def embed(self, tokens: Tensor) -> Tensor:
        return self.dropout(self.embedding(tokens) * math.sqrt(self.spec.d_model))

    def encode(self, source: Tensor, lengths: Tensor) -> Tensor:
        return self.encoder(self.embed(source), lengths)

    def decode(self, target: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
        return self.carry_on(target, memory, lengths, torch.zeros(4, len(target), self.width))[0]

    def carry_on(self, target: Tensor, memory: Tensor, lengths: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """`state` is each layer's output and cell: [4, batch, width]."""
        lower, lower_state = self.lower(self.embed(target), (state[:1], state[1:2]))
        if self.attention:
            context = self.attention(self.query_norm(lower), memory, padding_mask(lengths, memory.size(1)))
        else:
            context = _at(memory, lengths[:, None] - 1).expand_as(lower)
        upper, upper_state = self.upper(self.dropout(torch.cat([lower, context], -1)), (state[2:3], state[3:]))
        x = self.norm(self.output(self.dropout(torch.cat([lower + upper, context], -1))))
        return x, torch.cat([*lower_state, *upper_state])

    def before_output(self, x: Tensor) -> Tensor:
        return x

    @property
    def output_weight(self) -> Tensor:
        return self.embedding.weight


def lstm(spec: Spec, width: int, *, attends: bool = True, both_ways: bool = True) -> Rival:
    return Rival(spec, RecurrentEncoder(spec, width, both_ways), width, attends)


class RivalBackend:
    """As much of `heedful.decoding.protocol.Backend` as the search uses."""

    precision, batch_rows = "float32", 256

    def __init__(self, model: Rival) -> None:
        self.model = model.eval()

    def greedy_decoder(self, banned: object, heads: object) -> None:
        return None

    def decoder(self) -> "RivalDecoder":
        return RivalDecoder(self.model)


class RivalDecoder:
    def __init__(self, model: Rival) -> None:
        self.model, self.admitted = model, 0
        self.memories: dict[int, Tensor] = {}
        self.state = torch.zeros(4, 1, model.width)  # of the last step's rows, then zeros for a row with no parent

    @torch.inference_mode()
    def admit(self, sources: Sequence[Source]) -> list[int]:
        lengths = [len(source) for source in sources]
        memory = self.model.encode(pad_sequence([torch.tensor(each) for each in sources], True), torch.tensor(lengths))
        handles = list(range(self.admitted, self.admitted + len(sources)))
        self.memories |= {handle: each[:n] for handle, each, n in zip(handles, memory, lengths, strict=True)}
        self.admitted += len(sources)
        return handles

    @torch.inference_mode()
    def step(self, handles: Ints, parents: Ints, tokens: Ints, want: Want) -> Step:
        memories = [self.memories[handle] for handle in handles.tolist()]
        target, lengths = torch.tensor(tokens[:, None]), torch.tensor([len(memory) for memory in memories])
        state = self.state[:, parents.astype(np.int64)]
        x, state = self.model.carry_on(target, pad_sequence(memories, True), lengths, state)
        self.state = functional.pad(state, (0, 0, 0, 1))
        return answer(x[:, 0] @ self.model.output_weight.T, want)

    def release(self, handle: int) -> None:
        del self.memories[handle]
