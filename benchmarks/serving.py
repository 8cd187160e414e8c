"""The server under load, on loopback. The callers share its cores. Run nothing else meanwhile."""

import argparse
import asyncio
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from common import WMT_HELP, machine, save

from heedful import Translator
from heedful.formats.lines import read_lines

CALLERS = 32
PATIENCE = 60  # seconds, after which a request counts as hung


def post(body: bytes, path: str = "/translate", kind: str = "application/json") -> bytes:
    return (
        f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        + body
    )


def asking(q: Any, **fields: Any) -> bytes:
    return post(json.dumps({"q": q, "source": "en", "target": "de"} | fields).encode())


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


async def speed(port: int, _: int, lines: list[str]) -> dict[str, Any]:
    translator, many, few = Translator.load(target="de"), lines[::4], lines[1::20]
    translator.translate(many[:40])
    await in_parallel(port, many[:40], Caller.timed)
    shares, crowded = [], []
    for _ in range(3):
        start = time.perf_counter()
        expected = [result.text for result in translator.stream(many)]  # the command line, less its start-up
        middle = time.perf_counter()
        seconds, texts = zip(*await in_parallel(port, many, Caller.timed), strict=True)
        shares.append(round((middle - start) / (time.perf_counter() - middle), 3))
        crowded += seconds
        if list(texts) != expected:
            raise SystemExit("The server's translations differ from the library's.")

    caller, own, served = Caller(port), [], []
    for line in few:  # in turns. The pauses let the other side's threads fall asleep
        await asyncio.sleep(0.005)
        start = time.perf_counter()
        translator.translate([line])
        own.append(time.perf_counter() - start)
        await asyncio.sleep(0.005)
        served.append((await caller.timed(line))[0])

    document = Caller(port)
    text = "\n".join(f"{n} {line}" for n in range(4) for line in lines)
    form = f'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n{text}\r\n--b--\r\n'
    long = asyncio.create_task(
        document.call(post(form.encode(), "/translate_file?source=en&target=de", "multipart/form-data; boundary=b"))
    )
    await asyncio.sleep(2)
    beside = [(await caller.timed(line))[0] for line in few]
    crowded_beside = [seconds for seconds, _ in await in_parallel(port, many, Caller.timed)]
    if long.done():
        raise SystemExit("The document ended too soon.")
    long.cancel()
    document.leave()
    return {
        "32_callers": {"share_of_batch_throughput": statistics.median(shares), "rounds": shares} | percentiles(crowded),
        "in_process": percentiles(own),
        "lone_caller": {"time_ratio": round(sum(served) / sum(own), 3)} | percentiles(served),
        "lone_caller_beside_a_document": percentiles(beside),
        "32_callers_beside_a_document": percentiles(crowded_beside),
        "document_characters": len(text),
    }


async def soak(port: int, pid: int, lines: list[str]) -> dict[str, Any]:
    choose, outcomes, megabytes = random.Random(0), Counter(), []
    short = [line for line in lines if len(line) < 90]

    def damaged(request: bytes) -> bytes:
        body = bytearray(request.partition(b"\r\n\r\n")[2])
        body[choose.randrange(len(body))] = choose.randrange(256)
        return post(bytes(body[: choose.choice([None, len(body) // 2])]))

    def file() -> bytes:
        name = choose.choice(["a.txt", "a.html", "a.po", "a.json", "a.srt"])
        form = f'--b\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n{choose.choice(short)}'
        return post(f"{form}\r\n--b--\r\n".encode(), "/translate_file?target=de", "multipart/form-data; boundary=b")

    kinds: dict[str, tuple[int, Callable[[], bytes]]] = {
        "good": (30, lambda: asking(choose.choice(short), source=choose.choice(["en", "auto"]), links=True)),
        "html": (5, lambda: asking([f"<p><b>{choose.choice(short)}</b>"] * 2, format="html", target="fr")),
        "deepl": (
            10,
            lambda: post(json.dumps({"text": choose.choice(short), "target_lang": "RO"}).encode(), "/v2/translate"),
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
    parser.add_argument("job", choices=["speed", "soak"])
    arguments = parser.parse_args()
    lines = list(read_lines(arguments.data / "newstest2014.en-de.en"))
    with subprocess.Popen([sys.executable, "-m", "heedful", "serve", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            port = next(int(line.rpartition(b":")[2]) for line in server.stderr if b"Listening" in line)
            results = asyncio.run({"speed": speed, "soak": soak}[arguments.job](port, server.pid, lines))
        finally:
            server.kill()
    print(json.dumps(results))
    save(f"serving_{arguments.job}", {"machine": machine("heedful", "fastapi", "uvicorn")} | results)


if __name__ == "__main__":
    main()
