"""The files that a config names: each source, with its translation in each language."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from heedful.formats.layouts import is_spelt_code
from heedful.formats.registry import EXTENSIONS, FORMATS, Format, is_of_format
from heedful.project.config import SAVED, Config, Rule

_WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_WILDCARD = re.compile(r"(\*\*/|\*\*|\*|\?)")
_BRACES = re.compile(r"\$?\{+[^{}/]*\}*|\}")
_OTHER_TOOLS = re.compile(r"(?i)[\[<%$:]\w*(?:lang|locale|code)\w*[\]>%]?")  # as they mark the language
_NOT_SEARCHED = {"node_modules", SAVED}


class Target(NamedTuple):
    name: str  # from the project's root, as the source's is
    source: str
    language: str
    format: Format
    skip: Sequence[str] = ()
    is_alone: bool = False  # its rule has no wildcards

    @property
    def section(self) -> str:
        """Its name in the lock. A file that is its own target may hold many languages."""
        return f"{self.name} in {self.language}" if self.name == self.source else self.name


class Pattern:
    """A rule's two paths. {path} runs from the first wildcard's folder to the end, or if the target goes on after it,
    to the last wildcard."""

    def __init__(self, config: Config, rule: Rule) -> None:
        self.config, self.rule = config, rule
        self.source, self.target = (posixpath.normpath(each.replace("\\", "/")) for each in (rule.source, rule.target))
        pieces = _WILDCARD.split(self.source)
        self.has_wildcards = len(pieces) > 1
        self.folder = pieces[0][: pieces[0].rfind("/") + 1]
        self._ending = pieces[-1] if self.has_wildcards and not self.target.endswith("{path}") else ""
        self._source = re.compile("".join(_WILDCARDS.get(each) or re.escape(each) for each in pieces), re.DOTALL)
        odd = _BRACES.findall(self.target) + ([] if "{language}" in self.target else _OTHER_TOOLS.findall(self.target))
        if unknown := [each for each in odd if each not in ("{language}", "{path}") and each not in self.source]:
            raise config.error(f"{rule.target} has {unknown[0]}. A target may hold {{language}} and {{path}}")
        if self.target.startswith(f"{SAVED}/"):
            raise config.error(f"{rule.target} lies in {SAVED}, which is for old wordings. Choose another folder")
        if self.has_wildcards and "{path}" not in self.target:
            raise config.error(f"{rule.source} may match many files. Put {{path}} in its target")
        if any(Path(each).is_absolute() or each.split("/")[0] in ("..", "~") for each in (self.source, self.target)):
            raise config.error(f"{rule.source} or {rule.target} leads outside the project. Give a path from this file")

    def sources(self) -> list[str]:
        root = self.config.root
        if not self.has_wildcards:
            if not self.config.inside(self.source).is_file():
                raise self.config.error(f"{self.source} is not a file. Check the path, which starts from this file")
            if not format_at(self.source):
                self._refuse_only_read(self.source)
                raise self.config.error(f"{self.source} is in no format that sync knows. Check its extension")
            return [self.source]
        self.config.inside(self.folder)
        depth = None if "**" in self.source else self.source[len(self.folder) :].count("/")
        names = [name for name in files_under(root, self.folder, depth) if self._source.fullmatch(name)]
        found = [name for name in names if (row := format_at(name)) and is_of_format(root / name, row.name)]
        if not found:
            for name in names:
                self._refuse_only_read(name)
            raise self.config.error(f"{self.rule.source} matches no file that can be translated. Check the pattern")
        return found

    def _refuse_only_read(self, name: str) -> None:
        if (row := FORMATS.get(EXTENSIONS.get(posixpath.splitext(name)[1].lower(), ""))) and row.is_only_read:
            kinds = ", ".join(row.conversions)
            cure = f"Name the file that it was made from, or have heedful translate write one of {kinds}"
            raise self.config.error(f"{name} can be read but not written back, so sync cannot keep it up. {cure}")

    def translations_among(self, names: Collection[str]) -> set[str]:
        """Those in any language, be it a target or not. A folder called it or id may be no language, so most of its
        files must have a source."""
        if not self.has_wildcards or "{language}" not in self.target:
            return set()
        text = re.escape(self.target).replace(re.escape("{path}"), "(?P<path>.+)", 1)
        first, *rest = text.split(re.escape("{language}"))
        pattern = re.compile(first + r"(?P<code>[\w+-]+)" + "(?P=code)".join(rest))
        votes = defaultdict[str, dict[str, bool]](dict)
        for name in names:
            if (match := pattern.fullmatch(name)) and is_spelt_code(match["code"]):
                source = self.folder + match["path"] + self._ending
                votes[match["code"]][name] = source != name and source in names
        return {name for each in votes.values() if 2 * sum(each.values()) > len(each) for name in each}

    def target_of(self, source: str, language: str) -> Target | None:
        if not (row := format_at(source)):
            return None
        path = source[len(self.folder) :].removesuffix(self._ending)
        name = self.target.replace("{language}", row.layout.spell(language)).replace("{path}", path)
        stem, extension = posixpath.splitext(name)
        name = stem + row.output_extensions.get(extension, extension)
        return Target(name, source, language, row, self.rule.skip, not self.has_wildcards)

    def target_named(self, name: str, language: str) -> Target | None:
        """If this rule would write that file, given its source."""
        row = format_at(name)
        match = row and _reversed(self.target.replace("{language}", row.layout.spell(language))).fullmatch(name)
        if not match:
            return None
        source = self.folder + match[1] + self._ending if self.has_wildcards else self.source
        return self.target_of(source, language) if self._source.fullmatch(source) else None


@cache
def _reversed(target: str) -> re.Pattern[str]:
    return re.compile("(.+)".join(map(re.escape, target.split("{path}"))), re.DOTALL)


def format_at(name: str) -> Format | None:
    row = FORMATS.get(EXTENSIONS.get(posixpath.splitext(name)[1].lower(), ""))
    return row if row and not row.is_only_read else None


def files_under(root: Path, folder: str = "", depth: int | None = None) -> Iterator[str]:
    """In order. Hidden files and folders are passed over, and so are links to folders, and Office's lock files."""
    for place, folders, files in os.walk(root / folder):
        here = Path(place).relative_to(root)
        is_deep = depth is not None and len(here.parts) - folder.count("/") >= depth
        folders[:] = sorted(name for name in folders if not (is_deep or name[0] == "." or name in _NOT_SEARCHED))
        yield from ((here / name).as_posix() for name in sorted(files) if not name.startswith((".", "~$")))


def targets_of(config: Config, recorded: Collection[str]) -> tuple[list[Target], list[Target]]:
    """Those to keep up, and those of the `recorded` whose source has gone."""
    patterns = [Pattern(config, rule) for rule in config.rules]

    def readings(name: str) -> Iterator[Target]:
        found = (pattern.target_named(name, language) for pattern in patterns for language in config.targets)
        return (target for target in found if target and target.source != name)

    targets: list[Target] = []
    for pattern in patterns:
        sources = pattern.sources()
        translations = pattern.translations_among(set(sources))  # they may lie among their sources
        for source in sources:
            if not (pattern.has_wildcards and (source in recorded or source in translations or any(readings(source)))):
                targets += filter(None, (pattern.target_of(source, language) for language in config.targets))
    in_use = _checked_places(config, targets)
    others = sorted(set(recorded) - {target.name for target in targets})
    orphans = [each for name in others if (each := next(readings(name), None))]
    orphans = [each for each in orphans if not config.inside(each.source).exists()]
    # A link may have taken an old page's place. What it leads to is not that page's translation.
    orphans = [each for each in orphans if not (config.root / each.name).is_symlink()]
    return targets, [each for each in orphans if config.inside(each.name) not in in_use]


def _checked_places(config: Config, targets: Sequence[Target]) -> Collection[Path]:
    read = [*filter(None, [config.glossary]), *config.memory]
    owners = {config.inside(name): name for name in [config.lock_name, SAVED, *{each.source for each in targets}]}
    for name in read:
        for each in files_under(config.root, name) if config.inside(name).is_dir() else ():
            config.inside(each)
    for target in targets:
        if format_at(target.name) is not target.format:
            raise config.error(f"{target.name} is not in the format of {target.source}. Give it the same extension")
        if target.name == target.source and target.format.is_bilingual:
            continue
        if other := owners.get(place := config.inside(target.name)):
            cure = "Give each translation a path of its own, with {language}"
            raise config.error(f"{target.name}, for {target.language}, would overwrite {other}. {cure}")
        owners[place] = f"the translation of {target.source} into {target.language}"
    return owners
