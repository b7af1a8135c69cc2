"""Documents as HTML, for a file, a notebook, a report or the server's page.

Every string from a document passes through ``escape``, and stands only between tags.
"""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from zlib import crc32

from spanwise.doc import Alternative, Doc, Phrase, Span, unfolded
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.options import ReadOptions, WriteOptions
from spanwise.formats.trees.from_spans import Node, nest
from spanwise.views.differences import excerpts, likelihoods

_HUES = 12
_COMMONEST = {"PERSON", "PER", "GPE", "LOC", "PLACE", "ORG", "DATE", "ADDRESS", "EMAIL", "PHONE"}
# A word shows its score only below this, and any span below it gets a dashed line.
_SURE = 0.9
# What a browser would drop, what makes it write backwards, and what UTF-8 cannot hold.
_UNSHOWN = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")
CLOSING = "</main>\n</body>\n</html>\n"


class Palette:
    """Gives each label a colour. Its name decides, unless another label has taken that one.

    Once all are taken they are given out again, muted. The commonest labels get bright ones.
    """

    def __init__(self, labels: Iterable[str] = ()) -> None:
        self._hues: dict[str, int] = {}
        self._is_muted: dict[str, bool] = {}
        for label in sorted(labels, key=lambda label: label not in _COMMONEST):
            self.style(label)

    def style(self, label: str | None) -> str:
        if label is None:
            return "sw-plain"
        if label not in self._hues:
            hue = crc32(ascii(label).encode()) % _HUES
            taken = list(self._hues.values())[len(self._hues) // _HUES * _HUES :]
            while hue in taken:
                hue = (hue + 5) % _HUES
            self._is_muted[label], self._hues[label] = len(self._hues) // _HUES % 2 == 1, hue
        return f"sw-hue{self._hues[label]}" + " sw-muted" * self._is_muted[label]


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    raise DataError(
        "html is written for people, and cannot be read back; give the data in another format",
        Source(lines[0].source.path) if lines else None,
    )


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    palette = Palette()
    yield opening("Spanwise")
    for doc in docs:
        yield render(doc, palette) + "\n"
    yield CLOSING


def opening(title: str, more_style: str = "") -> str:
    """The start of a file that may run no script and fetch nothing."""
    return (
        '<!doctype html>\n<html class="sw-page">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{escape(title)}</title>\n<style>\n{stylesheet()}{more_style}</style>\n"
        "</head>\n<body>\n<main>\n"
    )


def stylesheet() -> str:
    return files("spanwise.views").joinpath("html.css").read_text("utf-8")


def for_notebook(doc: Doc) -> str:
    return f"<style>{stylesheet()}</style>{render(doc, Palette())}"


def escape(text: str) -> str:
    """Markup becomes text, and a control character or lone surrogate is spelt out."""
    return html.escape(_UNSHOWN.sub(lambda match: ascii(match[0])[1:-1], text))


def render(doc: Doc, palette: Palette) -> str:
    """The text with its spans, then the intent, alternatives, phrase trees and meta."""
    parts = [line(doc.text, doc.spans, palette)]
    if doc.intent is not None:
        intent = f"<bdi><b>{escape(doc.intent)}</b></bdi>{_score(doc.intent_score)}"
        parts.append(_row("Intent", f'<div class="sw-intent">{intent}</div>'))
    if doc.alternatives:
        items = "".join(
            f'<li><span class="sw-share">{likelihood}</span>{_changes(doc, other, palette)}</li>'
            for other, likelihood in zip(doc.alternatives, likelihoods(doc), strict=True)
        )
        parts.append(_row("Alternatives", f'<ol class="sw-alternatives">{items}</ol>'))
    if doc.phrases:
        forest, _ = nest(doc.phrases, doc.spans, doc.source)
        trees = _branches(doc.text, forest, (0, len(doc.text)), palette)
        parts.append(_row("Phrases", f'<div class="sw-trees">{trees}</div>'))
    if doc.meta:
        pairs = "; ".join(f"{key}: {value}" for key, value in doc.meta.items())
        parts.append(_row("Meta", f"<div>{escape(pairs)}</div>"))
    return f'<div class="sw-doc">{"".join(parts)}</div>'


def line(
    text: str,
    spans: list[Span],
    palette: Palette,
    *,
    stretch: tuple[int, int] | None = None,
    scores: bool = True,
) -> str:
    """A stretch of a text, or all of it. Spans that cross another are drawn again below."""
    forest, crossing = nest([], unfolded(Doc(text, spans)).spans)
    start, end = stretch or (0, len(text))
    inner = _inline(text, forest, (start, end), palette, scores)
    lines = ["…" * (start > 0) + inner + "…" * (end < len(text))]
    if crossing:
        extra = (_span(text, Node(span), palette, scores) for span in crossing)
        lines.append(f'<span class="sw-heading">Overlapping</span> {" ".join(extra)}')
    return "".join(f'<div class="sw-line" dir="auto">{each}</div>' for each in lines)


def _row(heading: str, content: str) -> str:
    return f'<div class="sw-row"><div class="sw-heading">{heading}</div>{content}</div>'


def _score(score: float | None) -> str:
    return "" if score is None else f' <span class="sw-score">{score:.2f}</span>'


def _changes(doc: Doc, other: Alternative, palette: Palette) -> str:
    lines = "".join(
        line(doc.text, spans, palette, stretch=(start, end), scores=False)
        for start, end, spans in excerpts(doc, other)
    )
    return f"<div>{lines}</div>" if lines else '<div class="sw-heading">As above</div>'


def _label(label: str | None, score: float | None) -> str:
    name = "" if label is None else f"<bdi>{escape(label)}</bdi>"
    content = name + _score(score)
    return f'<small class="sw-label"> {content}</small>' if content else ""


def _inline(
    text: str, nodes: list[Node], stretch: tuple[int, int], palette: Palette, scores: bool
) -> str:
    parts, done = [], stretch[0]
    for node in nodes:
        parts += [escape(text[done : node.item.start]), _span(text, node, palette, scores)]
        done = node.item.end
    return "".join(parts) + escape(text[done : stretch[1]])


def _span(text: str, node: Node, palette: Palette, scores: bool) -> str:
    span = node.item
    is_word = isinstance(span, Span) and span.is_word
    is_doubtful = scores and span.score is not None and span.score < _SURE
    score = span.score if is_doubtful or (scores and not is_word) else None
    tag, kind = ("span", "sw-word") if is_word else ("mark", "sw-entity")
    styles = f"{kind} {palette.style(span.label)}{' sw-doubtful' * is_doubtful}"
    tip = "" if span.score is None else f", probability {span.score:.3f}"
    inner = _inline(text, node.children, (span.start, span.end), palette, scores)
    return (
        f'<{tag} class="{styles}" title="{span.start:d} to {span.end:d}{tip}">'
        f'<span class="sw-text">{inner}</span>{_label(span.label, score)}</{tag}>'
    )


def _branches(text: str, nodes: list[Node], stretch: tuple[int, int], palette: Palette) -> str:
    parts, done = [], stretch[0]
    for node in nodes:
        item = node.item
        parts.append(_bare(text[done : item.start]))
        if isinstance(item, Phrase):
            below = _branches(text, node.children, (item.start, item.end), palette)
            parts.append(
                f'<div class="sw-phrase {palette.style(item.label)}">'
                f'{_label(item.label, item.score)}<div class="sw-trees">{below}</div></div>'
            )
        else:
            parts.append(f'<div class="sw-leaf">{_span(text, node, palette, False)}</div>')
        done = item.end
    return "".join(parts) + _bare(text[done : stretch[1]])


def _bare(text: str) -> str:
    return f'<div class="sw-leaf">{escape(text.strip())}</div>' if text.strip() else ""
