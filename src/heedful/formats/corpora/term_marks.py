"""How glossaries say that a term stays as it is, or that a translation must not be used."""

import re

from heedful.formats.corpora.layout import plain_label
from heedful.formats.corpora.pairs import Notes

_MARK = re.compile("dnt|do ?not ?translate|don t translate")  # no real translation, so it may stand in one's place
_KEPT = re.compile(f"{_MARK.pattern}|no ?translate|(not|non|un) ?translatable|read only")
_TRANSLATED = re.compile("translate|translatable|translation needed")
_FORBIDDEN = re.compile(
    "(deprecated|superseded|forbidden|obsolete|banned|rejected|not ?recommended|do not use) ?(term)?( admn sts)?"
)
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")


def unless_mark(translation: str) -> str:
    return "" if _MARK.fullmatch(plain_label(translation)) else translation


def is_kept(translation: str, notes: Notes) -> bool:
    """A comment may hold the mark as one of its clauses, which "do not translate as Klappe" does not."""
    if translation != unless_mark(translation) or _is_ticked(_KEPT, _YES, notes) or _is_ticked(_TRANSLATED, _NO, notes):
        return True
    return any(_KEPT.fullmatch(plain_label(clause)) for _, text in notes for clause in re.split("[,;.(]", text))


def is_forbidden(notes: Notes) -> bool:
    return _is_ticked(_FORBIDDEN, _YES, notes) or any(_FORBIDDEN.fullmatch(plain_label(text)) for _, text in notes)


def _is_ticked(labels: re.Pattern[str], answers: tuple[str, ...], notes: Notes) -> bool:
    return any(labels.fullmatch(plain_label(label)) and plain_label(text) in answers for label, text in notes)
