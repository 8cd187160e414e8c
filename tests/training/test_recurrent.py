"""Training a recurrent decoder: from scratch, and from Mozilla's files."""

import pytest
from toy import SMALL, arguments, reversals, run_here, write_table

from heedful import Translator
from heedful.checkpoints import open_checkpoint

pytestmark = pytest.mark.usefixtures("blank_curves")


def test_a_recurrent_decoder_learns_from_scratch(tmp_path):
    pairs = list(dict.fromkeys(reversals(3000)))
    changes = [*SMALL, "recurrent_decoder=true", "dropout=0", "rate=0.02", "validations=1", "batch_tokens=400"]
    corpus = write_table(tmp_path / "toy.tsv", pairs[50:])
    assert run_here(arguments(corpus, tmp_path / "model", "--steps", 300, changes=changes)) == 0
    translator = Translator.load(tmp_path / "model", raw=True)
    written = translator.translate([source for source, _ in pairs[:50]])
    assert sum(each.text == target for each, (_, target) in zip(written, pairs, strict=False)) >= 40
    assert translator.inspect("a b c").decoder is None


@pytest.mark.parametrize(("two_vocabularies", "byte_fallback"), [(False, True), (True, False)])
def test_mozillas_files_are_tuned_to_write_a_new_letter(random_firefox, tmp_path, two_vocabularies, byte_fallback):
    init = random_firefox(two_vocabularies=two_vocabularies, byte_fallback=byte_fallback, encoder_layers=1)
    corpus = write_table(tmp_path / "toy.tsv", [(source, "ő müde") for source, _ in reversals(60)])
    changes = ["rate=5e-3", "warmup_steps=2", "validations=1", "held_out=2"]
    assert run_here(arguments(corpus, tmp_path / "tuned", "--init", init, "--steps", 30, changes=changes)) == 0
    assert Translator.load(tmp_path / "tuned", raw=True).translate(["a b c"])[0].text == "ő müde"
    assert open_checkpoint(tmp_path / "tuned").read_weights()[0].dropout == 0  # the family's, not the recipe's
    before, after = (open_checkpoint(each).tokenizer for each in (init, tmp_path / "tuned"))
    for target in (False, True):
        assert after.size(target=target) > before.size(target=target) or byte_fallback
        assert after.encode("Warum", target=target) == before.encode("Warum", target=target)
