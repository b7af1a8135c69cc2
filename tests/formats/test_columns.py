"""Headers, sentence columns, and several columns of tags."""

import io
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwise.errors import DataError, DataWarning
from spanwise.formats import dump, read, write
from spanwise.formats.options import ReadOptions
from spanwise.formats.reading import read_with
from spanwise.formats.tokens.tags import SCHEMES
from tests.formats.samples import load, make, marked, save

pytestmark = pytest.mark.filterwarnings("error")


def table(text):
    return text.replace(" / ", "\n").replace(" ", "\t") + "\n"


@pytest.mark.parametrize(
    "text",
    [
        table("S1 Ada B-PER / S1 left O / S2 Bo B-PER / S2 left O"),
        table("1 Ada B-PER / 2 left O / 1 Bo B-PER / 2 left O"),
        table("1 Ada B-PER /  / 2 left O /  / 1 Bo B-PER / 2 left O"),
        table("sent word tag / 1 Ada B-PER /  / 1 left O / 2 Bo B-PER / 2 left O"),
        table("doc word tag / 1 Ada B-PER / 1 left O /  / 1 Bo B-PER / 1 left O"),
        table("0 Ada B-PER / 1 left O /  / 2 Bo B-PER / 3 left O"),
        table("1-1 Ada B-PER / 1-2 left O /  / 2-1 Bo B-PER / 2-2 left O"),
        table("lemma word ner sent / a Ada B-PER x / b left O x / c Bo B-PER y / d left O y"),
        table("word ner chunk / Ada B-PER B-X / left O B-Y /  / Bo B-PER B-X / left O B-Y"),
        table("word tag mine / Ada NN B-PER / left VB O /  / Bo NN B-PER / left VB O"),
        table("word label / Ada PER / left O / word label / Bo PER / left O"),
        table("Ada PER-B / left 0 /  / Bo PER-B / left 0"),
        ",doc_id,token,tag\n0,7,Ada,B-PER\n1,7,left,O\n2,8,Bo,B-PER\n3,8,left,O\n",
        'sep=;\n"Word";"Tag";\n"Ada";"B-PER";\nleft;O;\n;;\nBo;B-PER;\nleft;O;\n',
    ],
)
def test_tokens_tags_and_sentences_are_found(tmp_path, text):
    assert marked(load(tmp_path, text, format="conll")) == ["[Ada PER] left", "[Bo PER] left"]


def test_whole_texts_are_not_taken_for_tokens(tmp_path):
    with pytest.raises(DataError, match="line 2: the rows hold whole texts"):
        load(tmp_path, "text,label\nAda left,sad\nBo came,glad\n", "a.csv")


def test_what_is_odd_about_a_table_is_reported(tmp_path):
    with pytest.warns(DataWarning, match="line 1: the lines above the header"):
        assert marked(load(tmp_path, "My data\n\nword,tag\nAda,B-PER\n")) == ["[Ada PER]"]
    with pytest.warns(DataWarning, match="so they are one document"):
        load(tmp_path, "word,tag\n" + "a,O\n" * 1001)
    with pytest.warns(DataWarning, match="line 2: an empty token"):
        assert marked(load(tmp_path, "a\tO\n\tO\nb\tB-X\n")) == ["a   [b X]"]


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,000,O", "put quotes around"), ("left,", "has no tag"), ('"a"b,O', "not CSV")],
)
def test_a_faulty_row_of_a_csv_file(tmp_path, row, message):
    with pytest.raises(DataError, match=f"line 3: .*{message}"):
        load(tmp_path, f"word,tag\nAda,B-PER\n{row}\n", "a.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a B-X O / b I-X B-Y / c O O", "[a [b Y] X] c"),
        ("a B-X / b I-X|B-Y / c O", "[a [b Y] X] c"),
        ("a B-NP O / b I-NP B-Y / c O O", "a [b Y] c"),
        ("word tag ner / a B-NP O / b I-NP B-Y / c O O", "a [b Y] c"),
        (
            " / ".join(["a B-GN O / b I-GN B-Y / b B-GV O / c O O"] * 50),
            " ".join(["a [b Y] b c"] * 50),
        ),
        ("a B-NOUN O / b B-NOUN B-Y / c B-VERB O", "a [b Y] c"),
        ("a B-X O / b B-Y B-Y / c O O", "a [b Y] c"),
    ],
)
def test_levels_of_entities_are_read_but_not_chunks_words_or_gold(tmp_path, text, expected):
    assert marked(load(tmp_path, table(text))) == [expected]


@pytest.mark.parametrize("text", ["a B-X B-Y / b O O", "a B-X O / b O B-Y", "a B-X B-X / b O O"])
def test_gold_is_not_taken_for_a_level_of_predictions(tmp_path, text):
    path = save(tmp_path, table(text + " / c O O"))
    assert read_with(path, None, ReadOptions(are_predictions=True)) == read(path, column=-1)


def test_advice_names_the_options_of_the_file_at_fault(tmp_path):
    path, plain = save(tmp_path, "a B-X\n", "a.conll"), save(tmp_path, "a X\n", "b.conll")
    with pytest.raises(DataError, match="with --predicted-column, or"):
        read_with(plain, None, ReadOptions(are_predictions=True))
    with pytest.raises(DataError, match=r"b\.conll.*spanwise convert"):
        read(path, entities=plain)
    with pytest.raises(DataError, match="save the sheet as CSV"):
        read(tmp_path / "a.xlsx")


@st.composite
def nested_documents(draw):
    stretch = st.lists(st.integers(0, 5), min_size=2, max_size=2, unique=True).map(sorted)
    spans = []
    for (start, end), label in draw(st.lists(st.tuples(stretch, st.sampled_from("XY")))):
        start, end = 2 * start, 2 * end - 1
        crosses = any(a < start < b < end or start < a < end < b for a, b, _ in spans)
        if not crosses and (start, end, label) not in spans:
            spans.append((start, end, label))
    return make("a b c d e", spans)


@pytest.mark.parametrize(
    "format",
    ["jsonl", "conll", "conllu", "brackets", "ontonotes", "doccano", "label-studio", "brat"],
)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    docs=st.lists(nested_documents(), min_size=1, max_size=2),
    scheme=st.sampled_from(sorted(SCHEMES)),
)
def test_nested_spans_survive(tmp_path_factory, format, docs, scheme):
    warnings.simplefilter("ignore", DataWarning)
    write(docs, path := tmp_path_factory.mktemp("nested") / "out", format=format, scheme=scheme)
    assert marked(read(path)) == marked(docs)


def test_a_stream_that_nests_late_stacks_its_tags(tmp_path):
    docs = [make("a b")] * 70 + [make("a b", [(0, 3, "X"), (2, 3, "Y")])]
    dump(iter(docs), stream := io.StringIO(), "conll")
    assert stream.getvalue().endswith("a\tB-X\nb\tI-X|B-Y\n\n")
    assert marked(load(tmp_path, stream.getvalue())) == marked(docs)
