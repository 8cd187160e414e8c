"""What a pickled translator holds in place of its weights."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from heedful.checkpoints import Checkpoint, open_checkpoint
from heedful.translation.backends import Runtime
from heedful.translation.model import LoadedModel
from heedful.translation.routing.library import Library
from heedful.translation.routing.router import Router


class Reference(NamedTuple):
    """With no name, the languages choose the models."""

    runtime: Runtime
    name: str = ""  # as results give it
    place: str = ""  # the same model, from any working directory
    stamp: str = ""  # changes with its files, so that no cache of pickles takes a new model for the old

    @classmethod
    def to(cls, model: str | os.PathLike[str], checkpoint: Checkpoint, runtime: Runtime) -> Self:
        folder = Path(model).expanduser()
        place = folder.absolute() if os.path.isdir(folder) else model  # noqa: PTH112 (a long name is no error)
        return cls(runtime, checkpoint.name, os.fspath(place), repr(checkpoint.fingerprint()))

    def open(self) -> Router:
        if not self.name:
            return Router(library=Library(self.runtime))
        checkpoint = replace(open_checkpoint(self.place), name=self.name)
        return Router([LoadedModel(checkpoint, *self.runtime.load(checkpoint))])


# A pool of processes unpickles the translator anew for each task.
opened_once = lru_cache(maxsize=4)(Reference.open)
