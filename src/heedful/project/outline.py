"""A catalogue's lines as a tree, by their indentation alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from heedful.formats.document import DEEPEST
from heedful.project.changes import Frames
from heedful.project.lock import FRAME, Row, digest
from heedful.project.reading import Block, Reading

COMMENTS = {"#": "", "!": "", "//": "", "/*": "*/", "<!--": "-->"}  # each with its end, if the line's is not
_CLOSINGS = ("}", "]", "</")
_LABEL = re.compile(r"""\s*+(?:(?:"((?:[^"\\\n]|\\.)*+)"|'?([^\s"'<:=]++)'?)\s*+[:=]|<(\w[^<>=]*+=[^<>]*+)>)""")


@dataclass(eq=False, slots=True)
class Node:
    head: Block
    path: str = ""  # the labels of those that it is in
    lead: str = ""
    comment: str = ""  # right above it
    is_comment: bool = False  # one that stands alone
    children: list["Node"] = field(default_factory=list)
    tail: str = ""  # the line that closes it

    @property
    def margin(self) -> str:
        text = self.head.text
        return text[: len(text) - len(text.lstrip(" \t"))]

    @property
    def depth(self) -> int:
        """A YAML list may stand right under its name."""
        width = len(self.margin)
        return 2 * width + (1 if self.head.text[width : width + 2].rstrip() == "-" else 0)

    @property
    def label(self) -> str:
        """Its name, where it has one."""
        match = None if self.is_comment else _LABEL.match(self.head.text)
        return (match[1] or match[2] or match[3] or "").rstrip("/ ") if match else ""

    @property
    def head_hash(self) -> str:
        return digest(f"{self.path} {' '.join(self.head.text.split()).removesuffix(',')}")

    @property
    def comment_hash(self) -> str:
        return digest(f"{self.path} {self.label} {' '.join(self.comment.split())}")

    @property
    def body(self) -> str:
        return self.head.text + "".join(each.lead + each.comment + each.body for each in self.children) + self.tail

    def walk(self) -> Iterator["Node"]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def entries(self) -> list[int]:
        return [index for node in self.walk() for index in node.head.entries] if self.children else self.head.entries

    def frames(self) -> Iterator[tuple[str, str]]:
        """Its own lines that hold no entry, each with its hash."""
        if self.comment:
            yield self.comment_hash, self.comment
        if self.head.text and not self.head.entries:
            yield self.head_hash, self.head.text


def outline_of(reading: Reading) -> Node:
    stack = [(-1, root := Node(Block("", ""), tail=reading.blocks[-1].lead), "")]  # each with its depth and its path
    comments: list[Block] = []
    for block, is_comment in _with_whole_comments(reading.blocks[:-1]):
        if is_comment:
            comments.append(block)
            continue
        node = Node(block, lead=block.lead)
        depth, is_closing = node.depth, not block.entries and block.text.lstrip().startswith(_CLOSINGS)
        while stack[-1][0] > depth or len(stack) > DEEPEST:
            stack.pop()
        is_closing = is_closing and stack[-1][0] == depth
        if stack[-1][0] == depth and not is_closing:
            stack.pop()
        if comments and not block.lead and not is_closing:
            node.lead, node.comment = comments[-1].lead, comments.pop().text
        _, parent, path = stack[-1]
        path = path or (digest(f"{parent.path} {parent.label}") if parent is not root else "")
        stack[-1] = stack[-1][0], parent, path
        parent.children += [Node(each, path, each.lead, is_comment=True) for each in comments]
        comments.clear()
        if is_closing:
            stack.pop()[1].tail = block.lead + block.text
        else:
            node.path = path
            parent.children.append(node)
            stack.append((depth, node, ""))
    root.children += [Node(each, "", each.lead, is_comment=True) for each in comments]
    return root


def _with_whole_comments(blocks: list[Block]) -> Iterator[tuple[Block, bool]]:
    """The lines of a comment are one block."""
    lines, end = list[Block](), ""
    for block in [*blocks, None]:
        text = "" if block is None or block.entries else block.text.strip()
        opening = next((each for each in COMMENTS if text.startswith(each)), None) if text and not end else None
        is_comment = bool(opening or (text and end))
        if lines and (not is_comment or (block and block.lead and not end)):
            yield Block(lines[0].lead, lines[0].text + "".join(each.lead + each.text for each in lines[1:])), True
            lines = []
        end = COMMENTS[opening] if opening else end
        end = end if is_comment and end not in text else ""
        if block and is_comment:
            lines.append(block)
        elif block:
            yield block, False


def catalogue_frames(reading: Reading) -> Frames:
    frames, waiting = Frames(), list[Row]()
    for node in outline_of(reading).walk():
        waiting += [Row("", FRAME, name) for name, _ in node.frames()]
        if node.head.entries:
            frames += [(node.head.entries[0], row) for row in waiting]
            waiting.clear()
    return frames + [(len(reading.entries), row) for row in waiting]
