"""The viewer beyond translation, on made-up weights whose answers are known."""

import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from test_viewer import HOSTILE, INKED, choose, lit

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.results import Token
from heedful.viewer import Attention

OPACITY = "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((v, i) => i % 4 == 3)]"
TAGS = [Token(f"<|{tag}|>", 0, 0) for tag in ("startoftranscript", "en", "transcribe", "notimestamps")]


def looking(keys, *heads):
    """One layer, in which each query of each head puts all its weight on the given key."""
    return np.eye(keys, dtype=np.float32)[np.array(heads)][None]


def continuation(text, *tokens):
    """Head 0 looks at the previous piece, and head 1 at the first."""
    count = len(tokens)
    decoder = looking(count, [0, *range(count - 1)], [0] * count)
    return Attention("", text, [], [Token(*token) for token in tokens], None, decoder, None)


def picture(name="cat.png"):
    """Three patches a side. In head 0 the class token looks at row 0, column 2, and a patch at the one opposite."""
    encoder = looking(10, [3, *range(9, 0, -1)], range(10), [0] * 10, [1, 2, 3, 2, 5, 6, 5, 8, 9, 8])
    return Attention.of_picture(name, Image.new("P", (900, 600)), np.concatenate([encoder[:, ::-1], encoder]))


def sound(name="talk.wav", seconds=4.0, positions=1500):
    """The two words are written from 1 s and 3 s, the rest from the padding. Only the second half is loud."""
    samples = np.repeat(np.float32([0, 0.5]), int(seconds * 4000))
    tokens = [*TAGS, Token("Ġone", 0, 3), Token("Ġtwo", 3, 7)]
    cross = looking(positions, [-1, -1, -1, positions // 30, positions // 10, -1], [-1] * 6)
    encoder = np.broadcast_to(np.eye(positions, dtype=np.float32), (2, 4, positions, positions))
    return Attention.of_sound(name, samples, 8000, "one two", tokens, encoder, looking(6, range(6)), cross)


def labels(attention, **look):
    return [label.get_text() for label in attention.figure(**look).axes[0].get_yticklabels()]


def point(page, x, y):
    box = page.locator(".cells").bounding_box()
    page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])


def glowing(canvas):
    return np.flatnonzero(canvas.evaluate(OPACITY)).tolist()


def test_an_encoder_alone(show):
    tokens = [Token("[CLS]", 0, 0), Token("un", 0, 2), Token("##fit", 2, 5), Token("cats", 6, 10)]
    bert = Attention("Unfit cats", "", [*tokens, Token("[SEP]", 10, 10)], [], looking(5, [0, 3, 3, 2, 4]), None, None)
    assert labels(bert) == ["[CLS]", "Unfit", "cats", "[SEP]"]
    page = show(bert.page())
    expect(page.locator("#kind label")).to_have_text(["Encoder"])
    expect(page.locator("#kind input")).to_be_checked()
    assert not re.search("translation|source", page.inner_text("body"))
    page.get_by_role("button", name="cats").hover()
    assert lit(page) == ["Unfit"]
    for draw in (bert.page, bert.figure):
        with pytest.raises(UsageError, match="must be encoder for this model, not 'cross'"):
            draw("cross")


def test_a_decoder_alone_with_line_breaks_and_no_start_token(show):
    gpt = continuation(
        "A café\n\nis open", ("A", 0, 1), ("ĠcafÃ©", 1, 6), ("ĊĊ", 6, 8), ("is", 8, 10), ("Ġopen", 10, 15)
    )
    assert labels(gpt) == ["A", "café", "↵↵", "is", "open"]
    assert labels(gpt, pieces=True) == ["A", "_café", "↵↵", "is", "_open"]
    page = show(gpt.page(view="overview"))
    expect(page.locator("#kind label")).to_have_text(["Decoder"])
    expect(page.locator(".overview button")).to_have_text(["previous word 75%, first word 25%", "first word 100%"])
    assert page.inner_text("h1") == gpt.target
    page.get_by_role("button", name="head 0").click()
    page.get_by_role("button", name="is").hover()
    assert lit(page) == ["↵↵"]


def test_only_byte_level_pieces_are_respelt():
    split = continuation("é", ("Ã", 0, 1), ("©", 0, 1))
    assert labels(split) == ["é"] and labels(split, pieces=True) == [r"\xc3", r"\xa9"]
    assert labels(continuation("Ġo", ("Ġ", 0, 1), ("o", 1, 2)), pieces=True) == ["Ġ", "o"]
    assert "first word" in continuation("A", ("A", 0, 1)).page()


def test_patches_are_drawn_over_the_picture(show):
    page = show(picture().page(head=0))
    canvas, readout = page.locator(".cells canvas"), page.locator("#readout")
    expect(page.locator("#layer")).to_have_value("1")
    expect(page.locator("#view label")).to_have_text(["Patches", "All heads"])
    assert glowing(canvas) == [2] and canvas.bounding_box() == page.locator(".cells img").bounding_box()
    assert page.locator(".cells img").evaluate("i => i.decode().then(() => [i.naturalWidth, i.naturalHeight])") == [
        512,
        341,
    ]
    point(page, 0.5, 0.9)
    expect(readout).to_have_text("“row 2, column 1” looks at “row 0, column 1” 100%")
    assert glowing(canvas) == [1]
    page.mouse.move(0, 0)
    assert glowing(canvas) == [2]
    page.locator("#head").focus()
    for key in ("Tab", "ArrowUp", "ArrowLeft"):
        page.keyboard.press(key)
    assert glowing(canvas) == [5]
    expect(page.locator("#word option:checked")).to_have_text("row 1, column 0")
    page.keyboard.press("Escape")
    page.locator("#head").focus()
    expect(readout).to_contain_text("Where the class token looks")
    choose(page, "All heads")
    heads = page.locator(".overview tr:last-child button")
    expect(heads).to_have_text(["a few patches", "itself 100%", "itself 100%", "a few patches"])
    assert [glowing(head.locator("canvas")) for head in heads.all()] == [[2], [], [], [0]]
    heads.last.click()
    assert glowing(canvas) == [0]


def test_a_pictures_figure_and_what_is_refused():
    under, over = picture().figure(layer=1, head=0).axes[0].images
    assert over.get_array().tolist() == [[0, 0, 1], [0, 0, 0], [0, 0, 0]] and under.get_extent() == over.get_extent()
    for draw in (picture().page, picture().figure):
        with pytest.raises(UsageError, match="must be heatmap"):
            draw(view="lines")
    image = Image.new("RGB", (1, 1))
    with pytest.raises(UsageError, match="square grid"):
        Attention.of_picture("", image, looking(9, range(9)))
    with pytest.raises(HeedfulError, match="Write a figure"):
        Attention.of_picture("", image, np.broadcast_to(np.float32(1 / 577), (24, 16, 577, 577))).page()


@pytest.mark.parametrize(
    ("seconds", "positions", "count", "last"),
    [
        (0.001, 1500, 2, ["0.00–0.02 s", "<padding>"]),
        (4.1, 1500, 70, ["4.08–4.10 s", "<padding>"]),
        (30, 1500, 100, ["29.40–29.70 s", "29.70–30.00 s"]),
        (4, 30, 5, ["3.00–4.00 s", "<padding>"]),
    ],
)
def test_positions_merge_into_stretches(seconds, positions, count, last):
    attention = sound(seconds=seconds, positions=positions)
    assert [token.piece for token in attention.source_tokens[-2:]] == last
    assert np.array_equal(attention.encoder[1, 3], np.eye(count))
    assert attention.cross.shape == (1, 2, 6, count) and (attention.cross.sum(-1) == 1).all()


def test_a_sounds_encoder_is_not_copied_and_a_long_sound_is_refused():
    tracemalloc.start()
    attention = sound()
    kept, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 2e6 and most < 2 * 1500 * 1500 * 4 and attention.encoder.shape == (2, 4, 101, 101)
    for seconds in (0, 30.01):
        with pytest.raises(UsageError, match="at most 30 seconds"):
            sound(seconds=seconds, positions=30)


def test_words_are_drawn_against_time(show):
    page = show(sound().page(head=0))
    expect(page.locator(".queries .token")).to_have_text(["<prefix>", "one", "two", "<end>"])
    area = page.locator(".cells").bounding_box()
    for row, word, second in [(1, "one", 1), (2, "two", 3)]:
        tick = page.get_by_text(f"{second} s", exact=True).bounding_box()
        point(page, (tick["x"] + 3 - area["x"]) / area["width"], (row + 0.5) / 4)
        expect(page.locator("#readout")).to_have_text(f"“{word}” looks at “{second}.00–{second}.04 s” 100%")
    point(page, 0.99, 0.9)
    expect(page.locator("#readout")).to_have_text("“<end>” looks at “<padding>” 100%")
    drawn = np.reshape(page.locator(".cells canvas").evaluate(OPACITY), (4, -1))
    assert drawn.argmax(1).tolist() == [100, 25, 75, 100]
    assert glowing(page.locator(".loudness"))[:200] == list(range(200, 400))
    choose(page, "All heads")
    expect(page.locator(".overview button")).to_have_text(["in step 100%", "padding 100%"])
    for kind, view in [("Encoder", "Heat map"), ("Decoder", "Heat map"), ("Cross", "Lines")]:
        choose(page, kind)
        choose(page, view)
        assert page.locator("canvas").last.evaluate(INKED)


def test_the_longest_sound_has_a_time_axis_on_a_narrow_screen(show):
    page = show(sound(seconds=30, positions=300).page("encoder"))
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    for side in ("across", "down"):
        expect(page.locator(f".{side} span")).to_have_text(["0 s", "10 s", "20 s"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_sounds_figure_has_its_axis_in_seconds():
    attention = sound()
    assert labels(attention) == ["<prefix>", "one", "two", "<end>"]
    cells = attention.figure(head=0).axes[0].collections[0]
    assert cells.get_coordinates()[0, cells.get_array().argmax(1), 0].tolist() == [4, 1, 3, 4]
    assert attention.figure("encoder").axes[0].get_ylabel() == "seconds"


def test_file_names_stay_text(show):
    for attention in (picture(HOSTILE), sound(HOSTILE, positions=30)):
        page = show(attention.page())
        expect(page.locator("h1")).to_have_text(HOSTILE)
        assert page.evaluate("window.hacked") is None


def test_only_pictures_need_pillow():
    script = "import sys, heedful.viewer.page; sys.exit('PIL' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
