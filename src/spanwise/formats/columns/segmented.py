"""Read and write segmented text, as in the SIGHAN bakeoffs: words between spaces."""

from collections.abc import Iterable, Iterator, Sequence

from spanwise.doc import Doc, outermost
from spanwise.formats.lines import Line, filled
from spanwise.formats.options import ReadOptions, WriteOptions
from spanwise.formats.tokens.sentences import Segment, Sentence, assemble
from spanwise.formats.tokens.splitting import Tokens


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    sentences = []
    for text, source in filled(lines):
        words = text.split()
        segments = [Segment(index, index + 1, None, is_word=True) for index in range(len(words))]
        sentences.append(Sentence(source, words, segments))
    return assemble(sentences, reading.notes)


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    """An empty document gives an empty line, so that output lines match input lines."""
    for doc in docs:
        # Beside words, an entity that has no words of its own counts as one.
        whole = outermost(doc.spans)[0] if doc.words and not doc.tokens else []
        offsets = doc.tokens or [(span.start, span.end) for span in whole]
        tokens = Tokens(Doc(doc.text, doc.spans, tokens=offsets, source=doc.source), writing.notes)
        tokens.note_spacing()
        yield " ".join(tokens.texts) + "\n"
