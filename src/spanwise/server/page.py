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
from spanwise.server.admission import Admission
from spanwise.server.batching import Options, Redaction
from spanwise.server.dictionaries import (
    compile_patterns,
    together,
    typed_entries,
    typed_patterns,
)
from spanwise.server.limits import PAGE_CHARACTERS, Limits
from spanwise.server.schema import Strict, check_work
from spanwise.views import html

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
}


class View(Strict):
    """What the page's form holds. ``threshold`` and ``numbered`` go with ``redact``."""

    text: str
    dictionary: str = ""
    patterns: str = ""
    top_k: int | None = Field(None, ge=1)
    redact: bool = False
    threshold: float | None = Field(None, gt=0, le=1)
    numbered: bool = False

    @model_validator(mode="after")
    def _within_limits(self, info: ValidationInfo) -> Self:
        assert isinstance(info.context, Limits)
        boxes = {
            "text": self.text,
            "dictionary": self.dictionary,
            "list of patterns": self.patterns,
        }
        for name, value in boxes.items():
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
        return Dictionary(typed_entries(self.dictionary))

    def compile_patterns(self) -> Dictionary:
        return compile_patterns(typed_patterns(self.patterns), len(self.text))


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
        entries, patterns = (
            body.compile_dictionary(),
            await run_in_threadpool(body.compile_patterns),
        )
        if body.redact:
            summary, markup = await redact(request, body, together(dictionary, entries, patterns))
        else:
            summary, markup = await tag(request, body, together(entries or dictionary, patterns))
            if entries and dictionary:
                summary += " Your entries replace the server's dictionary."
        return JSONResponse(about | {"summary": summary, "markup": markup}, headers=_HEADERS)

    async def tag(request: Request, body: View, chosen: Dictionary | None) -> tuple[str, str]:
        top_k, texts = body.alternatives(limits), [Doc(body.text)]
        [doc] = await admission.tag(request, texts, Options(chosen, top_k))
        without = None if chosen is None else (await admission.tag(request, texts, Options()))[0]
        summary, markup = await run_in_threadpool(_result, doc, without, html.Palette(labels))
        if top_k != body.top_k:
            summary += f" The server limits the alternatives to {top_k}."
        return summary, markup

    async def redact(request: Request, body: View, chosen: Dictionary | None) -> tuple[str, str]:
        how = Redaction(threshold=body.threshold, numbered=body.numbered)
        [doc] = await admission.tag(request, [Doc(body.text)], Options(chosen, redaction=how))
        return _redacted(doc, html.Palette(labels))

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


def _redacted(doc: Doc, palette: html.Palette) -> tuple[str, str]:
    """As ``_result``. What is copied from the markup is just the new text."""
    parts: list[str] = []
    done = 0
    for span in doc.spans:
        mark = f'<mark class="{palette.style(span.label)}" title="Probability {span.score:.3g}">'
        parts += html.escape(doc.text[done : span.start]), mark, html.escape(span.text), "</mark>"
        done = span.end
    markup = f'<p id="redacted" dir="auto">{"".join(parts)}{html.escape(doc.text[done:])}</p>'
    count = len(doc.spans)
    return f"{count or 'No'} {'stretch is' if count < 2 else 'stretches are'} hidden.", markup


def _found(doc: Doc) -> set[tuple[int, int, str | None]]:
    return {(span.start, span.end, span.label) for span in unfolded(doc).spans}
