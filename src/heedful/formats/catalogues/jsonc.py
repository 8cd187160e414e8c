"""JSON with comments, which may also have a comma after its last item."""

from heedful.formats.catalogues import json
from heedful.formats.document import TextDocument


def find_segments(document: TextDocument) -> None:
    json.find_segments(document, allows_last_comma=True)
