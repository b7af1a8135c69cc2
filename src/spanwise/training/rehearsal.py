"""Keep what a finished model knows while it learns from a little new data.

Unmarked entities would be learnt as outside text, and kinds that the data never shows would fade or
be taken for the new ones. So the model's own answers are mixed in, for the new documents and for
the model-written texts of ``rehearsal.json``.
"""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spanwise.doc import Doc, in_order
from spanwise.storage.folder import find_folder
from spanwise.tagging import open_folder
from spanwise.tagging.model import READ_AHEAD, in_blocks
from spanwise.tagging.tagger import Options, Tagger
from spanwise.text.partial import KEY, choices_of, scope_of
from spanwise.training.validation import DevSets

_log = logging.getLogger("spanwise")

_TEXTS = Path(__file__).with_suffix(".json")
_TEXTS_A_DOCUMENT = 2


class RehearsedDoc(Doc):
    """A text with the model's own spans. Its words do not join the vocabulary."""


class Data(NamedTuple):
    """Training documents, how often each comes in an epoch, and the dev sets."""

    docs: list[Doc]
    weights: list[float]
    dev_sets: DevSets


def with_rehearsal(init: str, data: Data) -> Data:
    """The data for going on from the model ``init``. Dev sets score the data's own labels alone."""
    featurizer, scorer = open_folder(find_folder(init), None, None)
    every = [*data.docs, *(doc for each in data.dev_sets.values() for doc in each)]
    given = {name for doc in every for span in doc.spans for name in choices_of(span.label)}
    if featurizer.labels.is_kind("word").any() or any(doc.words for doc in every):
        return data
    tagger, lacking = Tagger(featurizer, scorer), set(featurizer.labels.names) - given

    def tagged(texts: Sequence[str | Doc]) -> Iterator[Doc]:
        for block in in_blocks(texts, READ_AHEAD):
            yield from tagger(block, Options(top_k=0, threshold=0.0))

    def completed(doc: Doc, found: Doc) -> Doc:
        spans = (span for span in found.spans if span.label in lacking)
        free = [s for s in spans if all(s.end <= t.start or t.end <= s.start for t in doc.spans)]
        return doc if scope_of(doc) else replace(doc, spans=in_order([*doc.spans, *free]))

    def scoped(doc: Doc) -> Doc:
        return replace(doc, meta={KEY: {"labels": sorted(filter(None, given))}} | doc.meta)

    texts = [RehearsedDoc(doc.text, doc.spans) for doc in tagged(json.loads(_TEXTS.read_bytes()))]
    weight = min(_TEXTS_A_DOCUMENT * sum(data.weights) / len(texts), 1.0)
    _log.info(f"The model rehearses what it knows, with {len(lacking)} labels that the data lacks.")
    return Data(
        [*map(completed, data.docs, tagged(data.docs)), *texts],
        [*data.weights, *[weight] * len(texts)],
        {name: list(map(scoped, docs)) for name, docs in data.dev_sets.items()},
    )
