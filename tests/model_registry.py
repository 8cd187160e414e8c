"""A registry in Mozilla's layout, on loopback. Any path can be made to misbehave."""

import gzip
import hashlib
import http.server
import json
import threading
import uuid
from contextlib import suppress

ROLES = {"model": "model", "vocab": "vocab", "srcvocab": "srcVocab", "trgvocab": "trgVocab", "lex": "lexicalShortlist"}


class Registry(http.server.ThreadingHTTPServer):
    """`faults` gives a path's next answers: a status, "cut", "short", "silent", "trickle", "held" or "encoded"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.list_path = f"{uuid.uuid4().hex}/models.json"  # Heedful remembers a URL, and ports are used again
        self.url = f"{self.address}/{self.list_path}"
        self.listing = {"generated": "2026-01-01", "baseUrl": self.address, "models": {}}
        self.files, self.faults, self.requests = {}, {}, []
        self.holding, self.released = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.released.set()
        self.shutdown()
        self.server_close()

    def add(self, source, target, folder, *, architecture="tiny", status="Release", zipped=True):
        """Offers a folder of Mozilla's files, and returns the entry, which may be changed."""
        entries, files = self.listing["models"].setdefault(f"{source}-{target}", []), {}
        for file in folder.iterdir():
            if role := ROLES.get(file.name.partition(".")[0]):
                content, path = file.read_bytes(), f"models/{source}-{target}/{len(entries)}/{file.name}.gz"
                self.files[path] = gzip.compress(content, 1) if zipped else content
                files[role] = {"path": path}
                if role == "model":
                    digest = hashlib.sha256(content).hexdigest()
                    files[role] |= {"uncompressedSize": len(content), "uncompressedHash": digest}
        languages = {"sourceLanguage": source, "targetLanguage": target}
        entries.append({"architecture": architecture, "releaseStatus": status, **languages, "files": files})
        return entries[-1]


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        registry, path = self.server, self.path.lstrip("/")
        registry.requests.append(path)
        fault = registry.faults[path].pop(0) if registry.faults.get(path) else None
        content = ({registry.list_path: json.dumps(registry.listing).encode()} | registry.files).get(path)
        with suppress(ConnectionError):
            if fault == "silent":
                registry.released.wait(60)
            elif content is None or isinstance(fault, int):
                self.send_error(fault or 404)
            else:
                self._send(content, fault)

    do_HEAD = do_GET

    def _send(self, content, fault):
        half = len(content) // 2
        self.send_response(200)
        self.send_header("Content-Length", half if fault == "short" else len(content))
        if fault == "encoded":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        if self.command == "HEAD":
            return
        while fault == "trickle" and content and not self.server.released.wait(0.2):
            self.wfile.write(content[:1])
            content = content[1:]
        self.wfile.write(content[:half])
        if fault == "held":
            self.server.holding.set()
            self.server.released.wait(60)
        if fault not in ("cut", "short"):
            self.wfile.write(content[half:])

    def log_message(self, *arguments):
        pass
