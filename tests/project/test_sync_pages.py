import pytest
from projects import Project

RULE = ("en/**/*.md", "{language}/{path}")
PAGE = """\
# Install

Run the installer, and wait until it has ended.

```sh
make install
```

Then read [the guide](guide.md) from start to end.

It tells you how to use all the rest.

- First item
- Second item
"""
GERMAN = """\
# Installieren

Starten Sie das Programm, und warten Sie
bis zum Ende.

```sh
make install  # dauert
```

Lesen Sie dann [die Anleitung](anleitung.md) ganz.

Sie erklärt Ihnen, wie alles andere geht.

* Erster Punkt
* Zweiter Punkt
"""
EN, DE = "en/a.md", "de/a.md"


@pytest.fixture
def site(tmp_path):
    project = Project(tmp_path, {EN: PAGE, "en/b.md": "Other page.\n"}, RULE)
    project.sync()
    return project


@pytest.mark.parametrize("has_lock", [True, False])
def test_a_persons_page_takes_a_new_paragraph_and_nothing_else(site, has_lock):
    site[DE] = GERMAN
    if not has_lock:
        (site.folder / "heedful.lock").unlink()
    site.replace(EN, "Then read", "## Version 2.0\n\nThen read")
    assert (site.sync(), site.asked) == ([], [("Version 2.0",)])
    assert site[DE] == GERMAN.replace("Lesen Sie", '## DE Version 2.0<a id="version-20"></a>\n\nLesen Sie')


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("```\n\n", "```\n\nIn Deutschland gilt anderes.\n\n"),
        ("# DE", "Vorwort.\n\n# DE"),
        ("DE Second item\n", "DE Second item\n- Dritter\n\n```\neigener code\n```\n"),
        ("DE Run the installer, and wait until it has ended.", "Starten Sie es.\n\nWarten Sie dann bis zum Ende."),
        ("to end.\n\nDE It tells you how to use all the rest.", "bis zum Ende, denn sie erklärt alles andere."),
        ("```sh\nmake install\n```\n\n", ""),
        ("make install", "make install LANG=de"),
        ("(guide.md)", "(anleitung.md)"),
        ("```\n\n", "```\n\n<!-- nicht ändern -->\n\n"),
    ],
)
@pytest.mark.parametrize("is_seen_first", [True, False])
def test_what_a_person_adds_splits_joins_or_changes_survives_a_release(site, old, new, is_seen_first):
    site.replace(DE, old, new)
    edited, flags = site[DE], ["review"] if "It tells" in old else []  # only lengths show that two were joined
    if is_seen_first:
        assert ([each.kind for each in site.sync()], site[DE]) == (flags, edited)
    site.replace(EN, "First item", "Top item")
    assert ([each.kind for each in site.sync()], site.asked) == (flags, [("Top item",)])
    assert site[DE] == edited.replace("First item", "Top item")


def test_a_deleted_paragraph_is_translated_again(site):
    before = site[DE]
    site.replace(DE, "DE It tells you how to use all the rest.\n\n", "")
    assert site.check() == ["missing"]
    site.sync()
    assert site[DE] == before


def test_the_sources_code_and_markup_are_followed(site):
    site.replace(DE, "DE First item", "Erster")
    site[EN] = PAGE.replace("make install", "make all").replace("- ", "1. ")
    assert site.check() == ["stale"]
    assert (site.sync(), site.asked) == ([], [])
    assert "make all\n" in site[DE] and "install\n```" not in site[DE] and "\n1. Erster\n1. DE" in site[DE]


def test_code_that_both_sides_changed_stays_and_is_flagged(site):
    site.replace(DE, "make install", "make install LANG=de")
    site.replace(EN, "make install", "make -j install")
    assert [(each.kind, each.line) for each in site.sync()] == [("review", 3)]
    assert "LANG=de" in site[DE] and "-j" not in site[DE]


def test_a_changed_paragraph_is_steered_by_its_correction(site):
    site[DE] = GERMAN
    site.sync()
    site.replace(EN, "all the rest", "all the tools")
    review = next(each for each in site.sync() if each.kind == "review")
    assert review.old_wording == "Sie erklärt Ihnen, wie alles andere geht."
    assert ("It tells you how to use all the rest.", review.old_wording, "") in site.memory
    assert site[DE] == GERMAN.replace(review.old_wording, "DE It tells you how to use all the tools.")


def test_a_paragraph_takes_its_correction_to_another_page(site):
    site[DE] = GERMAN
    moved = "Then read [the guide](guide.md) from start to end.\n"
    site[EN], site["en/b.md"] = PAGE.replace(f"{moved}\n", ""), f"Other page.\n\n{moved}"
    assert (site.sync(), site.asked, site.saved()) == ([], [], "")
    assert site["de/b.md"] == "DE Other page.\n\nLesen Sie dann [die Anleitung](anleitung.md) ganz.\n"


@pytest.mark.parametrize("names", [["en"], ["en", "de"]])
def test_a_renamed_page_keeps_its_translation(site, names):
    site[DE] = GERMAN
    for name in names:
        site[f"{name}/new/c.md"] = site[f"{name}/a.md"]
        (site.folder / name / "a.md").unlink()
    assert (site.sync(), site.asked, site["de/new/c.md"]) == ([], [], GERMAN)
    assert DE not in site.files() and DE not in site["heedful.lock"]


def test_a_removed_page_goes_and_a_persons_one_is_saved(site):
    site[DE], site["en/c.md"], site["de/own.md"] = GERMAN, "Third.\n", "Nur hier.\n"
    for name in (EN, "en/b.md"):
        (site.folder / name).unlink()
    site.sync()
    assert [name for name in sorted(site.files()) if name.startswith("de/")] == ["de/c.md", "de/own.md"]
    assert GERMAN in site.saved() and "Other page" not in site.saved()


def test_one_cell_of_a_table_and_one_paragraph_of_a_notebook(tmp_path):
    notebook = '{"cells": [\n{"cell_type": "markdown", "source": [\n"First.\\n",\n"\\n",\n"`a`\\n\\nSecond."\n]}\n]}\n'
    files = {"en/t.md": "| First. | Second. |\n|-|-|\n", "en/n.ipynb": notebook}
    site = Project(tmp_path, files, ("en/*", "{language}/{path}"))
    site.sync()
    for name in ("t.md", "n.ipynb"):
        site.replace(f"de/{name}", "DE First.", "Erstens.")
        site[f"en/{name}"] = site[f"en/{name}"].replace("Second.", "Last.").replace("`a`", "`b`")
    assert (site.sync(), site.asked) == ([], [("Last.",), ("Last.",)])
    assert site["de/t.md"] == "| Erstens. | DE Last. |\n|-|-|\n"
    assert all(each in site["de/n.ipynb"] for each in ("Erstens.", "`b`", "DE Last."))


def test_translations_may_lie_among_their_sources(tmp_path):
    rules = ("docs/**/*.md", "docs/{language}/{path}"), ("blog/*.rst", "blog/{path}.{language}.rst")
    site = Project(tmp_path, {"docs/a.md": "Text.\n", "blog/b.rst": "Title\n=====\n"}, *rules)
    site.sync()
    assert sorted(site.files())[:4] == ["blog/b.de.rst", "blog/b.rst", "docs/a.md", "docs/de/a.md"]
    assert len(site.files()) == 6
