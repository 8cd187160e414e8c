"""Writes the source with its translations, merges that into the file that people have, and reads the result back."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from heedful.core.errors import HeedfulError
from heedful.core.results import TranslationWarning
from heedful.project.catalogue_merge import CatalogueMerge
from heedful.project.changes import Changes, Frames, Merged
from heedful.project.lock import FRAME, Record, Row, digest
from heedful.project.outline import catalogue_frames
from heedful.project.page_merge import PageMerge, page_frames
from heedful.project.reading import Reading
from heedful.text.parts import Parts


class Draft(NamedTuple):
    """Its indexes are the source's, and otherwise it is like `Changes`."""

    parts: Sequence[Parts]
    origins: Mapping[int, int]
    kept: Collection[int]
    joined: Collection[int]
    extras: Collection[int]


@dataclass
class Composed:
    result: Reading
    places: Mapping[int, int]  # of the source's entries in the result
    frames: Frames
    warnings: Sequence[TranslationWarning] = ()
    merged: Merged = field(default_factory=Merged)
    drops_own_lines: bool = False  # so the file as it was must be saved


def whole_digest(content: bytes) -> str:
    """Git may change the line ends of subtitles and mail."""
    return digest(content.replace(b"\r\n", b"\n"))


def frames_of(reading: Reading) -> Frames:
    if not reading.page:
        return [(0, Row("", FRAME, whole_digest(reading.content)))]
    return catalogue_frames(reading) if reading.format.is_catalogue else page_frames(reading)


def has_own_lines(target: Reading, known: Collection[str]) -> bool:
    return any(row.source not in known for _, row in frames_of(target))


def compose(
    source: Reading, target: Reading | None, draft: Draft, record: Record, read: Callable[[bytes], Reading]
) -> Composed:
    written = source.write(draft.parts)
    fresh = target if target and target.content == written.content else read(written.content)
    places = _places(source, fresh)
    indexes, end = {place: index for index, place in places.items()}, len(source.entries)
    frames = [(indexes.get(place, end), row) for place, row in frames_of(fresh)]
    plain = Composed(fresh, places, frames + ([] if source.page else frames_of(source)), written.warnings)
    if target is None or fresh is target:
        return plain
    if target.page:
        origins = {places[index]: origin for index, origin in draft.origins.items()}
        kept, joined = ({places[index] for index in each} for each in (draft.kept, draft.joined))
        changes = Changes(fresh, target, origins, kept, joined, draft.extras, record)
        merged = (CatalogueMerge if source.format.is_catalogue else PageMerge)(changes).merge()
        with suppress(HeedfulError):  # a layout that we have misread
            result = _read_back(target, merged.text, read)
            if (found := _checked(changes, merged, result)) is not None:
                shown = {index: found[place] for index, place in places.items() if place in found}
                return Composed(result, shown, frames, written.warnings, merged)
    known = {*record.known_frames, *(row.source for _, row in frames)}
    is_blank = target.page and not re.search(r"\w", target.page.text)
    plain.drops_own_lines = not is_blank and has_own_lines(target, known)
    return plain


def _places(source: Reading, fresh: Reading) -> dict[int, int]:
    if source.format.is_catalogue and source.by_key.keys() <= fresh.by_key.keys():
        return {index: fresh.by_key[key] for key, index in source.by_key.items()}
    if len(source.entries) != len(fresh.entries) and not source.page:
        return {}
    if len(source.entries) != len(fresh.entries) or source.format.is_catalogue:
        reason = "its translation does not fall into the same pieces, so corrections could not be followed"
        raise HeedfulError(f"{source.name}: {reason}. Use heedful translate for this file")
    return {index: index for index in range(len(source.entries))}


def _read_back(target: Reading, text: str, read: Callable[[bytes], Reading]) -> Reading:
    assert target.page
    if not target.page.text.endswith("\n"):
        text = text.removesuffix(target.page.newline)
    return target if text == target.page.text else read(target.page.encode(target.page.finish(text)))


def _checked(changes: Changes, merged: Merged, result: Reading) -> dict[int, int] | None:
    """The fresh entries' places in the result, if it says just what it should."""
    fresh, target = changes.fresh, changes.target
    if fresh.format.is_catalogue:
        wanted = {key: index for key, index in fresh.by_key.items() if index not in changes.joined}
        allowed = {*wanted, *(target.entries[index].key for index in changes.extras)}
        if not wanted.keys() <= result.by_key.keys() <= allowed:
            return None
        found = {index: result.by_key[key] for key, index in wanted.items()}
    else:
        found = {index: place for place, index in enumerate(merged.order) if index is not None}
        if len(merged.order) != len(result.entries) or len({*found, *changes.joined}) != len(fresh.entries):
            return None
    for index, place in found.items():
        is_kept = index in changes.kept and result.hashes[place] == target.hashes[changes.origins[index]]
        if not is_kept and result.hashes[place] != fresh.hashes[index]:
            return None
    return found
