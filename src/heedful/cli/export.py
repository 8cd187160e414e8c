from pathlib import Path

import click

from heedful.cli.options import FILE
from heedful.cli.terminal import say


@click.command()
@click.option("-m", "--model", required=True, metavar="M", help="A folder or a Hugging Face id.")
@click.option("--out", type=FILE, required=True, metavar="DIR", help="A new folder.")
def export(model: str, out: Path) -> None:
    """Write a model as a folder that transformers loads."""
    from heedful.checkpoints import open_checkpoint
    from heedful.checkpoints.export import export_checkpoint

    architecture = export_checkpoint(open_checkpoint(model), out)
    say(f"Wrote {out} as {architecture}. Load it with AutoModelForSeq2SeqLM and AutoTokenizer.")
