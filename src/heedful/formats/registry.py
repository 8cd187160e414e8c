"""Every format, each as one row. A format's module is imported only when a file needs it."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.files import extension_of
from heedful.core.languages import is_code
from heedful.formats import layouts, storage
from heedful.formats.document import Document, Stated, TextDocument
from heedful.formats.lines import read_whole
from heedful.formats.unsupported import SUCCESSORS, UNSUPPORTED

SAMPLE = 4000  # characters, which are plenty to tell a language by

Finder = Callable[[TextDocument], None]  # finds the segments of a text that is in none of these formats


class Format(NamedTuple):
    name: str
    extensions: Sequence[str]
    module: str  # which has `find_segments(document)`, and may have `stated_languages(document)`
    stored_as: storage.Storage
    output_extensions: Mapping[str, str] = {}  # those that differ from the input's
    # Other formats that it can be written in: their extensions, each with the module to use in place of its own.
    conversions: Mapping[str, str] = {}
    is_only_read: bool = False  # so it is always converted, by default in the first way
    is_heard: bool = False  # its reader is given what `Translator.heard` makes of the file
    place: Callable[[int], str] = "line {}".format  # names one of a document's `lines`
    is_streamed: bool = False  # each line stands alone, so a caller need not hold the whole file
    names_its_source: bool = False  # and refuses any other source language
    root: str = ""  # its XML element, where other files have the same extension
    # It holds the source beside the translation. Its module has `messages(document)`, and may have `merged`.
    is_bilingual: bool = False
    layout: layouts.Layout = layouts.PAGES
    has_columns: bool = False

    def place_in(self, name: str, line: int) -> str:
        """A zip has no lines, so its warnings say for themselves where they are."""
        return name if self.is_zip else f"{name}, {self.place(line)}"

    @property
    def is_zip(self) -> bool:
        return self.stored_as is storage.ZIP

    @property
    def is_catalogue(self) -> bool:
        """Its entries have keys."""
        return self.module.startswith("catalogues.")


_XLIFF = [".xlf", ".xliff", ".sdlxliff", ".mqxliff"]
_TEMPLATES = [".php", ".phtml", ".jsp", ".ejs", ".hbs", ".njk", ".twig"]
_RECORDINGS = "mp3 wav flac ogg oga opus m4a m4b aac wma aif aiff amr mp4 m4v mkv mov avi webm wmv flv mpg mpeg 3gp"
_RECAST = "documents.subtitle_conversion"
_CUES = layouts.SUBTITLES
_ROWS = [
    Format("lines", [".txt"], "lines", storage.LINES, is_streamed=True),
    Format("text", [], "documents.prose", storage.UNICODE),
    Format("html", [".html", ".htm", ".xhtml", *_TEMPLATES], "documents.html", storage.HTML),
    Format("markdown", [".md", ".markdown"], "documents.markdown", storage.UNICODE),
    Format("mdx", [".mdx"], "documents.mdx", storage.UNICODE),
    Format("quarto", [".qmd", ".rmd"], "documents.quarto", storage.UNICODE),
    Format("ipynb", [".ipynb"], "documents.notebook", storage.UNICODE),
    Format("rst", [".rst"], "documents.rst", storage.UNICODE),
    Format("eml", [".eml"], "mail", storage.Bytes()),
    Format(
        "pdf",
        [".pdf"],
        "pdf",
        storage.Bytes(may_be_text=False),
        conversions=dict.fromkeys([".docx", ".html", ".md", ".txt"], "pdf"),
        is_only_read=True,
        place="page {}".format,
    ),
    Format(
        "recording",
        [f".{extension}" for extension in _RECORDINGS.split()],
        "recordings",
        storage.Bytes(may_be_text=False),
        conversions=dict.fromkeys([".srt", ".vtt", ".txt"], "recordings"),
        is_only_read=True,
        is_heard=True,
        place=lambda second: time.strftime("at %H:%M:%S", time.gmtime(second - 1)),
    ),
    Format(
        "po",
        [".po", ".pot"],
        "catalogues.po",
        storage.PO,
        output_extensions={".pot": ".po"},
        is_bilingual=True,
        layout=layouts.GETTEXT,
    ),
    Format("json", [".json", ".arb"], "catalogues.json", storage.UNICODE),
    Format("jsonc", [".jsonc"], "catalogues.jsonc", storage.UNICODE),
    Format("yaml", [".yml", ".yaml"], "catalogues.yaml", storage.UNICODE),
    Format("android", [".xml"], "catalogues.android", storage.XML, root="resources", layout=layouts.ANDROID),
    Format("strings", [".strings"], "catalogues.strings", storage.UNICODE, layout=layouts.APPLE),
    Format("stringsdict", [".stringsdict"], "catalogues.stringsdict", storage.XML, layout=layouts.APPLE),
    Format(
        "xcstrings",
        [".xcstrings"],
        "catalogues.xcstrings",
        storage.UNICODE,
        names_its_source=True,
        is_bilingual=True,
        layout=layouts.XCODE,
    ),
    Format("qt", [".ts"], "catalogues.qt", storage.XML, root="TS", is_bilingual=True, layout=layouts.QT),
    Format("fluent", [".ftl"], "catalogues.fluent", storage.UNICODE),
    Format("properties", [".properties"], "catalogues.properties", storage.UNICODE, layout=layouts.JAVA),
    Format("resx", [".resx", ".resw"], "catalogues.resx", storage.XML, layout=layouts.DOTNET),
    Format(
        "xliff", _XLIFF, "catalogues.xliff", storage.XML, names_its_source=True, is_bilingual=True, layout=layouts.XLIFF
    ),
    Format("srt", [".srt"], "documents.subtitles", storage.UNICODE, conversions={".vtt": _RECAST}, layout=_CUES),
    Format("vtt", [".vtt"], "documents.subtitles", storage.UNICODE, conversions={".srt": _RECAST}, layout=_CUES),
    Format("ass", [".ass", ".ssa"], "documents.substation", storage.UNICODE, layout=_CUES),
    Format("csv", [".csv"], "documents.csv", storage.UNICODE, has_columns=True),
    Format("tsv", [".tsv", ".tab"], "documents.tsv", storage.UNICODE, has_columns=True),
    Format("docx", [".docx", ".docm", ".dotx", ".dotm"], "office.ooxml", storage.ZIP),
    Format("pptx", [".pptx", ".pptm", ".ppsx", ".ppsm", ".potx", ".potm"], "office.ooxml", storage.ZIP),
    Format("xlsx", [".xlsx", ".xlsm", ".xltx", ".xltm"], "office.ooxml", storage.ZIP, has_columns=True),
    Format("odt", [".odt", ".ott"], "office.opendocument", storage.ZIP),
    Format("odp", [".odp", ".otp", ".odg"], "office.opendocument", storage.ZIP),
    Format("ods", [".ods", ".ots"], "office.opendocument", storage.ZIP, has_columns=True),
    Format("epub", [".epub"], "office.epub", storage.ZIP),
]
_CORPUS_ROWS = {  # each module has `read_pairs(path, languages)`, and may have `read_units`
    "corpora.table": [".tsv", ".csv", ".tab", ".txt"],
    "corpora.json_lines": [".jsonl", ".ndjson", ".json"],
    "corpora.tmx": [".tmx"],
    "corpora.mo": [".mo", ".gmo"],
    "catalogues.xliff": [*_XLIFF, ".mxliff"],
    "catalogues.po": [".po"],
    "catalogues.qt": [".ts"],
    "catalogues.xcstrings": [".xcstrings"],
}

FORMATS = {row.name: row for row in _ROWS}
DEFAULT = _ROWS[0].name
EXTENSIONS = {extension: row.name for row in _ROWS for extension in row.extensions}
CORPUS_MODULES = {extension: module for module, extensions in _CORPUS_ROWS.items() for extension in extensions}


def format_named(kind: str) -> Format:
    if kind not in FORMATS:
        raise UsageError(f"format must be {', '.join(FORMATS)}, not {kind!r}")
    return FORMATS[kind]


def format_of(path: Path) -> str:
    extension = extension_of(path)
    if extension in SUCCESSORS:
        raise HeedfulError(f"{path}: {extension} is not supported. Open it, and save it as {SUCCESSORS[extension]}")
    if extension in UNSUPPORTED and extension not in EXTENSIONS:
        raise HeedfulError(
            f"{path}: {extension} is not supported, being {UNSUPPORTED[extension]}. Convert it to one of "
            f"{', '.join(FORMATS)}. If it really is plain text, give the format lines"
        )
    return EXTENSIONS.get(extension, DEFAULT)


def is_of_format(path: Path, kind: str) -> bool:
    """A layout is .xml too, and TypeScript is .ts. A file that cannot be read is left for its reader to report."""
    if root := FORMATS[kind].root:
        with suppress(OSError, HeedfulError):
            return bool(re.search(rf"<{root}[\s>/]".encode(), read_file(path).replace(b"\0", b"")))
    return True


def read_file(path: Path) -> bytes:
    row = FORMATS[EXTENSIONS.get(extension_of(path), DEFAULT)]
    has_pictures = row.is_zip or row.is_only_read
    with path.open("rb", buffering=0) as file:
        return read_whole(file, str(path), storage.LARGEST_ZIP if has_pictures else storage.LARGEST)


def open_document(
    content: bytes | str,
    kind: str | Finder,
    name: str,
    source: str,
    target: str,
    *,
    most_segments: int | None = None,
    encoding: str | None = None,
    converted_to: str = "",
    columns: Sequence[str] = (),
) -> Document:
    """`content` is a file's bytes, or a text that the caller holds already. A language may be ""."""
    if not isinstance(kind, str):
        kind(text := storage.UNICODE.open(content, name, source, target, most_segments))
        return text
    row = format_named(kind)
    document = row.stored_as.in_encoding(encoding).open(content, name, source, target, most_segments)
    document.converted_to = converted_to or (next(iter(row.conversions)) if row.is_only_read else "")
    document.columns = columns if row.has_columns else ()
    import_module(f"heedful.formats.{row.conversions.get(document.converted_to, row.module)}").find_segments(document)
    return document


def stated_languages(content: bytes | str, kind: str, name: str, encoding: str | None = None) -> Stated:
    """The source and the target that the file itself names."""
    row = format_named(kind)
    read = getattr(import_module(f"heedful.formats.{row.module}"), "stated_languages", None)
    if not read:
        return None, None
    source, target = read(row.stored_as.in_encoding(encoding).open(content, name, "", "", None))
    return _as_code(source), _as_code(target)


def _as_code(said: str | None) -> str | None:
    """A template's blank, such as LANGUAGE or {{ lang }}, states nothing, and nor do the codes for no language."""
    code = re.split("[.@]", said or "")[0].strip().replace("_", "-")
    return code if is_code(code) and code.lower() not in ("und", "mul", "zxx", "mis") else None


def sample_text(content: bytes | str, kind: str | Finder, name: str, *, most_segments: int | None = None) -> str:
    """The start of the file's own prose, without markup, to tell its language by."""

    def sample(source: str) -> str:
        return sample_of(open_document(content, kind, name, source, "", most_segments=most_segments))

    # Under "und", for undetermined, what is marked with a language of its own is left out.
    is_strict = isinstance(kind, str) and format_named(kind).names_its_source
    return (not is_strict and sample("und")) or sample("")


def sample_of(document: Document) -> str:
    texts = (part[:SAMPLE] for segment in document.segments for part in segment.parts if isinstance(part, str))
    return " ".join(islice(texts, 400))[:SAMPLE]
