"""A page follows its source's order, and keeps what people made of it: their lines, paragraphs, code and links."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from heedful.project.changes import Changes, Frames, Merged
from heedful.project.lock import FRAME, MARKUP, Row, digest
from heedful.project.reading import Block, Reading

ALIKE = 55  # per cent, for a person's frame to count as their version of the source's
_WORD = re.compile(r"[^\W\d_]+")

Gaps = dict[Block | None, list[Block]]  # frames, by the target's block that they follow


def _chunks(reading: Reading) -> list[Block]:
    """The lines of a frame are one block, as far as the next blank line."""
    groups: list[list[Block]] = []
    for block in reading.blocks[:-1]:
        if groups and not (block.lead or block.entries or groups[-1][0].entries):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [each[0] if each[0].entries else Block(each[0].lead, "".join(b.text for b in each)) for each in groups]


def _markup(reading: Reading, block: Block) -> str:
    """The words in its lines that are no part of its entries."""
    own = {word for index in block.entries for word in _WORD.findall(reading.texts[index])}
    return " ".join(word for word in _WORD.findall(block.text) if word not in own)


def page_frames(reading: Reading) -> Frames:
    frames, place = Frames(), 0
    for block in _chunks(reading):
        if not block.entries:
            frames.append((place, Row("", FRAME, digest(block.text))))
        elif markup := _markup(reading, block):
            frames.append((place, Row("", MARKUP, digest(markup))))
        place = max(block.entries, default=place - 1) + 1
    return frames


def stamps(source: Reading) -> list[str]:
    """For each entry, a hash that changes with anything on its lines, but not when they are wrapped anew."""
    found = list(source.hashes)
    for block in source.blocks if source.page else ():
        stamp = digest(block.before + " ".join(block.text.split()))
        for index in block.entries:
            found[index] = stamp
    return found


class PageMerge:
    def __init__(self, changes: Changes) -> None:
        self.changes, self.merged = changes, Merged()
        self.ours, self.theirs = _chunks(changes.fresh), _chunks(changes.target)
        self.partners: dict[Block, Block] = {}  # for a fresh block, the target's
        self.followers = defaultdict[Block | None, list[Block]](list)  # a person's own, by the block above them
        self.left_out = {each for each in self.ours if each.entries and all(n in changes.joined for n in each.entries)}

    def merge(self) -> Merged:
        self._pair_entries()
        own_frames = self._pair_frames()
        partnered, last = set(self.partners.values()), None
        for block in self.theirs:
            if block in partnered:
                last = block
            elif block in own_frames or (block.entries and all(n in self.changes.extras for n in block.entries)):
                self.followers[last].append(block)
            else:
                self._note_loss(block, None)
        self.merged.text = "".join(self._written()) + self.changes.target.blocks[-1].lead
        return self.merged

    def _pair_entries(self) -> None:
        holders, taken = {index: block for block in self.theirs for index in block.entries}, set[Block]()
        for block in self.ours:
            found = (holders.get(self.changes.origins.get(index, -1)) for index in block.entries)
            if partner := next((each for each in found if each and each not in taken), None):
                self.partners[block] = partner
                taken.add(partner)

    def _pair_frames(self) -> set[Block]:
        """Gives the frames that a person added."""
        record, hashes = self.changes.record, {each: digest(each.text) for each in [*self.ours, *self.theirs]}
        our_gaps = _gaps(self.ours, self.partners)
        their_gaps = _gaps(self.theirs, {each: each for each in self.partners.values()})
        wanted = Counter(hashes[block] for gap in our_gaps.values() for block in gap)
        for anchor, gap in our_gaps.items():
            same = defaultdict[str, list[Block]](list)
            for block in reversed(their_gaps.get(anchor, [])):
                same[hashes[block]].append(block)
            self.partners |= {block: same[hashes[block]].pop() for block in gap if same[hashes[block]]}
        lacking = [(at, block) for at, gap in our_gaps.items() for block in gap if block not in self.partners]
        paired, moved, own = set(self.partners.values()), Counter[str](), dict[Block, Block | None]()
        needed, withdrawn = Counter(hashes[block] for _, block in lacking), record.known_frames - wanted
        for anchor, block in ((at, each) for at, gap in their_gaps.items() for each in gap if each not in paired):
            if moved[name := hashes[block]] < needed[name]:
                moved[name] += 1
            elif withdrawn[name]:
                withdrawn[name] -= 1
            else:
                own[block] = anchor
        beside_new = set(self._beside_new_entries())
        for anchor, block in lacking:
            name, nearby = hashes[block], [each for each in their_gaps.get(anchor, []) if each in own]
            was_there = record.old_frames[name] >= wanted[name]
            if moved[name]:
                moved[name] -= 1
            elif twin := _most_alike(block, nearby) or (_most_alike(block, list(own)) if was_there else None):
                self.partners[block] = twin
                del own[twin]
            elif block not in beside_new and (was_there if record.exists else nearby):
                self.left_out.add(block)  # a person has removed or replaced it
        return set(own)

    def _beside_new_entries(self) -> Iterator[Block]:
        """The frames that touch an entry which the target lacks, as a table's rule does, or that lie between two."""
        run, is_after_new = list[Block](), False
        for block in self.ours:
            if not block.entries:
                run.append(block)
                continue
            is_new = block not in self.partners and block not in self.left_out
            yield from run if is_new and is_after_new else ()
            yield from run[:1] if is_after_new and run and not run[0].lead else ()
            yield from run[-1:] if is_new and not block.lead else ()
            run, is_after_new = [], is_new
        yield from run if is_after_new else ()

    def _written(self) -> Iterator[str]:
        """Two blocks that were neighbours in the target keep the space between them."""
        changes, above = self.changes, dict(zip(self.theirs, [None, *self.theirs], strict=False))
        added = {block for blocks in self.followers.values() for block in blocks}
        set_apart = {above[block] for block in self.theirs if block.lead} & added
        tops, last = {*self.ours[:1], *self.theirs[:1]}, None
        for place, (ours, theirs) in enumerate(self._in_order()):
            if theirs and above[theirs] is last and (last or not place):
                yield theirs.lead
            elif place and (block := ours or theirs):
                lead = changes.in_its_manner(block.lead) if ours else block.lead
                yield lead or (changes.line_end if block in tops or last in set_apart else "")
            yield self._entries(ours, theirs) if ours and ours.entries else self._other(ours, theirs)
            last = theirs

    def _in_order(self) -> Iterator[tuple[Block | None, Block | None]]:
        yield from ((None, block) for block in self.followers[None])
        for block in self.ours:
            if block not in self.left_out:
                yield block, (partner := self.partners.get(block))
                yield from ((None, each) for each in (self.followers[partner] if partner else ()))

    def _entries(self, ours: Block, theirs: Block | None) -> str:
        changes = self.changes
        origins = {changes.origins.get(index): index for index in ours.entries if index not in changes.joined}
        if theirs:
            are_same = set(origins) == {index for index in theirs.entries if index not in changes.extras}
            if are_same and all(index in changes.kept for index in origins.values()):
                self.merged.order += [origins.get(index) for index in theirs.entries]
                return theirs.text
            self._note_loss(theirs, ours)
        self.merged.order += ours.entries
        return changes.in_its_manner(ours.text)

    def _other(self, ours: Block | None, theirs: Block | None) -> str:
        """A frame, or a person's own paragraph."""
        record, order = self.changes.record, self.merged.order
        if not theirs:
            return self.changes.in_its_manner(ours.text if ours else "")
        if (
            ours
            and record.exists
            and (name := digest(ours.text)) not in record.old_frames
            and name != digest(theirs.text)
        ):
            self.merged.conflicts.append(next((each for each in reversed(order) if each is not None), 0))
        order += [None] * len(theirs.entries)
        return theirs.text

    def _note_loss(self, block: Block, successor: Block | None) -> None:
        markup = _markup(self.changes.target, block) if block.entries else ""
        is_own = markup and digest(markup) not in self.changes.record.known_frames
        if is_own and not (successor and markup == _markup(self.changes.fresh, successor)):
            self.merged.lost.append(block.text)


def _gaps(blocks: Sequence[Block], anchors: dict[Block, Block]) -> Gaps:
    gaps, last = Gaps(), None
    for block in blocks:
        if block.entries:
            last = anchors.get(block, last)
        else:
            gaps.setdefault(last, []).append(block)
    return gaps


def _most_alike(block: Block, others: Sequence[Block]) -> Block | None:
    best = extractOne(block.text, [each.text for each in others], scorer=ratio, score_cutoff=ALIKE)
    return others[best[2]] if best else None
