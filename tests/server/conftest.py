import pytest
from serving import Server

from heedful.checkpoints import open_model
from heedful.translation.recordings import WHISPER


@pytest.fixture(scope="session")
def keyed(firefox_files, tmp_path_factory):
    """The real en-pt and pt-en, for the keys first and second. Its glossaries are in `data`."""
    data, hub = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("hub")
    tiny = open_model("openai/whisper-tiny").folder.parents[1]
    (hub / f"models--{WHISPER.replace('/', '--')}").symlink_to(tiny)  # it stands in for the larger one
    env = {"HEEDFUL_API_KEYS": "first,second", "HEEDFUL_MODELS": str(firefox_files), "HF_HUB_CACHE": str(hub)}
    with Server("--languages", "pt", "--data", data, "--threads", 1, env=env) as running:
        running.data = data
        running.client.headers["Authorization"] = "DeepL-Auth-Key first"
        yield running
