"""AlphaFold's attention against ESMFold's blocks in transformers."""

import pytest
import torch
from torch.testing import assert_close
from transformers.models.esm.modeling_esmfold import EsmFoldAttention, EsmFoldSelfAttention, EsmFoldTriangleAttention

from heedful.nn.alphafold import ColumnAttention, GatedAttention, RowAttention, TriangleAttention

D_MSA, D_PAIR, HEADS, D_HEAD = 12, 10, 3, 5
BATCH, SEQUENCES, RESIDUES = 2, 4, 7
PROJECTIONS = {"query": "linear_q", "key": "linear_k", "value": "linear_v", "gate": "linear_g", "output": "linear_o"}

with_and_without_mask = pytest.mark.parametrize("masked", [False, True])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def randomised(module):
    """A new block gives zeros, which would equal anything's zeros."""
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return module


def random_mask(*shape):
    mask = torch.rand(shape) > 0.4
    mask[..., 0] = mask[..., 0, :] = True  # the reference has no answer for a line that is all padding
    return mask


def copy_into(reference, attention):
    for ours, theirs in PROJECTIONS.items():
        getattr(reference, theirs).load_state_dict(getattr(attention, ours).state_dict())
    return reference


def by_reference(attention, x, mask, *biases):
    reference = copy_into(EsmFoldAttention(D_MSA, D_MSA, D_MSA, D_HEAD, HEADS), attention)
    return reference(x, x, [*biases, *([] if mask is None else [-1e9 * ~mask[:, None, None, :]])])


@with_and_without_mask
def test_gated_attention(masked):
    ours = randomised(GatedAttention(D_MSA, HEADS))
    reference = EsmFoldSelfAttention(D_MSA, HEADS, D_MSA // HEADS, gated=True)
    by_head = [each.weight.unflatten(0, (HEADS, -1)) for each in (ours.query, ours.key, ours.value)]
    reference.proj.load_state_dict({"weight": torch.cat(by_head, 1).flatten(0, 1)})
    reference.g_proj.load_state_dict(ours.gate.state_dict())
    reference.o_proj.load_state_dict(ours.output.state_dict())
    x, bias = torch.randn(BATCH, RESIDUES, D_MSA), torch.randn(BATCH, HEADS, RESIDUES, RESIDUES)
    mask = random_mask(BATCH, RESIDUES) if masked else None
    assert_close(ours(x, mask, bias=bias), reference(x, mask, bias.permute(0, 2, 3, 1))[0])


@with_and_without_mask
def test_each_row_attends_with_the_same_pair_bias(masked):
    ours = randomised(RowAttention(D_MSA, D_PAIR, HEADS, D_HEAD))
    msa, pair = torch.randn(BATCH, SEQUENCES, RESIDUES, D_MSA), torch.randn(BATCH, RESIDUES, RESIDUES, D_PAIR)
    mask = random_mask(BATCH, SEQUENCES, RESIDUES) if masked else None
    bias = torch.einsum("bijc,hc->bhij", ours.pair_norm(pair), ours.pair_bias.weight)
    for row, update in enumerate(ours(msa, pair, mask).unbind(1)):
        assert_close(
            update, by_reference(ours.attention, ours.norm(msa[:, row]), mask[:, row] if masked else None, bias)
        )


@with_and_without_mask
def test_each_column_attends_on_its_own(masked):
    ours = randomised(ColumnAttention(D_MSA, HEADS, D_HEAD))
    msa = torch.randn(BATCH, SEQUENCES, RESIDUES, D_MSA)
    mask = random_mask(BATCH, SEQUENCES, RESIDUES) if masked else None
    for column, update in enumerate(ours(msa, mask).unbind(2)):
        visible = mask[:, :, column] if masked else None
        assert_close(update, by_reference(ours.attention, ours.norm(msa[:, :, column]), visible))


@with_and_without_mask
@pytest.mark.parametrize("starting", [True, False])
@pytest.mark.parametrize("batch", [(), (BATCH,)])
def test_triangle_attention(batch, starting, masked):
    ours = randomised(TriangleAttention(D_PAIR, HEADS, D_HEAD, starting=starting))
    reference = EsmFoldTriangleAttention(D_PAIR, D_HEAD, HEADS, starting)
    copy_into(reference.mha, ours.attention)
    reference.layer_norm.load_state_dict(ours.norm.state_dict())
    reference.linear.load_state_dict(ours.pair_bias.state_dict())
    pair = torch.randn(*batch, RESIDUES, RESIDUES, D_PAIR)
    mask = random_mask(*batch, RESIDUES, RESIDUES).float() if masked else None
    assert_close(ours(pair, mask), reference(pair, mask))


def test_padding_changes_nothing_and_leaves_the_gradients_finite():
    ours = randomised(TriangleAttention(D_PAIR, HEADS, D_HEAD, starting=False))
    pair, real = torch.randn(RESIDUES, RESIDUES, D_PAIR), torch.arange(RESIDUES) < 4
    update = ours(pair, real[:, None] & real)
    assert_close(update[:4, :4], ours(pair[:4, :4]))
    update.sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in ours.parameters())


def test_a_new_block_adds_nothing_but_can_learn():
    block = ColumnAttention(D_MSA)
    update = block(torch.randn(SEQUENCES, RESIDUES, D_MSA))
    update.sum().backward()
    assert not update.any() and block.attention.output.weight.grad.any()
