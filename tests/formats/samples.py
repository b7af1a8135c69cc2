"""Small files in every format, and helpers to read them."""

import os
from pathlib import Path

import pytest

from spanwise.doc import Doc, Span, in_order
from spanwise.formats import read

CORPORA = Path(os.environ.get("SPANWISE_CORPORA", "corpora")).resolve()
needs_corpora = pytest.mark.corpora


def conllu(*rows):
    """Rows of ``ID FORM UPOS HEAD [MISC]`` as CoNLL-U; comments pass through."""
    lines = []
    for row in rows:
        if row and not row.startswith("#"):
            number, form, upos, head, misc = [*row.split(), "_"][:5]
            row = "\t".join([number, form, "_", upos, "_", "_", head, "_", "_", misc])
        lines.append(row + "\n")
    return "".join(lines) + "\n"


SAMPLES = {
    "conll": "Nora NNP B-PER\nValé NNP I-PER\nleft VBD O\n\nOslo NNP B-LOC\nwon VBD O\n",
    "conllu": conllu(
        "# text = Zoé left.", "1 Zoé PROPN 2", "2 left VERB 0 SpaceAfter=No", "3 . PUNCT 2"
    ),
    "seq": "wake:O Zoé:B-who at:O 7:30:B-time <=> alarm\nstop:O <=> cancel\n",
    "mtod": 'alarm/set\t5:8:who\tWake Zoé\ten_XX\t{"tokenizations":[{"tokenSpans":'
    '[{"start":0,"length":4},{"start":5,"length":3}]}]}\n',
    "words": "我们  喜欢\u3000长江 。\n河水 很 凉\n",
    "jsonl": '{"text": "Zoé left", "spans": [{"start": 0, "end": 3, "label": "PER"}], "id": 7}\n',
    "brackets": "( (S (NP-SBJ (NNP Zoé))\n    (VP (VBD left) (NP (-NONE- *T*-1)))))\n",
    "ontonotes": "#begin document (a/b); part 000\n"
    "a/b  0  0  New    NNP  (TOP(S(NP*  -  -  -  Zoé  (GPE*  (ARG0*  (1\n"
    "a/b  0  1  York   NNP  *)          -  -  -  Zoé  *)     *)      1)\n"
    "a/b  0  2  slept  VBD  (VP*)))     -  -  -  Zoé  *      (V*)    -\n"
    "\n#end document\n",
    "doccano": '{"id": 1, "text": "Zoé left", "label": [[0, 3, "PER"]], "Comments": []}\n'
    '{"id": 2, "text": "🎉 Oslo", "label": [[3, 7, "LOC"]], "Comments": []}\n',
    "label-studio": '[\n{"id": 1, "data": {"text": "🎉 Zoé"},\n "annotations": [{"result": [\n'
    '  {"type": "labels", "value": {"start": 2, "end": 5, "text": "Zoé", "labels": ["PER"]}},\n'
    '  {"type": "choices", "value": {"choices": ["greet"]}}]}]}\n]\n',
}
FILES = Path(__file__).with_name("files")
HABITS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "trailing spaces": lambda text: text.replace("\n", " \t \n"),
    "blank rows": lambda text: "\n \n" + text.replace("\n\n", "\n\n\n") + "\n\n",
    "no final newline": str.rstrip,
}
_BITS = [*' \t\n()*#-_:;,.01"[]{}\u3000\u00a0\x1b²', "", "", "O", "B-", "I-X", "null", "\n\n"]


def damaged(text, generator):
    """With up to three short stretches replaced."""
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(text))
        text = text[:at] + generator.choice(_BITS) + text[at + generator.randint(0, 4) :]
    return text


def slots(value):
    """Every list or object inside a JSON value, with each of its keys."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from slots(inner)


def save(folder, text, name="data.txt", encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def load(folder, text, name="data.txt", **options):
    return read(save(folder, text, name), **options)


def pairs(items):
    return [(item.text, item.label) for item in items]


def make(text, entities=(), words=(), **fields):
    """A document from ``(start, end, label)`` triples."""
    spans = [Span(a, b, label, text[a:b]) for a, b, label in entities]
    spans += [Span(a, b, label, text[a:b], is_word=True) for a, b, label in words]
    return Doc(text, in_order(spans), **fields)


def marked(docs):
    """Each text with its entities in brackets, as in ``[Oper [Leipzig LOC] ORG]``."""
    texts = []
    for doc in docs:
        pieces = [["", character, ""] for character in doc.text]
        for span in doc.entities:
            pieces[span.start][0] += "["
            pieces[span.end - 1][2] = f" {span.label}]{pieces[span.end - 1][2]}"
        texts.append("".join(map("".join, pieces)))
    return texts
