"""Text with XML tags of any vocabulary, as translation services take it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from html import escape, unescape

from heedful.formats.document import DEEPEST, TextDocument
from heedful.text.parts import Parts, Tag, as_string, joined

_MARKUP = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|(?P<endless><!--|<!\[CDATA\[)|<[?!][^<>]*>"""
    r"""|<(?P<closes>/?)(?P<name>[^\W\d][\w:.-]*+)(?:"[^"<]*+"|'[^'<]*+'|[^"'<>])*+>""",
    re.DOTALL,
)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.DOTALL)
_ENTITY = re.compile(r"(&(?!(?:amp|lt|gt|quot|apos);)[A-Za-z][\w.-]*;)")  # one that only the caller's DTD defines


@dataclass(frozen=True, kw_only=True)
class Tagging:
    """Names of elements. With `outline`, those with no text beside them are structure, and end a sentence."""

    ignored: Collection[str] = ()
    splitting: Collection[str] = ()
    non_splitting: Collection[str] = ()
    outline: bool = True


@dataclass
class _Element:
    name: str  # empty for a comment and the like
    start: int
    inside: int  # where its content starts
    closing: int = 0  # and ends
    end: int = 0
    children: list["_Element"] = field(default_factory=list)

    def gaps(self) -> Iterator[tuple[int, int]]:
        """Its own text: before each child, and after the last."""
        starts = [self.inside, *(child.end for child in self.children)]
        return zip(starts, [*(child.start for child in self.children), self.closing], strict=True)


def _tree(document: TextDocument) -> _Element:
    open_ = [_Element("", 0, 0, len(document.text), len(document.text))]
    for match in _MARKUP.finditer(document.text):
        if match["endless"]:
            raise document.error(match.start(), f"{match[0]} is never closed. Repair the XML")
        if not match["closes"]:
            element = _Element(match["name"] or "", match.start(), match.end(), match.end(), match.end())
            open_[-1].children.append(element)
            if match["name"] and not match[0].endswith("/>"):
                open_.append(element)
            if len(open_) > DEEPEST:
                raise document.too_deep(match.start())
        elif open_[-1].name == match["name"]:
            open_[-1].closing, open_[-1].end = match.span()
            open_.pop()
        else:
            raise document.error(match.start(), f"{match[0]:.40} closes no open element. Repair the XML")
    if len(open_) > 1:
        raise document.error(open_[-1].start, f"<{open_[-1].name:.40}> is never closed. Repair the XML")
    return open_[0]


def find_segments(document: TextDocument, tagging: Tagging) -> None:
    text, run = document.text, list[str | Tag]()
    begun = 0

    def flush(end: int, following: int) -> None:
        nonlocal begun
        document.in_place(joined(run), begun, end, _written)
        run.clear()
        begun = following

    def is_divided(element: _Element) -> bool:
        """Its two tags would fall in different sentences, where each could be moved into another element."""
        return element.name not in tagging.ignored and any(
            each.name in tagging.splitting or text.startswith("<![CDATA[", each.start) or is_divided(each)
            for each in element.children
        )

    def read(element: _Element, inline: bool) -> None:
        gaps = [text[start:end] for start, end in element.gaps()]
        has_text = any(map(str.strip, gaps)) or " " in gaps[1:-1]
        inline = inline or has_text or not tagging.outline
        for gap, child in zip(gaps, [*element.children, None], strict=True):
            run.extend(Tag(piece, "atom") if n % 2 else _plain(piece) for n, piece in enumerate(_ENTITY.split(gap)))
            if child is None:
                return
            splits = child.name in tagging.splitting or not (inline or child.name in tagging.non_splitting)
            if data := _CDATA.fullmatch(text, child.start, child.end):
                flush(child.start, child.end)
                document.in_place((data[1],), *data.span(1), _as_cdata)
            elif child.name in tagging.ignored or child.inside == child.closing:
                if splits:
                    flush(child.start, child.end)
                else:
                    run.append(Tag(text[child.start : child.end], "break" if child.name == "br" else "atom"))
            elif splits or is_divided(child):
                flush(child.start, child.inside)
                read(child, inline=False)
                flush(child.closing, child.end)
            else:
                run.append(Tag(text[child.start : child.inside], "open", child.name))
                read(child, inline=True)
                run.append(Tag(text[child.closing : child.end], "close", child.name))

    read(_tree(document), inline=False)
    flush(len(text), len(text))


def _plain(text: str) -> str:
    return _REFERENCE.sub(lambda match: unescape(match[0]), text)


def _as_cdata(parts: Parts) -> str:
    return as_string(parts).replace("]]>", "]]]]><![CDATA[>")


def _written(parts: Parts) -> str:
    return "".join(escape(part, quote=False) if isinstance(part, str) else part.raw for part in parts)
