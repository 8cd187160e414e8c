"""Choosing and getting models, from a registry and a hub on loopback."""

import gzip
import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import HEEDFUL, T5_SMALL, assert_refused, heedful
from model_registry import Registry

from heedful import HeedfulError, Translator
from heedful.checkpoints import open_checkpoint
from heedful.checkpoints.sources import NoModelError, available_pairs, choice, choose_models, download, hub, network
from heedful.checkpoints.sources import registry as client
from heedful.checkpoints.sources.directions import typed_directions
from heedful.cli import heedful as command

SAMPLES = Path(__file__).parents[1] / "samples"
OPUS = "Helsinki-NLP/opus-mt-"


@pytest.fixture(autouse=True)
def opus(monkeypatch, tmp_path):
    """A hub that offers nothing yet, and an empty cache of it."""
    with Registry() as running:
        monkeypatch.setenv("HF_ENDPOINT", running.address)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HEEDFUL_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(hub, "_offered", {})
        monkeypatch.setattr(download, "PAUSES", (0, 0))
        yield running


@pytest.fixture
def files(random_firefox):
    return random_firefox("deen", shortlist=True)


@pytest.fixture
def registry(empty_registry, files):
    empty_registry.entry = empty_registry.add("de", "en", files)
    empty_registry.paths = {role: file["path"] for role, file in empty_registry.entry["files"].items()}
    return empty_registry


def models():
    return Path(os.environ["HEEDFUL_MODELS"])


def folders():
    return sorted(path.name for path in models().glob("*") if path.is_dir())


def put_in_cache(name):
    repository = Path(os.environ["HF_HUB_CACHE"]) / f"models--{name.replace('/', '--')}"
    for path in ("refs/main", "snapshots/a/config.json", "snapshots/a/model.safetensors"):
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_text("a")


def on_the_hub(name):
    return f"{name}/resolve/main/config.json"


def assert_installed(files):
    assert open_checkpoint("firefox:de-en").name == "firefox:de-en"
    assert all((models() / "de-en" / file.name).read_bytes() == file.read_bytes() for file in files.iterdir())


def test_first_use_downloads_and_a_copy_needs_no_network(real_registry, tmp_path):
    command = ["translate", "-m", "firefox:pt-en", "O gato está na casa."]
    first = heedful(*command)
    assert first.stdout == "The cat is in the house.\n" and "MPL-2.0" in first.stderr
    asked, copy = len(real_registry.requests), shutil.copytree(models(), tmp_path / "copy")
    later = heedful(*command, env={"HEEDFUL_MODELS": str(copy)}, without=["httpx", "huggingface_hub", "http.client"])
    assert (later.stdout, later.stderr, len(real_registry.requests)) == (first.stdout, "", asked)


def test_the_order_of_choice(registry, files, opus):
    registry.add("en", "fr", files)
    opus.files |= {on_the_hub(OPUS + name): b"{}" for name in ("de-fr", "de-fi", "tc-big-en-tr", "tc-big-en-ko")}
    assert choose_models("de-AT", "en") == ["firefox:de-en"]
    assert choose_models("de", "fr") == ["firefox:de-en", "firefox:en-fr"]
    assert choose_models("en", "ro") == [T5_SMALL]
    assert not opus.requests
    assert choose_models("de", "fi") == [OPUS + "de-fi"]
    assert choose_models("de", "ro") == ["firefox:de-en", T5_SMALL]
    assert choose_models("de", "tr") == ["firefox:de-en", OPUS + "tc-big-en-tr"]
    with pytest.raises(NoModelError, match=r"en to ko .* from English to fr, ro") as refusal:
        choose_models("en", "ko")
    assert "to and from English: de;" in str(refusal.value)
    assert registry.requests == [registry.list_path] and len(set(opus.requests)) == len(opus.requests)


def test_without_downloads_only_the_disk_counts(registry, files, opus, monkeypatch):
    shutil.copytree(files, models() / "pt-en")
    for name in (T5_SMALL, OPUS + "tc-big-en-tr", OPUS + "en-ROMANCE"):
        put_in_cache(name)
    on_disk = [("en", "de"), ("en", "fr"), ("en", "ro"), ("en", "tr"), ("pt", "en")]
    assert available_pairs(download=False) == on_disk
    assert choose_models("pt-BR", "en") == ["firefox:pt-en"]
    assert choose_models("pt", "de", download=False) == ["firefox:pt-en", T5_SMALL]
    with pytest.raises(NoModelError, match="heedful models get"):
        choose_models("de", "en", download=False)
    monkeypatch.setenv("HEEDFUL_OFFLINE", "1")
    assert choose_models("pt", "tr") == ["firefox:pt-en", OPUS + "tc-big-en-tr"]
    assert available_pairs(download=True) == on_disk
    for name in ("firefox:de-en", "a/b"):
        with pytest.raises(HeedfulError, match="HEEDFUL_OFFLINE"):
            open_checkpoint(name)
    assert registry.requests == opus.requests == []
    monkeypatch.setenv("HEEDFUL_OFFLINE", "0")
    assert available_pairs(download=True) == [("de", "en"), *on_disk]


def test_a_target_gets_its_own_script(registry, files):
    for pair in [("en", "zh"), ("zh", "en"), ("zh_hant", "en"), ("nb", "en")]:
        registry.add(*pair, files)
    assert choose_models("zh-TW", "en") == ["firefox:zh-Hant-en"]
    assert choose_models("zh", "en") == ["firefox:zh-Hans-en"]
    assert choose_models("no", "zh-CN") == ["firefox:nb-en", "firefox:en-zh-Hans"]
    assert str(open_checkpoint("firefox:en-zh").pairs[0]) == "en to zh-Hans"
    for traditional in ("zh-Hant", "zh-TW", "zh_HK"):
        with pytest.raises(NoModelError):
            choose_models("en", traditional)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("de", "de>en en>de"),
        (" DE-EN ", "de>en"),
        ("pt-BR", "pt-BR>en en>pt-BR"),
        ("firefox:zh-Hant-en", "zh-Hant>en"),
        ("en-pt_BR", "en>pt_BR"),
    ],
)
def test_pairs_as_people_type_them(typed, meant):
    assert " ".join(map(">".join, typed_directions(typed))) == meant


def test_the_best_released_entry_is_taken(empty_registry, files):
    offers = [("base", None), ("base", "Nightly"), ("base", "Release Android"), ("tiny", "Release")]
    for architecture, status in [*offers, ("base-memory", "Release Desktop")]:
        empty_registry.add("de", "en", files, architecture=architecture, status=status)
    empty_registry.add("fr", "en", files, status=None)
    assert {str(pair): entry.architecture for pair, entry in client.entries().items()} == {"de-en": "base-memory"}
    with pytest.raises(HeedfulError, match=r"no released model for fr-en.* to English from de"):
        open_checkpoint("firefox:fr-en")


def test_a_faulty_entry_costs_only_itself(registry, files):
    for path in ["../x.gz", "/x.gz", "a/../../x.gz", f"{registry.address}/x.gz", "a\\x.gz", None]:
        registry.add("fr", "en", files)["files"]["vocab"]["path"] = path
    for change in [{"uncompressedSize": 1 << 40}, {"uncompressedSize": "1"}, {"uncompressedHash": ""}]:
        registry.add("fr", "en", files)["files"]["model"] |= change
    for change in [{"sourceLanguage": "../fr"}, {"files": []}, {"releaseStatus": []}]:
        registry.add("fr", "en", files).update(change)
    del registry.add("fr", "en", files)["files"]["vocab"]
    registry.listing["models"] |= {"it-en": None, "es-en": [3]}
    assert list(client.entries()) == [("de", "en")]


@pytest.mark.parametrize(
    "fault", ["silent", "trickle", "slow DNS", 503, 404, b"<html>", b"[]", pytest.param(b"[" * 100_000, id="deep")]
)
def test_a_registry_out_of_reach_is_waited_for_briefly_and_once(registry, fault, monkeypatch, caplog):
    monkeypatch.setattr(client, "BRIEF_WAIT", 0.5)
    if isinstance(fault, bytes):
        registry.files[registry.list_path] = fault
    elif fault == "slow DNS":
        look_up = socket.getaddrinfo
        monkeypatch.setattr(socket, "getaddrinfo", lambda *host: registry.released.wait(60) and look_up(*host))
    else:
        registry.faults[registry.list_path] = [fault]
    started = time.monotonic()
    with caplog.at_level(logging.INFO, "heedful"), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(choose_models, ["en"] * 8, ["de"] * 8)) == [[T5_SMALL]] * 8
    assert time.monotonic() - started < 2
    assert f"Using {T5_SMALL} for en to de, because the registry is out of reach" in caplog.text
    monkeypatch.setattr(client, "_answers", {})  # as in the next command
    monkeypatch.setattr(client, "BRIEF_WAIT", 60)
    assert choose_models("en", "fr") == [T5_SMALL]
    assert time.monotonic() - started < 3 and len(registry.requests) <= 1


def test_a_failure_is_forgotten_in_time_and_never_stops_a_model_that_is_named(registry, files, monkeypatch):
    registry.faults[registry.list_path] = [503, 503]
    with pytest.raises(NoModelError, match=r"the registry is out of reach \(HTTP 503\)"):
        choose_models("de", "en")
    monkeypatch.setattr(client, "_answers", {})
    monkeypatch.setattr(network, "REST", 0)
    assert ("de", "en") not in available_pairs(download=True) and len(registry.requests) == 2
    assert_installed(files)


def test_a_silent_registry_and_a_silent_hub_take_three_seconds_together(registry, files, opus):
    shutil.copytree(files, models() / "pt-en")
    put_in_cache(T5_SMALL)
    registry.faults[registry.list_path] = opus.faults[on_the_hub(OPUS + "pt-de")] = ["silent"] * 9
    for limit in (choice.BRIEF_WAIT + 0.6, 1):  # with room for a busy machine
        started = time.monotonic()
        assert choose_models("pt", "de") == ["firefox:pt-en", T5_SMALL]
        assert time.monotonic() - started < limit
    assert choice.BRIEF_WAIT < 3


@pytest.mark.parametrize("role", ["model", "vocab"])
@pytest.mark.parametrize("faults", [["cut", 503], ["short", 429], ["encoded"]])
def test_what_is_worth_retrying_is_retried(registry, files, role, faults):
    registry.faults[registry.paths[role]] = list(faults)
    assert_installed(files)


def test_two_vocabularies_with_gzip_already_undone(empty_registry, random_firefox):
    files = random_firefox("deen", two_vocabularies=True)
    empty_registry.add("de", "en", files, zipped=False)
    assert_installed(files)


def test_a_listed_shortlist_that_is_missing_is_done_without(registry):
    del registry.files[registry.paths["lexicalShortlist"]]
    assert open_checkpoint("firefox:de-en").shortlist_file is None


@pytest.mark.parametrize(
    ("role", "fault", "words", "tries"),
    [
        ("model", [404], "HTTP 404", 1),
        ("vocab", [403], "HTTP 403", 1),
        ("lexicalShortlist", [500] * 3, "HTTP 500", 3),
        ("vocab", ["short"] * 3, "cut off", 3),
        ("model", lambda content: content[::-1], "SHA-256", 1),
        ("model", lambda content: content[:-1], r"has [\d,]+ of", 3),
        ("model", lambda content: content + bytes(1 << 22), "more than", 1),
        ("vocab", lambda content: bytes(1 << 22), "more than", 1),
        ("vocab", lambda content: b"<html>Log in</html>", "do not open", 1),
        ("lexicalShortlist", lambda content: b"<html>Log in</html>", "do not open", 1),
    ],
)
def test_a_bad_download_installs_nothing(registry, role, fault, words, tries, monkeypatch):
    monkeypatch.setattr(download, "LARGEST_UNSIZED", 1 << 20)
    path = registry.paths[role]
    if callable(fault):
        registry.files[path] = gzip.compress(fault(gzip.decompress(registry.files[path])), 1)
    else:
        registry.faults[path] = list(fault)
    with pytest.raises(HeedfulError, match=f"firefox:de-en was not installed.*{words}"):
        open_checkpoint("firefox:de-en")
    assert (folders(), registry.requests.count(path)) == ([], tries)


def start_getting(**streams):
    return subprocess.Popen([*HEEDFUL, "models", "get", "de-en"], **{"stderr": subprocess.PIPE} | streams)


def test_two_processes_download_once(registry, files):
    (models() / ".de-en.00000000.partial").mkdir(parents=True)  # as a process that was killed leaves it
    registry.faults[registry.paths["model"]] = ["held"]
    first = start_getting()
    assert registry.holding.wait(60)
    second = start_getting()
    assert b"Waiting for another download" in second.stderr.readline()
    assert available_pairs(download=False) == []
    registry.released.set()
    assert (first.wait(60), second.wait(60), folders()) == (0, 0, ["de-en"])
    assert registry.requests.count(registry.paths["model"]) == 1
    assert_installed(files)


def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(registry):
    registry.faults[registry.paths["model"]] = ["held"]
    screen, terminal = os.openpty()
    process, shown = start_getting(stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}), b""
    os.close(terminal)
    while b" kB" not in shown:
        shown += os.read(screen, 4096)
    assert registry.holding.wait(60)
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), folders()) == (130, []) and b"MPL-2.0" in shown
    os.close(screen)


def test_the_command_lists_gets_and_removes(registry, files):
    def run(*arguments):
        return CliRunner().invoke(command, ["models", *arguments], catch_exceptions=False).stdout

    def states(*arguments):
        return {row["pair"]: row["installed"] for row in json.loads(run(*arguments, "--json"))}

    registry.add("en", "de", files)
    registry.add("en", "fr", files)
    with pytest.raises(HeedfulError, match=r"no released model for xx.*from English to fr"):
        run("get", "de", "xx")
    assert folders() == []
    assert states("get", "de") == {"de-en": True, "en-de": True}
    registry.add("de", "en", files, architecture="base")
    client._answers.clear()
    assert states("get", "de-fr") == {"de-en": True, "en-fr": True}
    assert run().split()[:2] == ["de-en", "tiny"]  # not replaced by the better one
    with pytest.raises(HeedfulError, match="it is not installed"):
        run("remove", "de", "it")
    assert states("remove", "de") == {"de-en": False, "en-de": False} and folders() == ["en-fr"]
    assert states("list", "--all") == {"de-en": False, "en-de": False, "en-fr": True}
    assert_refused(heedful("models", "remove", "../models"), "is not a pair", status=2)


def test_a_model_installed_in_format_version_1_still_opens(monkeypatch, tmp_path):
    monkeypatch.setenv("HEEDFUL_MODELS", str(shutil.copytree(SAMPLES / "installed-v1", tmp_path / "models")))
    assert choose_models("de", "en") == ["firefox:de-en"]
    translator = Translator.load("firefox:de-en", precision="float32", raw=True, max_length=8)
    assert translator.translate(["Guten Morgen"])[0].text == "anananadcanour"
    (models() / "de-en" / "heedful.json").write_text('{"format_version": 2}')
    with pytest.raises(HeedfulError, match=r"format_version 2.*Upgrade"):
        open_checkpoint("firefox:de-en")
