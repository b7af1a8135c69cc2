"""Patterns and redaction over HTTP, and what the page says of dictionaries."""

import json

import pytest

import spanwise
from spanwise.server.answers import RedactAnswer
from spanwise.server.batching import Batcher, Options, Redaction, _Job
from tests.serving import serving

PART = {"regex": r"KX-(\d+)", "label": "PART", "group": 1, "check": "luhn"}


@pytest.fixture(scope="module")
def zh():
    return spanwise.load("zh")


@pytest.fixture(scope="module")
def client(zh):
    with serving(zh, dictionary=spanwise.Dictionary({"蓝鲸": "SECRET"})) as client:
        yield client


def post(client, path, **body):
    return client.ask(path, json.dumps(body))


def test_a_requests_patterns_are_added_to_the_servers_dictionary(client):
    [doc] = client.tag("蓝鲸有KX-18和KX-19", patterns=[PART]).json()["docs"]
    forced = [(s["text"], s["label"]) for s in doc["spans"] if s["label"] in ("SECRET", "PART")]
    assert forced == [("蓝鲸", "SECRET"), ("18", "PART")]


@pytest.mark.parametrize(
    ("text", "patterns", "message"),
    [
        ("a", [PART, {"regex": "("}], "patterns.1: The pattern '(' is no regular"),
        ("a", [{"regex": "a", "check": "sum"}], "Choose from luhn"),
        ("a", [PART] * 101, "over 100 patterns"),
        ("a" * 30_000, [PART] * 100, "could match over"),
        ("a" * 100_000, [{"regex": r"\pL{20}"}], "too large"),
    ],
    ids=["syntax", "check", "count", "matches", "size"],
)
def test_bad_or_costly_patterns_are_refused(client, text, patterns, message):
    answer = client.tag(text, patterns=patterns)
    assert answer.status == 422
    assert message in answer.json()["detail"]


def test_redaction_adds_to_the_servers_rules_and_gives_nothing_back(client):
    texts = [{"id": 7, "text": "王小明说蓝鲸是KX-18"}, "a@example.com是王小明的鲨鱼"]
    rules = {"patterns": [PART], "dictionary": {"鲨鱼": "SECRET"}}
    answer = post(client, "/redact", texts=texts, labels=["PER"], numbered=True, **rules)
    first, second = RedactAnswer.model_validate_json(answer.text, extra="forbid").docs
    assert (first.text, first.meta) == ("[PER_1]说[SECRET_1]是KX-[PART_1]", {"id": 7})
    assert second.text == "[EMAIL_1]是[PER_1]的[SECRET_2]"
    assert [second.text[s.start : s.end] for s in second.spans] == [s.text for s in second.spans]
    assert not any(hidden in answer.text for hidden in ("王小明", "蓝鲸", "example"))


@pytest.mark.parametrize(
    "options",
    [{"labels": ["Z"]}, {"threshold": 0}, {"patterns": [{"regex": "(nora"}]}, {"nora": 1}],
    ids=str,
)
def test_a_refusal_to_redact_quotes_no_text(client, options):
    answer = post(client, "/redact", texts=["nora"], **options)
    assert answer.status == 422
    assert "nora" not in answer.text


def test_a_refusal_to_redact_names_the_routes_own_keys(client):
    assert post(client, "/redact", texts=[], threshold=2).json()["detail"].startswith("'threshold'")
    assert post(client, "/redact").json()["detail"].startswith("'texts'")
    assert "threshold" in post(client, "/redact", texts=[], treshold=1).json()["detail"]


def test_requests_in_one_batch_share_no_stand_ins(zh):
    how = Redaction(labels=(), stand_ins="numbered")
    texts = ["a@example.com", "b@example.com"]
    jobs = [_Job([spanwise.Doc(text)], Options(redaction=how), None) for text in texts]
    assert [doc.text for doc in Batcher(zh, 1, None)._redacted(jobs, how)] == ["[EMAIL_1]"] * 2


def test_the_page_says_when_the_servers_dictionary_is_replaced(client):
    def summary(**form):
        return post(client, "/view", text="蓝鲸", **form).json()["summary"]

    assert "replace the server's dictionary" in summary(dictionary="鲸")
    assert "replace" not in summary() + summary(patterns="鲸 | X")
    assert summary(dictionary="鱼", redact=True) == "1 stretch is hidden."


@pytest.mark.parametrize(
    "form",
    [
        {"dictionary": "Oslo,city"},
        {"dictionary": "Oslo forbid"},
        {"dictionary": "Oslo | 3"},
        {"patterns": r"\d+ NUMBER"},
    ],
    ids=str,
)
def test_the_pages_messages_speak_of_bars(client, form):
    detail = post(client, "/view", text="a", **form).json()["detail"]
    assert "bar" in detail
    assert "tab" not in detail
    assert "--" not in detail
