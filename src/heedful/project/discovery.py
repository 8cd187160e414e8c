"""Looks at a repository, and writes the config that describes it."""

import posixpath
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path, PurePosixPath

from heedful.core.errors import HeedfulError
from heedful.core.languages import base_language, plain
from heedful.formats.layouts import SITES, code_spelt_as, is_spelt_code
from heedful.formats.registry import Format, is_of_format, read_file, sample_text
from heedful.project.config import FORMAT_VERSION
from heedful.project.lock import quoted
from heedful.project.saved import write_file
from heedful.project.targets import files_under, format_at

_CODE = r"b\+[a-z]{2,3}(?:\+\w+)+|[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:r?[A-Z]{2}|\d{3}))?"
_WHOLE_NAME = re.compile(r"(?<![^/])[a-z]{2}-[a-z]{2,4}(?=/|\.\w+$)")  # as some sites write pt-br
_IN_PATH = re.compile(rf"(?<![^/._-])(?:{_CODE})(?=[/.])")
_BUILT = {"build", "_build", "dist", "site", "_site", "target", "vendor", "venv", "Pods", "obj", "bin"}
_THEME = {"_build", "_includes", "_layouts", "_site", "_static", "_templates", "overrides"}
LANGUAGE = "{language}"


@dataclass
class _Found:
    source: str
    target: str
    languages: set[str] = field(default_factory=set)


def write_config(path: Path) -> tuple[int, list[str]]:
    """Gives the number of rules, and the targets."""
    if path.exists():
        raise HeedfulError(f"{path} exists already. Edit it, or remove it first")
    survey = _Survey(path.parent)
    rules = survey.rules()
    if not rules:
        example = "such as locales/en.json or docs/en/index.md"
        raise HeedfulError(f"found nothing to translate under {path.parent.resolve()}, {example}. Write {path} by hand")
    spellings = {plain(code): code for code in sorted(code for rule in rules for code in rule.languages)}
    targets = sorted(code for name, code in spellings.items() if name != plain(survey.language))
    lines = [f"format_version = {FORMAT_VERSION}", f"source = {quoted(survey.language)}"]
    lines.append(f"targets = [{', '.join(map(quoted, targets))}]" + ("" if targets else '  # such as "de", "pt-BR"'))
    for rule in rules:
        lines += ["", "[[files]]", f"source = {quoted(rule.source)}", f"target = {quoted(rule.target)}"]
    write_file(path, "\n".join([*lines, ""]).encode())
    return len(rules), targets


class _Survey:
    def __init__(self, root: Path) -> None:
        self.root = root
        rows = {name: row for name in _files(root) if (row := format_at(name)) and not row.is_streamed}
        self.files = {name: row for name, row in rows.items() if is_of_format(root / name, row.name)}
        self.families = defaultdict[str, dict[str, str]](dict)  # by a path with {language}: each code's file
        for name, row in self.files.items():
            for start, end, code in _languages_in(name, row):
                self.families[name[:start] + LANGUAGE + name[end:]][code] = name
        self.homes = {each.target: each.source for each in self._at_home(set())}  # sources that name no language
        self.language = self._source_language()

    def _source_language(self) -> str:
        """English if there is any. Else that of the files which name none, or else the one with the most text."""
        sizes = Counter[str]()
        families = [family for target, family in self.families.items() if target not in self.homes]
        for code, name in (each for family in families for each in family.items()):
            sizes[code] += (self.root / name).stat().st_size
        if english := [code for code in sizes if base_language(code) == "en"]:
            return min(english, key=lambda code: (code not in ("en", "en-US", "en_US"), -sizes[code]))
        if unmarked := list(self.homes.values()) or [n for each in self._sites() for n in each[1]]:
            from heedful.text.detection import detect

            with suppress(HeedfulError):
                name = unmarked[0]
                return detect(sample_text(read_file(self.root / name), self.files[name].name, name)) or "en"
            return "en"
        shared = {code for family in families if len(family) > 1 for code in family}
        return max(sorted(shared), key=sizes.__getitem__, default="en")

    def rules(self) -> list[_Found]:
        found, taken = [], set[str]()
        for template, family in sorted(self.families.items(), key=lambda item: (-len(item[1]), item[0])):
            own = [code for code in family if base_language(code) == base_language(self.language)]
            source = family[min(own, key=lambda code: (code != self.language, len(code)))] if own else None
            is_meant = source and (
                len(family) > 1 or self.files[source].is_catalogue or _is_page(source, self.files[source])
            )
            if source and is_meant and source not in taken and template not in self.homes:
                found.append(_Found(source, template, {code for code, name in family.items() if name != source}))
                taken.update(family.values())
        for rule, names in self._sites():
            if taken.isdisjoint(names):
                found.append(rule)
                taken.update(names)
        found += self._at_home(taken)
        return sorted(_with_wildcards(found), key=lambda rule: rule.source)

    def _at_home(self, taken: set[str]) -> Iterator[_Found]:
        for name, row in self.files.items():
            path, options = PurePosixPath(name), []
            for home in row.layout.homes if name not in taken else ():
                if path.match(home.source):
                    inner = home.target.format(language=LANGUAGE, name=path.name, stem=path.stem, suffix=path.suffix)
                    target = posixpath.normpath(posixpath.join(path.parent, inner))
                    languages = set(self.families.get(target, ())) if target != name else self._held(name, row)
                    options += [_Found(name, target, languages)] if languages or home.is_sure else []
            if options:
                yield max(options, key=lambda option: len(option.languages))

    def _held(self, name: str, row: Format) -> set[str]:
        """The languages of a file that holds them all."""
        module = import_module(f"heedful.formats.{row.module}")
        return set(module.languages(row.stored_as.open(read_file(self.root / name), name, "", "", None)))

    def _sites(self) -> Iterator[tuple[_Found, list[str]]]:
        """Pages whose own folder names no language, each site with all its files."""
        for sign, folder, target in SITES:
            names = [name for name, row in self.files.items() if name.startswith(folder) and _is_page(name, row)]
            if not names or not any(self.root.glob(sign)):
                continue
            pattern = re.compile(re.escape(target).replace(re.escape(LANGUAGE), "([^/]+)"))
            codes = {
                name: match[1] for name in self.files if (match := pattern.match(name)) and is_spelt_code(match[1])
            }
            sources = [name for name in names if name not in codes]
            is_suffixed = any(len(self.families.get(_suffixed(name), ())) for name in sources)
            for extension in sorted({PurePosixPath(name).suffix for name in sources}):
                own = [name for name in sources if name.endswith(extension)]
                rule = _Found(f"{folder}**/*{extension}", f"{target}{{path}}", set(codes.values()))
                if is_suffixed:
                    languages = {code for name in own for code in self.families.get(_suffixed(name), ())}
                    rule = _Found(rule.source, _suffixed(f"{folder}{{path}}{extension}"), languages)
                yield rule, own


def _is_page(name: str, row: Format) -> bool:
    """A site also holds its theme, and files to download. Those are for translating only if somebody has begun."""
    is_attached = row.is_zip or row.has_columns or row.layout.is_whole or row.name == "eml"
    return not (row.is_catalogue or is_attached) and _THEME.isdisjoint(name.split("/"))


def _suffixed(name: str) -> str:
    stem, extension = posixpath.splitext(name)
    return f"{stem}.{LANGUAGE}{extension}"


def _files(root: Path) -> list[str]:
    """Those that git does not ignore, and that no build has made."""
    names = [name for name in files_under(root) if _BUILT.isdisjoint(name.split("/")[:1])]
    with suppress(OSError):
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = subprocess.run(command, cwd=root, capture_output=True, check=False).stdout
        known = set(listed.decode(errors="replace").split("\0"))
        names = [name for name in files_under(root) if name in known] or names
    return [name for name in names if (root / name).resolve().is_relative_to(root.resolve()) and (root / name).exists()]


def _languages_in(name: str, row: Format) -> Iterator[tuple[int, int, str]]:
    """Each with the code that `sync` would spell in that way."""
    done = 0
    for match in sorted([*_WHOLE_NAME.finditer(name), *_IN_PATH.finditer(name)], key=lambda each: each.start()):
        if match.start() >= done and is_spelt_code(match[0]):
            code, done = code_spelt_as(match[0]), match.end()
            yield *match.span(), code if row.layout.spell(code) == match[0] else match[0]


def _with_wildcards(found: Sequence[_Found]) -> Iterator[_Found]:
    """All the files of a language's folder are one rule, so that new ones are found too."""
    merged: dict[tuple[str, str], _Found] = {}
    for rule in found:
        before, _, rest = rule.target.partition(f"{LANGUAGE}/")
        source, target = rule.source, rule.target
        if rest and "{" not in rest and (before == "" or before.endswith("/")) and source.endswith(f"/{rest}"):
            row = format_at(source)
            if row and not row.is_bilingual and source.removesuffix(rest).count("/") == before.count("/") + 1:
                source = f"{source.removesuffix(rest)}**/*{PurePosixPath(rest).suffix}"
                target = f"{before}{LANGUAGE}/{{path}}"
        merged.setdefault((source, target), _Found(source, target)).languages |= rule.languages
    return iter(merged.values())
