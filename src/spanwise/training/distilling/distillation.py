"""A whole distillation: the teacher reads the text once, and the student learns its output."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spanwise.atomic_write import replacing
from spanwise.config import TrainConfig
from spanwise.doc import Doc, Span, in_order
from spanwise.errors import DataError
from spanwise.nn.targets import SoftTarget
from spanwise.text.partial import choices_of
from spanwise.training import run as training
from spanwise.training.data.corpora import Corpus
from spanwise.training.data.examples import TeacherDoc, TeacherInfo
from spanwise.training.distilling.passages import passages
from spanwise.training.distilling.teacher import Teacher, TeacherOutput
from spanwise.training.validation import split_dev
from spanwise.views.progress import Bar

_log = logging.getLogger("spanwise")


def run(
    teacher: Teacher | str,
    texts: Sequence[Doc],
    gold: list[Corpus],
    dev: list[Doc] | None,
    config: TrainConfig,
    job: training.Job,
) -> None:
    """Distil, and rename the best student into the workspace's destination.

    A teacher that is only a name has labelled the texts already.
    """
    fixed: dict[str, Any] = {}
    if config.encoder is None and config.init is None:
        fixed["encoder"] = "compact"
    if isinstance(teacher, str):
        info, labelled = TeacherInfo(teacher, None), _prelabelled(texts, gold)
    else:
        info = TeacherInfo(teacher.name, teacher.architecture)
        labelled = _taught(teacher, texts, gold, job)
        fixed |= {"units": teacher.architecture.units, "loss": "likelihood"}
        if teacher.featurizer.labels.nested:
            fixed["nested"] = True
    # The teacher's passages serve as dev data only if there is no labelled data to do so.
    has_dev = any(each.dev or split_dev(each.docs, config.dev_share)[1] for each in gold)
    corpora = [Corpus(info.name, labelled, [] if has_dev else None), *gold]
    training.run(corpora, dev, config.model_copy(update=fixed), job, info)


def _taught(
    teacher: Teacher, texts: Sequence[Doc], gold: list[Corpus], job: training.Job
) -> list[Doc]:
    """The texts' passages with the teacher's output, which is kept on disk for a resumed run."""
    _check_labels(gold, {*teacher.architecture.intents, *teacher.featurizer.labels.names})
    taught = [each for doc in texts for each in passages(doc, teacher.featurizer.splitter)]
    if not taught:
        raise DataError("There is no text to learn from. Give files with a document a line.")
    stored = job.workspace.root / f"lessons-{job.request.partition('.')[0]}.safetensors"
    if not stored.exists():
        _log.info(f"{teacher.name} reads {len(taught):,} passages.")
        _save(_outputs(teacher, taught, job.progress), stored)
    return [_labelled(*pair, teacher) for pair in zip(taught, _read(stored), strict=True)]


def _prelabelled(texts: Sequence[Doc], gold: list[Corpus]) -> list[Doc]:
    if not any(doc.spans or doc.intent for doc in texts):
        raise DataError("The text has no labels. Give the teacher's output, or drop --prelabelled.")
    _check_labels(gold, {name for doc in texts for name in _names(doc)})
    parts = [field.name for field in fields(Doc)]
    return [TeacherDoc(**{name: getattr(doc, name) for name in parts}) for doc in texts]


def _names(doc: Doc) -> list[str | None]:
    return [doc.intent, *(each for span in doc.spans for each in choices_of(span.label))]


def _check_labels(gold: Sequence[Corpus], known: set[str | None]) -> None:
    """Refuse a label that only the gold data has, as the teacher would deny it in all the text."""
    for doc in (doc for corpus in gold for doc in corpus.docs):
        for name in _names(doc):
            if name is not None and name not in known:
                message = f"The teacher does not know {name!r}. Train it on this data first."
                raise DataError(message, doc.source)


def _outputs(teacher: Teacher, docs: Sequence[Doc], progress: bool) -> list[TeacherOutput]:
    outputs: dict[int, TeacherOutput] = {}
    with Bar(total=len(docs), done=0, shown=progress) as bar:
        for number, output in teacher.teach(docs):
            outputs[number] = output
            bar.update(len(outputs), "Teacher", f"{len(outputs):,} passages")
    return [outputs[number] for number in range(len(docs))]


def _labelled(doc: Doc, output: TeacherOutput, teacher: Teacher) -> TeacherDoc:
    """A passage with the teacher's marginals, and with its best analysis as the spans."""
    marginals = SoftTarget(output.segments, output.steps)
    taught = TeacherDoc(doc.text, tokens=doc.tokens, source=doc.source, marginals=marginals)
    units, spans = list(teacher.featurizer.splitter.offsets(doc.text, doc.tokens)), []
    for first, after, number in output.best.tolist():
        label = teacher.architecture.labels[number]
        start, end = units[first][0], units[after - 1][1]
        if label.kind != "outside":
            is_word = label.kind == "word"
            spans.append(Span(start, end, label.name, doc.text[start:end], None, is_word))
    taught.spans = in_order(spans)
    taught.intent = teacher.architecture.intents[output.intent[0]] if len(output.intent) else None
    return taught


def _save(outputs: Sequence[TeacherOutput], path: Path) -> None:
    arrays = {}
    for name, parts in zip(TeacherOutput._fields, zip(*outputs, strict=True), strict=True):
        arrays[name] = np.ascontiguousarray(np.concatenate(parts))
        arrays[f"{name}/ends"] = np.cumsum([len(part) for part in parts])
    with replacing(path) as stream:
        stream.write(safetensors.numpy.save(arrays))


def _read(path: Path) -> list[TeacherOutput]:
    arrays = safetensors.numpy.load_file(path)
    columns = (np.split(arrays[key], arrays[f"{key}/ends"][:-1]) for key in TeacherOutput._fields)
    return [TeacherOutput(*parts) for parts in zip(*columns, strict=True)]
