import json
import shutil

import pytest

import spanwise
from spanwise.formats import to_record
from spanwise.server import admission, process
from spanwise.server.answers import TagAnswer
from spanwise.server.loading import version_of
from tests.serving import serving

TEXT = "Get me to Oslo tomorrow"


@pytest.fixture(scope="module")
def client(trips_model):
    with serving(trips_model, body=300_000, texts=5, top_k=4) as client:
        yield client


def found(answer):
    return [(span["text"], span["label"]) for span in answer.json()["docs"][0]["spans"]]


@pytest.mark.parametrize("options", [{}, {"top_k": 3}, {"threshold": 1, "dictionary": ["me"]}])
def test_answers_are_the_records_of_pipe(client, trips_model, options):
    texts = [TEXT, "", "👩‍👩‍👧 Fly to Lima\x00\n", "Rain in Porto? " * 200]
    answer = client.tag(*texts, **options)
    assert answer.json()["docs"] == [to_record(d) for d in trips_model.pipe(texts, **options)]
    described = TagAnswer.model_validate_json(answer.text, extra="forbid")
    assert described.model_dump(exclude_unset=True) == answer.json()
    assert client.ask("/tag", '\ufeff{"texts": []}'.encode()).json()["docs"] == []


def test_texts_may_have_ids(client):
    texts = [{"id": "007", "text": TEXT}, TEXT, {"id": 0, "text": ""}, {"id": 2**64, "text": "a"}]
    answer = client.tag(*texts)
    metas = [doc.meta for doc in TagAnswer.model_validate_json(answer.text).docs]
    assert metas == [{"id": "007"}, {}, {"id": 0}, {"id": 2**64}]
    assert found(answer) == found(client.tag(TEXT)) != []


def test_a_models_version_follows_its_files_but_not_its_card(trips_folder, tmp_path):
    copy = shutil.copytree(trips_folder, tmp_path / "copy")
    (copy / "README.md").write_text("Edited.")
    assert version_of(copy) == version_of(trips_folder)
    (copy / "model.safetensors").write_bytes(b"other weights")
    assert version_of(copy) != version_of(trips_folder)


def test_a_dictionary_forces_favours_and_forbids_for_one_request(client):
    assert ("Get me", "plea") in found(client.tag(TEXT, dictionary={"Get me": "plea"}))
    assert "me" in dict(found(client.tag(TEXT, dictionary=["me"])))
    entries = [
        {"text": "Oslo", "weight": "forbid"},
        {"text": "Get", "label": "date", "weight": 100},
    ]
    steered = dict(found(client.tag(TEXT, dictionary=entries)))
    assert (steered["Get"], "Oslo" in steered) == ("date", False)
    assert found(client.tag(TEXT)) == [("Oslo", "destination"), ("tomorrow", "date")]


def test_the_servers_dictionary_serves_requests_that_bring_none(trips_model):
    with serving(trips_model, dictionary=spanwise.Dictionary({"Oslo": "capital"})) as client:
        assert ("Oslo", "capital") in found(client.tag(TEXT))
        assert ("Oslo", "destination") in found(client.tag(TEXT, dictionary=[]))


def with_options(**options):
    return json.dumps({"texts": [TEXT]} | options)


_PILED = [{"text": "a", "label": f"L{n}", "weight": 1} for n in range(200)]
_BAD = {
    "empty": (b"", "Invalid JSON"),
    "cut short": ('{"texts": ["a"', "Invalid JSON"),
    "not UTF-8": (b'{"texts": ["\xff"]}', "Invalid JSON"),
    "escaped surrogate": (r'{"texts": ["\ud83d"]}', "Invalid JSON"),
    "raw surrogate": (b'{"texts": ["\xed\xa0\xbd"]}', "Invalid JSON"),
    "surrogate key": (r'{"texts": [], "\udc00": 1}', "Invalid JSON"),
    "deep": ('{"texts": [], "dictionary": ' + "[" * 50_000, "Invalid JSON"),
    "a list": ('["a"]', "should be an object"),
    "one string": ('{"texts": "a"}', "'texts': Input should be a valid"),
    "null text": ('{"texts": ["a", null]}', "'texts.1'"),
    "no text": ('{"texts": [{"id": 1}]}', "'texts.0.text'"),
    "odd id": ('{"texts": [{"id": 1.5, "text": "a"}]}', "'texts.0.id': An id is a string or"),
    "unknown key": (with_options(topk=2), "'topk'"),
    "many texts": (with_options(texts=["a"] * 6), "6 texts. Send at most 5"),
    "top_k 0": (with_options(top_k=0), "'top_k'"),
    "top_k true": (with_options(top_k=True), "'top_k'"),
    "large top_k": (with_options(top_k=10**30), "top_k is over 4"),
    "large answer": (with_options(texts=["a" * 80_000], top_k=4), "top_k times the characters"),
    "NaN": (with_options(threshold=float("nan")), "'threshold'"),
    "a path": (with_options(dictionary="words.txt"), "'dictionary'"),
    "blank entry": (with_options(dictionary=[" "]), "blank"),
    "long entry": (with_options(dictionary=["a" * 300]), "300 characters"),
    "many entries": (with_options(dictionary=["a"] * 10_001), "over 10,000 entries"),
    "many matches": (with_options(texts=["a " * 50_000], dictionary=_PILED), "could match over"),
    "unknown label": (
        with_options(dictionary=[{"text": "a", "label": "x", "weight": "forbid"}]),
        "a label the model lacks",
    ),
}


@pytest.mark.parametrize(("body", "message"), _BAD.values(), ids=_BAD)
def test_a_bad_body_gets_422_and_one_short_message(client, body, message):
    answer = client.ask("/tag", body)
    assert answer.status == 422
    assert message in answer.json()["detail"]
    assert len(answer.text) < 300


def test_a_large_body_is_refused_before_it_has_arrived(client):
    assert client.tag("a" * 300_000).status == 413
    assert client.ask("/tag", **{"Content-Length": "300001"}, body=b"").status == 413
    with client.connect() as connection:
        connection.putrequest("POST", "/tag")
        connection.putheader("Transfer-Encoding", "chunked")
        connection.endheaders(b"%x\r\n%b" % (400_000, b" " * 300_001))
        assert connection.getresponse().status == 413


def test_a_client_that_sends_all_before_it_reads_still_sees_the_refusal(client):
    assert client.ask("/tag", b" " * 30_000_000, Connection="close").status == 413


def test_a_stalled_upload_is_given_up(client, monkeypatch):
    monkeypatch.setattr(admission, "UPLOAD_SECONDS", 0.05)
    assert client.ask("/tag", b"{", **{"Content-Length": "9"}).status == 408


@pytest.mark.parametrize(
    ("is_first", "sent"), [(True, b""), (True, b"POST /ta"), (False, b"POST /ta")]
)
def test_a_connection_without_whole_headers_is_closed(client, monkeypatch, sent, is_first):
    monkeypatch.setattr(process, "HEADER_SECONDS", 0.3)
    with client.connect() as connection:
        connection.connect()
        if not is_first:
            connection.request("GET", "/health")
            connection.getresponse().read()
        connection.sock.sendall(sent)
        assert connection.sock.recv(1) == b""


def test_a_token_guards_the_model_and_the_metrics(trips_model):
    with serving(trips_model, token="s3cret") as client:
        for path, body in [("/tag", with_options()), ("/view", '{"text": ""}'), ("/metrics", None)]:
            assert client.ask(path, body).headers["WWW-Authenticate"] == "Bearer"
            given = ["Bearer s3cre", "Basic s3cret", "Bearer é", "bearer s3cret"]
            statuses = [client.ask(path, body, Authorization=each).status for each in given]
            assert statuses == [401, 401, 401, 200]
        assert client.ask("/health").json() == {"status": "ok"}
        assert client.ask("/openapi.json").json()["paths"]["/tag"]["post"]["security"]


def test_the_openapi_example_works_and_its_references_resolve(client):
    answer = client.ask("/openapi.json")
    schemas = answer.json()["components"]["schemas"]
    assert set(answer.json()["paths"]) == {"/tag", "/redact", "/health", "/metrics"}
    used = {part.split('"')[0] for part in answer.text.split("#/components/schemas/")[1:]}
    assert {"TagRequest", "DictionaryEntry", "Span"} <= used <= set(schemas)
    assert client.tag(*schemas["TagRequest"]["examples"][0]["texts"]).status == 200
    assert "://" not in client.ask("/docs").text
