"""How the page's text is cut, and where its words are found again."""

import pytest

from heedful.core.results import Sentence
from heedful.server.page.pieces import located
from heedful.server.page.survey import paragraphs, unwrapped

FULL = "The children of the village are playing in the garden"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{FULL}\r\n  behind the school.\r\n\r\nYes.", [f"{FULL} behind the school.", "Yes."]),
        (f"{FULL} of Mr\nSmith.", [f"{FULL} of Mr Smith."]),
        (f"{FULL}.\n{FULL} too.", [f"{FULL}.", f"{FULL} too."]),
        (f"{FULL}\n{FULL} too", [FULL, f"{FULL} too"]),
        (f"{FULL * 4}\n{FULL}.", [FULL * 4, f"{FULL}."]),
        ("milk\nbread\n- eggs\n---\n", ["milk", "bread", "eggs"]),
        (f"{'今天天气很好' * 8}\n我们去公园。", [f"{'今天天气很好' * 8}我们去公园。"]),
    ],
)
def test_only_wrapped_lines_are_joined(text, expected):
    assert [unwrapped(text[start:end]) for start, end in paragraphs(text, "en")] == expected


def test_a_long_paragraph_goes_in_parts_of_whole_sentences():
    text = " ".join([f"{FULL}."] * 200)
    parts = [text[start:end] for start, end in paragraphs(text, "en")]
    assert len(parts) > 5 and " ".join(parts) == text and all(part.endswith("garden.") for part in parts)


def test_places_count_as_in_javascript_and_a_sentence_has_its_own_tags():
    source, text = "😀 <i>No. <b>bold</b>\n> text</i>", "😀 <i>Não. texto <b>negrito</b></i>"
    sentences = [Sentence("No.", "Não.", 0, 1, []), Sentence("bold text", "texto negrito", 0, 2, [], [(0, 1), (1, 0)])]

    def at(within, span):
        return within.encode("utf-16-le")[2 * span[0] : 2 * span[1]].decode("utf-16-le")

    _, found = located(source, text, sentences, [(), {1}])
    assert (at(source, found["from"]), at(text, found["at"])) == ("<b>bold</b>\n> text", "texto <b>negrito</b>")
    words = [(at(text, each["at"]), at(source, *each["from"]), each["isDoubtful"]) for each in found["words"]]
    assert words == [("texto", "text", False), ("negrito", "bold", True)]
