"""Learn the documents' phrases as a layer of longer words, over their words and entities."""

from collections.abc import Sequence

from spanwise.doc import Span
from spanwise.errors import ConfigError, DataError
from spanwise.text.align import Aligned, Changes, align
from spanwise.text.concatenation import Splitter


def add_compounds(
    data: Sequence[Aligned], splitter: Splitter, changes: Changes, *, nested: bool
) -> None:
    """Give each document a last layer, of its outermost phrases."""
    if nested or len(data[0].layers) != 2:
        raise ConfigError(
            "compounds needs the span head without nesting, and data that has entities and is "
            "covered by words. Leave it out."
        )
    for each in data:
        spans = [Span(p.start, p.end, p.label, p.text, is_word=True) for p in each.doc.phrases]
        own = align(each.doc, [spans], splitter, changes)
        starts = {word.start for word in each.layers[0]}
        if not own.is_covered or any(segment.start not in starts for segment in own.layers[0]):
            message = "With compounds, every word must lie whole in a phrase. Mend the phrases."
            raise DataError(message, each.doc.source)
        each.layers.append([segment._replace(kind="compound") for segment in own.layers[0]])
