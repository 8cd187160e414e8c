"""Text with XML tags of any vocabulary, as translation services take it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from heedful.formats import xml
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, Tag, as_string, joined

_ENTITY = re.compile(r"(&(?!(?:amp|lt|gt|quot|apos);)[A-Za-z][\w.-]*;)")  # one that only the caller's DTD defines


@dataclass(frozen=True, kw_only=True)
class Tagging:
    """Names of elements. With `outline`, those with no text beside them are structure, and end a sentence."""

    ignored: Collection[str] = ()
    splitting: Collection[str] = ()
    non_splitting: Collection[str] = ()
    outline: bool = True


def find_segments(document: TextDocument, tagging: Tagging) -> None:
    text, run = document.text, list[str | Tag]()
    begun = 0

    def flush(end: int, following: int) -> None:
        nonlocal begun
        document.in_place(joined(run), begun, end, xml.written)
        run.clear()
        begun = following

    def is_divided(element: xml.Node) -> bool:
        """Its two tags would fall in different sentences, where each could be moved into another element."""
        return element.tag not in tagging.ignored and any(
            each.tag in tagging.splitting or each.tag == xml.CDATA or is_divided(each) for each in element.children
        )

    def read(element: xml.Node, inline: bool) -> None:
        children = [child for child in element.children if child.tag != xml.TEXT]
        starts = [element.content_start, *(child.end for child in children)]
        ends = [*(child.start for child in children), element.content_end]
        gaps = [text[start:end] for start, end in zip(starts, ends, strict=True)]  # its own text
        has_text = any(map(str.strip, gaps)) or " " in gaps[1:-1]
        inline = inline or has_text or not tagging.outline
        for gap, child in zip(gaps, [*children, None], strict=True):
            pieces = enumerate(_ENTITY.split(gap))
            run.extend(Tag(piece, "atom") if n % 2 else xml.unescaped(piece) for n, piece in pieces)
            if child is None:
                return
            splits = child.tag in tagging.splitting or not (inline or child.tag in tagging.non_splitting)
            if child.tag == xml.CDATA:
                flush(child.start, child.end)
                start, end = xml.cdata_span(child)
                document.in_place((text[start:end],), start, end, _as_cdata)
            elif child.tag in tagging.ignored or child.content_start == child.content_end:
                if splits:
                    flush(child.start, child.end)
                else:
                    run.append(Tag(text[child.start : child.end], "break" if child.tag == "br" else "atom"))
            elif splits or is_divided(child):
                flush(child.start, child.content_start)
                read(child, inline=False)
                flush(child.content_end, child.end)
            else:
                run.append(Tag(text[child.start : child.content_start], "open", child.tag))
                read(child, inline=True)
                run.append(Tag(text[child.content_end : child.end], "close", child.tag))

    read(xml.fragment(document), inline=False)
    flush(len(text), len(text))


def _as_cdata(parts: Parts) -> str:
    return as_string(parts).replace("]]>", "]]]]><![CDATA[>")
