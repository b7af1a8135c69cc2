"""Turn documents into the (start, end, label) items that are scored, ignoring whitespace."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from spanwise.doc import Doc, Phrase, Span, check_offsets, marks, outermost, unfolded
from spanwise.errors import DataError
from spanwise.formats.pairing import pair_up
from spanwise.formats.spacing import visible, visible_before
from spanwise.text.partial import scope_of

Item = tuple[int, int, str | None]
Items = Counter[Item]


class DocItems:
    """The gold or the predicted analysis of one document."""

    def __init__(self, doc: Doc) -> None:
        self.doc = doc = unfolded(doc)
        check_offsets(doc, doc.source)
        self.characters = visible(doc.text)
        self._before = visible_before(doc.text)
        self.entities = Counter(dict.fromkeys(self._place(doc.entities), 1))
        self.words = Counter(dict.fromkeys(self._place(doc.words), 1))
        self.phrases = Counter(self._place(doc.phrases))
        if doc.tokens:
            self._token_ends = [self._before[end] for _, end in doc.tokens]
        else:
            self._token_ends = list(accumulate(map(len, doc.text.split())))

    def merged_leaves(self) -> Items:
        """Entities, and the words outside them."""
        return Counter(self._place(outermost(self.doc.spans)[0]))

    @property
    def has_inner_words(self) -> bool:
        """Whether some entity is cut into words."""
        starts = {start for start, _, _ in self.words}
        return any(start in starts for start, _, _ in self.entities)

    def finest_leaves(self) -> Items:
        """Words, and the entities that have no words inside them."""
        starts = {start for start, _, _ in self.words}
        return self.words + Counter(item for item in self.entities if item[0] not in starts)

    def scores(self, *, labelled: bool) -> dict[Item, float | None]:
        """The probability that each span was given."""
        spans = self.doc.spans
        return {
            (start, end, label if labelled else None): span.score
            for (start, end, label), span in zip(self._place(spans), spans, strict=True)
        }

    def text(self, item: Item) -> str:
        return self.characters[item[0] : item[1]]

    def token_count(self, item: Item) -> int:
        """How many of this side's tokens the item touches."""
        return bisect_left(self._token_ends, item[1]) - bisect_right(self._token_ends, item[0]) + 1

    def _place(self, items: Iterable[Span | Phrase]) -> list[Item]:
        return [(self._before[item.start], self._before[item.end], item.label) for item in items]


def sides(gold: Iterable[Doc], predicted: Iterable[Doc]) -> tuple[list[DocItems], list[DocItems]]:
    pairs = pair_up(gold, predicted, ("the gold data", "the predictions"))
    return [DocItems(truth) for truth, _ in pairs], [DocItems(_in_scope(*pair)) for pair in pairs]


def _in_scope(gold: Doc, predicted: Doc) -> Doc:
    """The prediction, without the spans that partial annotation neither confirms nor denies."""
    if (scope := scope_of(gold)) is None:
        return predicted
    if predicted.text != gold.text:
        message = "this text is partly annotated, so its prediction needs the very same text"
        raise DataError(message, gold.source)
    marked = marks(unfolded(gold).spans)
    spans = unfolded(predicted).spans
    kept = [s for s in spans if scope.covers(s) or (s.start, s.end, s.label) in marked]
    return replace(predicted, spans=kept)


def entity_texts(docs: Iterable[Doc]) -> set[str]:
    return {visible(span.text) for doc in docs for span in doc.entities}
