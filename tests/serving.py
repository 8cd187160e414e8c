"""A real server on loopback."""

import os
import re
import socket
import subprocess
import time

import httpx
from helpers import HEEDFUL, SENTENCES

LONG = [f"{n}. {SENTENCES[n % 10]} {SENTENCES[5]}" for n in range(600)]  # no two alike, so each is translated


class Server:
    def __init__(self, *arguments, env=None):
        command = [*HEEDFUL, "serve", "--port", "0", *map(str, arguments)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {}))
        self.log = ""
        while not (found := re.search(r"http://127\.0\.0\.1:(\d+)", self.log)):
            line = self.process.stderr.readline()
            assert line, self.log
            self.log += line
        self.url, self.port = found[0], int(found[1])
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.get, self.post = self.client.get, self.client.post

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def client_of(self, key):
        import deepl

        return deepl.DeepLClient(key, server_url=self.url, send_platform_info=False)

    def translate(self, q, **fields):
        return self.post("/translate", json={"q": q, "source": "en", "target": "de"} | fields)

    def deepl(self, text, **fields):
        return self.post("/v2/translate", json={"text": [text], "source_lang": "EN", "target_lang": "DE"} | fields)

    def upload(self, name, content, **fields):
        form = {"source": "en", "target": "de"} | fields
        return self.post("/translate_file", data=form, files={"file": (name, content)})

    def begin(self, body, length=None):
        """A connection whose reply nobody reads."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        connection.sendall(b"POST /translate HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % (length or len(body)))
        time.sleep(0.05)  # so that the server is waiting for it, and takes it in one piece
        connection.sendall(body)
        return connection

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.get("/metrics").text, re.MULTILINE)
        return float(found[1]) if found else 0

    def wait_for(self, name, holds):
        deadline = time.monotonic() + 60
        while not holds(self.metric(name)):
            assert time.monotonic() < deadline, name
            time.sleep(0.02)
