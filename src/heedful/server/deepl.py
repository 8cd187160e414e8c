"""DeepL's text protocol."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, BeforeValidator, Field

from heedful.core.languages import base_language
from heedful.formats.document import TextDocument
from heedful.formats.documents import html, tagged
from heedful.formats.lines import find_segments as find_lines
from heedful.server.languages import name_of
from heedful.server.parameters import Code, Extras, Parameters, in_body, in_query, read, service_of, unless_auto
from heedful.server.replies import ExtraFields, documented_errors, extra_fields
from heedful.server.service import Order
from heedful.server.settings import Refusal
from heedful.text.parts import as_string

NO_LIMIT = 10**12
# Clients refuse these languages as targets unless a variety is named.
VARIETIES = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}
_WRAP = re.compile(r"(?<!\s)[ \t]*+\r?\n[ \t]*+(?!\s)")  # a blank line still ends a paragraph


class Error(BaseModel):
    message: str


router = APIRouter(tags=["DeepL"], responses=documented_errors(Error))

Names = Annotated[list[str], BeforeValidator(lambda x: x.replace(",", " ").split() if isinstance(x, str) else x)]


class Translate(Extras):
    text: Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)] = Field(
        min_length=1, examples=[["Good morning."]]
    )
    target_lang: Code = Field(examples=["DE"])
    source_lang: Code = Field("auto", examples=["EN"])
    tag_handling: Literal["xml", "html"] | None = None
    ignore_tags: Names = Field([])
    splitting_tags: Names = Field([])
    non_splitting_tags: Names = Field([])
    outline_detection: bool = True
    split_sentences: Annotated[
        Literal["0", "1", "nonewlines"], BeforeValidator(lambda x: str(int(x)) if isinstance(x, int) else x)
    ] = "1"
    formality: Literal["default", "prefer_more", "prefer_less"] = "default"
    glossary_id: str = Field("", description="Refused: send `glossary` instead.")

    def find_segments(self, document: TextDocument) -> None:
        if self.tag_handling == "html":
            html.find_segments(document, [name.lower() for name in self.ignore_tags])
        elif self.tag_handling == "xml":
            tagging = tagged.Tagging(
                ignored=set(self.ignore_tags),
                splitting=set(self.splitting_tags),
                non_splitting=set(self.non_splitting_tags),
                outline=self.outline_detection,
            )
            tagged.find_segments(document, tagging)
        elif self.split_sentences == "1":
            find_lines(document)
        else:
            body = document.text.strip()
            start = document.text.find(body)
            document.in_place((body,), start, start + len(body), as_string)
        for index, segment in enumerate(document.segments if self.split_sentences != "1" else ()):
            parts = tuple(_WRAP.sub(" ", part) if isinstance(part, str) else part for part in segment.parts)
            document.segments[index] = replace(segment, parts=parts, is_one_sentence=self.split_sentences == "0")


class Translated(ExtraFields):
    text: str
    detected_source_language: str
    billed_characters: int


class Translations(BaseModel):
    translations: list[Translated]


@router.get("/v2/translate", include_in_schema=False)
@router.post("/v2/translate", response_model=Translations, openapi_extra=in_body(Translate))
async def translate_text(request: Request) -> Response:
    asked = await read(request, Translate)
    if asked.glossary_id:
        raise Refusal(400, "This server stores no glossaries. Send the terms in the glossary parameter")
    order = Order(
        source=unless_auto(asked.source_lang),
        target=asked.target_lang,
        kind=asked.find_segments,
        glossary=asked.glossary,
        links=asked.links,
    )
    answers = await service_of(request).translate_texts(asked.text, order)
    translations = [
        {
            "text": answer.translation.text,
            "detected_source_language": base_language(answer.source.language).upper(),
            "billed_characters": len(text),
        }
        | extra_fields(answer.translation, asked.links)
        for text, answer in zip(asked.text, answers, strict=True)
    ]
    return JSONResponse({"translations": translations})


def _with_varieties(targets: list[str]) -> list[str]:
    return list(dict.fromkeys(each for code in targets for each in [code, *VARIETIES.get(code, [])]))


class Side(Parameters):
    type: Literal["source", "target"] = "source"


@router.post("/v2/languages", include_in_schema=False)
@router.get("/v2/languages", openapi_extra=in_query(Side))
async def languages_v2(request: Request) -> list[dict[str, Any]]:
    served, asked = service_of(request).languages, await read(request, Side)
    codes = served.sources if asked.type == "source" else _with_varieties(served.targets)
    return [{"language": code.upper(), "name": name_of(code), "supports_formality": False} for code in codes]


class Resource(Parameters):
    resource: str = "translate_text"


@router.get("/v3/languages", openapi_extra=in_query(Resource))
async def languages_v3(request: Request) -> list[dict[str, Any]]:
    served, asked = service_of(request).languages, await read(request, Resource)
    targets = _with_varieties(served.targets)
    return [
        {
            "lang": code,
            "name": name_of(code),
            "usable_as_source": code in served.sources,
            "usable_as_target": code in targets,
            "status": "stable",
            "features": {name: {"status": "stable"} for name in ("tag_handling", "auto_detection")},
        }
        for code in dict.fromkeys([*served.sources, *targets])
        if asked.resource == "translate_text"
    ]


@router.post("/v2/usage", include_in_schema=False)
@router.get("/v2/usage")
async def usage(request: Request) -> dict[str, int]:
    """Of all callers, since the server started."""
    await read(request, Parameters)
    return {"character_count": service_of(request).characters, "character_limit": NO_LIMIT}


@router.get("/v2/glossaries", include_in_schema=False)
@router.get("/v3/glossaries")
async def glossaries(request: Request) -> dict[str, list[Any]]:
    """Always empty."""
    await read(request, Parameters)
    return {"glossaries": []}
