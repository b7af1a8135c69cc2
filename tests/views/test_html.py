"""The HTML that is written. What a browser makes of it is tested in test_browser."""

import io
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import spanwise
from spanwise import DataError, Doc, formats
from spanwise.cli import app
from spanwise.views import evaluation
from spanwise.views.html import Palette
from tests.data import TRIPS, marked


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup.partition("</style>")[2])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@given(st.text("<>&\"'/=;#abi😀", min_size=1))
def test_no_string_changes_the_structure(string):
    def shown(each):
        return Parsed(Doc(each, marked(each, **{each: each}).spans, intent=each)._repr_html_())

    assert shown(string).tags == shown("plain").tags
    assert shown(string).text == f"{string} {string}Intent{string}"


def test_what_a_browser_cannot_show_is_spelt_out(tmp_path):
    spanwise.write([Doc("a\x00b\u202e\ud83d")], tmp_path / "page.html")
    assert r"a\x00b\u202e\ud83d" in (tmp_path / "page.html").read_text("utf-8")


def test_a_span_that_crosses_another_is_still_shown():
    text = Parsed(marked("New York Times", A="New York", B="York Times")._repr_html_()).text
    assert text == "New York A TimesOverlapping York Times B"


def test_twelve_labels_get_twelve_colours():
    palette = Palette()
    assert len({palette.style(f"label{number}") for number in range(12)}) == 12


def test_documents_are_written_as_they_come():
    stream = io.StringIO()

    def docs():
        yield Doc("the first text")
        assert "the first text" in stream.getvalue()

    formats.dump(docs(), stream, "html")
    assert stream.getvalue().endswith("</html>\n")


def test_tag_writes_a_page_that_cannot_be_read_back(trips_folder, tmp_path):
    tag = ["tag", "--model", trips_folder, "--text", "Get me to Oslo"]
    assert run(*tag, "--output", tmp_path / "tagged.html").stderr == ""
    assert (tmp_path / "tagged.html").read_text("utf-8") == run(*tag, "--to", "html").stdout
    assert "Get me to Oslo destination" in Parsed(run(*tag, "--to", "html").stdout).text
    with pytest.raises(DataError, match="cannot be read back"):
        spanwise.read(tmp_path / "tagged.html")


def test_eval_writes_a_report_beside_its_usual_output(trips_folder, tmp_path):
    report, command = tmp_path / "report.html", ["eval", TRIPS, "--model", trips_folder, "--json"]
    assert run(*command, "--html", report).stdout == run(*command).stdout
    assert "expected calibration error" in report.read_text("utf-8")
    assert run("eval", TRIPS, "--predicted", TRIPS, "--html", report).exit_code == 0
    text = Parsed(report.read_text("utf-8")).text
    assert "F1 100.00" in text
    assert "nothing to plot" in text


def test_eval_does_not_write_over_its_input(tmp_path):
    gold = tmp_path / "gold.conll"
    gold.write_text("Oslo B-city B-city\n")
    assert run("eval", gold, "--html", gold).exit_code == 2
    assert gold.read_text() == "Oslo B-city B-city\n"


def test_a_report_says_what_it_leaves_out():
    gold = [marked("x " * 999 + "Oslo", **{f"L{number % 70}": "Oslo"}) for number in range(301)]
    predicted = [Doc(doc.text) for doc in gold]
    text = Parsed(evaluation.page(spanwise.evaluate(gold, predicted), gold, predicted, "")).text
    assert "Missed: 301 (the first 300 are shown)" in text
    assert "The 10 labels with the fewest errors are counted together" in text
    assert text.count("…" + "x " * 75 + "Oslo") == 300


def test_a_cut_confusion_matrix_still_adds_up():
    pairs = [(n % 70, (n * n) % 67) for n in range(400)]
    gold, predicted = (
        [marked("Oslo", **{f"L{p[side]}": "Oslo"}) for p in pairs] for side in (0, 1)
    )
    report = spanwise.evaluate(gold, predicted)
    matrix = evaluation.page(report, gold, predicted, "").split('class="matrix"')[1]
    rows = re.findall(r'<th scope="row">(.*?)</th>(.*?)</tr>', matrix.split("</table>")[0], re.S)
    names = [re.sub("<.*?>", "", name) for name, _ in rows]
    cells = [[int(n or 0) for n in re.findall(r">(\d*)</td>", row)] for _, row in rows]
    assert (names[60], sum(map(sum, cells))) == ("Other labels", 400)
    for at, name in enumerate(names[:60]):
        assert sum(cells[at]) == report.labels[name].gold
        assert sum(row[at] for row in cells) == report.labels[name].predicted


def test_accuracies_have_a_heading_of_their_own(trips):
    markup = evaluation.page(spanwise.evaluate(trips, trips), trips, trips, "")
    table = next(each for each in markup.split("<table") if "Intent accuracy" in each)
    assert re.findall("<th>(.*?)</th>", table) == ["Other measures", "Percent"]


def test_each_of_ontonotes_labels_has_a_colour_of_its_own():
    palette = Palette(labels := spanwise.load("en").labels)
    assert len(set(map(palette.style, labels))) == len(labels) > 12
    assert "muted" not in palette.style("PERSON") + palette.style("GPE")
