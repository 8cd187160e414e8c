import json
import tomllib

import pytest
import yaml
from projects import Project

RULE = ("en.json", "{language}.json")
SOURCE = {"menu": {"open": "Open the file", "close": "Close it"}, "hello": "Hello {{name}}"}


def as_json(content, indent=2):
    return json.dumps(content, indent=indent, ensure_ascii=False) + "\n"


@pytest.fixture
def app(tmp_path):
    project = Project(tmp_path, {"en.json": as_json(SOURCE)}, RULE)
    project.sync()
    return project


def test_only_what_is_new_or_changed_is_translated(app):
    app["en.json"] = as_json({"menu": {"open": "Open a file", "save": "Save"}, "hello": "Hello {{name}}"})
    assert app.check() == ["missing", "stale", "stale"]
    assert app.sync() == []
    assert app.asked == [("Open a file",), ("Save",)]
    assert app["de.json"] == as_json(
        {"menu": {"open": "DE Open a file", "save": "DE Save"}, "hello": "DE Hello {{name}}"}
    )
    tally = app.tallies["de"]
    assert (tally.translated, tally.kept, tally.removed, tally.review) == (2, 1, 1, 0)
    assert tomllib.loads(app["heedful.lock"])["format_version"] == 1


@pytest.mark.parametrize("way", ["edit", "delete the line"])
def test_a_correction_whose_source_changes_is_flagged_reported_and_steers(app, way):
    app.replace("de.json", "DE Open the file", "Datei öffnen")
    assert app.sync() == []
    app.replace("en.json", "Open the file", "Open the folder")
    review = next(each for each in app.sync() if each.kind == "review")
    assert (review.key, review.line, review.old_wording) == ("menu.open", 3, "Datei öffnen")
    assert ("Open the file", "Datei öffnen", "menu.open") in app.memory
    assert "Datei öffnen" in app.saved()
    assert app.check() == ["review"]
    if way == "edit":
        app.replace("de.json", "DE Open the folder", "Ordner öffnen")
    else:
        app["heedful.lock"] = "".join(n for n in app["heedful.lock"].splitlines(True) if not n.startswith("# review"))
    assert app.check() == app.sync() == []


def test_a_translation_that_changed_with_its_source_stays_for_review(app):
    app.replace("de.json", "DE Open the file", "Ordner öffnen")
    app.replace("en.json", "Open the file", "Open the folder")
    assert [each.kind for each in app.sync()] == ["review"]
    assert "Ordner öffnen" in app["de.json"]


def test_a_correction_follows_its_source_to_another_key_file_or_index(tmp_path):
    files = {"en/a.json": as_json({"x": "Open", "list": ["One", "Two"]}), "en/b.json": as_json({"y": "Shut"})}
    app = Project(tmp_path, files, ("en/*.json", "{language}/{path}"))
    app.sync()
    app["de/a.json"] = as_json({"x": "Öffnen", "list": ["Eins", "DE Two"]})
    app["en/a.json"], app["en/b.json"] = as_json({"list": ["Zero", "One", "Two"]}), as_json({"y": "Shut", "z": "Open"})
    assert (app.sync(), app.asked, app.saved()) == ([], [("Zero",)], "")
    assert json.loads(app["de/a.json"]) == {"list": ["DE Zero", "Eins", "DE Two"]}
    assert json.loads(app["de/b.json"]) == {"y": "DE Shut", "z": "Öffnen"}


def test_adoption_keeps_order_indent_line_ends_and_own_keys(tmp_path):
    theirs = {"hello": "Hallo {{name}}", "menu": {"close": "", "own": "Eigenes"}, "last": {"mine": "✓"}}
    app = Project(tmp_path, {"en.json": as_json(SOURCE), "de.json": as_json(theirs, 4).replace("\n", "\r\n")}, RULE)
    assert [each.kind for each in app.sync()] == ["extra"]
    theirs["menu"] = {"open": "DE Open the file", "close": "DE Close it", "own": "Eigenes"}
    assert app["de.json"] == as_json(theirs, 4).replace("\n", "\r\n")
    assert app.memory == [("Hello {{name}}", "Hallo {{name}}", "hello")]


def test_what_a_layout_cannot_keep_is_saved(tmp_path):
    app = Project(tmp_path, {"en.json": '{"a": "One", "b": "Two"}', "de.json": '{"a": "Eins", "own": "Mein"}'}, RULE)
    assert [(each.kind, each.old_wording) for each in app.sync()] == [("saved", "Mein")]
    assert json.loads(app["de.json"]) == {"a": "Eins", "b": "DE Two"}
    assert 'translation = "Mein"' in app.saved()


def test_a_saved_wording_is_memory_for_later_releases(app):
    app.replace("de.json", "DE Close it", "Zumachen")
    app["en.json"] = as_json({"hello": "Hello {{name}}"})
    app.sync()
    app["en.json"] = as_json(SOURCE)
    app.sync()
    assert ("Close it", "Zumachen", "menu.close") in app.memory


def test_skipped_keys_are_copied_until_they_are_skipped_no_longer(tmp_path):
    app = Project(tmp_path, {"en.json": as_json(SOURCE)}, (*RULE, 'skip = ["menu.*"]'))
    app.sync()
    assert json.loads(app["de.json"])["menu"] == SOURCE["menu"]
    app.replace("heedful.toml", "menu.*", "menu.close")
    app.sync()
    assert json.loads(app["de.json"])["menu"] == {"open": "DE Open the file", "close": "Close it"}


def test_a_copy_of_the_source_is_no_translation(tmp_path):
    app = Project(tmp_path, {"en.json": as_json(SOURCE), "de.json": as_json(SOURCE)}, RULE)
    app.sync()
    assert len(app.asked) == 3


def test_rails_keeps_a_locales_own_settings_and_comments(tmp_path):
    source = "en:\n  # Numbers\n  number:\n    precision: 2\n    delimiter: ','\n  bye: Bye\n  hi: Hi\n"
    theirs = "# Von Hand\n\nde:\n  hi: Hallo # kurz\n  number:\n"
    theirs += "    delimiter: ''\n    precision: 3\n  # weg\n  bye: Tschüs\n"
    app = Project(tmp_path, {"en.yml": source, "de.yml": theirs}, ("en.yml", "{language}.yml"))
    assert (app.sync(), app["de.yml"]) == ([], theirs)
    app["en.yml"] = source.replace("  bye: Bye\n", "    # New\n    unit: metre\n    limit: 5\n").replace(
        "Hi", "Hi there"
    )
    app.sync()
    numbers = {"delimiter": "", "precision": 3, "unit": "DE metre", "limit": 5}
    assert yaml.safe_load(app["de.yml"]) == {"de": {"hi": "DE Hi there", "number": numbers}}
    assert all(each in app["de.yml"] for each in ("# Von Hand", "# kurz", "    # New\n"))
    assert all(each in app.saved() for each in ("# weg", "Tschüs", "Hallo"))


PLURAL = """\
  <key>{0}</key>
  <dict>
    <key>NSStringLocalizedFormatKey</key>
    <string>{1}</string>
  </dict>
"""
FORMATS = {  # the file around the entries, and one entry
    "xml": ("<resources>\n{}</resources>\n", '    <!-- about {0} -->\n    <string name="{0}">{1}</string>\n'),
    "properties": ("# Header\n\n{}", "{0} = {1}\n"),
    "strings": ("{}", '/*\n   About {0}\n */\n"{0}" = "{1}";\n\n'),
    "ftl": ("{}", "{0} =\n    .label = {1}\n"),
    "resx": ("<root>\n{}</root>", '  <data name="{0}">\n    <value>{1}</value>\n  </data>\n'),
    "stringsdict": ("<plist>\n<dict>\n{}</dict>\n</plist>\n", PLURAL),
    "jsonc": ("{{\n{}}}\n", '  // about {0}\n  "{0}": "{1}",\n'),
}


@pytest.mark.parametrize("extension", FORMATS)
def test_each_catalogue_takes_a_release_around_a_persons_entries(tmp_path, extension):
    whole, entry = FORMATS[extension]

    def catalogue(**entries):
        return whole.format("".join(entry.format(*each) for each in entries.items()))

    source, target = f"en.{extension}", f"de.{extension}"
    app = Project(tmp_path, {source: catalogue(a="One", b="Two", c="Three")}, (source, f"{{language}}.{extension}"))
    app.sync()
    app[target] = catalogue(a="DE One", b="Zwei", own="Mein", c="DE Three")
    app[source] = catalogue(new="New", b="Two", c="Third", last="Last")
    assert [each.kind for each in app.sync()] == ["extra"]
    assert app[target] == catalogue(new="DE New", b="Zwei", own="Mein", c="DE Third", last="DE Last")


def test_a_translation_may_be_plural_where_its_source_is_not_and_the_reverse(tmp_path):
    source = "en:\n  a:\n    one: A cat\n    other: '%{count} cats'\n  b: Dogs\n  c: New\n"
    theirs = "de:\n  a: Katzen\n  b:\n    one: Hund\n    other: Hunde\n"
    app = Project(tmp_path, {"en.yml": source, "de.yml": theirs}, ("en.yml", "{language}.yml"))
    app.sync()
    assert app["de.yml"] == theirs + "  c: DE New\n"


def test_a_setting_in_another_form_is_not_doubled(tmp_path):
    theirs = "de:\n  date:\n    order:\n    - :day\n"
    files = {"en.yml": "en:\n  date:\n    order:\n    - year\n", "de.yml": theirs}
    app = Project(tmp_path, files, ("en.yml", "{language}.yml"))
    assert (app.sync(), app["de.yml"]) == ([], theirs)


def test_plural_forms_that_a_translation_lacks_are_added(tmp_path):
    source = as_json({"n_one": "One file", "n_other": "{{count}} files"})
    theirs = as_json({"n_one": "{{count}} plik", "n_other": "{{count}} pliku"})
    app = Project(tmp_path, {"en.json": source, "pl.json": theirs}, RULE, targets=["pl"])
    assert app.sync() == []
    assert json.loads(app["pl.json"]) == json.loads(theirs) | dict.fromkeys(["n_few", "n_many"], "PL {{count}} files")


@pytest.mark.parametrize(
    ("source", "translation", "is_broken"),
    [
        ("Hi {{name}}", "Hallo {{ name }}, {{name}}", False),
        ("Hi {{name}}", "Hallo {{Name}}", True),
        ("Hi {{name}}", "Hallo {name}", True),
        ("%s of %d", "%2$d von %1$s", False),
        ("%s and %s", "%s", True),
        ("Hi %{name}", "Hallo %{nom}", True),
        ("50% off", "%50 indirim", False),
        ("Hi", "Hallo {0}", True),
        ("{n, plural, one {file} other {# files of {who}}}", "{n, plural, other {# Dateien von {who}}}", False),
        ("{n, plural, one {file} other {# files of {who}}}", "{n, plural, other {# Dateien}}", True),
        ("{n, plural, one {a file} other {# files}}", "{n, plural, other {# Dateien}", True),
        ("Hi { $name }, says { -brand }", "Hallo {$name}", False),
    ],
)
def test_broken_placeholders_fail_the_check(tmp_path, source, translation, is_broken):
    app = Project(tmp_path, {"en.json": as_json({"a": source}), "de.json": as_json({"a": translation})}, RULE)
    assert app.check() == (["placeholders"] if is_broken else [])
