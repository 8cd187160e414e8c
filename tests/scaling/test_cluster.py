import shutil
import socket
import subprocess
import sys

import click
import pytest
from distributed import Client
from in_process import REVERSER, files_in, letter_lines, run_translate, write_files

from heedful import HeedfulError
from heedful.core.files import cache_folder
from heedful.scaling import cluster as cluster_module
from heedful.scaling.store import Store

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SHARDS = 4  # of the job below


def dask(*arguments):
    return subprocess.Popen([sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK], stderr=subprocess.DEVNULL)


class LocalCluster:
    def __init__(self, folder):
        self._file = folder / "scheduler.json"
        self.processes = [dask("scheduler", "--port", 0, "--scheduler-file", self._file)]

    def add_worker(self):
        self.processes.append(dask("worker", "--scheduler-file", self._file, "--nthreads", 1, "--no-nanny"))

    def wait_for(self, workers):
        with Client(scheduler_file=str(self._file), set_as_default=False, timeout=120) as client:
            client.wait_for_workers(workers, timeout=120)
            self.address = client.scheduler.address


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    local = LocalCluster(tmp_path_factory.mktemp("dask"))
    try:
        local.add_worker()
        local.add_worker()
        local.wait_for(2)
        yield local
    finally:
        for process in local.processes:
            process.kill()
            process.wait()


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr("heedful.scaling.sharing.FEWEST_TEXTS", 2)


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Its paths are relative, and the workers run elsewhere."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEEDFUL_CACHE", str(tmp_path / "cache"))
    shutil.copytree(REVERSER, "model")
    write_files(tmp_path, {"in.txt": "\n".join(letter_lines(2 * SHARDS)), "terms.tsv": "b\tbee\n"})
    return ["-m", "model", "--glossary", "terms.tsv", "--threads", 1, "--beam", 1, "-i", "in.txt"]


def after_each_shard(monkeypatch, act):
    """Gives the list of those that workers have translated."""
    done, write = [], Store.write

    def written(store, key, reply):
        write(store, key, reply)
        done.append(key)
        act(len(done))

    monkeypatch.setattr(Store, "write", written)
    return done


def assert_as_one_process(cluster, tmp_path, job):
    run_translate(*job, "-o", "out.txt", "--cluster", cluster.address)
    run_translate(*job, "-o", "expected.txt")
    assert (tmp_path / "out.txt").read_bytes() == (tmp_path / "expected.txt").read_bytes()
    assert not files_in(cache_folder() / "shards")


def test_a_folder_comes_out_as_from_one_process(cluster, tmp_path):
    page = "\n\n".join(f"{line} *a b*" for line in letter_lines(6))
    folder = write_files(tmp_path / "in", {"page.md": page, "a.json": '["f e a"]', "b.txt": "a b c\n", "c.json": "["})
    for name, more in [("one", []), ("many", ["--cluster", cluster.address])]:
        more += ["--review", tmp_path / name / "review.html"]
        with pytest.raises(HeedfulError, match="1 of 4"):
            run_translate("-m", REVERSER, "--threads", 1, "--json", "-i", folder, "-o", tmp_path / name, *more)
    assert files_in(tmp_path / "many") == files_in(tmp_path / "one")
    assert len(files_in(tmp_path / "one")) == 4


def append(path, text):
    path.write_text(path.read_text() + text)


def damage_the_shards(folder):
    for path in folder.glob("cache/shards/*/*"):
        path.write_bytes(path.read_bytes().replace(b'"bytes": "', b'"bytes": "AAAA'))


@pytest.mark.parametrize(
    ("change", "more", "redone"),
    [
        (lambda folder: None, [], 0),
        (lambda folder: (folder / "in.txt").write_text("f " + (folder / "in.txt").read_text()), [], 1),
        (lambda folder: None, ["--max-length", 9], 2),
        (lambda folder: append(folder / "terms.tsv", "c\tsea\n"), [], 2),
        (lambda folder: append(folder / "model/config.json", "\n"), [], 2),
        (damage_the_shards, [], 2),
    ],
    ids=["nothing", "input", "option", "glossary", "model", "shards"],
)
def test_a_stopped_run_reuses_only_what_has_not_changed(cluster, job, tmp_path, monkeypatch, change, more, redone):
    def stop_at_the_second(count):
        if count == 2:
            raise KeyboardInterrupt

    done = after_each_shard(monkeypatch, stop_at_the_second)
    with pytest.raises(click.Abort):
        run_translate(*job, "-o", "out.txt", "--cluster", cluster.address)
    assert not (tmp_path / "out.txt").exists()
    change(tmp_path)
    assert_as_one_process(cluster, tmp_path, [*job, *more])
    assert len(done) == SHARDS + redone


def test_a_worker_with_other_files_is_refused(cluster, job, tmp_path, monkeypatch):
    monkeypatch.setattr("heedful.scaling.provenance._files_of", lambda model: [tmp_path / "in.txt"])  # here only
    with pytest.raises(HeedfulError, match="a worker has another model"):
        run_translate(*job, "-o", "out.txt", "--cluster", cluster.address)


def test_a_killed_worker_loses_nothing(cluster, job, tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("\n".join(letter_lines(48)))
    after_each_shard(monkeypatch, lambda count: cluster.processes[1].kill())
    assert_as_one_process(cluster, tmp_path, job)


def test_an_address_with_no_scheduler(monkeypatch):
    monkeypatch.setattr(cluster_module, "PATIENCE", 0.1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(HeedfulError, match="cannot reach a scheduler"):
            run_translate("-m", REVERSER, "--cluster", f"tcp://127.0.0.1:{unused.getsockname()[1]}", "a b")
