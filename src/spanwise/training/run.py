"""A whole training run, from documents to a published model folder."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file

from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.errors import DataWarning
from spanwise.runtime.folder import CARD, WEIGHTS, write_description
from spanwise.runtime.torch_scorer import TorchScorer, choose_device
from spanwise.text.features import Featurizer
from spanwise.training.calibration import fit_temperatures
from spanwise.training.card import model_card
from spanwise.training.checks import check_dev
from spanwise.training.defaults import settle_schedule
from spanwise.training.distributed import SINGLE_PROCESS, ProcessGroup
from spanwise.training.examples import batches, split_dev
from spanwise.training.identity import fingerprint
from spanwise.training.loop import Loop
from spanwise.training.setup import Setup, Teaching, set_up
from spanwise.training.workspace import Workspace

_log = logging.getLogger("spanwise")


def run(
    docs: list[Doc],
    dev: list[Doc] | None,
    config: TrainConfig,
    workspace: Workspace,
    *,
    request: str,
    resume: bool,
    progress: bool,
    encoding: str,
    teaching: Teaching | None = None,
    processes: ProcessGroup = SINGLE_PROCESS,
) -> None:
    """Train, and rename the best model into the workspace's destination."""
    device = choose_device(config.device, config.threads)
    if not config.labelled:
        docs, dev = _unlabelled(docs), dev and _unlabelled(dev)
    docs, dev, origin = _with_dev(docs, dev, config.dev_share)
    if teaching is not None and any(id(doc) in teaching.expectations for doc in dev):
        origin += ", model-labelled by the teacher"
    _log.info(f"Data: {len(docs):,} documents. Dev data: {origin}.")
    setup = set_up(docs, config, encoding, teaching)
    check_dev(docs, dev)
    steps = len(batches(setup.examples, setup.config.batch_size or 1, ""))
    architecture = setup.featurizer.architecture
    setup = replace(setup, config=settle_schedule(setup.config, architecture, steps))
    _describe(setup)
    lexicon = setup.featurizer.lexicon
    loop = Loop(
        setup,
        dev,
        workspace,
        device=device,
        processes=processes,
        fingerprint=fingerprint([*docs, *dev], lexicon and lexicon.stored),
        stop_early=config.epochs is None,
    )
    if resume and workspace.resumable:
        loop.resume()
    elif processes.is_main:
        workspace.start_afresh()
    state = loop.run(progress=progress and processes.is_main)
    if not processes.is_main:
        return
    featurizer = _calibrated(setup, dev, workspace)
    settings = setup.config.model_dump()
    for key in ("encoder", "init", "lexicon"):  # a shared model tells nothing of its maker's disk
        if settings[key] is not None and Path(settings[key]).exists():
            settings[key] = Path(settings[key]).resolve().name
    training = {
        "settings": settings,
        "request": request,
        "files": sorted({Path(doc.source.path).name for doc in docs if doc.source is not None}),
        "documents": len(docs),
        "dev": origin,
        "best_epoch": state.best_epoch,
        "history": state.history,
        "seconds": round(state.seconds, 1),
    }
    if teaching is not None:
        taught = sum(id(doc) in teaching.expectations for doc in docs)
        training["teacher"] = {"name": teaching.name, "documents": taught}
    card = model_card(featurizer.architecture, training)
    (workspace.model / CARD).write_text(card, encoding="utf-8", errors="backslashreplace")
    write_description(workspace.model, featurizer, training)
    workspace.publish()
    best = state.history[state.best_epoch - 1]["f1"]
    _log.info(f"Saved epoch {state.best_epoch}, with dev F1 {best:.2%}, in {workspace.out}.")


def _calibrated(setup: Setup, dev: Sequence[Doc], workspace: Workspace) -> Featurizer:
    """With the temperatures of the best epoch's weights."""
    setup.network.load_state_dict(load_file(workspace.model / WEIGHTS))
    fitted = fit_temperatures(setup.featurizer, TorchScorer(setup.network.eval()), dev)
    architecture = setup.featurizer.architecture.model_copy(update={"temperatures": fitted})
    return setup.featurizer.describing(architecture)


def _with_dev(
    docs: list[Doc], dev: list[Doc] | None, share: float
) -> tuple[list[Doc], list[Doc], str]:
    if dev is not None:
        return docs, dev, f"{len(dev):,} documents, given"
    docs, dev = split_dev(docs, share)
    if dev:
        return docs, dev, f"{len(dev):,} documents, held out"
    message = "Too few documents to hold any out, so scores are on the training data. Give --dev."
    warnings.warn(message, DataWarning, stacklevel=2)
    return docs, docs, "the training data"


def _unlabelled(docs: Sequence[Doc]) -> list[Doc]:
    """Only the boundaries: the words where a document has words, else its spans as words."""
    stripped = []
    for doc in docs:
        spans = [span for span in doc.spans if span.is_word] or doc.spans
        stripped.append(replace(doc, spans=[replace(s, label=None, is_word=True) for s in spans]))
    return stripped


def _describe(setup: Setup) -> None:
    architecture, config = setup.featurizer.architecture, setup.config
    labels = sum(label.name is not None for label in architecture.labels)
    size = sum(parameter.numel() for parameter in setup.network.parameters())
    intents = f", {len(architecture.intents)} intents" if architecture.intents else ""
    _log.info(
        f"Model: {config.init or config.encoder} over {architecture.units}, {architecture.head} "
        f"head, {labels} labels{intents}, {size:,} parameters."
    )
