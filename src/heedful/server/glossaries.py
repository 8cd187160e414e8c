"""Stored glossaries. Each belongs to the key that made it, and to any other key it does not exist."""

import asyncio
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import NamedTuple, TypeVar

from heedful.core.languages import base_language, check_code
from heedful.core.threads import thread_pool
from heedful.server.database import Database
from heedful.server.entries import MOST_ENTRIES, as_table, from_table
from heedful.server.settings import Refusal
from heedful.text.glossary import Glossary

T = TypeVar("T")

MOST_GLOSSARIES = 1000  # for a key, as with DeepL
MOST_BYTES = 100_000_000  # for a key
MOST_BYTES_IN_ALL = 2_000_000_000  # without keys of the server's own, callers can make up any number
ROW_SIZE = 4000  # bytes that a glossary or a dictionary is taken to need beyond its entries
MOST_COMPILED = 200_000  # entries that are kept ready for use
OVER_QUOTA = 456  # DeepL's status, which its clients do not retry


class Languages(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source} to {self.target}"


def languages_of(source: str, target: str) -> Languages:
    """A dictionary serves every variety of its languages."""
    return Languages(base_language(check_code(source)), base_language(check_code(target)))


class Dictionary(NamedTuple):
    languages: Languages
    entries: Mapping[str, str]


class Listing(NamedTuple):
    id: str
    name: str
    made: str
    counts: dict[Languages, int]


class Glossaries:
    """Its work is done on a thread of its own: give it to `run`."""

    def __init__(self, database: Database) -> None:
        self._database, self._thread = database, thread_pool("glossaries", 1)
        self._compiled: dict[tuple[int, ...], tuple[Glossary, int]] = {}  # the last to be used comes last

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def create(self, key: str, name: str, dictionaries: Sequence[Dictionary]) -> Listing:
        id, made = str(uuid.uuid4()), datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        with self._database.transaction(writes=True) as sql:
            owner = self._database.fingerprint(key)
            sql.execute("INSERT INTO glossaries VALUES (?, ?, ?, ?)", [id, owner, name, made])
            self._store(sql, key, id, dictionaries)
        return self.listings(key, id)[0]

    def listings(self, key: str, id: str | None = None) -> list[Listing]:
        """All of the key's, oldest first, or the one."""
        found: dict[str, Listing] = {}
        if self._database.exists:
            with self._database.transaction() as sql:
                query = """SELECT id, name, made, source, target, count FROM glossaries
                    LEFT JOIN dictionaries ON glossary = id WHERE owner = ? AND id = coalesce(?, id)
                    ORDER BY glossaries.rowid, source, target"""
                for own_id, name, made, source, target, count in sql.execute(
                    query, [self._database.fingerprint(key), id]
                ):
                    listing = found.setdefault(own_id, Listing(own_id, name, made, {}))
                    if count:
                        listing.counts[Languages(source, target)] = count
        if id is not None and not found:
            raise _unknown()
        return list(found.values())

    def table(self, key: str, id: str, languages: Languages) -> str:
        with self._owned(key, [id]) as sql:
            return _table(sql, _number(sql, id, languages, missing=404))

    def merge(self, key: str, id: str, name: str | None, dictionaries: Sequence[Dictionary]) -> Listing:
        with self._owned(key, [id], writes=True) as sql:
            sql.execute("UPDATE glossaries SET name = coalesce(?, name) WHERE id = ?", [name, id])
            merged = []
            for languages, entries in dictionaries:
                before = sql.execute(f"SELECT entries {_ONE}", [id, *languages]).fetchone()
                merged.append(Dictionary(languages, {**from_table(*before), **entries} if before else entries))
            self._store(sql, key, id, merged)
        return self.listings(key, id)[0]

    def replace(self, key: str, id: str, dictionary: Dictionary) -> int:
        with self._owned(key, [id], writes=True) as sql:
            self._store(sql, key, id, [dictionary])
        return len(dictionary.entries)

    def delete_dictionary(self, key: str, id: str, languages: Languages) -> None:
        with self._owned(key, [id], writes=True) as sql:
            sql.execute("DELETE FROM dictionaries WHERE number = ?", [_number(sql, id, languages, missing=404)])

    def delete(self, key: str, id: str) -> None:
        with self._owned(key, [id], writes=True) as sql:
            sql.execute("DELETE FROM glossaries WHERE id = ?", [id])

    def terms(self, key: str, ids: Sequence[str], source: str, target: str, own: Mapping[str, str]) -> Glossary:
        """The request's `own` terms win, and then the first glossary's."""
        with self._owned(key, ids) as sql:
            numbers = tuple(_number(sql, id, languages_of(source, target), missing=400) for id in ids)
            if not own and numbers in self._compiled:
                self._compiled[numbers] = self._compiled.pop(numbers)
                return self._compiled[numbers][0]
            entries = _first_wins([own, *(from_table(_table(sql, number)) for number in numbers)])
        glossary = Glossary(entries)
        if not own:
            while self._compiled and len(entries) + sum(size for _, size in self._compiled.values()) > MOST_COMPILED:
                del self._compiled[next(iter(self._compiled))]
            self._compiled[numbers] = glossary, len(entries)
        return glossary

    @contextmanager
    def _owned(self, key: str, ids: Sequence[str], *, writes: bool = False) -> Iterator[Connection]:
        if not self._database.exists:
            raise _unknown()
        with self._database.transaction(writes=writes) as sql:
            owner, query = self._database.fingerprint(key), "SELECT 1 FROM glossaries WHERE id = ? AND owner = ?"
            if not all(sql.execute(query, [id, owner]).fetchone() for id in ids):
                raise _unknown()
            yield sql

    def _store(self, sql: Connection, key: str, id: str, dictionaries: Sequence[Dictionary]) -> None:
        if len({languages for languages, _ in dictionaries}) < len(dictionaries):
            raise Refusal(400, "Invalid request: two dictionaries are for the same languages. Join them")
        for languages, entries in dictionaries:
            if len(entries) > MOST_ENTRIES:
                raise Refusal(400, f"The dictionary for {languages} would have more than {MOST_ENTRIES:,} entries")
            table = as_table(entries)
            row = [id, *languages, len(entries), len(table.encode()), table]
            sql.execute("INSERT OR REPLACE INTO dictionaries VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        _check_quota(sql, self._database.fingerprint(key))


_ONE = "FROM dictionaries WHERE glossary = ? AND source = ? AND target = ?"


def _unknown() -> Refusal:
    return Refusal(404, "This key has no such glossary")


def _number(sql: Connection, id: str, languages: Languages, missing: int) -> int:
    if row := sql.execute(f"SELECT number {_ONE}", [id, *languages]).fetchone():
        return row[0]
    raise Refusal(missing, f"The glossary has no dictionary for {languages}")


def _table(sql: Connection, number: int) -> str:
    return sql.execute("SELECT entries FROM dictionaries WHERE number = ?", [number]).fetchone()[0]


def _first_wins(tables: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """In any case of the letters, since terms are found so."""
    entries: dict[str, str] = {}
    for table in tables:
        taken = set(map(str.casefold, entries))
        entries |= {term: translation for term, translation in table.items() if term.casefold() not in taken}
    return entries


def _check_quota(sql: Connection, owner: bytes) -> None:
    query = "SELECT count(DISTINCT id), total(size + ?) FROM glossaries LEFT JOIN dictionaries ON glossary = id"
    count, size = sql.execute(f"{query} WHERE owner = ?", [ROW_SIZE, owner]).fetchone()
    if count > MOST_GLOSSARIES or size > MOST_BYTES:
        most = f"{MOST_GLOSSARIES:,} glossaries, of {MOST_BYTES:,} bytes in all"
        raise Refusal(OVER_QUOTA, f"A key may have {most}. Delete some")
    pages, free, page = (
        sql.execute(f"PRAGMA {x}").fetchone()[0] for x in ("page_count", "freelist_count", "page_size")
    )
    if (pages - free) * page > MOST_BYTES_IN_ALL:
        raise Refusal(OVER_QUOTA, f"The server's glossaries may have {MOST_BYTES_IN_ALL:,} bytes in all. Delete some")
