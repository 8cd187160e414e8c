"""The lock's rows for one file, in the order of its source."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from heedful.project.changes import Frames
from heedful.project.composing import Composed
from heedful.project.decisions import Decision
from heedful.project.lock import ADDED, FRAME, MARKUP, NONE, Record, Row
from heedful.project.reading import Reading


def rows_of(source: Reading, keys: Sequence[str], decisions: Sequence[Decision], composed: Composed) -> Iterator[Row]:
    result, places, before = composed.result, composed.places, defaultdict[int, list[Row]](list)
    if not result.page and not places:  # its pieces are not its source's, so only the whole is known
        return _with_unique_keys(row._replace(key=f"~{row.source}") for _, row in composed.frames)
    owners, following = {place: index for index, place in places.items()}, 0
    for place, text in enumerate(result.hashes) if not result.format.is_catalogue else ():
        if place in owners:
            following = max(following, owners[place] + 1)
        else:
            before[following].append(Row(text, ADDED, NONE, text))
    for index, row in composed.frames:
        before[index].append(row._replace(key=f"~{row.source}"))
    rows = []
    for index, (key, each) in enumerate(zip(keys, decisions, strict=True)):
        written = result.hashes[places[index]] if index in places else NONE
        rows += [*before.get(index, ()), Row(key, each.state, source.hashes[index], written, each.review)]
    return _with_unique_keys([*rows, *before[len(decisions)]])


def _with_unique_keys(rows: Iterable[Row]) -> Iterator[Row]:
    uses = Counter[str]()
    for row in rows:
        uses[row.key] += 1
        yield row if uses[row.key] == 1 else row._replace(key=f"{row.key}#{uses[row.key]}")


def stamp_of(row: Row) -> str:
    return row.key.partition("#")[0]


def recorded_frames(record: Record) -> Frames:
    frames, index = Frames(), 0
    for row in record.versions[0]:
        if row.state in (FRAME, MARKUP):
            frames.append((index, row._replace(key="")))
        elif row.state != ADDED:
            index += 1
    return frames


def without_markup(frames: Frames) -> Frames:
    """That differs between a source and its translation."""
    return [(index, row) for index, row in frames if row.state != MARKUP]
