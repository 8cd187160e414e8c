"""DeepL's routes for glossaries. Version 2 has one dictionary in each, and version 3 has one for each pair."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, StringConstraints, WithJsonSchema

from heedful.server.entries import parsed_entries
from heedful.server.glossaries import Dictionary, Languages, Listing, languages_of
from heedful.server.parameters import Code, Parameters, in_body, in_query, read, service_of
from heedful.server.settings import Refusal

router = APIRouter()

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1024)]


class Pair(BaseModel):
    source_lang: Code = Field(examples=["en"])
    target_lang: Code = Field(examples=["de"])

    @property
    def languages(self) -> Languages:
        return languages_of(self.source_lang, self.target_lang)


class Entries(Pair):
    entries: str = Field(examples=["dog\tHund"])
    entries_format: Literal["tsv", "csv"] = "tsv"

    def parsed(self) -> Dictionary:
        return Dictionary(self.languages, parsed_entries(self.entries, self.entries_format, self.languages))


Dictionaries = list[Annotated[Entries, WithJsonSchema(Entries.model_json_schema())]]


class OnePair(Pair, Parameters):
    pass


class OneDictionary(Entries, Parameters):
    pass


class NewV2(OneDictionary):
    name: Name


class NewV3(Parameters):
    name: Name
    dictionaries: Dictionaries = Field(min_length=1)


class Changes(Parameters):
    name: Name | None = None
    dictionaries: Dictionaries = Field(default_factory=list)


def _counted(languages: Languages, count: int) -> dict[str, Any]:
    return {"source_lang": languages.source, "target_lang": languages.target, "entry_count": count}


def _as_v3(listing: Listing) -> dict[str, Any]:
    dictionaries = [_counted(*each) for each in listing.counts.items()]
    return {
        "glossary_id": listing.id,
        "name": listing.name,
        "creation_time": listing.made,
        "dictionaries": dictionaries,
    }


def _as_v2(listing: Listing) -> dict[str, Any]:
    fields = _as_v3(listing)
    if len(dictionaries := fields.pop("dictionaries")) != 1:
        raise Refusal(400, f"This glossary has {len(dictionaries)} dictionaries. Use /v3/glossaries")
    return fields | {"ready": True} | dictionaries[0]


async def _listings(request: Request, glossary_id: str | None = None) -> list[Listing]:
    store, asked = service_of(request).glossaries, await read(request, Parameters)
    return await store.run(partial(store.listings, asked.owner, glossary_id))


@router.post("/v2/glossaries", status_code=201, openapi_extra=in_body(NewV2))
async def create_glossary_v2(request: Request) -> dict[str, Any]:
    store, asked = service_of(request).glossaries, await read(request, NewV2)
    return _as_v2(await store.run(lambda: store.create(asked.owner, asked.name, [asked.parsed()])))


@router.post("/v3/glossaries", status_code=201, openapi_extra=in_body(NewV3, "application/json"))
async def create_glossary(request: Request) -> dict[str, Any]:
    store, asked = service_of(request).glossaries, await read(request, NewV3)
    dictionaries = map(Entries.parsed, asked.dictionaries)
    return _as_v3(await store.run(lambda: store.create(asked.owner, asked.name, list(dictionaries))))


@router.get("/v2/glossaries")
async def list_glossaries_v2(request: Request) -> dict[str, Any]:
    """Those that have one dictionary."""
    return {"glossaries": [_as_v2(each) for each in await _listings(request) if len(each.counts) == 1]}


@router.get("/v3/glossaries")
async def list_glossaries(request: Request) -> dict[str, Any]:
    return {"glossaries": list(map(_as_v3, await _listings(request)))}


@router.get("/v2/glossaries/{glossary_id}")
async def glossary_v2(request: Request, glossary_id: str) -> dict[str, Any]:
    return _as_v2(*await _listings(request, glossary_id))


@router.get("/v3/glossaries/{glossary_id}")
async def glossary(request: Request, glossary_id: str) -> dict[str, Any]:
    return _as_v3(*await _listings(request, glossary_id))


@router.get("/v2/glossaries/{glossary_id}/entries", response_class=Response)
async def glossary_entries_v2(request: Request, glossary_id: str) -> Response:
    store, asked = service_of(request).glossaries, await read(request, Parameters)
    only = _as_v2(*await store.run(partial(store.listings, asked.owner, glossary_id)))
    languages = Languages(only["source_lang"], only["target_lang"])
    table = await store.run(partial(store.table, asked.owner, glossary_id, languages))
    return Response(table, media_type="text/tab-separated-values")


@router.get("/v3/glossaries/{glossary_id}/entries", openapi_extra=in_query(OnePair))
async def glossary_entries(request: Request, glossary_id: str) -> dict[str, list[Entries]]:
    store, asked = service_of(request).glossaries, await read(request, OnePair)
    table = await store.run(partial(store.table, asked.owner, glossary_id, asked.languages))
    source, target = asked.languages
    return {"dictionaries": [Entries(source_lang=source, target_lang=target, entries=table)]}


@router.patch("/v3/glossaries/{glossary_id}", openapi_extra=in_body(Changes, "application/json"))
async def change_glossary(request: Request, glossary_id: str) -> dict[str, Any]:
    """Renames it, or adds entries. A term that is there already gets its new translation."""
    store, asked = service_of(request).glossaries, await read(request, Changes)
    dictionaries = map(Entries.parsed, asked.dictionaries)
    return _as_v3(await store.run(lambda: store.merge(asked.owner, glossary_id, asked.name, list(dictionaries))))


@router.put("/v3/glossaries/{glossary_id}/dictionaries", openapi_extra=in_body(OneDictionary))
async def replace_dictionary(request: Request, glossary_id: str) -> dict[str, Any]:
    store, asked = service_of(request).glossaries, await read(request, OneDictionary)
    count = await store.run(lambda: store.replace(asked.owner, glossary_id, asked.parsed()))
    return _counted(asked.languages, count)


@router.delete("/v3/glossaries/{glossary_id}/dictionaries", status_code=204, openapi_extra=in_query(OnePair))
async def delete_dictionary(request: Request, glossary_id: str) -> None:
    store, asked = service_of(request).glossaries, await read(request, OnePair)
    await store.run(partial(store.delete_dictionary, asked.owner, glossary_id, asked.languages))


@router.delete("/v2/glossaries/{glossary_id}", status_code=204)
@router.delete("/v3/glossaries/{glossary_id}", status_code=204)
async def delete_glossary(request: Request, glossary_id: str) -> None:
    store, asked = service_of(request).glossaries, await read(request, Parameters)
    await store.run(partial(store.delete, asked.owner, glossary_id))
