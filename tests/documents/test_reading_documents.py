import csv
import datetime
import decimal
import io
import random
from email.message import EmailMessage
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spanwise import ConfigError, DataError, DataWarning
from spanwise.documents import TextOptions, open_inputs, read_texts
from spanwise.redaction.edits import Redacted

TICKETS = Path(__file__).parents[1] / "formats" / "files" / "tickets.csv"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def read(name, **options):
    return [(doc.text, doc.meta) for doc in open_inputs([name], TextOptions(**options)).docs()]


def hide(docs):
    return (Redacted(doc.text.replace("Oslo", "[LOC]"), []) for doc in docs)


def rewritten(name, change=hide, **options):
    open_inputs([name], TextOptions(**options)).rewrite(change, stream := io.BytesIO())
    return stream.getvalue()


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
        rows = [[a, text.replace("Oslo", "[LOC]"), b] for a, text, b in rows]
        assert rewritten(name).decode() == table([["a", "text", "b"], *rows], **dialect)


def test_a_table_without_quoting_keeps_its_quotes():
    texts = ['"Oslo" she said', '"never closed', "plain", 'a 5" nail', '"open at the end']
    for header, before in (("id\ttext", "1\t"), ("text", "")):
        content = header + "\n" + "".join(f"{before}{text}\n" for text in texts)
        assert [text for text, _ in read(save("a.tsv", content))] == texts
        assert rewritten("a.tsv").decode() == content.replace("Oslo", "[LOC]")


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
        ("a.jsonl", '{"body": "a"}\n', "--text-column one of 'body'"),
        ("a.xlsx", b"PK", "save it as CSV"),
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


def test_a_record_has_its_id_or_else_its_place_and_only_its_text_is_rewritten():
    content = (
        '{"id":1.50,"m":{"body":"Oslo"} , "body" : "\\u00e9 Oslo"}\r\n\n'
        '{"body": "é Oslo", "x": ["}"]}\n{"body": null, "id": 3}'
    )
    assert read(save("a.txt", content), text_column="body", origin=True) == [
        ("é Oslo", {"id": 1.5, "m": {"body": "Oslo"}}),
        ("é Oslo", {"path": "a.txt", "line": 3, "x": ["}"]}),
        ("", {"id": 3}),
    ]
    assert rewritten("a.txt", text_column="body").decode() == content.replace(" Oslo", " [LOC]")


def test_a_folder_gives_a_document_a_file_and_is_written_back_as_a_folder():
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
    Path("in/logo.png").unlink()
    open_inputs(["in"], TextOptions()).rewrite_into(hide, Path("out"))
    written = {p.relative_to("out").as_posix(): p for p in Path("out").rglob("*") if p.is_file()}
    assert {name: path.read_text() for name, path in written.items()} == {
        name: content.replace("Oslo", "[LOC]") for name, content in files.items()
    }
    with pytest.raises(ConfigError, match="belongs to the input"):
        open_inputs(["in/b.txt"], TextOptions()).rewrite_into(hide, Path("in"))
    save("in/z.txt", b"\xff")
    with pytest.raises(DataError, match=r"z\.txt, line 1"):
        open_inputs(["in"], TextOptions()).rewrite_into(hide, Path("second"))
    assert not Path("second").exists()


@pytest.mark.filterwarnings("ignore::spanwise.DataWarning")
@pytest.mark.parametrize("kind", ["8bit", "quoted-printable", "base64", "html"])
def test_mail_is_read_as_its_reader_sees_it(kind):
    message = EmailMessage()
    message["Message-ID"], message["From"], message["Subject"] = "<1@x>", "a@example.com", "Été"
    if kind == "html":
        page = "<style>p {}</style><p>Val&eacute; is\nin <b>Oslo</b>.</p>Bye<br>Bo"
        message.set_content(page, subtype="html")
        message.add_attachment(b"Oslo", maintype="image", subtype="png")
    else:
        message.set_content("Valé is in Oslo.\n\nBye\nBo\n", charset="latin-1", cte=kind)
    text = "From: a@example.com\nSubject: Été\n\nValé is in Oslo.\n\nBye\nBo\n"
    assert read(save("a.eml", bytes(message))) == [(text, {})]
    assert read(save("b.eml", rewritten("a.eml"))) == [(text.replace("Oslo", "[LOC]"), {})]


def test_plain_mail_is_written_back_with_all_its_headers():
    content = "X-Place: Oslo\r\nSubject: a\r\n\r\nIn Oslo.\r\n"
    assert rewritten(save("a.eml", content)).decode() == content.replace("Oslo", "[LOC]")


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
