"""Where each platform keeps a file's translations, and how it spells a language in their names."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from heedful.core.languages import is_language

_THREE_LETTERS = {"ast", "ckb", "fil", "fur", "hsb", "kab", "nds", "yue"}  # most are also words, such as doc or src


def _with_underscores(code: str) -> str:
    return code.replace("-", "_")


def _for_android(code: str) -> str:
    """pt-rBR, but b+sr+Latn and b+es+419."""
    language, *rest = re.split("[-_]", code)
    if len(rest) == 1 and re.fullmatch("r?[A-Za-z]{2}", rest[0]):
        return f"{language}-r{rest[0][-2:].upper()}"
    return "+".join(["b", language, *rest]) if rest else language


def code_spelt_as(spelling: str) -> str:
    return re.sub("[+_]", "-", re.sub(r"^b\+|(?<=-)r(?=[A-Z]{2}$)", "", spelling))


@cache
def is_spelt_code(spelling: str) -> bool:
    code = code_spelt_as(spelling)
    language, *rest = code.split("-")
    is_known = language in _THREE_LETTERS or (len(language) == 2 and is_language(language))
    return is_known and all(re.fullmatch(r"(?i:[a-z]{2}|han[st]|latn|cyrl|arab|\d{3})", each) for each in rest)


class Home(NamedTuple):
    """For a source whose path does not name its language."""

    source: str  # a pattern for the end of its path
    target: str  # from its folder. It may hold {name}, {stem} and {suffix}, which are the source's
    is_sure: bool = False  # such a file is for translating, even if it has no translation yet


class Layout(NamedTuple):
    spell: Callable[[str], str] = str
    homes: Sequence[Home] = ()
    is_whole: bool = False  # a text whose translation may fall into other pieces, so that its lines cannot be merged


PAGES = Layout(homes=[Home("*", "{stem}.{language}{suffix}")])
ANDROID = Layout(
    _for_android,
    [Home("values/strings.xml", "../values-{language}/{name}", True), Home("values/*", "../values-{language}/{name}")],
)
APPLE = Layout(homes=[Home("Base.lproj/*", "../{language}.lproj/{name}", True)])
DOTNET = Layout(homes=[Home("Resources.res?", "{stem}.{language}{suffix}", True), *PAGES.homes])
GETTEXT = Layout(
    _with_underscores,
    [
        Home("*.pot", "{language}.po", True),
        Home("*.pot", "{language}/LC_MESSAGES/{stem}.po"),
        Home("*.pot", "{language}/{stem}.po"),
        Home("*.pot", "{stem}-{language}.po"),
    ],
)
JAVA = Layout(
    _with_underscores,
    [Home("[Mm]essages.*", "{stem}_{language}{suffix}", True), Home("*", "{stem}_{language}{suffix}")],
)
QT = Layout(_with_underscores, [Home("*", "{stem}_{language}{suffix}")])
SUBTITLES = PAGES._replace(is_whole=True)
XCODE = Layout(homes=[Home("*", "{name}", True)])
XLIFF = Layout(homes=[Home("messages.*", "{stem}.{language}{suffix}", True), *PAGES.homes])

# For pages whose folder names no language: a file that shows the generator, their folder, and their translations'.
SITES = [
    ("docusaurus.config.*", "docs/", "i18n/{language}/docusaurus-plugin-content-docs/current/"),
    ("docusaurus.config.*", "blog/", "i18n/{language}/docusaurus-plugin-content-blog/"),
    ("astro.config.*", "src/content/docs/", "src/content/docs/{language}/"),
    ("hugo.*", "content/", "content/{language}/"),
    ("docs", "docs/", "docs/{language}/"),
]
