import textwrap

import pytest

from spanwise import Doc, Span
from spanwise.text.boundaries import choose_boundaries, layout_starts
from spanwise.text.sentence_ends import sentence_starts

PROSE = (
    "When the meeting in New York was over, Nora Vale and Omar Reed took the night train to "
    "Salt Lake City, where the Bank of Norway had an office. Nobody was there to meet them, so "
    "they walked to the Grand America Hotel and asked for two rooms"
)


def unmarked(marked):
    """A text without its ¦ marks, and their offsets."""
    parts = marked.split("¦")
    return "".join(parts), [len("".join(parts[:at])) for at in range(1, len(parts))]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\u2028"])
@pytest.mark.parametrize(
    "marked",
    [
        "Offices:\n¦Paris\n¦London\n¦Berlin",
        "Best regards,\n¦Maria\n \n¦Peter Grant wrote:",
        "Thanks for all your help.\n¦Peter Grant\n¦Head of Sales\n¦Acme Ltd.\n¦pg@example.com",
        "Hi Maria\n¦Peter called about the order.",
        "We will have to call on\n¦- the bank in Oslo\n¦- the mill in Lima.",
        "1. ask for a room in Oslo\n¦2. Lima is next on the list.",
        "sent on to\tNora Vale\n¦Omar Reed\tis on leave.",
        "From: the desk of Nora Vale\n¦To: all of the staff.",
        "参会人员：\n¦王小明\n¦李大华\n¦张建国。",
        "We flew to New\nYork last week.",
        "She moved to New\nYork last spring and has loved it there ever since.",
        "他昨天去了北\n京参加会议。",
    ],
)
def test_lists_signatures_and_tables_end_at_their_lines_and_prose_does_not(marked, end):
    text, starts = unmarked(marked.replace("\n", end))
    assert layout_starts(text, "lines") == starts
    assert layout_starts(text, "none") == []
    assert len(layout_starts(text, "paragraphs")) == ("\n \n" in marked)


@pytest.mark.parametrize("last", [".", ""])
def test_prose_is_one_passage_at_any_width(last):
    for width in range(30, 121):
        assert layout_starts(textwrap.fill(PROSE + last, width), "lines") == [], width


@pytest.mark.parametrize(
    "marked",
    [
        'She left. ¦"Why?" ¦Nobody knew! ¦It was 2020. ¦Then 3.5 more.',
        "Ask Dr. Vale of St. Louis, J. R. Reed, É. Roy, E\u0301. Roy or the U.S. Army. ¦Go.",
        "Yahoo! is big, e.g. in Japan... and so on etc. and Acme Inc. agrees.",
        "play some jazz. ¦rate it 5. ¦will it rain? ¦book a table",
        "1. Mix it am 3. Oktober.",
        "他说：“走吧。”¦我们就走了！¦好。",
    ],
)
def test_sentences_end_where_there_is_no_doubt(marked):
    text, starts = unmarked(marked)
    assert list(sentence_starts(text)) == starts


@pytest.mark.parametrize(
    ("text", "mention", "expected"),
    [
        ("We flew to New York.\n\n", "New York", "sentences"),
        ("We flew to New\nYork last week.", "New\nYork", "sentences"),
        ("We landed. It was New York.", "New York", "lines"),
        ("City:\nOslo", "Oslo", "lines"),
        ("Send to:\n1 Mill Lane\nLeeds", "1 Mill Lane\nLeeds", "paragraphs"),
        ("Terms\n\nFirst\n\nSecond", "First\n\nSecond", "none"),
    ],
)
def test_a_model_gets_the_boundaries_that_its_data_respects(text, mention, expected):
    start = text.index(mention)
    docs = [Doc(text, [Span(start, start + len(mention), "X", mention)])] * 3
    assert choose_boundaries(docs) == expected
    others = [Doc("Oslo", [Span(0, 4, "Y", "Oslo")])] * 500
    assert choose_boundaries(docs + others) == expected.replace("lines", "sentences")
