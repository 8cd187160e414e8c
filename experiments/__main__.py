"""One command for each experiment. A command is imported only when it runs."""

from importlib import import_module

import click

from heedful.cli import run_commands

COMMANDS = ["layers", "recurrence", "distance", "middle", "ablations", "parsing", "wmt14", "report"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"experiments.{cmd_name}").main if cmd_name in COMMANDS else None


@click.group("run-experiment", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def experiments() -> None:
    """Rerun the evidence of "Attention Is All You Need"."""


if __name__ == "__main__":
    run_commands(experiments)
