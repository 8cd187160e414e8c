"""LibreTranslate's protocol."""

import re
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, InstanceOf, WithJsonSchema

from heedful.core.results import Translation, TranslationWarning
from heedful.formats.lines import read_whole
from heedful.formats.registry import EXTENSIONS, FORMATS, format_of
from heedful.server.detection import Guess
from heedful.server.languages import name_of
from heedful.server.parameters import Code, Extras, Parameters, Upload, in_body, read, service_of, unless_auto
from heedful.server.replies import ExtraFields, LinkedSentence, documented_errors, extra_fields
from heedful.server.service import Order
from heedful.server.settings import Refusal


class Error(BaseModel):
    error: str


router = APIRouter(tags=["LibreTranslate"], responses=documented_errors(Error))


class Languages(Extras):
    source: Code = Field("auto", examples=["en"])
    target: Code = Field(examples=["de"])
    api_key: str = ""


class Translate(Languages):
    q: str | list[str] = Field(examples=["Good morning."])
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, le=10)


class Detection(BaseModel):
    confidence: float
    language: str


class Translated(BaseModel):
    """For a list of texts, each field is a list."""

    translatedText: str | list[str]
    detectedLanguage: Detection | list[Detection] | None = None
    alternatives: list[str] | list[list[str]] | None = None
    warnings: list[TranslationWarning] | list[list[TranslationWarning]]
    sentences: list[LinkedSentence] | list[list[LinkedSentence]] | None = None


@router.post("/translate", response_model=Translated, openapi_extra=in_body(Translate))
async def translate(request: Request) -> Response:
    asked = await read(request, Translate)
    is_html = asked.format == "html"
    order = Order(
        source=unless_auto(asked.source),
        target=asked.target,
        kind="html" if is_html else "lines",
        glossary=asked.glossary,
        links=asked.links,
        n_best=1 if is_html else 1 + asked.alternatives,
    )
    if not (texts := [asked.q] if isinstance(asked.q, str) else asked.q):
        raise Refusal(400, "Invalid request: q is an empty list")
    replies = []
    for answer in await service_of(request).translate_texts(texts, order):
        reply: dict[str, Any] = {"translatedText": answer.translation.text}
        if order.source is None:
            reply["detectedLanguage"] = _detection(answer.source)
        if asked.alternatives:
            reply["alternatives"] = _alternatives(answer.translation, order.n_best)
        replies.append(reply | extra_fields(answer.translation, asked.links))
    if isinstance(asked.q, str):
        return JSONResponse(replies[0])
    return JSONResponse({name: [reply[name] for reply in replies] for name in replies[0]})


def _detection(guess: Guess) -> dict[str, Any]:
    return {"confidence": round(guess.confidence, 1), "language": guess.language}


def _alternatives(translation: Translation, n_best: int) -> list[str]:
    """The nth has each sentence's nth best in its place."""
    text, versions = translation.text, []
    for rank in range(1, n_best):
        pieces, done = [], 0
        for sentence in translation.sentences:
            if rank < len(sentence.n_best) and (start := text.find(sentence.text, done)) >= 0:
                pieces += [text[done:start], sentence.n_best[rank].text]
                done = start + len(sentence.text)
        versions.append("".join([*pieces, text[done:]]))
    return [version for version in dict.fromkeys(versions) if version != text]


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


@router.post("/languages", include_in_schema=False)
@router.get("/languages")
async def languages(request: Request) -> list[Language]:
    served = service_of(request).languages.targets_of
    return [Language(code=code, name=name_of(code), targets=targets) for code, targets in served.items()]


class Detect(Parameters):
    q: str = Field(examples=["Good morning."])
    api_key: str = ""


@router.post("/detect", response_model=list[Detection], openapi_extra=in_body(Detect))
async def detect(request: Request) -> Response:
    """Among the served languages, likeliest first."""
    service, asked = service_of(request), await read(request, Detect)
    service.check_texts([asked.q])
    ranking = service.detector.rank(asked.q)
    return JSONResponse([_detection(guess) for n, guess in enumerate(ranking) if not n or guess.confidence >= 1])


class TranslateFile(Languages):
    file: Annotated[InstanceOf[Upload], WithJsonSchema({"type": "string", "format": "binary"})]
    format: Literal[*FORMATS] | None = Field(None, description="Default: by the extension.")  # type: ignore[valid-type]


class TranslatedFile(ExtraFields):
    translatedFileUrl: str


@router.post(
    "/translate_file", response_model=TranslatedFile, openapi_extra=in_body(TranslateFile, "multipart/form-data")
)
async def translate_file(request: Request) -> Response:
    service, asked = service_of(request), await read(request, TranslateFile)
    # The name is only ever a label: for messages, the format, and the download.
    last = re.split(r"[/\\]", asked.file.name)[-1]
    name = Path(re.sub(r"[^\w .()+-]", "_", re.sub(r"(?i)\.gz$", "", last))[-100:].strip(". ") or "file")
    kind = asked.format or format_of(name)
    service.downloads.check_room()
    largest = service.settings.max_body
    content = await service.aside(largest, lambda: _unzipped(asked.file.content, str(name), largest))
    order = Order(
        source=unless_auto(asked.source),
        target=asked.target,
        kind=kind,
        glossary=asked.glossary,
        links=asked.links,
    )
    (answer,) = await service.translate({str(name): content}, order)
    suffix = FORMATS[kind].output_extensions.get(name.suffix, name.suffix)
    token = service.downloads.add(f"{name.stem}.{asked.target}{suffix}", answer.content)
    url = f"{request.base_url}download_file/{token}{quote(suffix)}"
    return JSONResponse({"translatedFileUrl": url} | extra_fields(answer.translation, asked.links))


def _unzipped(content: bytes, name: str, largest: int) -> bytes:
    content = read_whole(BytesIO(content), name, largest)
    if content.startswith(b"\x1f\x8b"):
        raise Refusal(400, f"{name} is gzipped twice. Unpack it")
    return content


@router.get("/download_file/{name}", response_class=Response, responses={404: {"model": Error}})
async def download_file(request: Request, name: str) -> Response:
    file = service_of(request).downloads.fetch(name.partition(".")[0])
    plain = file.name.encode("ascii", "replace").decode().replace("?", "_")
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(file.name)}"
    return Response(file.content, media_type="application/octet-stream", headers={"Content-Disposition": disposition})


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/frontend/settings")
async def frontend_settings(request: Request) -> dict[str, Any]:
    service = service_of(request)
    first = {"source": service.languages.sources[:1], "target": service.languages.targets[:1]}
    return {
        "apiKeys": bool(service.settings.keys),
        "keyRequired": bool(service.settings.keys),
        "charLimit": service.settings.max_characters,
        "filesTranslation": True,
        "supportedFilesFormat": list(EXTENSIONS),
        "frontendTimeout": 250,
        "suggestions": False,
        "language": {side: {"code": code, "name": name_of(code)} for side, codes in first.items() for code in codes},
    }
