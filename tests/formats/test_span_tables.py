import csv
import io

import pyarrow.parquet as pq
import pytest

from spanwise import DataError, DataWarning, Doc, Span, write


def whole(text, **meta):
    return Doc(text, [Span(0, len(text), "X", text, 0.5)], meta=meta)


def rows(path, delimiter=","):
    text = path.read_bytes().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


@pytest.mark.parametrize(
    "text", ["=1+1", "+47 22", "-A1", "@SUM(A1)", " =1", "\t=1", "\r\n=1", "＝1", " " * 999 + "=1"]
)
def test_no_cell_can_run_as_a_formula(tmp_path, text):
    doc = Doc(text, [Span(0, len(text), text, text)], meta={text: text})
    write([doc], tmp_path / "a.csv")
    header, row = rows(tmp_path / "a.csv")
    assert [header[0], row[0], row[4], row[5]] == ["'" + text] * 4


def test_only_what_could_run_is_changed(tmp_path):
    texts = ["-1.5", "a-b", "a@example.com", 'é, "b"\nc', "a; b"]
    write([*map(whole, texts), whole("a;=1")], tmp_path / "a.tsv")
    assert [row[4] for row in rows(tmp_path / "a.tsv", "\t")[1:]] == [*texts, "a;'=1"]
    assert (tmp_path / "a.tsv").read_bytes().startswith(b"\xef\xbb\xbfdocument\t")


def test_keys_that_come_late_or_change_type_or_clash_all_get_a_column(tmp_path):
    first = whole("a", n=1, id=1, label="spam", input_label="b")
    last = whole("b", n=0.5, id="x", late=[1, "é"], huge=2**70)
    write([first, *[Doc("")] * 2000, last], tmp_path / "a.parquet")
    table = pq.read_table(tmp_path / "a.parquet").to_pydict()
    assert list(table.items()) == [
        ("n", [1.0, 0.5]), ("id", ["1", "x"]), ("input_input_label", ["spam", None]),
        ("input_label", ["b", None]), ("late", [None, '[1, "é"]']), ("huge", [None, str(2**70)]),
        ("document", [0, 2001]), ("start", [0, 0]), ("end", [1, 1]), ("label", ["X", "X"]),
        ("text", ["a", "b"]), ("score", [0.5, 0.5]),
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_what_a_table_cannot_hold_is_said(tmp_path, name):
    with pytest.raises(DataError, match="lone surrogate"):
        write([whole("a\ud800")], tmp_path / name)
    assert list(tmp_path.iterdir()) == []
    with pytest.warns(DataWarning, match="cannot hold intents"):
        write([Doc("a", intent="x")], tmp_path / name)
