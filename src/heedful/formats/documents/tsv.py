"""TSV as a document."""

from heedful.formats.corpora.table import wraps_cells
from heedful.formats.document import TextDocument
from heedful.formats.documents.csv import read_cells


def find_segments(document: TextDocument) -> None:
    read_cells(document, "\t", has_quotes=wraps_cells(document.text.replace("\r\n", "\n")))
