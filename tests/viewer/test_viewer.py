"""The page in a real browser, and the figures."""

import numpy as np
import pytest
from helpers import SENTENCES, assert_refused, heedful
from lxml import etree
from playwright.sync_api import expect

from heedful import HeedfulError
from heedful.core.results import Token
from heedful.viewer import Attention

HOSTILE = '</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1"> <!-- $x$ ${data} &amp;'
INKED = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((v, i) => i % 4 == 3 && v).length"


@pytest.fixture(scope="module")
def known():
    """Made-up heads with plain roles, over "un happy cats sleep ." where the first two pieces are one word."""
    text = "unhappy cats often sleep late."
    spans = [(0, 2), (2, 7), (8, 12), (13, 18), (19, 24), (25, 29), (29, 30)]
    tokens = [*(Token(text[start:end], start, end) for start, end in spans), Token("</s>", 30, 30)]
    eye = np.eye(8, dtype=np.float32)
    looks = [[0, 0, 1, 2, 3, 4, 5, 6], [2, 2, 3, 4, 5, 6, 7, 7], range(8), [7] * 8]
    encoder = np.stack([*(eye[list(each)] for each in looks), np.full((8, 8), 1 / 8, np.float32)])[None]
    target = [Token("<pad>", 0, 0), Token("Ja", 0, 2)]
    decoder = np.tile(np.float32([[1, 0], [0.5, 0.5]]), (2, 5, 1, 1))
    return Attention(text, "Ja", tokens, target, encoder, decoder, np.tile(eye[[2, 7]], (2, 5, 1, 1)))


def lit(page):
    script = "all => all.filter(t => t.style.getPropertyValue('--weight') > 0.5).map(t => t.textContent)"
    return page.eval_on_selector_all(".keys .token", script)


def choose(page, label):
    page.locator("fieldset label", has_text=label).click()


def test_hovering_lights_the_words_that_are_looked_at(show, known):
    page = show(known.page(head=0))
    everything = page.locator(".lines canvas").evaluate(INKED)
    for query, key in [("cats", "unhappy"), ("late", "sleep")]:
        page.get_by_role("button", name=query).hover()
        assert lit(page) == [key]
        expect(page.locator("#readout")).to_have_text(f"“{query}” looks at “{key}” 100%")
    assert 0 < page.locator(".lines canvas").evaluate(INKED) < everything
    choose(page, "Pieces")
    page.get_by_role("button", name="cats").hover()
    assert lit(page) == ["happy"]
    choose(page, "Cross")
    page.get_by_role("button", name="Ja").hover()
    assert lit(page) == ["cats"]


def test_heads_are_named_by_what_they_do_and_open_from_the_overview(show, known):
    page = show(known.page(view="overview"))
    expect(page.locator(".overview button")).to_have_text(
        ["previous word 83%", "next word 100%", "itself 100%", "sentence end 100%", "broad"]
    )
    page.get_by_role("button", name="head 1").click()
    page.get_by_role("button", name="cats").hover()
    assert lit(page) == ["often"]


def test_the_keyboard_reaches_everything(show, known):
    page = show(known.page(head=0))
    expect(page.locator(".lines")).to_be_visible()
    for key in [*["Tab"] * 6, "ArrowDown", "Tab", "ArrowDown"]:  # to the head, the next head, and the second word
        page.keyboard.press(key)
    assert lit(page) == ["often"]
    for key in [*["Shift+Tab"] * 6, "ArrowRight", *["Tab"] * 6, "ArrowRight", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.locator("#readout")).to_have_text("“cats” looks at “often” 100%")
    expect(page.locator(".heatmap .current")).to_have_text(["often", "cats"])


def test_every_view_draws_a_real_model_in_light_and_dark(show, t5):
    page, papers = show(t5.inspect(SENTENCES[0]).page()), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for kind in ("Decoder", "Cross", "Encoder"):
            choose(page, kind)
            for view, canvases in [("Heat map", 1), ("All heads", 48), ("Lines", 1)]:
                choose(page, view)
                inked = page.eval_on_selector_all("canvas", f"all => all.map({INKED})")
                assert len(inked) == canvases and all(inked)
    assert len(papers) == 2 or page.context.browser.browser_type.name == "firefox"  # which cannot be told to go dark


def test_the_page_shows_the_models_weights(show, t5):
    attention = t5.inspect(SENTENCES[0])
    page = show(attention.page("encoder", 3, 5, pieces=True))
    page.locator(".queries .token").nth(9).hover()
    weights = page.eval_on_selector_all(".keys .token", "all => all.map(t => +t.style.getPropertyValue('--weight'))")
    np.testing.assert_allclose(weights, attention.encoder[3, 5, 9], atol=0.005)


def test_text_stays_text_and_several_pages_share_a_notebook(show, t5):
    hostile, plain = t5.inspect(HOSTILE, HOSTILE), t5.inspect("Good morning.")
    page = show(hostile.page())
    expect(page.locator("#source")).to_have_text(HOSTILE)
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]
    page = show(f"<meta charset=utf-8>{hostile._repr_html_()}{plain._repr_html_()}")
    for index, text in enumerate([HOSTILE, "Guten Morgen."]):
        frame = page.frame_locator(f"iframe >> nth={index}")
        expect(frame.locator("#target")).to_have_text(text)
        expect(frame.locator(".lines canvas")).to_be_visible()


def test_200_tokens_work_and_too_many_are_refused(show, t5):
    page = show(t5.inspect("dog " * 200, "Hund " * 200).page())
    page.locator(".queries .token").nth(150).hover()
    expect(page.locator("#readout")).to_contain_text("“dog” looks at")
    choose(page, "All heads")
    expect(page.locator("canvas")).to_have_count(48)
    long = t5.inspect("dog " * 410, "Hund")
    for draw, words in [(long.page, "400 tokens"), (long.figure, "can have 120")]:
        with pytest.raises(HeedfulError, match=words):
            draw()


def test_a_figure_shows_the_chosen_head(known):
    axes = known.figure("encoder", 0, 1).axes[0]
    words = [label.get_text() for label in axes.get_yticklabels()]
    assert words == ["unhappy", "cats", "often", "sleep", "late", ".", "</s>"]
    assert np.array_equal(axes.collections[0].get_array(), np.eye(7)[[1, 2, 3, 4, 5, 6, 6]])
    lines = known.figure("encoder", 0, 3, view="lines").axes[0].collections[0].get_segments()
    assert [line[:, 1].tolist() for line in lines] == [[row, 6] for row in range(7)]


def test_inspect_writes_by_extension(tmp_path):
    text = r"It costs $\frac{ and $5."
    for name, options in [
        ("a.html", []),
        ("a.png", ["--kind", "cross"]),
        ("a.svg", ["--layer", "2", "--view", "lines"]),
    ]:
        done = heedful("inspect", text, "--target", "Es kostet 東京", "-o", tmp_path / name, *options)
        assert done.returncode == 0 and all(line.startswith("heedful:") for line in done.stderr.splitlines())
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG") and "It costs" in (tmp_path / "a.html").read_text()
    assert etree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert_refused(heedful("inspect", "Hi", "-o", tmp_path / "a.doc"), ".html", status=2)
    assert_refused(heedful("inspect", "Hi", "-o", tmp_path / "b.png", "--head", "8"), "from 0 to 7", status=2)
    assert_refused(heedful("inspect", "Hi", "-o", tmp_path / "b.png", without=["matplotlib"]), "'.[figures]'")
