"""What holds for every kind of page."""

from heedful.formats.registry import open_document
from heedful.text.parts import Tag


def shown(text, kind, name="doc"):
    """Each segment, with its tags in ‹ and ›."""
    segments = open_document(text, kind, name, "en", "de").segments
    return ["".join(f"‹{part.raw}›" if isinstance(part, Tag) else part for part in each.parts) for each in segments]


def rewritten(text, kind, change, name="doc"):
    """With `change` applied to each stretch of text. The result must also read back."""
    document = open_document(text, kind, name, "en", "")
    assert document.render([each.parts for each in document.segments]) == text
    document = open_document(text, kind, name, "en", "de")
    results = [tuple(change(p) if isinstance(p, str) else p for p in each.parts) for each in document.segments]
    written = document.write(results).text
    assert_reads_back(text, written, kind, name)
    return written


def assert_reads_back(source, written, kind, name="doc"):
    """A translated page has its source's segments, and they write that same page again."""
    document, again = open_document(source, kind, name, "en", "de"), open_document(written, kind, name, "de", "de")
    assert len(again.segments) == len(document.segments), written
    twice = document.render([each.parts for each in again.segments])
    assert twice == written, [
        pair for pair in zip(written.split("\n"), twice.split("\n"), strict=False) if pair[0] != pair[1]
    ]


def shouting(expected):
    """The source of an expected page, in which what is translated stands in « and », and that page in capitals."""
    pieces = expected.replace("»", "«").split("«")
    return "".join(pieces), "".join(piece.upper() if n % 2 else piece for n, piece in enumerate(pieces))
