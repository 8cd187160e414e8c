"""An option that is not named in `translate`'s signature goes to `Translator.load`, and with it to every worker."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heedful.cli import options
from heedful.cli.errands import LANGUAGE, Errand, errands_for_folder, errands_for_one, outputs_for, targets_in
from heedful.cli.report import Report
from heedful.cli.terminal import STANDARD_STREAM, check_output, with_progress
from heedful.core.errors import HeedfulError, UsageError, require_extra
from heedful.core.machine import MOST_THREADS, available_threads
from heedful.formats.naming import check_columns
from heedful.formats.registry import FORMATS

if TYPE_CHECKING:
    from heedful.scaling.shards import Pool


@click.command()
@click.argument("text", nargs=-1)
@options.files_or_folders
@click.option(
    "--format",
    "kind",
    type=click.Choice(FORMATS),
    metavar="NAME",
    help=f"Default: by the extension, or else lines. One of {', '.join(FORMATS)}.",
)
@click.option("--encoding", metavar="NAME", help="The input's, such as cp1252, if it is not Unicode.")
@click.option("--columns", metavar="NAME,NAME", help="Of a table: only these, by header, letter or number.")
@options.model_and_targets
@click.option("--glossary", type=options.FILE, metavar="FILE", help="Your own terms, as CSV, TSV, JSON or TBX.")
@options.memory
@click.option(
    "--review",
    "page",
    type=click.Path(path_type=Path),
    metavar="FILE.html",
    help="Also write a page to check and correct it in.",
)
@click.option("--n-best", type=int, metavar="N", help="Write each sentence's N best, as: line ||| text ||| score.")
@options.search
@options.runtime
@click.option("--workers", type=click.IntRange(1, MOST_THREADS), metavar="N", help="Translate in N processes.")
@click.option("--cluster", metavar="ADDRESS", help="Translate on the workers of this dask scheduler.")
@options.as_json
@click.option("--strict", is_flag=True, help="Exit with 1 if there was a warning.")
def translate(
    text: Sequence[str],
    input_file: Path | None,
    output_file: Path | None,
    kind: str | None,
    targets: Sequence[str],
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    strict: bool,
    page: Path | None,
    **settings: Any,
) -> None:
    """Translate a text, a file, a folder, or standard input.

    \b
    heedful translate --to de "Good morning."
    heedful translate --to pt -i contract.docx -o contrato.docx
    heedful translate --to de,fr -i docs/en -o "docs/{language}"
    """
    if text and input_file:
        raise UsageError("give TEXT or --input, not both")
    if text and settings["encoding"]:
        raise UsageError("--encoding is for a file or standard input. Leave it out with TEXT")
    settings["links"] = as_json
    outputs = outputs_for(output_file, targets_in(targets))
    folder = input_file if input_file and input_file != STANDARD_STREAM and input_file.is_dir() else None
    if folder:
        errands, left_out = errands_for_folder(folder, outputs, kind, as_json=as_json)
    else:
        errands, left_out = errands_for_one(text, input_file, outputs, kind, settings), {}
    check_columns((errand.kind for errand in errands), settings["columns"])
    is_many = bool(folder) or LANGUAGE in str(output_file)
    review = None
    if page:
        from heedful.cli.review import Review

        review = Review(page, errands, settings)
    report = Report(names_targets=len(outputs) > 1, review=review)
    with _pool(workers, cluster, settings, errands, report) as pool:
        if not (pool or settings["model"]):
            _expect_model(settings["source"], errands)
        from heedful.cli.desk import Desk
        from heedful.translation.options import files_named

        for (read, role), errand in product(files_named(settings), errands):
            check_output(errand.output, read, role)
        desk = Desk(settings, pool, shows_progress=not folder, has_many_targets=len(outputs) > 1, gives_rows=bool(page))
        for target in outputs:  # a language with no model is reported once, before any file is written
            if is_many and (target or settings["model"]) and not all(FORMATS[each.kind].is_heard for each in errands):
                desk.translator(target)
        for path, reason in left_out.items():
            report.left_out(path, reason)
        write = report.write_one_of_many if is_many else report.write
        with closing(with_progress(desk.in_turn(errands), "Files", len(errands), show=bool(folder))) as turns:
            for errand, begin in turns:
                write(errand, begin)
    if review:
        review.write()
    if report.warnings or (not settings["raw"] and (output_file or not FORMATS[errands[0].kind].is_streamed)):
        report.sum_up()
    if report.failures:
        raise HeedfulError(f"{report.failures:,} of {len(errands):,} translations failed, and were not written")
    if report.warnings and strict:
        sys.exit(1)


def _expect_model(source: str | None, errands: Sequence[Errand]) -> None:
    """Its vocabulary is read on another core while the rest of the program is imported."""
    from heedful.checkpoints.sources.directions import ENGLISH, Direction
    from heedful.checkpoints.sources.installed import expect

    if errands and errands[0].target:
        expect(Direction(source or ENGLISH, errands[0].target))


@contextmanager
def _pool(
    workers: int | None, address: str | None, settings: dict[str, Any], errands: Sequence[Errand], report: Report
) -> Iterator["Pool | None"]:
    """Also gives each worker its share of the threads, unless the user has."""
    if address is not None:
        if workers:
            raise UsageError("give --workers or --cluster, not both. A cluster's workers are started with dask")
        require_extra("cluster", "--cluster", "distributed")
        from heedful.scaling.cluster import Cluster
        from heedful.scaling.store import Store

        settings["threads"] = 1 if settings["threads"] is None else settings["threads"]
        files = [(each.input, each.output, each.target) for each in errands if each.reads_a_file]
        store = Store(files) if files else None  # a stream cannot be read again, and may have no end
        with closing(Cluster(address, store)) as cluster:
            yield cluster
        if store and not report.failures:
            store.remove()
    elif workers and workers > 1:
        from heedful.scaling.workers import Workers

        if settings["threads"] is None:
            settings["threads"] = max(1, available_threads() // workers)
        with closing(Workers(workers)) as processes:
            yield processes
    else:
        yield None
