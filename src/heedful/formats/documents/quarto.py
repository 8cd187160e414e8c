"""Quarto and R Markdown: Pandoc's Markdown with chunks of code."""

from heedful.formats.document import TextDocument
from heedful.formats.documents.markdown.reader import read_page


def find_segments(document: TextDocument) -> None:
    read_page(document, "quarto")
