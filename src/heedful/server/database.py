"""The SQLite file under --data. It is made when something is first stored, and several servers may share it."""

import hashlib
import logging
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.core.files import data_folder
from heedful.server.settings import Refusal

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
FILE_NAME = "glossaries.sqlite"
TABLES = [
    "CREATE TABLE salt (salt BLOB NOT NULL)",
    "CREATE TABLE glossaries (id TEXT PRIMARY KEY, owner BLOB NOT NULL, name TEXT NOT NULL, made TEXT NOT NULL)",
    "CREATE INDEX by_owner ON glossaries (owner)",
    # A changed dictionary is a new row, under a number that is never used again.
    """CREATE TABLE dictionaries (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        glossary TEXT NOT NULL REFERENCES glossaries ON DELETE CASCADE,
        source TEXT NOT NULL, target TEXT NOT NULL,
        count INTEGER NOT NULL, size INTEGER NOT NULL, entries TEXT NOT NULL,
        UNIQUE (glossary, source, target))""",
]


class Database:
    """One thread at a time may use it."""

    def __init__(self, folder: Path | None) -> None:
        """A folder that the operator named is tried at once. The default one may never be needed, or writable."""
        self._path = (folder or data_folder() / "server") / FILE_NAME
        self._connection: sqlite3.Connection | None = None
        self._salt = b""
        if folder or self.exists:
            try:
                self._connection = self._open()
            except (OSError, sqlite3.Error) as error:
                reason = getattr(error, "strerror", error)
                raise HeedfulError(f"{self._path}: {reason}. Repair it, or choose another folder with --data") from None

    @property
    def exists(self) -> bool:
        try:
            return self._connection is not None or self._path.exists()
        except PermissionError:
            return False

    def fingerprint(self, key: str) -> bytes:
        """What stands for a key in the file. Ask inside a transaction."""
        return _hashed(key, self._salt)

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        """When it ends, what was written is on the disk."""
        try:
            connection = self._connection = self._connection or self._open()
            with connection:
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
        except (OSError, sqlite3.Error) as error:
            log.warning("warning: %s: %s. Check the folder, or choose another with --data", self._path, error)
            raise Refusal(503, "The server's glossaries cannot be read or written. Its log says why") from None

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(0o600)
        connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        for setting in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise HeedfulError(f"{self._path} has format version {version}, from a newer Heedful. Upgrade")
            if not version:
                for table in TABLES:
                    connection.execute(table)
                connection.execute("INSERT INTO salt VALUES (?)", [secrets.token_bytes(16)])
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            (self._salt,) = connection.execute("SELECT salt FROM salt").fetchone()
        return connection


@lru_cache(1024)
def _hashed(key: str, salt: bytes) -> bytes:
    """Slowly, since people choose keys that can be guessed."""
    return hashlib.scrypt(key.encode(), salt=salt, n=2**14, r=8, p=1, dklen=32)
