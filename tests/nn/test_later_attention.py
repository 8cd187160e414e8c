"""Rotary, windowed and linear attention against their dense definitions, and their cost."""

import itertools

import pytest
import torch
from helpers import tiny_spec
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from heedful.nn import LinearAttention, Transformer, WindowAttention, scaled_dot_product_attention
from heedful.nn.positions import rotated


def assert_same_with_gradients(ours, dense, inputs):
    torch.testing.assert_close(ours, dense)
    direction = torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs, direction) for each in (ours, dense)))


def sides(length):
    torch.manual_seed(length)
    real = (torch.arange(length) < torch.tensor([length, (length + 1) // 2])[:, None])[:, None, None]
    return [torch.randn(2, 3, length, 4, dtype=torch.float64, requires_grad=True) for _ in range(3)], real


@pytest.mark.parametrize("causal", [False, True])
def test_a_window_equals_a_banded_mask(causal):
    for length, window in itertools.product([1, 2, 7, 16, 33], [1, 2, 8, 50]):
        (inputs, real), bias = sides(length), torch.randn(3, 2 * window - 1, dtype=torch.float64)
        distances = torch.arange(length) - torch.arange(length)[:, None]
        band = (distances > -window) & (distances <= (0 if causal else window - 1))
        dense_bias = bias[:, distances.clamp(1 - window, window - 1) + window - 1]
        dense, _ = scaled_dot_product_attention(*inputs, band & real, bias=dense_bias)
        ours = WindowAttention(12, 3, window=window, causal=causal).attend(*inputs, real, bias)
        assert_same_with_gradients(ours, dense, inputs)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("length", [1, 64, 150])
def test_linear_attention_equals_its_dense_kernel(causal, length):
    (query, key, value), real = sides(length)
    scores = (functional.elu(query) + 1) @ (functional.elu(key) + 1).mT * real
    scores = scores.tril() if causal else scores
    ours = LinearAttention(12, 3, causal=causal).attend(query, key, value, real, None)
    assert_same_with_gradients(ours, scores / scores.sum(-1, keepdim=True) @ value, (query, key, value))


def test_rotary_scores_depend_on_distance_alone():
    query, key = rotated(*torch.randn(2, 1, 8).expand(2, 30, 8), 100.0)
    scores = query @ key.T
    torch.testing.assert_close(scores[9:, 9:], scores[:-9, :-9], atol=1e-4, rtol=0)
    assert scores[0].std() > 0.1


class Numbers(TorchDispatchMode):
    """Counts the numbers that all operations write, which bounds the memory."""

    count = 0

    def __torch_dispatch__(self, operation, types, arguments=(), named=None):
        result = operation(*arguments, **named or {})
        self.count += result.numel() if isinstance(result, torch.Tensor) else 0
        return result


@pytest.mark.parametrize(
    ("options", "linear"),
    [
        ({"attention": "window", "window": 16, "positions": "relative"}, True),
        ({"attention": "window", "window": 16, "positions": "rotary"}, True),
        ({"attention": "linear"}, True),
        ({}, False),
    ],
    ids=str,
)
@pytest.mark.parametrize("absent", ["encoder_layers", "decoder_layers"])
def test_arithmetic_and_memory_grow_linearly(options, linear, absent):
    model, costs = Transformer(tiny_spec(d_k=8, max_length=1024, **options, **{absent: 0})), []
    for length in (256, 1024):
        with FlopCounterMode(display=False) as flops, Numbers() as numbers:
            model(torch.zeros(1, length, dtype=torch.long), source_lengths=torch.tensor([length])).sum().backward()
        costs.append(torch.tensor([flops.get_total_flops(), numbers.count]))
    assert (costs[1] / costs[0] < 4.2).tolist() == [linear, linear]
