import csv
import datetime
import decimal
import io
import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spanwise import ConfigError, DataError, DataWarning
from spanwise.documents import Fields, TextOptions, open_inputs, read_texts
from spanwise.formats.lines import decoded
from spanwise.redaction.edits import Edit, Redacted

TICKETS = Path(__file__).parents[1] / "formats" / "files" / "tickets.csv"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def read(name, text_column=None, **options):
    fields = Fields([text_column] if text_column else None)
    inputs = open_inputs([name], TextOptions(fields=fields, **options))
    docs = [(doc.text, doc.meta) for doc in inputs.docs()]
    inputs.finish()
    return docs


def hide(piece):
    found = re.finditer("Oslo", piece.text)
    return Redacted.of(piece.text, [Edit(*each.span(), "LOC", 1.0, "[LOC]") for each in found])


def rewritten(name, **options):
    [file] = open_inputs([name], TextOptions(rewrites=True, **options)).files
    return b"".join(part.write(list(map(hide, part.pieces))) for part in list(file.parts()))


def test_a_spreadsheets_export_keeps_its_zeros_and_line_breaks():
    docs = list(read_texts(TICKETS))
    assert [(doc.meta, doc.source.line) for doc in docs] == [
        ({"id": "007"}, 2), ({"id": "008"}, 5), ({"id": "009"}, 6)
    ]  # fmt: skip
    assert docs[0].text.splitlines() == [
        "Nora Vale wrote; she is in Oslo.",
        "",
        "Omar Reed replied.",
    ]
    assert [doc.text for doc in docs[1:]] == ["", '=HYPERLINK("x") from Lima']


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n01,"Oslo, now"\n02,Lima',
        "\ufeffid;Text\r\n01;Oslo, now\r\n;\r\n\r\n02;Lima\r\n",
        "sep=;\nid;text;;\n01;Oslo, now;;\n02;Lima;;\n",
        "id\ttext\r01\tOslo, now\r02\tLima\r",
        '"id", "text"\n"01", "Oslo, now"\n02, Lima\n',
        "text|id\nOslo, now|01\nLima|02\n",
    ],
)
def test_every_way_to_save_a_table_reads_alike_and_is_written_back_as_it_was(content):
    name = save("a.csv", content)
    assert read(name) == [("Oslo, now", {"id": "01"}), ("Lima", {"id": "02"})]
    assert rewritten(name).decode() == content.replace("Oslo", "[LOC]")


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_csv_module_writes_is_read_and_rewritten(seed):
    rng = random.Random(seed)

    def cell():
        return "x" + "".join(rng.choices([*',;\t" \n', "\r\n", "Oslo", "é"], k=rng.randrange(5)))

    def table(rows, **dialect):
        csv.writer(buffer := io.StringIO(), **dialect).writerows(rows)
        return buffer.getvalue()

    for delimiter in ",;\t":
        dialect = {
            "delimiter": delimiter,
            "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        }
        rows = [[cell(), cell()[rng.randrange(2) :], cell()] for _ in range(60)]
        name = save("a.csv", table([["a", "text", "b"], *rows], **dialect))
        assert read(name) == [(text, {"a": a, "b": b}) for a, text, b in rows]
        rows = [[cell.replace("Oslo", "[LOC]") for cell in row] for row in rows]
        assert rewritten(name).decode() == table([["a", "text", "b"], *rows], **dialect)


def test_a_table_without_quoting_keeps_its_quotes():
    texts = ['"Oslo" she said', '"never closed', "plain", 'a 5" nail', '"open at the end']
    for header, before in (("id\ttext", "1\t"), ("text", "")):
        content = header + "\n" + "".join(f"{before}{text}\n" for text in texts)
        assert [text for text, _ in read(save("a.tsv", content))] == texts
        assert rewritten("a.tsv").decode() == content.replace("Oslo", "[LOC]")


def test_two_stray_quotes_do_not_join_rows():
    docs = read_texts(Path(__file__).parent / "files" / "stray-quote.tsv")
    assert [doc.meta["note"] for doc in docs] == ['"odd', '5"']


def test_odd_headers_and_rows_lose_nothing():
    name = save("a.csv", "Tickets of March,,,\n\n,body,x,x\n0,Oslo,a,b\n1," + "y" * 200_000 + "\n")
    with pytest.warns(DataWarning) as caught:
        first, second = read(name, text_column="body")
    assert first == ("Oslo", {"column_1": "0", "x": "a", "x_4": "b"})
    assert (len(second[0]), second[1]["x"]) == (200_000, "")
    assert [str(each.message).split(":")[0] for each in caught] == [
        "a.csv, line 1",
        "a.csv, line 5",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,text\n", "--text-column one of 'id', 'body'"),
        ("a.csv", "id,text\n1,a\n2,Oslo, now\n", "line 3: .* this row 3"),
        ("a.csv", "id,text\n1,Oslo\nand more\n", "line 3: .* this row 1"),
        ("a.csv", 'id,text\n1,"Oslo\n2,Lima\n', "line 2: a quoted cell does not end"),
        ("a.csv", "id,text\n1,Zürich\n".encode("cp1252"), "line 2: .*--encoding"),
        ("a.csv", "\ufeff\n", "empty"),
        ("a.jsonl", '{"text": ""}\n{"body": "a"}\n', "line 2: .*--text-column one of 'body'"),
        ("a.jsonl", '{"text": ""}\n{"text": "a\n', "line 2: this is not JSON"),
        ("a.json", '{"a":\n' + "[" * 5000 + "]" * 5000 + "}", "nested over"),
        ("a.xls", b"PK", "save it as"),
        ("a.parquet", b"PAR1 and no more", "not a whole Parquet file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(DataError, match=message):
        read(save(name, content))


@pytest.mark.parametrize(
    ("per", "expected"),
    [
        (None, [("Oslo", 1), ("b", 2), (" ", 3), ("c Oslo", 4)]),
        ("paragraph", [("Oslo\r\nb", 1), ("c Oslo", 4)]),
        ("file", [("Oslo\r\nb\r\n \r\nc Oslo", None)]),
    ],
)
def test_plain_text_is_cut_as_asked_and_written_back_whole(per, expected):
    content = "\ufeffOslo\r\nb\r\n \r\nc Oslo"
    found = read(save("a.txt", content), per=per, origin=True)
    assert [(text, meta.get("line")) for text, meta in found] == expected
    assert {meta["path"] for _, meta in found} == {"a.txt"}
    assert rewritten("a.txt", per=per).decode() == content.replace("Oslo", "[LOC]")
    hidden = rewritten(save("b.txt", content, "utf-16-le"), per=per, encoding="utf-16-le")
    assert hidden.decode("utf-16-le") == content.replace("Oslo", "[LOC]")


def test_a_record_has_its_id_or_else_its_place_and_only_its_strings_are_spelt_anew():
    content = (
        '{"id":1.50,"m":{"body":"Oslo"} , "body" : "\\u00e9 Oslo"}\r\n\n'
        '{"body": "é Oslo", "x": ["}"]}\n{"body": null, "id": 3}'
    )
    assert read(save("a.txt", content), text_column="body", origin=True) == [
        ("é Oslo", {"id": 1.5, "m": {"body": "Oslo"}}),
        ("é Oslo", {"path": "a.txt", "line": 3, "x": ["}"]}),
        ("", {"id": 3}),
    ]
    assert rewritten("a.txt").decode() == content.replace("Oslo", "[LOC]")


def test_a_folder_gives_a_document_a_file():
    files = {"b.txt": "Oslo\n\nLima\n", "a/1.": "", "c.csv": "id,text\n1,Oslo\n"}
    for name, content in (files | {".git/x": "a", "logo.png": b"\x89PNG\0"}).items():
        save(f"in/{name}", content)
    Path("in/a/loop").symlink_to("..")
    with pytest.warns(DataWarning, match="logo.png: a file that is not text"):
        assert read("in") == [
            ("", {"path": "in/a/1."}),
            ("Oslo\n\nLima\n", {"path": "in/b.txt"}),
            ("Oslo", {"path": "in/c.csv", "line": 2, "id": "1"}),
        ]


def test_in_json_without_a_text_each_string_is_a_document():
    save("a.json", '{"user": {"name": "Bo"},\n "notes": ["a", 5, null]}')
    assert read("a.json") == [
        ("Bo", {"field": "user name", "place": "line 1, user.name"}),
        ("a", {"field": "notes", "place": "line 1, notes.0"}),
    ]
    assert [text for text, _ in read("a.json", text_column="user")] == ["Bo"]
    with pytest.raises(ConfigError, match="No field is named 'body'"):
        read("a.json", text_column="body")


def test_a_byte_order_mark_names_the_encoding():
    for encoding in ("utf-16-le", "utf-16-be", "utf-8"):
        save("a.csv", "\ufeffid\ttext\r\n1\tOslo é\r\n", encoding)
        assert read("a.csv", encoding="gb18030") == [("Oslo é", {"id": "1"})]
        assert rewritten("a.csv").decode(encoding) == "\ufeffid\ttext\r\n1\t[LOC] é\r\n"


@pytest.mark.parametrize("seed", range(5))
def test_lines_are_the_same_however_their_bytes_arrive(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(["a", "é", "王", "\r", "\n", "\r\n", "\x0c", "\u2028"], k=300))
    data, cuts = text.encode(), sorted(rng.sample(range(1, 300), 120))
    chunks = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    lines = [line.text for batch in decoded(chunks, "a", "utf-8") for line in batch]
    assert lines == io.StringIO(text, newline="").readlines()


@pytest.mark.parametrize("kind", [pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet_gives_plain_values_and_keeps_its_types_when_rewritten(kind):
    others = {
        "day": [datetime.date(2024, 3, 1), None, None],
        "at": pa.array([1, None, None], pa.timestamp("ns")),
        "sum": [decimal.Decimal("1.50"), None, None],
        "x": [[float("nan"), 1.0], None, None],
    }
    table = pa.table({"text": pa.array(["Oslo", None, "b"], kind), **others})
    pq.write_table(table, "a.parquet", row_group_size=2)
    first, second, third = read("a.parquet", origin=True)
    assert first[1] == {
        "path": "a.parquet", "line": 1, "day": "2024-03-01",
        "at": "1970-01-01 00:00:00.000000001", "sum": "1.50", "x": [None, 1.0],
    }  # fmt: skip
    assert (first[0], second[0], third[0], third[1]["line"]) == ("Oslo", "", "b", 3)
    back = pq.read_table(io.BytesIO(rewritten("a.parquet")))
    assert back["text"].to_pylist() == ["[LOC]", None, "b"]
    assert back.schema == pq.read_schema("a.parquet")
    assert back.select(["day", "at", "sum"]) == table.select(["day", "at", "sum"])
    with pytest.raises(DataError, match="'day' holds date32"):
        read("a.parquet", text_column="day")
