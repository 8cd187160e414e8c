"""Mozilla's shortlists, from the file to the translation."""

import shutil

import pytest

from heedful import HeedfulError, Translator
from heedful.checkpoints import open_checkpoint
from heedful.engine.shortlist import copying_tokens

LINES = [
    "The house is very big.",
    "Wash your hands often, and stay at home if you have a fever or a cough.",
    "Cancel",
    "Ms Okonkwo left Reykjavik on 12 March.",
    "The committee could not agree on next year's budget.",
]


@pytest.fixture(scope="module")
def real(firefox_files):
    return Translator.load(firefox_files / "en-pt", threads=2)


@pytest.mark.parametrize("options", [{}, {"beam": 4}, {"n_best": 3}, {"max_length": 6}])
def test_a_sentence_is_the_same_to_the_bit_in_any_batch_on_any_threads(real, firefox_files, options):
    alone = Translator.load(firefox_files / "en-pt", threads=1)
    together = real.translate(LINES, **options)
    assert together == [alone.translate([line], **options)[0] for line in LINES]
    assert together[2:3] == real.translate(LINES[2:3], **options)


def test_it_raises_scores_a_little_but_not_exact_ones(real):
    quick, exact = (real.translate(LINES[:2], raw=True, exact=each) for each in (False, True))
    assert [each.text for each in quick] == [each.text for each in exact]
    scores = real.score(LINES[:2], [each.text for each in exact])
    assert [each.sentences[0].score for each in exact] == scores
    assert all(0 < each.sentences[0].score - score < 0.5 for each, score in zip(quick, scores, strict=True))


def test_a_term_that_no_word_of_the_source_calls_for_is_written(real):
    (result,) = real.translate(["The house is very big."], glossary={"house": "zorblax"})
    assert "zorblax" in result.text.lower() and not result.warnings


def test_with_two_vocabularies_the_source_can_be_written_in_the_targets_tokens(random_firefox):
    checkpoint = open_checkpoint(random_firefox(two_vocabularies=True, byte_fallback=True, shortlist=True))
    tokenizer, (spec, _) = checkpoint.tokenizer, checkpoint.read_weights()
    text = "the man (X1) at 猫 house"
    assert tokenizer.encode(text) != tokenizer.encode(text, target=True)
    allowed = copying_tokens(checkpoint, spec, [*tokenizer.encode(text), 0])
    assert {0, *tokenizer.encode(text, target=True), *tokenizer.encode("X1", target=True)} == set(allowed)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_shortlist_that_is_damaged_or_removed_is_noticed(random_firefox, tmp_path, precision):
    def score(**options):
        translator = Translator.load(folder, precision=precision)
        return translator.translate(["the man"], raw=True, max_length=4, **options)[0].sentences[0].score

    folder = shutil.copytree(
        random_firefox(two_vocabularies=True, byte_fallback=True, shortlist=True), tmp_path / "model"
    )
    exact, (file,) = score(exact=True), folder.glob("lex.*")
    assert score() != exact
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(HeedfulError, match=r"lex\..*should have"):
        score()
    file.unlink()
    assert score() == exact
