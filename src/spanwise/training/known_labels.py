"""Keep what a finished model knows while it learns from data that has only some of its labels."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from spanwise.doc import Doc, in_order
from spanwise.storage.folder import find_folder
from spanwise.tagging import open_folder
from spanwise.tagging.model import READ_AHEAD, in_blocks
from spanwise.tagging.tagger import Options, Tagger
from spanwise.text.partial import KEY, choices_of, scope_of
from spanwise.training.validation import DevSets

_log = logging.getLogger("spanwise")


def with_known_labels(
    init: str, docs: Sequence[Doc], dev_sets: DevSets
) -> tuple[list[Doc], DevSets]:
    """The data, as if it had been annotated for the entities that only the model ``init`` has.

    Unmarked, those would be learnt as outside text. So training documents get the model's own
    spans of them, wherever they have none, and dev documents are scored without them.
    """
    featurizer, scorer = open_folder(find_folder(init), None, None)
    every = [*docs, *(doc for each in dev_sets.values() for doc in each)]
    given = {name for doc in every for span in doc.spans for name in choices_of(span.label)}
    known = {label.name for label in featurizer.labels.labels if label.kind == "entity"} - given
    if not known or not given or any(doc.words for doc in every):
        return list(docs), dev_sets
    _log.info(f"The data lacks {len(known)} of the model's labels, which are kept as they are.")
    tagger = Tagger(featurizer, scorer)
    tagged = (
        doc for block in in_blocks(docs, READ_AHEAD) for doc in tagger(block, Options(0, 0.0))
    )

    def completed(doc: Doc, found: Doc) -> Doc:
        spans = (span for span in found.spans if span.label in known)
        free = [s for s in spans if all(s.end <= t.start or t.end <= s.start for t in doc.spans)]
        return doc if scope_of(doc) else replace(doc, spans=in_order([*doc.spans, *free]))

    def scoped(doc: Doc) -> Doc:
        return replace(doc, meta={KEY: {"labels": sorted(filter(None, given))}} | doc.meta)

    dev_sets = {name: list(map(scoped, each)) for name, each in dev_sets.items()}
    return list(map(completed, docs, tagged)), dev_sets
