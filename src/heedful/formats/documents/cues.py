"""What every subtitle format has: cues, and in them what each speaker says."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from heedful.text.parts import Parts, Tag, has_words, joined

HIDDEN = "\0"  # stands for markup, and no document holds one
LINE_END = r"(?<![^\S\n])[^\S\n]*+\n\s*"

_DASH = r"[-–—]|>>|&gt;&gt;"
_LABEL = r"[^\W\d_][\w .'’#&-]{0,30}(?:\([^()\n]{1,30}\))?:(?=[\s\0]|\Z)"  # MARY: or Dr. Lee (off):
_OPENING = re.compile(rf"(?:\s|{_DASH})*")
_TURN = re.compile(rf"[\s\0]*+(?:{_DASH}|(?P<label>{_LABEL}))")
_SPEAKER = re.compile(_LABEL)
_NO_NAMES = {
    *["WARNING", "CAUTION", "DANGER", "NOTE", "NOTICE", "IMPORTANT", "TIP", "QUESTION", "ANSWER", "NARRATOR"],
    *["ANNOUNCER", "INTERVIEWER", "REPORTER", "AUDIENCE", "WOMAN", "VOICE", "AVISO", "ATENÇÃO", "NARRADOR"],
}
_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_VOICE = re.compile(r"<v[ .]")
_PLACE = re.compile(r"\\an?\d+|\\(?:pos|move)\([^()]*\)")


@dataclass(frozen=True)
class Dialect:
    markup: re.Pattern[str]
    tag_of: Callable[[str], Tag]
    line_break: re.Pattern[str]
    stamp: re.Pattern[str]  # markup that times a word or a syllable
    escaped: Callable[[Parts], str]

    def hidden(self, text: str) -> str:
        return self.markup.sub(lambda match: HIDDEN * len(match[0]), text)

    def lines(self, text: str) -> list[tuple[int, int]]:
        gaps = [place for gap in self.line_break.finditer(self.hidden(text)) for place in gap.span()]
        return list(zip([0, *gaps[1::2]], [*gaps[::2], len(text)], strict=True))

    def unstamped(self, text: str) -> str:
        """YouTube also puts each timed word in a <c> of its own."""
        bare, count = self.stamp.subn("", text)
        return re.sub("</?c>", "", bare) if count and "<c." not in bare else bare

    def parts(self, text: str) -> Parts:
        text = self.unstamped(" ".join(text[start:end] for start, end in self.lines(text)))
        parts, done = list[str | Tag](), 0
        for match in self.markup.finditer(text):
            parts += [text[done : match.start()], self.tag_of(match[0])]
            done = match.end()
        return joined([*parts, text[done:]])


class Cue(NamedTuple):
    start: int  # of its text
    end: int
    begins: float  # in seconds
    ends: float
    voice: str = ""  # a sentence goes on only in the same one


@dataclass(eq=False)
class Speech:
    """What one speaker says in one cue, without the dash, the name or the styling around all of it."""

    start: int
    text: str
    parts: Parts
    cue: Cue
    is_turn: bool


def speeches(text: str, cue: Cue, dialect: Dialect, shown: Parts) -> Iterator[Speech]:
    """`shown` is the last speech of the cue before. Rolling captions repeat it as their first line."""
    whole = text[cue.start : cue.end]
    hidden, lines = dialect.hidden(whole), dialect.lines(whole)
    plain = [hidden[start:end].replace(HIDDEN, "").strip() for start, end in lines]
    turns = [_is_turn(whole, hidden, *line) for line in lines]
    apart = [bool(_SOUND.fullmatch(line)) for line in plain]
    if len(lines) > 1:
        apart[0] |= (plain[0],) == shown or _is_heading(*plain[:2])
    firsts = [n for n in range(len(lines)) if n == 0 or turns[n] or apart[n] or apart[n - 1]]
    for first, following in zip(firsts, [*firsts[1:], len(lines)], strict=True):
        offset = lines[first][0]
        turn = whole[offset : lines[following - 1][1]]
        start, end = _inside(turn, dialect)
        if has_words(parts := dialect.parts(turn[start:end])):
            placed = cue._replace(voice=cue.voice + "".join(_PLACE.findall(turn)))
            yield Speech(cue.start + offset + start, turn[start:end], parts, placed, turns[first])


def _is_turn(text: str, hidden: str, start: int, end: int) -> bool:
    if opening := _TURN.match(hidden, start, end):
        name = (opening["label"] or "").partition("(")[0]
        return not any(word[0].islower() for word in name.split())
    return bool(_VOICE.search(text, start, end))


def _is_heading(line: str, following: str) -> bool:
    """A caption in capitals, above speech that is not."""
    return line.isupper() and line[-1].isalnum() and following[:1].isupper() and not following.isupper()


def _is_name(label: re.Match[str], dialect: Dialect) -> bool:
    """In capitals, before speech that is not. Any other label stays in its sentence, and is translated with it."""
    name, rest = label[0].partition("(")[0], dialect.hidden(label.string[label.end() :])
    if not _NO_NAMES.isdisjoint(re.findall(r"\w+", name)):
        return False
    return name.isupper() and len(name.split()) <= 3 and any(map(str.isalpha, rest)) and not rest.isupper()


def _inside(text: str, dialect: Dialect) -> tuple[int, int]:
    """Without what stands before or after all the words."""
    tags = [(*match.span(), dialect.tag_of(match[0])) for match in dialect.markup.finditer(text)]
    starting, ending = {start: (end, tag) for start, end, tag in tags}, {end: (start, tag) for start, end, tag in tags}
    opened = {tag.key for _, _, tag in tags if tag.role == "open"}
    first_closes = {tag.key: (start, end) for start, end, tag in reversed(tags) if tag.role == "close"}
    first, last, is_named = 0, len(text), False
    while first < last:
        start, closing = ending.get(last, (last, None))
        end, opening = starting.get(first, (first, None))
        if text[last - 1].isspace():
            last -= 1
        elif closing and (closing.role == "aside" or (closing.role == "close" and closing.key not in opened)):
            last = start
        elif (dashes := _OPENING.match(text, first, last)) and dashes[0]:
            first = dashes.end()
        elif opening and (opening.role == "aside" or (opening.role == "open" and opening.key not in first_closes)):
            first = end
        elif opening and opening.role == "open" and first_closes[opening.key][1] == last:
            first, last = end, first_closes[opening.key][0]
        elif not is_named and (name := _SPEAKER.match(text, first, last)) and _is_name(name, dialect):
            first, is_named = name.end(), True
        else:
            break
    return first, max(first, last)
