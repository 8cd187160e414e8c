"""The whole circle in a real browser: translate, correct on the page, save, and translate again with that memory."""

import json
import re

import polib
import pytest
from in_process import REVERSER, letter_lines, run_translate, write_files
from lxml import etree
from playwright.sync_api import expect

from heedful.core.errors import UsageError
from heedful.viewer import review
from heedful.viewer.review import ReviewPage

HOSTILE = "</script><img src=x onerror=alert(1)> $data &amp; ‹1›"
FILES = {
    "a.xlf": '<xliff version="1.2"><file><body><trans-unit id="1" maxwidth="40"><source>'
    '<it id="9" pos="open"/>Open <g id="1">the door</g> and <g id="2">the gate</g><x id="3"/> now'
    "</source></trans-unit></body></file></xliff>",
    "b.po": '#, c-format\nmsgid "Copy %s to %d folders\\n"\nmsgstr ""\n\nmsgid "_Save the file"\nmsgstr ""\n',
    "c.md": "Read **the red book** with `code`.\n",
    "d.txt": f"Good morning. {HOSTILE}\n",
}


@pytest.fixture
def job(tmp_path, portuguese):
    """Translates FILES, and gives what was written."""
    write_files(tmp_path / "in", FILES)

    def run(*more):
        run_translate(
            "-i", tmp_path / "in", "-o", tmp_path / "out", "--from", "en", "--to", "pt", "--threads", 1, *more
        )
        return {name: (tmp_path / "out" / name).read_text("utf-8") for name in FILES}

    return run


def row_with(page, source):
    return page.locator(".row", has=page.locator(".source", has_text=source))


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    download.value.save_as(path)
    return path


def rows_in(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text("utf-8"))[1])["rows"]


def test_corrections_come_back_exactly_with_their_tags(job, show, tmp_path):
    job("--review", tmp_path / "review.html")
    page = show((tmp_path / "review.html").read_text("utf-8"))
    expect(row_with(page, "Good morning").locator(".source")).to_have_text(f"Good morning. {HOSTILE}")
    corrections = {
        "the door": "‹1/›Já abra ‹3›o portão‹/3›‹4/› & ‹2›a <porta>‹/2›",
        "Copy": "Para %2$d pastas, copie %1$s",
        "Save": "Guar_dar tudo",
        "red book": "Com `code`, leia ‹1›o livro rubro‹/1›.",
        "Good morning": f"{HOSTILE} Salve!",
    }
    for source, text in corrections.items():
        row_with(page, source).get_by_role("textbox").fill(text)
    page.reload()
    expect(row_with(page, "the door").locator(".room")).to_have_text("28 of 40 characters")
    expect(page.locator("#progress")).to_have_text("5 of 5 reviewed")

    written = job("--memory", saved(page, tmp_path / "review.tmx"), "--review", tmp_path / "again.html")
    assert [row["standing"] for row in rows_in(tmp_path / "again.html")] == ["exact"] * 5
    assert (
        '<target state="translated" state-qualifier="exact-match"><it id="9" pos="open"/>Já abra '
        '<g id="2">o portão</g><x id="3"/> &amp; <g id="1">a &lt;porta&gt;</g></target>'
    ) in written["a.xlf"]
    entries = [(each.msgstr, each.fuzzy) for each in polib.pofile(written["b.po"])]
    assert entries == [("Para %2$d pastas, copie %1$s\n", False), ("Guar_dar tudo", False)]
    assert written["c.md"] == "Com `code`, leia **o livro rubro**.\n"
    assert written["d.txt"] == f"{HOSTILE} Salve!\n"


def test_what_is_broken_is_pointed_out_and_not_saved(job, show, tmp_path):
    job("--review", tmp_path / "review.html")
    page = show((tmp_path / "review.html").read_text("utf-8"))
    for source, text, problem in [
        ("Copy", "Copie %s", "%d is missing"),
        ("Copy", "%d pastas: %s", "Keep this order: %s %d"),
        ("Copy", "%s %d %d", "%d stands too often"),
        ("Save", " ", "empty"),
        ("red book", "‹/1›livro‹1› `code`", "‹/1› closes in the wrong place"),
        ("red book", "‹1›livro‹/1›‹/1 `code`", "‹/1 is no whole tag"),
        ("red book", "`code` ‹1›livro", "‹/1› is missing"),
    ]:
        row_with(page, source).get_by_role("textbox").fill(text)
        page.keyboard.press("Enter")
        expect(row_with(page, source).locator(".problems")).to_contain_text(problem)
        expect(row_with(page, source).get_by_role("textbox")).to_be_focused()
    page.keyboard.press("Control+,")
    units = etree.parse(saved(page, tmp_path / "review.tmx")).findall(".//tu")
    assert ["".join(unit[-1].itertext()) for unit in units] == ["`code` livro"]
    expect(page.get_by_role("status")).to_contain_text("Left out 2 broken segments")
    expect(page.locator(".row")).to_have_count(2)


def page_of(count):
    page = ReviewPage("review", ["job"], 0.8)
    usual = {"key": "", "from": "en", "to": "ar", "tags": {}, "placeholders": [], "standing": "machine", "matches": []}
    for n in range(count):
        own = {"line": n + 1, "source": f"Line {n}", "text": f"سطر {n}", "confidence": 1 - n / count, "warnings": []}
        page.add("a.txt", usual | own | {"room": None, "place": f"line {n + 1}"})
    return page


def test_five_thousand_rows_from_right_to_left_by_keyboard_alone(show, tmp_path):
    page = show(page_of(5000).render())
    focused = page.locator("textarea:focus")
    for key in ["Tab", "Enter", "Enter"]:  # into the search, into the list, and on from its first row
        page.keyboard.press(key)
    expect(focused).to_have_value("سطر 4998")
    expect(focused).to_have_css("direction", "rtl")
    page.locator("textarea").last.focus()
    page.keyboard.press("Alt+ArrowDown")
    page.keyboard.type(" جديد")
    expect(page.locator("#range")).to_have_text("101–200 of 5,000")
    page.keyboard.press("Alt+ArrowUp")
    expect(focused).to_have_value("سطر 4900")
    segments = etree.parse(saved(page, tmp_path / "review.tmx")).xpath("//seg/text()")
    assert segments == ["Line 4899", "سطر 4899 جديد", "Line 4999", "سطر 4999"]


def test_past_its_size_a_page_keeps_the_most_doubtful(monkeypatch, tmp_path):
    monkeypatch.setattr(review, "MOST_ROWS", 2)
    (tmp_path / "page.html").write_text((page := page_of(7)).render())
    assert page.is_cut and [row["line"] for row in rows_in(tmp_path / "page.html")] == [6, 7]


def test_workers_give_the_same_page_and_the_page_changes_no_output(tmp_path):
    lines = list(dict.fromkeys(letter_lines(70)))
    write_files(tmp_path / "in", {"a.txt": "\n".join(lines), "b.md": "a **b** c"})

    def run(name, *more):
        run_translate("-m", REVERSER, "-i", tmp_path / "in", "-o", tmp_path / name, "--json", "--threads", 1, *more)
        return [path.read_bytes() for path in sorted((tmp_path / name).iterdir())]

    assert run("one", "--review", tmp_path / "1.html") == run("plain")
    run("two", "--review", tmp_path / "2.html", "--workers", 2)
    assert rows_in(tmp_path / "1.html") == rows_in(tmp_path / "2.html")
    assert [(row["line"], row["source"]) for row in rows_in(tmp_path / "1.html")][:-1] == list(enumerate(lines, 1))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["a.html"], "another name"),
        (["b.html"], "another name"),
        (["c.txt"], "end in .html"),
        (["c.html", "--raw"], "raw"),
    ],
)
def test_a_page_that_cannot_be_written_is_refused_before_any_work(tmp_path, monkeypatch, more, message):
    monkeypatch.chdir(write_files(tmp_path, {"a.html": "<p>a b</p>"}))
    with pytest.raises(UsageError, match=message):
        run_translate("-m", REVERSER, "-i", "a.html", "-o", "b.html", "--review", *more)
    assert not (tmp_path / "b.html").exists()
