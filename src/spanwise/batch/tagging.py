"""The loop of ``tag``: find the spans of blocks of documents, by a model or by rules alone."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

import spanwise
from spanwise.batch.run import Run
from spanwise.batch.workers import Job, Task
from spanwise.doc import Doc, Span, outermost
from spanwise.errors import ConfigError
from spanwise.formats.span_tables.layout import Block, SpanRows
from spanwise.rules.dictionary import Dictionary
from spanwise.rules.matches import Matcher
from spanwise.rules.unit_cuts import CHARACTERS, in_characters

Tokenized = tuple[str, list[tuple[int, int]] | None]


@dataclass
class Tagging:
    """A job for the workers. ``loading`` are options of ``load``, and ``calling`` of ``pipe``.

    With ``labels``, only spans that have one of them are kept.
    """

    model: str | None
    dictionary: Dictionary | None = None
    labels: Sequence[str] | None = None
    loading: dict[str, Any] = field(default_factory=dict)
    calling: dict[str, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_model"}

    def check(self) -> None:
        """Load the model and try the options, before any output is begun."""
        self([])
        rules = self.dictionary._rules if self.dictionary else []
        known = {*(self._model.labels if self._model else ()), *(r.label for r in rules if r.label)}
        if unknown := [label for label in self.labels or () if label not in known]:
            choices = ", ".join(sorted(known))
            raise ConfigError(
                f"No span can be {unknown[0]!r:.40}. Give --labels some of {choices}."
            )

    def rows(self, texts: list[Tokenized]) -> SpanRows:
        """For a table. Columns cost far less than documents to send, and to keep for resuming."""
        return SpanRows.of(Block(self(texts), {}))

    def __call__(self, texts: list[Tokenized]) -> list[Doc]:
        if self._model is None:
            docs = self._by_rules(texts)
        else:
            given = (text if tokens is None else Doc(text, tokens=tokens) for text, tokens in texts)
            docs = list(self._model.pipe(given, dictionary=self.dictionary, **self.calling))
        if self.labels is not None:
            for doc in docs:
                doc.spans = self._kept(doc.spans, self.labels)
                for other in doc.alternatives:
                    other.spans = self._kept(other.spans, self.labels)
        return docs

    @cached_property
    def _model(self) -> "spanwise.Model | None":
        return None if self.model is None else spanwise.load(self.model, **self.loading)

    @staticmethod
    def _kept(spans: list[Span], labels: Sequence[str]) -> list[Span]:
        """An entity that goes leaves those of its words that have a wanted part of speech."""
        inner = (
            each for span in spans for each in ([span] if span.label in labels else span.words)
        )
        return [span for span in inner if span.label in labels]

    def _by_rules(self, tokenized: list[Tokenized]) -> list[Doc]:
        """Every match that is forced or favoured. Of those that overlap, the outermost stands."""
        texts, docs = [text for text, _ in tokenized], [Doc(t, tokens=own) for t, own in tokenized]
        if not (texts and self.dictionary):
            return docs
        matcher, characters = Matcher(self.dictionary), CHARACTERS.join(texts, [None] * len(texts))
        rows = np.column_stack(matcher.standing(characters, texts))
        for number, start, end, index in in_characters(characters, rows):
            if (rule := matcher.rules[index]).weight > 0:
                text = texts[number][start:end]
                docs[number].spans.append(Span(start, end, rule.label, text, 1.0, rule.is_word))
        return [replace(doc, spans=outermost(doc.spans)[0]) for doc in docs]


def tagged(run: Run, job: Tagging, blocks: Iterable[Block]) -> Generator[Block, None, None]:
    """The blocks with their documents tagged."""
    for block, docs in _results(run, job, blocks):
        for given, doc in zip(block.docs, docs, strict=True):
            if not isinstance(given, str):
                doc.meta, doc.source = given.meta, given.source
        yield Block(docs, block.others)


def tabled(run: Run, job: Tagging, blocks: Iterable[Block]) -> Generator[SpanRows, None, None]:
    """The spans of the blocks, for a table."""
    for block, rows in _results(run, job.rows, blocks):
        yield rows._replace(others=block.others)


def _results(run: Run, job: Job, blocks: Iterable[Block]) -> Iterator[tuple[Block, Any]]:
    def task(block: Block) -> Task:
        texts = [(d, None) if isinstance(d, str) else (d.text, d.tokens) for d in block.docs]
        return Task(texts, block, run.inputs.is_drained())

    with closing(run.results(job, map(task, blocks))) as results:
        for block, result in results:
            yield block, result
            run.advance(len(block.docs))
    run.inputs.finish()
