"""The demo page at ``/``. It sends what is typed to ``/view``, and shows the HTML it gets.

So one renderer serves page, reports and notebooks, and no offset is ever counted in UTF-16.
"""

from importlib.resources import files
from string import Template
from typing import Self

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import Field, ValidationInfo, model_validator

from spanwise import Dictionary, Doc
from spanwise.doc import unfolded
from spanwise.formats import html
from spanwise.integrations.server.admission import Admission
from spanwise.integrations.server.batching import Options
from spanwise.integrations.server.limits import PAGE_CHARACTERS, Limits
from spanwise.integrations.server.schema import Strict, check_work

_BARS = str.maketrans("|｜", "\t\t")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
}


class View(Strict):
    """``dictionary`` is as in a file, but a bar may stand for the tab, which moves the focus."""

    text: str
    dictionary: str = ""
    top_k: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _within_limits(self, info: ValidationInfo) -> Self:
        assert isinstance(info.context, Limits)
        for name, value in ("text", self.text), ("dictionary", self.dictionary):
            if len(value) > PAGE_CHARACTERS:
                raise ValueError(
                    f"The {name} has {len(value):,} characters, and this page takes up to "
                    f"{PAGE_CHARACTERS:,}. Shorten it, or use the API"
                )
        entries = len(self.dictionary.splitlines())
        check_work(len(self.text), 1, entries, info.context)
        return self

    def alternatives(self, limits: Limits) -> int | None:
        """As many as were asked for, or as the server allows."""
        most = min(limits.top_k, limits.body // max(len(self.text), 1))
        return self.top_k and min(self.top_k, most)

    def compile_dictionary(self) -> Dictionary:
        lines = self.dictionary.split("\n")
        return Dictionary.parse("\n".join(x if "\t" in x else x.translate(_BARS) for x in lines))


def routes(
    name: str,
    labels: list[str],
    admission: Admission,
    dictionary: Dictionary | None,
) -> APIRouter:
    router, limits = APIRouter(include_in_schema=False), admission.limits
    about = {
        "model": name,
        "labels": ", ".join(labels) or "none",
        "most_alternatives": limits.top_k,
    }
    escaped = {key: html.escape(str(value)) for key, value in about.items()}
    index = Template(_asset("index.html")).substitute(escaped, alternatives=min(3, limits.top_k))
    style, script = html.stylesheet() + _asset("page.css"), _asset("page.js")

    @router.get("/")
    async def get_index() -> Response:
        return HTMLResponse(index, headers=_HEADERS)

    @router.get("/page.css")
    async def get_style() -> Response:
        return Response(style, media_type="text/css", headers=_HEADERS)

    @router.get("/page.js")
    async def get_script() -> Response:
        return Response(script, media_type="text/javascript", headers=_HEADERS)

    @router.post("/view")
    async def view(request: Request) -> Response:
        body = await admission.admit(request, View)
        chosen = body.compile_dictionary() if body.dictionary.strip() else dictionary
        top_k, texts = body.alternatives(limits), [Doc(body.text)]
        [doc] = await admission.tag(request, texts, Options(chosen, top_k))
        without = None if chosen is None else (await admission.tag(request, texts, Options()))[0]
        summary, markup = await run_in_threadpool(_result, doc, without, html.Palette(labels))
        if top_k != body.top_k:
            summary += f" The server limits the alternatives to {top_k}."
        return JSONResponse(about | {"summary": summary, "markup": markup}, headers=_HEADERS)

    return router


def _asset(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text("utf-8")


def _result(doc: Doc, without: Doc | None, palette: html.Palette) -> tuple[str, str]:
    """A summary in plain text, and the analysis as HTML."""
    count = len(_found(doc))
    summary = f"{count or 'No'} span{'s' * (count != 1)}."
    comparison = ""
    if without is not None:
        before, after = _found(without), _found(doc)
        if before == after:
            summary += " The dictionary changes none."
        else:
            added, removed = len(after - before), len(before - after)
            summary += f" The dictionary adds {added} and removes {removed}."
            line = html.line(without.text, without.spans, palette)
            comparison = f'<div id="without"><h2>Without the dictionary</h2>{line}</div>'
    return summary, html.render(doc, palette) + comparison


def _found(doc: Doc) -> set[tuple[int, int, str | None]]:
    return {(span.start, span.end, span.label) for span in unfolded(doc).spans}
