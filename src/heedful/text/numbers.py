"""Whether a translation keeps its source's numbers, in any script's digits."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from heedful.core.arrays import Span
from heedful.core.patterns import lazy_pattern
from heedful.text import scripts

BUDDHIST_ERA = 543  # years, which Thai and Lao add to ours
_SHORT = 40  # characters

# Digits after a letter are part of a name, as in A4, but only in scripts that put a space before a number.
_NUMBER = lazy_pattern(r"(?<![\d_A-Za-zªµºÀ-ÖØ-öø-ԯḀ-ỿ])\d+(?:[.,'’:٫٬．]\d+|[ \xa0\u202f]\d{3}\b)*")
_DIGIT = lazy_pattern(r"\d")
_COUNTED = lazy_pattern(r"\.?[\s-]?[^\W\d_]++(?!\d)")  # the word after a number, which is not the x of 16x16
_NUMERALS = str.maketrans("〇一二三四五六七八九零两兩．", "0123456789022.", ",")
_POWERS = {"十": 1, "百백": 2, "千천": 3, "万萬만": 4, "亿億억": 8, "兆조": 12}
_UNITS = {unit: 10**power for units, power in _POWERS.items() for unit in units}
_UNIT = f"[{''.join(_UNITS)}]"
_FIGURE = r"\d{1,15}(?:,\d{3}){0,4}(?:[.．]\d{1,6})?|[〇一二三四五六七八九零两兩]{1,15}"
_AMOUNT = lazy_pattern(
    rf"(?:(?:{_FIGURE})? ?[多余]?{_UNIT} ?){{1,12}}(?:{_FIGURE})?|[〇一二三四五六七八九零两兩]{{1,15}}"
)


class _Amount(NamedTuple):
    """A number in Chinese, Japanese or Korean numerals or units, such as 三十五 or 3万5000."""

    start: int
    end: int
    digits: str


def changed_numbers(source: str, target: str) -> list[str]:
    """Either language's separators will do. A small number may be spelt out, and 5 p.m. may be 17."""
    if not _DIGIT.search(source) or set(_NUMBER.findall(source)) <= set(_NUMBER.findall(target)):
        return []
    written, groups = _numbers(target), Counter(map(_digits, re.findall(rf"\d++(?!{_UNIT})", target)))
    amounts_read, amounts_written = list(_amounts(source)), list(_amounts(target))
    values = {*written, *(amount.digits for amount in amounts_written)}
    new = [n for n in written - _numbers(source) if not any(_may_be(amount.digits, n) for amount in amounts_read)]
    has_era = scripts.has_thai_or_lao(source + target)
    changed = []
    for match in _NUMBER.finditer(source):
        digits = _digits(match[0])
        own_groups = Counter(filter(None, map(_digits, re.findall(r"\d+", match[0]))))
        is_time = re.match(r"\s?[ap]\.?m\b", source[match.end() :], re.IGNORECASE)
        is_small = len(digits) < 3 and int(digits or 0) <= 20 and not new
        if digits in written or is_time or (is_small and _may_be_spelt(source, match.end())):
            continue
        if whole := next((each.digits for each in amounts_read if each.start <= match.start() < each.end), None):
            is_round = len(whole.rstrip("0")) == 1 and not new  # 100万 is "a million"
            is_kept = is_round or any(_may_be(whole, value) for value in values)
        else:
            is_kept = bool(own_groups and not own_groups - groups)
            is_kept |= any(_may_be(amount.digits, digits) for amount in amounts_written)
        if has_era and len(digits) == 4:
            is_kept |= any(str(int(digits) + shift) in written for shift in (BUDDHIST_ERA, -BUDDHIST_ERA))
        if not is_kept:
            changed.append(match[0])
    return changed


def _may_be_spelt(source: str, end: int) -> bool:
    """A label such as "Layer 2" keeps its digits."""
    return len(source) > _SHORT or source.endswith(tuple(".!?。")) or bool(_COUNTED.match(source, end))


def number_spans(text: str) -> list[Span]:
    return [match.span() for match in _NUMBER.finditer(text)]


def end_of_number(text: str, start: int) -> int | None:
    return match.end() if (match := _NUMBER.match(text, start)) else None


def is_same(first: str, second: str) -> bool:
    """With any separators, and in any script's digits."""
    return bool(first and second) and _digits(first) == _digits(second)


def spans_of(number: str, text: str) -> list[Span]:
    return [(start, end) for start, end in number_spans(text) if is_same(text[start:end], number)]


def _digits(number: str) -> str:
    return "".join(str(int(digit)) for digit in number if digit.isdecimal()).lstrip("0")


def _numbers(text: str) -> Counter[str]:
    return Counter(map(_digits, _NUMBER.findall(text)))


def _may_be(amount: str, digits: str) -> bool:
    """A few digits may stand before a word like "million", so that 2.5 is 250万."""
    is_scaled = len(digits) < 5 and len(amount) > 3
    return amount == digits or (is_scaled and amount.rstrip("0") == digits.rstrip("0"))


def _amounts(text: str) -> Iterator[_Amount]:
    for match in () if scripts.is_latin(text) else _AMOUNT.finditer(text):
        terms, figure = list[float](), 0.0  # 3万5千2 is 30,000, 5,000 and the figure 2
        for part in re.findall(f"{_FIGURE}|{_UNIT}", match[0]):
            if part not in _UNITS:
                figure = float(part.translate(_NUMERALS))
                continue
            while terms and terms[-1] < _UNITS[part]:  # a unit multiplies all that is smaller before it
                figure += terms.pop()
            terms.append((figure or 1) * _UNITS[part])
            figure = 0
        yield _Amount(*match.span(), str(round(sum(terms) + figure)))
