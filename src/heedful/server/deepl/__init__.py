"""DeepL's protocol."""

from fastapi import APIRouter
from pydantic import BaseModel

from heedful.server.deepl import documents, glossaries, languages, text
from heedful.server.replies import documented_errors


class Error(BaseModel):
    message: str


router = APIRouter(tags=["DeepL"], responses=documented_errors(Error))
for part in (text, documents, glossaries, languages):
    router.include_router(part.router)
