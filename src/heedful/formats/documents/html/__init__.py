"""HTML and XHTML: whole or a fragment, tidy or not, a page or a template."""

from collections.abc import Collection

from heedful.formats.document import Stated, TextDocument
from heedful.formats.documents.html.reader import Reader
from heedful.formats.documents.html.tokens import masked, tokenize


def find_segments(document: TextDocument, ignored: Collection[str] = ()) -> None:
    start = 0
    if document.text.startswith(("---", "+++")):  # most pages are spared the import of YAML
        from heedful.formats.documents import front_matter

        start = front_matter.find_segments(document)
    Reader(document, ignored, sets_direction=True).read(document.text[start:], start)


def stated_languages(document: TextDocument) -> Stated:
    roots = (token for token in tokenize(masked(document.text), 0) if token.name == "html")
    return next((root.language for root in roots), None), None
