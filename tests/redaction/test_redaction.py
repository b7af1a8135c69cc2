"""What is hidden, and that no limit, overlap or rule lets any of it through."""

import json
import math
import pickle
import random
import re
from pathlib import Path

import pytest

import spanwise
from spanwise import ConfigError, Entry, Pattern
from spanwise.architecture import WINDOW
from spanwise.redaction import defaults
from spanwise.redaction.edits import Piece

RECORDS = (
    (Path(__file__).parents[1] / "inputs" / "personal-data.jsonl").read_text("utf-8").splitlines()
)
FORBID = -math.inf


@pytest.fixture(scope="module")
def zh():
    return spanwise.load("zh")


@pytest.mark.parametrize("record", map(json.loads, RECORDS), ids=lambda each: ascii(each["text"]))
def test_built_in_data_is_hidden_and_nothing_else(zh, record):
    rest = record["text"]
    for value in record["hidden"]:
        assert value not in zh.redact(record["text"])
        rest = rest.replace(value, "", 1)
    written = zh.redact(record["text"], labels=[])
    for label in "CARD", "PHONE", "EMAIL", "IBAN", "IP":
        written = written.replace(f"[{label}]", "")
    assert written == rest


def test_entities_are_hidden_under_their_labels(zh):
    text = "王小明住在北京，邮箱是a@example.com。"
    assert zh.redact(text) == "[PER]住在[LOC]，邮箱是[EMAIL]。"
    assert zh.redact(text, ["PER", "EMAIL"]) == "[PER]住在北京，邮箱是[EMAIL]。"
    assert zh.redact(text, "LOC", builtin=False) == "王小明住在[LOC]，邮箱是a@example.com。"
    assert list(zh.redact_all(["", " \n", text], [], builtin=["CARD"])) == ["", " \n", text]


def test_stand_ins_hold_across_texts(zh):
    texts = ["王小明的卡4111111111111111，a@example.com", "李大华告诉王小明：4111 1111 1111 1111"]
    assert list(zh.redact_all([*texts, "A@Example.com"], ["PER"], numbered=True, read_ahead=1)) == [
        "[PER_1]的卡[CARD_1]，[EMAIL_1]",
        "[PER_2]告诉[PER_1]：[CARD_1]",
        "[EMAIL_1]",
    ]


@pytest.mark.parametrize(
    ("rules", "text", "written"),
    [
        ([Pattern("ab cd", "A"), Pattern("cd ef gh", "B")], "x ab cd ef gh y", "x [B] y"),
        ([Entry("ab cd", "A"), Entry("cd ef")], "x ab cd ef y", "x [A] y"),
        ([Entry("4111")], "card#4111,12/27 41112", "card#[REDACTED],12/27 41112"),
        ([Entry("Nora", "N")], "#Nora x.org/Nora?", "#[N] x.org/[N]?"),
        ([Pattern(r"pin (\d+)", "PIN", group=1)], "pin 4821, so 4821", "pin [PIN], so [PIN]"),
        ([Pattern(r"pin (\d+)", "PIN", group=1)], "pin 4, so 4", "pin [PIN], so 4"),
        ([Pattern(r"I am (\w+ \w+)", "PER", group=1)], "I am Bo Vale. Vale", "I am [PER]. [PER]"),
        ([Entry("a@b.org", None, FORBID)], "a@b.org, aa@b.org", "a@b.org, [EMAIL]"),
        ([Pattern(r"\w+@b\.org", "EMAIL", FORBID)], "a@b.org a@b.org.uk", "a@b.org [EMAIL]"),
        ([Pattern(r"K-\d", "K"), Entry("K-0", "K", FORBID)], "K-0 K-1", "K-0 [K]"),
        ([Pattern(r"K-\d+", "K", 40)], "see K-42,K-7", "see [K],[K]"),
    ],
    ids=str,
)
def test_rules(trips_model, rules, text, written):
    assert trips_model.redact(text, [], dictionary=rules) == written


def test_a_name_is_followed_into_other_cases_where_that_is_safe(zh):
    rules = [Pattern(r"I am (\w+ \w+)", "PER", group=1)]
    written = zh.redact("I am Will Vale; will vale, VALE will go", [], dictionary=rules)
    assert written == "I am [PER]; [PER], [PER] will go"


@pytest.mark.parametrize("seed", range(5))
def test_what_stays_is_just_what_no_rule_matches(zh, seed):
    """Matches are of at most three digits, so that none is followed to its other mentions."""
    draw = random.Random(seed)
    texts = ["".join(draw.choices("12-+中 \n", k=draw.randint(0, 700))) for _ in range(4)]
    expressions = draw.sample(["1-+2", "-中", r"2\+", r"\+ +1", r"中\n-", "12", "21", r"-\+"], 4)
    rules = [Pattern(each, "A") for each in expressions]
    for text, written in zip(
        texts, zh.redact_all(texts, [], dictionary=rules, builtin=False), strict=True
    ):
        matches = (match for each in expressions for match in re.finditer(each, text))
        hidden = {at for match in matches for at in range(*match.span())}
        assert written.replace("[A]", "") == "".join(
            c for at, c in enumerate(text) if at not in hidden
        )


@pytest.mark.parametrize("weight", [math.inf, 1.0])
def test_a_match_that_is_longer_than_a_window_is_hidden_whole(zh, weight):
    text = "他说<" + "很好\n" * WINDOW + ">很好"
    rules = [Pattern("(?s)<.*>", "KEY", weight)]
    assert zh.redact(text, ["PER"], dictionary=rules) == "他说[KEY]很好"


def test_a_long_text_is_hidden_to_its_end(zh):
    names = [a + b + c for a in "王李张陈" for b in "小志建国" for c in "明华强伟平"]
    text = "".join(f"记者昨天下午采访了{name}先生。" for name in names)
    assert len(text) > 2 * WINDOW
    written = zh.redact(text, ["PER"])
    assert written.count("采访了[PER]") == len(names)


def test_a_rule_exposes_nothing_that_the_model_hides(zh):
    text = "王小明住在北京"
    assert zh.redact(text, dictionary={"王": "X"}) == "[X][PER]住在[LOC]"
    allowed = [Entry("北京", None, FORBID), Entry("小明", None, FORBID)]
    assert zh.redact(text, dictionary=allowed) == "[PER]住在北京"


def test_a_gate_is_opened_for_unlikely_spans(zh, monkeypatch):
    counts, score = [], zh._scorer.score

    def counting(batch):
        counts.append(len((scores := score(batch)).values))
        return scores

    monkeypatch.setattr(zh._scorer, "score", counting)
    zh("王小明住在北京")
    zh.redact("王小明住在北京", threshold=1e-4)
    assert counts[0] < counts[1]


def test_of_ontonotes_labels_only_people_groups_and_places_are_hidden_unasked():
    hidden = defaults.hidden_unasked(spanwise.load("en"))
    assert hidden == {"PERSON", "NORP", "GPE", "LOC", "FAC", "ORG"}


@pytest.mark.parametrize(
    "options",
    [
        {"labels": ["NAME"]},
        {"threshold": 0},
        {"threshold": math.nan},
        {"builtin": ["MAIL"]},
        {"regions": ["UK"]},
        {"labels": [], "builtin": False},
        {"dictionary": [Entry("a", "Z", FORBID)]},
    ],
    ids=str,
)
def test_bad_options_are_refused_before_any_text_is_read(zh, options):
    with pytest.raises(ConfigError):
        zh.redact_all([], **options)


def test_entries_are_hidden_in_any_case_and_still_tagged_in_their_own(zh):
    rules = spanwise.Dictionary({"Project Ärger": "CODE", "Strauß": "PER"})
    text = "PROJECT ÄRGER, project ärger, STRAUSS"
    assert zh.redact(text, [], dictionary=rules) == "[CODE], [CODE], [PER]"
    assert "CODE" not in [span.label for span in zh(text, dictionary=rules).spans]


def test_a_name_is_followed_through_its_record_and_no_further(zh):
    redactor = spanwise.Redactor(zh, [], dictionary=[Pattern(r"^I am (.+)", "PER", group=1)])
    records = [[Piece("I am Nora Vale", "body"), Piece("Vale's case", "title")], ["Vale"]]
    found = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(redactor)).find(records)))
    [[body, title], [other]] = redactor.replace(records, found)
    assert (body.text, title.text, other.text) == ("I am [PER]", "[PER]'s case", "Vale")
    assert body.edits == [(5, 14, "PER", 1.0, "[PER]")]


def test_a_fields_name_is_its_context(zh):
    record = [Piece("536904399", "ssn"), Piece("536904399x", "a@example.com")]
    [[first], [second]] = spanwise.Redactor(zh, []).redact_records([record[:1], record[1:]])
    assert (first.edits[0][:3], second.edits) == ((0, 9, "SSN"), [])
