import json
import re
import subprocess

import polib
import pytest
from projects import Project

HEADER = (
    'msgid ""\nmsgstr ""\n"POT-Creation-Date: {}\\n"\n"Language: {}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
)
TEMPLATE = (
    HEADER.format("2002", "")
    + """
#. From the program
#: new.c:1
#, c-format
msgid "%d left"
msgstr ""

msgid "Back again"
msgstr ""

#: a.c:9
msgid "Open the files"
msgstr ""

msgctxt "menu"
msgid "Quit"
msgstr ""

msgid "Unsure"
msgstr ""

msgid "One cat"
msgid_plural "Some cats"
msgstr[0] ""
msgstr[1] ""
"""
)
GERMAN = (
    HEADER.format("2001", "de")
    + """
# A translator's
#: old.c:2
msgid "Open the file"
msgstr "Datei öffnen"

#, fuzzy
#| msgid "Sure"
msgid "Unsure"
msgstr "Sicher"

# Another
#. Outdated
#: old.c:1
msgid "%d left"
msgstr ""
"%d übrig"

# Why
#: old.c:3
#, c-format
msgid "Vanished %s"
msgstr "Weg %s"

msgid "Never done"
msgstr ""

#~ msgid "Back again"
#~ msgstr "Wieder da"

#~ msgid "Long ago"
#~ msgstr "Lange her"
"""
)


def described(entry):
    flags = set(entry.flags)
    return entry.msgctxt, entry.msgid, entry.tcomment, entry.comment, entry.occurrences, flags, entry.previous_msgid


def test_a_catalogue_is_updated_as_msgmerge_would(tmp_path):
    app = Project(tmp_path, {"app.pot": TEMPLATE, "de.po": GERMAN}, ("app.pot", "{language}.po"))
    command = ["msgmerge", "--previous", "--quiet", "de.po", "app.pot"]
    theirs = polib.pofile(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout)
    assert {"missing", "stale"} <= set(app.check())
    found = app.sync()
    ours = polib.pofile(app["de.po"])
    assert ours.metadata["POT-Creation-Date"] == theirs.metadata["POT-Creation-Date"] == "2002"
    replaced = ours.find("Open the file", include_obsolete_entries=True)  # which msgmerge moves to the new entry
    assert (replaced.obsolete, replaced.msgstr) == (True, "Datei öffnen")
    for mine, reference in zip([each for each in ours if each is not replaced], theirs, strict=True):
        is_new = (mine.msgstr or mine.msgstr_plural[0]).startswith("DE ")
        reference.flags += ["fuzzy"] if is_new else []
        assert (described(mine), mine.obsolete) == (described(reference), reference.obsolete)
        assert is_new or mine.msgstr == reference.msgstr
    assert ours.find("Open the files").msgstr == "DE Open the files"
    assert ("Open the file", "Datei öffnen", "") in app.memory
    assert "Datei öffnen" in [each.old_wording for each in found]
    subprocess.run(["msgfmt", "--check-format", "-o", "de.mo", "de.po"], cwd=tmp_path, check=True)

    app.replace("app.pot", "2002", "2003")
    app["de.po"] = app["de.po"].replace("#, fuzzy\n", "")
    assert app.check() == []
    app.replace("de.po", "%d übrig", "%s übrig")
    assert app.check() == ["placeholders"]


def test_a_new_catalogue_gets_its_languages_name_and_forms(tmp_path):
    app = Project(tmp_path, {"app.pot": TEMPLATE}, ("app.pot", "{language}.po"), targets=["pt-BR", "pl"])
    app.sync()
    assert polib.pofile(app["pt_BR.po"]).metadata["Language"] == "pt_BR"
    assert len(polib.pofile(app["pl.po"]).find("One cat").msgstr_plural) == 3


def test_a_message_that_becomes_plural_has_its_wording_saved(tmp_path):
    german = HEADER.format("2001", "de") + '\nmsgid "One cat"\nmsgstr "Eine Katze"\n'
    app = Project(tmp_path, {"app.pot": TEMPLATE, "de.po": german}, ("app.pot", "{language}.po"))
    app.sync()
    assert "Eine Katze" in app.saved() and '#| msgid "One cat"' in app["de.po"]


def xliff(**units):
    body = "".join(
        f'\n  <trans-unit id="{key}">\n    <source>{text}</source>\n  </trans-unit>' for key, text in units.items()
    )
    return f'<xliff version="1.2"><file source-language="en"><body>{body}\n</body></file></xliff>'


def test_xliff_follows_its_template_by_id(tmp_path):
    app = Project(tmp_path, {"m.xlf": xliff(a="One", b="Two", c="Three")}, ("m.xlf", "m.{language}.xlf"))
    app.sync()
    app["m.de.xlf"] = app["m.de.xlf"].replace("needs-review-translation", "final").replace("DE ", "Mein ")
    app["m.xlf"] = xliff(new="New", b="Two", c="Third")
    app.sync()
    assert app.asked == [("New",), ("Third",)]
    assert re.search('<target state="final"[^>]*>Mein Two', app["m.de.xlf"]) and app["m.de.xlf"].count("<target") == 3
    assert "Mein One" in app.saved() and ("Three", "Mein Three", "c") in app.memory


def qt(*contexts):
    def message(text):
        return f'\n<message><source>{text}</source><translation type="unfinished"/></message>'

    body = "".join(
        f"\n<context><name>{name}</name>{''.join(map(message, rest))}\n</context>" for name, *rest in contexts
    )
    return f'<TS version="2.1" language="en">{body}\n</TS>\n'


def test_qt_follows_its_template(tmp_path):
    app = Project(tmp_path, {"a_en.ts": qt(("A", "One", "Two"))}, ("a_en.ts", "a_{language}.ts"))
    app.sync()
    app.replace("a_de.ts", ' type="unfinished">DE Two', ">Zwei")
    app["a_en.ts"] = qt(("A", "Two"), ("B", "New"))
    app.sync()
    assert app.asked == [("New",)] and "<translation>Zwei<" in app["a_de.ts"] and "One" not in app["a_de.ts"]


def test_a_string_catalogue_is_filled_in_place(tmp_path):
    catalogue = json.dumps({"sourceLanguage": "en", "strings": {"Hello %@": {}}}, indent=2)
    app = Project(tmp_path, {"L.xcstrings": catalogue}, ("L.xcstrings", "L.xcstrings"), targets=["de", "fr"])
    assert [each.kind for each in app.sync()] == ["review", "review"]
    assert "DE Hello %@" in app["L.xcstrings"] and "FR Hello %@" in app["L.xcstrings"]
    app.replace("L.xcstrings", "DE Hello %@", "Hallo")
    assert "placeholders" in app.check()


@pytest.mark.parametrize("state", ["needs_review", "translated"])
def test_a_source_that_changes_in_a_string_catalogue_is_translated_anew(tmp_path, state):
    def entry(text):
        return {"localizations": {"en": {"stringUnit": {"state": "translated", "value": text}}}}

    def german():
        strings = json.loads(app["L.xcstrings"])["strings"]
        return [each["localizations"]["de"]["stringUnit"]["value"] for each in strings.values()]

    catalogue = {"sourceLanguage": "en", "strings": {"a": entry("Open"), "b": entry("Close"), "c": entry("Quit")}}
    files, rule = {"L.xcstrings": json.dumps(catalogue, indent=2)}, ("L.xcstrings", "L.xcstrings")
    app = Project(tmp_path, files, rule, targets=["de", "fr"])
    app.sync()
    app["L.xcstrings"] = app["L.xcstrings"].replace("DE Open", "Öffnen").replace("needs_review", "translated", 1)
    app.sync()
    app.replace("L.xcstrings", '"translated",\n            "value" : "Öffnen"', f'"{state}", "value": "Öffnen"')
    app.replace("L.xcstrings", '"Open"', '"Open it"')
    app.replace("L.xcstrings", '"Close"', '"Close it"')
    assert app.check().count("stale") == 4
    assert [each.old_wording for each in app.sync() if each.kind == "saved"] == ["Öffnen"]
    assert german() == ["DE Open it", "DE Close it", "DE Quit"] and "FR Close it" in app["L.xcstrings"]
    assert 'source = "Open"\ntranslation = "Öffnen"' in app.saved()


def test_after_a_run_a_file_of_many_languages_is_not_read_again(tmp_path, monkeypatch):
    catalogue = json.dumps({"sourceLanguage": "en", "strings": {"Hello": {}}}, indent=2)
    app = Project(tmp_path, {"L.xcstrings": catalogue}, ("L.xcstrings", "L.xcstrings"), targets=["de", "fr"])
    app.run()
    monkeypatch.delattr("heedful.project.run.BilingualUpdate")
    assert [each.kind for each in app.run()] == ["review", "review"]
