"""What the replies of both protocols share: our extra fields, and errors."""

from typing import Any

from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from heedful.core.results import Translation, TranslationWarning


class LinkedSentence(BaseModel):
    source: str
    text: str
    links: list[tuple[int, int]] = Field(description="Places of words between white space, from 0: source, target.")


class ExtraFields(BaseModel):
    warnings: list[TranslationWarning]
    sentences: list[LinkedSentence] | None = Field(None, description="With `links`.")


def extra_fields(translation: Translation, links: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {"warnings": [vars(warning) for warning in translation.warnings]}
    if links:
        fields["sentences"] = [{"source": s.source, "text": s.text, "links": s.links} for s in translation.sentences]
    return fields


def error_reply(path: str, status: int, message: str) -> JSONResponse:
    field = "message" if path.startswith(("/v2/", "/v3/")) else "error"
    return JSONResponse({field: message}, status, {"Retry-After": "1"} if status in (429, 503) else None)


def documented_errors(shape: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    reasons = {400: "Bad input", 403: "Wrong key or origin", 413: "The body is too large", 429: "The queue is full"}
    return {status: {"model": shape, "description": reason} for status, reason in reasons.items()}
