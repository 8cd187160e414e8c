"""Whether a program can still fill a translation in."""

import re
from collections import Counter

from heedful.core.plurals import CATEGORIES
from heedful.project.reading import Reading
from heedful.text import icu
from heedful.text.placeholders import placeholders

_CATEGORY = re.compile(f"(?:{'|'.join(CATEGORIES)})$")
_MAY_BE_ONE = re.compile(r"\{[^{}]*+\}?|[%$]\S*+|\}")  # a quick first look
_VARIABLE = re.compile(r"\{\{-?\s*+([\w.]++)[^{}]*+\}\}|(?<![{%$])\{\s*+(\$?[\w.-]++)\s*+(?:[,:!][^{}]*+)?\}")
_OTHERS = re.compile(r"\$[\w@]++\$|%#@\w++@")
_SELECTOR = re.compile(r"\{\s*+(?:\w++\()?(\$[\w-]++)[^{}\n]*?->")
_CONVERSION = re.compile(r"%[^({<\d].*|%\d.*\D")  # such as %s, of which the number counts


def fault_of(source: Reading, index: int, translation: Reading, place: int) -> str:
    """Of one entry, or "" if it has none."""
    entry, text = source.entries[index], source.texts[index]
    if not source.format.is_catalogue:
        return _page_fault(text, translation.page.text) if translation.page else ""
    if entry.count is None:
        return "" if source.is_copied(index) else placeholder_fault(text, translation.texts[place])
    other = source.texts[source.by_key.get(_CATEGORY.sub("other", entry.key), index)]
    may_lack_one = not entry.key.endswith("other")
    return placeholder_fault(text, translation.texts[place], may_lack_one=may_lack_one, siblings=other)


def placeholder_fault(source: str, translation: str, *, may_lack_one: bool = False, siblings: str = "") -> str:
    """A plural form may leave its number out, or take it from the other forms, which are its `siblings`."""
    if _MAY_BE_ONE.findall(source) == _MAY_BE_ONE.findall(translation):
        return ""
    wanted, found = _names(source), _names(translation)
    percentages = {f"%{number}" for number in re.findall(r"(\d+)(?:[.,]\d+)?\s?%", f"{source}\n{translation}")}
    lacking = sorted((wanted - found).keys() - percentages)
    unknown = sorted((found - (wanted | _names(siblings))).keys() - percentages)
    faults = [f"lacks {', '.join(lacking)}"] if len(lacking) > (1 if may_lack_one else 0) else []
    faults += [f"has {', '.join(unknown)}, which the source lacks"] if unknown else []
    return f"the translation {' and '.join(faults)}. Correct it, or delete it" if faults else ""


def _page_fault(source: str, page: str) -> str:
    """On a page, people may change code and links, and move a template's variable to another paragraph."""
    names = (match[1] for match in _VARIABLE.finditer(re.sub("`[^`]*`", "", source))) if "{{" in source else ()
    lacking = [name for name in names if name and not re.search(rf"\{{\{{-?\s*{re.escape(name)}\b", page)]
    return f"the translation lacks {{{{ {lacking[0]} }}}}. Correct it, or delete it" if lacking else ""


def _names(text: str) -> Counter[str]:
    flat = _flattened(text)
    has_branches = flat != text or "->" in text
    names = [f"{{{{{each[1]}}}}}" if each[1] else f"{{{each[2]}}}" for each in _VARIABLE.finditer(flat)]
    names += [*_OTHERS.findall(flat), *(f"{{{name}}}" for name in _SELECTOR.findall(flat))]
    found = Counter({name for name in names if not name.startswith("{-")})  # a Fluent term is wording
    for name, count in placeholders(_OTHERS.sub("", _VARIABLE.sub("", flat))).items():
        if name[0] != "<":
            found[name] = count if _CONVERSION.fullmatch(name) and not has_branches else 1
    return found


def _flattened(text: str) -> str:
    """Each of ICU's choices becomes its variable, and the text of its branches."""
    pieces, done = [], 0
    for choice in icu.choices(text):
        branches = (_flattened(text[branch.start : branch.end]) for branch in choice.branches)
        pieces += [text[done : choice.start], f"{{{choice.variable}}}", *branches]
        done = choice.end
    return " ".join([*pieces, text[done:]])
