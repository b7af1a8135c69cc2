"""The routes."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json

from spanwise import Dictionary, Doc, Model, SpanwiseError, __version__
from spanwise.formats import to_record
from spanwise.integrations.server import page
from spanwise.integrations.server.batching import Batcher, Options, QueueFullError
from spanwise.integrations.server.gate import Gate, lingering
from spanwise.integrations.server.limits import Limits
from spanwise.integrations.server.monitor import Monitor
from spanwise.integrations.server.schema import Refusal, TagAnswer, TagRequest

_SCHEMAS = "#/components/schemas/"
# The answer to more characters than this is written on a thread, while other requests go on.
_INLINE_CHARACTERS = 2000


def create_app(
    model: Model, name: str, limits: Limits, token: str | None, dictionary: Dictionary | None
) -> FastAPI:
    """``dictionary`` serves the requests that bring none."""
    monitor = Monitor()
    batcher = Batcher(model, limits.queue, monitor.batches.observe)
    monitor.watch_queue(lambda: batcher.waiting)
    gate = Gate(batcher, limits, token)
    app = FastAPIOffline(title="Spanwise", version=__version__, redoc_url=None)
    app.add_middleware(monitor.middleware)
    app.add_middleware(lingering)
    app.add_exception_handler(SpanwiseError, _unprocessable)
    app.add_exception_handler(QueueFullError, _unavailable)

    @app.post("/tag", response_model=TagAnswer, responses=_refusals(limits))
    async def tag(request: Request) -> Response:
        """Find the spans in some texts."""
        body = await gate.admit(request, TagRequest)
        chosen = dictionary if body.dictionary is None else body.compile_dictionary()
        docs = await batcher.tag(body.texts, Options(chosen, body.top_k, body.threshold))
        if body.characters * (body.top_k or 1) <= _INLINE_CHARACTERS:
            return _answer(docs)
        return await run_in_threadpool(_answer, docs)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, however long the queue is. Needs no token."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def metrics(request: Request) -> Response:
        """Metrics in Prometheus's text format."""
        gate.authorise(request)
        return Response(generate_latest(monitor.registry), media_type=CONTENT_TYPE_LATEST)

    app.include_router(page.routes(name, model.labels, gate, batcher, dictionary))
    _describe_what_the_gate_reads(app.openapi(), has_token=token is not None)
    return app


def _answer(docs: list[Doc]) -> Response:
    records = b",".join(to_json(to_record(doc)) for doc in docs)
    return Response(b'{"docs":[%b]}' % records, media_type="application/json")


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


def _describe_what_the_gate_reads(document: dict[str, Any], *, has_token: bool) -> None:
    """FastAPI would read a whole body before any check, so it is not told of body or token."""
    schema = TagRequest.model_json_schema(ref_template=_SCHEMAS + "{model}")
    components, paths = document["components"], document["paths"]
    components["schemas"] |= schema.pop("$defs") | {"TagRequest": schema}
    content = {"application/json": {"schema": {"$ref": _SCHEMAS + "TagRequest"}}}
    paths["/tag"]["post"]["requestBody"] = {"required": True, "content": content}
    if has_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for operation in (paths["/tag"]["post"], paths["/metrics"]["get"]):
            operation["security"] = [{"token": []}]
