"""reStructuredText, with the directives of Sphinx. Docutils keeps no offsets, so the blocks are found here."""

from heedful.formats.document import TextDocument
from heedful.formats.documents.rst.names import Names
from heedful.formats.documents.rst.reader import Reader


def find_segments(document: TextDocument) -> None:
    Reader(document, Names(document.text)).read()
