"""What Apple's three formats share: their placeholders."""

from heedful.formats.catalogues.entries import with_atoms
from heedful.text.parts import Parts

_OWN = r"%(?:\d++\$)?#@[^@\s]{1,200}@|%arg\b"  # the usual rules know the others


def parts_of(text: str) -> Parts:
    return with_atoms(text, _OWN, in_order="%#")
