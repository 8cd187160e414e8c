"""What a reader needs of the page: labels, numbers and a place that can be trusted and kept."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from test_viewer import choose, lit
from test_viewer_families import looking, sound

from heedful.core.results import Token
from heedful.viewer import Attention

# Whether a pointer at the element's middle would find it, and not something that lies over it.
IS_ON_TOP = """each => {
  const { x, y, width, height } = each.getBoundingClientRect();
  const found = document.elementFromPoint(x + width / 2, y + height / 2);
  return Boolean(found) && (each.contains(found) || found.closest(".cells")?.contains(each) === true);
}"""


def words(count):
    """After a prefix. In head 0 each gives that 60%, and 30% to the word before. In head 1 it looks at the next."""
    names = [f"word{n}" for n in range(count)]
    text = " ".join(names)
    starts = np.cumsum([0, *(len(name) + 1 for name in names)]).tolist()
    tokens = [Token("▁translate", 0, 0), Token(":", 0, 0)]
    tokens += [Token(f"▁{name}", start, start + len(name)) for name, start in zip(names, starts, strict=False)]
    size = count + 2
    first, before, itself = looking(size, [0] * size, [0, *range(size - 1)], range(size))[0]
    encoder = np.stack([0.6 * first + 0.3 * before + 0.1 * itself, looking(size, [*range(1, size), size - 1])[0, 0]])
    return Attention(text, "", tokens, [], encoder[None], None, None)


def test_a_large_heat_map_on_a_phone_keeps_its_labels_its_readout_and_its_scale(show):
    page = show(words(60).page(layer=0, head=1, view="heatmap"))
    page.set_viewport_size({"width": 360, "height": 640})
    page.locator(".frame").evaluate("frame => (frame.scrollIntoView(), frame.scrollTo(9999, 9999))")
    row, column = (page.locator(f".{side} .token", has_text=x) for side, x in [("queries", "d55"), ("keys", "d56")])
    page.mouse.move(column.bounding_box()["x"] + 5, row.bounding_box()["y"] + 5)
    expect(page.locator("#readout")).to_have_text("“word55” looks at “word56” 100%")
    expect(page.locator(".tip")).to_have_text("100%")
    expect(page.locator("#scale span")).to_have_text(["0%", "25%", "100%"])
    assert all(each.evaluate(IS_ON_TOP) for each in (row, column, page.locator("#readout"), page.locator("#scale")))
    for view in ("Heat map", "All heads", "Lines"):
        choose(page, view)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_heads_percentages_are_those_that_are_drawn(show):
    page = show(words(30).page(layer=0, head=0))
    expect(page.locator("#head option:checked")).to_have_text("0: start 61%, previous word 29%")  # word0's is the start
    page.get_by_role("button", name="word20").hover()
    expect(page.locator("#readout")).to_have_text("“word20” looks at “<prefix>” 60%, “word19” 30%, “word20” 10%")


def test_the_chosen_word_lasts_through_every_view_and_the_address_holds_the_place(show):
    page = show(words(5).page(head=1))
    page.get_by_role("button", name="word2").click()
    choose(page, "Heat map")
    expect(page.locator(".token.chosen")).to_have_text("word2")
    choose(page, "All heads")
    expect(page.locator(".overview button")).to_have_text(["<prefix> 60%", "word3 100%"])
    choose(page, "Pieces")
    page.get_by_role("button", name="head 0").click()
    page.wait_for_function("() => location.hash.includes('layer=0&head=0&unit=pieces')")
    page.mouse.move(0, 0)
    page.reload()
    expect(page.get_by_role("button", pressed=True)).to_have_text("▁word2")
    assert lit(page) == ["▁translate"]
    page.evaluate("location.hash = 'view=x&kind=cross&layer=9&head=-1&word=99&sentence=4'")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    expect(page.locator("#head")).to_have_value("1")


@pytest.mark.parametrize(("view", "focus"), [("lines", ":focus"), ("heatmap", ".cursor")])
def test_the_focus_is_never_hidden(show, view, focus):
    page = show(words(60).page(view=view))
    page.set_viewport_size({"width": 400, "height": 500})
    page.locator("#word").select_option(label="word50")
    page.locator("#head").focus()
    for keys in (["Tab"], ["ArrowUp"] * 22):
        for key in keys:
            page.keyboard.press(key)
        assert page.locator(focus).evaluate(IS_ON_TOP)
        assert page.locator(focus).evaluate("each => getComputedStyle(each).outlineStyle") == "solid"


def test_the_reader_chooses_among_sentences_and_is_told_of_the_model_and_its_tokens(show, t5):
    page = show(t5.inspect("Good morning. The dog is sleeping.").page("decoder"))
    expect(page.locator("#model")).to_have_text("Attention in google-t5/t5-small")
    expect(page.locator("#target")).to_have_text("Guten Morgen.")
    page.get_by_label("Sentence").select_option(index=1)
    expect(page.locator("h1")).to_have_text("The dog is sleeping.")
    expect(page.locator(".queries .token").nth(2)).to_have_text("Hund")
    expect(page.locator("dt:text-is('<pad>') + dd")).to_contain_text("The start")
    choose(page, "Cross")
    page.get_by_role("button", name="Hund").hover()
    assert lit(page) == ["dog"]


def test_a_models_folder_is_named_without_its_path(tmp_path):
    page = replace(words(2), _model=str(tmp_path)).page()
    assert f'"{tmp_path.name}"' in page and str(tmp_path) not in page


def test_a_picture_opens_on_the_layer_that_shows_a_region(show):
    """The first layer looks everywhere, and the last at lone patches, as in ViT."""
    layers = np.ones((3, 6, 6), np.float32)
    layers[1, 2:5, 2:5], layers[2, ::3, ::3] = 9, 90
    encoder = np.tile(np.insert(layers.reshape(3, 1, 1, 36), 0, 1, -1), (1, 1, 37, 1))
    page = show(Attention.of_picture("a", Image.new("L", (9, 9)), encoder / encoder.sum(-1, keepdims=True)).page())
    expect(page.locator("#layer")).to_have_value("1")


def test_a_sound_opens_on_the_head_that_follows_the_speech(show):
    heard = sound(positions=300)
    cross = np.concatenate([heard.cross[:, [1, 1]], heard.cross[:, [1, 0]]])
    page = show(replace(heard, cross=cross).page())
    expect(page.locator("#layer")).to_have_value("1")
    expect(page.locator("#head option:checked")).to_have_text("1: in step 100%")
