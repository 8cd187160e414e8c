"""The input of a command that works line by line."""

from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from heedful.cli.terminal import STANDARD_STREAM, line_in, standard_input, with_progress
from heedful.core.files import is_pipe
from heedful.formats.lines import lines_of, read_lines

T = TypeVar("T")


class Lines(NamedTuple):
    texts: Iterable[str]
    place: Callable[[int], str]
    total: int | None
    typed: bool = False

    def watched(self, results: Iterable[T], label: str, output: BinaryIO) -> Generator[T, None, None]:
        """Lines on a terminal are their own progress, and a bar would run over what someone is typing."""
        return with_progress(results, label, self.total, show=not (self.typed or output.isatty()))


def lines_in_arguments(texts: Sequence[str]) -> Lines:
    lines = [(n, line.rstrip("\r")) for n, text in enumerate(texts, 1) for line in text.split("\n")]
    return Lines([line for _, line in lines], lambda index: f"text {lines[index][0]}", len(lines), typed=True)


def lines_from(path: Path | None, encoding: str | None = None) -> Lines:
    if path is None or path == STANDARD_STREAM:
        stdin, name = standard_input(), "standard input"
        return Lines(lines_of(stdin, name, encoding), line_in(name), None, typed=stdin.isatty())
    # Counting finds an unreadable line before any work is done. A pipe can be read only once.
    total = None if is_pipe(path) else sum(1 for _ in read_lines(path, encoding))
    return Lines(read_lines(path, encoding), line_in(str(path)), total)
