"""The one prediction path: validation, the command line and library calls all come through it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from spanwise.doc import Doc
from spanwise.errors import DataError
from spanwise.metrics import Report, evaluate
from spanwise.runtime.decode import Decoder, Scorer
from spanwise.runtime.pruning import pruning_loss
from spanwise.runtime.reading import Reading
from spanwise.text.features import Featurizer
from spanwise.text.trees import entity_coverage, limit_height

_READ_AHEAD = 256
_READ_AHEAD_CHARACTERS = 200_000
_COVERAGE_HEIGHTS = range(1, 7)


class Model:
    """A trained tagger. Get one from ``spanwise.load`` or ``spanwise.train``."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self._featurizer = featurizer
        self._architecture = featurizer.architecture
        self._scorer = scorer
        self._decode = Decoder(self._architecture)

    def __repr__(self) -> str:
        kind = f"{self._architecture.encoder} encoder over {self._architecture.units}"
        return f"<spanwise.Model: {kind}, {len(self.labels)} labels, {len(self.intents)} intents>"

    @property
    def labels(self) -> list[str]:
        """The labels that a span may have."""
        return sorted({label.name for label in self._architecture.labels if label.name is not None})

    @property
    def intents(self) -> list[str]:
        """The intents that a document may have."""
        return sorted(self._architecture.intents)

    def __call__(self, text: str) -> Doc:
        """Tag one string, of any length."""
        if not isinstance(text, str):
            raise TypeError(
                f"A model takes one string, not {type(text).__name__}. "
                "Use model.pipe(texts) for many texts, or model.tag_tokens(tokens) for tokens."
            )
        return self._tag([Doc(text)])[0]

    def tag_tokens(self, tokens: Iterable[str]) -> Doc:
        """Tag tokens, joined by spaces. Spans also get ``token_start`` and ``token_end``."""
        if isinstance(tokens, str):
            raise TypeError("tag_tokens takes a list of strings. For one string, call model(text).")
        words = list(tokens)
        text, offsets = " ".join(words), []
        starts = accumulate((len(word) + 1 for word in words), initial=0)
        for index, (word, start) in enumerate(zip(words, starts, strict=False)):
            if not word.strip():
                raise DataError(f"Token {index} is {word!r}. Leave out tokens that are blank.")
            offsets.append((start + len(word) - len(word.lstrip()), start + len(word.rstrip())))
        return self._tag([Doc(text, tokens=offsets)])[0]

    def pipe(self, texts: Iterable[str | Doc], *, read_ahead: int = _READ_AHEAD) -> Iterator[Doc]:
        """Tag many texts lazily and in order, reading up to ``read_ahead`` before it answers.

        A ``Doc`` is left as it is. Its result has its text, tokens and meta, and new spans.
        """
        if isinstance(texts, str | bytes | Doc):
            raise TypeError("pipe takes many texts. For one string, call model(text).")
        return (doc for block in _blocks(texts, read_ahead) for doc in self._tag(block))

    def evaluate(
        self,
        gold: Iterable[Doc],
        *,
        raw: bool = False,
        vocabulary: Iterable[str] | None = None,
        training: Iterable[Doc] | None = None,
    ) -> Report:
        """Tag gold documents and score the result. With ``raw``, their tokens are not shown.

        A joint model's phrases are scored against gold trees cut to the model's height.
        """
        gold, height = list(gold), self._architecture.height
        predicted = list(self.pipe(doc.text if raw else doc for doc in gold))
        target = gold if height is None else limit_height(gold, height)
        report = evaluate(target, predicted, vocabulary=vocabulary, training=training)
        if height is None:
            return report
        nested = any(doc.phrases and doc.entities for doc in gold)
        return replace(
            report,
            entity_coverage=entity_coverage(gold, _COVERAGE_HEIGHTS) if nested else None,
            pruning_loss=pruning_loss(gold, self._featurizer, self._scorer),
        )

    def _tag(self, docs: list[Doc]) -> list[Doc]:
        split, labels = self._featurizer.splitter.offsets, self._architecture.chart_labels
        readings = [Reading(doc, split(doc.text, doc.tokens), labels) for doc in docs]
        while readings := [reading for reading in readings if reading.window]:
            for chosen in self._featurizer.groups([len(each.window) for each in readings]):
                group = [readings[index] for index in chosen]
                sentences = [self._featurizer.encode(each.doc.text, each.window) for each in group]
                batch = self._featurizer.batch(sentences)
                analyses = self._decode(self._scorer.score(batch), batch["lengths"])
                for reading, analysis in zip(group, analyses, strict=True):
                    reading.accept(analysis)
        return docs


def _blocks(texts: Iterable[str | Doc], most: int) -> Iterator[list[Doc]]:
    block: list[Doc] = []
    characters = 0
    for index, text in enumerate(texts):
        block.append(_untagged(text, index))
        characters += len(block[-1].text)
        if len(block) >= most or characters >= _READ_AHEAD_CHARACTERS:
            yield block
            block, characters = [], 0
    yield block


def _untagged(text: str | Doc, index: int) -> Doc:
    if isinstance(text, str):
        return Doc(text)
    if isinstance(text, Doc):
        tokens = None if text.tokens is None else list(text.tokens)
        return Doc(text.text, tokens=tokens, meta=dict(text.meta), source=text.source)
    raise TypeError(f"Text {index} is {type(text).__name__}. pipe takes strings or Docs.")
