"""Random histories of a project, each against a plain model of what people wrote."""

import json
import random
import re
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from in_process import write_files
from projects import Project

RULES = ("en/*.json", "{language}/{path}"), ("en/*.md", "{language}/{path}")
FILES = ["a.json", "b.json", "a.md", "b.md"]
WORDS = ["open", "close", "file", "folder", "window", "print", "share", "never", "green", "river", "stone", "bridge"]


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


class Killed(BaseException):
    pass


@contextmanager
def killed_at(step):
    """Before that many files have been replaced or removed."""
    steps = count()

    def guarded(act):
        def act_or_die(path, *arguments, **options):
            if not (path.name.endswith(".partial") and act is unlink) and next(steps) >= step:
                raise Killed
            return act(path, *arguments, **options)

        return act_or_die

    unlink = Path.unlink
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", guarded(Path.replace))
        patch.setattr(Path, "unlink", guarded(unlink))
        yield


class History:
    """Every source text has a number of its own, and every correction too."""

    def __init__(self, folder, seed):
        self.random, self.numbers = random.Random(seed), count(100)
        self.sources = {name: [self.entry() for _ in range(5)] for name in FILES}  # lists of [key, text]
        self.corrections = {}  # by the source's text, while that is there
        self.written = []  # all that people wrote, and did not take back
        self.project = Project(folder, {}, *RULES)
        self.write_sources()
        self.project.sync()

    def sentence(self):
        return f"{' '.join(self.random.choices(WORDS, k=6))} {next(self.numbers)}."

    def entry(self):
        return [f"g{self.random.randrange(3)}.k{next(self.numbers)}", self.sentence()]

    def write_sources(self, names=FILES):
        for name in names:
            if name.endswith(".md"):
                blocks = (
                    f"{text}\n" + (f"\n```\n{key}\n```\n" if key[1] == "0" else "") for key, text in self.sources[name]
                )
                self.project[f"en/{name}"] = "\n".join(blocks)
            else:
                groups = {}
                for key, text in sorted(self.sources[name], key=lambda entry: entry[0][:2]):
                    groups.setdefault(key[:2], {})[key[3:]] = text
                self.project[f"en/{name}"] = json.dumps(groups, indent=2) + "\n"

    def edit_source(self, names=FILES):
        entries = self.sources[name := self.random.choice(names)]
        index, act = (
            self.random.randrange(len(entries)),
            self.random.choice(["add", "change", "remove", "rename", "move"]),
        )
        if act == "add" or len(entries) < 3:
            entries.insert(index, self.entry())
        elif act == "change":
            self.corrections.pop(entries[index][1], None)
            entries[index][1] = re.sub(r"\d+", str(next(self.numbers)), entries[index][1])
        elif act == "remove":
            self.corrections.pop(entries.pop(index)[1], None)
        elif act == "rename":
            entries[index][0] = self.entry()[0]
        else:
            others = self.sources[self.random.choice([each for each in names if each[-2:] == name[-2:]])]
            others.insert(self.random.randrange(len(others)), entries.pop(index))
        self.write_sources(names)

    def machines(self, name):
        return [text for _, text in self.sources[name] if f"DE {text}" in self.project[f"de/{name}"]]

    def correct(self, names=FILES):
        if texts := self.machines(name := self.random.choice(names)):
            text = self.random.choice(texts)
            self.corrections[text] = correction = f"Mensch {text[:-1].upper()} {next(self.numbers)}."
            self.project.replace(f"de/{name}", f"DE {text}", correction)
            self.written.append(correction)

    def delete(self):
        if texts := self.machines(name := self.random.choice(FILES)):
            self.project.replace(f"de/{name}", f"DE {self.random.choice(texts)}", "")

    def add_own(self):
        name = f"de/{self.random.choice(FILES)}"
        self.written.append(own := f"Eigenes {next(self.numbers)}")
        if name.endswith(".md"):
            self.project[name] += f"\n## {own}\n"
        else:
            self.project[name] = json.dumps(json.loads(self.project[name]) | {own[8:]: own}, indent=2) + "\n"

    def kill(self):
        try:
            with killed_at(self.random.randrange(6)):
                self.project.run()
        except Killed:
            self.assert_nothing_lost()
        self.sync()

    def lose_lock(self):
        """Then all is a person's, so from here on the model asks only that nothing is lost."""
        self.sync()
        files = self.project.files()
        (self.project.folder / "heedful.lock").unlink()
        self.project.sync()
        assert self.project.asked == []
        assert all(self.project.files()[name] == content for name, content in files.items() if name != "heedful.lock")
        self.project["heedful.lock"] = files["heedful.lock"]

    def sync(self):
        flagged = {each.file for each in self.project.sync() if each.kind == "review"}
        self.assert_nothing_lost()
        for name, entries in self.sources.items():
            text = self.project[f"de/{name}"]
            expected = [self.corrections.get(source, f"DE {source}") for _, source in entries]
            found = re.findall(r"(?:DE|Mensch) [\w ]+\.", text)
            # A correction that came together with a change of its source stays, for review.
            unsure = {each for each in found if each in self.written and each not in expected}
            assert not unsure or f"de/{name}" in flagged
            assert len(found) == len(expected) and len(set(expected) - set(found)) == len(unsure)
            if name.endswith(".md"):
                assert all(each in unsure or each == wanted for each, wanted in zip(found, expected, strict=True))
                assert re.findall(r"```\n(.+)\n```", text) == [key for key, _ in entries if key[1] == "0"]
            for (_, source), each in zip(entries, found, strict=True) if name.endswith(".md") else ():
                self.corrections |= {source: each} if each in unsure else {}
            for key, source in entries if name.endswith(".json") else ():
                each = json.loads(text)[key[:2]][key[3:]]
                assert each in unsure or each == self.corrections.get(source, f"DE {source}")
                self.corrections |= {source: each} if each in unsure else {}
        assert not re.search('translation = "DE ', self.project.saved())

    def assert_nothing_lost(self):
        everything = "".join(text.decode() for name, text in self.project.files().items() if name != "heedful.lock")
        assert [each for each in self.written if each not in everything] == []


@pytest.mark.parametrize("seed", [*range(9), 11, 36])
def test_a_history_keeps_the_promises(tmp_path, seed):
    history = History(tmp_path, seed)
    edits = [history.edit_source] * 4 + [history.correct] * 3 + [history.delete, history.add_own]
    for _ in range(6):
        for edit in history.random.choices(edits, k=3):
            edit()
        history.random.choice([history.sync, history.kill, history.kill, history.lose_lock])()


@pytest.mark.parametrize("seed", range(2))
def test_after_a_kill_at_any_write_the_next_run_gives_the_same_files(tmp_path, seed):
    history = History(tmp_path, seed)
    for edit in [history.correct] * 8 + [history.sync] + [history.edit_source] * 10:
        edit()
    project, start = history.project, history.project.files()
    project.run()
    end = project.files()
    for step in count():
        for name in project.files():
            (tmp_path / name).unlink()
        write_files(tmp_path, start)
        project.forget()
        try:
            with killed_at(step):
                project.run()
            break
        except Killed:
            history.assert_nothing_lost()
        project.run()
        assert [project.files()[f"de/{name}"] for name in FILES] == [end[f"de/{name}"] for name in FILES]
    assert step > 4


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True).returncode


def commit(folder):
    assert git(folder, "add", "-A") == git(folder, "commit", "--allow-empty", "-m", "Change") == 0


@pytest.mark.parametrize("seed", range(4))
def test_two_branches_merge_in_git(tmp_path, seed):
    history = History(tmp_path, seed)
    git(tmp_path, "init", "-b", "main")
    commit(tmp_path)
    for branch, names in [("left", FILES[::2]), ("right", FILES[1::2])]:
        git(tmp_path, "checkout", "-b", branch, "main")
        for _ in range(2):
            history.correct(names)
            history.project.run()
            history.edit_source(names)
            history.project.run()
        commit(tmp_path)
    git(tmp_path, "merge", "left")
    history.sync()
    assert history.project.asked == []


@pytest.mark.parametrize("name", ["a.json", "a.md"])
def test_the_lock_merges_where_the_source_does_and_survives_a_conflict(tmp_path, name):
    history = History(tmp_path, 0)
    project, entries = history.project, history.sources[name]
    git(tmp_path, "init", "-b", "main")
    entries.sort()
    history.write_sources()
    history.sync()
    commit(tmp_path)
    for branch, (_, text) in [("left", entries[0]), ("right", entries[3])]:
        git(tmp_path, "checkout", "-b", branch, "main")
        project.replace(f"en/{name}", text, f"{branch} {text}")
        project.run()
        commit(tmp_path)
    assert git(tmp_path, "merge", "left", "-m", "Merge") == 0
    merged = project.files()
    assert (project.sync(), project.files()) == ([], merged)

    for branch in ("left", "right"):
        git(tmp_path, "checkout", branch)
        project.replace(f"en/{name}", entries[2][1], f"{branch} {entries[2][1]}")
        project.run()
        commit(tmp_path)
    assert git(tmp_path, "-c", "merge.conflictstyle=diff3", "merge", "left") == 1
    assert project.check().count("error") == 1  # the translation's own conflict is a person's to resolve
    git(tmp_path, "checkout", "--ours", f"en/{name}")
    git(tmp_path, "checkout", "--theirs", f"de/{name}")
    assert "<<<<<<<" in project["heedful.lock"]
    assert (project.sync(), project.saved()) == ([], "")
    assert f"DE right {entries[2][1]}" in project[f"de/{name}"] and "<<<<<<<" not in project["heedful.lock"]
