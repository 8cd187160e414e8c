"""The command line. A command is imported only when it runs."""

import logging
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from heedful.cli.terminal import fill_closed_streams, say
from heedful.core.errors import HeedfulError, UsageError, system_failure

COMMANDS = ["translate", "sync", "serve", "models", "train", "evaluate", "export", "inspect", "align", "run"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"heedful.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="heedful", message="heedful %(version)s")
def heedful() -> None:
    """Translate with the Transformer of "Attention Is All You Need"."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):  # standard error may be what failed
        say(f"error: {message}")
    sys.exit(status)


def _exit_on_signals() -> None:
    """So that partial files are removed. Under nohup, a hang-up stays ignored."""
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))


def main() -> NoReturn:
    run_commands(heedful)


def run_commands(commands: click.Group) -> NoReturn:
    """Every failure that a user can cure ends as one line and an exit status."""
    fill_closed_streams()
    logging.getLogger("heedful").addHandler(_Notes())
    logging.getLogger("heedful").setLevel(logging.INFO)
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # its warnings would bury our one line
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # NumPy's threads would spin on our cores as we start
    _exit_on_signals()
    try:
        with commands.make_context(commands.name, sys.argv[1:] or ["--help"]) as context:
            commands.invoke(context)
    except click.exceptions.Exit as end:
        sys.exit(end.exit_code)
    except click.UsageError as error:
        _fail(f"{error.format_message()} See {error.ctx.command_path if error.ctx else commands.name} --help", 2)
    except KeyboardInterrupt:
        _fail("interrupted", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains when it flushes at exit
        _fail("the output was closed before the end", 1)
    except HeedfulError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        _fail(system_failure(error, "input or output"), 1)
    except MemoryError:
        _fail("out of memory. Use a smaller model or a narrower beam", 1)
    sys.exit(0)
