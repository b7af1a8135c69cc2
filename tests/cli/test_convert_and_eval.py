import json
import logging
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from spanwise import formats
from spanwise.cli import app
from tests.formats.samples import SAMPLES, conllu, save

COMMAND = [sys.executable, "-c", "from spanwise.cli import main; main()"]


def run(line, **options):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False, **options)


@pytest.fixture(autouse=True)
def _in_a_folder_of_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, SAMPLES["conll"], "gold.conll")
    save(tmp_path, SAMPLES["conll"].replace("B-LOC", "O"), "guess.conll")
    save(tmp_path, SAMPLES["seq"], "slots")
    save(tmp_path, "Nora B-PER\nVale\nleft O\n", "bad.conll")
    save(tmp_path, "", "empty.conll")


def test_version():
    result = run("--version")
    assert (result.exit_code, result.stdout.split()[0]) == (0, "spanwise")


def test_results_go_to_stdout_and_warnings_to_stderr():
    result = run("convert slots --to conll --scheme iobes")
    assert result.stdout.startswith("wake\tO\nZoé\tS-who\n")
    assert result.stderr.startswith("warning: slots, line 1: conll cannot hold intents")
    assert result.stderr.count("\n") == 1


def test_convert_names_tags_that_are_numbers():
    record = '{"tokens": ["Ada", "left"], "ner_tags": [1, 0]}'
    result = run("convert - --to conll --tag-names O,B-PER", input=record)
    assert result.stdout == "Ada\tB-PER\nleft\tO\n\n"


def test_convert_takes_standard_input_and_writes_by_extension():
    assert run("convert - --output out.conllu", input=SAMPLES["conll"]).exit_code == 0
    assert formats.read("out.conllu", format="conllu") == formats.read("gold.conll")


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        (SAMPLES["conll"], "columns other than 1 (the token) and 3 (the tag)"),
        ("1\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n", "LEMMA"),
        (SAMPLES["brackets"], "function tags"),
        (SAMPLES["ontonotes"], "coreference"),
    ],
)
def test_convert_says_what_it_does_not_read(text, unread):
    assert unread in run("convert -", input=text).stderr


@pytest.mark.parametrize("format", ["conll", "conllu", "brackets", "ontonotes"])
def test_convert_reads_all_of_its_own_output(format):
    written = run(f"convert gold.conll --to {format}").stdout
    result = run("convert -", input=written)
    assert (result.exit_code, result.stderr) == (0, "")


def test_a_gold_column_is_not_taken_for_empty_predictions_in_silence(tmp_path):
    save(tmp_path, "a B-X O\nb O O\n", "both.conll")
    line = "eval both.conll --column 2 --predicted both.conll --json"
    assert "add --predicted-column 3" in run(line).stderr
    result = run(f"{line} --predicted-column 3")
    assert (json.loads(result.stdout)["f1"], result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("rows", "cause"), [("a B-PER B-NP\n", "share no label"), ("a O B-NP\n", "marks no spans")]
)
def test_a_score_of_nought_comes_with_its_likely_cause(rows, cause):
    result = run("eval -", input=rows)
    assert (result.exit_code, cause in result.stderr) == (0, True)


def test_height_gives_the_share_of_entities_that_trees_cover(tmp_path):
    save(tmp_path, "(S (NP (DT the) (PER-NE Kays)) (VP (VBD left) (RB early)) (LOC-NE Oslo))", "t")
    report = json.loads(run("eval t --predicted t --height 2 --json").stdout)
    assert [report["entity_coverage"][height] for height in "13"] == [0.5, 1]


def test_eval_of_a_file_of_predictions():
    result = run("eval gold.conll --predicted guess.conll --train guess.conll --json")
    report = json.loads(result.stdout)
    assert (report["precision"], report["recall"], report["unseen_recall"]) == (1, 0.5, 0)
    assert "66.67" in run("eval gold.conll --predicted guess.conll").stdout


def test_eval_alone_scores_the_last_two_columns():
    result = run("eval - --json", input="a B-X B-X\nb B-Y O\n")
    assert json.loads(result.stdout)["recall"] == 0.5


def test_predictions_need_not_share_the_gold_encoding(tmp_path):
    save(tmp_path, SAMPLES["words"], "gold.txt", "gbk")
    run("convert gold.txt --encoding gbk -o guess.jsonl")
    result = run("eval gold.txt --format words --encoding gbk --predicted guess.jsonl --json")
    assert json.loads(result.stdout)["f1"] == 1


def test_height_cuts_the_gold_trees(tmp_path):
    save(tmp_path, conllu("1 the DET 2", "2 cat NOUN 3", "3 slept VERB 0"), "gold.conllu")
    save(tmp_path, "(ROOT (NOUNP (DET the) (NOUN cat)) (VERB slept))", "guess.ptb")
    for option, recall in (("", 0.5), ("--height 1", 1)):
        result = run(f"eval gold.conllu --predicted guess.ptb --json {option}")
        assert json.loads(result.stdout)["brackets"]["recall"] == recall


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert bad.conll --to jsonl", "bad.conll, line 2: expected 2 columns"),
        ("convert empty.conll", "empty.conll: it is empty"),
        ("convert absent\x1b.conll", r"absent\x1b.conll: cannot be read"),
        ("convert gold.conll --to xml", "choose from"),
        ("convert slots -o no/out.jsonl", "no/out.jsonl: No such file"),
        ("convert slots --to jsonl -o .", "name a file"),
        ("convert gold.conll -o ./gold.conll", "belongs to the input"),
        ("eval gold.conll --predicted-column 2", "need --predicted"),
        ("eval gold.conll", "--predicted"),
        ("eval slots", "--predicted"),
        ("eval gold.conll --predicted slots", "same texts"),
        ("eval gold.conll --predicted guess.conll --model m", "keep one"),
        ("eval gold.conll --predicted guess.conll --raw", "add --model"),
        ("eval gold.conll --model m --height 1", "--height needs --predicted"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "convert many -o many/a.conll",
        "convert pair.txt --to jsonl -o pair.ann",
        "convert snips --to jsonl -o snips/seq.out",
        "convert snips/seq.in --to seq -o snips",
        "eval pair.ann --predicted gold.conll --html pair.txt",
        "eval gold.conll --predicted many --html many/a.conll",
    ],
)
def test_no_part_of_an_input_is_written_over(tmp_path, line):
    (tmp_path / "many").mkdir()
    for target in ("many/a.conll", "pair.ann", "snips --to seq"):
        run(f"convert gold.conll -o {target}")
    result = run(line)
    assert (result.exit_code, "belongs to the input" in result.stderr) == (2, True)


def test_log_records_are_plain_lines_and_an_interrupt_is_quiet(monkeypatch):
    def interrupted(*_, **__):
        logging.getLogger("spanwise.formats").info("100% [b]busy")
        raise KeyboardInterrupt

    monkeypatch.setattr(formats, "read", interrupted)
    result = run("eval gold.conll --predicted guess.conll")
    assert (result.exit_code, result.stderr) == (130, "100% [b]busy\n")


def test_a_closed_pipe_is_quiet(tmp_path):
    save(tmp_path, "word B-X\n\n" * 5000, "long.conll")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "convert", "long.conll"], **pipes) as process:
        assert json.loads(process.stdout.readline())["text"] == "word"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
