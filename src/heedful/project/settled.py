"""Remembers, in the user's cache, which files needed nothing. Then a run need only hash them."""

import json
from contextlib import suppress
from importlib.metadata import version

from heedful.core.files import cache_folder
from heedful.project.config import Config
from heedful.project.lock import digest
from heedful.project.report import Finding, Outcome, Tally
from heedful.project.saved import write_file
from heedful.project.targets import Target


class Settled:
    def __init__(self, config: Config) -> None:
        self._path = cache_folder() / "sync" / f"{digest(ascii(config.path.resolve()))}.json"
        self._setting = f"{version('heedful')} {config.source}"
        self._old: dict[str, Tally] = {}
        self._new: dict[str, Tally] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):  # it is only a cache
            stored = json.loads(self._path.read_bytes()).items()
            self._old = {name: Tally(0, kept, 0, [Finding(*each) for each in found]) for name, (kept, found) in stored}

    def fingerprint(self, target: Target, source: bytes, content: bytes | None, sections: list[str]) -> str:
        files = digest(source), content is not None and digest(content), list(map(digest, sections))
        return digest(ascii([self._setting, target.name, target.source, target.language, target.skip, files]))

    def get(self, fingerprint: str) -> Tally | None:
        if tally := self._old.get(fingerprint):
            self._new[fingerprint] = tally
        return tally

    def add(self, fingerprint: str, outcome: Outcome) -> None:
        standing = [each._replace(old_wording="") for each in outcome.standing]
        self._new[fingerprint] = Tally(0, outcome.tally.translated + outcome.tally.kept, 0, standing)

    def write(self) -> None:
        if self._new.keys() - self._old.keys():
            stored = {name: (tally.kept, tally.findings) for name, tally in self._new.items()}
            with suppress(OSError):
                write_file(self._path, json.dumps(stored).encode())
