"""What the page asks for beyond the public routes."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field, StringConstraints

from heedful.checkpoints.sources.download import UNDER_WAY
from heedful.core.errors import HeedfulError
from heedful.core.languages import check_code, is_right_to_left
from heedful.core.results import Sentence
from heedful.decoding.runner import Job, together
from heedful.formats.document import TextDocument
from heedful.formats.registry import FORMATS
from heedful.server.deepl.asking import Asking
from heedful.server.files import labels_for
from heedful.server.languages import name_of
from heedful.server.page.pieces import located
from heedful.server.page.survey import language_of, paragraphs, unwrapped
from heedful.server.parameters import Code, Parameters, read, service_of, unless_auto
from heedful.server.replies import json_reply
from heedful.server.service import Order, Service, size_of
from heedful.server.settings import Refusal
from heedful.text.parts import as_string
from heedful.translation.doubts import doubtful_words
from heedful.translation.pipeline.versions import versions
from heedful.translation.routing import Route

STATIC = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
POLICY = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"}
VERSIONS = 6  # of a sentence
LONGEST_SENTENCE = 2000  # characters

router = APIRouter(include_in_schema=False)


@router.head("/")
@router.get("/")
async def page() -> Response:
    return await static("index.html")


@router.get("/page/static/{name}")
async def static(name: str) -> Response:
    if name not in STATIC:
        raise Refusal(404, "Not Found")
    return Response(STATIC[name].read_bytes(), headers=POLICY, media_type=MEDIA_TYPES[STATIC[name].suffix])


@router.get("/page/settings")
async def settings(request: Request) -> Response:
    """What /frontend/settings lacks."""
    served, limits = service_of(request).languages.targets_of, service_of(request).settings
    languages = [
        {"code": code, "name": name_of(code), "isRightToLeft": is_right_to_left(code), "targets": targets}
        for code, targets in served.items()
    ]
    return json_reply({"languages": languages, "largestBody": limits.max_body, "mostTexts": limits.max_texts})


@router.get("/page/downloads")
async def downloads(request: Request) -> Response:
    await read(request, Parameters)
    return json_reply([{**way._asdict(), "done": done, "size": size} for way, (done, size) in UNDER_WAY.copy().items()])


class Places(Parameters):
    filename: str
    lines: Annotated[str, StringConstraints(pattern=r"^\d{1,9}(,\d{1,9})*$", max_length=5000)]


@router.post("/page/places")
async def places(request: Request) -> Response:
    """What a file's warnings count: lines, pages or seconds. Those of a zip say where they are themselves."""
    asked = await read(request, Places)
    row = FORMATS[labels_for(asked.filename, "", None).kind]
    return json_reply(["" if row.is_zip else row.place(int(line)) for line in asked.lines.split(",")])


class Survey(Parameters):
    q: str
    source: Code = "auto"
    familiar: list[Code] = Field(default_factory=list, max_length=20)


@router.post("/page/survey")
async def survey(request: Request) -> Response:
    """The text is its paragraphs, each after its gap, and then the rest."""
    service, asked = service_of(request), await read(request, Survey)
    service.check_texts([text := asked.q])
    if not (sources := service.languages.sources):
        raise Refusal(400, "The model does not name its languages. Start the server with --from and --to")

    def reply() -> Response:
        chosen = unless_auto(asked.source) and check_code(asked.source)
        verdict, found, done = language_of(text, chosen, asked.familiar, sources, service.detector), [], 0
        for start, end in paragraphs(text, verdict.language):
            found.append({"gap": text[done:start], "source": text[start:end]})
            done = end
        seems = verdict.seems and {"code": verdict.seems, "name": name_of(verdict.seems), "isClear": verdict.is_clear}
        return json_reply({"language": verdict.language, "seems": seems, "paragraphs": found, "rest": text[done:]})

    return await service.aside(len(text), reply)


def _as_one_segment(document: TextDocument) -> None:
    document.in_place((document.text,), 0, len(document.text), as_string)


class Surveyed(Asking):
    source_lang: Code

    async def order(self, service: Service) -> Order:
        terms = await self.terms(service)
        return Order(source=self.source_lang, target=self.target_lang, kind=_as_one_segment, glossary=terms, links=True)


class Paragraphs(Surveyed):
    text: list[str]


@router.post("/page/translate")
async def translate(request: Request) -> Response:
    service, asked = service_of(request), await read(request, Paragraphs)
    order = await asked.order(service)
    service.check_texts(asked.text)
    results = [answer.translation for answer in await service.translate_texts(list(map(unwrapped, asked.text)), order)]
    route = await _route(service, order)
    drawn = await _drawn(service, route, asked.text, [(each.text, each.sentences) for each in results])
    return json_reply([each | {"warnings": result.warnings} for each, result in zip(drawn, results, strict=True)])


class OneSentence(Surveyed):
    text: str = Field(max_length=LONGEST_SENTENCE)


@router.post("/page/alternatives")
async def alternatives(request: Request) -> Response:
    service, asked = service_of(request), await read(request, OneSentence)
    service.check_texts([asked.text])
    service.check_languages(asked.source_lang, asked.target_lang)
    order = replace(await asked.order(service), n_best=VERSIONS)
    route = replace(await _route(service, order), memory=None)
    with service.place_in_queue(len(asked.text)):
        found = await service.run(versions(unwrapped(asked.text), route), len(asked.text))
    return json_reply(await _drawn(service, route, [asked.text] * len(found), list(found.items())))


async def _route(service: Service, order: Order) -> Route:
    route = await service.routes.find(order.source, order.target, order.links, order.n_best)
    return replace(route, glossary=order.glossary) if order.glossary else route


async def _drawn(
    service: Service, route: Route, sources: Sequence[str], written: Sequence[tuple[str, Sequence[Sentence]]]
) -> list[dict[str, Any]]:
    def doubts(sentences: Sequence[Sentence]) -> Job[list[set[int]]]:
        return together(doubtful_words(each, route) for each in sentences)

    def draw() -> list[dict[str, Any]]:
        return [
            {"text": text, "sentences": list(located(source, text, sentences, doubted))}
            for source, (text, sentences), doubted in zip(sources, written, doubtful, strict=True)
        ]

    with service.place_in_queue(size := size_of(sources)):
        doubtful = await service.run(together(doubts(sentences) for _, sentences in written), size)
        return await service.aside(size, draw)


class Inspect(Parameters):
    q: str = Field(max_length=1000, pattern=r"\S")
    translation: str = Field(max_length=2000)
    source: Code
    target: Code


@router.post("/page/attention")
async def attention(request: Request) -> Response:
    """As /inspect, for a tab of its own: a refusal is a page too."""
    try:
        asked = await read(request, Inspect)
        shown = await service_of(request).attention_page(asked.q, asked.translation, asked.source, asked.target)
    except (Refusal, HeedfulError) as error:
        refusal = STATIC["refusal.html"].read_text("utf-8").replace("$reason", escape(f"{error!s:.500}"))
        return HTMLResponse(refusal, error.status if isinstance(error, Refusal) else 400, POLICY)
    return HTMLResponse(shown)
