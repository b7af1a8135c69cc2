import pytest

from spanwise.errors import DataError, DataWarning
from tests.formats.samples import load, pairs

pytestmark = pytest.mark.filterwarnings("error")


def rows(tags):
    return "".join(f"w{i} {tag}\n" for i, tag in enumerate(tags.split()))


@pytest.mark.parametrize(
    "tags",
    [
        "I-X I-X I-X B-X O I-Y",
        "B-X I-X I-X B-X O B-Y",
        "B-X I-X E-X S-X O S-Y",
        "B-X I-X L-X U-X O U-Y",
        "B-X M-X E-X S-X O S-Y",
        "B_X I_X I_X B_X O B_Y",
    ],
)
def test_every_scheme_gives_the_same_spans(tmp_path, tags):
    [doc] = load(tmp_path, rows(tags))
    assert pairs(doc.spans) == [("w0 w1 w2", "X"), ("w3", "X"), ("w5", "Y")]
    assert [(s.token_start, s.token_end) for s in doc.spans] == [(0, 3), (3, 4), (5, 6)]


@pytest.mark.parametrize(
    ("text", "tokens", "spans"),
    [
        (
            "#\tO\n1\tO\nin\tO\n#Oslo\tB-LOC\n\t\nNora\tB-PER\nVale\tI-PER",
            [4, 2],
            ["#Oslo", "Nora Vale"],
        ),
        ("New York\tB-LOC\nhas\tO\n8\u00a0000\tO\ntaxis\tO\n", [4], ["New York"]),
        (
            "Nora B-PER\nVale E-PER\nOmar B-PER\nReed E-PER\nand O\nIda S-PER\nBo S-PER\n",
            [7],
            ["Nora Vale", "Omar Reed", "Ida", "Bo"],
        ),
        (
            "-DOCSTART- -X- O O\r\nOslo NNP I-NP I-LOC\r\nBergen NNP I-NP B-LOC\r\n"
            "line NN I-NP O\r\n\r\n\r\n",
            [3],
            ["Oslo", "Bergen"],
        ),
        ("O\tI\nO\tsaw\nB-Actor\tB-52\n", [3], ["B-52"]),
        ("# # B-NP\n5 CD I-NP\n", [2], ["# 5"]),
        ("Ada B-NP O\nleft B-VP O\n", [2], ["Ada", "left"]),
        ("I O\n", [1], []),
        ("a O\n\ufeff B-X\n\u00a0 O\nb O\n", [3], ["\ufeff"]),
        ("# a remark\n# text = Ada's\n1\tAda\tB-PER\t-\n2\t's\tO\t-\n", [2], ["Ada"]),
        ("1 B-NUM\n2 O\n", [2], ["1"]),
    ],
)
def test_tokens_and_tags_are_found_by_their_look(tmp_path, text, tokens, spans):
    docs = load(tmp_path, text)
    assert [len(doc.tokens) for doc in docs] == tokens
    assert [span.text for doc in docs for span in doc.spans] == spans


def test_comments_give_the_true_text_and_the_intent(tmp_path):
    text = "# text: Rain in Oslo?\n# intent: ask\n1\train\task\tNoLabel\n2\tin\task\tNoLabel\n"
    [doc] = load(tmp_path, text + "3\toslo\task\tB-city\n4\t?\task\tNoLabel\n")
    assert (doc.text, doc.intent, pairs(doc.spans)) == ("Rain in Oslo?", "ask", [("Oslo", "city")])


def test_characters_are_joined_without_spaces(tmp_path):
    [doc] = load(tmp_path, "李 B-N\n明 E-N\n读 O\nM B-E\nB M-E\nA E-E\n  O\n了 O\n")
    assert doc.text == "李明读MBA 了"
    assert pairs(doc.spans) == [("李明", "N"), ("MBA", "E")]


def test_latin_words_in_chinese_keep_a_space(tmp_path):
    [doc] = load(tmp_path, "我们 O\n去过 O\nNew B-LOC\nYork I-LOC\n了 O\n")
    assert doc.text == "我们去过New York了"


def test_untyped_tags_are_words_unless_there_is_an_outside(tmp_path):
    [doc] = load(tmp_path, "长 B\n江 E\n长 S\n")
    assert (pairs(doc.spans), doc.entities) == ([("长江", None), ("长", None)], [])
    with pytest.warns(DataWarning, match="ENTITY"):
        [doc] = load(tmp_path, "bird B\nflu I\nkills O\n")
    assert pairs(doc.entities) == [("bird flu", "ENTITY")]


def test_stray_tags_open_spans_with_one_warning(tmp_path):
    with pytest.warns(DataWarning, match=r"line 3: .*'I-X' \(the first of 2\)") as caught:
        [doc] = load(tmp_path, rows("B-X O I-X I-Y"))
    assert len(caught) == 1
    assert pairs(doc.spans) == [("w0", "X"), ("w2", "X"), ("w3", "Y")]


def test_a_named_column_may_hold_tags_or_plain_labels(tmp_path):
    text = "Ada NNP B-NP per B-PER\nKay NNP I-NP per I-PER\nleft VBD B-VP O O\n"
    found = {n: load(tmp_path, text, column=n)[0] for n in (2, 3, -2)}
    assert pairs(found[2].spans) == [("Ada", "NNP"), ("Kay", "NNP"), ("left", "VBD")]
    assert found[2].entities == []
    assert pairs(found[3].spans) == [("Ada Kay", "NP"), ("left", "VP")]
    assert pairs(found[-2].spans) == [("Ada Kay", "per")]
    with pytest.raises(DataError, match="no column 6"):
        load(tmp_path, text, column=6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Nora B-PER\nVale\nleft O\n", "line 2: expected 2 columns but found 1"),
        ("in O\nNew York B-LOC\nnow O\n", "line 2: .*with tabs"),
        ("a B-NP B-X\nb I-NP 0\nc B-VP O\n", "line 2: '0' is not a tag"),
        ("a O\nb PER\nc O\n", "line 2: 'PER' is not a tag .*--column"),
        ("a DT\nb NN\n", "line 1: no column holds tags"),
    ],
)
def test_bad_rows_are_refused_with_their_line(tmp_path, text, message):
    with pytest.raises(DataError, match=r"bad\.conll, " + message):
        load(tmp_path, text, "bad.conll")
