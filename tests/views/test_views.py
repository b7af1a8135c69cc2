import io
from dataclasses import replace

from rich.console import Console

from spanwise.doc import Alternative, Doc, Phrase, Span
from spanwise.metrics import evaluate
from spanwise.views import scores, terminal
from tests.formats.samples import make


def shown(renderable, **options):
    Console(file=(stream := io.StringIO()), width=100, **options).print(renderable)
    return [line.rstrip() for line in stream.getvalue().splitlines()]


def test_entities_intent_and_alternatives():
    spans = [Span(5, 8, "who", "Ada", 0.931)]
    doc = Doc(
        "call Ada!",
        spans,
        intent="Call",
        intent_score=0.99,
        alternatives=[Alternative(0.9, spans), Alternative(0.05, [])],
    )
    assert shown(terminal.render(doc), color_system=None) == [
        "call [Ada who 0.93]!",
        "  intent Call 0.99",
        "  1. 0.900  call [Ada who]!",
        "  2. 0.050  call Ada!",
    ]
    assert "\x1b[" in shown(terminal.render(doc), color_system="standard", force_terminal=True)[0]


def test_a_long_texts_alternatives_show_only_where_they_differ():
    filler = "and so on " * 10
    text = f"{filler}call Ada Lee in New York City now {filler}Bo"
    ada, lee, york, bo = (
        Span(text.index(name), text.index(name) + len(name), "X", name)
        for name in ("Ada", "Ada Lee", "New York City now", "Bo")
    )
    others = [(3e-14, [ada, york, bo]), (1.5e-14, [lee, york, bo]), (3e-15, [york])]
    doc = Doc(text, [ada, york, bo], alternatives=[Alternative(*each) for each in others])
    assert shown(terminal.render(doc), color_system=None)[-3:] == [
        "  1. best  as above",
        "  2. 0.500 × best  …call [Ada Lee X] in [New York City now X]…",
        "  3. 0.100 × best  …call Ada Lee in… …so on Bo",
    ]
    markup = doc._repr_html_()
    assert (markup.count(filler), markup.count("As above"), markup.count("e-14")) == (2, 1, 0)


def test_nested_spans_are_bracketed_and_crossing_ones_follow():
    doc = make("New York Times Square", [(0, 14, "ORG"), (0, 8, "GPE"), (9, 21, "LOC")])
    assert shown(terminal.render(doc), color_system=None) == [
        "[[New York GPE] Times ORG] Square",
        "  overlapping [Times Square LOC]",
    ]


def test_words_are_parted_and_trees_are_drawn():
    doc = make("去纽约吧", [(1, 3, "LOC")], [(0, 1, "V"), (3, 4, None)])
    doc.phrases = [Phrase(0, 3, "VP", "去纽约", 0.5)]
    assert shown(terminal.render(doc), color_system=None) == [
        "去/V [纽约 LOC] 吧",
        "VP 0.50",
        "├── V 去",
        "└── LOC 纽约",
    ]


def test_markup_and_controls_stay_inert_everywhere():
    bad = "[red]:smile:\x1b[2J\x9b\u202e"
    doc = make(f"{bad} {bad}", [(0, len(bad), bad)], intent=bad)
    doc.phrases = [Phrase(0, len(doc.text), bad, doc.text)]
    for view in (terminal.render(doc), scores.render(evaluate([doc], [doc]))):
        text = "".join(shown(view, color_system=None))
        assert r"[red]:smile:\x1b[2J\x9b\u202e" in text
        assert not set(text) & set("\x1b\x9b\u202e")


def test_the_table_shows_every_figure_that_there_is():
    gold = make("a b", [(0, 1, "X"), (2, 3, "Y")])
    report = evaluate([gold], [make("a b", [(0, 1, "X")])])
    report = replace(report, entity_coverage={2: 0.75}, pruning_loss=0.0125)
    rows = [" ".join(line.split()) for line in shown(scores.render(report), color_system=None)]
    assert "Entities 100.00 50.00 66.67 1 1 2" in rows
    assert "Y 0.00 0.00 0.00 0 0 1" in rows
    assert "Entities covered at height 2 75.00" in rows
    assert "Gold atoms lost to pruning 1.25" in rows
    assert not any("OOV" in row for row in rows)
