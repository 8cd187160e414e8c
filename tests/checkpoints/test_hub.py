"""Downloading, from a hub on loopback."""

import hashlib
import http.server
import json
import threading

import pytest
from helpers import assert_refused, heedful

REVISION = "a" * 40


@pytest.fixture
def hub(tiny):
    """Offers a tiny GPT-2, which lacks some of the files that Heedful would read."""
    files = {path.name: path.read_bytes() for path in tiny("gpt2").iterdir()} | {"unneeded.bin": b"x"}
    assert "chat_template.jinja" not in files
    listing = [{"type": "file", "path": name, "size": len(content), "oid": name} for name, content in files.items()]

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if "/gated/" in self.path:
                self.send_response(401)
                self.send_header("X-Error-Code", "GatedRepo")
                self.end_headers()
                return
            if "/resolve/" in self.path:
                content = files[self.path.rpartition("/")[2]]
            else:
                content = json.dumps(listing if "/tree/" in self.path else {"id": "a/b", "sha": REVISION}).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
            self.send_header("X-Repo-Commit", REVISION)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        do_HEAD = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_model_is_downloaded_once_and_a_missing_file_is_fetched_again(hub, tmp_path):
    def run(**options):
        done = heedful("run", "-m", "a/b", "Hi", env={"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path)}, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    folder = tmp_path / "models--a--b" / "snapshots" / REVISION
    assert run() == run(without=["huggingface_hub"])
    assert not (folder / "unneeded.bin").exists()
    (folder / "generation_config.json").unlink()
    run()
    assert (folder / "generation_config.json").exists()


def test_a_gated_model_is_called_gated(hub, tmp_path):
    done = heedful("translate", "-m", "a/gated", "Hi", env={"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path)})
    assert_refused(done, "a/gated is gated", "HF_TOKEN")
