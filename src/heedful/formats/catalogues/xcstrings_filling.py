"""One entry of a string catalogue in the target language: what it has already, and a unit for each that it lacks."""

from typing import Any

from heedful.formats.catalogues.apple import parts_of
from heedful.formats.catalogues.entries import Catalogue, key_of, shortened
from heedful.formats.catalogues.escapes import formattable
from heedful.formats.catalogues.plural_entries import wanted_forms
from heedful.text.parts import Parts, as_string

Table = dict[str, Any]  # as JSON has it, but a new unit's value is a function of the results

UNIT = "stringUnit"
_FRAMES = (UNIT, "value", "variations", "substitutions", "plural", "device", "width")  # they are no part of a key


def inner_key(key: str, name: str) -> str:
    return key if name in _FRAMES else shortened(key_of(key, name))


class Filler:
    def __init__(self, catalogue: Catalogue, source: str, offset: int) -> None:
        self.catalogue, self.source, self.offset = catalogue, source, offset

    def filled(self, own: Table, before: Table, key: str) -> Table:
        """A translation of another shape, such as a plural for a plain source, is a person's, and stays."""
        if _value(before) and UNIT not in own:
            return before
        if UNIT in own and "variations" in before and "variations" not in own:
            return before
        after = dict(before)
        if "variations" in own and UNIT not in own:
            after.pop(UNIT, None)
        for name, inner in own.items():
            old = before[name] if isinstance(before.get(name), dict) else {}
            if name == UNIT:
                after |= self._unit(parts_of(_value(own)), before, key, may_renumber="substitutions" not in own)
            elif not isinstance(inner, dict):
                after.setdefault(name, inner)
            elif name == "substitutions" and _value(before) and "#@" not in _value(before):
                continue
            elif name == "plural" and self.catalogue.is_translated and _value(inner.get("other")):
                after[name] = self._plural(inner, old, key)
            else:
                after[name] = self.filled(inner, old, inner_key(key, name))
        return after

    def _plural(self, own: Table, before: Table, key: str) -> Table:
        given = {category: parts_of(_value(form)) for category, form in own.items()}
        after = dict(before)
        for category, parts, count in wanted_forms(given, self.source, self.catalogue.document.target, has_zero=True):
            old = before[category] if isinstance(before.get(category), dict) else {}
            after[category] = old | self._unit(parts, old, key_of(key, category), count=count)
        return after

    def _unit(self, parts: Parts, before: Table, key: str, **traits: Any) -> Table:
        unit = before[UNIT] if isinstance(before.get(UNIT), dict) else {}
        if (
            "variations" in before
            or unit.get("state") == "translated"
            or (_value(before) and unit.get("state") != "new")
        ):
            return {}
        result = self.catalogue.result(key, parts, self.offset, **traits)
        return {UNIT: {"state": "needs_review", "value": lambda done: as_string(formattable(result(done), parts))}}


def _value(table: object) -> str:
    unit = table.get(UNIT) if isinstance(table, dict) else None
    value = unit.get("value") if isinstance(unit, dict) else None
    return value if isinstance(value, str) else ""
