"""Mozilla's list of the models in Firefox. Nothing in it is trusted."""

import json
import os
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from heedful.checkpoints.sources.directions import CODE, Direction
from heedful.checkpoints.sources.network import REST, DownloadError, Outage, fetch, is_offline, within
from heedful.core.errors import HeedfulError, UsageError

MOZILLA = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/db/models.json"
LICENCE = "MPL-2.0"

BRIEF_WAIT, LONG_WAIT = 2.5, 30  # seconds, with and without another model to fall back on
FRESH_FOR = 3600  # seconds
LARGEST_LIST, LARGEST_MODEL = 32 << 20, 1 << 30  # bytes

# The better first. An entry of any other status is an experiment.
STATUS_RANKS = {"Release": 0, "Release Desktop": 0, "Release Android": 1}
ARCHITECTURE_RANKS = {"base": 0, "base-memory": 1, "tiny": 2}
OUR_CODES = {"zh": "zh-Hans", "zh-hans": "zh-Hans", "zh-hant": "zh-Hant"}


class RegistryError(HeedfulError):
    """It is out of reach, or what it sent is no list of models."""


class Entry(NamedTuple):
    direction: Direction
    architecture: str
    status: str
    size: int  # of the model's file, unzipped, as is the hash
    sha256: str
    urls: Mapping[str, str]  # by the registry's names for the files

    @property
    def rank(self) -> tuple[int, int]:
        return STATUS_RANKS[self.status], ARCHITECTURE_RANKS.get(self.architecture, len(ARCHITECTURE_RANKS))


Entries = Mapping[Direction, Entry]

_asking = threading.Lock()
_answers: dict[str, tuple[float, Entries | str]] = {}  # for a URL: until when, and the entries or why there are none


def why_unused() -> str:
    """The setting that turns the registry off, if one does."""
    if is_offline():
        return "HEEDFUL_OFFLINE is set"
    return "HEEDFUL_REGISTRY is none" if _setting().lower() == "none" else ""


def _setting() -> str:
    return os.environ.get("HEEDFUL_REGISTRY", "").strip() or MOZILLA


def _url() -> str:
    if not re.match(r"https?://", url := _setting(), re.IGNORECASE):
        raise UsageError(f"HEEDFUL_REGISTRY is {url!r}. Set it to the http or https URL of a models.json, or to none")
    return url


def entries_if_at_hand() -> Entries:
    """For one who can do without: the wait is brief, and is not repeated soon after a failure."""
    if why_unused():
        return {}
    url = _url()
    with _asking:
        answer = _remembered(url)
        if answer is None:
            answer = Outage(url).recent_reason() or _ask(url, BRIEF_WAIT)
    if isinstance(answer, str):
        raise RegistryError(f"the registry is out of reach ({answer})")
    return answer


def entries() -> Entries:
    """For one who has asked for a Firefox model by name."""
    cure = "or copy the folder of models from another machine"
    if reason := why_unused():
        raise RegistryError(f"no Firefox model can be downloaded, because {reason}. Unset it, {cure}")
    answer = _remembered(url := _url())
    if answer is None or isinstance(answer, str):
        answer = _ask(url, LONG_WAIT)
    if isinstance(answer, str):
        raise RegistryError(f"the registry is out of reach ({answer}). Check the network and HEEDFUL_REGISTRY, {cure}")
    return answer


def _remembered(url: str) -> Entries | str | None:
    until, answer = _answers.get(url, (0, ""))
    return answer if time.monotonic() < until else None


def _ask(url: str, seconds: float) -> Entries | str:
    def read() -> Entries:
        return read_entries(b"".join(fetch(url, limit=LARGEST_LIST, silence=LONG_WAIT)), url)

    try:
        found = within(seconds, read)
    except DownloadError as error:
        Outage(url).record(str(error))
        _answers[url] = time.monotonic() + REST, str(error)
        return str(error)
    Outage(url).clear()
    _answers[url] = time.monotonic() + FRESH_FOR, found
    return found


def read_entries(content: bytes, url: str) -> Entries:
    """The best released model for each direction. A faulty entry costs only itself."""
    try:
        listing = json.loads(content)
        base = urljoin(url, listing["baseUrl"]).rstrip("/")
        records = [record for group in listing["models"].values() if isinstance(group, list) for record in group]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise DownloadError("what it sent is not a list of models") from None
    if urlsplit(base).scheme not in ("https", urlsplit(url).scheme):
        raise DownloadError("its baseUrl is not an https address")
    usable = []
    for record in records:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            usable.append(_read_entry(record, base))
    best: dict[Direction, Entry] = {}
    for entry in sorted(usable, key=lambda entry: entry.rank):
        best.setdefault(entry.direction, entry)
    return best


def _read_entry(record: dict[str, Any], base: str) -> Entry:
    files = {role: file for role, file in record["files"].items() if file}
    vocabularies = ["srcVocab", "trgVocab"] if "srcVocab" in files and "trgVocab" in files else ["vocab"]
    roles = ["model", *vocabularies, *files.keys() & {"lexicalShortlist"}]
    size = files["model"]["uncompressedSize"]
    if record["releaseStatus"] not in STATUS_RANKS or not isinstance(size, int) or not 0 < size <= LARGEST_MODEL:
        raise ValueError
    return Entry(
        direction=Direction(_our_code(record["sourceLanguage"]), _our_code(record["targetLanguage"])),
        architecture=_matching(r"[\w.-]{1,40}", record["architecture"]),
        status=record["releaseStatus"],
        size=size,
        sha256=_matching(r"[0-9a-f]{64}", files["model"]["uncompressedHash"].lower()),
        urls={role: _under(base, files[role]["path"]) for role in roles},
    )


def _matching(pattern: str, text: str) -> str:
    if not re.fullmatch(pattern, text, re.ASCII):
        raise ValueError
    return text


def _our_code(code: str) -> str:
    """It becomes part of a folder's name."""
    code = _matching(CODE, code).replace("_", "-")
    return OUR_CODES.get(code.lower(), code)


def _under(base: str, path: str) -> str:
    if "\\" in path or {"", ".", ".."} & set(path.split("/")):
        raise ValueError
    return f"{base}/{quote(path)}"
