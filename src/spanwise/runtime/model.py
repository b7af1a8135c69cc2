"""The one way to predict: validation, the command line and library calls all come through it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from spanwise.doc import Doc
from spanwise.errors import DataError
from spanwise.runtime.decode import Scorer
from spanwise.runtime.dictionary import Dictionary
from spanwise.runtime.tagging import Options, Tagger
from spanwise.text.entries import Entry
from spanwise.text.features import Featurizer

if TYPE_CHECKING:
    from spanwise.metrics import Report

Entries = Dictionary | Mapping[str, str | None] | Iterable[str | Entry]

_READ_AHEAD = 256
_READ_AHEAD_CHARACTERS = 200_000


class Model:
    """A trained tagger. Get one from ``spanwise.load`` or ``spanwise.train``."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self._featurizer = featurizer
        self._architecture = featurizer.architecture
        self._scorer = scorer
        self._tag = Tagger(featurizer, scorer)

    def __repr__(self) -> str:
        kind = f"{self._architecture.encoder.kind} encoder over {self._architecture.units}"
        return f"<spanwise.Model: {kind}, {len(self.labels)} labels, {len(self.intents)} intents>"

    @property
    def labels(self) -> list[str]:
        """The labels that a span may have."""
        return sorted({label.name for label in self._architecture.labels if label.name is not None})

    @property
    def intents(self) -> list[str]:
        """The intents that a document may have."""
        return sorted(self._architecture.intents)

    def __call__(
        self,
        text: str,
        *,
        dictionary: Entries | None = None,
        top_k: int | None = None,
        threshold: float = 0.0,
    ) -> Doc:
        """Tag one string, of any length.

        ``dictionary`` is a ``Dictionary``, or what makes one. ``top_k`` fills ``doc.alternatives``
        with that many of the best analyses. Entities that score under ``threshold`` are left out.
        """
        if not isinstance(text, str):
            raise TypeError(
                f"A model takes one string, not {type(text).__name__}. "
                "Use model.pipe(texts) for many texts, or model.tag_tokens(tokens) for tokens."
            )
        return self._tag([Doc(text)], self._options(dictionary, top_k, threshold))[0]

    def tag_tokens(
        self,
        tokens: Iterable[str],
        *,
        dictionary: Entries | None = None,
        top_k: int | None = None,
        threshold: float = 0.0,
    ) -> Doc:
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
        options = self._options(dictionary, top_k, threshold)
        return self._tag([Doc(text, tokens=offsets)], options)[0]

    def pipe(
        self,
        texts: Iterable[str | Doc],
        *,
        dictionary: Entries | None = None,
        top_k: int | None = None,
        threshold: float = 0.0,
        read_ahead: int = _READ_AHEAD,
    ) -> Iterator[Doc]:
        """Tag many texts lazily and in order, reading up to ``read_ahead`` before it answers.

        A ``Doc`` is left as it is. Its result has its text, tokens and meta, and new spans.
        """
        if isinstance(texts, str | bytes | Doc):
            raise TypeError("pipe takes many texts. For one string, call model(text).")
        options = self._options(dictionary, top_k, threshold)
        return (doc for block in _blocks(texts, read_ahead) for doc in self._tag(block, options))

    def evaluate(
        self,
        gold: Iterable[Doc],
        *,
        raw: bool = False,
        vocabulary: Iterable[str] | None = None,
        training: Iterable[Doc] | None = None,
    ) -> "Report":
        """Tag gold documents and score the result. With ``raw``, their tokens are not shown.

        A joint model's phrases are scored against gold trees cut to the model's height.
        """
        return self._compare(list(gold), raw, vocabulary=vocabulary, training=training)[0]

    def _compare(self, gold: list[Doc], raw: bool, **known: Any) -> tuple["Report", list[Doc]]:
        """``evaluate``, with the predictions that it scored."""
        from spanwise.runtime.evaluation import score  # tagging starts sooner without it

        predicted = list(self.pipe(doc.text if raw else doc for doc in gold))
        return score(gold, predicted, self._featurizer, self._scorer, **known), predicted

    def _options(self, dictionary: Entries | None, top_k: int | None, threshold: float) -> Options:
        if not (dictionary is None or isinstance(dictionary, Dictionary)):
            dictionary = Dictionary(dictionary)
        return self._tag.options(dictionary, top_k, threshold)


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
