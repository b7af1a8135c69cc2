"""From gold documents and settings to a network that is ready to learn, with its examples."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from spanwise.architecture import Architecture
from spanwise.config import TrainConfig
from spanwise.doc import Doc, is_plain_word
from spanwise.errors import ConfigError, DataError, located
from spanwise.nn.network import Network, build_network
from spanwise.runtime.folder import MANIFEST, find_folder, subwords_for
from spanwise.runtime.torch_scorer import read_trainable
from spanwise.text.align import Aligned, Changes, align, align_layers, stretches
from spanwise.text.expectations import Expectations
from spanwise.text.features import Featurizer
from spanwise.text.joined import Splitter
from spanwise.text.partial import scope_of
from spanwise.text.subwords import RESERVED_POSITIONS, Subwords
from spanwise.text.vocabulary import Vocabulary
from spanwise.training.checks import check_targets, warn_of_foreign_tokens
from spanwise.training.defaults import OWN_ENCODERS, settle_shape
from spanwise.training.examples import Example, make_examples
from spanwise.training.forests import GoldTrees
from spanwise.training.inheritance import inherit
from spanwise.training.labels import fit_segments, plan_labels
from spanwise.training.lexicons import read_lexicon, report_matches

if TYPE_CHECKING:
    from spanwise.nn.pretrained import Pretrained

_log = logging.getLogger("spanwise")

_LONGEST_WINDOW = 512
_SHORTEST_WINDOW = 128
_USES_TO_LEARN_A_WORD = 3


@dataclass(frozen=True)
class Setup:
    """What the training loop works on."""

    config: TrainConfig
    featurizer: Featurizer
    network: Network
    examples: list[Example]


@dataclass(frozen=True)
class Teaching:
    """A teacher, whose labels a student takes, and what it expects of each document, by ``id``."""

    name: str
    architecture: Architecture
    expectations: Mapping[int, Expectations]


def set_up(
    docs: Sequence[Doc],
    config: TrainConfig,
    encoding: str = "utf-8",
    teaching: Teaching | None = None,
) -> Setup:
    """Settle the open settings, prepare the gold data, and build the network."""
    earlier, earlier_network = None, None
    if config.init is not None:
        _, earlier, earlier_network = read_trainable(find_folder(config.init))
        if earlier.architecture.tags is not None:
            raise ConfigError(f"{config.init} was not trained by Spanwise. Give it as --encoder.")
    before = None if earlier is None else earlier.architecture
    config = settle_shape(config, docs, before)
    partial = any(map(scope_of, docs))
    if partial and (
        teaching or config.head == "joint" or config.gate or config.loss != "likelihood"
    ):
        raise ConfigError(
            "Partial annotation is learnt by the likelihood, and not by a student, a joint model "
            "or one with a gate. Leave out that setting, or the partly annotated documents."
        )
    architecture, data = _prepare(docs, config, teaching.architecture if teaching else before)
    trees = GoldTrees(data, architecture, before) if architecture.head == "joint" else None
    if trees is not None:
        architecture = architecture.model_copy(update={"grammar": trees.grammar.to_json()})
    torch.manual_seed(config.seed)
    pretrained = None
    if earlier is None and architecture.encoder == "transformer":
        from spanwise.nn.pretrained import load_pretrained  # transformers is slow to import

        if (Path(str(config.encoder)) / MANIFEST).exists():
            raise ConfigError(
                f"{config.encoder} is a Spanwise model. To go on from it, use --init."
            )
        pretrained = load_pretrained(str(config.encoder))
    featurizer = _featurizer(architecture, data, config, earlier, pretrained, encoding)
    encoder = None if pretrained is None else pretrained.encoder
    network = build_network(featurizer, encoder=encoder, loss=config.loss or "likelihood")
    if earlier_network is not None:
        inherit(network, earlier_network)
    examples = make_examples(data, featurizer, partial=partial)
    if trees is not None:
        trees.attach(examples)
    if teaching is not None:
        for each, example in zip(data, examples, strict=True):
            taught = teaching.expectations.get(id(each.doc))
            example.gold = taught or Expectations.certain(example.gold)
    return Setup(config, featurizer, network, examples)


def _prepare(
    docs: Sequence[Doc], config: TrainConfig, earlier: Architecture | None
) -> tuple[Architecture, list[Aligned]]:
    """``earlier`` describes the model that ``config.init`` names, or else a teacher."""
    assert config.units is not None
    characters = config.units == "characters"
    has_words = any(is_plain_word(span) for doc in docs for span in doc.spans)
    whole_runs = earlier.whole_runs if earlier and not config.init else characters and has_words
    splitter = Splitter(config.units, whole_runs, bool(config.simplify))
    teacher = None if config.init else earlier
    data, changes = _aligned(docs, splitter, config, teacher)
    layers = [*data, *(each.above for each in data if each.above)]
    intents = sorted({doc.intent for doc in docs if doc.intent is not None and config.intent})
    check_targets(layers, intents=bool(intents), characters=characters)
    if not characters:
        warn_of_foreign_tokens(docs, splitter)
    labels = plan_labels(
        layers,
        characters=characters,
        max_width=config.max_width,
        earlier=[] if earlier is None else earlier.labels,
    )
    fit_segments(layers, labels, characters=characters, changes=changes)
    changes.warn()
    data = [stretch for each in data for stretch in stretches(each)]
    if earlier is not None and config.intent:
        intents = list(dict.fromkeys([*earlier.intents, *intents]))
    fields = config.model_dump(include=set(Architecture.model_fields)) | {
        "whole_runs": splitter.whole_runs,
        "encoder": config.encoder if config.encoder in OWN_ENCODERS else "transformer",
        "lexicon": earlier.lexicon if earlier and config.init else config.lexicon != "none",
        "labels": labels,
        "layered": data[0].above is not None,
        "intents": intents,
    }
    return Architecture.model_validate(fields), data


def _aligned(
    docs: Sequence[Doc], splitter: Splitter, config: TrainConfig, teacher: Architecture | None
) -> tuple[list[Aligned], Changes]:
    """In two layers where the span head learns from text that is all words, and has entities."""
    layered = any(doc.entities for doc in docs) and any(doc.words for doc in docs)
    if teacher.layered if teacher else layered and config.head == "span":
        changes = Changes()
        data = [align_layers(doc, splitter, changes) for doc in docs]
        bare = next((each.doc for each in data if not each.is_covered), None)
        if bare is None:
            return data, changes
        if teacher is not None:
            message = "The teacher has words everywhere, inside entities too. Label them here."
            raise DataError(message, bare.source)
        _log.info(located("Some text is in no word, so entities replace their words.", bare.source))
    changes = Changes()
    return [align(doc, splitter, changes) for doc in docs], changes


def _featurizer(
    architecture: Architecture,
    data: Sequence[Aligned],
    config: TrainConfig,
    earlier: Featurizer | None,
    pretrained: "Pretrained | None",
    encoding: str,
) -> Featurizer:
    splitter = Splitter(architecture.units, architecture.whole_runs, architecture.simplify)
    sentences = [splitter.forms(each.doc.text, each.units) for each in data]
    lexicon = None if earlier is None else earlier.lexicon
    if earlier is None and architecture.lexicon:
        lexicon = read_lexicon(str(config.lexicon), splitter, encoding)
        report_matches(lexicon, sentences, str(config.lexicon))
        if architecture.encoder != "compact" or config.min_count:
            uses = config.min_count or _USES_TO_LEARN_A_WORD
            lexicon = lexicon.learning(sentences, min_count=uses)
    if pretrained is not None:
        settings, tokenizer = pretrained.encoder.settings(), pretrained.tokenizer_json
        limit = pretrained.limit
    elif earlier is not None and isinstance(earlier.symbols, Subwords):
        settings, tokenizer = earlier.architecture.transformer or {}, earlier.symbols.stored
        positions = settings.get("max_position_embeddings", 0) - RESERVED_POSITIONS
        limit = max(earlier.architecture.window or _SHORTEST_WINDOW, positions)
    else:
        known = Vocabulary() if earlier is None else earlier.symbols
        assert isinstance(known, Vocabulary)
        vocabulary = known.extended(chain.from_iterable(sentences), config.min_count or 1)
        return Featurizer(architecture, vocabulary, lexicon)
    if (config.window or 0) > limit:
        raise ConfigError(f"window is {config.window}, but the encoder reads at most {limit}.")
    architecture = architecture.model_copy(update={"transformer": settings, "window": limit})
    # Positions that fine-tuning never reaches are read badly, so the window follows the data.
    counter = subwords_for(architecture, tokenizer)
    longest = max(map(counter.count, sentences)) + 2
    window = config.window or min(max(longest, _SHORTEST_WINDOW), _LONGEST_WINDOW, limit)
    architecture = architecture.model_copy(update={"window": window})
    return Featurizer(architecture, subwords_for(architecture, tokenizer), lexicon)
