"""What a paragraph holds, in any of these formats, and how it is tidied before a model sees it."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from heedful.text.scripts import has_unspaced

LONGEST_RAISED = 4  # characters of a superscript or a subscript that is a sign, and no text
_ORDINAL = re.compile("st|nd|rd|th|[eè]re?|[eè]me|e|o|a|º|ª")


@dataclass(frozen=True)
class Style:
    """Two with one key look the same, whatever else an editor has noted in them."""

    key: Hashable = ()
    opening: str = field(default="", compare=False)  # what is written before its text, and after
    closing: str = field(default="", compare=False)
    is_raised: bool = field(default=False, compare=False)  # or lowered
    holds_only_text: bool = field(default=False, compare=False)  # so no line break may go into it


@dataclass(slots=True)
class Text:
    text: str
    style: Style
    change: Literal["", "inserted", "deleted"] = ""


Xml = list[str | slice | Text]  # a slice is of the part, with the edits inside it
# A note follows its word. What goes to the front or the back has no place among the words.
Role = Literal["atom", "break", "note", "front", "back"]


@dataclass(slots=True)
class Thing:
    name: str
    role: Role
    xml: Xml
    range: str = ""  # a front and a back with the same one mark the text between them


@dataclass(slots=True)
class Group:
    """A link, a field or the like, around its items."""

    name: str
    opening: Xml
    closing: Xml
    items: list["Item"]


Item = Text | Thing | Group


def as_xml(items: Sequence[Item]) -> Xml:
    flat: Xml = []
    for item in items:
        if isinstance(item, Group):
            flat += [*item.opening, *as_xml(item.items), *item.closing]
        else:
            flat += [item] if isinstance(item, Text) else item.xml
    return flat


def text_of(items: Sequence[Item]) -> str:
    return "".join(
        each.text if isinstance(each, Text) else text_of(each.items) for each in items if not isinstance(each, Thing)
    )


def has_letters(items: Sequence[Item]) -> bool:
    return any(map(str.isalpha, text_of(items)))


def is_unseen(item: Item) -> bool:
    return isinstance(item, Thing) and item.role in ("front", "back")


def tidied(items: Sequence[Item]) -> tuple[Xml, list[Item], Xml]:
    """What is unseen goes before or after, so that it cuts no word and no sentence."""
    front, seen, back = list[Item](), list[Item](), list[Item]()
    items = [_tidy_group(each) if isinstance(each, Group) else each for each in _with_ranges(items)]
    last = max((place for place, item in enumerate(items) if not is_unseen(item)), default=-1)
    for place, item in enumerate(items):
        if not (isinstance(item, Thing) and is_unseen(item)):
            seen.append(item)
        elif not seen or (item.role == "front" and place < last):
            front.append(item)
        else:
            back.append(item)
    return as_xml(front), _with_notes(_whole_words(_merged(_with_signs(_merged(seen))))), as_xml(back)


def _with_ranges(items: Sequence[Item]) -> list[Item]:
    """A range becomes a group, unless it crosses another or holds no text."""
    done, opened = list[Item](), list[tuple[Thing, int]]()
    for item in items:
        if isinstance(item, Thing) and item.range and item.role == "front":
            opened = [*opened[-8:], (item, len(done))]
        elif isinstance(item, Thing) and (
            starts := [n for n, each in enumerate(opened) if each[0].range == item.range]
        ):
            (start, place), opened = opened[starts[-1]], opened[: starts[-1]]
            if text_of(done[place + 1 :]).strip():
                done[place:] = [Group(item.name, start.xml, item.xml, done[place + 1 :])]
                continue
            item = Thing(item.name, "front", item.xml)
        done.append(item)
    return done


def _tidy_group(group: Group) -> Item:
    if not has_letters(group.items):
        roles = {each.role if isinstance(each, Thing) else "atom" for each in group.items} - {"front", "back"}
        role: Role = "front" if not roles else "note" if roles == {"note"} else "break" if "break" in roles else "atom"
        return Thing(group.name, role, as_xml([group]))
    front, items, back = tidied(group.items)
    return Group(group.name, group.opening + front, back + group.closing, items)


def _merged(items: Sequence[Item]) -> list[Item]:
    """The style of a mere space is not worth a tag."""
    runs: list[list[Text] | Thing | Group] = []
    for item in items:
        if not isinstance(item, Text):
            runs.append(item)
        elif runs and isinstance(last := runs[-1], list) and (last[0].style == item.style or item.text in ("", " ")):
            last.append(item)
        elif item.text:
            runs.append([item])
    return [Text("".join([each.text for each in run]), run[0].style) if isinstance(run, list) else run for run in runs]


def _with_signs(items: Sequence[Item]) -> list[Item]:
    """The 2 of m² is no word, and nor is an underlined blank. The st of 1st is part of one."""
    done = list[Item]()
    for item in items:
        before = done[-1] if done and isinstance(done[-1], Text) else Text("", Style())
        if not isinstance(item, Text):
            done.append(item)
        elif item.style.is_raised and before.text[-1:].isdigit() and _ORDINAL.fullmatch(item.text.rstrip()):
            done.append(Text(item.text, before.style))
        elif item.style.is_raised and 0 < len(sign := item.text.rstrip()) <= LONGEST_RAISED and len(items) > 1:
            role: Role = "note" if before.text.endswith(tuple(".,;:!?”)")) else "atom"
            done += [Thing("sign", role, [Text(sign, item.style)]), Text(item.text[len(sign) :], before.style)]
        elif len(item.text) > 2 and item.text.isspace():
            done.append(Thing("blank", "break", [item]))
        else:
            done.append(item)
    return done


def _whole_words(items: list[Item]) -> list[Item]:
    """A word in two styles, such as one with a large initial, takes that of its longer piece."""
    for left, right in pairwise(items):
        if not (isinstance(left, Text) and isinstance(right, Text)):
            continue
        joint = left.text[-1:] + right.text[:1]
        if len(joint) == 2 and joint.isalpha() and not has_unspaced(joint):
            end, start = re.split(r"\W", left.text)[-1], re.split(r"\W", right.text, maxsplit=1)[0]
            if len(end) < len(start):
                left.text, right.text = left.text[: -len(end)], end + right.text
            else:
                left.text, right.text = left.text + start, right.text[len(start) :]
    return _merged(items)


def _with_notes(items: Sequence[Item]) -> list[Item]:
    """Inside a sentence a note's mark is the closing tag of its word, so the model reads on undisturbed."""
    done = list[Item]()
    for place, item in enumerate(items):
        if not (isinstance(item, Thing) and item.role == "note"):
            done.append(item)
            continue
        before, following = done[-1] if done else None, text_of(items[place + 1 : place + 4]).strip()
        ends_sentence = re.search(r"[.!?。！？][\"”’»)]?$", text_of(done[-1:])[-2:]) and not following[:1].islower()
        if before is None or ends_sentence or not following:
            done.append(Thing(item.name, "break", item.xml))
        elif isinstance(before, Group):
            before.closing += item.xml
        elif isinstance(before, Text) and (word := re.search(r"\w{1,40}\W{0,3}$", before.text)):
            start = max(word.start(), word.end() - 2) if has_unspaced(word[0]) else word.start()
            marked = before.text[start:].rstrip()
            done[-1:] = [
                Text(before.text[:start], before.style),
                Group(item.name, [], item.xml, [Text(marked, before.style)]),
                Text(before.text[start + len(marked) :], before.style),
            ]
        else:
            done.append(Thing(item.name, "atom", item.xml))
    return _merged(done)
