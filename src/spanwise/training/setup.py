"""From gold documents and settings to a network that is ready to learn, with its examples."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from spanwise.architecture import Architecture
from spanwise.backends.torch_scorer import read_trainable
from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, located
from spanwise.labels import Label, Layer, one_layer, words_and_entities
from spanwise.nn.network import Network, build_network
from spanwise.storage.folder import find_folder
from spanwise.text.align import Aligned, Changes, align, stretches
from spanwise.text.boundaries import are_single_lines, choose_boundaries
from spanwise.text.concatenation import Splitter
from spanwise.text.features import Featurizer
from spanwise.text.partial import AnyOf, scope_of
from spanwise.text.symbols import words_split_symbols
from spanwise.training.data.checks import check_scopes, check_targets, warn_of_foreign_tokens
from spanwise.training.data.compounds import add_compounds
from spanwise.training.data.examples import Example, make_examples
from spanwise.training.data.gold_trees import gold_trees
from spanwise.training.data.label_plan import fit_segments, plan_labels
from spanwise.training.data.nested_layers import divide_entities
from spanwise.training.data.sampling import Sampler
from spanwise.training.encoders import plan_encoder
from spanwise.training.presets import Preset, choose_preset
from spanwise.training.rehearsal import RehearsedDoc
from spanwise.training.settings import Schedule, Settings, resolve, schedule_of
from spanwise.training.warm_start import Inherited, copy_weights

_log = logging.getLogger("spanwise")


@dataclass(frozen=True)
class Setup:
    """What the training loop works on."""

    preset: Preset
    settings: Settings
    schedule: Schedule
    featurizer: Featurizer
    network: Network
    examples: list[Example]
    sampler: Sampler
    inherited: Inherited | None = None


class _Gold(NamedTuple):
    """The data in sentences that each fit a window, and all that a model can predict of them."""

    splitter: Splitter
    data: list[Aligned]
    origins: list[int]  # the number of each sentence's document
    labels: list[Label]
    layers: list[Layer]
    intents: list[str]


def set_up(
    docs: Sequence[Doc],
    config: TrainConfig,
    encoding: str = "utf-8",
    teacher: Architecture | None = None,
    weights: Sequence[float] | None = None,
    preset: Preset | None = None,
    defaults: Mapping[str, Any] = {},
) -> Setup:
    """Resolve the open settings, prepare the gold data, and build the network.

    A student takes its ``teacher``'s labels and layers. ``weights`` says how often each document
    comes in an epoch. ``defaults`` are those of a resumed run's checkpoint.
    """
    earlier, earlier_network = None, None
    if config.init is not None:
        _, earlier, earlier_network = read_trainable(find_folder(config.init))
        if earlier.architecture.head.kind == "imported":
            raise ConfigError(f"{config.init} was not trained by Spanwise. Give it as --encoder.")
    before = None if earlier is None else earlier.architecture
    preset = preset or choose_preset(config, docs)
    settings = resolve(config, docs, before, preset, defaults.get("loss"))
    gold, trees, learnt = _prepare(docs, settings, before, teacher), None, {}
    if settings.head == "joint":
        if any(scope_of(doc) or any(isinstance(s.label, AnyOf) for s in doc.spans) for doc in docs):
            raise ConfigError(
                "A joint model cannot learn from partial annotation. Leave out the trees, or the "
                "partly annotated documents."
            )
        grammar, trees = gold_trees(gold.data, gold.labels, settings.height or 0, before)
        learnt["grammar"] = grammar.to_json()
    may_split = gold.splitter.units == "characters" and defaults.get("splits_symbols", True)
    torch.manual_seed(settings.seed)
    own = [each for each in gold.data if not isinstance(each.doc, RehearsedDoc)]
    encoder = plan_encoder(own, gold.splitter, settings, preset, earlier, encoding)
    redaction = None if before is None else before.redaction
    architecture = Architecture(
        units=gold.splitter.units,
        whole_runs=gold.splitter.whole_runs,
        simplify=gold.splitter.simplify,
        lexicon=encoder.lexicon is not None,
        boundaries=teacher.boundaries if teacher else choose_boundaries(docs),
        single_lines=are_single_lines(docs),
        splits_symbols=may_split and words_split_symbols(docs),
        encoder=encoder.spec,
        head=settings.spec(settings.head, **learnt),
        dropout=settings.dropout,
        labels=gold.labels,
        layers=gold.layers,
        intents=gold.intents,
        # What was hidden only on request stays so. The new model is scored on its own spans.
        redaction=redaction and redaction.model_copy(update={"scripts": []}),
    )
    if before and preset.continues:
        architecture = _continued(architecture, before)
    featurizer = Featurizer(architecture, encoder.symbols, encoder.lexicon)
    network = build_network(featurizer, encoder=encoder.pretrained)
    inherited = None
    if before and earlier_network is not None:
        cells = copy_weights(network, earlier_network, blank_features=preset.continues)
        inherited = Inherited(cells, before.layers[-1].temperature) if preset.continues else None
    if preset.freezes_embeddings:
        network.encoder.freeze_embeddings()
    examples = make_examples(gold.data, featurizer, settings.loss, trees)
    weights = [weights[at] if weights else 1.0 for at in gold.origins]
    sampler = Sampler([each.sentence.size for each in examples], weights, settings.batch_size)
    schedule = schedule_of(settings, preset, encoder.spec, sampler.count(""))
    return Setup(preset, settings, schedule, featurizer, network, examples, sampler, inherited)


def _continued(architecture: Architecture, before: Architecture) -> Architecture:
    """Read text as the earlier model did, but let spans cross lines if the new ones do."""
    both = architecture.boundaries, before.boundaries
    boundaries = next((kind for kind in ("none", "paragraphs") if kind in both), before.boundaries)
    kept = {key: getattr(before, key) for key in ("single_lines", "splits_symbols")}
    return architecture.model_copy(update=kept | {"boundaries": boundaries})


def _prepare(
    docs: Sequence[Doc], settings: Settings, init: Architecture | None, teacher: Architecture | None
) -> _Gold:
    characters, earlier = settings.units == "characters", teacher or init
    has_words = any(doc.words for doc in docs)
    has_runs = characters and (has_words or bool(settings.layout))
    whole_runs = teacher.whole_runs if teacher else has_runs
    splitter = Splitter(settings.units, whole_runs, settings.simplify)
    has_both = has_words and settings.head == "span" and any(doc.entities for doc in docs)
    data, changes = None, Changes()
    nested = bool(settings.nested)
    if nested and not any(doc.entities for doc in docs):
        raise ConfigError("nested is for labelled entities, and the data has none. Leave it out.")
    if teacher.layers[-1].aligned_to is not None if teacher else has_both:
        data = _in_two_layers(docs, splitter, changes, nested=nested, required=bool(teacher))
    if data is None:
        changes = Changes()
        own = ((doc, doc.entities if nested else doc.spans) for doc in docs)
        data = [align(doc, [spans], splitter, changes, nested=nested) for doc, spans in own]
    if settings.compounds:
        add_compounds(data, splitter, changes, nested=nested)
    elif init and init.label_set.has_compounds:
        raise ConfigError("The model that --init names has compounds. Set compounds = true.")
    intents = sorted({doc.intent for doc in docs if doc.intent is not None and settings.intent})
    check_targets(data, intents=bool(intents), characters=characters)
    check_scopes(docs, earlier.labels if earlier else [])
    if not characters:
        warn_of_foreign_tokens(docs, splitter)
    labels = plan_labels(
        data,
        characters=characters,
        nested=nested,
        max_width=settings.max_width,
        earlier=[] if earlier is None else earlier.labels,
    )
    fit_segments(data, labels, characters=characters, nested=nested, changes=changes)
    if nested:
        layers = divide_entities(data, labels, earlier, changes)
    elif len(data[0].layers) == 1:
        layers = one_layer(labels, settings.head)
    else:
        layers = words_and_entities(labels)
    changes.warn()
    if earlier is not None and settings.intent:
        intents = list(dict.fromkeys([*earlier.intents, *intents]))
    parts = [(part, at) for at, each in enumerate(data) for part in stretches(each)]
    return _Gold(
        splitter, [part for part, _ in parts], [at for _, at in parts], labels, layers, intents
    )


def _in_two_layers(
    docs: Sequence[Doc], splitter: Splitter, changes: Changes, *, nested: bool, required: bool
) -> list[Aligned] | None:
    """Align words and entities as two layers. Gives ``None`` if some text is in no word."""
    data = [align(doc, [doc.words, doc.entities], splitter, changes, nested=nested) for doc in docs]
    if (bare := next((each.doc for each in data if not each.is_covered), None)) is None:
        return data
    if required:
        message = "The teacher has words everywhere, inside entities too. Label them here."
        raise DataError(message, bare.source)
    if nested:
        message = (
            "A nested model learns words only if they cover the text, and here some is in none."
        )
        raise DataError(f"{message} Label all the words, or give the entities alone.", bare.source)
    _log.info(located("Some text is in no word, so entities replace their words.", bare.source))
    return None
