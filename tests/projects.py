"""A project in a folder, with a stand-in translator that marks its source."""

import json

from in_process import files_in, write_files

from heedful.core.files import cache_folder
from heedful.project.config import read_config
from heedful.project.run import sync
from heedful.project.translating import Result
from heedful.text.parts import as_string, joined


def config_text(*rules, targets=("de",), more=""):
    tables = (
        f'[[files]]\nsource = "{source}"\ntarget = "{target}"\n{"".join(rest)}\n' for source, target, *rest in rules
    )
    return f'format_version = 1\nsource = "en"\ntargets = {json.dumps(list(targets))}\n{more}\n{"".join(tables)}'


class Project:
    def __init__(self, folder, files, *rules, **options):
        self.folder, self.asked, self.memory = folder, [], []
        write_files(folder, files | ({"heedful.toml": config_text(*rules, **options)} if rules else {}))

    def __getitem__(self, name):
        return (self.folder / name).read_bytes().decode()

    def __setitem__(self, name, text):
        write_files(self.folder, {name: text})

    def replace(self, name, old, new):
        assert old in self[name], self[name]
        self[name] = self[name].replace(old, new, 1)

    def translate(self, config, language, wanted, corrections):
        self.asked += [each.segment.parts for each in wanted]
        self.memory = list(corrections)
        known = {unit.source: unit.target for unit in corrections}
        segments = (each.segment for each in wanted)  # as in the real memory, one plural form does not serve another
        drafts = ((each.parts, each.count is None and known.get(as_string(each.parts))) for each in segments)
        return [Result((exact,) if exact else joined((f"{language[:2].upper()} ", *parts))) for parts, exact in drafts]

    def run(self, check=False):
        self.asked = []
        self.tallies = sync(read_config(self.folder / "heedful.toml"), check=check, translate=self.translate)
        return [finding for tally in self.tallies.values() for finding in tally.findings]

    def sync(self):
        """Gives the findings. Whatever it did, there must be nothing left to do."""
        found = self.run()
        assert not [each for each in found if each.kind == "error"], found
        asked, tallies, files = self.asked, self.tallies, self.files()
        self.forget()
        assert not {"missing", "stale", "error"} & set(self.check())
        self.run()
        assert (self.asked, self.files()) == ([], files)
        self.asked, self.tallies = asked, tallies
        return found

    def forget(self):
        for path in cache_folder().glob("sync/*"):
            path.unlink()

    def check(self):
        return sorted(each.kind for each in self.run(check=True))

    def files(self):
        return {name: content for name, content in files_in(self.folder).items() if not name.startswith(".git/")}

    def saved(self):
        return "".join(content.decode() for name, content in self.files().items() if name.startswith("heedful.saved/"))
