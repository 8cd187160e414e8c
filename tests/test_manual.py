import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_point_at_what_exists(page):
    links = re.findall(r"\[([^\]]+)\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page))
    assert links
    for label, path, anchor in links:
        linked = page.parent / path if path else page
        assert linked.exists(), path
        assert not anchor or anchor in anchors_of(linked), f"{path}#{anchor}"
        if linked.suffix == ".py" and (name := re.fullmatch(r"`(\w+)`", label)):
            assert re.search(rf"(?m)(def|class) {name[1]}\b|^{name[1]}\b", linked.read_text("utf-8")), label


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose_of(PAGES[0])] == []
