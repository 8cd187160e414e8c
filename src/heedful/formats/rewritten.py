"""A document that is not one text with edits: its reader is given its bytes, and says how it is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from heedful.core.errors import HeedfulError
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
