"""Language codes, and the pairs that a model translates."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.language_rules import rules_of

OTHER_SCRIPT = 15  # a distance between codes that only another script reaches
_OTHER_NAMES = {"fil": "tl", "pob": "pt", "iw": "he", "in": "id", "ji": "yi"}  # OPUS's, and withdrawn codes
_RIGHT_TO_LEFT_SCRIPTS = {"adlm", "arab", "hebr", "nkoo", "syrc", "thaa"}


@lru_cache(1024)
def base_language(code: str) -> str:
    """`de`, `de-DE`, `DE_de`, `deu` and `ger` are all `de`."""
    base = re.split(r"[-_.@]", code.strip())[0].lower()
    if len(base) == 3:
        import langcodes  # slow to import, and two letters need no table

        if langcodes.tag_is_valid(base):
            base = langcodes.standardize_tag(base, macro=True).partition("-")[0]
    return _OTHER_NAMES.get(base, base)


def distance(first: str, second: str) -> int:
    """Between two codes of one language: 0 if they mean the same, a few for regions, 20 or more for scripts."""
    if plain(first) == plain(second):
        return 0
    import langcodes

    def tag(code: str) -> str:
        rest = re.split(r"[.@]", plain(code))[0].partition("-")[2] or ("br" if plain(code) == "pob" else "")
        whole = f"{base_language(code)}-{rest}"
        return whole if rest and langcodes.tag_is_valid(whole) else base_language(code)

    if not langcodes.tag_is_valid(base_language(first)):
        return 0
    return langcodes.tag_distance(tag(first), tag(second)) or int(("-" in tag(first)) != ("-" in tag(second)))


def is_same(first: str, second: str) -> bool:
    """Whether no translation lies between them: one language in one script."""
    if base_language(second) not in (base_language(first), rules_of(base_language(first)).also_called):
        return False
    return (first.isalpha() and second.isalpha()) or distance(first, second) < OTHER_SCRIPT


def standard_code(code: str) -> str:
    """As BCP 47 writes it: `deu_Latn` is `de`, and `pt_br` is `pt-BR`."""
    if not (rest := plain(code).partition("-")[2]):
        return base_language(code)
    import langcodes

    if langcodes.tag_is_valid(whole := f"{base_language(code)}-{rest}"):
        return langcodes.standardize_tag(whole)
    return base_language(code)


def is_code(code: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*", code))


def check_code(code: str) -> str:
    if not isinstance(code, str) or not is_code(code):
        raise UsageError(f"{code!r} is not a language code. Use one like de or pt-BR")
    return code


def language_names(code: str, *locales: str) -> list[str]:
    """In English and in the given languages, in lower case."""
    from babel import Locale, localedata

    base = base_language(code)
    names = [
        Locale(locale).languages.get(base)
        for locale in ("en", *map(base_language, locales))
        if localedata.exists(locale)
    ]
    return [name.lower() for name in names if name]


def english_name(code: str) -> str:
    return next(iter(language_names(code)), code).title()


def is_language(label: str) -> bool:
    """Whether a column's label is a language's code or its English name."""
    from babel import Locale

    names = Locale("en").languages
    is_known = re.fullmatch(r"[A-Za-z]{2}([-_][A-Za-z]{2,4})?", label.strip()) and base_language(label) in names
    return bool(is_known) or label.strip().title() in names.values()


def plain(code: str) -> str:
    return code.strip().lower().replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Pair:
    """None stands for a language that the model does not name: any is accepted there."""

    source: str | None = None
    target: str | None = None
    prefix: str = ""  # put before the text, to ask the model for this pair

    def __str__(self) -> str:
        return f"{self.source or 'any'} to {self.target or 'any'}"


def fitting_pairs(pairs: Sequence[Pair], source: str | None, target: str | None) -> Sequence[Pair]:
    """Among codes of the right language, the nearest in script and region wins."""
    for side, code in (("source", source), ("target", target)):
        if code is not None:
            nearest = _nearest(check_code(code), {getattr(pair, side) for pair in pairs} - {None}, side == "source")
            fitting: Collection[str | None] = nearest if nearest else {None}
            pairs = [pair for pair in pairs if getattr(pair, side) in fitting]
    return pairs


def is_right_to_left(code: str) -> bool:
    script = _script(code)
    return script in _RIGHT_TO_LEFT_SCRIPTS if script else rules_of(base_language(code)).is_right_to_left


def _script(code: str) -> str:
    """The one that the code names, or that its region implies."""
    subtags, regional = plain(code).split("-")[1:], rules_of(base_language(code)).regional_scripts
    named = (each for each in subtags if len(each) == 4 and each.isalpha())
    return next(named, "") or next((regional[each] for each in subtags if each in regional), "")


def _in_script(code: str, known: Collection[str], is_source: bool) -> Collection[str]:
    """A target that names its script gets no other."""
    rules, asked = rules_of(base_language(code)), _script(code)
    if not (wanted := asked or rules.usual_script):
        return known
    same = {each for each in known if (_script(each) or rules.usual_script or wanted) == wanted}
    if same or (asked and not is_source):
        return same
    return {each for each in known if not asked or rules.has_like_scripts or not _script(each)}


def _nearest(code: str, known: Collection[str], is_source: bool) -> Collection[str]:
    if exact := {each for each in known if plain(each) == plain(code)}:
        return exact
    rules = rules_of(base_language(code))
    spoken = {each for each in known if base_language(each) in (base_language(code), rules.also_called)}
    if is_source and not spoken:
        spoken = {each for each in known if base_language(each) in rules.read_as.split()}
    loose = _in_script(code, spoken, is_source)
    if len(loose) < 2:
        return loose
    least = min(distance(code, each) for each in loose)
    # Of codes that mean the same (aka and twi, pes and prs), the first is kept.
    nearest = {standard_code(each): each for each in sorted(loose, reverse=True) if distance(code, each) == least}
    general = nearest.get(base_language(code))  # which is better than some other region's
    return [general] if general else nearest.values()


def choose_pair(pairs: Sequence[Pair], source: str | None, target: str | None, model: str) -> Pair:
    """The one pair that fits."""
    fitting = fitting_pairs(pairs, source, target)
    if len(fitting) > 1 and source is None:
        fitting = fitting_pairs(fitting, "en", None) or fitting
    if len(fitting) == 1:
        return fitting[0]
    offered = fitting or pairs
    known = ", ".join(map(str, offered[:40])) + (" and more" if len(offered) > 40 else "")
    sources = dict.fromkeys(str(pair.source) for pair in pairs)
    if len(sources) > 2 and len(pairs) == len(sources) * (len(sources) - 1):
        known = f"between two of {' '.join(sources)}"
    if fitting:
        raise UsageError(f"{model} translates {known}. Choose one with --to (in Python: target)")
    asked = " ".join(f"{word} {code}" for word, code in [("from", source), ("to", target)] if code)
    raise HeedfulError(f"{model} does not translate {asked}, only {known}. Choose one of those, or another model")
