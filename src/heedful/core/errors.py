"""Failures that a user can cure. Each message is one line that says how."""

import os
from importlib.util import find_spec


class HeedfulError(Exception):
    """Bad input, a bad model or a missing dependency, as opposed to a bug."""


class UsageError(HeedfulError, ValueError):
    """A setting that can never be right, whatever the files hold."""


class ReadOnlyError(HeedfulError, PermissionError):
    """A file that its owner has protected would be replaced."""


class ClusterError(HeedfulError):
    """No file's fault, so the next file would fail too."""


class UntranslatableError(HeedfulError):
    """The text's fault, and not the model's. Whoever knows the text's place adds that."""


class TextError(UntranslatableError):
    """One text of many cannot be translated. The command line turns `index` into a file's line."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index = index
        self.reason = reason

    def __str__(self) -> str:
        return f"text {self.index + 1}: {self.reason}"


def check_text(index: int, text: str) -> None:
    if not isinstance(text, str):
        is_missing = text is None or str(text) in ("nan", "<NA>", "NaT")  # as NumPy and pandas print them
        found = str(text) if is_missing else type(text).__name__
        cure = 'Drop missing values, or fill them: column.fillna("")' if is_missing else "Convert it to one"
        raise TextError(index, f"expected a string, not {found}, at position {index} (counting from 0). {cure}")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise TextError(index, "it is not valid Unicode. Convert it to UTF-8") from None


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        cure = f"HEEDFUL_EXTRAS={extra} ./run ..." if "HEEDFUL_EXTRAS" in os.environ else f"pip install '.[{extra}]'"
        raise HeedfulError(f"{purpose} needs {' and '.join(missing)}. In your copy of Heedful, run: {cure}")


def system_failure(error: OSError, name: str) -> str:
    """`name` stands in where the error names no file."""
    return f"{error.filename or name}: {error.strerror or error}. Check the path, its permissions and the free space"


def first_line(error: BaseException) -> str:
    """A library's complaint, short enough to quote in one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
