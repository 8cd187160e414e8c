"""The command line under a shell's redirections."""

import shlex
import subprocess

import pytest
from helpers import HEEDFUL, assert_refused

TRANSLATE = "translate --from en --to pt --threads 1"


@pytest.fixture
def shell(tmp_path, portuguese):
    (tmp_path / "b.txt").write_text("Good morning.\n")
    (tmp_path / "terms").write_text("valve,válvula\n", "utf-8")

    def shell(line):
        command = f"{shlex.join(HEEDFUL)} {line}"
        return subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return shell


@pytest.mark.parametrize(
    ("line", "words", "status"),
    [
        (f"{TRANSLATE} -i b.txt >> b.txt", "both the input and the output", 2),
        (f"{TRANSLATE} < b.txt -o b.txt", "both the input and the output", 2),
        (f"{TRANSLATE} Hello --glossary terms -o terms", "both the glossary and the output", 2),
        ("align --to pt < b.txt >> b.txt", "both the input and the output", 2),
        (f"{TRANSLATE} Hello >&-", "standard output is closed", 1),
        (f"{TRANSLATE} <&-", "standard input is closed", 1),
    ],
)
def test_nothing_that_is_read_is_written_to(shell, tmp_path, line, words, status):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert_refused(shell(line), words, status=status)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_log_is_appended_to_and_gets_no_notes_when_standard_error_is_closed(shell, tmp_path):
    (tmp_path / "log").write_text("old\n")
    (tmp_path / "old.txt").write_bytes("Good morning, José.\r".encode("cp1252"))
    assert shell(f"{TRANSLATE} --encoding cp1252 -o /dev/stdout < old.txt >> log 2>&-").returncode == 0
    assert (tmp_path / "log").read_text("utf-8") == "old\nBom dia, José.\n"
