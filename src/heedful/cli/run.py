import json
import sys
from collections.abc import Generator, Iterable, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click
from click import option

from heedful.cli import options
from heedful.cli.lines import Lines, lines_from
from heedful.cli.terminal import check_output, naming_the_place, output_to, say, standard_input, with_progress
from heedful.core.errors import UsageError
from heedful.core.files import extension_of

if TYPE_CHECKING:
    from heedful.tasks.model import Model
    from heedful.tasks.results import Guess

WRITING = ["max_tokens", "temperature", "top_k", "top_p", "seed"]
SETTINGS = {  # that each job takes
    "generate": WRITING,
    "chat": [*WRITING, "system"],
    "fill_mask": ["top"],
    "embed": [],
    "classify": ["top"],
    "transcribe": ["source"],
    "translate": ["source", "target"],
}
EMBEDDED_AT_ONCE = 256
SUBTITLES = (".srt", ".vtt")


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@option("-m", "--model", "name", required=True, metavar="M", help="A folder or a Hugging Face id.")
@options.files
@option("--job", type=click.Choice(list(SETTINGS)), help="Default: the model's usual one.")
@option("--max-tokens", type=int, metavar="N", help="The most to write. Default: the model's own limit, or 256.")
@option("--temperature", type=float, metavar="T", help="Sample, with this temperature. Default: greedy.")
@option("--top-k", type=int, metavar="K", help="Sample, among the K likeliest tokens.")
@option("--top-p", type=float, metavar="P", help="Sample, among the fewest tokens that hold this probability.")
@option("--seed", type=int, metavar="N", help="Sample, the same way each time.")
@option("--system", metavar="TEXT", help="A chat's system message.")
@option("--top", type=int, metavar="N", help="How many labels, or words for a mask. Default: 5.")
@option("--from", "source", metavar="LANG", help="The language of the speech, or of a text to translate.")
@option("--to", "target", metavar="LANG", help="Translate to this language.")
@options.runtime
@options.as_json
def run(
    inputs: Sequence[str],
    name: str,
    input_file: Path | None,
    output_file: Path | None,
    job: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Run GPT-2, LLaMA, BERT, T5, BART, ViT or Whisper.

    Continue a text, chat, fill a mask, embed, summarise, classify a picture or transcribe speech.

    INPUT is a text, or the name of a picture or sound file. With none, --input or standard input is read.
    """
    from heedful.tasks.model import load

    if inputs and input_file:
        raise UsageError("give INPUT or --input, not both")
    if not inputs and not input_file and standard_input().isatty():
        raise UsageError("give an INPUT: a text, or the name of a picture or sound file")
    if not inputs:
        check_output(output_file, input_file)
    model = load(name, **{key: settings.pop(key) for key in ("threads", "precision", "backend", "device")})
    settings = {key: value for key, value in settings.items() if value is not None}
    job = job or ("translate" if "target" in settings else model.jobs[0])
    if job in model.jobs and (unused := [key for key in settings if key not in SETTINGS[job]]):
        flag = {"source": "from", "target": "to"}.get(unused[0], unused[0].replace("_", "-"))
        raise UsageError(f"--{flag} does not apply to the job {job}. Leave it out")

    for path in inputs if job in ("classify", "transcribe") else ():
        check_output(output_file, Path(path))

    if job == "transcribe" and output_file and extension_of(output_file) in SUBTITLES and not as_json:
        return _subtitles(model, inputs or [str(input_file or "-")], settings.get("source"), output_file)

    with output_to(output_file) as output:
        show = _Show(output, as_json)
        if job in ("classify", "transcribe"):
            for path in inputs or [str(input_file or "-")]:
                show.heading(path, among=len(inputs))
                _one(model, job, standard_input().read() if path == "-" else path, settings, show)
        elif job == "embed":
            _embed(model, inputs, input_file, show)
        else:
            texts = inputs or ["\n".join(lines_from(input_file).texts)]
            for index, text in enumerate(texts):
                place = f"text {index + 1}" if inputs else str(input_file or "standard input")
                with naming_the_place(lambda _, place=place: place):  # type: ignore[misc]
                    _one(model, job, text, settings, show)


def _subtitles(model: "Model", paths: Sequence[str], language: str | None, output_file: Path) -> None:
    from heedful.formats.registry import open_document

    if len(paths) > 1:
        raise UsageError(f"{output_file} has room for the subtitles of one recording. Give one at a time")
    with output_to(output_file) as output:
        sound = standard_input().read() if paths[0] == "-" else paths[0]
        heard = model._heard(sound, language, lambda seconds, count: with_progress(seconds, "Hearing", count))
        document = open_document(heard, "recording", paths[0], "", "", converted_to=extension_of(output_file))
        output.write(document.write([segment.parts for segment in document.segments]).content)
    if not document.segments:
        say("no speech was heard")


class _Show:
    """With --json, each input gives one line."""

    def __init__(self, output: BinaryIO, as_json: bool) -> None:
        self.output, self.as_json = output, as_json

    def write(self, text: str) -> None:
        self.output.write(text.encode(errors="replace"))
        self.output.flush()

    def result(self, data: object, lines: Iterable[str]) -> None:
        self.write("".join(f"{line}\n" for line in ([json.dumps(data, ensure_ascii=False)] if self.as_json else lines)))

    def heading(self, path: str, among: int) -> None:
        if among > 1 and not self.as_json:
            self.write(f"# {path}\n")

    def stream(self, pieces: Generator[str, None, Any], label: str) -> Any:
        """Text on a terminal is its own progress."""
        ends = []

        def until_the_end() -> Generator[str, None, None]:
            ends.append((yield from pieces))

        for piece in with_progress(until_the_end(), label, None, show=self.as_json or not self.output.isatty()):
            self.write("" if self.as_json else piece)
        self.result(asdict(ends[0]), [""])
        return ends[0]


def _table(guesses: Sequence["Guess"]) -> str:
    return "\n".join(f"{guess.probability:.4f}\t{guess.label}" for guess in guesses)


def _one(model: "Model", job: str, given: Any, settings: dict[str, Any], show: _Show) -> None:
    if job == "transcribe":
        if not show.stream(model.stream_transcript(given, language=settings.get("source")), "Transcribing").text:
            say("no speech was heard")
    elif job == "classify":
        guesses = model.classify(given, **settings)
        show.result({"labels": list(map(asdict, guesses))}, [_table(guesses)])
    elif job == "fill_mask":
        masks = model.fill_mask(given, **settings)
        show.result({"masks": [list(map(asdict, guesses)) for guesses in masks]}, ["\n\n".join(map(_table, masks))])
    elif job == "translate":
        for translation in model.translate(given.split("\n"), **settings):
            show.result(asdict(translation), [translation.text])
            for warning in translation.warnings:
                say(f"warning: {warning.message} [{warning.kind}]")
    else:
        if job == "chat":
            turns = [("system", settings.get("system")), ("user", given)]
            given = [{"role": role, "content": content} for role, content in turns if content is not None]
        written = show.stream(model.stream(given, **{key: settings.get(key) for key in WRITING}), "Writing")
        if written.cut and written.tokens + 1 < settings.get("max_tokens", sys.maxsize):
            say(f"warning: stopped at {written.tokens:,} tokens, {_limit_reached(settings)}")


def _limit_reached(settings: dict[str, Any]) -> str:
    if "max_tokens" in settings:
        return "where the model's context is full. Shorten the input"
    return "the default of --max-tokens or the end of the model's context. Give a higher --max-tokens"


def _embed(model: "Model", inputs: Sequence[str], path: Path | None, show: _Show) -> None:
    """Each line of a file is a text."""
    lines = lines_from(path) if not inputs else Lines(inputs, lambda index: f"text {index + 1}", len(inputs))
    texts, done = lines.watched(lines.texts, "Embedding", show.output), 0
    while some := list(islice(texts, EMBEDDED_AT_ONCE)):
        with naming_the_place(lambda index, done=done: lines.place(done + index)):  # type: ignore[misc]
            for vector in model.embed(some):
                show.result({"embedding": vector.tolist()}, [" ".join(map(str, vector))])
        done += len(some)
