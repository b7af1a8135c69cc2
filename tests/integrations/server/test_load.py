"""Concurrent requests. The model is held at a known point, so nothing depends on timing."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from spanwise.cli import app
from spanwise.integrations.server import process
from tests.data import pairs
from tests.serving import PATIENCE, Client, serving, wait_until


class Held:
    """A model that waits to be released, notes its calls, and breaks on one text."""

    def __init__(self, model):
        self.model, self.labels = model, model.labels
        self.calls, self.released = [], threading.Event()

    def pipe(self, texts, **options):
        self.calls.append(texts)
        self.released.wait(PATIENCE)
        if "poison" in texts:
            raise RuntimeError("the model broke")
        return self.model.pipe(texts, **options)


@contextmanager
def queued(client, model, requests):
    """Hold the model, and queue these requests. On leaving, the list holds their answers."""
    answers = []
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        try:
            pool.submit(client.tag, "first")
            wait_until(lambda: model.calls)
            sent = [pool.submit(client.tag, text, **options) for text, options in requests]
            wait_until(lambda: client.metric("spanwise_queue_requests") == len(requests))
            yield answers
        finally:
            model.released.set()
        answers += [each.result() for each in sent]


def test_32_clients_share_a_call_and_each_gets_its_own_answer(trips_model, trips):
    model, texts = Held(trips_model), [doc.text for doc in trips[:32]]
    with serving(model) as client:
        with queued(client, model, [(text, {}) for text in texts]) as answers:
            pass
        assert client.metric("spanwise_batch_texts_count") == 2
        assert client.metric('spanwise_requests_total{status="200"}') == 33
    assert sorted(model.calls[1]) == sorted(texts)
    for text, answer in zip(texts, answers, strict=True):
        [record] = answer.json()["docs"]
        assert record["text"] == text
        assert [(s["text"], s["label"]) for s in record["spans"]] == pairs(trips_model(text))


def test_a_request_neither_fails_nor_steers_its_batch_mates(trips_model):
    model, text = Held(trips_model), "Get me to Oslo"
    against = [{"text": "Oslo", "label": "unknown", "weight": "forbid"}]
    options = [{}, {"dictionary": {"Oslo": "capital"}}, {"dictionary": against}, {"top_k": 2}, {}]
    requests = [*((text, each) for each in options), ("poison", {})]
    with serving(model) as client, queued(client, model, requests) as answers:
        pass
    assert [answer.status for answer in answers] == [200, 200, 422, 200, 200, 500]
    assert any("poison" in call and text in call for call in model.calls)
    records = [answer.json()["docs"][0] for answer in answers if answer.status == 200]
    labels = [record["spans"][0]["label"] for record in records]
    assert labels == ["destination", "capital", "destination", "destination"]
    assert [len(record.get("alternatives", [])) for record in records] == [0, 0, 2, 0]


def test_overload_gets_503_and_the_server_recovers(trips_model):
    model = Held(trips_model)
    with serving(model, queue=3) as client:
        with queued(client, model, [("Oslo", {})] * 3) as answers:
            refused = client.tag("Oslo")
            assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
            assert client.ask("/health").status == 200
        assert [answer.status for answer in [*answers, client.tag("Oslo")]] == [200] * 4
        assert client.metric('spanwise_requests_total{status="503"}') == 1


def refuses_connections(client):
    try:
        client.ask("/health")
    except ConnectionError:
        return True
    return False


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_the_command_listens_locally_and_finishes_its_requests_on_sigterm(trips_folder):
    command = [sys.executable, "-c", "from spanwise.cli import main; main()", "serve"]
    command += ["--model", str(trips_folder), "--port", "0", "--threads", "1"]
    environment = os.environ | {"SPANWISE_TOKEN": "s3cret"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            first = next(line for line in process.stderr if not line.startswith("Compiling"))
            client = Client(first.split()[-1])
            assert client.url.startswith("http://127.0.0.1:")
            assert client.tag("Oslo").status == 401
            body = b'{"texts": ["Get me to Oslo"], "dictionary": {"me": "a", "me ": "b"}}'
            headers = {"Content-Length": len(body), "Authorization": "Bearer s3cret"}
            with client.connect() as connection:
                connection.request("POST", "/tag", None, headers | {"Expect": "100-continue"})
                assert b"100 Continue" in connection.sock.recv(100)
                process.send_signal(signal.SIGTERM)
                wait_until(lambda: refuses_connections(client))
                connection.send(body)
                assert b'"destination"' in connection.getresponse().read()
            assert (process.wait(PATIENCE), process.stderr.read()) == (0, "")
        finally:
            process.kill()


def test_the_command_refuses_a_taken_port_and_an_unfit_token_before_it_loads_a_model():
    with process.bind("127.0.0.1", 0) as taken:
        port = ["--port", str(taken.getsockname()[1])]
        for flags, message in [(port, "Give another --host or --port"), (["--token", ""], "token")]:
            result = CliRunner().invoke(app, ["serve", "--model", "absent", *flags])
            assert result.exit_code == 2
            assert message in result.stderr
