import gzip
import io
import random
from itertools import islice

import pytest

from heedful import HeedfulError
from heedful.formats.lines import LONGEST_LINE, lines_in, lines_of

LINES = ["Grüße 🥖", "", "one\u2028line\x0cstill\x85", "  last"]


class Trickle(io.BytesIO):
    """A pipe may cut its bytes anywhere."""

    cuts = random.Random(0)

    def readinto(self, buffer):
        return super().readinto(buffer[: self.cuts.randint(1, 7)])


def read(data, kind=io.BytesIO):
    return list(lines_of(kind(data), "in.txt"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])])
def test_files_read_alike_however_they_were_saved(encoding, end, pack):
    for text in (end.join(LINES), end.join(LINES) + end):
        data = pack(("\ufeff" + text).encode(encoding))
        assert read(data) == read(data, Trickle) == LINES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_not_needed(encoding):
    assert read("\n".join(LINES).encode(encoding)) == LINES


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"fine\nGr\xfc\xdfe\n", "line 2: not valid UTF-8"),
        (b"fine\nfine\n\xe2\x82", "line 3: not valid UTF-8"),
        (b"fine, and long enough\nnot \0 text\n", "line 2: holds a NUL"),
        (b"one\rtwo\rthree\rGr\xfc\xdfe\r", "line 4: not valid UTF-8"),
        (b"fine\n" + b"x" * (LONGEST_LINE + 99_999), "line 2: longer than"),
        (gzip.compress(b"some text\n")[:-5], "truncated"),
        (gzip.compress(b"some text\n")[:-8] + b"12345678", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_line(data, words):
    with pytest.raises(HeedfulError, match=f"in.txt.*{words}"):
        read(data)


def test_a_stream_with_cr_ends_is_not_read_to_its_end_first():
    def chunks():
        yield b"one\r\rtwo\rthree\r"
        raise AssertionError("it waited for more")

    assert list(islice(lines_in(chunks(), "in"), 4)) == ["one", "", "two", "three"]


def test_a_stray_cr_ends_no_line():
    assert read(b"one\rstill\r\r\ntwo\rstill\rstill\n") == ["one\rstill", "two\rstill\rstill"]


def test_a_long_file_with_cr_ends_is_not_one_long_line():
    assert read(b"a line of text\r" * 80_000) == ["a line of text"] * 80_000
