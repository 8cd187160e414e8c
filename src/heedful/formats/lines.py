"""Text with one segment on each line, read as it arrives."""

import codecs
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, cast

from heedful.core.errors import HeedfulError
from heedful.formats.charsets import Declaration, encoding_of, read_as, undecodable
from heedful.formats.document import TextDocument
from heedful.formats.line_ends import stream_with_line_feeds
from heedful.text.parts import as_string

LONGEST_LINE = 1_000_000  # characters
CHUNK = 1 << 16


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    with path.open("rb", buffering=0) as file:
        yield from lines_of(file, str(path), encoding)


def find_segments(document: TextDocument) -> None:
    for line in re.finditer(r"[^\n]+", document.text):
        document.in_place((line[0],), *line.span(), as_string)


def read_bytes(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        yield from _chunks(file, str(path))


def read_whole(file: IO[bytes], name: str, largest: int) -> bytes:
    return gathered(_chunks(file, name), name, largest)


def gathered(chunks: Iterable[bytes], name: str, largest: int) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > largest:
            raise HeedfulError(f"{name} is larger than {largest:,} bytes, with any gzip undone. Split it")
    return bytes(content)


def _chunks(file: IO[bytes], name: str) -> Iterator[bytes]:
    """Undoes gzip, if the bytes are in it, and closes the file."""
    with io.BufferedReader(cast(io.RawIOBase, file)) as buffered:
        opening = buffered.peek()[:2]  # of which a pipe may give only one
        stream = gzip.GzipFile(fileobj=buffered) if opening in (b"\x1f\x8b", b"\x1f") else buffered
        try:
            while opening and (chunk := stream.read1(CHUNK)):
                yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            fault = "truncated" if isinstance(error, EOFError) else "damaged"
            raise HeedfulError(f"{name}: the gzip data is {fault}. Download or copy it again") from None


def lines_of(file: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """`file` should be unbuffered."""
    return lines_in(_chunks(file, name), name, encoding)


def lines_in(chunks: Iterator[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Only the file's own line end ends a line, so U+2028 or a form feed never shifts one."""
    number, rest = 1, ""
    try:
        for text in stream_with_line_feeds(decoded(chunks, name, named=encoding), LONGEST_LINE):
            *lines, rest = (rest + text).split("\n")
            for line in lines:
                yield _checked(line.rstrip("\r"), name, number)
                number += 1
            if len(rest) > LONGEST_LINE + 1:  # it may end in the CR of a CRLF
                _checked(rest, name, number)
    except UnicodeDecodeError as error:
        raise undecodable(f"{name}, line {number}", error, encoding) from None
    if rest:
        yield _checked(rest.rstrip("\r"), name, number)


def _checked(line: str, name: str, number: int) -> str:
    if "\0" in line:
        raise HeedfulError(f"{name}, line {number}: holds a NUL, so it is not plain text. Save the text as UTF-8")
    if len(line) > LONGEST_LINE:
        raise HeedfulError(f"{name}, line {number}: longer than {LONGEST_LINE:,} characters. Split it")
    return line.removeprefix("\ufeff")  # files joined with cat have a mark at each joint


def decoded(
    chunks: Iterator[bytes], name: str, declared: Declaration | None = None, *, named: str | None = None
) -> Iterator[str]:
    """Gives all the text before an undecodable byte, and then raises."""
    opening = b""  # enough to tell the encoding, without waiting for more than one typed line
    while len(opening) < 4 and not opening.endswith(b"\n") and (chunk := next(chunks, b"")):
        opening += chunk
    encoding, mark = encoding_of(opening, name, declared)
    encoding = read_as(encoding, mark, named)
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in itertools.chain([opening.removeprefix(mark)], chunks):
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode(encoding, "replace")
        raise
