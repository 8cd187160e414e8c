"""The Transformer as plain PyTorch modules. This is the definition of the maths."""

from heedful.core.errors import require_extra

require_extra("train", "heedful.nn", "torch")

from heedful.core.spec import Spec  # noqa: E402
from heedful.nn.alphafold import ColumnAttention, GatedAttention, RowAttention, TriangleAttention  # noqa: E402
from heedful.nn.attention import MultiHeadAttention, scaled_dot_product_attention  # noqa: E402
from heedful.nn.later_attention import LinearAttention, WindowAttention  # noqa: E402
from heedful.nn.positions import sinusoids  # noqa: E402
from heedful.nn.transformer import DecoderLayer, EncoderLayer, Transformer  # noqa: E402

__all__ = [
    "ColumnAttention",
    "DecoderLayer",
    "EncoderLayer",
    "GatedAttention",
    "LinearAttention",
    "MultiHeadAttention",
    "RowAttention",
    "Spec",
    "Transformer",
    "TriangleAttention",
    "WindowAttention",
    "scaled_dot_product_attention",
    "sinusoids",
]
