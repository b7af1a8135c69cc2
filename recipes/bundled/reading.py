"""Read public corpora, compressed or not, as text that people would write."""

import lzma
import re
import tempfile
import warnings
from pathlib import Path

import spanwise
from spanwise import Doc, Span

_QUOTES = {"``": '"', "''": '"'}
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]]+|(?i:n['’]t|['’](?:s|re|ve|ll|d|m))")
_NO_SPACE_AFTER = {"(", "[", "$", "£", "#"}
_HANDLE = re.compile(r"\w+")


def text_of(path: Path) -> str:
    content = path.read_bytes()
    return (lzma.decompress(content) if path.suffix == ".xz" else content).decode("utf-8-sig")


def read_columns(path: Path, token: int = 0, tag: int = -1) -> list[Doc]:
    """The sentences of a file with a token on each row, by the columns that count from 0.

    Rows that lack a token are left out: BTC has a few. A tag without a label counts as ``O``.
    """
    rows = []
    for line in text_of(path).split("\n"):
        cells = line.split("\t") if "\t" in line else line.split()
        if not line.strip():
            rows.append("")
        elif not line.startswith("# ") and len(cells) > 1 and cells[token].strip():
            label = cells[tag].strip()
            rows.append(f"{cells[token]}\t{label if re.match(r'[BIMES]-(?!O$)', label) else 'O'}")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", spanwise.DataWarning)
        (plain := Path(folder, "rows.conll")).write_text("\n".join(["token\ttag", *rows]), "utf-8")
        return spanwise.read(plain)


def read_universal(path: Path) -> list[Doc]:
    """A file of Universal NER, with each sentence's own text and without the label ``OTH``."""
    texts = re.findall(r"(?m)^# text = (.*)", text_of(path))
    return [_respaced(*pair) for pair in zip(read_columns(path, 1, 2), texts, strict=True)]


def _respaced(doc: Doc, text: str) -> Doc:
    """The document over its own text. If the tokens differ from it, names are searched for."""
    doc.spans = [span for span in doc.spans if span.label != "OTH"]
    if "".join(text.split()) != "".join(doc.text.split()):
        spans, done = [], 0
        for span in doc.spans:
            if (start := text.find(span.text, done)) < 0:
                return written(doc)
            spans.append(Span(start, done := start + len(span.text), span.label, span.text))
        return Doc(text, spans)
    own, places = (
        [at for at, c in enumerate(each) if not c.isspace()] for each in (doc.text, text)
    )
    moved = dict(zip(own, places, strict=True))
    edges = ((moved[span.start], moved[span.end - 1] + 1, span.label) for span in doc.spans)
    return Doc(text, [Span(start, end, label, text[start:end]) for start, end, label in edges])


def written(doc: Doc) -> Doc:
    """Undo a corpus's tokenisation. A mention such as ``@name`` becomes one word and one span."""
    assert doc.tokens is not None
    text, starts, ends, previous, quoting = "", {}, {}, "(", False
    for start, end in doc.tokens:
        word = _QUOTES.get(doc.text[start:end], doc.text[start:end])
        mention = previous == "@" and _HANDLE.fullmatch(word)
        closes = quoting if word == '"' else _NO_SPACE_BEFORE.fullmatch(word)
        opened = previous in _NO_SPACE_AFTER or (previous == '"' and quoting)
        text += "" if mention or closes or opened else " "
        starts[start] = len(text) - bool(mention or (previous == "#" and word[0].isalpha()))
        text += word
        ends[end], previous, quoting = len(text), word, quoting != (word == '"')
    places = {
        (starts[span.start], ends[span.end]): span.label
        for span in doc.entities
        if span.text not in ("@", "#")
    }
    return Doc(text, [Span(a, b, label, text[a:b]) for (a, b), label in places.items()])
