import errno
import io
import os
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwise.doc import Alternative, Doc, Phrase, Span
from spanwise.errors import ConfigError, DataError, DataWarning
from spanwise.formats import dump, read, write
from spanwise.formats.catalogue import WRITABLE
from spanwise.formats.tokens.tags import SCHEMES
from spanwise.metrics import evaluate
from tests.formats.samples import SAMPLES, load, make, pairs, save


def dumped(docs, format, **options):
    dump(docs, stream := io.StringIO(), format, **options)
    return stream.getvalue()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("source", "target"),
    [(name, name) for name in WRITABLE if name in SAMPLES]
    + [(name, "jsonl") for name in SAMPLES]
    + [("conll", name) for name in ("seq", "conllu", "ontonotes", "brackets")]
    + [
        ("seq", "conllu"),
        ("ontonotes", "brackets"),
        ("brackets", "ontonotes"),
        ("words", "conllu"),
        ("doccano", "label-studio"),
        ("label-studio", "doccano"),
    ],
)
def test_round_trips_lose_nothing(tmp_path, source, target):
    docs = load(tmp_path, SAMPLES[source])
    write(docs, tmp_path / "out", format=target)
    assert read(tmp_path / "out") == docs


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("iob1", "I-X I-X I-X B-X O"),
        ("iob2", "B-X I-X I-X B-X O"),
        ("iobes", "B-X I-X E-X S-X O"),
        ("bilou", "B-X I-X L-X U-X O"),
        ("bmes", "B-X M-X E-X S-X O"),
    ],
)
def test_schemes(scheme, tags):
    doc = make("a b c d e", [(0, 5, "X"), (6, 7, "X")])
    assert dumped([doc], "conll", scheme=scheme).split()[1::2] == tags.split()


def test_words_become_character_tags(tmp_path):
    docs = load(tmp_path, "长江 很 长\n")
    text = dumped(docs, "conll", scheme="bmes")
    assert text == "长\tB\tO\n江\tE\tO\n很\tS\tO\n长\tS\tO\n\n"
    assert load(tmp_path, text)[0].spans == docs[0].spans


@st.composite
def awkward_documents(draw):
    tokens = [*"a#()*_:OI中\x1b", "B-X", "<=>", "\u3000", " ", " ", " ", "\t", "\n", "# x ="]
    text = "x " + "".join(draw(st.lists(st.sampled_from(tokens), max_size=12)))
    cuts = sorted(draw(st.sets(st.integers(2, len(text)), max_size=6)))
    stretches = pairwise(cuts)
    spans = [(a, b, "L") for a, b in stretches if text[a:b] == text[a:b].strip()]
    return make(text, [(0, 1, "K"), *spans])


@pytest.mark.filterwarnings("ignore::spanwise.errors.DataWarning")
@pytest.mark.parametrize("format", sorted(set(WRITABLE) - {"words", "html"}))
@settings(derandomize=True, deadline=None, max_examples=60)
@given(doc=awkward_documents(), scheme=st.sampled_from(sorted(SCHEMES)))
def test_spans_of_any_text_survive(tmp_path_factory, format, doc, scheme):
    folder = tmp_path_factory.getbasetemp()
    if format == "brat":
        write([doc], path := tmp_path_factory.mktemp("brat"), format=format)
    else:
        path = save(folder, dumped([doc], format, scheme=scheme))
    assert evaluate([doc], read(path, format=format)).f1 == 1


def test_json_lines_holds_everything_on_one_safe_line(tmp_path):
    text = "a\u2028\x9b\ud800 b"
    spans = [Span(0, 1, "N", "a", 0.5, is_word=True), Span(5, 6, None, "b", 1.0, is_word=True)]
    doc = Doc(
        text,
        spans,
        tokens=[(0, 1)],
        intent="i",
        intent_score=0.25,
        meta={"id": [1]},
        phrases=[Phrase(0, 6, "P", text, 0.75, 5)],
        alternatives=[Alternative(0.5, spans)],
    )
    line = dumped([doc], "jsonl")
    assert line.isascii()
    assert line.count('"word": true') == 2
    assert load(tmp_path, line + dumped([Doc("")], "jsonl")) == [doc, Doc("")]


@pytest.mark.parametrize(
    ("doc", "format", "message"),
    [
        (make("a", intent="x"), "conll", "cannot hold intents"),
        (make("a", meta={"id": 1}), "conllu", "cannot hold meta"),
        (make("a", [(0, 1, "X")]), "words", "cannot hold labels"),
        (make("a b", [(0, 3, "X"), (2, 3, "Y")]), "seq", "overlaps is left out: 'b'"),
        (make("a", [(0, 1, "X Y")]), "seq", "become _"),
        (make("a  b"), "brackets", "spacing"),
        (make(" "), "conll", "empty document"),
        (make("a", words=[(0, 1, "DET")]), "conll", "tagged words"),
        (make("a", phrases=[Phrase(0, 1, "P", "a")]), "conllu", "no head word"),
        (make("a", phrases=[Phrase(0, 1, "P", "a")]), "seq", "cannot hold phrases"),
        (Doc("a", [Span(0, 1, "X", "a", 0.5)]), "ontonotes", "cannot hold scores"),
    ],
)
def test_each_loss_is_said_once(doc, format, message):
    with pytest.warns(DataWarning, match=message) as caught:
        dumped([doc, doc], format)
    assert len(caught) == 1


def test_dump_streams():
    def docs():
        for number in range(3):
            assert stream.getvalue().count("\n") == number
            yield Doc("a")

    dump(docs(), stream := io.StringIO(), "jsonl")


@pytest.mark.parametrize(("name", "format"), [("out.jsonl", None), ("out", "seq")])
def test_a_full_disk_leaves_the_earlier_result(tmp_path, monkeypatch, name, format):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write([make("old", [(0, 3, "X")])], tmp_path / name, format=format)
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space.*{name}"):
        write([make("new")], tmp_path / name, format=format)
    assert sorted(tmp_path.rglob("*")) == before
    assert pairs(read(tmp_path / name)[0].spans) == [("old", "X")]


def test_rewriting_keeps_links_and_permissions_and_drops_old_intents(tmp_path):
    (target := tmp_path / "real.jsonl").touch(0o600)
    (link := tmp_path / "link.jsonl").symlink_to(target)
    write([Doc("a")], link)
    assert link.is_symlink()
    assert (read(target), target.stat().st_mode & 0o777) == ([Doc("a")], 0o600)
    for intent in ("x", None):
        write([Doc("a", intent=intent)], tmp_path / "folder", format="seq")
        assert read(tmp_path / "folder")[0].intent == intent


def test_what_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="names no format"):
        write([], tmp_path / "a.xyz")
    with pytest.raises(ConfigError, match="not a tag scheme"):
        dumped([], "conll", scheme="xyz")
    with pytest.raises(DataError, match="mend the span"):
        dumped([Doc("ab", [Span(0, 1, "X", "b")])], "conll")
    with pytest.raises(DataError, match="plain values"):
        dumped([Doc("a", meta={"x": object()})], "jsonl")
    with pytest.raises(DataError, match="every document or for none"):
        write([Doc("a", intent="x"), Doc("b")], tmp_path / "folder", format="seq")
    assert list(tmp_path.iterdir()) == []
