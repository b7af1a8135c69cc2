"""A whole distillation: the teacher reads the text once, and the student learns its output."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spanwise.config import TrainConfig
from spanwise.doc import Doc, Span, in_order
from spanwise.errors import DataError
from spanwise.nn.targets import SoftTarget
from spanwise.text.partial import choices_of
from spanwise.training import run as training
from spanwise.training.corpora import Corpus
from spanwise.training.distilling.passages import passages
from spanwise.training.distilling.teacher import Teacher, TeacherOutput
from spanwise.training.examples import TeacherDoc
from spanwise.training.validation import split_dev
from spanwise.training.workspace import Workspace
from spanwise.views.progress import Bar

_log = logging.getLogger("spanwise")


def run(
    teacher: Teacher,
    texts: Sequence[Doc],
    gold: list[Corpus],
    dev: list[Doc] | None,
    config: TrainConfig,
    workspace: Workspace,
    **how: Any,
) -> None:
    """Distil, and rename the best student into the workspace's destination."""
    architecture = teacher.architecture
    _check_labels([doc for corpus in gold for doc in corpus.docs], teacher)
    taught = [each for doc in texts for each in passages(doc, teacher.featurizer.splitter)]
    if not taught:
        raise DataError("There is no text to learn from. Give files with a document a line.")
    stored = workspace.root / f"lessons-{how['request'].partition('.')[0]}.safetensors"
    if not stored.exists():
        _log.info(f"{teacher.name} reads {len(taught):,} passages.")
        _save(_outputs(teacher, taught, how["progress"]), stored)
    labelled = [_labelled(*pair, teacher) for pair in zip(taught, _read(stored), strict=True)]
    # The teacher's passages serve as dev data only if there is no labelled data to do so.
    has_dev = any(each.dev or split_dev(each.docs, config.dev_share)[1] for each in gold)
    corpora = [Corpus(teacher.name, labelled, [] if has_dev else None), *gold]
    settings: dict[str, Any] = {
        "encoder": "compact",
        "units": architecture.units,
        "loss": "likelihood",
    }
    settings |= {"nested": True} if architecture.nested else {}
    settings |= config.model_dump(exclude_none=True)
    config = TrainConfig.model_validate(settings)
    training.run(corpora, dev, config, workspace, teacher=teacher, **how)


def _check_labels(gold: Sequence[Doc], teacher: Teacher) -> None:
    """The teacher would deny, all over the text, a label that only the gold data has."""
    architecture = teacher.architecture
    known = {None, *architecture.intents, *(label.name for label in architecture.labels)}
    for doc in gold:
        for name in (doc.intent, *(each for span in doc.spans for each in choices_of(span.label))):
            if name not in known:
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
    """With the teacher's best analysis, which plans the student's labels and scores it."""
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
    draft = path.with_suffix(".draft")
    draft.write_bytes(safetensors.numpy.save(arrays))
    draft.replace(path)


def _read(path: Path) -> list[TeacherOutput]:
    arrays = safetensors.numpy.load_file(path)
    columns = (np.split(arrays[key], arrays[f"{key}/ends"][:-1]) for key in TeacherOutput._fields)
    return [TeacherOutput(*parts) for parts in zip(*columns, strict=True)]
