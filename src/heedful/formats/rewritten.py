"""A document that is not one text with edits: its reader is given its bytes, and says how it is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.results import TranslationWarning
from heedful.formats.document import Results, Written
from heedful.text.bitext import Unit
from heedful.text.parts import Segment


@dataclass
class Rewritten:
    content: bytes
    name: str
    source: str
    target: str
    most_segments: int | None
    encoding: str | None  # that the user named
    converted_to: str = ""
    columns: Sequence[str] = ()
    segments: list[Segment] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # or pages, or seconds: see the format's row
    finished: list[Unit] = field(default_factory=list)
    warnings: list[TranslationWarning] = field(default_factory=list)
    render: Callable[[Results], tuple[str, bytes]] = field(init=False)  # the text, and the file

    def add(self, segment: Segment, line: int) -> int:
        """Gives its index among the results."""
        if self.most_segments is not None and len(self.segments) == self.most_segments:
            raise self.error(f"more than {self.most_segments:,} pieces of text. Split it")
        self.segments.append(segment)
        self.lines.append(line)
        return len(self.segments) - 1

    def write(self, results: Results) -> Written:
        return Written(*self.render(results), self.warnings)

    def warn(self, line: int, kind: str, message: str) -> None:
        self.warnings.append(TranslationWarning(kind, message, line))

    def error(self, message: str) -> HeedfulError:
        return HeedfulError(f"{self.name}: {message}")


class Bytes(NamedTuple):
    may_be_text: bool = True
    named: str | None = None

    def in_encoding(self, encoding: str | None) -> Self:
        return self._replace(named=encoding)

    def open(self, content: bytes | str, name: str, source: str, target: str, most_segments: int | None) -> Rewritten:
        if isinstance(content, str):
            if not self.may_be_text:
                raise UsageError(f"{name} is a text, and this format is for files. Give the file")
            content = content.encode()
        return Rewritten(content, name, source, target, most_segments, self.named)
