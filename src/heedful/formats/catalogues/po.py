"""gettext catalogues: as a corpus, and as a document whose untranslated entries are filled in and marked fuzzy."""

import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from heedful.core.languages import base_language, is_right_to_left, standard_code
from heedful.core.plurals import sample_of
from heedful.formats.catalogues.po_formats import grammar_of
from heedful.formats.catalogues.po_merge import merged as merged
from heedful.formats.catalogues.po_merge import messages as messages
from heedful.formats.catalogues.po_messages import Writer, add_message, with_number
from heedful.formats.catalogues.po_remarks import mark_for_review
from heedful.formats.catalogues.po_syntax import Entry, entries, quoted
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.document import Results, Stated, TextDocument
from heedful.formats.registry import read_file
from heedful.formats.storage import PO
from heedful.text import accelerators
from heedful.text.bitext import Unit, form_key, message_units

MOST_FORMS = 10
CREDITS = {"translator-credits", "translator_credits", "NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS"}  # for people
DIRECTION = "default:LTR"  # GTK reads its translation as a setting


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    """A plural entry gives its singular and its first plural."""
    return (unit[:2] for unit in read_units(path, languages, most_forms=2))


def read_units(path: Path, languages: Languages, most_forms: int | None = None) -> Iterator[Unit]:
    found = list(entries(PO.open(read_file(path), str(path), *languages, None)))
    header = next((entry for entry in found if entry.is_header), Entry({"msgstr": ""}))
    said, original = header.header_field("Language"), header.header_field("X-Source-Language")
    is_reversed = languages.is_catalogue_reversed(path, original, said)
    for entry in found:
        yield from (unit.reversed() if is_reversed else unit for unit in _units(entry, most_forms))


def _units(entry: Entry, most_forms: int | None = None) -> Iterator[Unit]:
    texts = list(filter(None, [entry.fields["msgid"], entry.fields.get("msgid_plural")]))
    translations = ["" if "fuzzy" in entry.flags else text for text in entry.translations[:most_forms]]
    return message_units(entry.fields.get("msgctxt", ""), texts, translations) if texts else iter(())


def find_segments(document: TextDocument) -> None:
    found = list(entries(document))
    forms = _settle_header(document, next((entry for entry in found if entry.is_header), None))
    marker = accelerators.marker_of([entry.fields["msgid"] for entry in found])
    for entry in found:
        if not entry.fields["msgid"] or CREDITS & {entry.fields["msgid"], entry.fields.get("msgctxt")}:
            continue
        if all(entry.translations):
            document.has_translations = True
            document.finished += [unit for unit in _units(entry) if unit.target]
        else:
            _fill(document, entry, forms, marker)


def stated_languages(document: TextDocument) -> Stated:
    header = next((entry for entry in entries(document) if entry.is_header), Entry({"msgstr": ""}))
    return header.header_field("X-Source-Language"), header.header_field("Language")


def _plural_rule(*codes: str) -> str:
    """Of the first code that is known. A region may have its own: 0 is singular in pt_BR, and plural in pt_PT."""
    from babel.core import UnknownLocaleError
    from babel.messages.plurals import get_plural

    for code in filter(None, codes):
        with suppress(UnknownLocaleError, ValueError):
            return get_plural(standard_code(code).replace("-", "_")).plural_forms
    return get_plural("en").plural_forms


def _settle_header(document: TextDocument, header: Entry | None) -> list[set[int]]:
    """Completes the header, and gives some of the numbers that each plural form is for."""
    entry, newline = header or Entry({"msgstr": ""}), document.newline
    document.check_language(entry.strings[0], entry.header_field("Language").replace("LANGUAGE", ""), document.target)
    rule, changes = entry.header_field("Plural-Forms"), {}
    if not entry.header_field("Language").replace("LANGUAGE", "") and document.target:
        changes["Language"] = document.target.replace("-", "_")
    if not re.search(r"charset=(?!CHARSET)\w", entry.header_field("Content-Type")):
        changes["Content-Type"] = "text/plain; charset=UTF-8"
    if not rule or "INTEGER" in rule:
        language = max(entry.header_field("Language").replace("LANGUAGE", ""), document.target, key=len)
        rule = _plural_rule(language, base_language(language))
        changes |= (
            {"Plural-Forms": rule} if "msgid_plural" in document.text or entry.header_field("Plural-Forms") else {}
        )

    text = entry.translations[0]
    for name, value in changes.items():
        text, count = re.subn(rf"^{name}:.*$", f"{name}: {value}", text, flags=re.MULTILINE | re.IGNORECASE)
        text += "" if count else "\n" * (bool(text) and not text.endswith("\n")) + f"{name}: {value}\n"
    if changes and header:
        document.edit(*header.strings, f"msgstr {quoted(text, newline)}")
    elif changes and document.text.strip():
        document.edit(0, 0, f'msgid ""{newline}msgstr {quoted(text, newline)}{newline * 2}')

    try:
        parts = re.search(r"nplurals\s*=\s*(\d+)\s*;\s*plural\s*=([^;]+)", rule)
        if not parts or not int(parts[1]):
            raise ValueError
        if int(parts[1]) > MOST_FORMS:
            raise document.error(entry.strings[0], f"the header has more than {MOST_FORMS} plural forms. Repair it")
        choose = gettext.c2py(parts[2])
        return [{n for n in range(200) if choose(n) == form} for form in range(int(parts[1]))]
    except (ValueError, ArithmeticError):
        raise document.error(entry.strings[0], "the header's Plural-Forms is not valid. Repair or remove it") from None


def _fill(document: TextDocument, entry: Entry, forms: list[set[int]], marker: str) -> None:
    start, newline, first = entry.start or 0, document.newline, len(document.segments)
    singular, plural = entry.fields["msgid"], entry.fields.get("msgid_plural")
    grammar, context = grammar_of(entry.flags), entry.fields.get("msgctxt", "")

    def translation_of(text: str, key: str = context, count: float | None = None) -> Writer:
        return add_message(document, start, text, grammar, marker, key=key, count=count)

    def source_of(numbers: set[int], plural: str) -> str:
        if 1 not in numbers or 2 in numbers:
            return plural
        may_omit = numbers == {1} and not (grammar and grammar.needs_number)
        return singular if may_omit else with_number(singular, plural, grammar)

    strings: dict[str, str | Writer] = {}
    if plural is not None:
        for form, numbers in enumerate(forms):
            key = f"msgstr[{form}]"
            text, count = source_of(numbers, plural), sample_of(numbers)
            strings[key] = entry.fields.get(key) or translation_of(text, form_key(context, form), count)
    elif singular == DIRECTION:
        strings["msgstr"] = "default:RTL" if is_right_to_left(document.target) else DIRECTION
    else:
        strings["msgstr"] = translation_of(singular)

    def write(done: Results) -> str:
        return newline.join(f"{k} {quoted(s if isinstance(s, str) else s(done), newline)}" for k, s in strings.items())

    document.edit(*entry.strings, write)
    mark_for_review(document, entry, range(first, len(document.segments)), write)
