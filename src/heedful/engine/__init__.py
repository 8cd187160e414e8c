"""The fast CPU path: the layers of `heedful.nn` again, in NumPy arrays and native kernels."""

from heedful.engine.backend import Engine
from heedful.engine.packed_cache import load_packed

__all__ = ["Engine", "load_packed"]
