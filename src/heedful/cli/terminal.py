"""Standard error, where notes and progress go, and standard output, where results go."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from heedful.core.errors import HeedfulError, TextError, UsageError
from heedful.core.files import check_distinct, write_output

T = TypeVar("T")

STANDARD_STREAM = Path("-")


def say(message: str) -> None:
    print("heedful:", " ".join(message.splitlines()), file=sys.stderr, flush=True)


def fill_closed_streams() -> None:
    """Or the next file to be opened would take a closed stream's number, and what is meant for the stream."""
    for number, mode in enumerate([os.O_WRONLY, os.O_RDONLY, os.O_WRONLY]):  # the first two must still fail
        try:
            os.fstat(number)
        except OSError:
            os.open(os.devnull, mode)
    if sys.stderr is None:
        sys.stderr = open(2, "w", errors="replace", closefd=False)  # noqa: SIM115


def standard_input() -> BinaryIO:
    """Unbuffered: a typed line arrives at once, and no lock is held when Python exits."""
    if sys.stdin is None:
        raise HeedfulError("standard input is closed. Give the input as a file or an argument")
    return open(0, "rb", buffering=0, closefd=False)


def check_output(output: Path | None, read: Path | None, role: str = "input") -> None:
    """Refuses to write to a file that is read. None and - are the standard streams, which may lead to files."""
    check_distinct(
        0 if read in (None, STANDARD_STREAM) else read, 1 if output in (None, STANDARD_STREAM) else output, role
    )


def check_binary_output(output: Path | None) -> None:
    if output in (None, STANDARD_STREAM) and sys.stdout is not None and sys.stdout.isatty():
        raise UsageError("the translation is a binary file, which a terminal cannot show. Name an output with -o")


def output_to(path: Path | None) -> AbstractContextManager[BinaryIO]:
    """Bytes, so that results are UTF-8 in every locale."""
    if path is not None and path != STANDARD_STREAM:
        return write_output(path)
    if sys.stdout is None:
        raise HeedfulError("standard output is closed. Send it to a file or a terminal")
    return open(sys.stdout.fileno(), "wb", closefd=False)


def with_progress(items: Iterable[T], label: str, total: int | None, *, show: bool = True) -> Generator[T, None, None]:
    if not (show and sys.stderr.isatty()):
        yield from items
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(label, total=total)
        for item in items:
            bar.advance(task)
            yield item


def line_in(name: str) -> Callable[[int], str]:
    return lambda index: f"{name}, line {index + 1}"


@contextmanager
def naming_the_place(place: Callable[[int], str]) -> Iterator[None]:
    try:
        yield
    except TextError as error:
        raise HeedfulError(f"{place(error.index)}: {error.reason}") from None
