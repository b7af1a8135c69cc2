"""The open corpora that ``en`` learns from and is scored on, as text that people would write."""

import lzma
import re
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import spanwise
from spanwise import Doc, Span

_QUOTES = {"``": '"', "''": '"'}
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]]+|(?i:n['’]t|['’](?:s|re|ve|ll|d|m))")
_NO_SPACE_AFTER = {"(", "[", "$", "£", "#"}
_SENTENCE_BREAK = re.compile(r"(?<=[a-z0-9)]{3}[.!?])(?<!Corp\.)(?<!Prof\.) +(?=[\"“]?[A-Z])")
_HANDLE = re.compile(r"\w+")


def read(path: Path) -> list[Doc]:
    """A corpus without its rows that lack a token, of which BTC has a few."""
    rows = path.read_text("utf-8").split("\n")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", spanwise.DataWarning)
        whole = Path(folder, path.name)
        whole.write_text("\n".join(row for row in rows if len(row.split()) != 1), "utf-8")
        return list(spanwise.read(whole))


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


def btc(corpora: Path, split: str) -> list[Doc]:
    """The makers' split: F is for testing, and the second half of H for development."""
    sections = {"train": "abegh", "dev": "h", "test": "f"}[split]
    docs = []
    for name in sections:
        own = read(corpora / f"btc/{name}.conll")
        half = len(own) // 2
        docs += own if name != "h" else own[:half] if split == "train" else own[half:]
    return [written(doc) for doc in docs]


def wnut(corpora: Path, split: str) -> list[Doc]:
    names = {"train": "wnut17train.conll", "dev": "emerging.dev.conll"}
    name = names.get(split, "emerging.test.annotated")
    return [written(doc) for doc in read(corpora / "wnut17" / name)]


def ewt(corpora: Path, split: str) -> list[Doc]:
    if split == "train":
        docs = universal(corpora / "uner_en_ewt_train/en_ewt-ud-train.iob2.xz")
    else:
        docs = spanwise.read(corpora / f"uner_en_ewt/en_ewt-ud-{split}.iob2")
    return [replace(doc, tokens=None) for doc in docs]


def universal(path: Path) -> list[Doc]:
    """A compressed file of Universal NER, without its stray tags and its ragged last columns."""
    text = re.sub(r"\t[BI]-O(?:TH)?\t", "\tO\t", lzma.decompress(path.read_bytes()).decode())
    text = re.sub(r"(?m)^(\d+\t[^\t]+\t[^\t\n]+)\t.*", r"\1", text)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", spanwise.DataWarning)
        (plain := Path(folder, path.stem)).write_text(text, "utf-8")
        return spanwise.read(plain)


def news(corpora: Path) -> list[str]:
    return (corpora / "ntrex/newstest2019-src.eng.txt").read_text("utf-8").splitlines()


def fewnerd(corpora: Path) -> list[Doc]:
    return [written(doc) for path in sorted(corpora.glob("fewnerd/*.txt")) for doc in read(path)]


def multiconer(corpora: Path) -> list[Doc]:
    paths = sorted(corpora.glob("multiconer2_en/en-train*"))
    return [written(doc) for path in paths for doc in spanwise.read(path)]


def gum(corpora: Path) -> Iterator[tuple[str, list[Doc]]]:
    """Each document's name and sentences, in the genres that come from Wikimedia's projects."""
    for genre in ("news", "bio", "voyage", "interview"):
        for path in sorted(corpora.glob(f"gum/const/GUM_{genre}_*")):
            yield path.stem, [written(doc) for doc in spanwise.read(path)]


def anc(corpora: Path, name: str) -> list[str]:
    """The sentences of a part of the American National Corpus."""
    text = lzma.decompress((corpora / f"en_text/{name}.txt.xz").read_bytes()).decode()
    return [" ".join(s.split()) for line in text.split("\n") for s in _SENTENCE_BREAK.split(line)]
