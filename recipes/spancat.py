"""spaCy's span categoriser, trained from nothing, as a baseline for nested entities.

It has spaCy's default settings and the data's own tokens, but considers every width up to that of
99% of the gold spans, where the default is three tokens.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import spacy
from spacy import tokens
from spacy.cli.init_config import init_config
from spacy.cli.train import train

from spanwise import Doc, Span


def converted(nlp: spacy.Language, doc: Doc) -> tokens.Doc:
    assert doc.tokens is not None
    theirs = tokens.Doc(nlp.vocab, words=[doc.text[start:end] for start, end in doc.tokens])
    starts, ends = map(list, zip(*doc.tokens, strict=True))
    theirs.spans["sc"] = [
        tokens.Span(theirs, starts.index(span.start), ends.index(span.end) + 1, span.label or "")
        for span in doc.spans
    ]
    return theirs


def train_spancat(docs: list[Doc], dev: list[Doc], work: Path, epochs: int) -> spacy.Language:
    """As by `spacy init config --pipeline spancat` and `spacy train`. Only a whole run is kept."""
    if not (out := work / "spancat").exists():
        work.mkdir(parents=True, exist_ok=True)
        blank, config = spacy.blank("xx"), init_config(lang="xx", pipeline=["spancat"])
        theirs = [converted(blank, doc) for doc in docs]
        widths = [len(span) for doc in theirs for span in doc.spans["sc"]]
        sizes = range(1, int(np.quantile(widths, 0.99)) + 1)
        config["components"]["spancat"]["suggester"]["sizes"] = list(sizes)
        config["training"]["max_epochs"] = epochs
        for name, split in ("train", docs), ("dev", dev):
            config["paths"][name] = str(work / f"{name}.spacy")
            config["corpora"][name]["gold_preproc"] = True
            stored = tokens.DocBin(docs=[converted(blank, doc) for doc in split])
            stored.to_disk(config["paths"][name])
        config.to_disk(work / "config.cfg", interpolate=False)
        train(work / "config.cfg", work)
        (work / "model-best").rename(out)
    return spacy.load(out, config={"components.spancat.threshold": 0.01})


def tagged(nlp: spacy.Language, docs: Sequence[Doc]) -> list[Doc]:
    results = []
    inputs = (converted(nlp, replace(doc, spans=[])) for doc in docs)
    for doc, theirs in zip(docs, nlp.pipe(inputs, batch_size=64), strict=True):
        assert doc.tokens is not None
        group, spans = theirs.spans["sc"], []
        for span, score in zip(group, group.attrs["scores"], strict=True):
            start, end = doc.tokens[span.start][0], doc.tokens[span.end - 1][1]
            spans.append(Span(start, end, span.label_, doc.text[start:end], float(score)))
        results.append(replace(doc, spans=sorted(spans, key=lambda span: (span.start, -span.end))))
    return results
