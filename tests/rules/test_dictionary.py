"""Which stretches of a text a dictionary matches, and how its files are read."""

import math
import pickle
import random

import pytest

from spanwise import DataError, DataWarning, Dictionary, Entry
from spanwise.rules.matches import Matcher
from spanwise.text.concatenation import Splitter


def matches(dictionary, text, units="characters"):
    joined = Splitter(units, whole_runs=False, simplify=False).join([text], [None])
    found = Matcher(dictionary).standing(joined, [text])
    return [
        (text[joined.starts[first] : joined.ends[last]], *dictionary._rules[rule][:2])
        for first, last, rule in zip(*found, strict=True)
    ]


def texts(entries, text, **options):
    return [found[0] for found in matches(Dictionary(entries, **options), text)]


@pytest.mark.parametrize("seed", range(10))
def test_the_longest_forced_match_stands_and_then_the_first(seed):
    draw = random.Random(seed)
    words = {"".join(draw.choices("一二三", k=draw.randint(1, 5))) for _ in range(25)}
    weights = {word: draw.choice([math.inf, 1.0]) for word in sorted(words) if word != "一"}
    lines = ["".join(draw.choices("一二三四", k=draw.randint(0, 400))) for _ in range(4)]
    whole, taken, expected = "\n".join(lines), set(), set()
    found = [
        (at, word) for word in weights for at in range(len(whole)) if whole.startswith(word, at)
    ]
    for at, word in sorted(found, key=lambda each: (-weights[each[1]], -len(each[1]), each[0])):
        if taken.isdisjoint(units := range(at, at + len(word))):
            expected.add((at, at + len(word)))
            taken.update(units if weights[word] == math.inf else ())
    joined = Splitter("characters", False, False).join(lines, [None] * 4)
    matcher = Matcher(Dictionary(Entry(w, None, weights[w]) for w in weights))
    first, last, _ = matcher.standing(joined, lines)
    assert list(zip(joined.starts[first], joined.ends[last], strict=True)) == sorted(expected)


@pytest.mark.parametrize(
    ("entry", "text", "found"),
    [
        ("长江", "在長江上", ["長江"]),
        ("KX-42/b", "订单ＫＸ－４２／ｂ", ["ＫＸ－４２／ｂ"]),
        ("New  York", "New\tYork, NewYork", ["New\tYork"]),
        ("nowhere", "now here", []),
        ("C++", "C + +", ["C + +"]),
        ("cat", "a category, a bobcat, a cat", ["cat"]),
        ("42", "142 420 a42", ["42"]),
        ("Bogotá", "Bogota\u0301", ["Bogota\u0301"]),
        ("e", "e\u0301", []),
        ("长江", "长\u200b江", ["长\u200b江"]),
        ("US", "us", []),
        ("Nora's Diner", "Nora’s Diner, Nora's Diner", ["Nora’s Diner", "Nora's Diner"]),
        ("O’Neil", "O'Neil", ["O'Neil"]),
        ("KX-42", "KX\u201142", ["KX\u201142"]),
    ],
)
def test_what_counts_as_the_same_text(entry, text, found):
    assert texts([entry], text) == found


def test_case_may_be_ignored():
    assert texts(["US"], "us", ignore_case=True) == ["us"]


def test_over_words_a_match_is_whole_words():
    assert matches(Dictionary(["Oslo", "AT"]), "#Oslo AT&T Oslo", "words") == [
        ("Oslo", None, math.inf)
    ]


@pytest.mark.parametrize(
    ("entries", "found"),
    [
        ({"Mr": "A", "Dr": "A"}, [("Mr.", "A"), ("Dr", "A")]),
        ({"Mr Vale": "A", "Mr. Vale": "B"}, [("Mr. Vale", "B")]),
        ({"Mr.": "B", "Mr": "A"}, [("Mr.", "B")]),
        ({"U.S": "A", "Oslo": "B"}, [("U.S.", "A"), ("Oslo", "B")]),
        ({".": "A"}, [(".", "A")]),
    ],
    ids=str,
)
def test_an_abbreviation_matches_with_its_period(entries, found):
    text = "Mr. Vale and Dr Reed of the U.S. met in Oslo."
    assert [each[:2] for each in matches(Dictionary(entries), text, "words")] == found


def test_dictionaries_add_up_and_the_later_stands():
    both = Dictionary({"一": "A", "二": "A"}) + Dictionary({"二": "B", "US": "B"}, ignore_case=True)
    assert len(both) == 4
    assert [each[:2] for each in matches(both, "一二us")] == [("一", "A"), ("二", "B"), ("us", "B")]


def test_of_two_entries_for_one_text_the_later_stands_aloud():
    with pytest.warns(DataWarning, match="line 1: '長江' gives way"):
        dictionary = Dictionary.parse("長江\tA\n长江\tB\n长江\tB")
    assert matches(pickle.loads(pickle.dumps(dictionary)), "长江") == [("长江", "B", math.inf)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "云计算 5\n李小福 2 nr\n凱特琳 nz\neasy install 3 eng\n台中\n好用 0\n",
            [
                ("云计算", None, 1.0),
                ("李小福", "nr", 1.0),
                ("凱特琳", "nz", math.inf),
                ("easy install", "eng", 1.0),
                ("台中", None, math.inf),
                ("好用", None, -math.inf),
            ],
        ),
        ("Windows 10\nnew york\n", [("Windows 10", None, math.inf), ("new york", None, math.inf)]),
        (
            "苹果 15\tPRODUCT\nOslo\tcity\t+2.5\nBo\tforbid\nforce\n",
            [
                ("苹果 15", "PRODUCT", math.inf),
                ("Oslo", "city", 2.5),
                ("Bo", None, -math.inf),
                ("force", None, math.inf),
            ],
        ),
    ],
    ids=["jieba", "plain", "tabs"],
)
def test_files_however_they_were_saved(tmp_path, content, expected):
    text, path = "，".join(entry[0] for entry in expected), tmp_path / "words.txt"
    untidy = "\ufeff" + content.replace("\n", " \r\n\r\n").rstrip()
    for data, encoding in (content, "utf-8"), (untidy, "utf-8"), (content, "gb18030"):
        path.write_bytes(data.encode(encoding))
        assert matches(Dictionary.read(path, encoding=encoding), text) == expected


@pytest.mark.parametrize(
    "line",
    ["a\tB\tC", "a\t3", "\tB", "a\tB\t+1000", "a" * 257, "\u200b"],
    ids=lambda line: ascii(line[:9]),
)
def test_a_bad_line_is_named(line):
    with pytest.raises(DataError, match="line 2"):
        Dictionary.parse(f"fine\tA\n{line}\n")


@pytest.mark.parametrize("content", ["Oslo,city\nBo,name", "Oslo;city"])
def test_a_spreadsheets_file_is_refused_unless_it_is_meant(content):
    with pytest.raises(DataError, match="with tabs"):
        Dictionary.parse(content)
    assert Dictionary.parse(content, format="list")


def test_any_file_is_read_or_refused():
    draw, refused = random.Random(0), 0
    pieces = [
        "中",
        "a",
        " ",
        "\t",
        "\n",
        "0",
        "+1",
        "-",
        "forbid",
        "\ud800",
        "\u0301",
        "\0",
        "9" * 400,
    ]
    for _ in range(300):
        try:
            Dictionary.parse("".join(draw.choices(pieces, k=6)))
        except DataError:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize("entries", ["words.txt", {"Oslo": 3}, [("Oslo", "city")]], ids=str)
def test_the_kind_of_entries_is_never_guessed(entries):
    with pytest.raises(TypeError):
        Dictionary(entries)
