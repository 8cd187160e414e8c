"""LibreTranslate's protocol."""

from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from heedful.core.languages import check_code
from heedful.core.results import Translation, TranslationWarning
from heedful.formats.registry import EXTENSIONS, FORMATS
from heedful.server.detection import Guess
from heedful.server.files import attachment, labels_for, output_extensions, unzipped
from heedful.server.languages import name_of
from heedful.server.parameters import (
    Code,
    Extras,
    File,
    FormatName,
    Links,
    Parameters,
    in_body,
    key_if_any,
    read,
    service_of,
    unless_auto,
)
from heedful.server.parcels import Parcel
from heedful.server.progress import Progress
from heedful.server.replies import ExtraFields, LinkedSentence, documented_errors, extra_fields, json_reply
from heedful.server.service import SMALL, Order, size_of
from heedful.server.settings import Refusal


class Error(BaseModel):
    error: str


router = APIRouter(tags=["LibreTranslate"], responses=documented_errors(Error))


class Languages(Extras):
    source: Code = Field("auto", examples=["en"])
    target: Code = Field(examples=["de"])
    api_key: str = ""
    links: Links = False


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
    service, asked = service_of(request), await read(request, Translate)
    is_html = asked.format == "html"
    order = Order(
        source=unless_auto(asked.source),
        target=asked.target,
        kind="html" if is_html else "lines",
        glossary=await asked.terms(service),
        links=asked.links,
        n_best=1 if is_html else 1 + asked.alternatives,
    )
    if not (texts := [asked.q] if isinstance(asked.q, str) else asked.q):
        raise Refusal(400, "Invalid request: q is an empty list")
    replies = []
    for answer in await service.translate_texts(texts, order):
        reply: dict[str, Any] = {"translatedText": answer.translation.text}
        if order.source is None:
            reply["detectedLanguage"] = _detection(answer.source)
        if asked.alternatives:
            reply["alternatives"] = _alternatives(answer.translation, order.n_best)
        replies.append(reply | extra_fields(answer.translation, asked.links))
    if isinstance(asked.q, str):
        return json_reply(replies[0])
    return json_reply({name: [reply[name] for reply in replies] for name in replies[0]})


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
    q: str | list[str] = Field(examples=["Good morning."])
    api_key: str = ""


@router.post("/detect", response_model=list[Detection], openapi_extra=in_body(Detect))
async def detect(request: Request) -> Response:
    """Among the served languages, likeliest first. A list of texts is judged as a whole, as by LibreTranslate."""
    service, asked = service_of(request), await read(request, Detect)
    if not (texts := [asked.q] if isinstance(asked.q, str) else asked.q):
        raise Refusal(400, "Invalid request: q is an empty list")
    service.check_texts(texts)
    ranking = await service.aside(size_of(texts), partial(service.detector.rank_together, texts))
    return json_reply(list(map(_detection, ranking)))


class TranslateFile(Languages):
    file: File
    format: FormatName | None = Field(None, description="Default: by the extension.")


class TranslatedFile(ExtraFields):
    translatedFileUrl: str


@router.post(
    "/translate_file", response_model=TranslatedFile, openapi_extra=in_body(TranslateFile, "multipart/form-data")
)
async def translate_file(request: Request) -> Response:
    service, asked = service_of(request), await read(request, TranslateFile)
    labels = labels_for(asked.file.name, check_code(asked.target), asked.format)
    service.parcels.check_room()
    content = await service.aside(
        SMALL + 1, partial(unzipped, asked.file.content, labels.name, service.settings.max_file)
    )
    order = Order(
        source=unless_auto(asked.source),
        target=asked.target,
        kind=labels.kind,
        converted_to=labels.converted_to,
        glossary=await asked.terms(service),
        links=asked.links,
    )
    (answer,) = await service.translate({labels.name: content}, order, Progress())
    service.parcels.end(parcel := Parcel(labels.output_name, asked.owner, answer.content))
    url = {"translatedFileUrl": f"{request.base_url}download_file/{parcel.id}{quote(Path(parcel.name).suffix)}"}
    return await service.aside(SMALL + 1, lambda: json_reply(url | extra_fields(answer.translation, asked.links)))


@router.get("/download_file/{name}", response_class=Response, responses={404: {"model": Error}})
async def download_file(request: Request, name: str) -> Response:
    """Clients follow the address without their key, so it is the secret. With a key, it must be the uploader's."""
    return attachment(service_of(request).parcels.find(name.partition(".")[0], "", key_if_any(request)))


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
        "outputFormats": {each: output_extensions(FORMATS[kind], each) for each, kind in EXTENSIONS.items()},
        "fileSizeLimit": service.settings.max_file,
        "frontendTimeout": 250,
        "suggestions": False,
        "language": {side: {"code": code, "name": name_of(code)} for side, codes in first.items() for code in codes},
    }
