"""Our own format, the cache of packed weights, and folders that are wrong."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from folders import edit_config, save_marian, save_t5
from helpers import SENTENCES, T5_SMALL, assert_refused, heedful
from safetensors.numpy import load_file, save_file
from transformers import AutoTokenizer

from heedful import HeedfulError, Translator
from heedful.checkpoints import open_checkpoint, save_checkpoint
from heedful.decoding.protocol import SearchSettings
from heedful.engine import packed_cache

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def folder(marian, tmp_path):
    return shutil.copytree(marian, tmp_path / "model")


def translations(model, **options):
    """Without the model's name, so that two folders can be compared."""
    results = Translator.load(model, target="de", raw=True, **options).translate(SENTENCES[:2])
    return [replace(result, models=[]) for result in results]


def refusal(model):
    with pytest.raises(HeedfulError) as caught:
        translations(model)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def as_ours(model, folder, search=None):
    checkpoint = open_checkpoint(model)
    tokenizer, tokens, pairs = checkpoint.tokenizer, checkpoint.tokens, checkpoint.pairs
    save_checkpoint(folder, *checkpoint.read_weights(), tokenizer, tokens, pairs, search)
    return folder


@pytest.mark.parametrize("make", [save_marian, lambda folder: save_marian(folder, separate=True), save_t5])
def test_our_format_holds_any_model(tmp_path, make):
    foreign = make(tmp_path / "foreign")
    assert translations(as_ours(foreign, tmp_path / "ours")) == translations(foreign)


def test_a_folder_stores_its_own_search_defaults(marian, tmp_path):
    ours = as_ours(marian, tmp_path / "ours", SearchSettings(beam=1, max_length=3))
    assert translations(ours) == translations(marian, beam=1, max_length=3)
    assert translations(ours, beam=4, max_length=9) == translations(marian, max_length=9)


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_a_folder_of_format_version_1_still_opens(backend):
    translator = Translator.load(SAMPLES / "model-v1", backend=backend)
    assert [result.text for result in translator.translate(["a b c d", "f e a"])] == ["d c b a", "a e f"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda config: config.update(format_version=2), "Upgrade Heedful"),
        (lambda config: config.update(colour="red"), "colour"),
        (lambda config: config["spec"].update(experts=8), "experts"),
        (lambda config: config["spec"].update(heads="four"), "heads must be a whole number"),
        (lambda config: config["tokens"].pop("end"), "tokens lacks end"),
        (lambda config: config["tokens"].update(start=9999), "ids up to 9999"),
    ],
)
def test_our_config_is_read_strictly(marian, tmp_path, change, words):
    path = as_ours(marian, tmp_path / "ours") / "config.json"
    config = json.loads(path.read_text())
    change(config)
    path.write_text(json.dumps(config))
    assert words in refusal(path.parent)


@pytest.mark.parametrize(
    "setting",
    [
        {"normalize_before": True},
        {"static_position_embeddings": False},
        {"activation_function": "mish"},
        {"decoder_attention_heads": 2},
        {"quantization_config": {"bits": 4}},
        {"d_model": "wide"},
        {"model_type": "mamba", "architectures": []},
    ],
)
def test_a_setting_that_is_not_implemented_is_refused_by_name(folder, setting):
    edit_config(folder, **setting)
    assert next(iter(setting)) in refusal(folder)


def test_all_faults_of_the_weights_are_listed_at_once(folder):
    tensors, layer = load_file(folder / "model.safetensors"), "model.encoder.layers.0."
    del tensors[layer + "fc1.bias"], tensors[layer + "fc2.bias"]
    tensors[layer + "fc1.weight"] = np.zeros((3, 3), np.float32)
    tensors[layer + "fc2.weight"][0, 0] = np.nan
    tensors["model.encoder.layer_norm.weight"] = np.ones(32, np.float32)
    save_file(tensors, folder / "model.safetensors")
    message = refusal(folder)
    for fault in [
        f"missing: {layer}fc1.bias, {layer}fc2.bias",
        f"misshapen: {layer}fc1.weight is [3, 3], not [50, 32]",
        "unexpected: model.encoder.layer_norm.weight",
        f"not finite: {layer}fc2.weight",
    ]:
        assert fault in message


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "source.spm", "vocab.json"])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_missing_or_truncated_file_is_named(folder, name, kept):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if kept is not None:
        (folder / name).write_bytes(content[: int(len(content) * kept)])
    assert name in refusal(folder)


def replace_with_bin(folder, zipped, **more):
    state = {name: torch.tensor(tensor) for name, tensor in load_file(folder / "model.safetensors").items()}
    torch.save(state | more, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    (folder / "model.safetensors").unlink()
    return folder / "pytorch_model.bin"


@pytest.mark.parametrize("zipped", [True, False])
def test_a_bin_loads_without_torch_and_is_refused_if_truncated(folder, marian, zipped):
    path = replace_with_bin(folder, zipped)
    done = heedful("translate", "--raw", "--model", folder, *SENTENCES[:2], without=["torch"])
    assert done.stdout.splitlines() == [result.text for result in translations(marian)]
    path.write_bytes(path.read_bytes()[:-100])
    assert_refused(heedful("translate", "--model", folder, "Hello"), path, "truncated")


@pytest.mark.parametrize("zipped", [True, False])
def test_a_bin_cannot_run_code(folder, tmp_path, zipped):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    replace_with_bin(folder, zipped, extra=MakesAFolder())
    assert "runs no code" in refusal(folder)
    assert not (tmp_path / "made").exists()


def test_a_stored_position_table_must_be_the_sinusoids(folder):
    replace_with_bin(folder, True, **{"model.encoder.embed_positions.weight": torch.zeros(200, 32)})
    assert "embed_positions" in refusal(folder)


def test_tokenizer_json_neither_truncates_nor_obeys_special_tokens_in_the_text(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(T5_SMALL)
    tokenizer("Hello", truncation=True, max_length=4)
    tokenizer.save_pretrained(save_t5(tmp_path))
    for ours in (open_checkpoint(tmp_path).tokenizer, open_checkpoint(T5_SMALL).tokenizer):
        assert ours.decode(ours.encode(SENTENCES[5])) == SENTENCES[5]
        assert ours.decode(ours.encode("Write </s> or <pad> here")) == "Write ⁇/s> or ⁇pad> here"


class TestPackedCache:
    @pytest.fixture(autouse=True)
    def packings(self, monkeypatch, tmp_path):
        self.cache, self.count, pack = tmp_path / "cache" / "packed", 0, packed_cache.pack_model

        def counted(*arguments):
            self.count += 1
            return pack(*arguments)

        monkeypatch.setenv("HEEDFUL_CACHE", str(self.cache.parent))
        monkeypatch.setattr(packed_cache, "pack_model", counted)

    def test_weights_are_packed_once(self, folder):
        assert translations(folder) == translations(folder)
        assert self.count == 1

    @pytest.mark.parametrize(
        "damage",
        [
            lambda data: b"",
            lambda data: data[:-64],
            lambda data: b"\xff" * len(data),
            lambda data: data[:-999] + bytes([data[-999] ^ 1]) + data[-998:],
        ],
    )
    def test_a_damaged_cache_is_rebuilt(self, folder, damage):
        expected = translations(folder)
        (path,) = self.cache.iterdir()
        whole = path.read_bytes()
        path.write_bytes(damage(whole))
        assert (translations(folder), self.count, path.read_bytes()) == (expected, 2, whole)

    def test_new_weights_of_the_same_size_and_date_are_noticed(self, folder):
        before, path = translations(folder), folder / "model.safetensors"
        stat, tensors = path.stat(), load_file(path)
        tensors["final_logits_bias"] *= -9
        save_file(tensors, path, {"format": "pt"})
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        assert path.stat().st_size == stat.st_size
        assert translations(folder) != before and len(list(self.cache.iterdir())) == 1

    def test_the_copy_of_a_deleted_model_is_removed(self, folder, marian):
        translations(folder)
        shutil.rmtree(folder)
        translations(marian)
        assert len(list(self.cache.iterdir())) == 1

    def test_a_cache_that_cannot_be_written_only_costs_time(self, folder):
        self.cache.parent.write_text("a file, where a folder should be")
        assert translations(folder) == translations(folder)
        assert self.count == 2
