"""What a pattern matches, and how its matches cut units and meet other matches."""

import math
import pickle
import random
import re

import pytest

from spanwise import DataError, Dictionary, Entry, Pattern
from spanwise.rules import patterns
from tests.rules.test_dictionary import matches


def texts(entries, text, units="words", **options):
    return [found[0] for found in matches(Dictionary(entries, **options), text, units)]


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (Pattern(r"\d{4}"), "card#4111,12/27 é4112x", ["4111", "4112"]),
        (Pattern(r"KX-\d+"), "订单ＫＸ－４２、KX\u2011\u200b7", ["ＫＸ－４２", "KX\u2011\u200b7"]),
        (Pattern(r"号：\d+"), "号：４２", ["号：４２"]),
        (Pattern("[０-９]+"), "42 ４２", ["４２"]),
        (Pattern(r"[\uff10-\uff19]+"), "42 ４２", ["４２"]),
        (Pattern(r"[\u4e00-\u9fa5]+"), "a长江b", ["长江"]),
        (Pattern("http[!-~]+"), "http://a.cn，好", ["http://a.cn"]),
        (Pattern(r"id (\d+)", group=1), "id 7, no 8", ["7"]),
        (Pattern(r"(?P<n>\d+)x|y", group="n"), "y 12x", ["12"]),
        (Pattern(r"\d+", check="luhn"), "18 19 １８", ["18", "１８"]),
        (Pattern(r"\d+", check=lambda text: int(text) > 5), "3 7", ["7"]),
        (Pattern(r"\s*a*\s*"), "b a  c", ["a"]),
        (Pattern("e"), "ae\u0301b", ["e\u0301"]),
        (Pattern(r"a\C"), "aéb", ["aé"]),
        (Pattern(r"\d"), "\ud800 1", ["1"]),
    ],
    ids=lambda each: ascii(each.regex) if isinstance(each, Pattern) else "",
)
def test_a_match_is_of_characters(pattern, text, found):
    assert texts([pattern], text) == texts([pattern], text, "characters") == found


@pytest.mark.parametrize("seed", range(5))
def test_matches_are_pythons_whatever_the_units(seed):
    draw = random.Random(seed)
    text = "".join(draw.choices("ab1é中😀.#@ \n", k=400))
    for regex in ["a+b?", "[0-9é]+", r"b\s+[a中]", r"\.#|😀"]:
        assert texts([Pattern(regex)], text) == re.findall(regex, text)


def test_the_longest_stands_and_then_an_entry_and_then_the_first_pattern():
    dictionary = Dictionary(
        [Pattern(r"\d+", "A"), Pattern(r"\d", "B"), Pattern(r"KX-\d", "C"), Entry("7", "D")]
    )
    found = matches(pickle.loads(pickle.dumps(dictionary)), "5 KX-5 7", "words")
    assert [each[:2] for each in found] == [("5", "A"), ("KX-5", "C"), ("7", "D")]


@pytest.mark.parametrize("kind", [Entry, Pattern])
def test_a_forbidden_span_is_an_exception_to_a_pattern(kind):
    dictionary = Dictionary([Pattern(r"KX-\d", "PART"), kind("KX-0", None, -math.inf)])
    assert matches(dictionary, "KX-0 KX-1", "words") == [
        ("KX-0", None, -math.inf),
        ("KX-1", "PART", math.inf),
    ]


def test_a_forbidden_match_cuts_no_unit():
    assert texts([Pattern("cat", None, -math.inf)], "category cat") == ["cat"]


def test_case_may_be_ignored():
    assert texts([Pattern("kx")], "KX", ignore_case=True) == texts([Pattern("(?i)kx")], "KX") != []


def test_nested_repeats_do_not_backtrack():
    assert texts([Pattern("(a+)+$")], "a" * 100_000 + "!", "characters") == []


def test_a_pattern_that_would_take_quadratic_time_is_refused(monkeypatch):
    monkeypatch.setattr(patterns, "_GRACE_SECONDS", 0.05)
    with pytest.raises(DataError, match="Bound its repeats"):
        texts([Pattern("a*b|a")], "a" * 500_000, "characters")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"regex": "(a"}, r"missing \)"),
        ({"regex": "(?<=a)b"}, "no lookaround"),
        ({"regex": " "}, "blank"),
        ({"regex": "\ud800"}, "surrogate"),
        ({"regex": "(a)", "group": 2}, "no group 2"),
        ({"regex": "a", "group": "n"}, "no group 'n'"),
        ({"regex": "a", "check": "sum"}, "Choose from luhn"),
        ({"regex": "a", "weight": math.nan}, "weight"),
    ],
    ids=ascii,
)
def test_a_bad_pattern_is_refused(arguments, message, capfd):
    with pytest.raises(DataError, match=message):
        Dictionary([Pattern(**arguments)])
    assert capfd.readouterr().err == ""


def test_a_check_that_fails_does_not_quote_the_text():
    with pytest.raises(DataError, match="raised ValueError") as caught:
        texts([Pattern(r"\w+", check=int)], "secret")
    assert "secret" not in str(caught.value)
    assert caught.value.__context__ is None
