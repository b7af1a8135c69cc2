"""A whole distillation: the teacher reads the text once, and the student trains on its lessons."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spanwise.config import TrainConfig
from spanwise.doc import Doc, Span, in_order
from spanwise.errors import DataError
from spanwise.text.expectations import Expectations
from spanwise.training import run as training
from spanwise.training.distilling.passages import passages
from spanwise.training.distilling.teacher import Lesson, Teacher
from spanwise.training.examples import split_dev
from spanwise.training.setup import Teaching
from spanwise.training.workspace import Workspace
from spanwise.views.progress import Bar

_log = logging.getLogger("spanwise")


def run(
    teacher: Teacher,
    texts: Sequence[Doc],
    gold: list[Doc],
    dev: list[Doc] | None,
    config: TrainConfig,
    workspace: Workspace,
    **how: Any,
) -> None:
    """Distil, and rename the best student into the workspace's destination."""
    architecture = teacher.architecture
    _check_labels(gold, teacher)
    taught = [each for doc in texts for each in passages(doc, teacher.featurizer.splitter)]
    if not taught:
        raise DataError("There is no text to learn from. Give files with a document a line.")
    stored = workspace.root / f"lessons-{how['request']}.safetensors"
    if not stored.exists():
        _log.info(f"{teacher.name} reads {len(taught):,} passages.")
        _save(_lessons(teacher, taught, how["progress"]), stored)
    expectations = {}
    for doc, lesson in zip(taught, _read(stored), strict=True):
        _label(doc, lesson, teacher)
        expectations[id(doc)] = Expectations(lesson.segments, lesson.steps)
    if dev is None and gold:
        gold, held = split_dev(gold, config.dev_share)
        dev = held or None
    settings = {"encoder": "compact", "units": architecture.units, "loss": "likelihood"}
    settings |= config.model_dump(exclude_none=True)
    teaching = Teaching(teacher.name, architecture, expectations)
    config = TrainConfig.model_validate(settings)
    training.run([*taught, *gold], dev, config, workspace, teaching=teaching, **how)


def _check_labels(gold: Sequence[Doc], teacher: Teacher) -> None:
    """The teacher would deny, all over the text, a label that only the gold data has."""
    architecture = teacher.architecture
    known = {None, *architecture.intents, *(label.name for label in architecture.labels)}
    for doc in gold:
        for name in (doc.intent, *(span.label for span in doc.spans)):
            if name not in known:
                message = f"The teacher does not know {name!r}. Train it on this data first."
                raise DataError(message, doc.source)


def _lessons(teacher: Teacher, docs: Sequence[Doc], progress: bool) -> list[Lesson]:
    lessons: dict[int, Lesson] = {}
    with Bar(total=len(docs), done=0, shown=progress) as bar:
        for number, lesson in teacher.teach(docs):
            lessons[number] = lesson
            bar.update(len(lessons), "Teacher", f"{len(lessons):,} passages")
    return [lessons[number] for number in range(len(docs))]


def _label(doc: Doc, lesson: Lesson, teacher: Teacher) -> None:
    """Give a passage the teacher's best answer, which plans the student and scores it."""
    units = list(teacher.featurizer.splitter.offsets(doc.text, doc.tokens))
    for first, after, column in lesson.best.tolist():
        label = teacher.architecture.labels[column]
        start, end = units[first][0], units[after - 1][1]
        if label.kind != "outside":
            is_word = label.kind == "word"
            doc.spans.append(Span(start, end, label.name, doc.text[start:end], None, is_word))
    doc.spans = in_order(doc.spans)
    if len(lesson.intent):
        doc.intent = teacher.architecture.intents[lesson.intent[0]]


def _save(lessons: Sequence[Lesson], path: Path) -> None:
    arrays = {}
    for name, parts in zip(Lesson._fields, zip(*lessons, strict=True), strict=True):
        arrays[name] = np.ascontiguousarray(np.concatenate(parts))
        arrays[f"{name}/ends"] = np.cumsum([len(part) for part in parts])
    draft = path.with_suffix(".draft")
    draft.write_bytes(safetensors.numpy.save(arrays))
    draft.replace(path)


def _read(path: Path) -> list[Lesson]:
    arrays = safetensors.numpy.load_file(path)
    columns = (np.split(arrays[name], arrays[f"{name}/ends"][:-1]) for name in Lesson._fields)
    return [Lesson(*parts) for parts in zip(*columns, strict=True)]
