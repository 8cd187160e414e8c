import gc
import os
import shutil
import signal
import sys
from functools import cache

import pytest

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
os.environ["HEEDFUL_REGISTRY"] = "none"  # a test that needs one starts its own, on loopback
os.environ["OMP_NUM_THREADS"] = "1"  # with a second thread, PyTorch takes twice as long over a tiny model
os.environ.pop("HEEDFUL_OFFLINE", None)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background run, and its commands, would ignore it

LONGEST_FILES = ["test_builds.py", "test_training.py", "test_families.py", "test_experiments.py", "test_jobs.py"]
QUIET = {  # Firefox is to call nobody
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.download.alwaysOpenPanel": False,  # nor to take the keyboard
    "browser.region.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.forceResolve": "127.0.0.1",
    "toolkit.telemetry.enabled": False,
}


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """PyTorch and transformers make a million objects that stay, which the collector would visit again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    """The longest files come first, so that the workers end together."""
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    os.environ["HEEDFUL_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["HEEDFUL_MODELS"] = str(tmp_path_factory.mktemp("models"))
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))  # for the server's glossaries


@pytest.fixture(autouse=True)
def one_thread_for_torch():
    """An earlier test's back end may have given it all the cores."""
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)


@pytest.fixture
def blank_curves(monkeypatch):
    """A run in this process still makes its learning curve, but saves a blank: drawing costs more than most runs."""
    from matplotlib.figure import Figure

    from heedful.training import monitor

    make = monitor.learning_curve
    monkeypatch.setattr(monitor, "learning_curve", lambda progress: make(progress) and Figure(figsize=(1, 1)))


@pytest.fixture(scope="session")
def t5():
    from heedful import Translator

    return Translator.load(target="de")


@pytest.fixture(scope="session")
def marian(tmp_path_factory):
    """A tiny random Marian folder. Copy it before changing it."""
    from folders import save_marian

    return save_marian(tmp_path_factory.mktemp("marian"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Chromium, or with $FIREFOX that program, through WebDriver BiDi and with a fresh profile."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if firefox := os.environ.get("FIREFOX"):
            downloads = tmp_path_factory.mktemp("downloads")
            found = playwright.firefox.launch(
                channel="moz-firefox", executable_path=firefox, firefox_user_prefs=QUIET, downloads_path=downloads
            )
            found.downloads = downloads
            yield found
        else:
            yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and fails the test on any console error or any request beyond the file itself."""
    page, problems = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or problems.append(request.url))

    def show(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert not problems


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives a family's tiny random folder. Copy it before changing it."""
    from descendants import SAVERS

    return cache(lambda family: SAVERS[family](tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """t5-small, and a random model from German to English."""
    from folders import save_marian
    from helpers import T5_SMALL
    from serving import Server

    back = save_marian(tmp_path_factory.mktemp("back"), languages=("de", "en"))
    with Server("--model", T5_SMALL, "--model", back) as running:
        yield running


@pytest.fixture(scope="session")
def firefox_files():
    """A folder that holds en-pt/ and pt-en/, with Mozilla's real weights. Copy it before changing it."""
    from firefox import real_models

    return real_models()


@pytest.fixture
def empty_registry(tmp_path, monkeypatch):
    """A registry on loopback, which this test and its commands use. No model is installed yet."""
    from model_registry import Registry

    with Registry() as running:
        monkeypatch.setenv("HEEDFUL_REGISTRY", running.url)
        monkeypatch.setenv("HEEDFUL_MODELS", str(tmp_path / "models"))
        yield running


@pytest.fixture
def real_registry(empty_registry, firefox_files):
    """It offers Mozilla's real en-pt and pt-en."""
    empty_registry.add("en", "pt", firefox_files / "en-pt", zipped=False)  # zipping takes seconds
    empty_registry.add("pt", "en", firefox_files / "pt-en", zipped=False)
    return empty_registry


@pytest.fixture(scope="session")
def random_firefox(tmp_path_factory):
    """Gives Mozilla's files with random weights, for the options of `save_firefox`. Copy it to change it."""
    from firefox import save_firefox

    return cache(lambda *pair, **options: save_firefox(tmp_path_factory.mktemp("firefox"), *pair, **options))


@pytest.fixture
def portuguese(firefox_files, monkeypatch):
    """The real en-pt and pt-en are the installed models."""
    monkeypatch.setenv("HEEDFUL_MODELS", str(firefox_files))
