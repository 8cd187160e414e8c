"""Standard error, where notes and progress go, and standard output, where results go."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeVar

from heedful.core.errors import HeedfulError, TextError
from heedful.core.files import atomic_write

T = TypeVar("T")


def say(message: str) -> None:
    print("heedful:", " ".join(message.splitlines()), file=sys.stderr, flush=True)


def output_to(path: Path | None) -> AbstractContextManager[BinaryIO]:
    """Bytes, so that results are UTF-8 in every locale."""
    if path is None or str(path) == "-":
        return nullcontext(open(sys.stdout.fileno(), "wb", closefd=False))
    return atomic_write(path)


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
