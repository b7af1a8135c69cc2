import random
import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwise.text.concatenation import Splitter
from spanwise.text.normalise import composed, normalise
from spanwise.text.units import choose_units, split_units


def units(text, kind, **options):
    return [text[start:end] for start, end in split_units(text, kind, **options)]


@pytest.mark.parametrize(
    "spaced",
    [
        "I do n't know , she 's late .",
        "Pay 7.214,09 by 12:30 !",
        "See https://example.org/a?b=1 .",
        "Write to info@example.org .",
        "The U.S. and St. Louis ( AT&T )",
        "Go #Oslo , o'clock",
    ],
)
def test_raw_text_is_cut_as_treebanks_cut_it(spaced):
    raw = regex.sub(r" (?=[,.!)]|n't|'s)|(?<=\() ", "", spaced)
    assert units(raw, "words") == spaced.split()


def test_a_segmenter_keeps_runs_and_clusters_whole():
    family = "👨\u200d👩\u200d👧"
    text = f"有128箱iPhone{family}7 2"
    assert units(text, "characters", whole_runs=True) == [
        *["有", "128", "箱", "iPhone", family, "7", "2"]
    ]
    assert units("a\u0301b1", "characters") == ["a\u0301", "b", "1"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.text(st.characters() | st.sampled_from(" \t.'@#1a中\u200d\u0301\ufe0f"), max_size=25),
    st.sampled_from(["words", "characters"]),
    st.booleans(),
)
def test_units_are_ordered_and_hold_every_visible_character(text, kind, whole_runs):
    done, passed_over = 0, ""
    for start, end in split_units(text, kind, whole_runs=whole_runs):
        assert done <= start < end
        assert not any(map(str.isspace, text[start:end]))
        passed_over += text[done:start]
        done = end
    assert regex.fullmatch(r"[\s\p{Cc}\p{DI}]*", passed_over + text[done:])


PIECES = [*"   \r\n1aé中\u200b\u0301...,:)!'", "Mr", "Prof", "vs", "www", "n't", ". "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.lists(st.characters() | st.sampled_from(PIECES), max_size=9).map("".join)),
    st.sampled_from([("characters", False), ("characters", True), ("words", False)]),
)
def test_a_page_has_the_units_of_its_texts(texts, kind):
    splitter = Splitter(*kind, simplify=False)
    joined = splitter.join(texts, [None] * len(texts))
    for number, text in enumerate(texts):
        own = slice(*joined.bounds[number : number + 2])
        starts, ends = (each[own] - joined.origins[number] for each in (joined.starts, joined.ends))
        assert list(zip(starts, ends, strict=True)) == list(splitter.offsets(text))


def test_units_follow_from_the_script():
    assert choose_units(["我用iPhone打电话"]) == "characters"
    assert choose_units(["The sign says 出口 in red", "Привет"]) == "words"
    assert choose_units(["123"]) == "words"


def test_the_network_sees_half_width_and_simplified_forms():
    assert normalise("ＡＢ１，長江", simplify=True) == "AB1,长江"
    assert normalise("ＡＢ１，長江", simplify=False) == "AB1,長江"
    assert normalise("a\ud83d", simplify=True) == "a\ufffd"


@pytest.mark.parametrize("units", ["words", "characters"])
def test_accents_in_either_form_give_the_same_units(units):
    rng = random.Random(0)
    pieces = [*"éÉñṩşǻ한が.'’@#-1 a", "n't", "'s", "Mr.", "www.", "Dr", "'d"]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=6))
        composed, decomposed = (
            [unicodedata.normalize("NFC", each[a:b]) for a, b in split_units(each, units)]
            for each in (text, unicodedata.normalize("NFD", text))
        )
        assert composed == decomposed


@pytest.mark.parametrize("units", ["words", "characters"])
@pytest.mark.parametrize("halves", [63, 64, 65, 128, 129, 100_001])
def test_a_run_of_flags_is_cut_into_flags(units, halves):
    """The longest would take minutes if the time were quadratic."""
    text = "a" + ("🇳🇴" * halves)[:halves] + "b 🇵🇪"
    found = [text[start:end] for start, end in split_units(text, units)]
    assert found == ["a", *["🇳🇴"] * (halves // 2), *"🇳" * (halves % 2), "b", "🇵🇪"]


def test_a_long_text_is_composed_in_slices_that_part_no_accent_from_its_letter():
    text = "cafe\u0301 e\u0301\u0327x" * 300
    assert composed(text) == unicodedata.normalize("NFC", text)
    assert sorted(composed("-" + "\u0301\u0327" * 999)) == sorted("-" + "\u0301\u0327" * 999)
