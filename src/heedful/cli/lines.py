"""The input of a command that works line by line."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from heedful.cli.terminal import line_in, with_progress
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


def lines_from(path: Path | None) -> Lines:
    if path is None or str(path) == "-":
        # Unbuffered: a typed line arrives at once, and no lock is held when Python exits.
        stdin = open(0, "rb", buffering=0, closefd=False)  # noqa: SIM115
        return Lines(lines_of(stdin, "standard input"), line_in("standard input"), None, typed=sys.stdin.isatty())
    # Counting finds an unreadable line before any work is done. A pipe can be read only once.
    return Lines(read_lines(path), line_in(str(path)), None if is_pipe(path) else sum(1 for _ in read_lines(path)))
