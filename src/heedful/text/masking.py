"""Hides each protected span and each tag behind one character, which the model carries through."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from heedful.core.patterns import lazy_pattern
from heedful.text.breaks import breaks_in
from heedful.text.casing import is_ordinary
from heedful.text.parts import Tag, as_string
from heedful.text.pipes import Pipes
from heedful.text.protected import ANY_RULE, EMOJI, EMOTICON, PRINTF, may_hold_one
from heedful.text.scripts import UNSPACED, spaced_out
from heedful.text.typography import RAISED, is_readable

MASK = "\ufffc"
DEEPEST_TAGS = 100  # pairs nested deeper than this stay where they stand, like atoms

_TAG = r"<(/?)([A-Za-z0-9][\w:.-]*+)(?:\s[^<>]{0,500})?(?<!/)>"
_HTML = lazy_pattern("a|b|br|div|em|hr|i|img|li|p|span|strong|td|tr|u|ul|body|html")
_UNNUMBERED = lazy_pattern(rf"%%|(?!%\d+\$|%\(){PRINTF}|\{{(?:[!:][^{{}}]*)?\}}")
_BEFORE_A_FOOTNOTE = rf"[^\W\d{RAISED}]{{3,}}+(?=[{RAISED}]++(?!\w))"  # and so not m² or x³


@dataclass
class Item:
    """What one MASK stands for."""

    parts: list[str | Tag]
    is_word: bool = True  # if not, it plays no part in a sentence that it begins or ends
    unknown_letters: int = 0  # in its words that the model cannot read

    @property
    def keeps_order(self) -> bool:
        """A program fills %s and {} from left to right, and half of a pair of tags has another half somewhere."""
        if any(part.role != "atom" or part.keeps_order for part in self.parts if isinstance(part, Tag)):
            return True
        return any(set(_UNNUMBERED.findall(part)) - {"%%"} for part in self.parts if isinstance(part, str))


class Count(NamedTuple):
    """An item that the model is to read as a number."""

    place: int
    number: str


@dataclass
class TagPair:
    start: int
    end: int
    open: Tag
    close: Tag
    inner: list["TagPair"] = field(default_factory=list)


@dataclass
class Masked:
    text: str = ""
    items: dict[int, Item] = field(default_factory=dict)  # by their place in the text
    pairs: list[TagPair] = field(default_factory=list)  # the outermost
    breaks: list[tuple[int, int]] = field(default_factory=list)
    count: Count | None = None

    def parts(self, start: int, end: int) -> Iterator[str | Tag]:
        while (place := self.text.find(MASK, start, end)) >= 0:
            yield from [self.text[start:place], *self.items[place].parts]
            start = place + 1
        yield self.text[start:end]


def mask(
    parts: Sequence[str | Tag | Item],
    knows: Callable[[str], bool],
    is_common: Callable[[str], bool] = lambda _: False,
    *,
    is_message: bool = False,
) -> Masked:
    """`knows` says whether a character survives the model's tokenizer. A message is a catalogue's."""
    cut = (_pieces(part, knows, is_common, is_message) if isinstance(part, str) else [part] for part in parts)
    pieces = [piece for each in cut for piece in each]
    closes = _matched(pieces)
    if closes and (links := [index for index in closes if _is_link_to_a_note(pieces, index, closes[index])]):
        for index in sorted(links, reverse=True):
            pieces[index : index + 3] = [
                Item([each for each in pieces[index : index + 3] if not isinstance(each, Item)])
            ]
        closes = _matched(pieces)
    masked, text, length, open_pairs, last = Masked(), [], 0, list[tuple[int, TagPair]](), None
    for index, piece in enumerate(pieces):
        if index in closes:
            close = pieces[closes[index]]
            assert isinstance(piece, Tag) and isinstance(close, Tag)
            pair = TagPair(length, length, piece, close)
            (open_pairs[-1][1].inner if open_pairs else masked.pairs).append(pair)
            open_pairs.append((closes[index], pair))
            last = None
        elif open_pairs and index == open_pairs[-1][0]:
            open_pairs.pop()[1].end, last = length, None
        elif isinstance(piece, str):
            text.append(piece)
            length += len(piece)
            last = last if re.fullmatch(r"[^\w\s]{1,3}", piece) else None
        elif isinstance(piece, Tag) and piece.role == "break":
            masked.items[length], last = Item([piece], is_word=False), None
            masked.breaks.append((length, length + 1))
            text.append(MASK)
            length += 1
        else:
            item = (
                Item([*piece.parts], piece.is_word, piece.unknown_letters)
                if isinstance(piece, Item)
                else Item([piece], is_word=piece.role == "atom")
            )
            if last:  # %d:%02d is one thing to the model
                while text[-1] != MASK:
                    length -= len(text[-1])
                    last.parts.append(text.pop())
                last.parts += item.parts
                last.is_word |= item.is_word
                last.unknown_letters += item.unknown_letters
            else:
                masked.items[length] = last = item
                text.append(MASK)
                length += 1
    masked.text = "".join(text)
    if breaks := breaks_in(_with_signs(masked) if masked.items else masked.text):
        masked.breaks = sorted([*masked.breaks, *breaks])
    return masked


def _is_link_to_a_note(pieces: Sequence[str | Tag | Item], opens: int, closes: int) -> bool:
    """Its number touches a word, and would be read as part of it."""
    if not opens or closes != opens + 2:
        return False
    word, link, number = pieces[opens - 1 : closes]
    is_link = isinstance(link, Tag) and link.key == "a"
    return is_link and isinstance(word, str) and word[-1].isalpha() and isinstance(number, str) and number.isdecimal()


def _with_signs(masked: Masked) -> str:
    """The text, with its first character for each item that is no word."""
    characters = list(masked.text)
    for place, item in masked.items.items():
        if not item.is_word and isinstance(first := item.parts[0], str):
            characters[place] = "☺" if re.fullmatch(EMOTICON, first) else first[0]
    return "".join(characters)


def spans_and_tags(text: str) -> Iterator[str | Tag | Item]:
    """The text in pieces, for a reader who knows every character."""
    return _pieces(text, lambda _: True, lambda _: False, is_message=False)


def _pieces(
    text: str, knows: Callable[[str], bool], is_common: Callable[[str], bool], is_message: bool
) -> Iterator[str | Tag | Item]:
    if not may_hold_one(text):
        yield from _around_unknown(text, knows, is_common)
        return
    pipes, closed = Pipes(text), set(re.findall(r"</([\w:.-]++)>", text))
    has_arguments = is_message or "$1" in text  # elsewhere $5 is a price
    if done := len(pipes.first_range):
        yield Tag(pipes.first_range, "break", is_text=True)
    for match in _tags_and_spans().finditer(spaced_out(text), done):
        span = text[match.start() : match.end()]
        is_markup = match[1] or "=" in match[0] or _HTML.fullmatch((match[2] or "").lower()) or match[2] in closed
        if match[2] and not is_markup:
            continue  # <your name> is for translating
        if match.start() < done or (span[0] == "$" and span[1:].isdecimal() and not has_arguments):
            continue
        yield from _around_unknown(text[done : match.start()], knows, is_common)
        done = match.end()
        if match[2]:
            yield Tag(span, "close" if match[1] else "open", match[2], is_text=True)
        elif span[0] == "|" and pipes.divides(*match.span()):
            done = pipes.past_range(done)
            yield Tag(text[match.start() : done], "break", is_text=True)
        else:
            yield Item([span], is_word=not re.fullmatch(EMOTICON if span.isascii() else EMOJI, span))
    yield from _around_unknown(text[done:], knows, is_common)


@cache
def _tags_and_spans() -> re.Pattern[str]:
    return re.compile(f"{_TAG}|{ANY_RULE}")


def _around_unknown(text: str, knows: Callable[[str], bool], is_common: Callable[[str], bool]) -> Iterator[str | Item]:
    """A letter that the model lacks takes its whole word with it, since the rest would mean nothing."""
    characters = set(text)
    unknown = {c for c in itertools.filterfalse(knows, characters) if not (c.isspace() or is_readable(c, knows))}
    unknown |= characters & {MASK, "⁇", "▁"}
    if not unknown:
        yield from filter(None, [text])
        return
    marks = re.escape("".join(c for c in characters if unicodedata.category(c)[0] == "M"))
    for run in re.findall(rf"{_BEFORE_A_FOOTNOTE}|(?:(?![{UNSPACED}])[\w{marks}])+|.", text, re.DOTALL):
        if unknown.isdisjoint(run) or (marks and all(map(knows, unicodedata.normalize("NFC", run)))):
            yield run
        elif run[0] in RAISED and not run.strip(RAISED):
            yield Item([run], is_word=False)
        elif _lacks_only_capitals(run, knows, is_common):
            yield run
        else:
            yield Item([run], is_word=run[0].isalnum(), unknown_letters=sum(map(str.isalpha, run)))


def _lacks_only_capitals(word: str, knows: Callable[[str], bool], is_common: Callable[[str], bool]) -> bool:
    """A model has often met Índice with a gap for its Í, and ATENÇÃO is read in lower case. A name it would garble."""
    small = unicodedata.normalize("NFC", word).lower()
    if small == word or not all(map(knows, small)):
        return False
    return is_ordinary(small, is_common) if word.isupper() else is_common(small)


def _matched(pieces: Sequence[str | Tag | Item]) -> dict[int, int]:
    """Where each open tag closes, if it does so in order and around something."""
    closes, stack, last_content = {}, list[tuple[int, str]](), -1
    for index, piece in enumerate(pieces):
        if isinstance(piece, Tag) and piece.role == "open":
            if len(stack) < DEEPEST_TAGS:
                stack.append((index, piece.key))
        elif isinstance(piece, Tag) and piece.role == "close":
            if any(key == piece.key for _, key in stack):
                while (opened := stack.pop())[1] != piece.key:
                    pass
                if last_content > opened[0]:
                    closes[opened[0]] = index
        elif isinstance(piece, Tag) and piece.role == "aside":
            continue
        elif not (isinstance(piece, str) and piece.isspace()):
            last_content = index
    return closes


def numbered(items: Sequence[Item]) -> bool:
    """Turns each %s into %1$s and so on, if all that must keep its order is of that sort."""
    texts = [part for item in items if item.keeps_order for part in item.parts]
    if any(isinstance(text, Tag) and text.role != "atom" for text in texts) or re.search("[*{]", as_string(texts)):
        return False
    numbers = itertools.count(1)

    def number(match: re.Match[str]) -> str:
        return match[0] if match[0] == "%%" else f"%{next(numbers)}${match[0][1:]}"

    def renumbered(part: str | Tag) -> str | Tag:
        if isinstance(part, str):
            return _UNNUMBERED.sub(number, part)
        return Tag(re.sub("^%", number, part.raw), "atom") if part.keeps_order else part

    for item in items:
        if item.keeps_order:
            item.parts = [renumbered(part) for part in item.parts]
    return True
