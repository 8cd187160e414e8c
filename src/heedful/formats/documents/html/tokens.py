"""HTML's tags, comments and text, cut as a browser cuts them. Python's own parser takes quadratic time, and cannot
see past a template's code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from html.entities import html5
from typing import Literal

from heedful.formats.documents.html.elements import RAW_TEXT, VOID
from heedful.formats.documents.templates import IN_HTML
from heedful.formats.xml import DOCTYPE

Role = Literal["text", "open", "close", "atom", "aside", "break"]

# Code is hidden behind halves of surrogate pairs, which no text holds.
_FILLER_OF: dict[Role, str] = {"atom": "\ud800", "aside": "\ud801", "break": "\ud802"}
_FILLERS = {filler: role for role, filler in _FILLER_OF.items()}
_ROWS = list(IN_HTML.values())
_CODE = re.compile(rf"(?=[{{}}$@]|<[?%])(?:{'|'.join(f'({row.pattern})' for row in _ROWS)})")
_OPEN_BRACE = re.compile(r"@(?:if|for|foreach) ?\(.{0,200}\)\s*+\{(?![{!%])")  # as in Razor and Angular
_CLOSE_BRACE = re.compile(r"\}(?=[ \t]*+\r?$)", re.MULTILINE)

_MARKUP = re.compile(
    r"""<(?P<slash>/?)(?P<name>[A-Za-z][^\s/>\ud800-\ud802]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+(?P<end>>)?"""
    r"|(?P<comment><!--(?:-?>|[\s\S]*?(?:--!?>|\Z)))"
    r"|<!\[CDATA\[[\s\S]*?(?:\]\]>|\Z)"
    r"|</?\ud800[^<>]*+>"  # a template writes the tag's name
    r"|<(?:[!?]|/(?=\S))[^>]*+>?"
)
_ATTRIBUTE = re.compile(r"""([^\s"'=<>/]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++))?""")
_IN_ADDRESS = "A-Za-z0-9/:.?=%#~+_-"
_NO_TEXT = re.compile(
    "|".join(f"{filler}++" for filler in _FILLERS)
    + rf"|(?<![{_IN_ADDRESS}])[{_IN_ADDRESS}]++&(?:amp;)?[\w-]++=[&;{_IN_ADDRESS}]*(?<![.:?])"  # whose &copy= is no ©
    + r"|&(?P<entity>[A-Za-z][\w.-]*+;)"
)


@dataclass
class Token:
    kind: Literal["open", "void", "close", "text", "raw", "comment", "other"]
    start: int
    shown: str  # as it is written, but with code hidden
    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    places: dict[str, tuple[int, int]] = field(default_factory=dict)  # of each value and its quotes, within the tag

    @property
    def end(self) -> int:
        return self.start + len(self.shown)

    @property
    def language(self) -> str | None:
        said = self.attributes.get("xml:lang") or self.attributes.get("lang")
        return None if not said or has_code(said) else said


def masked(text: str) -> str:
    """With the same offsets, and each template's code hidden."""
    shown = _CODE.sub(lambda code: _FILLER_OF[_ROWS[(code.lastindex or 0) - 1].role] * len(code[0]), text)
    return _CLOSE_BRACE.sub(_FILLER_OF["break"], shown) if _OPEN_BRACE.search(text) else shown


def has_code(shown: str) -> bool:
    return any(filler in shown for filler in _FILLERS)


def tokenize(shown: str, at: int) -> Iterator[Token]:
    """`at` is where the text stands in its document."""
    done, doctype = 0, DOCTYPE.search(shown)
    while match := _MARKUP.search(shown, done):
        if doctype and doctype.start() == match.start():
            match = doctype
        elif match["name"] and not match["end"] and "=" not in match[0] and shown[done : match.start()].strip():
            break  # no tag that was cut short, but text such as "if a <b then"
        if done < match.start():
            yield Token("text", at + done, shown[done : match.start()])
        token, done = _token(match, at), match.end()
        yield token
        if token.kind == "open" and token.name in RAW_TEXT:
            closing = re.compile(rf"</{token.name}[\s/>]|\Z", re.IGNORECASE).search(shown, done)
            assert closing
            yield Token("raw", at + done, shown[done : closing.start()])
            done = closing.start()
    if done < len(shown):
        yield Token("text", at + done, shown[done:])


def _token(match: re.Match[str], at: int) -> Token:
    if match.lastgroup != "end":
        return Token("comment" if match.lastgroup == "comment" else "other", at + match.start(), match[0])
    token = Token("close" if match["slash"] else "open", at + match.start(), match[0], match["name"].lower())
    for attribute in _ATTRIBUTE.finditer(token.shown, match.end("name") - match.start()):
        name = attribute[1].rpartition(_FILLER_OF["break"])[2].lower()
        if name not in token.attributes:
            token.attributes[name] = unescape(unquoted(attribute[2] or ""))
            if attribute[2]:
                token.places[name] = attribute.span(2)
    ends_in_value = any(end == len(token.shown) - 1 for _, end in token.places.values())  # as in <a href=/>
    if token.kind == "open" and (token.name in VOID or (token.shown.endswith("/>") and not ends_in_value)):
        token.kind = "void"
    return token


def unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def stretches(shown: str) -> Iterator[tuple[int, int, Role]]:
    """A text, cut around code, addresses, and the entities that only a DTD defines."""
    done = 0
    for match in _NO_TEXT.finditer(shown):
        if match["entity"] not in html5:
            if done < match.start():
                yield done, match.start(), "text"
            yield match.start(), match.end(), _FILLERS.get(match[0][0], "atom")
            done = match.end()
    if done < len(shown):
        yield done, len(shown), "text"
