"""Reading Marian's binary shortlists."""

import gzip
import struct

import pytest

from heedful import HeedfulError
from heedful.checkpoints.shortlist import MARK, checksum, read_shortlist


def written(offsets=(0, 0, 2, 3), ids=(7, 9, 4)):
    rest = struct.pack(f"<4Q{len(offsets)}Q{len(ids)}I", 2, 50, len(offsets), len(ids), *offsets, *ids)
    return struct.pack("<2Q", MARK, checksum(rest)) + rest


@pytest.mark.parametrize(("name", "encode"), [("lex.bin", bytes), ("lex.bin.gz", gzip.compress)])
def test_source_tokens_past_the_last_list_have_none(tmp_path, name, encode):
    (tmp_path / name).write_bytes(encode(written()))
    first, offsets, ids = read_shortlist(tmp_path / name, 5, 10)
    assert (first, offsets.tolist(), ids.tolist()) == (2, [0, 0, 2, 3, 3, 3], [7, 9, 4])


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("lex.bin", b"", "not in Marian's binary format"),
        ("lex.bin", b"version https://git-lfs.github.com/spec/v1\n" * 2, "not in Marian's binary format"),
        ("lex.bin", written()[:-4], "88 bytes, and should have 92"),
        ("lex.bin", written().replace(b"\7\0\0\0", b"\6\0\0\0"), "damaged"),
        ("lex.bin", written(offsets=(0, 2, 1, 3)), "damaged"),
        ("lex.bin", written(offsets=(0, 4)), "damaged"),
        ("lex.bin", written(offsets=()), "damaged"),
        ("lex.bin", written(ids=(7, 10, 4)), "larger vocabulary"),
        ("lex.bin", written(offsets=(0,) * 6 + (3,)), "larger vocabulary"),
        ("lex.bin.gz", gzip.compress(written())[:-12], "ended before"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named_with_its_fault_and_the_cure(tmp_path, name, content, complaint):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HeedfulError, match=f"{name}.*{complaint}.*copy it again"):
        read_shortlist(tmp_path / name, 5, 10)
