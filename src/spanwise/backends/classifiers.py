"""Read a Hugging Face token classifier as a Spanwise model. None of its own code is run."""

import json
from pathlib import Path

import torch

from spanwise.architecture import Architecture, ImportedSpec, TransformerSpec
from spanwise.errors import ModelError
from spanwise.labels import Label, one_layer
from spanwise.nn.network import Network, build_network
from spanwise.nn.pretrained import load_pretrained
from spanwise.storage.folder import CLASSIFIER_CONFIG, FORMAT_VERSION, Manifest, subwords_for
from spanwise.text.features import Featurizer
from spanwise.text.tagsets import OUTSIDE, classifier_tags, is_prefix, split_tag

_WIDEST_ENTITY = 32
_WINDOW = 192
"""Such models learn from sentences, and read positions far beyond those badly."""


def read_classifier(folder: Path) -> tuple[Manifest, Featurizer, Network]:
    """All of a classifier's folder, on the CPU and in evaluation mode."""
    with torch.random.fork_rng(devices=[]):
        pretrained = load_pretrained(str(folder), classifier=True)
        layer, settings = pretrained.classifier, pretrained.encoder.settings()
        assert layer is not None
        tags = _tags(folder, layer.out_features)
        labels = _labels(tags)
        encoder = TransformerSpec(config=settings, window=min(pretrained.limit, _WINDOW))
        architecture = Architecture(
            units="words",
            whole_runs=False,
            simplify=False,
            boundaries="sentences",
            encoder=encoder,
            head=ImportedSpec(tags=tags),
            dropout=0.0,
            labels=labels,
            layers=one_layer(labels, "imported"),
            intents=[],
        )
        subwords = subwords_for(encoder, "words", pretrained.tokenizer_json)
        featurizer = Featurizer(architecture, subwords, None)
        network = build_network(featurizer, encoder=pretrained.encoder)
    network.head.tag = layer
    name = (
        folder.parents[1].name.replace("--", "/")
        if folder.parent.name == "snapshots"
        else folder.name
    )
    training = {"imported": name.removeprefix("models/")}
    manifest = Manifest(
        format_version=FORMAT_VERSION, architecture=architecture, files={}, training=training
    )
    return manifest, featurizer, network.eval()


def _tags(folder: Path, count: int) -> list[str]:
    names = json.loads((folder / CLASSIFIER_CONFIG).read_bytes()).get("id2label", {})
    tags = [str(names.get(str(number), f"LABEL_{number}")) for number in range(count)]
    if all(tag.startswith("LABEL_") for tag in tags):
        raise ModelError(
            f"{folder} does not name its tags. Fill in id2label in {CLASSIFIER_CONFIG}."
        )
    return classifier_tags(tags)


def _labels(tags: list[str]) -> list[Label]:
    """Without ``O``, prefixes alone mark words, and tags without one are parts of speech."""
    if all(map(is_prefix, tags)):
        return [Label(name=None, kind="word", max_width=_WIDEST_ENTITY)]
    parts = [split_tag(tag) for tag in tags if tag != OUTSIDE]
    names = sorted({name for _, name in parts})
    if OUTSIDE not in tags and not any(prefix for prefix, _ in parts):
        return [Label(name=name, kind="word", max_width=1) for name in names]
    outside = [Label(name=None, kind="outside", max_width=1)] * (OUTSIDE in tags)
    return outside + [Label(name=name, kind="entity", max_width=_WIDEST_ENTITY) for name in names]
