import http.server
import json
import os
import pty
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress

import pytest
import sacrebleu
from helpers import HEEDFUL, SENTENCES, T5_SMALL, assert_refused, heedful

TO_GERMAN = ["translate", "--to", "de"]
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


@pytest.fixture(autouse=True)
def downloaded(t5):
    pass


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{unused.getsockname()[1]}"}


def test_the_main_job_needs_neither_torch_nor_the_network(closed_port):
    done = heedful(*TO_GERMAN, SENTENCES[0], env=closed_port, without=["torch", "transformers"])
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Das Tier") and done.stdout.endswith("weil es zu müde war.\n")


def test_a_filter_gives_one_line_for_each_line_in_any_locale(t5):
    lines = [SENTENCES[5], "", "Yes.", "  ", "A red\u2028car.", SENTENCES[0]]
    done = heedful(*TO_GERMAN, stdin="\r\n".join(lines).encode("utf-16"), env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert done.stdout.split("\n") == [*(result.text for result in t5.translate(lines)), ""]


def test_a_typed_line_is_answered_at_once_and_ctrl_c_is_clean():
    with subprocess.Popen([*HEEDFUL, *TO_GERMAN], **PIPES) as process:
        for line, answer in [(b"\n", b"\n"), (b"Good morning.\n", b"Guten Morgen.\n")]:
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == answer
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"heedful: error: interrupted\n")


def test_a_closed_pipe_is_one_line():
    with subprocess.Popen([*HEEDFUL, *TO_GERMAN], **PIPES) as process:
        process.stdout.close()
        process.stdin.write(b"Hello.\n")
        process.stdin.flush()
        assert process.wait(30) == 1
        assert process.stderr.read() == b"heedful: error: the output was closed before the end\n"


@pytest.mark.parametrize("bad", [b"Gr\xfc\xdfe", b"\0"])
def test_a_bad_line_is_named_and_the_old_output_is_kept(tmp_path, bad):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_bytes(b"Good morning.\n" + bad + b"\n")
    output.write_text("old")
    assert_refused(heedful(*TO_GERMAN, "-i", source, "-o", output), f"{source}, line 2")
    assert output.read_text() == "old" and len(list(tmp_path.iterdir())) == 2
    done = heedful(*TO_GERMAN, stdin=source.read_bytes())
    assert_refused(done, "standard input, line 2")
    assert done.stdout == "Guten Morgen.\n"


def test_a_line_past_the_limit_is_named():
    assert_refused(heedful(*TO_GERMAN, "--raw", stdin=b"Yes.\n" + b"word " * 600), "line 2", "512 tokens")


def test_sigterm_leaves_no_partial_file(tmp_path):
    with subprocess.Popen([*HEEDFUL, *TO_GERMAN, "-o", tmp_path / "out.txt"], **PIPES) as process:
        while not list(tmp_path.iterdir()):
            time.sleep(0.05)
        process.terminate()
        assert process.wait(30) == 143 and not list(tmp_path.iterdir())


def test_a_file_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "in.txt").write_text("Good morning.\n" * 3)
    screen, terminal = pty.openpty()
    command = [*HEEDFUL, *TO_GERMAN, "-i", tmp_path / "in.txt", "-o", tmp_path / "out.txt"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    assert b"Translating" in shown and b"3/3" in shown
    assert (tmp_path / "out.txt").read_text() == "Guten Morgen.\n" * 3


def test_json_n_best_and_strict():
    done = heedful(*TO_GERMAN, "--json", "--n-best", "2", "--max-length", "3", "--strict", SENTENCES[0])
    result = json.loads(done.stdout)
    assert done.returncode == 1 and "warning: text 1" in done.stderr
    assert [warning["kind"] for warning in result["warnings"]] == ["length_limit", "omission"]
    plain = heedful(*TO_GERMAN, "--n-best", "2", "--max-length", "3", SENTENCES[0])
    expected = [f"0 ||| {each['text']} ||| {each['score']:.6f}" for each in result["sentences"][0]["n_best"]]
    assert (plain.returncode, plain.stdout.splitlines()) == (0, expected)


@pytest.mark.parametrize(
    ("arguments", "words", "status"),
    [
        (["Hello"], "--to", 2),
        (["--to", "German", "Hello"], "language code", 2),
        (["--model", T5_SMALL, "Hello"], "en to de, en to fr", 2),
        (["--model", T5_SMALL, "--to", "es", "Hello"], "does not translate to es", 1),
        (["--model", "./nowhere", "Hello"], "no folder", 1),
        (["--to", "de", "--beam", "0", "Hello"], "beam", 2),
        (["--to", "de", "--beam", "wide", "Hello"], "--beam", 2),
        (["--to", "de", "--colour"], "--colour", 2),
        (["--to", "de", "--backend", "torch", "--precision", "int8", "Hello"], "float32 only", 2),
        (["--to", "de", "--device", "abacus", "Hello"], "abacus", 1),
        (["--to", "de", "-i", "nowhere.txt"], "nowhere.txt", 1),
        (["--to", "de", "-o", "nowhere/out.txt", "Hello"], "nowhere/out.txt", 1),
        (["--to", "de", "-i", __file__, "-o", __file__], "both the input and the output", 2),
        (["--to", "de", b"Gr\xfc\xdfe"], "UTF-8", 1),
    ],
)
def test_bad_input_gets_one_line(arguments, words, status):
    assert_refused(heedful("translate", *arguments), words, status=status)


def test_a_missing_extra_gives_the_command():
    assert_refused(heedful(*TO_GERMAN, "--backend", "torch", "Hello", without=["torch"]), "pip install '.[train]'")


def test_no_network_and_no_local_copy(closed_port, tmp_path):
    done = heedful(*TO_GERMAN, "Hello", env=closed_port | {"HF_HUB_CACHE": str(tmp_path)})
    assert_refused(done, T5_SMALL, "could not be downloaded")


def test_a_pair_that_no_model_offers():
    class NotFound(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        do_HEAD = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), NotFound) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        done = heedful("translate", "--to", "xx", "Hello", env={"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"})
        hub.shutdown()
    assert_refused(done, "no model for en to xx", "Available")


def test_evaluate(t5, marian, tmp_path):
    lines = [result.text for result in t5.translate(SENTENCES)]
    references = [line.replace("die", "jene") for line in lines]
    (tmp_path / "en").write_text("\n".join(SENTENCES))
    (tmp_path / "de").write_text("\n".join(references))
    command = ["evaluate", "--to", "de", "--source", tmp_path / "en", "--reference", tmp_path / "de"]
    report = json.loads(heedful(*command, "--against", marian, "--raw", "--json").stdout)
    assert report["bleu"]["score"] == sacrebleu.corpus_bleu(lines, [references]).score
    assert report["chrf"]["score"] == sacrebleu.corpus_chrf(lines, [references]).score
    assert "tok:13a" in report["bleu"]["signature"] and report["tokens_per_second"] > 0
    assert report["against"]["bleu"]["score"] < 5 and max(report["p_values"].values()) < 0.01
    assert heedful(*command, "--against", T5_SMALL).stdout.count("+0.00  p = 1.000, not significant") == 2
    (tmp_path / "de").write_text("one\ntwo\n")
    assert_refused(heedful(*command), "has 10 lines", "has 2")


def test_under_the_run_script_a_missing_extra_names_the_cure_for_its_environment():
    done = heedful("serve", env={"HEEDFUL_EXTRAS": ""}, without=["fastapi"])
    assert_refused(done, "HEEDFUL_EXTRAS=serve ./run")
