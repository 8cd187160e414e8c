"""What the model attended to: as data, as a page and as figures."""

from heedful.viewer.attention import Attention

__all__ = ["Attention"]
