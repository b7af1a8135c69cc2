import json
import random

import pytest

from spanwise.documents.base import TextOptions
from spanwise.documents.layout import field_names
from spanwise.documents.runs import Run, apply_edits, text_of, whole
from spanwise.errors import DataError
from spanwise.redaction.edits import Edit, Redacted
from tests.documents.planting import pieces_of, rewritten

NORA = {"Nora Vale": "[PERSON]", "2125550147": "[PHONE]"}


def test_edits_to_runs_spell_what_they_do_to_the_joined_text():
    rng = random.Random(0)
    for _ in range(500):
        texts = ["".join(rng.choices("ab", k=rng.randrange(4))) for _ in range(rng.randrange(1, 7))]
        runs = [
            whole(t, lambda new, n=n, to=texts: to.__setitem__(n, new)) for n, t in enumerate(texts)
        ]
        old = text_of(runs)
        cuts = sorted(rng.sample(range(len(old) + 1), min(4, len(old) + 1)))
        edits = [Edit(a, b, "X", 1, f"<{a}>") for a, b in zip(cuts[::2], cuts[1::2], strict=False)]
        apply_edits(runs, edits)
        assert "".join(texts) == Redacted.of(old, edits).text


def test_a_stand_in_passes_over_a_gap_to_the_first_stored_run():
    new = []
    apply_edits([Run("a\n"), whole("bc", new.append)], [Edit(0, 3, "X", 1, "?")])
    assert new == ["?c"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Staff/Name|Born/Nora|1962-11-03", [{}, {}, {0: "Name", 1: "Born"}]),
        ("Name|Nora/Born|1962-11-03/Town|Oslo", [{1: "Name"}, {1: "Born"}, {1: "Town"}]),
        ("Name:|Nora|Born:|1962-11-03", [{1: "Name", 2: "Nora", 3: "Born"}]),
        ("A|B/1|2//C|D/3|4", [{}, {0: "A", 1: "B"}, {}, {}, {0: "C", 1: "D"}]),
    ],
)
def test_a_cell_is_named_by_its_heading_or_by_the_label_to_its_left(rows, expected):
    table = [dict(enumerate(row.split("|"))) for row in rows.split("/")]
    assert list(field_names(table)) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<P class=a>No<b>ra</b>\r\n  Vale &copy; 1<2", "<P class=a>[PERSON]<b></b> &copy; 1<2"),
        ("Nora Va&shy;le&#46;", "[PERSON]&#46;"),
        ("<a title='Nora Vale' href=/Nora%20Vale>", '<a title="[PERSON]" href="/[PERSON]">'),
        ('<img alt="say "Nora Vale" now">', '<img alt="say "[PERSON] " now">'),
        ("<!-- Nora Vale", "<!-- [PERSON]"),
        ('<a href="x>Nora Vale', '<a href="x>[PERSON]'),
        ("<script>a<b; f('Nora Val\\u0065')</script>", "<script>a<b; f('[PERSON]')</script>"),
        ("<p style=\"font-family: 'Nora Vale'\">", "<p style=\"font-family: 'Nora Vale'\">"),
    ],
)
def test_html_changes_only_where_something_is_hidden(old, new):
    assert rewritten(old.encode(), "html", NORA).decode() == new


def test_an_address_takes_its_line_break_with_it_and_brings_it_back():
    old = b"<p>48 Elm St<br>Oslo<br>Hello"
    assert (new := rewritten(old, "html", {"48 Elm St Oslo": "[A_1]"})) == b"<p>[A_1]<br>Hello"
    assert rewritten(new, "html", {"[A_1]": "48 Elm St\nOslo"}) == old


def test_what_is_put_into_a_page_stays_text():
    page = b'<p title="X">X<script>f("X")</script><!-- X -->'
    assert rewritten(page, "html", {"X": '</script>"-->'}).decode() == (
        '<p title="&lt;/script&gt;&quot;--&gt;">&lt;/script&gt;"--&gt;'
        '<script>f("\\u003c/script>\\u0022-->")</script><!-- &lt;/script&gt;"--&gt; -->'
    )


def test_a_scripts_data_stay_json():
    page = b'<script type="application/json">{"a": 2125550147, "b": "2125550147"}</script>'
    data = rewritten(page, "html", NORA).partition(b">")[2].removesuffix(b"</script>")
    assert json.loads(data) == {"a": "[PHONE]", "b": "[PHONE]"}


def test_a_page_is_read_as_a_browser_shows_it():
    page = b"""<h1>A  b</h1><div>Nora</div>Vale<br>c <meta name=author content=Bo>
    <table><tr><th colspan=2>Name<th>Born<tr><td>Nora<td>Vale<td>1962</table>"""
    assert [(piece.field, piece.text) for piece in pieces_of(page, "html")] == [
        (None, "A b\n\nNora\nVale\nc"), (None, "author"), ("author", "Bo"), (None, "Name"),
        (None, "Born"), ("Name", "Nora"), ("Nora", "Vale"), ("Born", "1962"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("head", "encoding"), [("<meta charset=iso-8859-1>", "cp1252"), ("\ufeff", "utf-16-le")]
)
def test_a_page_keeps_the_encoding_that_it_names(head, encoding):
    new = rewritten(f"{head}Renée – Zoë".encode(encoding), "html", {"Renée": "[PERSON]"})
    assert new == f"{head}[PERSON] – Zoë".encode(encoding)


def test_files_inside_a_page_are_named():
    options = TextOptions()
    picture = '<img src="data:image/png;base64,Tm9yYQ==">'
    page = f'{picture}\n<a href="data:text/plain;base64,Tm9yYQ==">'
    assert rewritten(page.encode(), "html", {}, options).decode() == f'{picture}\n<a href="data:,">'
    assert options.unread == [
        "a.html, line 1: a picture is kept unread",
        "a.html, line 2: a file in a data: address is left out",
    ]


def test_pages_within_pages_have_a_limit():
    with pytest.raises(DataError, match="over 8 deep"):
        pieces_of(b"<script type=text/html>" * 10, "html")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- _Nora Vale_ did", "- _[PERSON]_ did"),
        ("**Nora** *Vale* did", "**[PERSON]** did"),
        ("> a Nora\r\n> Vale b", "> a [PERSON] b"),
        ("- Nora\n- b\n\n[Nora Vale](/Nora%20Vale)", "- Nora\n- b\n\n[[PERSON]](/[PERSON])"),
        ("`a_b Nora Vale*` 2 * 3 <Nora Vale>", "`a_b [PERSON]*` 2 * 3 <[PERSON]>"),
        ("Use <script> with Nora&nbsp;Vale", "Use <script> with [PERSON]"),
    ],
)
def test_markdown_keeps_its_marks(old, new):
    assert rewritten(old.encode(), "markdown", NORA).decode() == new
