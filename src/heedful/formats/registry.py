"""Which format a file is in, and its text in the encoding that it came in."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.files import extension_of
from heedful.formats.document import Document
from heedful.formats.lines import encoding_of, read_whole

Finder = Callable[[Document], None]  # finds a document's segments

LARGEST = 50_000_000  # bytes, or characters
MODULES = {
    "text": "documents.prose",
    "html": "documents.html",
    "markdown": "documents.markdown",
    "po": "catalogues.po",
    "json": "catalogues.json",
    "xliff": "catalogues.xliff",
    "srt": "documents.subtitles",
    "vtt": "documents.subtitles",
}
FORMATS = ["lines", *MODULES]
EXTENSIONS = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".po", ".pot"], "po"),
    **dict.fromkeys([".json", ".arb"], "json"),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff"], "xliff"),
    ".srt": "srt",
    ".vtt": "vtt",
}
# Line by line, these would come out broken.
UNSUPPORTED = {
    ".docx",
    ".doc",
    ".pdf",
    ".odt",
    ".xlsx",
    ".pptx",
    ".rtf",
    ".tmx",
    ".xml",
    ".yaml",
    ".yml",
    ".csv",
    ".mo",
}
NOT_CHARSETS = ("undefined", "idna", "punycode", "unicode-escape", "raw-unicode-escape")  # though Python has them
DECLARATIONS = {
    "po": rb'Content-Type:[^"]*charset=([\w.:-]+)',
    "html": rb"""<meta[^>]+charset\s*=\s*["']?([\w.:-]+)|^<\?xml[^>]+encoding=["']([\w.:-]+)""",
    "xliff": rb"""^\s*<\?xml[^>]+encoding=["']([\w.:-]+)""",
}


def format_of(path: Path) -> str:
    extension = extension_of(path)
    if extension in UNSUPPORTED:
        raise HeedfulError(f"{path}: {extension} is not supported. Convert it to one of {', '.join(FORMATS)}")
    return EXTENSIONS.get(extension, "lines")


def parse(
    text: str, kind: str | Finder, name: str, source: str, target: str, most_segments: int | None = None
) -> Document:
    if isinstance(kind, str) and kind not in MODULES:
        raise UsageError(f"format must be {', '.join(FORMATS)}, not {kind!r}")
    if len(text) > LARGEST:
        raise HeedfulError(f"{name} has more than {LARGEST:,} characters. Split it")
    document = Document(text, name, source, target, most_segments=most_segments)
    if "\0" in text:
        raise document.error(text.index("\0"), "holds a NUL, so it is not text. Check the file and its format")
    if kind in ("text", "markdown", "po", "srt", "vtt") and "\n" not in text and "\r" in text.rstrip():
        raise document.error(0, "lines seem to end in CR alone. Save the file with LF or CRLF line ends")
    (import_module(f"heedful.formats.{MODULES[kind]}").find_segments if isinstance(kind, str) else kind)(document)
    return document


@dataclass(frozen=True)
class Stored:
    """A file's text, and how it was turned into bytes."""

    text: str
    kind: str
    encoding: str
    mark: bytes

    @classmethod
    def read(cls, path: Path, kind: str) -> "Stored":
        with path.open("rb", buffering=0) as file:
            return cls.decode(read_whole(file, str(path), LARGEST), kind, str(path))

    @classmethod
    def decode(cls, content: bytes, kind: str, name: str) -> "Stored":
        """A byte order mark outranks what the file declares."""
        encoding, mark = encoding_of(content)
        declared = re.search(DECLARATIONS.get(kind, rb"(?!)"), content[:65536], re.IGNORECASE)
        said = declared[declared.lastindex or 0].decode() if declared else "utf-8"
        if encoding == "utf-8" and not mark and said.upper() not in ("CHARSET", "ASCII", "US-ASCII", "UTF-16"):
            encoding = said
        try:
            encoding = codecs.lookup(encoding).name
            if encoding in NOT_CHARSETS:
                raise LookupError
            encoding = "cp1252" if kind == "html" and encoding == "iso8859-1" else encoding  # as browsers read it
            return cls(
                content.removeprefix(mark).decode(encoding),
                kind,
                "ascii" if "ASCII" in said.upper() and content.isascii() else encoding,
                mark,
            )
        except LookupError:
            raise HeedfulError(f"{name}: its charset {encoding} is unknown. Convert the file to UTF-8") from None
        except UnicodeDecodeError as error:
            line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
            raise HeedfulError(f"{name}, line {line}: not valid {encoding.upper()}. Save the file as UTF-8") from None

    def encoded(self, text: str) -> bytes:
        if self.kind in ("html", "xliff"):
            return self.mark + text.encode(self.encoding, "xmlcharrefreplace")
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError:  # only a catalogue can be in a smaller charset
            return re.sub(r'(Content-Type:[^"]*charset=)[\w.:-]+', r"\1UTF-8", text, count=1).encode()
