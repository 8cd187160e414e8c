"""Puts a checkpoint on the back end that the user asked for."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from heedful.checkpoints import Checkpoint, ModelFolder
from heedful.core.errors import UsageError, require_extra
from heedful.core.machine import MOST_THREADS, available_threads
from heedful.core.records import check_at_least, check_types
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """How to run a model. What is left unset follows from the rest."""

    backend: Literal["native", "torch"] | None = None
    precision: Literal["int8", "float32"] | None = None
    device: str | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        check_types(self)
        check_at_least(self, 1, "threads")
        if self.threads and self.threads > MOST_THREADS:
            raise UsageError(f"threads must be at most {MOST_THREADS}")
        if self.backend == "native" and self.device not in (None, "cpu"):
            raise UsageError(f"the native back end runs on the CPU only. For {self.device}, use the torch back end")
        if self.uses_torch:
            if self.precision == "int8":
                raise UsageError("the torch back end runs in float32 only. For int8, use the native back end")
            require_extra("train", "The torch back end", "torch")

    @property
    def uses_torch(self) -> bool:
        return self.backend == "torch" or self.device not in (None, "cpu")

    def load(self, checkpoint: ModelFolder) -> tuple[Spec, Backend]:
        if self.uses_torch:
            from heedful.nn.backend import TorchBackend

            spec, weights = checkpoint.read_weights()
            return spec, TorchBackend.from_weights(spec, weights, self.device or "cpu", self.threads)

        from heedful.engine import Engine, load_packed
        from heedful.engine.shortlist import copying_tokens

        threads = self.threads or available_threads()
        spec, packed = load_packed(checkpoint, self.precision or "int8", threads)
        if isinstance(checkpoint, Checkpoint):
            return spec, Engine(spec, packed, threads, partial(copying_tokens, checkpoint, spec))
        return spec, Engine(spec, packed, threads)
