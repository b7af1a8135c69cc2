"""The table of file formats, with the reader, the writer and the extensions of each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.formats.annotation import brat, doccano, inline, label_studio, rasa, webanno
from spanwise.formats.columns import conll, conllu, mtod, ontonotes, segmented, seq, slash
from spanwise.formats.lines import Line
from spanwise.formats.options import ReadOptions, WriteOptions, quote
from spanwise.formats.records import adapters, generic, jsonl
from spanwise.formats.trees import brackets
from spanwise.views import html


@dataclass(frozen=True, slots=True)
class Format:
    """``holds`` names the parts of a document that survive writing, besides text and spans.

    A format without ``read`` takes several files for a document, and has no form as a stream.
    """

    read: Callable[[Sequence[Line], ReadOptions], list[Doc]] | None
    write: Callable[[Iterable[Doc], WriteOptions], Iterator[str]] | None
    suffixes: tuple[str, ...] = ()
    holds: tuple[str, ...] = ()


_TREES = ("labels", "tokens", "word marks", "phrases")
_RECORDS = ("labels", "intents", "meta")
_ALL = (*_TREES, "heads", "intents", "scores", "alternatives", "meta", "empty documents")
FORMATS = {
    "jsonl": Format(jsonl.read, jsonl.write, (".jsonl", ".ndjson", ".jsonlines", ".json"), _ALL),
    "records": Format(generic.read, None, (adapters.DOCBIN,)),
    "inline": Format(inline.read, None),
    "conll": Format(
        conll.read,
        conll.write,
        (".conll", ".bio", ".iob", ".iob2", ".iobes", ".bioes", ".bilou", ".bmes"),
        ("labels", "tokens"),
    ),
    "conllu": Format(conllu.read, conllu.write, (".conllu",), (*_TREES, "heads", "intents")),
    "words": Format(
        segmented.read,
        segmented.write,
        (".words", ".seg"),
        ("tokens", "word marks", "empty documents"),
    ),
    "seq": Format(seq.read, seq.write, (".seq",), ("labels", "tokens", "intents")),
    "slash": Format(slash.read, None),
    "mtod": Format(mtod.read, None),
    "brackets": Format(
        brackets.read, brackets.write, (".brackets", ".ptb", ".mrg", ".fid", ".tree"), _TREES
    ),
    "ontonotes": Format(ontonotes.read, ontonotes.write, ("_conll", ".ontonotes"), _TREES),
    "brat": Format(None, None, (brat.ANNOTATIONS,), ("labels", "empty documents")),
    "doccano": Format(doccano.read, doccano.write, (), _RECORDS),
    "doccano-codepoints": Format(
        partial(doccano.read, unit="code points"), partial(doccano.write, utf16=False), (), _RECORDS
    ),
    "doccano-graphemes": Format(partial(doccano.read, unit="grapheme clusters"), None),
    "label-studio": Format(label_studio.read, label_studio.write, (), (*_RECORDS, "scores")),
    "rasa": Format(rasa.read, None, (".yml", ".yaml")),
    "webanno": Format(webanno.read, None),
    "html": Format(html.read, html.write, (".html", ".htm"), _ALL),
}
READABLE = [name for name in FORMATS if name != "html"]
WRITABLE = [name for name, format in FORMATS.items() if format.write or not format.read]


def check_name(name: str, known: Iterable[str], kind: str) -> str:
    if name not in known:
        raise ConfigError(f"{quote(name)} is not {kind}; choose from {', '.join(known)}")
    return name


def by_suffix(path: str | PurePath) -> str | None:
    ending = PurePath(path).name.lower()
    return next((name for name, f in FORMATS.items() if ending.endswith(f.suffixes)), None)
