import gzip
import shutil

import pytest
from in_process import REVERSER, files_in, run_translate, write_files

from heedful import HeedfulError
from heedful.core.errors import UsageError

TEMPLATE = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\nmsgid "f e a"\nmsgstr ""\n'


def test_a_folder_keeps_its_shape_and_one_bad_file_loses_no_other(tmp_path, capfd):
    files = {"a.json": '{"cut": ', "deep/b.txt": "a b c d\n", "c.txt.gz": gzip.compress(b"f e a\n"), "d.pot": TEMPLATE}
    others = {"logo.png": b"\x89PNG\0", "tool.py": "a = b\n", ".git/x.txt": "a b\n", "out/old.txt": "a b\n"}
    folder = write_files(tmp_path, files | others)
    (folder / "loop").symlink_to(folder)
    with pytest.raises(HeedfulError, match="1 of 4 translations failed"):
        run_translate("-m", REVERSER, "-i", folder, "-o", folder / "out")
    written, said = files_in(folder / "out"), capfd.readouterr().err
    assert set(written) == {"deep/b.txt", "c.txt.gz", "d.po", "old.txt"}
    assert (written["deep/b.txt"], gzip.decompress(written["c.txt.gz"])) == (b"d c b a\n", b"a e f\n")
    assert b'msgstr "a e f"' in written["d.po"]
    assert "a.json, line 1" in said and all(f"{name}: left out" in said for name in ("logo.png", "tool.py", "loop"))


def test_a_named_format_takes_only_the_files_that_can_be_in_it(tmp_path):
    folder = write_files(tmp_path / "in", {"train.en": "a b c d\n", "page.md": "a b\n"})
    run_translate("-m", REVERSER, "--format", "lines", "-i", folder, "-o", tmp_path / "out")
    assert files_in(tmp_path / "out") == {"train.en": b"d c b a\n"}


@pytest.mark.parametrize("targets", [["--to", "de,fr"], ["--to", "de", "--to", "fr"]])
def test_each_target_gets_its_own_output(random_firefox, tmp_path, monkeypatch, targets):
    for target in ["de", "fr"]:
        shutil.copytree(random_firefox(f"en{target}"), tmp_path / "models" / f"en-{target}")
    monkeypatch.setenv("HEEDFUL_MODELS", str(tmp_path / "models"))
    run_translate("--from", "en", *targets, "--raw", "--json", "Hello", "-o", tmp_path / "out" / "{language}.json")
    written = files_in(tmp_path / "out")
    assert len(written) == 2 and b"firefox:en-de" in written["de.json"] and b"firefox:en-fr" in written["fr.json"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--to de,fr a", "Put {language} in -o"),
        ("--to de,fr -o {language}.txt", "read only once"),
        ("--to de, a", "language code"),
        ("-o {language}.txt a", "name the languages"),
        ("-i en", "must name a folder"),
        ("-i en -o en/a.txt", "must name a folder"),
        ("-i en -o en", "both the input and the output"),
        ("-i en -o .", "both an input and an output"),
        ("--workers 2 --cluster tcp://127.0.0.1:1 a", "not both"),
    ],
)
def test_what_would_lose_work_is_refused(tmp_path, monkeypatch, arguments, words):
    before = files_in(write_files(tmp_path, {"en/a.txt": "a b\n", "en/en/a.txt": "c d\n"}))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=words):
        run_translate("-m", REVERSER, *arguments.split())
    assert files_in(tmp_path) == before
