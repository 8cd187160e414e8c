"""What a filled entry tells its reviewer: the fuzzy flag, and comments."""

from heedful.formats.appraisal import appraisals, standing_of
from heedful.formats.catalogues.po_messages import Writer
from heedful.formats.catalogues.po_syntax import REMARK, Entry
from heedful.formats.document import Results, TextDocument


def mark_for_review(document: TextDocument, entry: Entry, indices: range, write: Writer) -> None:
    """`indices` are the entry's segments, and `write` may warn of them."""
    newline, first = document.newline, entry.first or 0

    def comments(results: Results) -> str:
        said = list[str]()
        for each in appraisals(results, indices):
            said += each.remarks
            for source, target, similarity, place in each.near_matches[:1]:
                said.append(f"{similarity:.0%} match{f' in {place}' if place else ''}: “{source}” is “{target}”")
        # A comment is one line, and its own words are ASCII, so that it leaves an old catalogue its encoding.
        lines = (" ".join(text.split()).replace("“", '"').replace("”", '"') for text in dict.fromkeys(said))
        return "".join(f"{REMARK}{line}{newline}" for line in lines)

    def flag(results: Results) -> str:
        found = appraisals(results, indices)
        # The same text stands twice in a catalogue only where its context gives it another sense.
        is_borrowed = any(place == document.name for each in found for *_, place in each.matches)
        if standing_of(found) == "exact" and not is_borrowed:
            return ""
        return " fuzzy," if entry.flags_at else f"#, fuzzy{newline}"

    document.checks.append(write)
    document.edit(first, first, comments)
    for span in entry.remarks:
        document.edit(*span, "")
    if "fuzzy" not in entry.flags:
        at = entry.flags_at or entry.start or 0
        document.edit(at, at, flag)
