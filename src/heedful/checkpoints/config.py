"""A folder's config.json, read with messages that name the file and the setting."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.files import read_json

T = TypeVar("T")

ACTIVATIONS: dict[str, Any] = {
    "relu": "relu",
    "swish": "swish",
    "silu": "swish",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}


def even_heads(d_model: int, heads: int) -> dict[str, Any]:
    """A spec's fields for heads that share d_model among them."""
    return {"d_model": d_model, "heads": heads, "d_k": d_model // max(heads, 1), "d_v": d_model // max(heads, 1)}


class Config:
    def __init__(
        self, folder: Path, name: str = "config.json", *, optional: bool = False, values: dict[str, Any] | None = None
    ) -> None:
        """`values` are for a file that is not JSON, and has been read already."""
        self.folder = folder
        self.path = folder / name
        if values is None:
            values = {} if optional and not self.path.exists() else read_json(self.path)
        self.values = values

    def get(self, key: str, default: T) -> T:
        """The value must be of the default's type. A null counts as left out."""
        value: Any = self.values.get(key)
        if value is None:
            return default
        if key.endswith("_token_id") and isinstance(value, list) and len(value) == 1:
            value = value[0]
        allowed: list[type] = [float, int] if isinstance(default, float) else [type(default)]
        if type(value) not in allowed:
            raise self.unsupported(key)
        return value

    def choice(self, key: str, default: str, options: Mapping[str, T]) -> T:
        if self.get(key, default) not in options:
            raise self.unsupported(key, f"Heedful has {', '.join(options)}")
        return options[self.get(key, default)]

    def require(self, **implemented: Any) -> None:
        """Refuses a setting that would change the maths from what is implemented."""
        for key, value in implemented.items():
            if self.values.get(key) not in (None, value):
                raise self.unsupported(key, "Use a model without it" if value is None else f"It must be {value!r}")

    def require_architecture(self, *implemented: str) -> str:
        """Which of them it is. A family's other architectures have other layers on top."""
        name = next(iter(self.get("architectures", list[str]())), implemented[0])
        if name not in implemented:
            raise self.unsupported("architectures", f"Use a {' or '.join(implemented)}")
        return name

    def unsupported(self, key: str, cure: str = "Restore the original file") -> HeedfulError:
        return HeedfulError(f"{self.path}: {key} = {self.values[key]!r:.60} is not supported. {cure}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A wrong value is this file's fault, not the caller's."""
        try:
            yield
        except UsageError as error:
            raise HeedfulError(f"{self.path}: {error}") from None


PREPARATION_FILES = ["preprocessor_config.json", "processor_config.json"]


def preparation_of(folder: Path, section: str) -> Config:
    """How a picture or a sound is prepared. transformers 5 saves that as a section of another file."""
    newer = Config(folder, PREPARATION_FILES[1], optional=True)
    newer.values = newer.get(section, {})
    return newer if newer.values else Config(folder, PREPARATION_FILES[0])
