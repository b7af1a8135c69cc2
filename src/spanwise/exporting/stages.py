"""The stages of an export: convert, check against torch, quantise as far as is safe, and save."""

import logging
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import onnx

from spanwise.architecture import Architecture
from spanwise.backends.compiled.network import CompiledScorer
from spanwise.backends.compiled.packing import suits_kernels
from spanwise.backends.onnx_scorer import OnnxScorer
from spanwise.backends.onnx_session import Session
from spanwise.backends.torch_scorer import TorchScorer, read_trainable
from spanwise.doc import Doc
from spanwise.errors import ModelError
from spanwise.exporting.comparison import Baseline, check_scores, probe
from spanwise.exporting.quantise import Calibration, calibrate, float_choices, products, quantise
from spanwise.exporting.samples import samples
from spanwise.exporting.shared_words import SharedWords
from spanwise.exporting.tracing import convert
from spanwise.jit.arrays import Arrays, Singles
from spanwise.nn.network import Network
from spanwise.nn.word_embeddings import WordEmbedding
from spanwise.storage.card import model_card
from spanwise.storage.compact_weights import write_compact_weights
from spanwise.storage.folder import (
    CARD,
    GRAPH,
    MANIFEST,
    SPAN_GRAPH,
    write_description,
)
from spanwise.tagging import Model, load
from spanwise.text.batch import Batch
from spanwise.text.features import Featurizer
from spanwise.training.workspace import Workspace

_log = logging.getLogger("spanwise")

_LARGEST_FILE = 2**31 - 2**24
"""An ONNX file is one protocol buffer, which holds less than 2 GiB."""
_PROBE_ROWS = 1024


def run(folder: Path, workspace: Workspace, dev: list[Doc] | None, *, int8: bool) -> None:
    """Export the model in a folder to the workspace's destination."""
    manifest, featurizer, network = read_trainable(folder)
    if manifest.exported:
        raise ModelError(f"{folder} is exported already. Give the model that it came from.")
    if sum(4 * each.numel() for each in network.parameters()) > _LARGEST_FILE:
        raise ModelError(f"{folder} is over ONNX's limit of 2 GiB. Use spanwise distill.")
    architecture, original = featurizer.architecture, TorchScorer(network.float())
    docs = samples(architecture) if dev is None else dev
    basis = f"{len(docs):,} {'dev documents' if dev else 'built-in sentences'}"
    words = None if featurizer.index is None else SharedWords(featurizer.lexicon, featurizer.index)
    exported = Featurizer(architecture, featurizer.symbols, None if words is None else words.index)
    place, batch = workspace.model, probe(docs, exported)
    _log.info(f"Converting {folder}.")
    workspace.start_afresh()
    if is_compiled := suits_kernels(architecture):
        attempts = _for_kernels(folded_weights(network, words), place)
    else:
        graphs = convert(network, words, probe(samples(architecture), exported))
        attempts = _for_onnx(graphs, place, architecture, batch)
    unquantised = next(attempts)
    converted = (CompiledScorer if is_compiled else OnnxScorer)(place, architecture)
    check_scores(original.score(probe(docs, featurizer)), converted.score(batch))
    baseline = Baseline(Model(featurizer, original), docs, basis)
    for precision in attempts if int8 else [unquantised]:
        write_description(place, exported, manifest.training)
        model = load(place)
        (place / MANIFEST).unlink()  # the folder is not finished yet
        if (comparison := baseline.compare(model)).tolerable:
            break
        _log.info(f"Tried {precision}. {comparison.describe()}")
    training = manifest.training | {"export": f"{precision}. {comparison.describe()}"}
    card = model_card(architecture, training)
    (place / CARD).write_text(card, encoding="utf-8", errors="backslashreplace")
    write_description(place, exported, training)
    megabytes = sum(path.stat().st_size for path in place.iterdir()) / 1e6
    workspace.publish()
    _log.info(f"Saved {megabytes:,.1f} MB in {workspace.out}, as {training['export']}")
    if int8 and comparison.f1_before is None:
        _log.info("To measure the loss on your own labelled data, and limit it, give --dev.")


def folded_weights(network: Network, words: SharedWords | None) -> Arrays:
    """A network's weights, with each embedding of the lexicon multiplied out into one table."""
    weights = network.state_dict()
    for name, module in network.named_modules():
        if isinstance(module, WordEmbedding) and words is not None:
            weights = {k: v for k, v in weights.items() if not k.startswith(f"{name}.")}
            weights[f"{name}.table"] = words.table(module)
    return {name: each.numpy(force=True) for name, each in weights.items()}


def _for_kernels(arrays: Arrays, place: Path) -> Iterator[str]:
    """Store the network in float and then in int8, and name each precision."""
    for int8, precision in (False, "float32"), (True, "int8 tables and 16-bit layers"):
        write_compact_weights(place, arrays, int8=int8)
        yield precision


def _for_onnx(
    graphs: Mapping[str, onnx.ModelProto], place: Path, architecture: Architecture, batch: Batch
) -> Iterator[str]:
    """Store the network in float, then in int8 with ever more layers in float, and name each."""
    _save(graphs, place)
    yield "float32"
    layers: dict[str, Calibration] = {}
    inputs = OnnxScorer(place, architecture).encode(batch)[0]
    for name in GRAPH, SPAN_GRAPH:
        layers |= calibrate(graphs[name], _product_inputs(graphs[name], inputs, place / name))
    for kept in float_choices(layers):
        _save({name: quantise(graph, layers, kept) for name, graph in graphs.items()}, place)
        yield f"int8, with {len(kept)} of {len(layers)} large layers in float32"


def _save(graphs: Mapping[str, onnx.ModelProto], folder: Path) -> None:
    for name, graph in graphs.items():
        (folder / name).write_bytes(graph.SerializeToString())


def _product_inputs(graph: onnx.ModelProto, inputs: Arrays, scratch: Path) -> dict[str, Singles]:
    """Some rows of what each large product reads."""
    names = list(dict.fromkeys(node.input[0] for node in products(graph)))
    outputs = graph.graph.output
    count, declared = len(outputs), {each.name for each in outputs}
    outputs.extend(onnx.ValueInfoProto(name=name) for name in names if name not in declared)
    scratch.write_bytes(graph.SerializeToString())
    del outputs[count:]
    found = Session(scratch, None)(inputs)
    rows = {name: found[name].reshape(-1, found[name].shape[-1]) for name in names}
    return {name: each[:: math.ceil(len(each) / _PROBE_ROWS)] for name, each in rows.items()}
