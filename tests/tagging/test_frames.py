import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from spanwise import DataError

TEXTS = ["Get me to Oslo tomorrow", None, "", "Will it rain in Lima?"]
OWN = ["document", "start", "end", "label", "text", "score"]
KINDS = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])


def records(frame):
    return pa.table(frame).to_pylist()


@KINDS
def test_a_table_gives_a_table_of_its_kind_with_a_row_for_each_span(trips_model, make):
    frame = make({"id": ["01", "02", "03", "04"], "body": TEXTS, "label": [5, 6, 7, 8]})
    found = trips_model.tag_table(frame, column="body")
    assert type(found) is type(frame)
    assert pa.table(found).column_names == ["id", "input_label", *OWN]
    expected = [
        (f"0{row + 1}", row + 5, row, span.start, span.end, span.label, span.text, span.score)
        for row, doc in enumerate(trips_model.pipe(text or "" for text in TEXTS))
        for span in doc.spans
    ]
    assert [tuple(record.values()) for record in records(found)] == expected
    assert [row[6] for row in expected] == ["Oslo", "tomorrow", "Lima"]
    assert pa.table(frame).column_names == ["id", "body", "label"]


@KINDS
@pytest.mark.parametrize("texts", [[], [None], ["Oslo"]])
def test_a_table_without_spans_still_has_its_columns(trips_model, make, texts):
    found = pa.table(trips_model.tag_table(make({"text": texts}), threshold=1))
    assert (found.column_names, len(found), found["start"].type) == (OWN, 0, pa.int64())


def test_an_index_that_names_the_rows_stays_with_them(trips_model):
    frame = pd.DataFrame({"text": TEXTS, 0: range(4)})
    assert trips_model.tag_table(frame).index.tolist() == [0, 1, 2]
    found = trips_model.tag_table(frame.set_axis(list("abca")), dictionary={"rain": "W"})
    assert found.index.tolist() == list("aaaa")
    assert found[0].tolist() == found["document"].tolist() == [0, 0, 3, 3]


@KINDS
def test_misuse_is_explained(trips_model, make):
    frame = make({"id": [1], "body": ["Oslo"]})
    with pytest.raises(TypeError, match="tag_table"):
        trips_model.pipe(frame)
    with pytest.raises(DataError, match=r"no column 'text'.*'body'"):
        trips_model.tag_table(frame)
    with pytest.raises(DataError, match="is int, not text"):
        trips_model.tag_table(frame, "id")
    with pytest.raises(TypeError, match="use pipe"):
        trips_model.tag_table(["Oslo"])
