"""What one attention layer keeps between a decoder's steps, and how its weights are watched."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from heedful.nn.attention import MultiHeadAttention, scaled_dot_product_attention
from heedful.nn.later_attention import LinearAttention


class Watcher:
    """Keeps no keys or values, only the weights of each layer that it is given to."""

    def __init__(self) -> None:
        self.layers: list[Tensor] = []

    def attend(
        self, attention: MultiHeadAttention, query: Tensor, memory: Tensor, mask: Tensor | None, bias: Tensor | None
    ) -> Tensor:
        key, value = attention.keys_and_values(memory)
        one_hot = torch.eye(key.size(-2), device=key.device).expand(*key.shape[:-1], -1)
        self.layers.append(attention.attend(query, key, one_hot, mask, bias))  # mixed, these give the weights
        return attention.attend(query, key, value, mask, bias)


class TargetCache:
    """Each row's past. Rows end together, so a short one has padding first, which the mask hides.

    It is keys and values, [rows, heads, positions, d_k + d_v], or linear attention's sums, or an SSRU's cell.
    """

    def __init__(self, empty: Tensor) -> None:
        self.past = empty  # one row, with no past
        self.empty = empty[0]
        self.prompts: dict[int, Tensor] = {}

    def follow(self, parents: Tensor, joining: Mapping[int, int], kept: int) -> None:
        """`joining` has the handle of each row with no parent."""

        def last(x: Tensor) -> Tensor:
            return functional.pad(x, (0, 0, kept - x.size(-2), 0))

        self.past = last(self.past[parents])
        for row, handle in joining.items():
            self.past[row] = last(self.prompts.get(handle, self.empty))

    def attend(
        self, attention: MultiHeadAttention, query: Tensor, memory: Tensor, mask: Tensor | None, bias: Tensor | None
    ) -> Tensor:
        key, value = attention.keys_and_values(memory)
        if isinstance(attention, LinearAttention):
            heads, self.past = attention.carry_on(query, key, value, sums=self.past)
            return heads
        self.past = torch.cat([self.past, torch.cat([key, value], -1)], -2)
        return attention.attend(query, self.past[..., : key.size(-1)], self.past[..., key.size(-1) :], mask, bias)


class SourceCache:
    """Keys and values for each admitted source, and for the rows of the step at hand."""

    def __init__(self) -> None:
        self.sources: dict[int, tuple[Tensor, Tensor]] = {}  # [positions, heads, d_k or d_v]

    def follow(self, handles: Sequence[int], rows: Tensor) -> None:
        sides = zip(*(self.sources[handle] for handle in handles), strict=True)
        self.keys, self.values = (pad_sequence(list(side), batch_first=True).transpose(1, 2)[rows] for side in sides)

    def attend(
        self, attention: MultiHeadAttention, query: Tensor, memory: Tensor, mask: Tensor | None, bias: Tensor | None
    ) -> Tensor:
        heads, weights = scaled_dot_product_attention(query, self.keys, self.values, mask, scale=attention.scale)
        self.weights = weights[:, :, 0]  # [rows, heads, source positions]
        return heads
