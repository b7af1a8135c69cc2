"""Show a tagged document in the terminal: coloured spans, intent, alternatives and trees."""

from zlib import crc32

from rich.console import Group, RenderableType
from rich.text import Text
from rich.tree import Tree

from spanwise.doc import Doc, Phrase, Span, is_plain_word, unfolded
from spanwise.formats.trees.from_spans import Node, nest
from spanwise.views.differences import excerpts, likelihoods
from spanwise.views.safety import inert

_HUES = ("cyan", "green", "magenta", "yellow", "blue", "red")
_COLOURS = (*_HUES, *(f"bright_{hue}" for hue in _HUES))
# A word is only marked with its score when the model has real doubt of it.
_SURE = 0.9


def render(doc: Doc) -> RenderableType:
    """Draw a document. Brackets and labels carry the meaning, so it reads without colour too."""
    parts: list[RenderableType] = [_line(doc.text, unfolded(doc).spans, (0, len(doc.text)))]
    if doc.intent is not None:
        intent = (inert(doc.intent), "bold")
        parts.append(Text.assemble(("  intent ", "dim"), intent, _score(doc.intent_score)))
    for rank, (other, likelihood) in enumerate(
        zip(doc.alternatives, likelihoods(doc), strict=True), 1
    ):
        lines = [
            _line(doc.text, spans, (start, end), scores=False)
            for start, end, spans in excerpts(doc, other)
        ]
        changes = Text(" ").join(lines) if lines else Text("as above", "dim")
        parts.append(Text.assemble((f"  {rank}. {likelihood}  ", "dim"), changes))
    if doc.phrases:
        forest, _ = nest(doc.phrases, doc.spans, doc.source)
        parts += [_tree(node, doc.text) for node in forest if isinstance(node.item, Phrase)]
    return Group(*parts)


def _colour(label: str | None) -> str:
    """A label keeps its colour from one document and one run to the next."""
    return "" if label is None else _COLOURS[crc32(ascii(label).encode()) % len(_COLOURS)]


def _score(score: float | None) -> tuple[str, str]:
    return "" if score is None else f" {score:.2f}", "dim"


def _line(text: str, spans: list[Span], stretch: tuple[int, int], *, scores: bool = True) -> Text:
    """Draw a stretch of a text. Spans that cross another follow on a second line."""
    line, (forest, crossing) = Text("…" * (stretch[0] > 0)), nest([], spans)
    _append(line, text, forest, stretch, scores)
    line.append("…" * (stretch[1] < len(text)))
    for index, span in enumerate(crossing):
        line.append(" " if index else "\n  overlapping ", "dim")
        _append(line, text, [Node(span)], (span.start, span.end), scores)
    return line


def _append(
    line: Text, text: str, nodes: list[Node], stretch: tuple[int, int], scores: bool
) -> None:
    done, after_word = stretch[0], False
    for index, node in enumerate(nodes):
        span = node.item
        is_word = isinstance(span, Span) and is_plain_word(span)
        gap = inert(text[done : span.start])
        line.append(gap or (" " if index and (is_word or after_word) else ""))
        if is_word:
            _append_word(line, span, scores)
        else:
            _append_entity(line, text, node, scores)
        done, after_word = span.end, is_word
    line.append(inert(text[done : stretch[1]]))


def _append_word(line: Text, word: Span | Phrase, scores: bool) -> None:
    line.append(inert(word.text))
    if word.label is not None:
        line.append("/" + inert(word.label), _colour(word.label))
    if scores and word.score is not None and word.score < _SURE:
        line.append(f"({word.score:.2f})", "dim")


def _append_entity(line: Text, text: str, node: Node, scores: bool) -> None:
    span, colour = node.item, _colour(node.item.label)
    inner = Text(style=f"bold {colour}")
    _append(inner, text, node.children, (span.start, span.end), scores)
    line.append("[", colour).append_text(inner).append(f" {inert(span.label or '')}", colour)
    line.append(*_score(span.score if scores else None)).append("]", colour)


def _tree(node: Node, text: str) -> Tree:
    item = node.item
    label = Text.assemble((inert(item.label or ""), f"bold {_colour(item.label)}"))
    if not node.children:
        label.append(" " * bool(item.label) + inert(item.text))
    tree = Tree(label.append(*_score(item.score)), guide_style="dim")
    done = item.start
    for child in node.children:
        _add_bare(tree, text[done : child.item.start])
        tree.children.append(_tree(child, text))
        done = child.item.end
    if node.children:
        _add_bare(tree, text[done : item.end])
    return tree


def _add_bare(tree: Tree, text: str) -> None:
    if text.strip():
        tree.add(Text(inert(text.strip())))
