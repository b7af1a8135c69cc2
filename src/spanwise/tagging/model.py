"""``Model``: the public interface for prediction, which training and the commands use too."""

import operator
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from spanwise.backends import Scorer
from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError
from spanwise.rules.dictionary import Entries, compiled
from spanwise.rules.validators import PHONE_REGIONS
from spanwise.tagging.grains import of_grain
from spanwise.tagging.tagger import Options, Tagger
from spanwise.text.features import Featurizer

if TYPE_CHECKING:
    from spanwise.metrics import Report
    from spanwise.redaction.redactor import Redactor

Frame = TypeVar("Frame")

READ_AHEAD = 256
_READ_AHEAD_CHARACTERS = 200_000


class Model:
    """A trained tagger. Get one from ``spanwise.load`` or ``spanwise.train``."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer, folder: Path | None = None) -> None:
        featurizer, scorer = of_grain(featurizer, scorer, "fine")
        self._featurizer = featurizer
        self._architecture = featurizer.architecture
        self._scorer, self._folder = scorer, folder
        self._tag = Tagger(featurizer, scorer)

    def __repr__(self) -> str:
        kind = f"{self._architecture.encoder.kind} encoder over {self._architecture.units}"
        return f"<spanwise.Model: {kind}, {len(self.labels)} labels, {len(self.intents)} intents>"

    @property
    def labels(self) -> list[str]:
        """The labels that a span may have."""
        return sorted(set(self._featurizer.labels.names))

    @property
    def intents(self) -> list[str]:
        """The intents that a document may have."""
        return sorted(self._architecture.intents)

    def __call__(
        self,
        text: str | Doc,
        *,
        dictionary: Entries | None = None,
        top_k: int | None = None,
        threshold: float = 0.0,
        keep: bool = False,
    ) -> Doc:
        """Tag one string or ``Doc``, of any length.

        ``dictionary`` is a ``Dictionary``, or what makes one. ``top_k`` fills ``doc.alternatives``
        with that many of the best analyses. Entities that score under ``threshold`` are left out.
        With ``keep``, the spans that a ``Doc`` has are forced, and the rest is decoded around them.
        """
        if not isinstance(text, str | Doc):
            raise TypeError(
                f"A model takes one string, not {type(text).__name__}. "
                "Use model.pipe(texts) for many texts, or model.tag_tokens(tokens) for tokens."
            )
        options = self._options(dictionary, top_k, threshold, keep)
        return self._tagged([_untagged(text, 0, keep)], options)[0]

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
        return self._tagged([Doc(text, tokens=offsets)], options)[0]

    def pipe(
        self,
        texts: Iterable[str | Doc],
        *,
        dictionary: Entries | None = None,
        top_k: int | None = None,
        threshold: float = 0.0,
        read_ahead: int = READ_AHEAD,
        keep: bool = False,
    ) -> Iterator[Doc]:
        """Tag many texts lazily and in order, reading up to ``read_ahead`` before it answers.

        A ``Doc`` is left as it is. Its result has its text, tokens and meta, and new spans.
        """
        if isinstance(texts, str | bytes | Doc):
            raise TypeError("pipe takes many texts. For one string, call model(text).")
        refuse_table(texts, 'model.tag_table(table, column="text")')
        options = self._options(dictionary, top_k, threshold, keep)
        blocks = in_blocks(texts, read_ahead, keep)
        return (doc for block in blocks for doc in self._tagged(block, options))

    def redact(
        self,
        text: str,
        labels: Iterable[str] | None = None,
        threshold: float | None = None,
        *,
        dictionary: Entries | None = None,
        builtin: bool | Iterable[str] = True,
        regions: Iterable[str] = PHONE_REGIONS,
        numbered: bool = False,
        **settings: Any,
    ) -> str:
        """The text with ``[LABEL]`` in place of its personal data, and of this model's entities.

        With ``numbered``, each distinct text has its own stand-in, such as ``[PERSON_1]``. The
        other arguments are those of ``Redactor``.
        """
        settings |= {"dictionary": dictionary, "builtin": builtin, "regions": regions}
        return self._redactor(labels, threshold, numbered, settings)(text).text

    def redact_all(
        self,
        texts: Iterable[str | Doc],
        labels: Iterable[str] | None = None,
        threshold: float | None = None,
        *,
        dictionary: Entries | None = None,
        builtin: bool | Iterable[str] = True,
        regions: Iterable[str] = PHONE_REGIONS,
        numbered: bool = False,
        read_ahead: int = READ_AHEAD,
        **settings: Any,
    ) -> Iterator[str]:
        """``redact`` many texts lazily and in order. Numbered stand-ins hold across all of them."""
        settings |= {"dictionary": dictionary, "builtin": builtin, "regions": regions}
        redactor = self._redactor(labels, threshold, numbered, settings)
        return (result.text for result in redactor.pipe(texts, read_ahead=read_ahead))

    def tag_table(
        self,
        frame: Frame,
        column: str = "text",
        *,
        dictionary: Entries | None = None,
        threshold: float = 0.0,
    ) -> Frame:
        """Tag a column of a pandas, Polars or Arrow table, and give a table of the same kind.

        It has a row for each span: the input's other columns, then ``document`` (the input's row,
        from 0), ``start``, ``end``, ``label``, ``text`` and ``score``. A missing text is empty.
        """
        from spanwise.tagging.frames import tag_frame  # tagging starts sooner without it

        tag = partial(self.pipe, dictionary=dictionary, threshold=threshold)
        return tag_frame(frame, column, tag)

    def suggest(
        self, texts: Iterable[str | Doc], count: int = 100, *, exclude: Iterable[str | Doc] = ()
    ) -> list[Doc]:
        """The ``count`` texts that are most worth labelling, tagged, the most useful first.

        They have the words of which the model is least sure over all the texts, and that the texts
        in ``exclude`` lack. Each has its entropy under ``meta["entropy"]``. Near copies of one
        another, or of a text in ``exclude``, are passed over, so there may be fewer.
        """
        from spanwise.jit.arrays import Doubles
        from spanwise.labelling.suggestions import entropies, most_useful, uncertainties

        if any(isinstance(each, str | bytes | Doc) for each in (texts, exclude)):
            raise TypeError("suggest takes many texts, and so does exclude. Give a list.")
        if operator.index(count) < 1:
            raise ConfigError(f"count is {count}. Give 1 or more.")
        docs, uncertainty = list[Doc](), list[Doubles]()
        for block in filter(None, in_blocks(texts, READ_AHEAD)):
            docs += block
            uncertainty += uncertainties(self._tag, self._featurizer, block)
        labelled = chain.from_iterable(in_blocks(exclude, READ_AHEAD))
        numbers = most_useful(docs, uncertainty, labelled, self._featurizer.splitter, count)
        chosen = list[Doc]()
        for block in filter(None, in_blocks((docs[number] for number in numbers), READ_AHEAD)):
            for doc, nats in zip(block, entropies(self._tag, self._featurizer, block), strict=True):
                doc.meta["entropy"] = round(float(nats), 4)
            chosen += self.pipe(block)
        return chosen

    def evaluate(
        self,
        gold: Iterable[Doc],
        *,
        raw: bool = False,
        vocabulary: Iterable[str] | None = None,
        training: Iterable[Doc] | None = None,
        dictionary: Entries | None = None,
    ) -> "Report":
        """Tag gold documents and score the result. With ``raw``, their tokens are not shown.

        A joint model's phrases are scored against gold trees cut to the model's height.
        """
        return self._compare(list(gold), raw, dictionary, vocabulary=vocabulary, training=training)[
            0
        ]

    def _compare(
        self, gold: list[Doc], raw: bool, dictionary: Entries | None = None, **known: Any
    ) -> tuple["Report", list[Doc]]:
        """``evaluate``, with the predictions that it scored."""
        from spanwise.tagging.evaluation import score  # tagging starts sooner without it

        predicted = list(
            self.pipe((doc.text if raw else doc for doc in gold), dictionary=dictionary)
        )
        return score(gold, predicted, self._featurizer, self._scorer, **known), predicted

    def _tagged(self, docs: list[Doc], options: Options) -> list[Doc]:
        docs, redaction = self._tag(docs, options), self._architecture.redaction
        if redaction is None or not redaction.scripts:
            return docs
        from spanwise.redaction.spans import with_findings

        return with_findings(self, docs, options)

    def _redactor(
        self, labels: Any, threshold: float | None, numbered: bool, settings: dict[str, Any]
    ) -> "Redactor":
        from spanwise.redaction.redactor import Redactor  # tagging starts sooner without it

        style: dict[str, Any] = {"stand_ins": "numbered"} if numbered else {}
        return Redactor(self, labels, threshold, **(settings | style))

    def _options(
        self, dictionary: Entries | None, top_k: int | None, threshold: float, keep: bool = False
    ) -> Options:
        return self._tag.options(compiled(dictionary), top_k, threshold, keep)


def refuse_table(texts: object, remedy: str) -> None:
    """Iterating over a data frame gives its columns, or their names."""
    if hasattr(texts, "columns"):
        raise TypeError(f"These are texts in a table. Give one of its columns, or call {remedy}.")


def in_blocks(texts: Iterable[str | Doc], most: int, keep: bool = False) -> Iterator[list[Doc]]:
    block: list[Doc] = []
    characters = 0
    for index, text in enumerate(texts):
        block.append(_untagged(text, index, keep))
        characters += len(block[-1].text)
        if len(block) >= most or characters >= _READ_AHEAD_CHARACTERS:
            yield block
            block, characters = [], 0
    yield block


def _untagged(text: str | Doc, index: int, keep: bool) -> Doc:
    if isinstance(text, str):
        return Doc(text)
    if isinstance(text, Doc):
        tokens = None if text.tokens is None else list(text.tokens)
        spans = list(text.spans) if keep else []
        return Doc(text.text, spans, tokens=tokens, meta=dict(text.meta), source=text.source)
    raise TypeError(f"Text {index} is {type(text).__name__}. pipe takes strings or Docs.")
