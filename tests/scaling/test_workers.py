import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest
from helpers import HEEDFUL, SENTENCES
from in_process import REVERSER, files_in, letter_lines, run_translate, write_files

from heedful import HeedfulError
from heedful.scaling import sharing
from heedful.scaling.workers import Workers

PORTUGUESE = ["A reunião foi adiada porque o diretor estava doente.", "Nós gostamos muito de viajar de trem pelo país."]


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(sharing, "FEWEST_TEXTS", 2)


def outcome(capfd, output, *arguments):
    """All that a user sees of a run."""
    with suppress(HeedfulError):
        run_translate(*arguments, "--threads", 1, "-o", output)
    return files_in(output), capfd.readouterr().err


def test_workers_write_and_say_what_one_process_does(portuguese, tmp_path, capfd):
    page = "\n\n".join(f"**Note:** {text} See [this](a.html)." for text in [*SENTENCES, *SENTENCES[:2]])
    files = {
        "a.md": "Good *morning*.",
        "b.json": "{",
        "c.txt": "Yes.\n\0\n",
        "d.txt": "The bicycle.\n",
        "page.md": page,
    }
    (tmp_path / "terms.tsv").write_text("bicycle\tmagrela\n")
    options = (
        "--to",
        "pt",
        "--glossary",
        tmp_path / "terms.tsv",
        "--max-length",
        24,
        "-i",
        write_files(tmp_path / "in", files),
    )
    written, said = outcome(capfd, tmp_path / "one", *options)
    assert outcome(capfd, tmp_path / "two", *options, "--workers", 2) == (written, said)
    assert set(written) == {"a.md", "d.txt", "page.md"} and b"magrela" in written["d.txt"]
    assert "b.json, line 1" in said and "c.txt, line 2" in said and "page.md, line 11" in said


@pytest.mark.parametrize(("source", "name"), [([], "a.txt"), (["--from", "auto"], "a.md")])
def test_a_shard_takes_the_route_that_the_whole_input_gives_it(portuguese, tmp_path, capfd, source, name):
    """Alone, the last shards would be taken for English."""
    folder = write_files(tmp_path / "in", {name: "\n\n".join([*PORTUGUESE * 3, SENTENCES[0], "Sim.", "Casa", "Gato"])})
    options = *source, "--to", "en", "--json", "-i", folder
    written, said = outcome(capfd, tmp_path / "one", *options)
    assert outcome(capfd, tmp_path / "two", *options, "--workers", 2) == (written, said)
    assert b"Yes." in written[f"{name}.json"]


def test_the_lines_before_a_refused_one_are_written(tmp_path, capfd):
    (tmp_path / "in.txt").write_text("\n".join([*letter_lines(22), "a " * 5000, "a b"]))
    with pytest.raises(HeedfulError, match=r"in\.txt, line 23"):
        run_translate("-m", REVERSER, "--raw", "--n-best", 1, "--workers", 2, "-i", tmp_path / "in.txt")
    assert [line.split()[0] for line in capfd.readouterr().out.splitlines()] == [str(index) for index in range(22)]


@contextmanager
def filter_with_workers():
    command = [*HEEDFUL, "translate", "-m", REVERSER, "--workers", "2"]
    with subprocess.Popen(command, **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)) as process:
        try:
            assert answer(process, b"a b c d\n") == b"d c b a\n"
            yield process, psutil.Process(process.pid).children
        finally:
            process.kill()


def answer(process, line):
    process.stdin.write(line)
    process.stdin.flush()
    return process.stdout.readline()


def test_a_stream_outlives_its_workers_and_ctrl_c_ends_them_all():
    with filter_with_workers() as (process, workers):
        for worker in workers():
            worker.kill()
        assert answer(process, b"f e a\n") == b"a e f\n"
        started = workers()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130 and not any(worker.is_running() for worker in started)
        assert process.stderr.read().decode().splitlines() == [
            "heedful: A worker died (status -9). A new one takes over its work.",
            "heedful: error: interrupted",
        ]


def test_workers_end_with_a_parent_that_is_killed():
    with filter_with_workers() as (process, _):
        process.kill()
        assert process.communicate(timeout=30) == (b"", b"")  # standard error ends when its last writer does


def test_a_shard_that_kills_each_worker_fails_alone():
    with closing(Workers(1)) as workers:
        deadly = workers.submit(7, SimpleNamespace(translate=sys.exit))
        harmless = workers.submit("ab", SimpleNamespace(translate=list))
        with pytest.raises(HeedfulError, match=r"3 workers died .* status 7"):
            deadly()
        assert harmless() == ["a", "b"]
