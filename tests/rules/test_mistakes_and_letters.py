"""Patterns know other alphabets' letters, and a rule that cannot be meant so is refused."""

import random
import re

import pytest

from spanwise import ConfigError, DataError, Dictionary, Pattern, load
from spanwise.rules.patterns import CompiledPattern, find_all


def matches(expression, text, **options):
    found = find_all([CompiledPattern(Pattern(expression, **options))], [text])
    return [offsets for _, _, own in found for offsets in own]


@pytest.mark.parametrize(
    "expression",
    [
        r"\w+",
        r"\W+",
        r"[\w.]+",
        r"[^\W\d_]+",
        r"\b\w+\b",
        r"\b\w{2}\b",
        r"(?i)\bü\w*",
        r"a\b",
        r"\\w",
    ],
)
def test_words_are_as_in_python(expression):
    draw = random.Random(expression)
    for _ in range(60):
        text = "".join(draw.choices("aaüÜéж1_ .—\\w", k=12))
        assert matches(expression, text) == [m.span() for m in re.finditer(expression, text)], text


def test_a_word_stops_at_a_script_without_spaces_and_groups_keep_their_numbers():
    assert matches(r"\bKX-(\w+)\b", "有KX-4ü和", group=1) == [(4, 6)]


@pytest.mark.parametrize("line", [r"KX-\d+|PART", r"KX-\d+|part", r"K[0-9]x| PART", "cat|forbid"])
def test_a_label_after_a_bare_bar_is_refused(line):
    with pytest.raises(DataError, match=r"line 1: .* seems to end in a label"):
        Dictionary.parse(line, format="patterns")
    assert len(Dictionary.parse(f"{line}\tforce\nUSD|EUR\ncat|dog", format="patterns")) == 3


@pytest.mark.parametrize("line", ["KX-\\d+\tPART", "KX-[0-9]{2}"])
def test_a_pattern_among_the_entries_is_refused(line):
    with pytest.raises(DataError, match=r"line 3: .* among the patterns"):
        Dictionary.parse(f"C:\\docs\n[COVID-19]\n{line}")
    assert len(Dictionary.parse(line, format="list")) == 1


def test_a_label_that_the_model_lacks_has_its_line_and_a_remedy():
    with pytest.raises(ConfigError, match=r"line 2: The dictionary is against 'loc'.* Write LOC"):
        load("zh")("北京", dictionary=Dictionary.parse("上海\n北京\tloc\tforbid"))
