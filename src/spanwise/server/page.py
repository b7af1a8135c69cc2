"""The demo page at ``/``. It sends what is typed to ``/view``, and shows the HTML it gets.

So one renderer serves page, reports and notebooks, and no offset is ever counted in UTF-16.
"""

from dataclasses import replace
from importlib.resources import files
from string import Template
from typing import Self

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import Field, ValidationInfo, model_validator

from spanwise import Dictionary, Doc, Model
from spanwise.doc import marks, unfolded
from spanwise.redaction import defaults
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
    """What the page's form holds. The fields after ``redact`` go with it."""

    text: str
    dictionary: str = ""
    patterns: str = ""
    top_k: int | None = Field(None, ge=1)
    redact: bool = False
    threshold: float | None = Field(None, gt=0, le=1)
    numbered: bool = False
    kinds: list[str] | None = Field(None, fail_fast=True)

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

    def redaction(self) -> Redaction:
        how = Redaction(
            threshold=self.threshold, stand_ins="numbered" if self.numbered else "label"
        )
        return how if self.kinds is None else replace(how, labels=tuple(self.kinds), builtin=False)

    def compile_dictionary(self) -> Dictionary:
        return Dictionary(typed_entries(self.dictionary))

    def compile_patterns(self) -> Dictionary:
        return compile_patterns(typed_patterns(self.patterns), len(self.text))


def routes(
    name: str,
    model: Model,
    admission: Admission,
    dictionary: Dictionary | None,
) -> APIRouter:
    router, limits = APIRouter(include_in_schema=False), admission.limits
    labels, kinds = model.labels, defaults.kinds_to_choose(model)
    about = {
        "model": name,
        "labels": ", ".join(labels) or "none",
        "most_alternatives": limits.top_k,
    }
    escaped = {key: html.escape(str(value)) for key, value in about.items()}
    index = Template(_asset("index.html")).substitute(
        escaped,
        alternatives=min(3, limits.top_k),
        redacts="checked" * defaults.is_default(model),
        threshold=defaults.defaults_of(model).threshold,
        kinds="\n".join(map(_checkbox, kinds, kinds.values())),
    )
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
        redacted = None
        if body.redact:
            options = Options(together(dictionary, entries, patterns), redaction=body.redaction())
            [doc] = await admission.tag(request, [Doc(body.text)], options)
            (summary, markup), redacted = _redacted(doc, html.Palette(kinds)), doc.text
        else:
            summary, markup = await tag(request, body, together(entries or dictionary, patterns))
            if entries and dictionary:
                summary += " Your entries replace the server's dictionary."
        shown = {"summary": summary, "markup": markup, "redacted": redacted}
        return JSONResponse({**about, **shown}, headers=_HEADERS)

    async def tag(request: Request, body: View, chosen: Dictionary | None) -> tuple[str, str]:
        top_k, texts = body.alternatives(limits), [Doc(body.text)]
        [doc] = await admission.tag(request, texts, Options(chosen, top_k))
        without = None if chosen is None else (await admission.tag(request, texts, Options()))[0]
        summary, markup = await run_in_threadpool(_result, doc, without, html.Palette(labels))
        if top_k != body.top_k:
            summary += f" The server limits the alternatives to {top_k}."
        return summary, markup

    return router


def _asset(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text("utf-8")


def _checkbox(kind: str, is_hidden: bool) -> str:
    name, checked = html.escape(kind), " checked" * is_hidden
    return f'<label><input type="checkbox" name="kind" value="{name}"{checked}> {name}</label>'


def _result(doc: Doc, without: Doc | None, palette: html.Palette) -> tuple[str, str]:
    """A summary in plain text, and the analysis as HTML."""
    count = len(after := marks(unfolded(doc).spans))
    summary = f"{count or 'No'} span{'s' * (count != 1)}."
    comparison = ""
    if without is not None:
        before = marks(unfolded(without).spans)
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
