"""DeepL's routes for documents: upload one, ask how it is getting on, fetch it. To cancel is ours."""

import asyncio
import secrets
from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from heedful.core.languages import base_language, check_code, standard_code
from heedful.core.results import TranslationWarning
from heedful.server.deepl.asking import Asking
from heedful.server.files import attachment, check_own_format, labels_for
from heedful.server.parameters import File, FormatName, Parameters, in_body, in_query, read, service_of
from heedful.server.parcels import Parcel
from heedful.server.replies import json_reply
from heedful.server.service import Order
from heedful.server.settings import Refusal

FIRST_WAIT = 1  # second. DeepL's client asks at once and then sleeps for five, in which a short file is long done

router = APIRouter()


class Upload(Asking):
    file: File
    filename: str = Field("", description="In place of the file's own name.")
    output_format: str | None = Field(None, max_length=20, description="An extension. Default: the file's own.")
    format: FormatName | None = Field(None, description="Default: by the extension.")


class Handle(BaseModel):
    document_id: str
    document_key: str


@router.post("/v2/document", openapi_extra=in_body(Upload, "multipart/form-data"))
async def upload_document(request: Request) -> Handle:
    service, asked = service_of(request), await read(request, Upload)
    target = standard_code(check_code(asked.target_lang))
    labels = labels_for(asked.filename or asked.file.name, target, asked.format, asked.output_format)
    if not asked.output_format:
        check_own_format(labels)
    order = Order(
        source=asked.source and standard_code(check_code(asked.source)),  # a file may be given its language's code
        target=target,
        kind=labels.kind,
        converted_to=labels.converted_to,
        glossary=await asked.terms(service),
    )
    parcel = Parcel(labels.output_name, asked.owner, asked.file.content, key=secrets.token_hex(32).upper())
    request.app.state.documents.begin(parcel, labels.name, order)
    return Handle(document_id=parcel.id, document_key=parcel.key)


class Claim(Parameters):
    document_key: str


async def _claimed(request: Request, document_id: str) -> Parcel:
    asked = await read(request, Claim)
    return service_of(request).parcels.find(document_id, asked.document_key, asked.owner)


class Status(BaseModel):
    document_id: str
    status: Literal["queued", "translating", "done", "error"]
    seconds_remaining: int | None = None
    billed_characters: int | None = None
    error_message: str | None = None
    progress: float = Field(description="The share of the text that is translated, from 0 to 1.")
    filename: str = Field(description="Of the translation.")
    detected_source_language: str | None = None
    warnings: list[TranslationWarning] = Field(description="Empty until it is done.")


@router.get("/v2/document/{document_id}", include_in_schema=False)
@router.post("/v2/document/{document_id}", response_model=Status, openapi_extra=in_body(Claim))
async def document_status(request: Request, document_id: str) -> Response:
    parcel = await _claimed(request, document_id)
    if parcel.task and not parcel.is_asked_about:
        parcel.is_asked_about = True
        await asyncio.wait([parcel.task], timeout=FIRST_WAIT)
    status = {"document_id": parcel.id, "filename": parcel.name, "warnings": parcel.warnings} | _state(parcel)
    return await service_of(request).aside(len(parcel.warnings), partial(json_reply, status))


def _state(parcel: Parcel) -> dict[str, Any]:
    progress = parcel.progress
    if parcel.error:
        return {"status": "error", "progress": 0, "error_message": parcel.error, "message": parcel.error}
    if parcel.has_ended:
        language = {"detected_source_language": base_language(parcel.source).upper()}
        return {"status": "done", "progress": 1, "billed_characters": progress.characters} | language
    if progress.began is None:
        return {"status": "queued", "progress": 0}
    estimate = {} if (left := progress.seconds_left) is None else {"seconds_remaining": left}
    return {"status": "translating", "progress": round(progress.share, 4)} | estimate


@router.get("/v2/document/{document_id}/result", include_in_schema=False)
@router.post("/v2/document/{document_id}/result", response_class=Response, openapi_extra=in_body(Claim))
async def document_result(request: Request, document_id: str) -> Response:
    """503 until it is done. It can be fetched again until it expires."""
    parcel = await _claimed(request, document_id)
    if parcel.error:
        raise Refusal(400, parcel.error)
    if not parcel.has_ended:
        raise Refusal(503, "The document is not translated yet. Ask for its status")
    return attachment(parcel)


@router.delete("/v2/document/{document_id}", status_code=204, openapi_extra=in_query(Claim))
async def delete_document(request: Request, document_id: str) -> None:
    """Stops the work, and forgets the file."""
    service_of(request).parcels.drop(await _claimed(request, document_id))
