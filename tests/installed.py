"""Uses the installed `heedful` with the standard library alone: `python tests/installed.py base|EXTRA`.

scripts/check-release runs each job in an environment that has only what its extra declares.
"""

import json
import re
import shutil
import struct
import subprocess
import sys
import sysconfig
import tempfile
import urllib.request
from contextlib import chdir
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent / "samples"
REVERSER = "--model", SAMPLES / "model-v1"
HEEDFUL = shutil.which("heedful", path=sysconfig.get_path("scripts"))


def heedful(*arguments):
    return subprocess.run([HEEDFUL, *arguments], stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def base():
    assert heedful("translate", *REVERSER, "a b c d", "f e a") == "d c b a\na e f\n"
    assert heedful("translate", "--to", "de", "The street is too wide for %s.").startswith("Die Straße ist")
    heedful("inspect", *REVERSER, "a b c d", "-o", "page.html")
    assert "<script" in Path("page.html").read_text(encoding="utf-8")
    heedful("export", *REVERSER, "--out", "exported")
    assert heedful("translate", "--model", "exported", "a b c d") == "d c b a\n"


def figures():
    heedful("inspect", *REVERSER, "a b c d", "-o", "figure.png")
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def train():
    corpus = "--train", SAMPLES / "run-v1.tsv", "--from", "en", "--to", "de"
    heedful("train", *corpus, "--recipe", SAMPLES / "recipe-v1.toml", "--out", "new")
    heedful("train", *corpus, "--init", "new", "--steps", "5", "--out", "tuned")
    assert heedful("translate", "--model", "tuned", "--backend", "torch", "--raw", "a b c d").strip()


def serve():
    with subprocess.Popen([HEEDFUL, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            reply = json.load(fetch(f"{url}/translate", b"q=The+house+is+very+small+and+old.&source=auto&target=de"))
            assert reply["translatedText"].startswith("Das Haus ist sehr klein")
            assert all(fetch(f"{url}/{page}").read() for page in ("", "docs", "metrics"))
        finally:
            server.terminate()


def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", protocol="tcp", processes=False, dashboard_address=None) as local:
        assert heedful("translate", *REVERSER, "--cluster", local.scheduler_address, "a b c d") == "d c b a\n"


def images():
    pixels = bytes(range(256)) * 12
    header = struct.pack("<2sI4xIIHHHH", b"BM", 26 + len(pixels), 26, 12, 32, 32, 1, 24)
    Path("stripes.bmp").write_bytes(header + pixels)
    assert len(heedful("run", "--model", "google/vit-base-patch16-224", "stripes.bmp").splitlines()) == 5


def audio():
    subprocess.run(["espeak-ng", "-w", "speech.wav", "Good morning, my friend."], check=True)
    assert "morning" in heedful("run", "--model", "openai/whisper-tiny", "speech.wav")


def pdf():
    from pdfs import pdf_of

    Path("a.pdf").write_bytes(pdf_of([(72, 72, "Good morning, my friend.")]))
    heedful("translate", "--to", "de", "-i", "a.pdf", "-o", "a.txt")
    assert "Morgen" in Path("a.txt").read_text("utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        {job.__name__: job for job in (base, cluster, figures, train, serve, images, audio, pdf)}[sys.argv[1]]()
