"""OpenDocument: texts, presentations, spreadsheets and drawings, which all hold their text in one way."""

from heedful.formats.office.opendocument.reader import find_segments

__all__ = ["find_segments"]
