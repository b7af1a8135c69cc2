"""A spaCy component and a tokenizer, which spaCy finds by their entry points.

spaCy imports this module for every pipeline that it makes, so the runtime is imported on demand.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import tee
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc as SpacyDoc
from spacy.tokens import Span as SpacySpan
from spacy.tokens import SpanGroup
from spacy.training import Example
from spacy.util import DummyTokenizer, filter_spans, registry
from spacy.vocab import Vocab

from spanwise.doc import Doc, Phrase, Span
from spanwise.errors import ConfigError, DataWarning, SpanwiseError
from spanwise.integrations.stored_model import StoredModel


@Language.factory(
    "spanwise",
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    spans_key: str = "spanwise",
    overwrite_ents: bool = False,
    threshold: float = 0.0,
    dictionary: str | None = None,
    ignore_case: bool = False,
    threads: int | None = None,
    device: str | None = None,
    revision: str | None = None,
    patterns: str | None = None,
) -> "Component":
    """Make the component for ``nlp.add_pipe("spanwise", config={"model": ...})``."""
    stored = StoredModel(
        model, dictionary, ignore_case, threads, device, revision, patterns=patterns
    )
    # spacy.load hands over the saved meta data first, and asks for labels before `from_disk`.
    is_saved = name in nlp._meta.get("pipeline", ()) and nlp.path is None
    return Component(
        stored, key=spans_key, overwrite=overwrite_ents, threshold=threshold, is_saved=is_saved
    )


@registry.tokenizers("spanwise.Tokenizer.v1")
def make_tokenizer(
    model: str,
    tags: bool = True,
    dictionary: str | None = None,
    ignore_case: bool = False,
    threads: int | None = None,
    device: str | None = None,
    revision: str | None = None,
    patterns: str | None = None,
) -> Callable[[Language], "Tokenizer"]:
    """Make the tokenizer that a pipeline's ``[nlp.tokenizer]`` section names."""
    stored = StoredModel(
        model, dictionary, ignore_case, threads, device, revision, patterns=patterns
    )
    return lambda nlp: Tokenizer(nlp.vocab, stored, tags=tags)


class _WithModel:
    """A saved pipeline holds its own copy of the model and the dictionary."""

    _model: StoredModel

    def to_disk(self, path: str | Path, **_: Any) -> None:
        self._model.save(Path(path))

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        self._model = self._model.at(Path(path))
        return self


class Component(_WithModel):
    """Sets ``doc.ents``, and a span group whose ``attrs["scores"]`` are the probabilities.

    The group holds all spans. ``doc.ents`` cannot overlap, so it has a nested model's longest.
    """

    def __init__(
        self, model: StoredModel, *, key: str, overwrite: bool, threshold: float, is_saved: bool
    ) -> None:
        self._model = model
        self._key = key
        self._overwrite = overwrite
        self._threshold = threshold
        self._is_saved = is_saved

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's labels. There are none while its files are not in place."""
        if self._model.is_loaded or not self._is_saved:
            with suppress(SpanwiseError, OSError):  # tagging reports these
                return tuple(self._model.labels)
        return ()

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """Give ``nlp.evaluate`` the same scores as spaCy's own ``ner`` and ``spancat`` do."""
        examples, key = list(examples), self._key
        scores = get_ner_prf(examples)
        if any(key in example.reference.spans for example in examples):
            scores |= Scorer.score_spans(
                examples,
                f"spans_{key}",
                getter=lambda doc, _: doc.spans.get(key, []),
                has_annotation=lambda doc: key in doc.spans,
                allow_overlap=True,
            )
        return scores

    def __call__(self, doc: SpacyDoc) -> SpacyDoc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[SpacyDoc], *, batch_size: int = 256) -> Iterator[SpacyDoc]:
        """Annotate documents in place, lazily and in order."""
        ahead, behind = tee(docs)
        texts = (doc.text for doc in ahead)
        tagged = self._model.pipe(texts, threshold=self._threshold, read_ahead=batch_size)
        for found, doc in zip(tagged, behind, strict=True):
            self._annotate(doc, found)
            yield doc

    def _annotate(self, doc: SpacyDoc, found: Doc) -> None:
        doc.spans[self._key] = group = _group(doc, found.spans)
        if found.intent is not None:
            group.attrs.update(intent=found.intent, intent_score=found.intent_score)
        if found.phrases:
            doc.spans[f"{self._key}_phrases"] = _group(doc, found.phrases)
        likeliest_first = sorted(found.entities, key=lambda span: -(span.score or 0.0))
        new = filter_spans(_on_tokens(doc, span) for span in likeliest_first)
        winners, others = (new, doc.ents) if self._overwrite else (doc.ents, new)
        taken = {index for span in winners for index in range(span.start, span.end)}
        free = (span for span in others if taken.isdisjoint(range(span.start, span.end)))
        doc.ents = [*winners, *free]


def _group(doc: SpacyDoc, items: Sequence[Span | Phrase]) -> SpanGroup:
    spans = [_on_tokens(doc, item) for item in items]
    if any(
        (s.start_char, s.end_char) != (i.start, i.end) for s, i in zip(spans, items, strict=True)
    ):
        warnings.warn(
            "A Spanwise span starts or ends inside a spaCy token, and is widened to whole tokens. "
            'The span group has the exact places in attrs["offsets"].',
            DataWarning,
            stacklevel=2,
        )
    offsets = [(item.start, item.end) for item in items]
    return SpanGroup(
        doc, spans=spans, attrs={"scores": [i.score for i in items], "offsets": offsets}
    )


def _on_tokens(doc: SpacyDoc, item: Span | Phrase) -> SpacySpan:
    return doc.char_span(item.start, item.end, item.label or "", alignment_mode="expand")


class Tokenizer(_WithModel, DummyTokenizer):  # type: ignore[misc]
    """Cuts text into a segmenter's words, and with ``tags`` gives them its parts of speech."""

    def __init__(self, vocab: Vocab, model: StoredModel, *, tags: bool) -> None:
        self.vocab = vocab
        self._model = model
        self._tags = tags

    def __call__(self, text: str) -> SpacyDoc:
        from spanwise.text.units import split_units

        found = next(self._model.pipe([text]))
        pieces = [word for span in found.spans for word in span.words or [span]]
        edges = [0, *(edge for piece in pieces for edge in (piece.start, piece.end)), len(text)]
        gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        if any(next(split_units(gap, "characters"), None) for gap in gaps):
            raise ConfigError(
                f"{self._model.name} leaves text outside its spans, so it is no word segmenter. "
                'Give the tokenizer a model that learnt words, such as "zh".'
            )
        # A token owns one space after it. Whatever else the model passed over is a token.
        tokens = [(gaps[0], False)]
        for piece, gap in zip(pieces, gaps[1:], strict=True):
            tokens += [(piece.text, gap.startswith(" ")), (gap.removeprefix(" "), False)]
        words, spaces = [word for word, _ in tokens if word], [s for word, s in tokens if word]
        doc = SpacyDoc(self.vocab, words=words, spaces=spaces)
        labels = {word.start: word.label for word in found.words} if self._tags else {}
        for token in doc:
            if (label := labels.get(token.idx)) is not None:
                token.tag_ = label
                if label in UNIVERSAL_TAGS:
                    token.pos_ = label
        return doc
