"""A whole training run, from documents to a published model folder."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from safetensors.torch import load_file

from spanwise.backends.torch_scorer import choose_device
from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.storage.card import model_card
from spanwise.storage.folder import CARD, WEIGHTS, write_description
from spanwise.text.features import Featurizer
from spanwise.training import table_model
from spanwise.training.data.checks import check_dev
from spanwise.training.data.corpora import Corpus
from spanwise.training.data.examples import TeacherDoc, TeacherInfo
from spanwise.training.decoding import settle_decoding
from spanwise.training.distributed import SINGLE_PROCESS, ProcessGroup
from spanwise.training.fingerprints import fingerprint
from spanwise.training.loop import Loop, State
from spanwise.training.presets import choose_preset
from spanwise.training.rehearsal import Data, with_rehearsal
from spanwise.training.setup import Setup, set_up
from spanwise.training.validation import spares_none, with_dev
from spanwise.training.workspace import Workspace

_log = logging.getLogger("spanwise")


class Job(NamedTuple):
    """How a run is carried out. ``request`` is the fingerprint of what the user asked for."""

    workspace: Workspace
    request: str
    resume: bool
    progress: bool
    encoding: str
    processes: ProcessGroup = SINGLE_PROCESS


def run(
    corpora: Sequence[Corpus],
    common_dev: list[Doc] | None,
    config: TrainConfig,
    job: Job,
    teacher: TeacherInfo | None = None,
) -> None:
    """Train, and rename the best model into the workspace's destination."""
    workspace, processes = job.workspace, job.processes
    device = choose_device(config.device, config.threads)
    if not config.labelled:
        common_dev = common_dev and _unlabelled(common_dev)
        corpora = [
            replace(c, docs=_unlabelled(c.docs), dev=c.dev and _unlabelled(c.dev)) for c in corpora
        ]
    if config.encoder == "table":
        _run_table(corpora, common_dev, config, job, teacher)
        return
    stored = State(**workspace.stored_state()) if job.resume and workspace.resumable else None
    defaults = stored.defaults if stored else {}
    preset = choose_preset(config, [d for c in corpora for d in c.docs], defaults.get("preset"))
    learns_all = preset.learns_from_all and teacher is None and spares_none(config, corpora)
    share = None if learns_all else config.dev_share
    corpora, dev_sets, origin = with_dev(corpora, common_dev, share)
    docs, dev = [doc for each in corpora for doc in each.docs], list(chain(*dev_sets.values()))
    weights = [each.weight for each in corpora for _ in each.docs]
    if any(isinstance(doc, TeacherDoc) for doc in dev):
        origin += ", model-labelled by the teacher"
    _log.info(f"Data: {len(docs):,} documents. Dev data: {origin}.")
    learnt = docs
    if preset.continues and config.init and teacher is None:
        learnt, weights, dev_sets = with_rehearsal(config.init, Data(docs, weights, dev_sets))
    taught = teacher.architecture if teacher else None
    setup = set_up(learnt, config, job.encoding, taught, weights, preset, defaults)
    if dev:
        check_dev(docs, dev)
    _describe(setup)
    lexicon = setup.featurizer.lexicon
    loop = Loop(
        setup,
        dev_sets,
        workspace,
        device=device,
        processes=processes,
        fingerprint=fingerprint([*docs, *dev], lexicon and lexicon.stored),
    )
    if stored:
        loop.resume(stored)
    elif processes.is_main:
        workspace.start_afresh()
    state = loop.run(progress=job.progress and processes.is_main)
    if not processes.is_main:
        return
    setup.network.load_state_dict(load_file(workspace.model / WEIGHTS))
    featurizer, scores = settle_decoding(setup, docs, dev_sets, state.history[state.best_epoch - 1])
    training = {
        "settings": _without_paths(setup.settings.record(setup.schedule)),
        "dev": origin,
        "best_epoch": state.best_epoch,
        "history": state.history,
        "scores": scores,
        "seconds": round(state.seconds, 1),
    }
    _publish(featurizer, training, docs, job, teacher)


def _run_table(
    corpora: Sequence[Corpus],
    common_dev: list[Doc] | None,
    config: TrainConfig,
    job: Job,
    teacher: TeacherInfo | None,
) -> None:
    """A table model learns in seconds, so it has no checkpoints, and its last epoch is kept."""
    if job.processes.size > 1:
        raise ConfigError("A table model learns in one process. Start it without a launcher.")
    corpora, dev_sets, origin = with_dev(corpora, common_dev, config.dev_share)
    docs = [doc for each in corpora for doc in each.docs]
    weights = [each.weight for each in corpora for _ in each.docs]
    settings, folder = table_model.settings_of(config, docs), job.workspace.model
    job.workspace.start_afresh()
    featurizer, scores = table_model.teach(docs, weights, dev_sets, settings, job.encoding, folder)
    training = {"settings": _without_paths(settings.model_dump()), "dev": origin, "scores": scores}
    _publish(featurizer, training | {"best_epoch": settings.epochs}, docs, job, teacher)


def _publish(
    featurizer: Featurizer,
    training: dict[str, Any],
    docs: Sequence[Doc],
    job: Job,
    teacher: TeacherInfo | None,
) -> None:
    """Describe the model in the workspace, and rename it into the destination."""
    workspace = job.workspace
    files = sorted({Path(doc.source.path).name for doc in docs if doc.source is not None})
    training = training | {"request": job.request, "files": files, "documents": len(docs)}
    if teacher is not None:
        count = sum(isinstance(doc, TeacherDoc) for doc in docs)
        training["teacher"] = {"name": teacher.name, "documents": count}
    card = model_card(featurizer.architecture, training)
    (workspace.model / CARD).write_text(card, encoding="utf-8", errors="backslashreplace")
    write_description(workspace.model, featurizer, training)
    workspace.publish()
    if (best := training["scores"].get("f1")) is not None:
        epoch = training["best_epoch"]
        _log.info(f"Saved epoch {epoch}, with dev F1 {best:.2%}, in {workspace.out}.")
    else:
        _log.info(f"Saved the last epoch in {workspace.out}. To score it, use spanwise eval.")


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    """Shorten paths to names, so that a model tells nothing of its maker's disk."""
    settings = dict(settings)
    for key in ("encoder", "init", "lexicon"):
        if settings[key] is not None and Path(settings[key]).exists():
            settings[key] = Path(settings[key]).resolve().name
    settings["corpora"] = [
        {"name": Path(name).name} | {key: own[key] for key in ("weight", "rename", "partial")}
        for name, own in (settings["corpora"] or {}).items()
    ]
    return settings


def _unlabelled(docs: Sequence[Doc]) -> list[Doc]:
    """Keep only boundaries: a document's words if it has any, or else its spans, as words."""
    stripped = []
    for doc in docs:
        spans = [span for span in doc.spans if span.is_word] or doc.spans
        stripped.append(replace(doc, spans=[replace(s, label=None, is_word=True) for s in spans]))
    return stripped


def _describe(setup: Setup) -> None:
    architecture, settings = setup.featurizer.architecture, setup.settings
    labels = len(architecture.label_set.names)
    size = sum(parameter.numel() for parameter in setup.network.parameters())
    intents = f", {len(architecture.intents)} intents" if architecture.intents else ""
    _log.info(
        f"Model: {settings.init or settings.encoder} over {architecture.units}, "
        f"{architecture.head.kind} head, {labels} labels{intents}, {size:,} parameters."
    )
