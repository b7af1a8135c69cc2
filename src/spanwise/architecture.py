"""The description of a model that its folder stores: enough to rebuild it around its weights.

The fields of an encoder's and a head's spec have the names of the settings that they come from.
"""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from spanwise.config import Boundaries, SpanFeature, Units

WINDOW = 512
"""The most units that are decoded together, and so the widest that any segment can be."""

LabelKind = Literal["outside", "word", "entity", "compound"]


class _Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Label(_Spec):
    """A kind of segment. ``outside`` fills the gaps between spans, one unit at a time.

    A ``compound`` is a word of the coarser grain, which is made of one or more whole words.
    """

    name: str | None
    kind: LabelKind
    max_width: int


class Layer(_Spec):
    """Some of a model's labels, by number, which are decoded together as one structure.

    ``structure`` names a module of ``spanwise.structures``. The entities of a layer that is
    ``aligned_to`` an earlier one start and end where that layer's segments do. Scores are divided
    by ``temperature``. A segmentation with a ``threshold`` is decoded by minimum risk.
    """

    name: str
    labels: list[int]
    structure: Literal["segmentation", "nested", "forest"] = "segmentation"
    aligned_to: int | None = None
    temperature: float = 1.0
    threshold: float | None = None

    @property
    def nests(self) -> bool:
        """Whether its spans may lie inside one another, and so need not cover the text."""
        return self.structure == "nested"


class TransformerSpec(_Spec):
    """A Hugging Face encoder that reads ``window`` sub-words at once, special tokens included.

    A unit's state is the last layer's at its first sub-word, or if ``pooled`` the mean over its
    sub-words and the upper layers. ``cases`` restores the case that the tokenizer takes away.
    """

    kind: Literal["transformer"] = "transformer"
    config: dict[str, Any]
    window: int
    pooled: bool = False
    cases: bool = False


class CompactSpec(_Spec):
    """An encoder that is trained from scratch, with a convolution for each of the ``dilations``.

    With ``layout`` it also reads the whitespace before each unit, and the unit's script and length,
    and no word of its lexicon runs over whitespace.
    """

    kind: Literal["compact"] = "compact"
    embedding_size: int
    encoder_size: int
    dilations: list[int] = [1, 2, 1]
    layout: bool = False


class LatticeSpec(_Spec):
    """A lattice LSTM, which is trained from scratch."""

    kind: Literal["lattice"] = "lattice"
    embedding_size: int
    encoder_size: int


class SpanSpec(_Spec):
    """The head of Lexical Unit Analysis. A ``gate`` of 0 prunes no span.

    ``hybrid`` makes the unit scores those of ``nn.hybrid``, which need no ``span_features``.
    """

    kind: Literal["span"] = "span"
    span_features: list[SpanFeature]
    hidden_size: int
    label_correlation: bool
    unit_scores: bool
    hybrid: bool = False
    gate: float = 0.0
    nested: bool = False


class JointSpec(_Spec):
    """The head that also scores trees. ``grammar`` is that of ``text.grammar``, as JSON."""

    kind: Literal["joint"] = "joint"
    span_features: list[SpanFeature]
    hidden_size: int
    height: int
    pruning: float
    grammar: dict[str, Any]


class TaggerSpec(_Spec):
    """A baseline that gives each unit a BIO tag."""

    kind: Literal["softmax", "bio-crf"]


class ImportedSpec(_Spec):
    """The last layer of a token classifier that was trained elsewhere."""

    kind: Literal["imported"] = "imported"
    tags: list[str]


EncoderSpec = TransformerSpec | CompactSpec | LatticeSpec
HeadSpec = SpanSpec | JointSpec | TaggerSpec | ImportedSpec


class RedactionDefaults(_Spec):
    """How a model redacts unless it is told otherwise.

    Its entities are hidden, except for those ``on_request``. ``scripts`` are the Unicode scripts
    that it has learnt, such as ``Latin``, if it is known which.
    """

    on_request: list[str] = []
    threshold: float = Field(gt=0, le=1)
    scripts: list[str] = []


class Architecture(_Spec):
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
        unused = unused if self.nested else set()  # it is left over from a flat model's --init
        if not held or held | unused != set(range(len(self.labels))):
            raise ValueError("the layers do not hold exactly the model's labels")
        return self

    @property
    def max_width(self) -> int:
        """The widest segment of any label, in units."""
        return max(label.max_width for label in self.labels)

    @property
    def gate(self) -> float:
        """The probability under which the head's gate prunes a span, or 0 without a gate."""
        return getattr(self.head, "gate", 0.0)

    @property
    def nested(self) -> bool:
        """Whether its entities may overlap."""
        return any(layer.nests for layer in self.layers)

    @property
    def has_compounds(self) -> bool:
        """Whether its last layer has words of a coarser grain than its first."""
        return any(label.kind == "compound" for label in self.labels)

    @property
    def columns_per_label(self) -> int:
        """A BIO-CRF scores each label in two columns: for one unit, and for more."""
        return 2 if self.head.kind == "bio-crf" else 1

    @property
    def column_labels(self) -> list[Label]:
        """The label of each column of the span scores."""
        return [label for label in self.labels for _ in range(self.columns_per_label)]

    def columns(self, layer: Layer) -> list[int]:
        """The columns of the span scores that belong to a layer."""
        copies = self.columns_per_label
        return [label * copies + copy for label in layer.labels for copy in range(copies)]

    def with_temperatures(self, temperatures: Sequence[float]) -> "Architecture":
        """A copy with another temperature for each layer."""
        pairs = zip(self.layers, temperatures, strict=True)
        layers = [layer.model_copy(update={"temperature": value}) for layer, value in pairs]
        return self.model_copy(update={"layers": layers})

    def with_threshold(self, threshold: float) -> "Architecture":
        """A copy that is decoded by minimum risk, if its spans may be left out as outside text."""
        if all(label.kind != "outside" for label in self.labels):
            return self
        layers = [layer.model_copy(update={"threshold": threshold}) for layer in self.layers]
        return self.model_copy(update={"layers": layers})


def is_word(kind: LabelKind) -> bool:
    """Of either grain."""
    return kind in ("word", "compound")


def one_layer(labels: Sequence[Label], head: str) -> list[Layer]:
    """All labels compete for the same units."""
    structure: Any = "forest" if head == "joint" else "segmentation"
    return [Layer(name="spans", labels=list(range(len(labels))), structure=structure)]


def words_and_entities(labels: Sequence[Label]) -> list[Layer]:
    """Words cover the text, and entities and any compounds are made of whole words."""

    def of(*kinds: LabelKind) -> list[int]:
        return [at for at, label in enumerate(labels) if label.kind in kinds]

    upper = {"entities": of("outside", "entity"), "compounds": of("compound")}
    layers = [Layer(name=name, labels=own, aligned_to=0) for name, own in upper.items() if own]
    return [Layer(name="words", labels=of("word")), *layers]
