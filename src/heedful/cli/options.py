"""Options that several commands share. They are the arguments of `Translator.load`, which checks their values."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click import Choice, option

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False)  # a file that cannot be read is a failure, not wrong usage


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for each in reversed(options):
            command = each(command)
        return command

    return add


files = together(
    option("-i", "--input", "input_file", type=FILE, metavar="FILE", help="Read this file. Default: standard input."),
    option("-o", "--output", "output_file", type=FILE, metavar="FILE", help="Write this file."),
)
files_or_folders = together(
    option("-i", "--input", "input_file", type=FILE, metavar="PATH", help="A file or folder. Default: standard input."),
    option("-o", "--output", "output_file", type=FILE, metavar="PATH", help="A file or folder. May hold {language}."),
)
_from = option("--from", "source", metavar="LANG", help="Source language, or auto for each line's own. Default: found.")
_model = option("-m", "--model", metavar="M", help="A folder, Hugging Face id or firefox:de-en. Default: by language.")
model = together(_from, option("--to", "target", metavar="LANG", help="Target language."), _model)
model_and_targets = together(
    _from, option("--to", "targets", multiple=True, metavar="LANG", help="Target language, or several: de,fr."), _model
)
search = together(
    option("--beam", type=int, metavar="N", help="Beam width; 1 is greedy. Default: 1 for Firefox's models, else 4."),
    option("--length-penalty", type=float, metavar="A", help="The paper's alpha. Default: 0.6."),
    option("--max-length", type=int, metavar="N", help="Most tokens in a translation. Default: the source's + 50."),
    option("--exact", is_flag=True, help="The paper's search, with no shortcut. Slower."),
    option("--raw", is_flag=True, help="The bare model, with no splitting, protection or checks."),
)
runtime = together(
    option("--threads", type=int, metavar="N", help="Default: the cores that this process may use."),
    option("--precision", type=Choice(["int8", "float32"]), help="Default: int8 on the native back end."),
    option("--backend", type=Choice(["native", "torch"]), help="Default: native on a CPU."),
    option("--device", metavar="D", help="A PyTorch device, such as cuda. Default: cpu."),
)
memory = option(
    "--memory",
    type=FILE,
    multiple=True,
    callback=lambda context, parameter, paths: list(paths) or None,
    metavar="FILE",
    help="Your own translations: a file or a folder. May be repeated.",
)
as_json = option("--json", "as_json", is_flag=True, help="Write JSON.")
