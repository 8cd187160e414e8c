"""What one translator keeps between calls: its open indexes, and the entries that it was given to remember."""

import logging
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import base_language, check_code, is_same, plain
from heedful.formats.corpora.pairs import Languages
from heedful.text.bitext import Unit
from heedful.translation.memory.files import open_index, stamp_of
from heedful.translation.memory.index import Index
from heedful.translation.memory.memory import Memory
from heedful.translation.options import AUTO

log = logging.getLogger(__name__)

MOST_OPEN = 256  # indexes of files


@dataclass(frozen=True, eq=False)
class Pairs:
    """Entries that were given in Python, with their languages as far as anybody said."""

    units: Sequence[Unit]
    languages: Languages
    _indexes: dict[tuple[str, ...], Index] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pairs, (self.units, self.languages)

    def serve(self, languages: Languages) -> bool:
        sides = zip(self.languages, languages, strict=True)
        return all(not (own and asked) or is_same(own, asked) for own, asked in sides)

    def index(self, languages: Languages) -> Index:
        if (name := tuple(map(base_language, languages))) not in self._indexes:
            self._indexes[name] = Index.of(self.units, languages)
        return self._indexes[name]


def _pairs(entries: Iterable[Any], chosen: Mapping[str, Any]) -> Pairs:
    units = []
    for entry in entries.items() if isinstance(entries, Mapping) else entries:
        is_sequence = isinstance(entry, Sequence) and not isinstance(entry, str | bytes)
        if not (is_sequence and len(entry) in (2, 3) and all(isinstance(text, str) for text in entry)):
            raise UsageError(f"a memory's entry is (text, translation) or (text, translation, key), not {entry!r:.80}")
        units.append(Unit(*entry))
    codes = (chosen.get(side, AUTO) for side in ("source", "target"))
    return Pairs(units, Languages(*("" if code == AUTO else check_code(code) for code in codes)))


class Holdings:
    """Any thread may use it. A pickle has the remembered entries, and opens its indexes anew."""

    def __init__(self, remembered: Sequence[Pairs] = (), insists: bool = True) -> None:
        self.remembered = remembered  # oldest first
        self.insists = insists  # that some file has the pair of languages that a call asks for
        self._opened: dict[tuple[Path | str, ...], tuple[Any, Index]] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Holdings, (self.remembered, self.insists)

    def sorted_out(self, chosen: Mapping[str, Any]) -> list[Path | Pairs]:
        """The `memory` option's paths, and its pairs as one more memory. It may be given its own result."""
        memory = chosen.get("memory", [])
        if not isinstance(memory, Iterable | os.PathLike):
            raise UsageError("memory must be a path, or a list of paths or of pairs: [(text, translation)]")
        if isinstance(memory, str | os.PathLike | Mapping):
            memory = memory.items() if isinstance(memory, Mapping) else [memory]
        whole, entries = list[Path | Pairs](), []
        for each in memory:
            if isinstance(each, str | os.PathLike | Pairs):
                whole.append(each if isinstance(each, Pairs) else Path(each))
            else:
                entries.append(each)
        for path in (each for each in whole if isinstance(each, Path) and not each.exists()):
            stamp_of(path)  # which says what is wrong
        return [*whole, _pairs(entries, chosen)] if entries else whole

    def remember(self, entries: Iterable[Any], chosen: Mapping[str, Any]) -> None:
        """Lists of like size are joined, so there are few of them, and no entry is indexed often."""
        pairs = _pairs(entries, chosen)
        with self._lock:
            lists = [*self.remembered]
            for older in [each for each in lists if each.languages == pairs.languages][::-1]:
                if len(older.units) > 2 * len(pairs.units):
                    break
                lists.remove(older)
                pairs = Pairs([*older.units, *pairs.units], pairs.languages)
            self.remembered = [*lists, pairs]

    def of(self, chosen: Mapping[str, Any]) -> "Memories":
        return Memories(self, [*self.sorted_out(chosen), *self.remembered])

    def opened(self, path: Path, languages: Languages) -> Index | None:
        """If it is open, and its files have not changed."""
        stamp, index = self._opened.get((path, *map(plain, languages)), (None, None))
        return index if stamp == stamp_of(path) else None

    def open(self, path: Path, languages: Languages) -> Index:
        index = open_index(path, languages, stamp := stamp_of(path))
        with self._lock:
            self._opened[path, *map(plain, languages)] = stamp, index
            if len(self._opened) > MOST_OPEN:
                del self._opened[next(iter(self._opened))]
        return index


class Memories(NamedTuple):
    """Those of one call, for whichever languages it turns out to have."""

    holdings: Holdings
    given: Sequence[Path | Pairs]

    def are_open(self, source: str, target: str) -> bool:
        paths = (each for each in self.given if isinstance(each, Path))
        return all(self.holdings.opened(path, Languages(source, target)) is not None for path in paths)

    def open(self, source: str, target: str, *, insists: bool) -> Memory | None:
        languages, indexes, news = Languages(source, target), list[Index](), list[str]()
        for each in self.given:
            if isinstance(each, Pairs):
                indexes += [each.index(languages)] if each.serve(languages) else []
                continue
            if (index := self.holdings.opened(each, languages)) is None:
                news.append((index := self.holdings.open(each, languages)).complaint)
            indexes.append(index)
        complaints = [index.complaint for index in indexes if index.complaint]
        if insists and self.holdings.insists and complaints and not any(indexes):
            raise HeedfulError(complaints[0])
        for complaint in filter(None, news) if not any(indexes) else ():
            log.warning("warning: no memory from %s to %s: %s", source, target, complaint)
        return Memory(list(filter(None, indexes)), languages) if any(indexes) else None
