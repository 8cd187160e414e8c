import math

import pytest
import torch
from helpers import tiny_spec
from torch import nn

from heedful.core.spec import bucket_of_each_distance, weight_shapes
from heedful.nn import (
    DecoderLayer,
    EncoderLayer,
    MultiHeadAttention,
    Spec,
    Transformer,
    scaled_dot_product_attention,
    sinusoids,
)
from heedful.nn.attention import _fused_attention

SPEC = Spec(d_model=32, d_ff=48, heads=4, d_k=8, d_v=8)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def copy_to_torch(ours, theirs, attentions, norms):
    with torch.no_grad():
        for weight in ours.parameters():
            weight.normal_(0, 0.3)
        for mine, its in attentions:
            its.in_proj_weight.copy_(torch.cat([mine.query.weight, mine.key.weight, mine.value.weight]))
            its.out_proj.weight.copy_(mine.output.weight)
            its.in_proj_bias.zero_()
            its.out_proj.bias.zero_()
    for mine, its in [(ours.feed_forward.inner, theirs.linear1), (ours.feed_forward.outer, theirs.linear2), *norms]:
        its.load_state_dict(mine.state_dict())


def test_encoder_layer_matches_torch():
    ours, theirs = EncoderLayer(SPEC).eval(), nn.TransformerEncoderLayer(32, 4, 48, batch_first=True).eval()
    norms = [(ours.self_attention_norm, theirs.norm1), (ours.feed_forward_norm, theirs.norm2)]
    copy_to_torch(ours, theirs, [(ours.self_attention, theirs.self_attn)], norms)
    x, real = torch.randn(2, 7, 32), torch.arange(7) < torch.tensor([[7], [4]])
    torch.testing.assert_close(ours(x, real[:, None, None])[real], theirs(x, src_key_padding_mask=~real)[real])


def test_decoder_layer_matches_torch():
    ours, theirs = DecoderLayer(SPEC).eval(), nn.TransformerDecoderLayer(32, 4, 48, batch_first=True).eval()
    attentions = [(ours.self_attention, theirs.self_attn), (ours.cross_attention, theirs.multihead_attn)]
    norms = [ours.self_attention_norm, ours.cross_attention_norm, ours.feed_forward_norm]
    copy_to_torch(ours, theirs, attentions, zip(norms, [theirs.norm1, theirs.norm2, theirs.norm3], strict=True))
    x, memory = torch.randn(2, 5, 32), torch.randn(2, 7, 32)
    causal, real = torch.ones(5, 5, dtype=torch.bool).tril(), torch.arange(7) < torch.tensor([[7], [4]])
    expected = theirs(x, memory, tgt_mask=~causal, memory_key_padding_mask=~real)
    torch.testing.assert_close(ours(x, memory, causal, real[:, None, None]), expected)


@pytest.mark.parametrize(("name", "count"), [("base", 63_045_632), ("big", 214_171_648)])
def test_presets_have_the_parameters_that_the_equations_give(name, count):
    with torch.device("meta"):
        model = Transformer.preset(name)
    assert sum(weight.numel() for weight in model.parameters()) == count
    assert {name: tuple(weight.shape) for name, weight in model.state_dict().items()} == weight_shapes(model.spec)


def test_sinusoids_follow_the_formula():
    table = sinusoids(torch.arange(300), 10)
    for position, i in [(0, 0), (1, 0), (17, 2), (299, 4)]:
        angle = position / 10000 ** (2 * i / 10)
        assert table[position, 2 * i : 2 * i + 2].tolist() == pytest.approx([math.sin(angle), math.cos(angle)])


def test_one_scaled_matrix_is_both_embeddings_and_the_output():
    model, tokens, positions = Transformer(tiny_spec()).eval(), torch.tensor([[3, 9]]), torch.tensor([[0, 1]])
    matrix, x = model.embedding.weight, torch.randn(24)
    for target in (False, True):
        expected = matrix[tokens] * math.sqrt(24) + sinusoids(positions, 24)
        torch.testing.assert_close(model.embed(tokens, positions, target=target), expected)
    torch.testing.assert_close(model.logits(x), matrix @ x)


def test_dropout_falls_on_the_embeddings_and_on_each_sublayer_before_the_sum():
    model, dropped = Transformer(tiny_spec(encoder_layers=1, decoder_layers=1)), []
    outputs = []
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.register_forward_hook(lambda _, inputs, output: dropped.append(inputs[0]))
        elif type(module).__name__ in ("MultiHeadAttention", "FeedForward"):
            module.register_forward_hook(lambda _, inputs, output: outputs.append(output))
    model(torch.tensor([[1, 2, 3]]), torch.tensor([[4, 5]]))
    assert len(dropped) == 7
    assert [n for n, x in enumerate(dropped) if any(x is output for output in outputs)] == [1, 2, 4, 5, 6]


def test_heads_d_k_and_d_v_are_independent():
    attention, x = MultiHeadAttention(10, heads=3, d_k=4, d_v=6), torch.randn(1, 5, 10)
    heads = []
    for q, k, v in zip(*(p.weight.chunk(3) for p in (attention.query, attention.key, attention.value)), strict=True):
        heads.append(((x @ q.T) @ (x @ k.T).mT / math.sqrt(4)).softmax(-1) @ (x @ v.T))
    torch.testing.assert_close(attention(x), torch.cat(heads, -1) @ attention.output.weight.T)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize("fused", [False, True])
def test_a_fully_masked_row_gives_zeros_forward_and_backward(dtype, biased, fused):
    q, k, v = (torch.randn(1, 2, 3, 4, dtype=dtype, requires_grad=True) for _ in range(3))
    mask = torch.tensor([[True, False, True], [False, False, False], [True, True, True]])
    bias = torch.randn(1, 2, 3, 3, dtype=dtype) if biased else None
    plain = scaled_dot_product_attention(q, k, v, mask, bias=bias)[0]
    out = _fused_attention(q, k, v, mask, bias, 0.5) if fused else plain
    torch.testing.assert_close(out, plain, atol=1e-5 if dtype == torch.float32 else 0.03, rtol=0)
    out.sum().backward()
    assert not out[..., 1, :].any() and not q.grad[..., 1, :].any()
    assert all(x.grad.isfinite().all() and x.grad.any() for x in (q, k, v))


def test_padding_and_later_tokens_change_nothing():
    model = Transformer(tiny_spec()).eval()
    alone = model(torch.tensor([[5, 6]]), torch.tensor([[1, 2]]))
    padded = model(torch.tensor([[5, 6, 9, 9]]), torch.tensor([[1, 2, 7]]), torch.tensor([2]))
    torch.testing.assert_close(padded[:, :2], alone)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("buckets", "reach"), [(32, 128), (16, 64), (64, 256), (8, 20)])
def test_relative_buckets_match_transformers(causal, buckets, reach):
    from transformers.models.t5.modeling_t5 import T5Attention

    ours = bucket_of_each_distance(Spec(relative_buckets=buckets, relative_reach=reach), causal)
    theirs = T5Attention._relative_position_bucket(torch.arange(-reach - 9, reach + 10), not causal, buckets, reach)
    assert [ours[0]] * 9 + ours + [ours[-1]] * 9 == theirs.tolist()
