"""A plural with an entry for each form gets the target language's forms."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from heedful.core.plurals import PluralForm, plural_forms, plural_rule
from heedful.formats.catalogues.entries import Catalogue, Value, Writer
from heedful.formats.catalogues.po_messages import with_number
from heedful.text.parts import Parts, as_string
from heedful.text.placeholders import placeholders


class Form(NamedTuple):
    start: int  # of the whole entry
    name_end: int  # its category is the last thing of that name before here
    value: Value
    end: int


class Wanted(NamedTuple):
    category: str
    parts: Parts  # of the source
    number: float  # one that it serves


def wanted_forms(
    given: Mapping[str, Parts], source: str, target: str, *, ordinal: bool = False, has_zero: bool = False
) -> Iterator[Wanted]:
    """`given` has `other`. With `has_zero`, the platform takes `zero` for 0 in any language."""
    forms = plural_forms(target, ordinal=ordinal)
    keeps_zero = has_zero and not ordinal and "zero" in given
    if keeps_zero and forms[0].category != "zero":
        forms = (PluralForm("zero", 0, True), *forms)
    for form in forms:
        if keeps_zero and form.category == "zero" and form.serves_one_number:
            parts = given["zero"]
        else:
            parts = given.get(plural_rule(source, ordinal=ordinal)(form.number), given["other"])
        yield Wanted(form.category, parts if form.serves_one_number else _numbered(parts, given["other"]), form.number)


def _numbered(parts: Parts, other: Parts) -> Parts:
    """A form that also serves 0 or 21 cannot say "One file"."""
    if not placeholders(as_string(other)) - placeholders(as_string(parts)):
        return parts
    if all(isinstance(part, str) for part in (*parts, *other)):
        return (with_number(as_string(parts), as_string(other), None),)
    return other


def add_plural(
    catalogue: Catalogue,
    stem: str,
    forms: Mapping[str, Form],
    *,
    separator: str | None = None,
    ordinal: bool = False,
    has_zero: bool = False,
    **traits: Any,
) -> list[Form]:
    """A form's key is `stem` and its category. Gives the forms that the target lacks, for the caller to remove.

    A new form is modelled on `other` and stands before it, with `separator` between them.
    """
    document, other = catalogue.document, forms.get("other")
    if not (other and catalogue.is_translated and "other" in catalogue.text[other.start : other.name_end]):
        for category, form in forms.items():
            catalogue.add(stem + category, form.value, **traits)
        return []
    separator = catalogue.space_before(other.start) if separator is None else separator
    given, unused = {category: form.value.parts for category, form in forms.items()}, dict(forms)
    for category, parts, count in wanted_forms(
        given, document.source, document.target, ordinal=ordinal, has_zero=has_zero
    ):
        place = unused.pop(category, other).value
        write = catalogue.writer(stem + category, place, parts, count=count, **traits)
        if category in forms:
            document.edit(place.start, place.end, write)
        else:
            document.edit(other.start, other.start, _new_form(catalogue.text, other, category, write, separator))
    return list(unused.values())


def _new_form(text: str, other: Form, category: str, write: Writer, separator: str) -> Writer:
    before, _, after = text[other.start : other.name_end].rpartition("other")
    head = before + category + after + text[other.name_end : other.value.start]
    return lambda done: head + write(done) + text[other.value.end : other.end] + separator
