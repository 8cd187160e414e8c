"""Tracked changes. A paragraph is translated as it was and as it is, and the difference is marked anew."""

import re
from collections.abc import Iterator
from itertools import groupby

from rapidfuzz.distance import Indel

from heedful.formats.office.items import Style, Text, Xml
from heedful.text.scripts import UNSPACED

_WORD = re.compile(rf"[^\W{UNSPACED}]+ ?|. ?", re.DOTALL)


def redlined(new: Xml, old: Xml) -> Xml:
    """Accepting all gives the words of `new`, and rejecting all those of `old`. The rest is that of `new`."""
    pieces = list(_cut(new))
    new_words, old_words = ([each for each in side if isinstance(each, Text)] for side in (pieces, _cut(old)))
    deleted = dict[int, list[Text]]()  # by the word that they stand before
    for step in Indel.opcodes([word.text for word in old_words], [word.text for word in new_words]):
        if step.tag == "insert":
            for word in new_words[step.dest_start : step.dest_end]:
                word.change = "inserted"
        elif step.tag == "delete":
            place, gone = step.dest_start, old_words[step.src_start : step.src_end]
            while place and new_words[place - 1].change:  # a deletion is shown before its replacement
                place -= 1
            deleted.setdefault(place, []).extend(Text(word.text, word.style, "deleted") for word in gone)
    marked, count = Xml(), 0
    for piece in pieces:
        if isinstance(piece, Text):
            marked += deleted.pop(count, [])
            count += 1
        marked.append(piece)
    return _joined([*marked, *deleted.get(count, [])])


def _cut(xml: Xml) -> Iterator[str | slice | Text]:
    for each in xml:
        yield from (Text(word, each.style) for word in _WORD.findall(each.text)) if isinstance(each, Text) else [each]


def _joined(xml: Xml) -> Xml:
    def look(piece: str | slice | Text) -> tuple[Style, str] | None:
        return (piece.style, piece.change) if isinstance(piece, Text) else None

    done = Xml()
    for _, group in groupby(xml, look):
        run = list(group)
        texts = [each for each in run if isinstance(each, Text)]
        done += [Text("".join(each.text for each in texts), texts[0].style, texts[0].change)] if texts else run
    return done
