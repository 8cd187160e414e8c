import os

import pytest

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["HEEDFUL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def t5():
    from heedful import Translator

    return Translator.load(target="de")


@pytest.fixture(scope="session")
def marian(tmp_path_factory):
    """A tiny random Marian folder. Copy it before changing it."""
    from folders import save_marian

    return save_marian(tmp_path_factory.mktemp("marian"))
