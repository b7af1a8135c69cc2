"""``spanwise redact`` writes its input back, and no message quotes it."""

import json
from pathlib import Path

import pytest

from tests.cli.test_train_and_tag import records, run

MAIL = "nora@example.com"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff{}住在这里\r\n\r\n  {}  "),
        ("a.csv", 'id;text\r\n007;"{}住在这里;\n{}"\r\n'),
        ("a.jsonl", '{{"id": 1.50,  "text": "{}住在这里，{}"}}\n'),
    ],
)
def test_a_file_comes_back_in_its_own_form(name, content):
    Path(name).write_bytes(content.format("王小明", MAIL).encode())
    result = run(f"redact {name} --model zh --labels PER --output out")
    assert result.exit_code == 0
    assert "warning" not in result.stderr
    assert Path("out").read_bytes() == content.format("[PER]", "[EMAIL]").encode()


def test_stand_ins_hold_across_a_folder():
    Path("in").mkdir()
    Path("in/a.txt").write_text(f"{MAIL} KX-1")
    Path("in/b.txt").write_text(f"bo@example.com {MAIL} 01 23 45 67 89 192.0.2.1")
    Path("patterns.txt").write_text("kx-\\d+\tPART\n")
    options = "--patterns patterns.txt --ignore-case --builtin email,phone --regions fr --numbered"
    assert run(f"redact in --model zh --labels none {options} --output out").exit_code == 0
    assert Path("out/a.txt").read_text() == "[EMAIL_1] [PART_1]"
    assert Path("out/b.txt").read_text() == "[EMAIL_2] [EMAIL_1] [PHONE_1] 192.0.2.1"


def test_labelled_data_becomes_its_texts_aloud():
    Path("a.conll").write_text(f"to O\n{MAIL} B-X\n")
    result = run("redact a.conll --model zh --labels none")
    assert records(result.stdout) == [{"text": "to [EMAIL]"}]
    assert "without tokens or labels" in result.stderr


def test_standard_input_and_a_text():
    command = "redact --model zh --labels none"
    assert run(command, input=f"to {MAIL}\n").stdout == "to [EMAIL]\n"
    assert run(f"{command} --text 'to {MAIL}'").stdout == "to [EMAIL]\n"


@pytest.mark.parametrize(
    ("name", "content", "arguments"),
    [
        ("a.jsonl", f'{{"text": "{MAIL}\n', "a.jsonl"),
        ("a.jsonl", f'{{"{MAIL}": "x", "b": ""}}\n', "a.jsonl --text-column b -o out"),
        ("a.jsonl", f'{{"text": "x"}}\n{MAIL}\n', "a.jsonl --skip-bad"),
        ("a.csv", f"7,{MAIL}\n1,2\n", "a.csv --text-column body"),
        ("a.csv", f'id,text\n7,"{MAIL}\n', "a.csv"),
        ("a.conll", f"{MAIL} B-X\n{MAIL}\n", "a.conll"),
        ("d.txt", f"{MAIL}\tA\n{MAIL}\tB\n", "--text x --dictionary d.txt"),
        ("d.txt", f"{MAIL} forbid\n", "--text x --dictionary d.txt"),
        ("p.txt", f"({MAIL}\tA\n", "--text x --patterns p.txt"),
        ("a.txt", "", f"'write to {MAIL}'"),
    ],
)
def test_no_message_quotes_the_input(name, content, arguments):
    Path(name).write_text(content)
    result = run(f"redact --model zh {arguments}")
    assert "error: " in result.stderr or "warning: " in result.stderr
    assert "nora" not in result.stderr + result.stdout


def test_tag_takes_patterns_beside_a_dictionary():
    Path("patterns.txt").write_text("KX-\\d+\tPART\n")
    Path("words.txt").write_text("KX-0\tforbid\n")
    line = "tag --model zh --text 有KX-0和KX-42 --patterns patterns.txt --dictionary words.txt"
    [record] = records(run(line).stdout)
    assert [span["text"] for span in record["spans"] if span["label"] == "PART"] == ["KX-42"]


def test_eval_takes_a_dictionary():
    spans = [{"start": 1, "end": 6, "label": "ITEM"}]
    Path("gold.jsonl").write_text(json.dumps({"text": "有KX-42和", "spans": spans}))
    Path("words.txt").write_text("KX-42\tITEM\n")
    line = "eval gold.jsonl --model zh --json"
    without, given = (
        json.loads(run(line + more).stdout) for more in ("", " --dictionary words.txt")
    )
    assert (without["labels"]["ITEM"]["recall"], given["labels"]["ITEM"]["recall"]) == (0, 1)
