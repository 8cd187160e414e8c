"""The Transformer of "Attention Is All You Need" as a translation toolkit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from heedful.core.errors import HeedfulError

if TYPE_CHECKING:
    from heedful.tasks.model import load
    from heedful.translation.translator import Translator

__all__ = ["HeedfulError", "Translator", "load"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `heedful --help` and `heedful.nn` do not load the translator.
    if name == "Translator":
        return import_module("heedful.translation.translator").Translator
    if name == "load":
        return import_module("heedful.tasks.model").load
    raise AttributeError(f"module 'heedful' has no attribute {name!r}")
