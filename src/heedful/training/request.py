"""What the user asked for, and whether a run on disk is the same one."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from heedful.checkpoints import Checkpoint
from heedful.checkpoints.tensors import weight_files
from heedful.core.errors import HeedfulError
from heedful.core.files import is_pipe
from heedful.formats.corpora.pairs import Languages
from heedful.training.recipe import SECTIONS, Recipe

Files = Sequence[Path]  # one corpus: a file with both sides, or a source and a target file

# These change how the work is done and not what it is, so a run may go on with other values, on another machine.
FREE_SETTINGS = {"pass_tokens", "precision", "save_minutes"}


@dataclass(frozen=True, kw_only=True)
class Request:
    train: Sequence[Files]
    valid: Files | None
    languages: Languages
    recipe: Recipe
    init: Checkpoint | None

    def identity(self) -> dict[str, Any]:
        """Files count by their content, so they may be moved or renamed."""
        settings = {key: value for key, value in asdict(self.recipe).items() if key not in FREE_SETTINGS}
        for section in SECTIONS:
            settings |= {f"{section}.{key}": value for key, value in settings.pop(section).items()}
        files = {
            "training data": [path for files in self.train for path in files],
            "validation data": self.valid or [],
            "--init": (self.init.files or weight_files(self.init.folder)) if self.init else [],
        }
        return {
            "settings": {"--from": self.languages.source, "--to": self.languages.target, **settings},
            "files": {role: [[path.name, _digest(path)] for path in paths] for role, paths in files.items()},
        }


def _digest(path: Path) -> str:
    if is_pipe(path):
        raise HeedfulError(f"{path} is a pipe, and a run must be able to read its data again. Save it to a file")
    with path.open("rb") as file:
        return file_digest(file, xxh3_128).hexdigest()


def check_same(folder: Path, stored: dict[str, Any], asked: dict[str, Any]) -> None:
    # A key that came with a later release is missing from an older run, which ran as its default does.
    before, now = asdict(Recipe(steps=1)) | stored["settings"], asked["settings"]
    differences = [
        f"{key} was {_shown(before.get(key))} and is now {_shown(now.get(key))}"
        for key in stored["settings"] | now
        if before.get(key) != now.get(key)
    ]
    for role, files in asked["files"].items():
        old = stored["files"][role]
        if [digest for _, digest in old] != [digest for _, digest in files]:
            was, has = (", ".join(name for name, _ in each) or "none" for each in (old, files))
            differences.append(f"{role} has changed ({has})" if was == has else f"{role} was {was} and is now {has}")
    if differences:
        raise HeedfulError(
            f"{folder} holds another run: {'; '.join(differences)}. Repeat its command to go on, or choose a new "
            f"--out (with --init {folder} to start from its model)"
        )


def _shown(value: object) -> str:
    return "unset" if value is None else str(value)
