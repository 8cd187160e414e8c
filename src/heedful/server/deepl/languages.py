"""DeepL's lists of languages."""

from typing import Any, Literal

from fastapi import APIRouter, Request

from heedful.core.languages import base_language
from heedful.server.languages import name_of
from heedful.server.parameters import Parameters, in_query, read, service_of

# Clients refuse these languages as targets unless a variety is named.
VARIETIES = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}
FEATURES = {
    "translate_text": ["tag_handling", "glossary", "auto_detection"],
    "translate_document": ["glossary", "auto_detection"],
    "glossary": [],
}

router = APIRouter()


def _with_varieties(codes: list[str]) -> list[str]:
    """A client may know a language only by its bare code, as Chinese is ZH to DeepL."""
    named = (each for code in codes for each in [code, *VARIETIES.get(code, [])])
    return list(dict.fromkeys([*named, *_bare(codes)]))


def _bare(codes: list[str]) -> list[str]:
    return list(dict.fromkeys(map(base_language, codes)))


class Side(Parameters):
    type: Literal["source", "target"] = "source"


@router.post("/v2/languages", include_in_schema=False)
@router.get("/v2/languages", openapi_extra=in_query(Side))
async def languages_v2(request: Request) -> list[dict[str, Any]]:
    served, asked = service_of(request).languages, await read(request, Side)
    codes = [*served.sources, *_bare(served.sources)] if asked.type == "source" else _with_varieties(served.targets)
    return [{"language": x.upper(), "name": name_of(x), "supports_formality": False} for x in dict.fromkeys(codes)]


class Resource(Parameters):
    resource: str = "translate_text"


@router.get("/v3/languages", openapi_extra=in_query(Resource))
async def languages_v3(request: Request) -> list[dict[str, Any]]:
    served, asked = service_of(request).languages, await read(request, Resource)
    sources, targets = _bare(served.sources), _bare(served.targets)
    if asked.resource != "glossary":
        sources, targets = [*served.sources, *sources], _with_varieties(served.targets)
    return [
        {
            "lang": code,
            "name": name_of(code),
            "usable_as_source": code in sources,
            "usable_as_target": code in targets,
            "status": "stable",
            "features": {name: {"status": "stable"} for name in FEATURES[asked.resource]},
        }
        for code in dict.fromkeys([*sources, *targets])
        if asked.resource in FEATURES
    ]


@router.get("/v2/glossary-language-pairs")
async def glossary_language_pairs(request: Request) -> dict[str, list[dict[str, str]]]:
    """Every pair that is served."""
    await read(request, Parameters)
    served = service_of(request).languages.targets_of
    pairs = dict.fromkeys((base_language(source), target) for source in served for target in _bare(served[source]))
    return {"supported_languages": [{"source_lang": source, "target_lang": target} for source, target in pairs]}
