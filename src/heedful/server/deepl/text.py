"""DeepL's routes for texts."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from heedful.core.languages import base_language
from heedful.formats.document import TextDocument
from heedful.formats.documents import html, tagged
from heedful.formats.lines import find_segments as find_lines
from heedful.server.deepl.asking import Asking, Names
from heedful.server.parameters import Links, Parameters, in_body, read, service_of
from heedful.server.replies import ExtraFields, extra_fields, json_reply
from heedful.server.service import Order
from heedful.text.parts import as_string

NO_LIMIT = 10**12
_WRAP = re.compile(r"(?<!\s)[ \t]*+\r?\n[ \t]*+(?!\s)")  # a blank line still ends a paragraph

router = APIRouter()


class Translate(Asking):
    text: Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)] = Field(
        min_length=1, examples=[["Good morning."]]
    )
    tag_handling: Literal["xml", "html"] | None = None
    ignore_tags: Names = Field(default_factory=list)
    splitting_tags: Names = Field(default_factory=list)
    non_splitting_tags: Names = Field(default_factory=list)
    outline_detection: bool = True
    split_sentences: Annotated[
        Literal["0", "1", "nonewlines"], BeforeValidator(lambda x: str(int(x)) if isinstance(x, int) else x)
    ] = "1"
    links: Links = False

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
    service, asked = service_of(request), await read(request, Translate)
    order = Order(
        source=asked.source,
        target=asked.target_lang,
        kind=asked.find_segments,
        glossary=await asked.terms(service),
        links=asked.links,
    )
    answers = await service.translate_texts(asked.text, order)
    translations = [
        {
            "text": answer.translation.text,
            "detected_source_language": base_language(answer.source.language).upper(),
            "billed_characters": len(text),
        }
        | extra_fields(answer.translation, asked.links)
        for text, answer in zip(asked.text, answers, strict=True)
    ]
    return json_reply({"translations": translations})


@router.post("/v2/usage", include_in_schema=False)
@router.get("/v2/usage")
async def usage(request: Request) -> dict[str, int]:
    """Of all callers, since the server started."""
    await read(request, Parameters)
    return {"character_count": service_of(request).characters, "character_limit": NO_LIMIT}
