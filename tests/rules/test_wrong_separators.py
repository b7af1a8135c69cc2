"""A line of a dictionary is understood as its writer meant it, or refused with its number."""

import math

import pytest

from spanwise import DataError, DataWarning, Pattern, Source
from spanwise.rules.files import parse_entries

FORCE, FORBID = math.inf, -math.inf


def parse(content, format=None):
    lines = [(text, Source("file", at)) for at, text in enumerate(content.split("\n"), 1)]
    return list(parse_entries(lines, format))


def fields(content, format=None):
    return [(entry.text, entry.label, entry.weight) for entry in parse(content, format)]


@pytest.mark.parametrize(
    ("field", "weight"),
    [
        *[(each, FORBID) for each in ["Forbid", "FORBID", "forbidden", "-inf", "−Inf", "禁止"]],
        *[(each, FORCE) for each in ["Force", "FORCED", "+inf", "inf"]],
        ("−3", -3),
        ("–3", -3),
        ("- 3", -3),
        ("＋2", 2),
        ("＋２．５", 2.5),
        ("-.5", -0.5),
        ("+2,5", 2.5),
        ("-1e1", -10),
    ],
)
def test_a_weight_is_never_taken_for_a_label(field, weight):
    assert fields(f"Oslo\t{field}") == [("Oslo", None, weight)]
    assert fields(f"Oslo\tcity\t{field}") == [("Oslo", "city", weight)]
    assert fields(f"Oslo\t{field}\tcity") == [("Oslo", "city", weight)]


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("长江 forbid", ("长江", None, FORBID)),
        ("长江 5 forbidden", ("长江", None, FORBID)),
        ("长江 force", ("长江", None, FORCE)),
        ("长江　5　ns", ("长江", "ns", FORCE)),
        ("长江      ns", ("长江", "ns", FORCE)),
        ("长江 5 PROPN", ("长江", "PROPN", FORCE)),
        ("长江 \t 5200", ("长江", None, FORCE)),
        ("长江\t5\tns", ("长江", "ns", FORCE)),
        ("Oslo\tcity forbid", ("Oslo", "city", FORBID)),
        ("Oslo\tcity, -2", ("Oslo", "city", -2)),
        ("Oslo\tair force", ("Oslo", "air force", FORCE)),
        ("Oslo\tFORCE\t+2", ("Oslo", "FORCE", 2)),
        ("Oslo\tblock\tforce", ("Oslo", "block", FORCE)),
        ("(\t-LRB-", ("(", "-LRB-", FORCE)),
        ('"New York, NY"\tcity', ("New York, NY", "city", FORCE)),
        ('"The ""Rock"""\tname', ('The "Rock"', "name", FORCE)),
        ("苹果 CEO\tforce", ("苹果 CEO", None, FORCE)),
    ],
)
def test_what_is_understood(line, meant):
    assert fields(line) == [meant]
    assert fields(f"Lima\tcity\nBo\tname\n{line}")[2] == meant


@pytest.mark.parametrize(
    "line",
    [
        *[f"Oslo\t{each}" for each in ["forbit", "block", "O", "-", "+1,000", "nan", "2,5", "-3x"]],
        "Oslo\t-3\tforbid",
        "Oslo forbid",
        "Oslo, forbid",
        "Oslo -3",
        "长江 Forbid",
        "长江大桥 PROPN",
        "长江大桥，PROPN",
        "长江大桥　PROPN",
        "长江大桥　地名",
        "长江大桥,5",
        "New York, playlist",
        "New York | city",
        "New York     city",
        "Oslo  CITY",
        "Oslo LOC",
    ],
)
def test_what_is_refused_with_its_line(line):
    with pytest.raises(DataError, match="line 1"):
        parse(line)
    with pytest.raises(DataError, match="line 3"):
        parse(f"Lima\tcity\nBo\tname\n{line}")


def test_one_quoted_cell_loses_its_quotes():
    assert fields('Oslo\n"Washington, DC"\nLima')[1] == ("Washington, DC", None, FORCE)


def test_names_with_commas_and_spaces_are_no_slips():
    names = ["Washington, DC", "Paris, Texas", "Acme, Inc.", "air force", "Apple TV", "1,000"]
    assert [each[0] for each in fields("\n".join([*names, "Lima\tcity"]))] == [*names, "Lima"]


def test_a_doubtful_line_among_plain_ones_is_kept_aloud():
    with pytest.warns(DataWarning, match="line 2: 'hello, world' seems"):
        assert fields("Oslo\nhello, world\nLima")[1][0] == "hello, world"
    assert fields("长江大桥 PROPN", "list") == [("长江大桥 PROPN", None, FORCE)]


def test_a_tab_leaves_the_jieba_lines_beside_it_working():
    assert fields("云计算 5 n\n市长\tforbid\n好用 0\nnew york\neasy install 3 eng") == [
        ("云计算", "n", FORCE),
        ("市长", None, FORBID),
        ("好用", None, FORBID),
        ("new york", None, FORCE),
        ("easy install", "eng", FORCE),
    ]


def test_a_file_of_patterns():
    content = (
        "# parts\nKX-\\d+\tPART\n#\\d+\n\\d{16}\tCARD\t+2\tcheck=luhn\n"
        "id (?P<n>\\d+)\tID\tgroup=n\nKX-0+\tForbid\n(\\d+)x\tN\tLuhn\tgroup = 1\n\\d+ Main Street"
    )
    assert parse(content, "patterns") == [
        Pattern(r"KX-\d+", "PART"),
        Pattern(r"#\d+"),
        Pattern(r"\d{16}", "CARD", 2, "luhn"),
        Pattern(r"id (?P<n>\d+)", "ID", group="n"),
        Pattern("KX-0+", None, FORBID),
        Pattern(r"(\d+)x", "N", check="luhn", group=1),
        Pattern(r"\d+ Main Street"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "KX-\\d+ PART",
        "KX-\\d+ part",
        "KX-\\d+,PART",
        "KX-\\d+    forbid",
        "PART\tKX-\\d+",
        "/KX-\\d+/i\tPART",
        'r"KX-\\d+"\tPART',
        '"KX-\\d{1,4}"\tPART',
        '{"label": "PART", "pattern": "KX"}',
        "\\d+\tN\tcheck=sum",
        "\\d+\tN\tflags=i",
    ],
)
def test_a_pattern_that_would_match_nothing_is_refused(line):
    with pytest.raises(DataError, match="line 2"):
        parse(f"a\tA\n{line}", "patterns")
