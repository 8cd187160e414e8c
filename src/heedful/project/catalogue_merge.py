"""A translated catalogue keeps its own order, layout, comments and keys. Only the entries that change are touched."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heedful.project.changes import Changes, Merged
from heedful.project.outline import COMMENTS, Node, outline_of

_CODE = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|[^"/\r\n]|/(?![/*]))*+')  # a line without its comment


class Item(NamedTuple):
    above: str
    body: str
    is_comment: bool = False


class CatalogueMerge:
    def __init__(self, changes: Changes) -> None:
        self.changes, self.record, self.merged = changes, changes.record, Merged()

    def merge(self) -> Merged:
        ours, theirs = outline_of(self.changes.fresh), outline_of(self.changes.target)
        self._sources_own = {name for node in ours.walk() for name, _ in node.frames()}
        self.merged.text = self._children(ours, theirs) + theirs.tail
        return self.merged

    def _children(self, ours: Node, theirs: Node) -> str:
        joined = self.changes.joined
        left_out = {each for each in ours.children if joined and all(n in joined for n in each.entries() or [-1])}
        partners = self._paired([each for each in ours.children if each not in left_out], theirs.children)
        named = {node.label: node for node in theirs.children if node.label} if left_out else {}
        of_theirs = {partner: node for node, partner in partners.items()}
        margins = (each.margin for each in theirs.children if not each.is_comment)
        their_margin, news, last = next(margins, None), defaultdict[Node | None, list[Item]](list), None
        for node, following in zip(ours.children, [*ours.children[1:], None], strict=False):
            if node in partners:
                last = partners[node]
            elif node in left_out:  # they have it in another form
                last = named.get(node.label, last)
            elif self._is_new(node) or self._names(node, following, partners):
                margin = theirs.margin + node.margin.removeprefix(ours.margin) if their_margin is None else their_margin
                above, body = (self._moved(each, node, margin) for each in (node.lead + node.comment, node.body))
                news[last].append(Item(above, body, node.is_comment))
        items = []
        for node in theirs.children:
            if not node.is_comment:
                items += news.pop(None, [])
            items += [self._item(of_theirs[node], node)] if node in of_theirs else self._pruned(node)
            items += news[node]
        return _listed(theirs, items + news[None])

    def _paired(self, ours: Sequence[Node], theirs: Sequence[Node]) -> dict[Node, Node]:
        """By an entry that they share, or else by name."""
        holders, partners, taken = {n: node for node in theirs for n in node.entries()}, dict[Node, Node](), set[Node]()
        for node in ours:
            found = (holders.get(self.changes.origins.get(index, -1)) for index in node.entries())
            if partner := next((each for each in found if each and each not in taken), None):
                partners[node] = partner
                taken.add(partner)
        if len(partners) in (len(ours), len(theirs)):
            return partners
        names = {node: node.label or node.head_hash for node in [*ours, *theirs]}
        uses, free = Counter(names.values()), defaultdict[str, deque[Node]](deque)
        for node in theirs:
            if node not in taken:
                free[names[node]].append(node)
        for node in ours:
            if node not in partners and (rivals := free[names[node]]):
                is_clear = uses[names[node]] == 2 or not (node.entries() or rivals[0].entries())
                if is_clear and not (node.head.entries and rivals[0].head.entries):
                    partners[node] = rivals.popleft()
        return partners

    def _is_new(self, node: Node) -> bool:
        """What the target has never had stays away, unless it holds entries."""
        return bool(node.entries()) or (self.record.exists and node.head_hash not in self.record.old_frames)

    def _names(self, node: Node, following: Node | None, partners: dict[Node, Node]) -> bool:
        """As <key> does the element after it."""
        is_line = not (node.is_comment or node.children or node.label)
        return is_line and following is not None and following not in partners and bool(following.entries())

    def _item(self, ours: Node, theirs: Node) -> Item:
        comment = theirs.comment
        is_sources = theirs.comment_hash in self.record.known_frames if comment else self.record.exists
        is_news = ours.comment_hash not in self.record.old_frames
        if is_sources and is_news and ours.comment_hash != theirs.comment_hash:
            comment = self._moved(ours.comment, ours, theirs.margin)
        if bool(ours.tail) != bool(theirs.tail) or (ours.children and not theirs.children and not theirs.tail):
            for node in theirs.children:
                self._note_loss(node)
            head = self._head(ours, theirs) if ours.head.entries else self._moved(ours.head.text, ours, theirs.margin)
            body = head + self._moved(ours.body[len(ours.head.text) :], ours, theirs.margin)
        else:
            body = self._head(ours, theirs) + (self._children(ours, theirs) if theirs.children or theirs.tail else "")
            body += theirs.tail
        return Item(theirs.lead + comment, body, theirs.is_comment)

    def _head(self, ours: Node, theirs: Node) -> str:
        changes, entries = self.changes, ours.head.entries
        if not entries and not theirs.head.entries:
            stays = ours.head_hash == theirs.head_hash or theirs.head_hash not in self.record.known_frames
        else:
            wanted = {index for index in theirs.head.entries if index not in changes.extras}
            stays = bool(entries) and all(index in changes.kept for index in entries)
            stays = stays and {changes.origins.get(index) for index in entries} == wanted
        if stays:
            return theirs.head.text
        text = self._moved(ours.head.text, ours, theirs.margin)
        if not theirs.head.entries and not theirs.children and re.search(r"[:=].*\w", theirs.head.text):
            self._note_loss(theirs)  # a value that is no text, such as a number
        if entries and any(sign in theirs.head.after for sign in COMMENTS):
            return text.removesuffix(changes.in_its_manner(ours.head.after)) + theirs.head.after
        return text

    def _pruned(self, node: Node) -> Iterator[Item]:
        """What a person added of a node that the source lacks."""
        if entries := node.entries():
            stays = any(index in self.changes.extras for index in node.head.entries or entries)
        else:
            stays = any(name not in self.record.known_frames for each in node.walk() for name, _ in each.frames())
        if not stays:
            self._note_loss(node)
        elif any(index not in self.changes.extras for index in entries):
            inner = _listed(node, [item for child in node.children for item in self._pruned(child)])
            yield Item(node.lead + node.comment, node.head.text + inner + node.tail)
        else:
            yield Item(node.lead + node.comment, node.body, node.is_comment)

    def _note_loss(self, dropped: Node) -> None:
        for node in dropped.walk():
            for name, text in node.frames():
                is_own = name not in self.record.known_frames and name not in self._sources_own
                if is_own and (text is node.comment or not node.children):
                    self.merged.lost.append(text)
            if any(sign in node.head.after for sign in COMMENTS):
                self.merged.lost.append(node.head.text)

    def _moved(self, text: str, node: Node, margin: str) -> str:
        """A fresh node's lines, at another margin."""
        if margin != node.margin:
            text = re.sub(rf"(?m)^{node.margin}(?=[^\r\n])", margin, text)
        return self.changes.in_its_manner(text)


def _listed(parent: Node, items: Sequence[Item]) -> str:
    """Between braces or brackets, commas stand between them."""
    members = [node for node in parent.children if not node.is_comment]
    if not (parent.tail and _split(parent.head.text)[0].endswith(("{", "["))):
        return "".join(item.above + item.body for item in items)
    has_last_comma = bool(members) and _split(members[-1].tail or members[-1].head.text)[0].endswith(",")
    last = next((item for item in reversed(items) if not item.is_comment), None)
    pieces = []
    for item in items:
        if item.is_comment or (item is not last and item.body.endswith('",\n')):
            pieces += [item.above, item.body]
        else:
            code, rest = _split(item.body)
            pieces += [item.above, code.removesuffix(","), "," if item is not last or has_last_comma else "", rest]
    return "".join(pieces)


def _split(lines: str) -> tuple[str, str]:
    """Before the comment and the space that end the last of them."""
    code = _CODE.match(lines, lines.rfind("\n", 0, -1) + 1)
    end = len(lines[: code.end() if code else 0].rstrip())
    return lines[:end], lines[end:]
