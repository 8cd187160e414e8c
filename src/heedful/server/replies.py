"""What the replies of both protocols share: our extra fields, and errors."""

import logging
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from heedful.core.results import Translation, TranslationWarning

FAILED = "The server failed on this request"

log = logging.getLogger(__name__)


class LinkedSentence(BaseModel):
    source: str
    text: str
    links: list[tuple[int, int]] = Field(description="Places of words between white space, from 0: source, target.")


class ExtraFields(BaseModel):
    warnings: list[TranslationWarning]
    sentences: list[LinkedSentence] | None = Field(None, description="With `links`.")


def extra_fields(translation: Translation, links: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {"warnings": translation.warnings}
    if links:
        fields["sentences"] = [{"source": s.source, "text": s.text, "links": s.links} for s in translation.sentences]
    return fields


def json_reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(content), status, headers, "application/json")


def error_reply(path: str, status: int, message: str) -> Response:
    field = "message" if path.startswith(("/v2/", "/v3/")) else "error"
    return json_reply({field: message}, status, {"Retry-After": "1"} if status in (429, 503) else None)


def documented_errors(shape: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    reasons = {400: "Bad input", 403: "Wrong key or origin", 413: "The body is too large", 429: "The queue is full"}
    return {status: {"model": shape, "description": reason} for status, reason in reasons.items()}


def report(error: BaseException) -> None:
    """Where it happened, without the error's own words, which may quote a user's text."""
    error = error.__cause__ or error
    places = [f"{Path(each.filename).name}:{each.lineno}" for each in traceback.extract_tb(error.__traceback__)[-5:]]
    log.error("error: a request failed with %s in %s", type(error).__name__, " > ".join(places))
