"""Writing loses nothing, and leaves nothing behind."""

import gzip
import os

import pytest

from heedful import HeedfulError
from heedful.core.files import atomic_folder, atomic_write, check_distinct, write_output
from heedful.translation.options import files_named


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}"])
def test_an_open_stream_is_written_where_it_stands(tmp_path, name):
    (log := tmp_path / "log").write_bytes(b"old\n")
    with log.open("ab") as stream:
        (link := tmp_path / "link").symlink_to(name.format(stream.fileno()))
        if not link.exists():
            pytest.skip("this system has no such folder")
        with atomic_write(link) as file:
            file.write(b"new\n")
        stream.write(b"later\n")
    assert log.read_bytes() == b"old\nnew\nlater\n"


def test_a_read_only_file_is_kept(tmp_path):
    (path := tmp_path / "final.txt").write_text("old")
    path.chmod(0o444)
    with pytest.raises(HeedfulError, match=r"final\.txt is read-only"), atomic_write(path):
        pass
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("write", [atomic_write, atomic_folder])
def test_a_loop_of_links_is_named(tmp_path, write):
    (loop := tmp_path / "loop").symlink_to("loop")
    for path in (loop, loop / "inside"):
        with pytest.raises(OSError, match=r"symbolic links.*loop"), write(path):
            pass


def test_what_a_killed_writer_left_goes_and_a_live_writers_file_stays(tmp_path):
    path, other = tmp_path / ("字" * 80), tmp_path / ".other.0123abcd.partial"
    other.touch()
    with atomic_write(path) as first:
        first.write(b"first")
        (live,) = set(tmp_path.iterdir()) - {other}
        live.with_name(live.name[:-16] + "0123abcd.partial").touch()
        with atomic_write(path) as second:
            second.write(b"second")
        assert set(tmp_path.iterdir()) == {live, other, path}
    assert path.read_bytes() == b"first" and set(tmp_path.iterdir()) == {other, path}
    (tmp_path / ".model.0123abcd.partial/weights").mkdir(parents=True)
    with atomic_folder(tmp_path / "model"):
        pass
    assert set(tmp_path.iterdir()) == {other, path, tmp_path / "model"}


def test_a_name_that_says_gzip_gets_gzip(tmp_path):
    with write_output(path := tmp_path / "out.txt.gz") as file:
        for _ in range(1000):
            file.write(b"line\n")
            file.flush()
    assert gzip.decompress(path.read_bytes()) == b"line\n" * 1000 and path.stat().st_size < 100


def test_a_file_that_is_read_is_known_under_any_name(tmp_path):
    (terms := tmp_path / "terms.csv").touch()
    os.link(terms, tmp_path / "hard")
    (tmp_path / "soft").symlink_to(terms)
    ((read, role),) = files_named({"glossary": [str(terms), ("a pair", "of texts")], "target": "de"})
    with terms.open("ab") as stream:
        for output in (tmp_path / "hard", tmp_path / "soft", stream.fileno()):
            with pytest.raises(HeedfulError, match="both the glossary and the output"):
                check_distinct(read, output, role)
