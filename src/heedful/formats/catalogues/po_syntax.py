"""The syntax of gettext catalogues. No library gives an entry's place in the file, which splicing needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from heedful.formats.document import TextDocument

ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", '"': '"', "\\": "\\"}
_QUOTING = {code: f"\\{code:03o}" for code in range(0x20)}
_QUOTING |= {ord(character): f"\\{letter}" for letter, character in ESCAPES.items()}
REMARK = "# Heedful: "
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_TOKEN = re.compile(
    rf"(?P<comment>#[^\n]*)|(?P<keyword>msg(?:ctxt|id_plural|id|str(?:\[\d+\])?))(?P<strings>(?:\s*{_STRING})+)|\S"
)


@dataclass
class Entry:
    fields: dict[str, str] = field(default_factory=dict)  # by keyword
    flags: list[str] = field(default_factory=list)
    flags_at: int | None = None  # just after the `#,`
    start: int | None = None  # of its first keyword, or of the `#|` lines before that
    first: int | None = None  # of its first comment or keyword
    remarks: list[tuple[int, int]] = field(default_factory=list)  # the lines that an earlier run wrote
    strings: tuple[int, int] = (0, 0)  # from the first msgstr to the end of the last

    @property
    def translations(self) -> list[str]:
        return [text for keyword, text in self.fields.items() if keyword.startswith("msgstr")]

    @property
    def has_msgstr(self) -> bool:
        return next(reversed(self.fields), "").startswith("msgstr")

    @property
    def is_header(self) -> bool:
        return self.fields["msgid"] == "" and "msgctxt" not in self.fields

    def header_field(self, name: str) -> str:
        found = re.search(rf"^{name}:(.*)$", self.translations[0], re.MULTILINE | re.IGNORECASE)
        return found[1].strip() if found else ""


def unquoted(strings: str) -> str:
    def characters(escape: re.Match[str]) -> str:
        if escape[1]:
            return ESCAPES.get(escape[1], escape[0])
        codes = bytes(int(n[1:], 16) if n[0] == "x" else int(n, 8) % 256 for n in escape[0].split("\\")[1:])
        return codes.decode("latin-1" if "\ufffd" in codes.decode(errors="replace") else "utf-8")

    escapes = r"(?:\\[0-7]{1,3}|\\x[\da-fA-F]{1,2})+|\\(.)"
    return "".join(re.sub(escapes, characters, string[1:-1]) for string in re.findall(_STRING, strings))


def quoted(text: str, newline: str) -> str:
    lines = [f'"{line.translate(_QUOTING)}"' for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return lines[0] if len(lines) == 1 else newline.join(['""', *lines])


def entries(document: TextDocument) -> Iterator[Entry]:
    """Without the obsolete ones."""
    entry = Entry()
    for token in _TOKEN.finditer(document.text):
        keyword, comment = token["keyword"] or "", token["comment"] or ""
        if entry.has_msgstr and not keyword.startswith("msgstr"):
            yield entry
            entry = Entry()
        if entry.first is None:
            entry.first = token.start()
        if comment.startswith("#~"):
            entry = Entry()
        elif comment.startswith(REMARK):
            entry.remarks.append((token.start(), token.end() + 1))
        elif comment.startswith("#,"):
            entry.flags += [flag.strip() for flag in comment[2:].split(",")]
            entry.flags_at = token.start() + 2
        elif not comment and not _may_follow(entry, keyword):
            is_cut = re.match(
                r'[\w\[\] \t]*"(?:[^"\\\n]|\\.)*+\\?$', document.text[token.start() :][:10_000].partition("\n")[0]
            )
            raise document.error(
                token.start(), f"{'a string has no closing quote' if is_cut else 'not valid PO syntax'}. Repair it"
            )
        if entry.start is None and (keyword or comment.startswith("#|")):
            entry.start = token.start()
        if keyword:
            first = entry.strings[0] if entry.has_msgstr else token.start()
            entry.fields[keyword], entry.strings = unquoted(token["strings"]), (first, token.end())
    if entry.has_msgstr:
        yield entry
    elif entry.fields:
        raise document.error(entry.start or 0, "this entry has no msgstr. Repair it, or copy the file again")


def _may_follow(entry: Entry, keyword: str) -> bool:
    last = next(reversed(entry.fields), "")
    if keyword == "msgid_plural" and last == "msgid":
        return not entry.is_header
    if keyword.startswith("msgstr["):
        return keyword not in entry.fields and (last == "msgid_plural" or last.startswith("msgstr["))
    return last in {"msgctxt": [""], "msgid": ["", "msgctxt"], "msgstr": ["msgid"]}.get(keyword, [])
