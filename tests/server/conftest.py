import pytest
from serving import Server


@pytest.fixture(scope="session")
def keyed(firefox_files, tmp_path_factory):
    """The real en-pt and pt-en, for the keys first and second. Its glossaries are in `data`."""
    data, env = (
        tmp_path_factory.mktemp("data"),
        {"HEEDFUL_API_KEYS": "first,second", "HEEDFUL_MODELS": str(firefox_files)},
    )
    with Server("--languages", "pt", "--data", data, "--threads", 1, env=env) as running:
        running.data = data
        running.client.headers["Authorization"] = "DeepL-Auth-Key first"
        yield running
