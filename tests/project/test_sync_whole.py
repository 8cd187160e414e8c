"""Files whose lines cannot be merged: Word's, mail and subtitles."""

import io

import docx
import pytest
from projects import Project

from heedful import HeedfulError

RULE = ("en/*", "{language}/{path}")
FIRST, SECOND, THIRD = "Open the file.", "Close the big window at once.", "Print."


def word(*paragraphs, author="Source"):
    document = docx.Document()
    document.core_properties.author = author
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(file := io.BytesIO())
    return file.getvalue()


def texts(content):
    return [each.text for each in docx.Document(io.BytesIO(content)).paragraphs]


def drafts(app):
    return [content for name, content in app.files().items() if name.endswith(".new.docx")]


@pytest.fixture
def app(tmp_path):
    app = Project(tmp_path, {"en/a.docx": word(FIRST, SECOND), "en/~$a.docx": b"Word's lock"}, RULE)
    app.sync()
    return app


@pytest.fixture
def edited(app):
    """And then its source has gained a paragraph."""
    app["de/a.docx"] = app.theirs = word("Datei öffnen.", f"DE {SECOND}", author="A person")
    assert (app.sync(), app.asked) == ([], [])
    app["en/a.docx"] = word(FIRST, SECOND, THIRD)
    assert app.check() == ["stale"]
    assert [each.kind for each in app.sync()] == ["review"]
    return app


def test_the_models_own_file_follows_its_source(app):
    app["en/a.docx"] = word(FIRST, THIRD, SECOND)
    assert (app.sync(), app.asked, app.saved()) == ([], [(THIRD,)], "")
    assert texts(app.files()["de/a.docx"]) == [f"DE {FIRST}", f"DE {THIRD}", f"DE {SECOND}"]


def test_a_persons_file_stays_and_gets_a_draft_with_their_wording(edited):
    assert (edited.files()["de/a.docx"], edited.check()) == (edited.theirs, ["review"])
    assert list(map(texts, drafts(edited))) == [["Datei öffnen.", f"DE {SECOND}", f"DE {THIRD}"]]
    edited["en/a.docx"] = word(FIRST, THIRD)
    edited.sync()
    assert (edited.files()["de/a.docx"], edited.asked) == (edited.theirs, [])
    assert ["Datei öffnen.", f"DE {THIRD}"] in map(texts, drafts(edited))


@pytest.mark.parametrize("way", ["take the draft", "edit", "accept"])
def test_a_person_clears_the_flag(edited, way):
    if way == "accept":
        edited.replace("heedful.lock", "# review:", "#")
    else:
        edited["de/a.docx"] = word("Alles in einem.") if way == "edit" else drafts(edited)[0]
    content = edited.files()["de/a.docx"]
    assert (edited.sync(), edited.files()["de/a.docx"]) == ([], content)


def test_a_persons_file_is_saved_when_its_source_goes(edited):
    (edited.folder / "en/a.docx").unlink()
    edited["en/b.docx"] = word("Something else.")
    edited.sync()
    assert [content for name, content in edited.files().items() if name.endswith(".old.docx")] == [edited.theirs]


def test_without_a_lock_a_file_is_adopted_and_its_gaps_are_flagged(edited):
    (edited.folder / "heedful.lock").unlink()
    assert [each.message[:21] for each in edited.sync()] == ["1 of its source's 3 p"]
    assert (edited.files()["de/a.docx"], edited.asked) == (edited.theirs, [])


def test_subtitles_may_fall_into_other_sentences(tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:02,000\nGo home.\n\n2\n00:00:02,000 --> 00:00:03,000\nStay there.\n"
    app = Project(tmp_path, {"en/a.srt": cues}, RULE)
    translate = app.translate
    app.translate = lambda *given: [each._replace(parts=(each.parts[0].lower()[:-1],)) for each in translate(*given)]
    app.sync()
    app.replace("en/a.srt", "Stay", "Wait")
    assert app.check() == ["stale"]
    assert app.sync() == [] and "de wait there" in app["de/a.srt"]
    app["de/a.srt"] = theirs = app["de/a.srt"].replace("02,000", "02,500")
    app.replace("en/a.srt", "Go", "Run")
    assert ([each.kind for each in app.sync()], app["de/a.srt"]) == (["review"], theirs)
    assert "de run home" in app.saved()


def test_mail_is_translated_once(tmp_path):
    app = Project(tmp_path, {"en/a.eml": "Subject: Good news\nFrom: a@example.org\n\nOpen the file.\n"}, RULE)
    app.sync()
    assert "DE Open the file." in app["de/a.eml"]


def test_a_table_keeps_a_corrected_cell_beside_a_changed_one(tmp_path):
    app = Project(tmp_path, {"en/a.csv": "Name,Note\nRed chair,It is soft\nBig table,It is hard\n"}, RULE)
    app.sync()
    app.replace("de/a.csv", "DE Red chair", "Roter Stuhl")
    app.sync()
    app.replace("en/a.csv", "soft", "very soft")
    app.sync()
    assert "Roter Stuhl,DE It is very soft\n" in app["de/a.csv"] and app.asked == [("It is very soft",)]


@pytest.mark.parametrize("rule", [("en/a.pdf", "{language}/a.pdf"), ("en/*.mp3", "{language}/{path}")])
def test_what_cannot_be_written_back_is_refused(tmp_path, rule):
    with pytest.raises(HeedfulError, match="can be read but not written back"):
        Project(tmp_path, {"en/a.pdf": "%PDF", "en/a.mp3": "ID3"}, rule).run()
