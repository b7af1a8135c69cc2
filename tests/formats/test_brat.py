import io

import pytest

from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, DataWarning
from spanwise.formats import dump, read, write
from tests.formats.samples import HABITS, make, pairs, save

pytestmark = pytest.mark.filterwarnings("error")

TEXT = "Zoé left\nNew\nYork for Oslo\n"
ROWS = "T1\tPER 0 3\tZoé\nT2\tLOC 9 12;13 17\tNew York\nT3\tLOC 22 26\tOslo\n"
DOC = make(TEXT.strip(), [(0, 3, "PER"), (9, 17, "LOC"), (22, 26, "LOC")])


def pair(folder, rows=ROWS, text=TEXT, name="news", encoding="utf-8"):
    save(folder, text, f"{name}.txt", encoding)
    return save(folder, rows, f"{name}.ann", encoding)


def test_either_file_or_the_folder_names_a_pair(tmp_path):
    path = pair(tmp_path)
    save(tmp_path, "[entities]\n", "annotation.conf")
    assert read(path) == read(path.with_suffix(".txt")) == read(tmp_path) == [DOC]


@pytest.mark.parametrize("habit", HABITS)
def test_annotations_as_people_save_them(tmp_path, habit):
    assert read(pair(tmp_path, HABITS[habit](ROWS))) == [DOC]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        *((HABITS[habit](TEXT), ROWS) for habit in ("bom", "crlf", "cr", "no final newline")),
        (TEXT + " \n\n", ROWS),
        (HABITS["crlf"](TEXT), "T1\tPER 0 3\tZoé\nT2\tLOC 10 13;15 19\nT3\tLOC 24 28\tOslo\n"),
        ("\ufeff" + TEXT, "T1\tPER 1 4\tZoé\nT2\tLOC 10 13;14 18\nT3\tLOC 23 27\tOslo\n"),
    ],
)
def test_offsets_may_count_a_mark_and_carriage_returns_or_not(tmp_path, text, rows):
    assert read(pair(tmp_path, rows, text)) == [DOC]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_the_option(tmp_path, encoding):
    assert read(pair(tmp_path, encoding=encoding), encoding=encoding) == [DOC]
    with pytest.raises(DataError, match="--encoding"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("rows", "message", "spans"),
    [
        ("T1\tX 0 3;22 26\tZoé Oslo", "one span for each fragment", ["Zoé", "Oslo"]),
        ("T1\tX 0 4\tZoé ", "trimmed", ["Zoé"]),
        ("T1\tX 0 2\tZo", "inside a word", ["Zo"]),
        ("T1\tX 0 8\tZoé left\nT2\tY 0 3\tZoé", "both are kept", ["Zoé left", "Zoé"]),
        ("R1\tFrom Arg1:T1 Arg2:T2", "relations are left out", []),
        ("*\tEquiv T1 T2", "relations are left out", []),
        ("T1\tGo 4 8\tleft\nE1\tGo:T1", "events, but not their triggers", ["left"]),
        ("A1\tNegated E1", "attributes", []),
        ("N1\tReference T1 Places:1\tOslo", "normalisations", []),
        ("#1\tAnnotatorNotes T1\tunsure", "notes", []),
    ],
)
def test_each_rule_is_said(tmp_path, rows, message, spans):
    with pytest.warns(DataWarning, match=rf"news\.ann, line \d: .*{message}"):
        [doc] = read(pair(tmp_path, rows))
    assert [span.text for span in doc.spans] == spans


def test_utf16_offsets_are_known_by_their_text(tmp_path):
    assert pairs(read(pair(tmp_path, "T1\tX 2 4\tBo", "🎉 Bo"))[0].spans) == [("Bo", "X")]
    with pytest.warns(DataWarning, match="UTF-16"):
        assert pairs(read(pair(tmp_path, "T1\tX 3 5\tBo", "🎉 Bo"))[0].spans) == [("Bo", "X")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("T2\tLOC 23 26\tOslo", "give 'slo', not 'Oslo'"),
        ("T2\tLOC 22 99", "not a stretch"),
        ("T2\tLOC 22\tOslo", "not an annotation"),
        ("Oslo", "not an annotation"),
    ],
)
def test_bad_rows_are_refused(tmp_path, row, message):
    with pytest.raises(DataError, match=f"line 2: .*{message}"):
        read(pair(tmp_path, f"T1\tPER 0 3\tZoé\n{row}\n"))


def test_half_a_pair(tmp_path):
    pair(tmp_path)
    save(tmp_path, "Unread", "other.txt")
    with pytest.warns(DataWarning, match=r"other\.txt: a file without a \.ann file is left out"):
        assert read(tmp_path) == [DOC]
    with pytest.raises(DataError, match=r"its text lone\.txt is missing"):
        read(save(tmp_path, ROWS, "lone.ann"))


def test_a_folder_round_trips_in_order(tmp_path):
    docs = [DOC, Doc(""), *(Doc(str(number)) for number in range(10))]
    write(docs, tmp_path, format="brat")
    assert (tmp_path / "01.ann").read_text("utf-8") == ROWS
    assert (tmp_path / "01.txt").read_text("utf-8") == TEXT
    assert read(tmp_path) == docs


def test_pairs_keep_their_names(tmp_path):
    write(read(pair(tmp_path)), tmp_path / "copy", format="brat")
    assert sorted(path.name for path in (tmp_path / "copy").iterdir()) == ["news.ann", "news.txt"]


def test_documents_share_one_pair_as_its_lines(tmp_path):
    with pytest.warns(DataWarning, match="lines of one text"):
        write([Doc("Hi"), make("Bo", [(0, 2, "PER")])], tmp_path / "all.ann")
    assert read(tmp_path / "all.ann") == [make("Hi\nBo", [(3, 5, "PER")])]


def test_existing_pairs_are_safe(tmp_path):
    path = pair(tmp_path)
    with pytest.raises(ConfigError, match="give --output a new folder"):
        write([Doc("a")], tmp_path, format="brat")
    with pytest.raises(ConfigError, match="holds another text"):
        write([Doc("a")], path)
    with pytest.raises(ConfigError, match="give --output a folder"):
        dump([DOC], io.StringIO(), "brat")
    assert read(tmp_path) == [DOC]
