import json
import os
import shutil
import tomllib
from pathlib import Path

import pytest
from helpers import heedful
from in_process import write_files
from projects import Project, config_text

from heedful import HeedfulError
from heedful.cli.sync import sync
from heedful.project.config import read_config
from heedful.project.translating import Result, terms_of

SAMPLE = Path(__file__).parents[1] / "samples" / "project-v1"
FILES = {"en.json": '{\n"a": "Open the file"\n}\n'}
RULE = ("en.json", "{language}.json")


def command(folder, *options):
    return sync.main(["--config", str(folder / "heedful.toml"), *options], standalone_mode=False)


def test_a_real_model_uses_the_corrections_and_the_glossary(tmp_path, portuguese, capsys):
    source = {"a": "Open the file", "b": "Open the file", "c": "{{name}} has shared a drawing with you."}
    files = {
        "en.json": json.dumps(source, indent=1),
        "pt-BR.json": '{\n "a": "Abrir já"\n}',
        "t.csv": "drawing,rabisco\n",
    }
    app = Project(tmp_path, files, RULE, targets=["pt-BR"], more='glossary = "t.csv"')
    assert command(tmp_path, "--check") == 1
    assert command(tmp_path) == 0
    assert capsys.readouterr().out.splitlines()[-1].split() == ["pt-BR", "2", "1", "0", "0"]
    done = json.loads(app["pt-BR.json"])
    assert done["b"] == "Abrir já" and "{{name}}" in done["c"] and "rabisco" in done["c"]


def test_the_first_format_still_opens_and_needs_no_model(tmp_path, capsys):
    app = Project(shutil.copytree(SAMPLE, tmp_path / "app"), {})
    times = {name: (app.folder / name).stat().st_mtime_ns for name in app.files()}
    done = heedful("sync", "--check", "--config", app.folder / "heedful.toml", without=["heedful.translation"])
    assert (done.returncode, done.stderr.count("review: de.json")) == (0, 1)
    assert command(app.folder) == 0
    assert times == {name: (app.folder / name).stat().st_mtime_ns for name in app.files()}
    capsys.readouterr()
    assert command(app.folder, "--check", "--strict", "--json") == 1
    assert json.loads(capsys.readouterr().out)["languages"] == {
        "de": {"translated": 0, "kept": 4, "removed": 0, "review": 1}
    }
    app.replace("en.json", "Close", "Shut")
    assert [each.old_wording for each in app.sync() if each.kind == "saved"] == ["Schließen"]
    assert {("Close", "Schließen", "close"), ("Open", "Öffnen", "open")} <= set(app.memory)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (config_text(("en.json", "../{language}.json")), "outside the project"),
        (config_text(("/en.json", "{language}.json")), "outside the project"),
        (config_text(("en.json", "link/{language}.json")), "outside the project"),
        (config_text(("link/*.json", "{language}/{path}")), "outside the project"),
        (config_text(("en.json", ".git/{language}.json")), "outside the project"),
        (config_text(RULE, more='glossary = "../en.json"'), "outside the project"),
        (config_text(RULE, more='memory = ["link"]'), "outside the project"),
        (config_text(RULE, targets=["../de"]), "not a language code"),
        (config_text(RULE, targets=["de", "DE"]), "stands twice"),
        (config_text(RULE, targets=[]), "targets is empty"),
        (config_text(("en.json", "out.json"), targets=["de", "fr"]), "would overwrite"),
        (config_text(("en.json", "en.json")), "would overwrite"),
        (config_text(("en.json", "{language}.yml")), "same extension"),
        (config_text(("en.json", "{lang}.json")), "has {lang}"),
        (config_text(("en.json", "{{language}}.json")), "has {{language}}"),
        (config_text(("en.json", "${language}.json")), r"has \${language}"),
        (config_text(("en.json", "{language.json")), "has {language.json"),
        (config_text(("en.json", "[locale].json")), r"has \[locale]"),
        (config_text(("en.json", "~/{language}.json")), "outside the project"),
        (config_text(("en.json", "heedful.saved/{language}.json")), "for old wordings"),
        (config_text(RULE) + 'glossary = "t.csv"', "Move it above"),
        (config_text(RULE).replace("[[files]]", "[files]"), "two pairs of brackets"),
        (config_text(RULE).replace("= 1", '= "1"'), "Write it as"),
        (config_text(("*.md", "{language}/{path}")), "matches no file"),
        (config_text(RULE, more="glosary = 1"), "no setting glosary"),
        (config_text(RULE, more="memory = 1"), "must be a list"),
        (config_text(RULE, more="a b"), "line 4"),
        (config_text(RULE).replace("= 1", "= 2"), "format_version 2"),
    ],
)
def test_a_bad_config_is_refused_before_anything_is_written(tmp_path, config, words):
    write_files(tmp_path, FILES)
    app = Project(tmp_path / "app", FILES | {"heedful.toml": config})
    (app.folder / "link").symlink_to(tmp_path)
    with pytest.raises(HeedfulError, match=words):
        app.run()
    assert sorted(os.listdir(app.folder)) == ["en.json", "heedful.toml", "link"]  # noqa: PTH208


def test_a_damaged_lock_is_named_and_one_saved_on_windows_is_read(tmp_path):
    app = Project(tmp_path, FILES, RULE)
    app.sync()
    lock = app["heedful.lock"]
    app["heedful.lock"] = "\ufeff" + lock.replace("\n", "\r\n")
    app.replace("en.json", "the file", "it")
    assert (app.sync(), app.saved()) == ([], "")
    app["heedful.lock"] = lock.replace("machine", "\n")
    with pytest.raises(HeedfulError, match=r"heedful\.lock, line 9: damaged"):
        app.run()


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    app = Project(tmp_path, FILES | {"de.json": '{\n"a": '}, RULE, targets=["de", "fr"])
    assert [(each.kind, each.message[:15]) for each in app.run()] == [("error", "de.json, line 2")]
    assert app["de.json"] == '{\n"a": ' and "FR Open" in app["fr.json"]


def test_a_file_that_is_saved_during_a_run_is_left_alone(tmp_path):
    app = Project(tmp_path, FILES, RULE)
    translate = app.translate
    app.translate = lambda *arguments: (app.__setitem__("de.json", '{"a": "Neu"}'), translate(*arguments))[1]
    assert [each.kind for each in app.run()] == ["error"]
    assert "Neu" in app["de.json"]


RESOURCES, POT = '<resources><string name="a">Open</string></resources>', 'msgid "Open"\nmsgstr ""\n'
PAGE, KEYS = "Open the file.\n", '{"a": "Open"}'


@pytest.mark.parametrize(
    ("names", "content", "source", "target", "targets"),
    [
        ("l/en.json l/de-DE.json package.json", KEYS, "l/en.json", "l/{language}.json", ["de-DE"]),
        ("l/en/a.json l/en/b.json l/fr/a.json", KEYS, "l/en/**/*.json", "l/{language}/{path}", ["fr"]),
        (
            "_locales/en/m.json _locales/pt_BR/m.json",
            KEYS,
            "_locales/en/**/*.json",
            "_locales/{language}/{path}",
            ["pt_BR"],
        ),
        ("l/app_en.arb l/app_es.arb", KEYS, "l/app_en.arb", "l/app_{language}.arb", ["es"]),
        ("c/app.en.yml c/app.ro.yml", "a: Open", "c/app.en.yml", "c/app.{language}.yml", ["ro"]),
        (
            "r/values/strings.xml r/values-pt-rBR/strings.xml r/values-night/strings.xml r/values/colors.xml",
            RESOURCES,
            "r/values/strings.xml",
            "r/values-{language}/strings.xml",
            ["pt-BR"],
        ),
        (
            "en.lproj/L.strings zh-Hans.lproj/L.strings",
            '"a" = "Open";',
            "en.lproj/L.strings",
            "{language}.lproj/L.strings",
            ["zh-Hans"],
        ),
        (
            "m.properties m_pt_BR.properties gradle.properties",
            "a=Open",
            "m.properties",
            "m_{language}.properties",
            ["pt-BR"],
        ),
        ("po/a.pot po/pt_BR.po po/en_GB.po", POT, "po/a.pot", "po/{language}.po", ["en-GB", "pt-BR"]),
        ("l/a.pot l/de/LC_MESSAGES/a.po", POT, "l/a.pot", "l/{language}/LC_MESSAGES/a.po", ["de"]),
        (
            "docs/en/a.md docs/en/x/b.md docs/ja/a.md README.md",
            PAGE,
            "docs/en/**/*.md",
            "docs/{language}/{path}",
            ["ja"],
        ),
        ("docs/a.md docs/de/a.md", PAGE, "docs/**/*.md", "docs/{language}/{path}", ["de"]),
        ("docs/a.md docs/b.md docs/a.fr.md", PAGE, "docs/**/*.md", "docs/{path}.{language}.md", ["fr"]),
        (
            "docusaurus.config.js docs/a.mdx i18n/fr/docusaurus-plugin-content-docs/current/a.mdx",
            PAGE,
            "docs/**/*.mdx",
            "i18n/{language}/docusaurus-plugin-content-docs/current/{path}",
            ["fr"],
        ),
    ],
)
def test_init_writes_a_config_that_works(tmp_path, names, content, source, target, targets):
    app = Project(tmp_path, dict.fromkeys([*names.split(), "node_modules/x/en.json"], content))
    command(tmp_path, "--init")
    expected = {
        "format_version": 1,
        "source": "en",
        "targets": targets,
        "files": [{"source": source, "target": target}],
    }
    assert tomllib.loads(app["heedful.toml"]) == expected
    app.sync()
    with pytest.raises(HeedfulError, match="exists already"):
        command(tmp_path, "--init")


def test_init_leaves_out_a_sites_theme_and_downloads(tmp_path):
    names = ["docs/a.md", "docs/_templates/page.html", "docs/prices.csv", "docs/talk.vtt", "data/terms.en.csv"]
    app = Project(tmp_path, dict.fromkeys(names, PAGE))
    command(tmp_path, "--init")
    assert [each["source"] for each in tomllib.loads(app["heedful.toml"])["files"]] == ["docs/**/*.md"]


@pytest.mark.parametrize("trouble", ["read-only", "a folder", "too long"])
def test_a_file_that_cannot_be_done_does_not_stop_the_others(tmp_path, trouble):
    files = {f"en/{name}.md": f"Open {name}.\n" for name in "abc"} | {"de/b.md": ""}
    app = Project(tmp_path, files, ("en/*.md", "{language}/{path}"))
    if trouble == "read-only":
        (tmp_path / "de/b.md").chmod(0o444)
    elif trouble == "a folder":
        (tmp_path / "de/b.md").unlink()
        (tmp_path / "de/b.md").mkdir()
    else:
        app.translate = lambda *_: [Result(("DE",)), Result((), error="too long"), Result(("DE",))]
    assert [(each.kind, each.file) for each in app.run()] == [("error", "de/b.md")]
    assert "DE" in app["de/a.md"] and "DE" in app["de/c.md"] and "b.md" not in app["heedful.lock"]


def test_a_link_in_an_old_pages_place_costs_no_other_file(tmp_path):
    app = Project(tmp_path, {"en/old.md": "Open.\n", "en/new.md": "Close.\n"}, ("en/*.md", "{language}/{path}"))
    app.sync()
    for name in ("en/old.md", "de/old.md"):
        (tmp_path / name).unlink()
    (tmp_path / "de/old.md").symlink_to("new.md")
    app.sync()
    assert app["de/new.md"] == "DE Close.\n"


def test_a_language_that_is_no_target_is_no_source_either(tmp_path):
    names = ["a.md", "b.md", "fr/a.md", "it/a.md", "it/laptops.md", "it/phones.md"]
    app = Project(tmp_path, {f"docs/{name}": PAGE for name in names}, ("docs/**/*.md", "docs/{language}/{path}"))
    app.sync()
    assert {name[8:] for name in app.files() if name.startswith("docs/de/")} == set(names) - {"fr/a.md"}


def test_a_skip_that_matches_nothing_is_noted(tmp_path):
    app = Project(tmp_path, FILES, (*RULE, 'skip = ["a", "brnad.*"]'))
    assert [(each.kind, each.message[:22]) for each in app.sync()] == [("note", "no key matches brnad.*")]


def test_a_glossary_may_be_for_only_some_of_the_targets(tmp_path):
    app = Project(tmp_path, {"t.csv": "en,fr\nfile,fichier\n"}, RULE, targets=["de", "fr"], more='glossary = "t.csv"')
    config = read_config(tmp_path / "heedful.toml")
    assert (terms_of(config, "de"), terms_of(config, "fr")) == ({}, {"file": "fichier"})
    app["t.csv"] = "en,it\nfile,documento\n"
    with pytest.raises(HeedfulError, match="no terms from en into any target"):
        terms_of(config, "de")
