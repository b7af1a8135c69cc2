"""The description of a model that its folder stores: enough to rebuild it around its weights.

The fields of an encoder's and a head's spec have the names of the settings that they come from.
"""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spanwise.config import Boundaries, SpanFeature, Spec, Units
from spanwise.labels import Label, LabelSet, Layer

WINDOW = 512
"""The most units that are decoded together, and so the widest that any segment can be."""


class TransformerSpec(Spec):
    """A Hugging Face encoder that reads ``window`` sub-words at once, special tokens included.

    A unit's state is the last layer's at its first sub-word, or if ``pooled`` the mean over its
    sub-words and the upper layers. ``cases`` restores the case that the tokenizer takes away. A
    sentence's state is that of its first token, or of its last if the encoder is ``causal``.
    """

    kind: Literal["transformer"] = "transformer"
    config: dict[str, Any]
    window: int
    pooled: bool = False
    cases: bool = False
    causal: bool = False


class CompactSpec(Spec):
    """An encoder that is trained from scratch, with a convolution for each of the ``dilations``.

    With ``layout`` it also reads the whitespace before each unit, and the unit's script and length,
    and no word of its lexicon runs over whitespace.
    """

    kind: Literal["compact"] = "compact"
    embedding_size: int
    encoder_size: int
    dilations: list[int] = [1, 2, 1]
    layout: bool = False


class LatticeSpec(Spec):
    """A lattice LSTM, which is trained from scratch."""

    kind: Literal["lattice"] = "lattice"
    embedding_size: int
    encoder_size: int


class TableSpec(Spec):
    """No network: the table model scores words by look-ups. See ``backends.tables``."""

    kind: Literal["table"] = "table"


class SpanSpec(Spec):
    """The head of Lexical Unit Analysis. A ``gate`` of 0 prunes no span.

    ``hybrid`` makes the unit scores those of ``nn.hybrid``. Without ``span_features``, they are the
    only scores.
    """

    kind: Literal["span"] = "span"
    span_features: list[SpanFeature]
    hidden_size: int
    label_correlation: bool
    unit_scores: bool
    hybrid: bool = False
    gate: float = 0.0
    nested: bool = False


class JointSpec(Spec):
    """The head that also scores trees. ``grammar`` is that of ``text.grammar``, as JSON."""

    kind: Literal["joint"] = "joint"
    span_features: list[SpanFeature]
    hidden_size: int
    height: int
    pruning: float
    grammar: dict[str, Any]


class TaggerSpec(Spec):
    """A baseline that gives each unit a BIO tag."""

    kind: Literal["softmax", "bio-crf"]


class ImportedSpec(Spec):
    """The last layer of a token classifier that was trained elsewhere."""

    kind: Literal["imported"] = "imported"
    tags: list[str]


EncoderSpec = TransformerSpec | CompactSpec | LatticeSpec | TableSpec
HeadSpec = SpanSpec | JointSpec | TaggerSpec | ImportedSpec


class RedactionDefaults(Spec):
    """How a model redacts unless it is told otherwise.

    Its entities are hidden, except for those ``on_request``. ``scripts`` are the Unicode scripts
    that it has learnt, such as ``Latin``. Only a model of personal data states them, and its
    spans are then what redaction finds, checked forms included.
    """

    on_request: list[str] = []
    threshold: float = Field(gt=0, le=1)
    scripts: list[str] = []


class Architecture(Spec):
    """How a model reads text, how its network is shaped, and what it predicts."""

    units: Units
    whole_runs: bool
    """Whether a run of Latin letters, or of digits, is one unit among characters."""
    simplify: bool
    lexicon: bool = False
    boundaries: Boundaries = "none"
    """The finest parts of a text that no span leaves. Only ``sentences`` are also read alone."""
    single_lines: bool = False
    """Whether it learnt from no text of several lines, and so reads those parts alone too."""
    splits_symbols: bool = False
    """Whether a word always ends between a Chinese character and punctuation or a symbol."""

    encoder: EncoderSpec = Field(discriminator="kind")
    head: HeadSpec = Field(discriminator="kind")
    dropout: float

    labels: list[Label]
    layers: list[Layer]
    intents: list[str]
    redaction: RedactionDefaults | None = None

    @model_validator(mode="after")
    def _layers_hold_the_labels(self) -> Self:
        held = {label for layer in self.layers for label in layer.labels}
        unused = {at for at, label in enumerate(self.labels) if label.kind == "outside"}
        if not self.label_set.nested:  # only a nested model may inherit one from a flat model
            unused = set()
        if not held or held | unused != set(range(len(self.labels))):
            raise ValueError("the layers do not hold exactly the model's labels")
        return self

    @property
    def reads_words(self) -> bool:
        """Whether it is for spaced text, though its units are finer than words."""
        return self.units == "characters" and getattr(self.encoder, "layout", False)

    @property
    def gate(self) -> float:
        """The probability under which the head's gate prunes a span, or 0 without a gate."""
        return getattr(self.head, "gate", 0.0)

    @property
    def label_set(self) -> LabelSet:
        """The labels and layers, as everything that scores or decodes spans is given them."""
        return LabelSet(self.labels, self.layers, 2 if self.head.kind == "bio-crf" else 1)

    def with_labels(self, labels: LabelSet) -> "Architecture":
        """A copy that predicts other labels, or decodes them otherwise."""
        return self.model_copy(update={"labels": [*labels.labels], "layers": [*labels.layers]})
