"""``redact_data`` gives back the same shape. A dictionary finds the names."""

from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from spanwise import DataError, Pattern, Redactor

CARD = 4111111111111111


@pytest.fixture(scope="module")
def redact():
    rules = [Pattern(r"I am (\w+ \w+)", "PERSON", group=1), Pattern(r"^1962-\d\d-\d\d$", "BORN")]
    return Redactor("zh", [], dictionary=rules).redact_data


def test_nested_values_are_read_and_all_else_stays(redact):
    record = {
        "id": 2146830571,
        "ok": [True, None, 1.5, 7, date(2031, 1, 1)],
        "chat": [{"text": "I am Nora Vale"}, ("Ms Vale", CARD)],
        3: {"born": date(1962, 11, 3), "ssn": "536904399"},
    }
    assert redact([record, "Ms Vale"]) == [
        record
        | {
            "chat": [{"text": "I am [PERSON]"}, ("Ms [PERSON]", "[CARD]")],
            3: {"born": "[BORN]", "ssn": "[SSN]"},
        },
        "Ms Vale",
    ]
    assert record["chat"][1] == ("Ms Vale", CARD)


def test_what_cannot_be_read_is_refused(redact):
    with pytest.raises(TypeError, match="cannot read bytes"):
        redact({"body": b"I am Nora Vale"})
    circle = {}
    circle["again"] = circle
    with pytest.raises(DataError, match="holds itself"):
        redact(circle)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_comes_back_as_its_own_kind(redact, make):
    same = {"id": [2146830571, 2], "price": [1.5, 2.5], "none": ["a", None]}
    old = {"text": ["I am Nora Vale", None], "to": [["Vale"], []], "card": [CARD, 12]}
    new = {"text": ["I am [PERSON]", None], "to": [["[PERSON]"], []], "card": ["[CARD]", "12"]}
    frame = make(same | old)
    assert redact(frame).equals(make(same | new))
    assert frame.equals(make(same | old))


def test_the_labels_of_rows_and_a_single_column_are_read_too(redact):
    frame = pd.DataFrame({0: [float(CARD), None], "n": [1, 2]}, index=["a@example.com", "b"])
    new = redact(frame)
    assert new.index.tolist() == ["[EMAIL]", "b"]
    assert (new[0].iloc[0], new[0].isna().iloc[1], new["n"].tolist()) == ("[CARD]", True, [1, 2])
    assert redact(pd.Series(["a@example.com"], name="to")).equals(pd.Series(["[EMAIL]"], name="to"))
