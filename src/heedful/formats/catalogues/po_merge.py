"""Brings a gettext catalogue up to date with its template, as msgmerge --previous does.

An entry whose source has changed is left empty, to be translated, and its old wording stays as an obsolete entry.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from heedful.formats.catalogues.messages import Message
from heedful.formats.catalogues.po_formats import grammar_of
from heedful.formats.catalogues.po_syntax import Entry, entries, quoted
from heedful.formats.document import TextDocument
from heedful.text.bitext import message_units

ALIKE = 60  # per cent, for a new entry to follow on from an old one. It is msgmerge's threshold too

_OBSOLETE = re.compile(r"^#~(\|?)", re.MULTILINE)
_DATE = "POT-Creation-Date"
_BLANKS = {"Language": "", "Plural-Forms": "nplurals=INTEGER; plural=EXPRESSION;"}


class _Item(NamedTuple):
    entry: Entry
    text: str  # as it stands
    is_obsolete: bool
    comments: Sequence[str]  # from here on with no #~
    names: Sequence[str]  # the lines of msgctxt, msgid and msgid_plural
    strings: Sequence[str]

    @property
    def name(self) -> tuple[str | None, str]:
        return self.entry.fields.get("msgctxt"), self.entry.fields["msgid"]

    def marked(self, *signs: str) -> list[str]:
        """The comments of some kinds. A translator's has no sign."""
        return [line for line in self.comments if (line[1:2] if line[1:2] in (".", ":", ",", "|") else "") in signs]

    @property
    def from_program(self) -> tuple[list[str], ...]:
        """What the template decides, however it is wrapped."""
        words = ([word for line in self.marked(sign) for word in line[2:].split()] for sign in ".:")
        return *words, sorted(set(self.entry.flags) - {"fuzzy", ""})


def _items(document: TextDocument) -> Iterator[_Item]:
    revived = replace(document, text=_OBSOLETE.sub(lambda mark: " #|" if mark[1] else "  ", document.text))
    done = 0
    for entry in entries(revived):
        start, end = entry.strings
        above = [line.strip() for line in revived.text[done:start].split("\n") if line.strip()]
        strings = [line.strip() for line in revived.text[start:end].split("\n")]
        text, done = document.text[done:end], end
        comments, names = ([line for line in above if (line[0] == "#") == wanted] for wanted in (True, False))
        is_obsolete = document.text.startswith("#~", document.text.rfind("\n", 0, start) + 1)
        yield _Item(entry, text.strip().replace("\r\n", "\n"), is_obsolete, comments, names, strings)


def merged(template: TextDocument, existing: TextDocument | None) -> str:
    wanted = {item.name: item for item in _items(template) if not item.is_obsolete}
    found = list(_items(existing)) if existing else []
    old = {item.name: item for item in sorted(found, key=lambda item: not item.is_obsolete)}
    header, own_header = wanted.pop((None, ""), None), old.pop((None, ""), None)
    gone = [item for item in found if old.get(item.name) is item and item.name not in wanted]
    gone = [item for item in gone if any(item.entry.translations)]
    changed = [item for item in gone if not item.is_obsolete]
    sources, pieces = [item.name[1] for item in changed], []
    for name, item in wanted.items():
        before = old.get(name)
        if before and before.entry.fields.get("msgid_plural") == item.entry.fields.get("msgid_plural"):
            pieces.append(_kept(item, before))
            continue
        if not before and (near := extractOne(name[1], sources, scorer=ratio, score_cutoff=ALIKE)):
            before = changed[near[2]]
        pieces.append(_new(item, before))
    pieces += [item.text if item.is_obsolete else _obsolete(item) for item in gone]
    if existing and pieces == [item.text for item in found if item is not own_header]:
        return existing.text  # a new date alone changes nothing
    ending = existing.text[found[-1].entry.strings[1] :].strip() if existing and found else ""
    text = "\n\n".join(filter(None, [_header(header, own_header), *pieces, ending])) + "\n"
    return text.replace("\r\n", "\n").replace("\n", (existing or template).newline)


def _flags(item: _Item, is_fuzzy: bool) -> list[str]:
    flags = [*(["fuzzy"] if is_fuzzy else []), *(flag for flag in item.entry.flags if flag not in ("fuzzy", ""))]
    return [f"#, {', '.join(flags)}"] if flags else []


def _kept(item: _Item, old: _Item) -> str:
    if not old.is_obsolete and item.from_program == old.from_program:
        return old.text
    is_fuzzy = "fuzzy" in old.entry.flags
    comments = [
        *old.marked(""),
        *item.marked(".", ":"),
        *_flags(item, is_fuzzy),
        *(old.marked("|") if is_fuzzy else []),
    ]
    return "\n".join([*comments, *old.names, *old.strings])


def _new(item: _Item, old: _Item | None) -> str:
    previous = [f"#| {line}" for line in old.names] if old else []
    strings = ['msgstr[0] ""', 'msgstr[1] ""'] if "msgid_plural" in item.entry.fields else ['msgstr ""']
    comments = [*(old or item).marked(""), *item.marked(".", ":"), *_flags(item, is_fuzzy=False), *previous]
    return "\n".join([*comments, *item.names, *strings])


def _obsolete(item: _Item) -> str:
    previous = [f"#~{line[1:]}" for line in item.marked("|")]
    return "\n".join([*item.marked("", ","), *previous, *(f"#~ {line}" for line in [*item.names, *item.strings])])


def _header(template: _Item | None, own: _Item | None) -> str:
    if own:
        names = (_DATE, "Report-Msgid-Bugs-To")
        values = {name: template.entry.header_field(name) for name in names} if template else {}
        return _with_fields(own, own.comments, {name: value for name, value in values.items() if value})
    return _with_fields(template, template.marked(""), _BLANKS) if template else ""


def _with_fields(header: _Item, comments: Sequence[str], values: dict[str, str]) -> str:
    text = header.entry.translations[0]
    for name, value in values.items():
        text = re.sub(rf"(?im)^{name}:.*$", f"{name}: {value}".replace("\\", "\\\\"), text)
    strings = header.strings if text == header.entry.translations[0] else ["msgstr " + quoted(text, "\n")]
    return "\n".join([*comments, *header.names, *strings])


def messages(document: TextDocument) -> Iterator[Message]:
    for item in _items(document):
        entry, is_fuzzy = item.entry, "fuzzy" in item.entry.flags
        texts = list(filter(None, [entry.fields["msgid"], entry.fields.get("msgid_plural")]))
        units = list(message_units(entry.fields.get("msgctxt", ""), texts, entry.translations)) if texts else []
        for unit in filter(lambda unit: unit.target, units):
            is_last = unit is units[-1]
            fault = "" if is_fuzzy else _fault(entry, texts, unit.target, is_last)  # gettext ignores a fuzzy one
            plural = texts[1] if len(texts) > 1 else ""
            yield Message(unit, document.line_of(entry.strings[0]), is_fuzzy, plural, fault, item.is_obsolete)


def _fault(entry: Entry, texts: Sequence[str], translation: str, is_last: bool) -> str | None:
    """By its format flag. Without one, only braces are taken for placeholders."""
    if not (grammar := grammar_of(entry.flags)):
        return None if "{" in texts[0] and not any(flag.startswith("no-") for flag in entry.flags) else ""
    found, *wanted = (
        {re.sub(r"^%\d+\$", "%", each) for each in grammar.arguments(text)} for text in (translation, *texts)
    )
    may_omit = len(texts) > 1 and not is_last and found < wanted[-1]
    is_named = all(each.startswith(("%(", "{")) and each != "{}" for each in found)
    if may_omit or any(grammar.agree(text, translation) for text in texts) or (is_named and found == wanted[-1]):
        return ""
    ours, theirs = (" ".join(grammar.arguments(text)) or "none" for text in (translation, texts[-1]))
    return f"the translation's placeholders are {ours}, and the source's are {theirs}. Correct it, or empty it"
