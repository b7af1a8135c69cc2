"""The FastAPI application, with its routes ``/tag``, ``/redact``, ``/health`` and ``/metrics``."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json
from starlette.routing import Route

from spanwise import Dictionary, Doc, Model, SpanwiseError, __version__
from spanwise.errors import withholding_values
from spanwise.formats import to_record
from spanwise.server import page
from spanwise.server.admission import Admission, drain_refused_bodies
from spanwise.server.answers import RedactAnswer, Refusal, TagAnswer
from spanwise.server.batching import Batcher, Options, QueueFullError
from spanwise.server.dictionaries import together
from spanwise.server.limits import Limits
from spanwise.server.metrics import Metrics
from spanwise.server.schema import RedactRequest, TagRequest, TextsRequest

_SCHEMAS = "#/components/schemas/"
# The answer to more characters than this is written on a thread, while other requests go on.
_INLINE_CHARACTERS = 2000


def create_app(
    model: Model,
    name: str,
    limits: Limits,
    token: str | None,
    dictionary: Dictionary | None,
    version: str = "",
) -> FastAPI:
    """``name`` and ``version`` are the model's. ``dictionary`` serves requests that bring none."""
    about = {"model": name, "model_version": version, "spanwise_version": __version__}
    metrics = Metrics()
    admission = Admission(Batcher(model, limits.queue, metrics), limits, token)
    app = FastAPIOffline(title="Spanwise", version=__version__, redoc_url=None)
    app.add_middleware(metrics.middleware)
    app.add_middleware(drain_refused_bodies)
    app.add_exception_handler(SpanwiseError, _unprocessable)
    app.add_exception_handler(QueueFullError, _unavailable)

    async def answer(docs: list[Doc], characters: int) -> Response:
        if characters <= _INLINE_CHARACTERS:
            return _answer(docs, about)
        return await run_in_threadpool(_answer, docs, about)

    @app.post("/tag", response_model=TagAnswer, responses=_refusals(limits))
    async def tag(request: Request) -> Response:
        """Find the spans in some texts."""
        body = await admission.admit(request, TagRequest)
        chosen = dictionary if body.dictionary is None else body.compile_dictionary()
        chosen = together(chosen, await _patterns(body))
        texts = [each.to_doc() for each in body.texts]
        docs = await admission.tag(request, texts, Options(chosen, body.top_k, body.threshold))
        return await answer(docs, body.characters * (body.top_k or 1))

    @app.post("/redact", response_model=RedactAnswer, responses=_refusals(limits))
    async def redact(request: Request) -> Response:
        """Hide the personal data in some texts."""
        with withholding_values():
            body = await admission.admit(request, RedactRequest)
            chosen = together(dictionary, body.compile_dictionary(), await _patterns(body))
        texts = [each.to_doc() for each in body.texts]
        docs = await admission.tag(request, texts, Options(chosen, redaction=body.redaction()))
        return await answer(docs, body.characters)

    # FastAPI describes those two routes, but its own handler would add half to a request's time.
    for path, endpoint in ("/tag", tag), ("/redact", redact):
        app.router.routes.insert(0, Route(path, endpoint, methods=["POST"]))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, however long the queue is. Needs no token."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response, name="metrics")
    async def get_metrics(request: Request) -> Response:
        """Metrics in Prometheus's text format."""
        admission.authorise(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    app.include_router(page.routes(name, model, admission, dictionary))
    _describe_body_and_token(app.openapi(), has_token=token is not None)
    return app


async def _patterns(body: TextsRequest) -> Dictionary | None:
    return await run_in_threadpool(body.compile_patterns) if body.patterns else None


def _answer(docs: list[Doc], about: dict[str, str]) -> Response:
    records = b",".join(to_json(to_record(doc)) for doc in docs)
    body = b'{"docs":[%b],%b' % (records, to_json(about).removeprefix(b"{"))
    return Response(body, media_type="application/json")


async def _unprocessable(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 422)


async def _unavailable(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})


def _refusals(limits: Limits) -> dict[int | str, dict[str, Any]]:
    causes = {
        401: "The server has a token, and the request lacks it.",
        413: f"The body is over {limits.body:,} bytes.",
        422: f"The body is malformed, has over {limits.texts:,} texts, or top_k is over "
        f"{limits.top_k}.",
        503: f"{limits.queue:,} requests are waiting already.",
    }
    return {status: {"model": Refusal, "description": cause} for status, cause in causes.items()}


def _describe_body_and_token(document: dict[str, Any], *, has_token: bool) -> None:
    """FastAPI would read a whole body before any check, so it is not told of body or token."""
    components, paths = document["components"], document["paths"]
    bodies: dict[str, type[TextsRequest]] = {"/tag": TagRequest, "/redact": RedactRequest}
    for path, body in bodies.items():
        schema = body.model_json_schema(ref_template=_SCHEMAS + "{model}")
        components["schemas"] |= schema.pop("$defs") | {body.__name__: schema}
        content = {"application/json": {"schema": {"$ref": _SCHEMAS + body.__name__}}}
        paths[path]["post"]["requestBody"] = {"required": True, "content": content}
    if has_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for operation in (*(paths[path]["post"] for path in bodies), paths["/metrics"]["get"]):
            operation["security"] = [{"token": []}]
