"""Tagging with a model of personal data gives what redaction would hide, checked forms included."""

from spanwise.doc import Doc, Span, in_order
from spanwise.redaction.defaults import hidden_unasked
from spanwise.redaction.edits import Piece
from spanwise.redaction.finder import Finder, Settings
from spanwise.redaction.layering import beside
from spanwise.redaction.stand_ins import UNLABELLED
from spanwise.redaction.stretches import Stretch, merged, outside
from spanwise.tagging.model import Model
from spanwise.tagging.spans import number_tokens
from spanwise.tagging.tagger import Options


def with_findings(model: Model, docs: list[Doc], options: Options) -> list[Doc]:
    """Put the findings in place of the spans of the best analysis that have their labels.

    Spans that a dictionary or ``keep`` forced stay. So do places, organisations and other entities
    that are hidden only on request, where no finding overlaps them.
    """
    finder = Finder(model, None, Settings(dictionary=options.dictionary, any_script=True))
    replaced, has_rules = hidden_unasked(model), bool(options.dictionary or options.keep)
    for doc, [found] in zip(docs, finder([[Piece(doc.text)] for doc in docs]), strict=True):
        text = doc.text
        forced = [span for span in doc.spans if has_rules and span.score == 1]
        fixed = merged(map(_as_stretch, forced))
        found = [
            each for each in beside(found, fixed, text) if each.probability >= options.threshold
        ]
        others = [span for span in doc.spans if span.label not in replaced and span not in forced]
        clear = set(outside(map(_as_stretch, others), found, text))
        new = [
            Span(start, end, label or UNLABELLED, text[start:end], probability)
            for start, end, label, probability, _ in found
        ]
        if doc.tokens is not None:
            number_tokens(new, doc.tokens)
        doc.spans = in_order([*forced, *new, *(s for s in others if _as_stretch(s) in clear)])
    return docs


def _as_stretch(span: Span) -> Stretch:
    return Stretch.certain(span.start, span.end, span.label)
