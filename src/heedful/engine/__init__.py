"""The fast CPU path: the layers of `heedful.nn` again, in NumPy arrays and native kernels."""

from heedful.engine.backend import Engine

__all__ = ["Engine"]
