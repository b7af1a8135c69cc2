"""Teach a small model what a large one knows. Torch is loaded when that starts."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from spanwise.config import TrainConfig, load_config
from spanwise.doc import Doc
from spanwise.documents import read_texts
from spanwise.errors import ConfigError
from spanwise.extras import require
from spanwise.storage.folder import CLASSIFIER_CONFIG, MANIFEST, find_folder, is_classifier
from spanwise.tagging import Model, load
from spanwise.training.data.corpora import Corpus, Data, parts_of, read_corpora
from spanwise.training.data.sources import File, check_overlays, documents
from spanwise.training.distributed import ProcessGroup
from spanwise.training.fingerprints import request_of

_OF_THE_TEACHER = ("units", "labelled", "nested", "compounds", "init", "head", "height", "loss")


def distill(
    teacher: str | PathLike[str],
    text: File | Iterable[File | Doc],
    *,
    out: File,
    data: Data | None = None,
    dev: File | Iterable[Doc] | None = None,
    config: File | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    column: int | None = None,
    entities: File | None = None,
    dev_entities: File | None = None,
    prelabelled: bool = False,
    **settings: Any,
) -> Model:
    """Train a ``compact`` model on the span probabilities that a teacher gives unlabelled text.

    ``teacher`` is a model's folder or Hugging Face id. ``text`` is a file with a document a line,
    several such files, or documents. Labelled ``data`` is mixed in. The rest is as in ``train``;
    ``format`` and ``column`` describe ``data`` and ``dev``.

    With ``prelabelled``, ``text`` is labelled data: the output of any system, which ``teacher``
    only names. The student learns those spans, and its card calls them model-labelled.
    """
    chosen = load_config(config, settings)
    for key in () if prelabelled else _OF_THE_TEACHER:
        if getattr(chosen, key) != TrainConfig.model_fields[key].default:
            raise ConfigError(f"{key} cannot be chosen for a student. Leave it out.")
    if ProcessGroup.from_environment().size > 1:
        raise ConfigError("Distilling runs in one process. Start it without a launcher.")
    require("train", "Distilling", "torch", "transformers", "tensorboard")
    folder = None if prelabelled else find_folder(teacher)
    if folder is not None and Path(out).resolve() == folder.resolve():
        raise ConfigError(f"{out} is the teacher, and would be lost. Choose another --out.")
    reading = {"format": format, "encoding": encoding, "column": column}
    if data is None and entities is not None:
        raise ConfigError("--entities goes with --data. Give both, or neither.")
    check_overlays(dev, entities, dev_entities)
    gold, held = list[Corpus](), None
    if data is not None:
        overlays = entities, dev_entities
        gold, held = read_corpora(data, dev, chosen.corpora or {}, overlays, reading)
    elif chosen.corpora:
        raise ConfigError("corpora describes the labelled data. Give --data, or leave it out.")
    elif dev is not None:
        held = documents(dev, dev_entities, reading)
    texts: list[Doc] = []
    for each in [text] if isinstance(text, str | PathLike) else text:
        if isinstance(each, Doc):
            texts.append(each)
        elif prelabelled:
            texts += documents(each, None, reading)
        else:
            texts += read_texts(each, encoding=encoding)
    if prelabelled:
        texts = documents(texts, None, reading)

    from spanwise.training.distilling.distillation import run
    from spanwise.training.distilling.teacher import Teacher
    from spanwise.training.run import Job
    from spanwise.training.workspace import Workspace

    workspace = Workspace(Path(out), overwrite=overwrite)
    workspace.check(resume=resume)
    source: Teacher | str
    if folder is None:
        source, identity = str(teacher), ascii(str(teacher)).encode()
    else:
        description = CLASSIFIER_CONFIG if is_classifier(folder) else MANIFEST
        source, identity = Teacher(folder, chosen), (folder / description).read_bytes()
    parts = [texts, *(parts_of(gold, held) if gold else [[], held or []])]
    request = request_of(chosen, parts, identity)
    if not workspace.fulfils(request):
        with workspace.claimed():
            job = Job(workspace, request, resume, progress, encoding)
            run(source, texts, gold, held, chosen, job)
    return load(workspace.out, device=chosen.device)
