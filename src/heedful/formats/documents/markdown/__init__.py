"""Markdown and its dialects. A CommonMark parser finds blocks and markup, and reads each translation again."""

from heedful.formats.document import TextDocument
from heedful.formats.documents.markdown.reader import read_page


def find_segments(document: TextDocument) -> None:
    read_page(document, "markdown")
