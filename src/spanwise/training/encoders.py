"""Prepare a new model's encoder for its data: the vocabulary or tokenizer, lexicon and window."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spanwise.architecture import EncoderSpec, TransformerSpec
from spanwise.backends.torch_scorer import read_trainable
from spanwise.errors import ConfigError
from spanwise.nn.inputs import Encoder
from spanwise.storage.folder import MANIFEST, subwords_for
from spanwise.text.align import Aligned
from spanwise.text.concatenation import Splitter
from spanwise.text.features import Featurizer
from spanwise.text.lexicon import Lexicon, WordIndex
from spanwise.text.subwords import RESERVED_POSITIONS, Subwords
from spanwise.text.unit_features import GAPS
from spanwise.text.vocabulary import Vocabulary
from spanwise.training.data.lexicons import read_lexicon, report_matches
from spanwise.training.presets import Preset
from spanwise.training.settings import Settings, encoder_kind

_SAMPLE = 500
_LONGEST_WINDOW = 512
_SHORTEST_WINDOW = 128
_USES_TO_LEARN_A_WORD = 3


class EncoderPlan(NamedTuple):
    """An encoder's spec, what it looks units up in, and its weights if they are pre-trained."""

    spec: EncoderSpec
    symbols: Subwords | Vocabulary
    lexicon: Lexicon | WordIndex | None
    pretrained: Encoder | None = None


def plan_encoder(
    data: Sequence[Aligned],
    splitter: Splitter,
    settings: Settings,
    preset: Preset,
    earlier: Featurizer | None,
    encoding: str,
) -> EncoderPlan:
    """Build the vocabulary and lexicon, or extend those of the ``earlier`` model."""
    kind, min_count = encoder_kind(settings.encoder), settings.min_count

    def sentences(step: int = 1) -> Iterator[list[str]]:
        return (splitter.forms(each.doc.text, each.units) for each in data[::step])

    lexicon = None if earlier is None else earlier.lexicon or earlier.index
    if earlier is None and settings.lexicon is not None and settings.lexicon != "none":
        lexicon = read_lexicon(settings.lexicon, splitter, encoding)
        report_matches(lexicon, list(sentences(1 + len(data) // _SAMPLE)), settings.lexicon)
        if kind != "compact" or min_count:
            lexicon = lexicon.learning(sentences(), min_count=min_count or _USES_TO_LEARN_A_WORD)
    if kind == "transformer":
        return _transformer(sentences(), settings, earlier, pooled=preset.pooled)._replace(
            lexicon=lexicon
        )
    known = Vocabulary(GAPS * bool(settings.layout)) if earlier is None else earlier.symbols
    assert isinstance(known, Vocabulary)
    vocabulary = known.extended(chain.from_iterable(sentences()), min_count or 1)
    return EncoderPlan(settings.spec(kind), vocabulary, lexicon)


def _transformer(
    sentences: Iterator[list[str]], settings: Settings, earlier: Featurizer | None, *, pooled: bool
) -> EncoderPlan:
    name, encoder = settings.encoder, None
    if earlier is None and (Path(name) / MANIFEST).exists():
        _, earlier, network = read_trainable(Path(name))
        if not network.has_transformer:
            raise ConfigError(f"{name} has no transformer to take. To go on from it, use --init.")
        encoder = network.encoder
    if earlier is None:
        from spanwise.nn.pretrained import load_pretrained  # transformers is slow to import

        pretrained = load_pretrained(name)
        loaded, tokenizer = pretrained.encoder, pretrained.tokenizer_json
        spec = settings.spec("transformer", config=loaded.settings(), window=pretrained.limit)
        spec = spec.model_copy(update={"causal": loaded.is_causal()})
        if pooled:
            cases = subwords_for(spec, settings.units, tokenizer).folds_case
            spec = spec.model_copy(update={"pooled": True, "cases": cases and loaded.can_add_cases})
        encoder = loaded.adapted(spec)
    else:
        spec, tokenizer = earlier.architecture.encoder, earlier.symbols.stored
        assert isinstance(spec, TransformerSpec)
        positions = spec.config.get("max_position_embeddings", 0) - RESERVED_POSITIONS
        spec = spec.model_copy(update={"window": max(spec.window, positions)})
    if (window := settings.window or 0) > spec.window:
        raise ConfigError(f"window is {window}, but the encoder reads at most {spec.window}.")
    # Positions that fine-tuning never reaches are read badly, so the window follows the data.
    longest = max(map(subwords_for(spec, settings.units, tokenizer).count, sentences)) + 2
    window = window or min(max(longest, _SHORTEST_WINDOW), _LONGEST_WINDOW, spec.window)
    spec = spec.model_copy(update={"window": window})
    return EncoderPlan(spec, subwords_for(spec, settings.units, tokenizer), None, encoder)
