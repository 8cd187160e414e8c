"""An entry's translation, changed to fit a text that has the same form as the entry's source."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from heedful.text.masking import MASK, Item
from heedful.text.parts import Parts, Tag, as_string, joined
from heedful.translation.memory.forms import POSITION, Pieces, Slot, cut, identity, is_spelt_out, wording
from heedful.translation.memory.surface import with_case, with_edges, with_ending


@dataclass
class Carried:
    parts: Parts
    is_tagged: bool  # if not, the text's markup is still to be placed
    numbers: list[tuple[str, str]] = field(default_factory=list)  # those that changed: the entry's and the text's


def carry(text: Parts, source: Parts, target: Parts, language: str) -> Carried | None:
    """None if it cannot be done safely. `language` is the target's."""
    ours, theirs, written = cut(text), cut(source), cut(target)
    words, their_words = _slots(ours, markup=False), _slots(theirs, markup=False)
    if len(words) != len(their_words) or (filled := _filled(written, their_words, words)) is None:
        return None
    tagged = _with_markup(filled, theirs, ours)
    pieces = tagged or [piece for piece in filled if isinstance(piece, str) or not piece.is_markup]
    if (cased := with_case(pieces, wording(theirs), wording(ours), language)) is None:
        return None
    ends_in_text = any(isinstance(piece, str) and piece.strip() for piece in ours[-1:])
    ended = with_ending(cased, wording(theirs), wording(ours), language, is_outside_tags=ends_in_text)
    pieces = with_edges(ended, wording(ours))
    parts = _with_own_tags(joined(piece if isinstance(piece, str) else piece.part for piece in pieces), text)
    if parts is None or _tags(parts, "atom", "break") != _tags(text, "atom", "break"):
        return None
    changed = zip(their_words, words, strict=True)
    numbers = [(old.name, new.name) for old, new in changed if old != new and old.is_number and new.is_number]
    return Carried(parts, tagged is not None, numbers)


def _slots(pieces: Pieces, *, markup: bool) -> list[Slot]:
    return [piece for piece in pieces if isinstance(piece, Slot) and piece.is_markup == markup]


def _tags(parts: Parts, *roles: str) -> Counter[str]:
    return Counter(
        POSITION.sub("%", part.raw) for part in joined(parts) if isinstance(part, Tag) and part.role in roles
    )


def _origins(written: Sequence[Slot], theirs: Sequence[Slot]) -> list[int | None]:
    """For each of the target's slots, its place among the source's. Slots that look alike are taken in order."""
    alike = defaultdict[str, list[int]](list)
    for place, slot in enumerate(theirs):
        alike[identity(slot)].append(place)
    names = {slot.name: place for place, slot in enumerate(theirs) if POSITION.match(slot.name)}
    origins = list[int | None]()
    for slot in written:
        places = alike[identity(slot)]
        origins.append(names.get(slot.name, places.pop(0) if places else None))
    return origins


def _filled(written: Pieces, theirs: Sequence[Slot], ours: Sequence[Slot]) -> Pieces | None:
    """With our numbers and placeholders for the entry's. Each that differs must be in its translation, once."""
    changed = {place for place, (old, new) in enumerate(zip(theirs, ours, strict=True)) if old != new}
    if not changed:
        return written
    slots = _slots(written, markup=False)
    origins, doubtful = _origins(slots, theirs), {identity(theirs[place]) for place in changed}
    if not changed <= set(origins):
        return None
    new_slots = []
    for slot, origin in zip(slots, origins, strict=True):
        if origin is None:
            new = None if identity(slot) in doubtful else slot
        else:
            new = _in_place_of(slot, theirs[origin], ours[origin]) if origin in changed else slot
        if new is None:
            return None
        new_slots.append(new)
    ordered = [origin for origin in origins if origin is not None and Item([ours[origin].part]).keeps_order]
    if changed.intersection(ordered) and ordered != sorted(ordered):
        return None
    upcoming = iter(new_slots)
    return [next(upcoming) if isinstance(piece, Slot) and not piece.is_markup else piece for piece in written]


def _in_place_of(written: Slot, theirs: Slot, ours: Slot) -> Slot | None:
    """A number gets the separators that the entry shows. Where it shows none, 1,250 could be misread."""
    if POSITION.match(written.name) and written.name != theirs.name:
        return None  # nothing says which of ours the translator's %2$s is
    if not ours.is_number or ours.name.isdecimal():
        return ours
    old, new = (re.findall(r"\D", slot.name) if slot.is_number else [] for slot in (theirs, written))
    separators = dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
    if not separators.keys() >= set(re.findall(r"[.,]", ours.name)):
        return None
    return Slot(text := ours.name.translate(str.maketrans(separators)), text)


def _layout(pieces: Pieces) -> list[tuple[str, int]]:
    """Each tag's role, and how many letters come before it."""
    layout, letters = list[tuple[str, int]](), 0
    for piece in pieces:
        if isinstance(piece, Slot) and isinstance(piece.part, Tag) and piece.is_markup:
            layout.append((piece.part.role, letters))
        else:
            letters += sum(letter.isalnum() or letter == MASK for letter in wording([piece]))
    return layout


def _with_markup(written: Pieces, theirs: Pieces, ours: Pieces) -> Pieces | None:
    """Our tags where the translator put the entry's, if those stand around the same words."""
    old, new, slots = (_slots(pieces, markup=True) for pieces in (theirs, ours, written))
    if old == new and not any(isinstance(slot.part, Tag) and not slot.part.is_text for slot in new + slots):
        return written
    origins = _origins(slots, old)
    if new and (_layout(theirs) != _layout(ours) or not set(range(len(old))) <= set(origins)):
        return None
    placed = [new[origin] if new and origin is not None else None for origin in origins]
    if not _is_nested([slot for slot in placed if slot]) and _is_nested(new):
        return None
    upcoming = iter(placed)
    pieces = (next(upcoming) if isinstance(piece, Slot) and piece.is_markup else piece for piece in written)
    return [piece for piece in pieces if piece]


def _is_nested(slots: Sequence[Slot]) -> bool:
    keys: list[str] = []
    for tag in (slot.part for slot in slots if isinstance(slot.part, Tag)):
        if tag.role == "open":
            keys.append(tag.key)
        elif tag.role == "close" and (not keys or keys.pop() != tag.key):
            return False
    return True


def _with_own_tags(parts: Parts, text: Parts) -> Parts | None:
    """What `cut` spelt out becomes a tag again. None if those that must keep their order have lost it."""
    own = [part for part in text if isinstance(part, Tag) and is_spelt_out(part)]
    if not own:
        return parts
    tags = {tag.raw: tag for tag in own}
    spellings = (re.sub("^%", r"%(?:\\d+\\$)?", re.escape(raw)) for raw in sorted(tags, key=len, reverse=True))
    pattern, result = re.compile(f"({'|'.join(spellings)})"), list[str | Tag]()
    for part in parts:
        runs = enumerate(pattern.split(part)) if isinstance(part, str) else [(0, part)]
        result += [tags.get(raw := as_string([run]), Tag(raw, "atom")) if index % 2 else run for index, run in runs]
    found = [part for part in result if isinstance(part, Tag) and part.keeps_order and is_spelt_out(part)]
    return joined(result) if not found or found == [tag for tag in own if tag.keeps_order] else None
