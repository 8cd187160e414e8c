"""The server as a process: many callers, limits, keys and signals."""

import json
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import SENTENCES, assert_refused, heedful
from serving import LONG, Server

KEY = {"api_key": "second"}


@pytest.fixture(scope="module")
def strict(marian, tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys") / "keys.txt"
    keys.write_text("# team\r\nsecond\r\n", encoding="utf-16")
    limits = ["--max-body", 20_000, "--max-characters", 100, "--max-texts", 3, "--keep-files", 2]
    options = ["--model", marian, "--api-key-file", keys, "--allow-origin", "https://example.org/", *limits]
    with Server(*options, env={"HEEDFUL_API_KEYS": "first"}) as running:
        yield running


def test_concurrent_callers_get_what_the_command_line_gives(server):
    lines = [*SENTENCES, "Press %s to SAVE {name}.", "  ", "Austria is small. Öl costs 5 €, see https://example.org/a."]
    expected = {
        (target, line): written
        for target in ("de", "fr")
        for line, written in zip(
            lines,
            heedful("translate", "--to", target, stdin="\n".join(lines).encode()).stdout.split("\n"),
            strict=False,
        )
    }
    with ThreadPoolExecutor(26) as pool:
        replies = pool.map(lambda asked: server.translate(asked[1], target=asked[0]).json(), expected)
    assert [reply["translatedText"] for reply in replies] == list(expected.values())


def test_a_short_request_passes_a_long_one_whose_caller_then_leaves(server):
    left, read = 'heedful_requests_total{route="/translate",status="499"}', 'heedful_tokens_total{side="source"}'
    before = {name: server.metric(name) for name in (left, read)}
    with server.begin(json.dumps({"q": "\n".join(LONG), "source": "en", "target": "de"}).encode()):
        server.wait_for("heedful_batch_sentences", lambda count: count > 1)
        assert server.translate("Good morning.").json()["translatedText"] == "Guten Morgen."
        assert server.metric("heedful_queue_requests") == 1
    server.wait_for("heedful_batch_sentences", lambda count: count == 0)
    assert (server.metric("heedful_queue_requests"), server.metric(left)) == (0, before[left] + 1)
    assert 0 < server.metric(read) - before[read] < sum(len(line.split()) for line in LONG) / 2


def test_keys_guard_every_route_that_reads_text(strict):
    fields = {"q": "Yes.", "text": "Yes.", "source": "en", "target": "de", "target_lang": "DE"}
    for path in ("/translate", "/translate_file", "/detect", "/inspect", "/v2/translate", "/v2/usage"):
        offers = [{}, {"api_key": "secon"}, {"api_key": "é"}, KEY, {"auth_key": "first"}]
        replies = [strict.post(path, data=fields | offer, files={"file": ("a.txt", b"Yes.")}) for offer in offers]
        assert [reply.status_code for reply in replies] == [403, 403, 403, 200, 200], path
        assert list(replies[0].json()) == ["message" if "v2" in path else "error"]
    assert strict.get("/v2/translate", params=fields).status_code == 403
    assert strict.get("/v2/translate", params=fields, headers={"Authorization": "DeepL-Auth-Key first"}).is_success
    assert strict.get("/health").json() == {"status": "ok"}


def test_other_origins_are_refused_unless_named(server, strict):
    def ask(which, origin, **headers):
        return which.post("/detect", data={"q": "Yes."} | KEY, headers={"Origin": origin} | headers)

    assert ask(server, server.url).is_success
    refused = [ask(server, "https://example.org"), ask(server, "null"), ask(strict, "https://example.com")]
    refused.append(ask(server, "http://example.org:5000", Host="example.org:5000"))  # its name points at loopback
    assert [(r.status_code, "access-control-allow-origin" in r.headers) for r in refused] == [(403, False)] * 4
    assert ask(strict, "https://example.org").headers["access-control-allow-origin"] == "https://example.org"


def test_limits(strict):
    assert [strict.translate(q, **KEY).status_code for q in ("a " * 50, "a " * 51, ["a"] * 4)] == [200, 400, 400]
    assert strict.post("/translate", content=iter([b"a" * 15_000] * 2)).status_code == 413  # of no declared length
    with strict.begin(b"", length=10**12) as connection:
        assert b" 413 " in connection.recv(100)
    with pytest.raises(urllib.error.HTTPError) as raised:  # it sends everything before it listens
        urllib.request.urlopen(f"{strict.url}/v2/translate", b"a" * 20_000_000)
    assert raised.value.code == 413 and "20,000 bytes" in json.load(raised.value)["message"]


def test_a_files_name_is_no_path_and_its_download_expires(strict):
    first, second = (strict.upload('../../ü".txt', b"Yes.", **KEY).json()["translatedFileUrl"] for _ in range(2))
    assert first != second and len(first.rpartition("/")[2]) > 32
    assert "/" not in strict.get(first).headers["content-disposition"]
    assert strict.get("/download_file/..%2Fconfig.json").status_code == 404
    time.sleep(2.1)
    assert strict.get(first).status_code == 404


def test_a_full_queue_says_429_and_sigterm_finishes_what_was_accepted():
    with Server("--max-queue", 1) as server, ThreadPoolExecutor() as pool:
        server.post("/translate", params={"q": "a private word", "target": "nowhere"})
        long = pool.submit(server.upload, "a.txt", "\n".join(LONG[:60]).encode())
        server.wait_for("heedful_queue_requests", bool)
        assert server.translate("Yes.").status_code == server.deepl("Yes.").status_code == 429
        server.process.send_signal(signal.SIGTERM)
        assert "Stopping" in server.process.stderr.readline()
        assert server.get("/health").status_code == 503
        assert server.get(long.result().json()["translatedFileUrl"]).text.count("\n") == 60
        assert (server.process.wait(30), server.process.stderr.read()) == (0, "")


def test_sigterm_does_not_wait_for_a_caller_who_stopped_reading():
    with Server("--max-body", 30_000_000) as server, socket.socket() as caller:
        content = json.dumps({"a": "Hello", "@b": "x" * 12_000_000}).encode()
        path = server.upload("a.json", content).json()["translatedFileUrl"].removeprefix(server.url)
        caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        caller.connect(("127.0.0.1", server.port))
        caller.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
        assert caller.recv(12) == b"HTTP/1.1 200"
        server.process.send_signal(signal.SIGTERM)
        assert (server.process.wait(30), server.process.stderr.read()) == (0, "")


def test_a_bad_start_is_one_message(server, tmp_path):
    (tmp_path / "keys").write_text("# none yet\n")
    assert_refused(heedful("serve", "--port", str(server.port)), server.port, "--port")
    assert_refused(heedful("serve", "--api-key-file", tmp_path / "keys"), "keys holds no key")
    assert_refused(heedful("serve", env={"HEEDFUL_API_KEYS": ""}), "HEEDFUL_API_KEYS")
    assert_refused(heedful("serve", "--allow-origin", "example.org"), "origin", status=2)
    assert_refused(heedful("serve", without=["fastapi"]), "pip install '.[serve]'")


def test_schemathesis_finds_no_server_error(server, tmp_path):
    options = ["--checks", "not_a_server_error,response_schema_conformance", "--seed", "1", "--max-examples", "10"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout + done.stderr


def test_headers_past_the_limit_get_431(strict):
    assert strict.get("/health", headers={"X-Large": "a" * 60_000}).status_code == 200
    for _ in range(3):  # each request on a connection is counted by itself
        assert strict.get("/health", headers={"X-Large": "a" * 30_000}).status_code == 200
    reply = strict.get("/v2/usage", headers={f"X-{n}": "a" * 1000 for n in range(70)})
    assert reply.status_code == 431 and "65,536 bytes" in reply.json()["message"]
    with socket.create_connection(("127.0.0.1", strict.port), timeout=30) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Large: " + b"a" * 2_000_000)  # and it never ends
        assert connection.recv(100).startswith(b"HTTP/1.1 431 ")
