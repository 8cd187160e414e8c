"""AlphaFold 2's attention (Jumper et al., 2021). The algorithms are numbered as in that paper's supplement.

Each block returns an update, which the caller adds to its input. A mask is True where the input is real.
"""

from torch import Tensor, nn

from heedful.nn.attention import MultiHeadAttention, scaled_dot_product_attention


class GatedAttention(MultiHeadAttention):
    """Self-attention in which each position decides, channel by channel, how much of the heads' result to let in."""

    def __init__(self, d_model: int, heads: int, d_head: int | None = None) -> None:
        super().__init__(d_model, heads, d_head, d_head)
        self.gate = nn.Linear(d_model, self.value.out_features)
        self.output = nn.Linear(self.value.out_features, d_model)  # unlike the queries, keys and values, with a bias
        # A new block has its gates mostly open and adds nothing, so that a deep stack starts as the identity.
        nn.init.ones_(self.gate.bias)
        for parameter in (self.gate.weight, self.output.weight, self.output.bias):
            nn.init.zeros_(parameter)

    def forward(  # type: ignore[override]
        self,
        x: Tensor,  # [..., length, d_model]
        mask: Tensor | None = None,  # [..., length]
        *,
        bias: Tensor | None = None,  # broadcasts to [..., heads, length, length]
    ) -> Tensor:
        query, key, value = (self._split(project(x)) for project in (self.query, self.key, self.value))
        visible = None if mask is None else mask[..., None, None, :].bool()  # the same for every head and query
        heads, _ = scaled_dot_product_attention(query, key, value, visible, bias=bias, scale=self.scale)
        return self.output(self.gate(x).sigmoid() * heads.transpose(-3, -2).flatten(-2))


class RowAttention(nn.Module):
    """Algorithm 7: the residues of each aligned sequence attend to one another, steered by what is known of pairs."""

    def __init__(self, d_msa: int, d_pair: int, heads: int = 8, d_head: int = 32) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(d_msa)
        self.pair_norm = nn.LayerNorm(d_pair)
        self.pair_bias = nn.Linear(d_pair, heads, bias=False)
        self.attention = GatedAttention(d_msa, heads, d_head)

    def forward(
        self,
        msa: Tensor,  # [..., sequences, residues, d_msa]
        pair: Tensor,  # [..., residues, residues, d_pair]
        mask: Tensor | None = None,  # [..., sequences, residues]
    ) -> Tensor:
        return self.attention(self.norm(msa), mask, bias=_for_every_row(self.pair_bias(self.pair_norm(pair))))


class ColumnAttention(nn.Module):
    """Algorithm 8: at each residue, the aligned sequences attend to one another."""

    def __init__(self, d_msa: int, heads: int = 8, d_head: int = 32) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(d_msa)
        self.attention = GatedAttention(d_msa, heads, d_head)

    def forward(
        self,
        msa: Tensor,  # [..., sequences, residues, d_msa]
        mask: Tensor | None = None,  # [..., sequences, residues]
    ) -> Tensor:
        columns = self.norm(msa).transpose(-3, -2)  # [..., residues, sequences, d_msa]
        return self.attention(columns, None if mask is None else mask.mT).transpose(-3, -2)


class TriangleAttention(nn.Module):
    """Algorithms 13 and 14: edge ij attends to the edges that share one of its nodes, biased by the third side.

    Around the starting node those are ik, biased by jk. Around the ending node they are kj, biased by ki.
    """

    def __init__(self, d_pair: int, heads: int = 4, d_head: int = 32, *, starting: bool = True) -> None:
        super().__init__()
        self.starting = starting
        self.norm = nn.LayerNorm(d_pair)
        self.pair_bias = nn.Linear(d_pair, heads, bias=False)
        self.attention = GatedAttention(d_pair, heads, d_head)

    def forward(
        self,
        pair: Tensor,  # [..., residues, residues, d_pair]
        mask: Tensor | None = None,  # [..., residues, residues]
    ) -> Tensor:
        if self.starting:
            return self._around_start(pair, mask)
        # With every edge reversed, its end is its start.
        return self._around_start(pair.transpose(-3, -2), None if mask is None else mask.mT).transpose(-3, -2)

    def _around_start(self, pair: Tensor, mask: Tensor | None) -> Tensor:
        pair = self.norm(pair)
        return self.attention(pair, mask, bias=_for_every_row(self.pair_bias(pair)))


def _for_every_row(bias: Tensor) -> Tensor:
    return bias.movedim(-1, -3).unsqueeze(-4)  # [..., queries, keys, heads] to [..., 1, heads, queries, keys]
