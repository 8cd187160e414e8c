"""All the routes, and those that are ours alone."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from heedful.core.errors import HeedfulError
from heedful.server import deepl, libretranslate, page
from heedful.server.documents import Documents
from heedful.server.guard import Guard
from heedful.server.parameters import Code, Parameters, in_body, read, service_of, unless_auto
from heedful.server.replies import FAILED, documented_errors, error_reply
from heedful.server.service import Service
from heedful.server.settings import Refusal

ABOUT = """LibreTranslate's and DeepL's protocols. Parameters may come as JSON, as a form, or in the query string.
If the server has keys, send one as `api_key`, as `auth_key`, or in the `Authorization` header."""
BUSIEST = ("/translate", "/v2/translate")

router = APIRouter(tags=["Heedful"])


class Inspect(Parameters):
    q: str = Field(max_length=1000, pattern=r"\S", examples=["Good morning."])
    translation: str | None = Field(None, max_length=2000, description="Default: the bare model's.")
    source: Code = Field("auto", examples=["en"])
    target: Code = Field(examples=["de"])
    api_key: str = ""


@router.get("/inspect", include_in_schema=False)
@router.post(
    "/inspect",
    response_class=HTMLResponse,
    responses=documented_errors(libretranslate.Error),
    openapi_extra=in_body(Inspect),
)
async def inspect(request: Request) -> Response:
    """The attention page for one sentence."""
    asked = await read(request, Inspect)
    source = unless_auto(asked.source)
    return HTMLResponse(await service_of(request).attention_page(asked.q, asked.translation, source, asked.target))


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(service_of(request).metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        reply = error_reply(request.scope["path"], error.status_code, error.detail)
        reply.headers.update(error.headers or {})
        return reply
    return error_reply(request.scope["path"], error.status if isinstance(error, Refusal) else 400, f"{error!s:.500}")


async def _failed(request: Request, error: Exception) -> Response:
    return error_reply(request.scope["path"], 500, FAILED)


def _with_shortcuts(app: FastAPI) -> ASGIApp:
    """FastAPI's layers take as long as all the rest of a request, and the busiest routes need none of them."""
    routes = [*libretranslate.router.routes, *deepl.text.router.routes]
    busiest = {x.path: x for x in routes if isinstance(x, APIRoute) and x.path in BUSIEST and x.methods == {"POST"}}

    async def shortcut(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST" or (route := busiest.get(scope["path"])) is None:
            return await app(scope, receive, send)
        scope["app"], scope["route"] = app, route
        request = Request(scope, receive)
        try:
            reply = await route.endpoint(request)
        except (Refusal, HeedfulError) as error:
            reply = await _refused(request, error)
        await reply(scope, receive, send)

    return shortcut


def build_app(service: Service) -> ASGIApp:
    handlers = dict.fromkeys([Refusal, HeedfulError, HTTPException], _refused) | {Exception: _failed}
    app = FastAPIOffline(
        title="Heedful", description=ABOUT, version=version("heedful"), redoc_url=None, exception_handlers=handlers
    )
    app.state.service, app.state.documents = service, Documents(service)
    for each in (libretranslate.router, deepl.router, page.router, router):
        app.include_router(each)
    guarded, origins = Guard(_with_shortcuts(app), service), service.settings.origins
    if not origins:
        return guarded
    return CORSMiddleware(
        guarded, origins, ["GET", "POST", "PUT", "PATCH", "DELETE"], ["*"], expose_headers=["Content-Disposition"]
    )
