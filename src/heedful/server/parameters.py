"""A request's parameters, wherever the client put them: the query string, JSON, a form, or a multipart form."""

import codecs
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
)
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import from_json
from python_multipart import create_form_parser

from heedful.formats.registry import FORMATS, format_named
from heedful.server.service import LARGE, Service
from heedful.server.settings import Refusal
from heedful.text.glossary import Glossary

Model = TypeVar("Model", bound=BaseModel)

SPARE_FIELDS = 100  # beyond one for each text
OWN_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's
Term = Annotated[str, StringConstraints(max_length=200)]
Code = Annotated[
    str, StringConstraints(max_length=35, strip_whitespace=True), AfterValidator(lambda x: OWN_CODES.get(x.lower(), x))
]
Links = Annotated[bool, Field(description="Add `sentences` to the reply, with links between their words.")]
FormatName = Annotated[str, AfterValidator(lambda x: format_named(x).name), WithJsonSchema({"enum": [*FORMATS]})]


class Upload(NamedTuple):
    name: str
    content: bytes


File = Annotated[InstanceOf[Upload], WithJsonSchema({"type": "string", "format": "binary"})]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="ignore")  # clients send many that mean nothing here
    owner: SkipJsonSchema[str]  # the key that was accepted, whatever the caller sends under this name


class Extras(Parameters):
    """Ours, in both protocols."""

    glossary: Annotated[dict[Term, Term], BeforeValidator(lambda x: from_json(x) if isinstance(x, str) else x)] = Field(
        default_factory=dict, max_length=10_000, description="Terms and their translations. In a form, as JSON."
    )

    async def terms(self, service: Service) -> Glossary | None:
        size = sum(map(len, self.glossary))
        return await service.aside(10 * size, partial(Glossary, self.glossary)) if self.glossary else None


def unless_auto(source: str) -> str | None:
    return None if source.lower() == "auto" else source


def service_of(request: Request) -> Service:
    return request.app.state.service


async def read(request: Request, model: type[Model]) -> Model:
    service, body = service_of(request), await request.body()
    size = min(len(body), LARGE)  # this is quick, so it does not wait behind large files
    found = await service.aside(size, lambda: _gather(request, body, service.settings.max_texts + SPARE_FIELDS))
    owner = service.settings.accepted_key(_keys_in(request, found))
    # Clients leave a parameter out by sending null, or nothing, as its value.
    given = {name: x for name, x in found.items() if x is not None and (x != "" or name in ("q", "text"))}
    for name, value in given.items():
        if isinstance(value, list) and len(value) > service.settings.max_texts and name in model.model_fields:
            raise Refusal(400, f"{name} has {len(value):,} entries, and the limit is {service.settings.max_texts:,}")
    try:
        return await service.aside(size, lambda: model.model_validate(given | {"owner": owner}))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        name = str(first["loc"][-1 if first["type"] == "missing" else 0])
        problem = f"missing {name} parameter" if first["type"] == "missing" else f"{name}: {first['msg']:.200}"
        raise Refusal(400, f"Invalid request: {problem}") from None


def key_if_any(request: Request) -> str | None:
    """For a route that needs none."""
    offered = _keys_in(request, request.query_params)
    return service_of(request).settings.accepted_key(offered) if any(offered) else None


def _keys_in(request: Request, found: Mapping[str, Any]) -> list[Any]:
    in_header = request.headers.get("authorization", "").partition(" ")[2].strip()
    return [in_header, found.get("api_key"), found.get("auth_key")]


def _gather(request: Request, body: bytes, most: int) -> dict[str, Any]:
    kind = request.headers.get("content-type", "").lower()
    found = _form(request.scope["query_string"], most)
    if kind.startswith("multipart/form-data"):
        return found | _multipart(request.headers["content-type"], body, most)
    body = body.removeprefix(codecs.BOM_UTF8)
    # curl calls its body a form, whatever it is.
    if body.strip() and ("json" in kind or body.lstrip().startswith(b"{")):
        try:
            fields = from_json(body, allow_inf_nan=False, cache_strings=False)
        except ValueError as error:
            raise Refusal(400, f"Invalid request: the body is not valid JSON in UTF-8: {error}") from None
        if not isinstance(fields, dict):
            raise Refusal(400, "Invalid request: the body must be a JSON object")
        return found | fields
    return found | _form(body, most)


def _too_many(fields: int) -> Refusal:
    limits = f"{fields - SPARE_FIELDS:,} texts and {SPARE_FIELDS} others"
    return Refusal(400, f"Invalid request: more than {fields:,} parameters, and the limit is {limits}. Send fewer")


def _form(encoded: bytes, most: int) -> dict[str, Any]:
    if not encoded:
        return {}
    try:
        return _by_name(parse_qsl(_text(encoded), keep_blank_values=True, errors="strict", max_num_fields=most))
    except UnicodeDecodeError:
        raise Refusal(400, "Invalid request: a parameter is not valid UTF-8") from None
    except ValueError:
        raise _too_many(most) from None


def _multipart(content_type: str, body: bytes, most: int) -> dict[str, Any]:
    fields: list[tuple[str, Any]] = []

    def add(name: bytes | None, value: str | Upload) -> None:
        if len(fields) == most:
            raise _too_many(most)
        fields.append((_text(name or b""), value))

    try:
        parser = create_form_parser(
            {"Content-Type": content_type.encode("latin-1")},
            lambda field: add(field.field_name, _text(field.value or b"")),
            lambda file: add(file.field_name, _upload(file)),
            config={"MAX_MEMORY_FILE_SIZE": len(body) + 1},  # users' text never reaches the disk
        )
        parser.write(body)
        parser.finalize()
    except ValueError:
        raise Refusal(400, "Invalid request: the multipart form is damaged, or a part's headers are too long") from None
    return _by_name(fields)


def _upload(file: Any) -> Upload:
    return Upload((file.file_name or b"").decode(errors="replace"), file.file_object.getvalue())


def _text(encoded: bytes) -> str:
    try:
        return encoded.decode()
    except UnicodeDecodeError:
        raise Refusal(400, "Invalid request: a parameter is not valid UTF-8") from None


def _by_name(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that is repeated, or is written as PHP writes a list's, has a list."""
    values, lists = defaultdict[str, list[Any]](list), set[str]()
    for written, value in fields:
        name, bracket, _ = written.partition("[")
        values[name].append(value)
        lists.update([name] if bracket else [])
    return {name: each if len(each) > 1 or name in lists else each[0] for name, each in values.items()}


def in_body(model: type[BaseModel], *kinds: str) -> dict[str, Any]:
    """For the OpenAPI description, since FastAPI does not see what `read` reads."""
    content = {"schema": model.model_json_schema()}
    kinds = kinds or ("application/json", "application/x-www-form-urlencoded")
    return {"requestBody": {"required": True, "content": dict.fromkeys(kinds, content)}}


def in_query(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return {
        "parameters": [
            {"name": name, "in": "query", "required": name in schema.get("required", []), "schema": each}
            for name, each in schema["properties"].items()
        ]
    }
