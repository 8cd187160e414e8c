"""A memory's file, or folder of files, as an index that is kept in the cache until any of them changes."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from heedful.core.errors import HeedfulError
from heedful.core.files import cache_folder, extension_of, is_pipe
from heedful.core.languages import english_name, plain
from heedful.formats.corpora.pairs import Languages, NoSuchPair
from heedful.formats.registry import CORPUS_MODULES
from heedful.text.bitext import Unit
from heedful.translation.memory.building import Builder
from heedful.translation.memory.index import Index, with_notes
from heedful.translation.memory.stored import Arrays, cached

log = logging.getLogger(__name__)

SLOW = 5_000_000  # bytes of files, which take seconds to index
SAMPLE = 200  # entries that the languages of a file are checked by
MOST_CACHED = 64  # files in the cache. The oldest go
ONLY_BY_NAME = {".txt", ".json", ".ts"}  # in a folder, these are more often something else
UNLABELLED = {"corpora.table", "corpora.json_lines"}  # these need not name their languages


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith(".")]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(
        each for each in found if extension_of(each) in CORPUS_MODULES.keys() - ONLY_BY_NAME and each.is_file()
    )


def stamp_of(path: Path) -> list[Any]:
    """It changes when the memory does. A pipe is read once, so its stamp never does."""
    if is_pipe(path):
        return []
    try:
        found = [(str(each), each.stat()) for each in files_in(path)]
    except OSError as error:
        raise HeedfulError(f"{error.filename}: {error.strerror}. Check the name of the memory") from None
    return [(name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in found]


def open_index(path: Path, languages: Languages, stamp: list[Any]) -> Index:
    if not stamp:
        return Index(_built(path, languages, stamp))
    name = xxh3_64_hexdigest(b"\0".join([bytes(path.resolve()), *(plain(code).encode() for code in languages)]))
    file = cache_folder() / "memory" / f"{name}.index"

    def build() -> Arrays:
        make_room(file.parent)
        return _built(path, languages, stamp)

    return Index(cached(file, stamp, build), (file, stamp))


def make_room(folder: Path) -> None:
    with suppress(OSError):
        files = sorted([*folder.glob("*.index"), *folder.glob("*.states")], key=lambda each: each.stat().st_mtime)
        for each in files[:-MOST_CACHED]:
            each.unlink()


def _built(path: Path, languages: Languages, stamp: Sequence[Any]) -> Arrays:
    if sum(size for _, size, *_ in stamp) > SLOW:
        log.info("Indexing the memory %s. That is done once.", path)
    builder, files, complaint = Builder(languages), files_in(path), ""
    for place, file in enumerate(files):
        try:
            builder.add(_checked_units(file, languages), place)
        except NoSuchPair as error:
            complaint = str(error)
    if not files:
        complaint = (
            f"{path} holds no memory. Its files must be {', '.join(sorted(CORPUS_MODULES.keys() - ONLY_BY_NAME))}"
        )
    elif complaint and path not in files:
        complaint = f"no file in {path} has a pair of {languages.source} and {languages.target}. Check --from and --to"
    return with_notes(builder.finish(), list(map(str, files)), "" if len(builder) else complaint)


def _checked_units(file: Path, languages: Languages) -> Iterator[Unit]:
    """Two bare columns would otherwise answer for any pair of languages."""
    from heedful.formats.corpora.corpus import read_units
    from heedful.text.detection import other_language

    units = read_units(file, languages)
    sample = list(islice(units, SAMPLE))
    if CORPUS_MODULES[extension_of(file)] in UNLABELLED:
        for side, language in enumerate(languages):
            if language and (found := other_language("\n".join(unit[side] for unit in sample), language)):
                seen = f"its {('sources', 'translations')[side]} seem to be {english_name(found)}"
                raise NoSuchPair(f"{file}: {seen}, not {english_name(language)}. Check --from and --to")
    return chain(sample, units)
