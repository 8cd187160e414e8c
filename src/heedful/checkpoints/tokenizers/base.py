"""What every kind of tokenizer can do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

from heedful.core.arrays import Span
from heedful.core.errors import HeedfulError, first_line

UNKNOWN_MARK = "⁇"


class Tokenizer(ABC):
    KIND: ClassVar[str]
    FILES: ClassVar[Sequence[str]]
    OPTIONAL: ClassVar[Sequence[str]] = ()

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files

    @classmethod
    def read(cls, folder: Path, optional: Sequence[str] = ()) -> Self:
        names = [*cls.FILES, *optional]
        if missing := [name for name in names if not (folder / name).is_file()]:
            raise HeedfulError(f"{folder} lacks the tokenizer's {', '.join(missing)}. Copy the whole model folder")
        try:
            return cls({name: (folder / name).read_bytes() for name in names})
        except Exception as error:  # the libraries raise RuntimeError, or Exception itself
            raise HeedfulError(
                f"{folder}: {' or '.join(names)} is damaged ({first_line(error)}). Download or copy it again"
            ) from None

    @abstractmethod
    def encode(self, text: str, *, target: bool = False) -> list[int]:
        """Without the end. Text that spells a special token, such as </s>, is only text."""

    @abstractmethod
    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        """The characters that each token of `encode` came from."""

    @abstractmethod
    def piece(self, token: int, *, target: bool) -> str: ...

    @abstractmethod
    def size(self, *, target: bool) -> int: ...

    @abstractmethod
    def unknown(self, *, target: bool) -> int | None: ...

    @abstractmethod
    def unwritable(self) -> list[int]:
        """Target ids that stand for no text."""

    @abstractmethod
    def _decode(self, ids: list[int]) -> str: ...

    def decode(self, ids: Sequence[int]) -> str:
        """Always one line. The unknown token shows as ⁇, so that its loss can be seen."""
        return re.sub(r"[\r\n]+", " ", self._decode(list(ids)).replace(f" {UNKNOWN_MARK} ", UNKNOWN_MARK)).strip()

    def prompt(self, prefix: str, text: str) -> str:
        return prefix + text
