import csv
import io
import json
import shlex
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from spanwise.cli import app
from tests.data import ROOT

OWN = ["document", "start", "end", "label", "text", "score"]
TRIP = "Get me to Oslo tomorrow"


@pytest.fixture
def tag(tmp_path, monkeypatch, trips_folder):
    def run(line, status=0, **options):
        arguments = ["tag", "--model", str(trips_folder), *shlex.split(line)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False, **options)
        assert result.exit_code == status, result.stderr
        return result.stderr if status else result.stdout

    monkeypatch.chdir(tmp_path)
    return run


def table(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_a_csv_export_becomes_a_table_of_entities(tag):
    names = ["Nora Vale", "Oslo", "Omar Reed", '=HYPERLINK("x")', "Lima"]
    Path("names.txt").write_text("".join(f"{name}\tNAME\n" for name in names))
    tag(f"{ROOT}/tests/formats/files/tickets.csv --dictionary names.txt -o out.csv")
    rows = table(Path("out.csv").read_text("utf-8"))
    assert list(rows[0]) == ["id", *OWN]
    assert [(r["id"], r["document"], r["text"]) for r in rows if r["label"] == "NAME"] == [
        ("007", "0", "Nora Vale"), ("007", "0", "Oslo"), ("007", "0", "Omar Reed"),
        ("009", "2", "'=HYPERLINK(\"x\")"), ("009", "2", "Lima"),
    ]  # fmt: skip


def test_a_folder_becomes_a_table_that_names_each_file(tag):
    Path("mail").mkdir()
    Path("mail/a.txt").write_text(TRIP)
    Path("mail/b.eml").write_text("\nWill it rain in Lima?\n")
    tag("mail -o mail/out.csv")
    rows = table(Path("mail/out.csv").read_text("utf-8"))
    assert list(rows[0]) == ["path", *OWN]
    assert [(row["path"], row["text"]) for row in rows] == [
        ("mail/a.txt", "Oslo"), ("mail/a.txt", "tomorrow"), ("mail/b.eml", "Lima")
    ]  # fmt: skip
    assert "belongs to the input" in tag("mail -o mail/out.csv", status=2)


def test_parquet_keeps_its_types_across_row_groups_and_files(tag):
    texts = [TRIP if row % 700 == 0 else None for row in range(1500)]
    times = pa.array(range(1500), pa.timestamp("ns", "UTC"))
    keys = pa.array(map(str, range(1500)), pa.string_view())
    pq.write_table(pa.table({"at": times, "text": texts, "key": keys}), "a.parquet", 1300)
    tag("a.parquet -o out.parquet")
    found = pq.read_table("out.parquet")
    assert found.column_names == ["at", "key", *OWN]
    assert found["document"].to_pylist() == [0, 0, 700, 700, 1400, 1400]
    assert found["at"].combine_chunks() == times.take(found["document"].to_pylist())
    assert table(tag("a.parquet --to csv"))[-1]["key"] == "1400"
    Path("b.jsonl").write_text(json.dumps({"text": TRIP, "at": "noon", "id": 4}))
    tag("a.parquet b.jsonl -o both.parquet")
    rows = pq.read_table("both.parquet").to_pylist()
    assert [(row["path"], row["line"], row["id"], row["document"]) for row in rows[-3:-1]] == [
        ("a.parquet", 1401, None, 1400), (None, None, 4, 1500)
    ]  # fmt: skip
    assert rows[-1]["at"] == "noon"


def test_every_record_says_where_it_came_from(tag):
    Path("a.txt").write_text(f"\n{TRIP}\n")
    Path("b.csv").write_text(f"ID,text\n1,{TRIP}\n")
    Path("c.csv").write_text(f"who,text\nBo,{TRIP}\n")
    metas = [json.loads(line)["meta"] for line in tag("a.txt b.csv c.csv").splitlines()]
    assert metas[1:] == [
        {"path": "a.txt", "line": 2}, {"ID": "1"}, {"path": "c.csv", "line": 2, "who": "Bo"}
    ]  # fmt: skip
    assert list(table(tag("c.csv --to csv"))[0]) == ["who", *OWN]
    assert list(table(tag(f"--text '{TRIP}' --to csv"))[0]) == OWN


def test_tables_come_through_a_pipe(tag):
    rows = table(tag("--text-column body --to csv", input=f"id\tbody\n07\t{TRIP}\n"))
    assert [(row["id"], row["text"]) for row in rows] == [("07", "Oslo"), ("07", "tomorrow")]
    records = '{"text": "", "id": 1}\n' * 1100 + json.dumps({"text": TRIP, "id": 2, "late": True})
    assert table(tag("--to csv", input=records))[0]["late"] == "true"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.csv -o out.xlsx", "ends in .csv"),
        ("a.csv --per file", "--per is for plain text"),
        ("a.csv --per page", "line, paragraph, file"),
        ("a.csv --text-column body -o out.parquet", "one of 'id', 'text'"),
        ("--text Oslo --per file", "go with files"),
        ("--format parquet", "from a pipe"),
        ("empty", "no file of text"),
    ],
)
def test_what_cannot_work_is_explained(tag, line, message):
    Path("a.csv").write_text("id,text\n1,Oslo\n")
    Path("empty").mkdir()
    assert message in tag(line, status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "empty"]
