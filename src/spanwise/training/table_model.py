"""Train a table model: check its settings and data, teach it, and describe the result."""

import logging
import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from spanwise.architecture import WINDOW, Architecture, SpanSpec, TableSpec
from spanwise.backends.tables.model import TableModel
from spanwise.backends.tables.scorer import RawText, TableScorer
from spanwise.backends.tables.word_list import MOST_WORDS
from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, quote
from spanwise.labels import Label, one_layer
from spanwise.storage.folder import TABLES
from spanwise.tagging import Model
from spanwise.text.features import Featurizer
from spanwise.text.units import sample_texts, script_share
from spanwise.training.data.lexicons import read_counts
from spanwise.training.fingerprints import FREE_ON_RESUME
from spanwise.training.table_student import Lesson, TableStudent
from spanwise.training.validation import DevSets, Record

_log = logging.getLogger("spanwise")
_SETTINGS = {"encoder", "corpora", "lexicon", "labelled", "epochs", "dev_share", "seed"}
_IMPLIED = {"units": "characters", "loss": "likelihood"}
_EPOCHS = 4


class TableSettings(TrainConfig):
    """The settings of a table model, which ``settings_of`` resolves once."""

    lexicon: str
    epochs: int


def settings_of(config: TrainConfig, docs: Sequence[Doc]) -> TableSettings:
    """Choose what was left open. Settings that a table model lacks are refused."""
    given = config.model_dump(exclude_defaults=True, exclude=_SETTINGS | FREE_ON_RESUME)
    for key in (key for key in given if given[key] != _IMPLIED.get(key)):
        own = ", ".join(sorted(_SETTINGS - {"encoder"}))
        raise ConfigError(f"A table model cannot have {key} = {given[key]!r}. It takes {own}.")
    is_chinese = script_share(sample_texts(docs), r"\p{Han}") > 0.5
    lexicon = config.lexicon or ("jieba" if is_chinese else "none")
    chosen = _IMPLIED | {"lexicon": lexicon, "epochs": config.epochs or _EPOCHS}
    return TableSettings.model_validate(config.model_dump() | chosen)


def teach(
    docs: Sequence[Doc],
    weights: Sequence[float],
    dev: DevSets,
    settings: TableSettings,
    encoding: str,
    folder: Path,
) -> tuple[Featurizer, Record]:
    """Write the tables into a folder. Gives their featurizer, and their scores on ``dev``."""
    found = {word.label or "" for doc in docs for word in doc.words}
    names = sorted(found - {""} or found)
    if not names:
        raise DataError("A table model learns words, and the data has none. Use another encoder.")
    listed = {} if settings.lexicon == "none" else read_counts(settings.lexicon, encoding)
    if len(listed) > MOST_WORDS // 2:
        raise DataError(f"The lexicon has over {MOST_WORDS // 2:,} words. Leave out the rarest.")
    chance, numbers = random.Random(settings.seed), {n: at for at, n in enumerate(names, 1)}
    copies = (int(weight + chance.random()) for weight in weights)
    lessons = [_lesson(doc, numbers) for doc in docs]
    lessons = list(chain.from_iterable([each] * n for each, n in zip(lessons, copies, strict=True)))
    student = TableStudent([each for each in lessons if each.text], listed, names)
    for epoch in range(1, settings.epochs + 1):
        student.epoch(chance)
        _log.info(f"Epoch {epoch} of {settings.epochs} is done.")
    tables = student.tables()
    tables.write(folder / TABLES)
    featurizer = Featurizer(_architecture(names), RawText(), None)
    if not (held := [doc for each in dev.values() for doc in each]):
        return featurizer, {}
    words = [Doc(doc.text, doc.words) for doc in held]
    report = Model(featurizer, TableScorer(TableModel(tables))).evaluate(words, raw=True)
    return featurizer, {"f1": report.words.f1 if report.words else 0.0}


def _lesson(doc: Doc, numbers: dict[str, int]) -> Lesson:
    answers, done = [0] * (len(doc.text) + 1), 0
    places = [(word.start, word.end, numbers.get(word.label or "", -1)) for word in doc.words]
    for start, end, label in [*places, (len(doc.text), len(doc.text), -1)]:
        if start > done and any(map(str.isalnum, gap := doc.text[done:start])):
            message = f"{quote(gap)} is in no word. A table model needs all of a text's words."
            raise DataError(message, doc.source)
        answers[done], answers[start], done = -1, label, end
    return Lesson(doc.text, np.array(answers[:-1], np.int32))


def _architecture(names: Sequence[str]) -> Architecture:
    labels = [Label(name=name or None, kind="word", max_width=WINDOW) for name in names]
    return Architecture(
        units="characters",
        whole_runs=True,
        simplify=True,
        encoder=TableSpec(),
        head=SpanSpec(span_features=[], hidden_size=0, label_correlation=False, unit_scores=True),
        dropout=0.0,
        labels=labels,
        layers=one_layer(labels, "span"),
        intents=[],
    )
