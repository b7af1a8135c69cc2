import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import spanwise
from spanwise.cli import app
from tests.formats.samples import FILES, SAMPLES, save


def check(*arguments, **options):
    line = ["check", *map(str, arguments)]
    return CliRunner().invoke(app, line, catch_exceptions=False, **options)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("format", SAMPLES)
def test_sound_data_has_no_faults(format):
    result = check("-", input=SAMPLES[format])
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.endswith("No faults found.\n")


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("span-inside-a-word.jsonl", "'Nora' starts or ends inside a word, and became 'Norabel'"),
        (
            "overlapping-spans.jsonl",
            "'Norway' overlaps 'Bank of Norway', which was kept; train with --nested to learn both",
        ),
    ],
)
def test_what_training_would_change_is_said(name, case):
    assert f"{name}, line 1: {case}\n" in check(FILES / name).stdout


def test_every_broken_tag_has_its_line(tmp_path):
    save(tmp_path, "a B-X\nb E-X\nc O\nd I-X\ne E-X\n\nf E-X\ng B-X\nh O\n", "a.conll")
    findings = json.loads(check("a.conll", "--json").stdout)["findings"]
    cases = [[(case["line"], case["detail"]) for case in each["cases"]] for each in findings]
    assert {each["kind"] for each in findings} == {"tags"}
    assert cases == [[(4, "'I-X'"), (7, "'E-X'")], [(8, "'B-X'")]]
    shown = check("a.conll", "--top", 1).stdout
    assert "conlleval: 2\n  a.conll, line 4: 'I-X'\n  and 1 more" in shown


def test_dev_data_is_held_against_the_training_data(tmp_path):
    save(tmp_path, SAMPLES["conll"], "train.conll")
    save(tmp_path, "Oslo B-Loc\nwon O\n", "dev.conll")
    report = json.loads(check("train.conll", "--dev", "dev.conll", "--json").stdout)
    assert [each["kind"] for each in report["findings"]] == [
        "names",
        "conflict",
        "overlap",
        "unseen",
    ]
    assert report["findings"][2]["cases"] == [
        {"path": "dev.conll", "line": 1, "detail": "'Oslo won' is also at train.conll, line 5"}
    ]
    assert report["dev"]["labels"] == {"Loc": {"count": 1, "median_length": 1, "longest": 1}}


def test_a_model_ranks_a_planted_mistake_high(trips, trips_model, trips_folder):
    docs = [doc for doc in trips if doc.spans][:40]
    first, *rest = docs[7].spans
    wrong = next(label for label in trips_model.labels if label != first.label)
    docs[7] = replace(docs[7], spans=[replace(first, label=wrong), *rest])
    spanwise.write(docs, "data.jsonl")
    top = json.loads(check("data.jsonl", "--model", trips_folder, "--json").stdout)["suspects"][0]
    assert (top["index"], top["line"]) == (7, 8)
    assert top["disputes"][0]["data"] == [[first.text, wrong]]
    shown = check("data.jsonl", "--model", trips_folder).stdout
    assert f"the data has {first.text!r} as {wrong}; the model has {first.text!r} as" in shown


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_text_cannot_steer_the_terminal(tmp_path, options):
    record = {"text": "a\x1b[2Jb", "spans": [{"start": 4, "end": 5, "label": "[red]\x1b\x9b"}]}
    save(tmp_path, json.dumps(record | {"intent": "\u202e"}), "\x1b.jsonl")
    shown = check("\x1b.jsonl", *options, color=True).stdout
    assert "[red]" in shown
    assert not set(shown) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "missing-tag.conll, line 2"),
        (("--units", "bytes"), "choose from words, characters"),
        (("--dev-entities", "x"), "needs --dev"),
    ],
)
def test_bad_input_gives_one_message(options, message):
    result = check(FILES / "missing-tag.conll", *options)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
