"""The server under load, on loopback. The callers share its cores. Run nothing else meanwhile.

It translates English to Portuguese with the default model, so first: heedful models get en-pt
The job `files` needs espeak-ng, and downloads Whisper.
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from html import escape
from io import BytesIO
from itertools import cycle, takewhile
from pathlib import Path
from textwrap import wrap
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import numpy as np
import psutil
import uvloop
from common import WMT_HELP, machine, save

from heedful import Translator
from heedful.formats.lines import read_lines

TARGET = "pt"
CALLERS = 32
ROUNDS = 3
COPIES = 2  # of the test set in the document, each line with a number of its own
PARAGRAPHS_A_PAGE = 12
BOUNDARY = "between-the-parts"
PATIENCE = 60  # seconds, after which a request counts as hung


def post(body: bytes, path: str = "/translate", kind: str = "application/json") -> bytes:
    return (
        f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        + body
    )


def asking(q: Any, **fields: Any) -> bytes:
    return post(json.dumps({"q": q, "source": "en", "target": TARGET} | fields).encode())


class Caller:
    """Plain sockets: an HTTP library would take a good part of the two cores."""

    def __init__(self, port: int) -> None:
        self.port, self.writer = port, None

    async def send(self, request: bytes) -> None:
        if self.writer is None or self.reader.at_eof():
            self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.writer.write(request)

    async def call(self, request: bytes) -> tuple[int, bytes]:
        await self.send(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        body = await self.reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        if b"connection: close" in head:
            self.leave()
        return int(head[9:12]), body

    def leave(self) -> None:
        if self.writer:
            self.writer.transport.abort()
        self.writer = None

    async def timed(self, line: str) -> tuple[float, str]:
        start = time.perf_counter()
        _, body = await self.call(asking(line))
        return time.perf_counter() - start, json.loads(body)["translatedText"]


async def in_parallel(port: int, items: Iterable[Any], work: Callable[[Caller, Any], Awaitable[Any]]) -> list[Any]:
    waiting, results = enumerate(items), {}

    async def one(caller: Caller) -> None:
        for index, item in waiting:
            results[index] = await work(caller, item)
        caller.leave()

    await asyncio.gather(*(one(Caller(port)) for _ in range(CALLERS)))
    return [results[index] for index in range(len(results))]


def percentiles(seconds: Sequence[float]) -> dict[str, float]:
    return {f"p{n}_ms": round(1000 * float(np.percentile(seconds, n)), 1) for n in (50, 99)}


def uploading(name: str, content: bytes, path: str) -> bytes:
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    form = head.encode() + content + f"\r\n--{BOUNDARY}--\r\n".encode()
    return post(form, path, f"multipart/form-data; boundary={BOUNDARY}")


def busy_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


async def crowd(port: int, pid: int, lines: list[str]) -> dict[str, Any]:
    """In turns with the command line's way, less its start-up. No line comes twice in a round."""
    translator, many = Translator.load(source="en", target=TARGET), list(dict.fromkeys(lines))
    translator.translate(many[:200])
    await in_parallel(port, many[:200], Caller.timed)
    shares, waits, costs = [], [], []
    for part in (many[n::ROUNDS] for n in range(ROUNDS)):
        start, cpu_start = time.perf_counter(), time.process_time()
        expected = [result.text for result in translator.stream(part)]
        middle, cpu_middle, server_start = time.perf_counter(), time.process_time(), busy_seconds(pid)
        seconds, texts = zip(*await in_parallel(port, part, Caller.timed), strict=True)
        end = time.perf_counter()
        if list(texts) != expected:
            raise SystemExit("The server's translations differ from the library's.")
        shares.append(round((middle - start) / (end - middle), 3))
        spent = [
            end - middle,
            cpu_middle - cpu_start,
            busy_seconds(pid) - server_start,
            time.process_time() - cpu_middle,
        ]
        costs.append([each / len(part) for each in spent])
        waits += seconds
    wall, *cpu = np.median(costs, axis=0).tolist()
    return {
        "share_of_batch_throughput": statistics.median(shares),
        "rounds": shares,
        "sentences_a_second": round(1 / wall),
        "cpu_ms_a_sentence": {
            name: round(1000 * x, 2) for name, x in zip(["batch", "server", "callers"], cpu, strict=True)
        },
    } | percentiles(waits)


async def lone(port: int, lines: Iterable[str], goes_on: Callable[[], bool]) -> dict[str, Any]:
    """A pause before each, so that whatever else runs is in full swing when it arrives."""
    caller, choose, waits = Caller(port), random.Random(0), []
    for line in takewhile(lambda _: goes_on(), lines):
        await asyncio.sleep(choose.uniform(0.005, 0.03))
        waits.append((await caller.timed(line))[0])
    return {"sentences": len(waits), "longest_ms": round(1000 * max(waits), 1)} | percentiles(waits)


async def beside(port: int, lines: list[str], name: str, content: bytes) -> dict[str, Any]:
    """From the upload to the reply, so that reading and writing the file count too."""
    request = uploading(name, content, f"/translate_file?source=en&target={TARGET}")
    start, document = time.perf_counter(), asyncio.create_task(Caller(port).call(request))
    waits = await lone(port, cycle(random.Random(0).sample(lines, len(lines))), lambda: not document.done())
    if (await document)[0] != 200:
        raise SystemExit(f"The document failed: {document.result()}")
    return waits | {"document_bytes": len(content), "document_seconds": round(time.perf_counter() - start, 1)}


async def speed(port: int, pid: int, lines: list[str]) -> dict[str, Any]:
    page = "".join(f"<p><b>{n}</b> {escape(line)}</p>\n" for n, line in enumerate(lines * COPIES))
    return {
        "32_callers": await crowd(port, pid, lines),
        "lone_caller": await lone(port, lines[::30], lambda: True),
        "lone_caller_beside_a_document": await beside(port, lines, "a.html", page.encode()),
    }


def word_file(paragraphs: Sequence[str]) -> bytes:
    docx.Document().save(empty := BytesIO())
    runs = '<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>{}</w:t></w:r><w:r><w:t xml:space="preserve"> {}</w:t></w:r></w:p>'
    body = "".join(runs.format(first, rest) for first, _, rest in (escape(x).partition(" ") for x in paragraphs))
    with ZipFile(empty) as old, ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<w:body>", f"<w:body>{body}".encode()))
    return file.getvalue()


def pdf_file(paragraphs: Sequence[str]) -> bytes:
    """With no table of its objects' places, which a reader works out."""
    objects = []
    for start in range(0, len(paragraphs), PARAGRAPHS_A_PAGE):
        rows = [row for each in paragraphs[start : start + PARAGRAPHS_A_PAGE] for row in [*wrap(each, 100), ""]]
        text = "".join(f"<{row.encode('cp1252', 'replace').hex()}> ' " for row in rows)
        stream = f"BT /F 10 Tf 12 TL 60 780 Td {text}ET"
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
    kids = " ".join(f"{n} 0 R" for n in range(4, len(objects) + 3, 2))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    pages = f"<</Type/Pages/Kids[{kids}]/Count {len(objects) // 2}/MediaBox[0 0 595 842]{font}>>"
    numbered = enumerate(["<</Type/Catalog/Pages 2 0 R>>", pages, *objects], 1)
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in numbered)
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def recording(sentences: Sequence[str]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["espeak-ng", "-w", path := Path(folder, "a.wav"), " ".join(sentences)], check=True)
        return path.read_bytes()


async def files(port: int, _: int, lines: list[str]) -> dict[str, Any]:
    """Their paragraphs repeat, and are translated once, so that most of the time goes to reading and writing."""
    made = {"a.docx": word_file(lines[:1000] * 50), "a.pdf": pdf_file(lines[:1000] * 6), "a.wav": recording(lines[:8])}
    return {f"lone_caller_beside_{name}": await beside(port, lines, name, each) for name, each in made.items()}


async def soak(port: int, pid: int, lines: list[str]) -> dict[str, Any]:
    choose, outcomes, megabytes = random.Random(0), Counter(), []
    short = [line for line in lines if len(line) < 90]

    def damaged(request: bytes) -> bytes:
        body = bytearray(request.partition(b"\r\n\r\n")[2])
        body[choose.randrange(len(body))] = choose.randrange(256)
        return post(bytes(body[: choose.choice([None, len(body) // 2])]))

    def file() -> bytes:
        name = choose.choice(["a.txt", "a.html", "a.po", "a.json", "a.srt"])
        paths = [f"/translate_file?target={TARGET}", f"/v2/document?target_lang={TARGET}"]
        return uploading(name, choose.choice(short).encode(), choose.choice(paths))

    kinds: dict[str, tuple[int, Callable[[], bytes]]] = {
        "good": (30, lambda: asking(choose.choice(short), source=choose.choice(["en", "auto"]), links=True)),
        "html": (5, lambda: asking([f"<p><b>{choose.choice(short)}</b>"] * 2, format="html")),
        "deepl": (
            10,
            lambda: post(json.dumps({"text": choose.choice(short), "target_lang": TARGET}).encode(), "/v2/translate"),
        ),
        "file": (5, file),
        "malformed": (20, lambda: damaged(asking(choose.choice(short)))),
        "wrong types": (
            10,
            lambda: asking(choose.choice([None, 5, {}, [[]], "a"]), target=choose.choice([1, "", "xx"])),
        ),
        "oversized": (5, lambda: choose.choice([post(b" " * 5_000_001), asking("a " * 50_001), asking(["a"] * 1001)])),
        "abandoned": (10, lambda: asking(choose.sample(lines, 20))),
        "abandoned half sent": (5, lambda: asking(choose.choice(lines))[:-9]),
    }

    async def one(caller: Caller, kind: str) -> None:
        outcome: Any = "hung"
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                if kind.startswith("abandoned"):
                    await caller.send(kinds[kind][1]())
                    await asyncio.sleep(choose.random() / 10)
                    outcome = caller.leave()
                else:
                    outcome = (await caller.call(kinds[kind][1]()))[0]
        outcomes[f"{kind}: {outcome or 'left'}"] += 1

    for _ in range(10):
        await in_parallel(port, choose.choices(list(kinds), [weight for weight, _ in kinds.values()], k=1000), one)
        megabytes.append(round(psutil.Process(pid).memory_info().rss / 2**20))
    await asyncio.sleep(1)
    metrics = (await Caller(port).call(b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"))[1].decode()
    return {
        "outcomes": dict(sorted(outcomes.items())),
        "server_errors": sum(map(float, re.findall(r'status="5\d\d"} (\S+)', metrics))),
        "left_in_the_queue": float(re.search(r"^heedful_queue_requests (\S+)", metrics, re.MULTILINE)[1]),
        "megabytes_after_each_thousand": megabytes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    parser.add_argument("job", choices=["speed", "files", "soak"])
    arguments = parser.parse_args()
    lines = list(read_lines(arguments.data / "newstest2014.en-de.en"))
    command = [sys.executable, "-m", "heedful", "serve", "--port", "0", "--download", "--from", "en", "--to", TARGET]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            port = next(int(line.rpartition(b":")[2]) for line in server.stderr if b"Listening" in line)
            results = uvloop.run({"speed": speed, "files": files, "soak": soak}[arguments.job](port, server.pid, lines))
        finally:
            server.kill()
    print(json.dumps(results))
    save(f"serving_{arguments.job}", {"machine": machine("heedful", "fastapi", "uvicorn", "uvloop")} | results)


if __name__ == "__main__":
    main()
