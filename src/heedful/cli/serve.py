import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click import IntRange, option
from click.core import ParameterSource

from heedful.cli import options
from heedful.cli.terminal import say
from heedful.core.errors import require_extra

LIMITS = {
    "max_body": (5_000_000, "Most bytes in a request."),
    "max_characters": (100_000, "Most characters in a request's texts."),
    "max_texts": (1000, "Most texts in a request."),
    "max_queue": (256, "Most requests in progress."),
    "keep_files": (900, "Seconds for which a translated file can be fetched."),
}
MAX_FILE = 30_000_000
_limits = options.together(
    *(
        option(
            f"--{name.replace('_', '-')}", type=IntRange(1), default=default, metavar="N", show_default=True, help=about
        )
        for name, (default, about) in LIMITS.items()
    )
)


@click.command()
@option("-m", "--model", "models", multiple=True, metavar="M", help="As for translate. May be repeated.")
@option("--from", "source", metavar="LANG", help="With --to: chooses a model, or names a model's unnamed language.")
@option("--to", "target", metavar="LANG", help="Default: German, French and Romanian, and what is installed.")
@option("--languages", multiple=True, metavar="de,fr", help="Load these, to and from English and each other.")
@option("--download", is_flag=True, help="Fetch any other language, or the model for speech, when a caller asks.")
@options.memory
@option("--host", default="127.0.0.1", metavar="ADDRESS", show_default=True, help="0.0.0.0 lets other machines call.")
@option("--port", type=IntRange(0, 65535), default=5000, metavar="N", show_default=True, help="0 takes any free one.")
@option("--api-key-file", type=options.FILE, metavar="FILE", help="A key on each line. Also: $HEEDFUL_API_KEYS.")
@option("--allow-origin", "origins", multiple=True, metavar="URL", help="A site whose pages may call the server.")
@option(
    "--data", type=click.Path(path_type=Path), metavar="DIR", help="For glossaries. Default: the user's data folder."
)
@_limits
@option(
    "--max-file",
    type=IntRange(1),
    metavar="N",
    help=f"Most bytes in an upload. Default: {MAX_FILE}, or --max-body if given.",
)
@options.runtime
def serve(
    models: Sequence[str],
    source: str | None,
    target: str | None,
    languages: Sequence[str],
    download: bool,
    memory: Sequence[Path] | None,
    host: str,
    port: int,
    api_key_file: Path | None,
    origins: Sequence[str],
    data: Path | None,
    max_file: int | None,
    **rest: Any,
) -> None:
    """Serve LibreTranslate's and DeepL's clients, and a web page."""
    modules = "fastapi fastapi_offline httptools prometheus_client py3langid python_multipart uvicorn"
    require_extra("serve", "The server", *modules.split())
    from heedful.core.languages import Pair, check_code
    from heedful.server import guard, process, startup
    from heedful.server.database import Database
    from heedful.server.hearing import Hearing
    from heedful.server.service import Service
    from heedful.server.settings import Settings, checked_origin, read_keys
    from heedful.translation.backends import Runtime

    asked = Pair(source=source and check_code(source), target=target and check_code(target))
    codes = [check_code(code) for listed in languages for code in listed.replace(",", " ").split()]
    keys, origins = read_keys(api_key_file), [checked_origin(origin) for origin in origins]
    with process.bind(host, port) as bound:
        is_loopback = guard.is_loopback(bound.getsockname()[0])
        limits = {name: rest.pop(name) for name in LIMITS}
        is_body_default = click.get_current_context().get_parameter_source("max_body") is ParameterSource.DEFAULT
        limits["max_file"] = max_file or (MAX_FILE if is_body_default else limits["max_body"])
        settings = Settings(keys=keys, origins=origins, is_loopback=is_loopback, **limits)
        database, runtime = Database(data), Runtime(**rest)
        translator, pairs = startup.start(models, codes, asked, download, runtime, memory)
        service = Service(translator, pairs, settings, database, Hearing(runtime, download=download))
        if not is_loopback and not keys:
            say(f"warning: anyone who can reach {host} may use the server. Give it keys with --api-key-file")
        if not process.run(service, bound):
            say("error: stopped before all accepted requests were finished")
            sys.exit(1)
