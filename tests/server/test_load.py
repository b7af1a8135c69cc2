"""Concurrent requests. The model is held at a known point, so nothing depends on timing."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from typer.testing import CliRunner

import spanwise
from spanwise.cli import app
from spanwise.server import process
from spanwise.server.loading import version_of
from tests.data import pairs
from tests.serving import PATIENCE, Client, Held, queued, serving, wait_until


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


def test_work_stops_for_clients_that_have_left(trips_model):
    model, body = Held(trips_model), json.dumps({"texts": ["Oslo"] * 500})
    with serving(model, queue=1) as client:
        with client.connect() as running, client.connect() as waiting:
            running.request("POST", "/tag", body)
            wait_until(lambda: model.calls)
            waiting.request("POST", "/tag", body)
            wait_until(lambda: client.metric("spanwise_queue_requests") == 1)
        wait_until(lambda: client.metric('spanwise_requests_total{status="499"}') == 2)
        assert client.metric("spanwise_queue_requests") == 0
        model.released.set()
        assert client.tag("Lima").status == 200
    assert model.calls[1:] == [["Lima"]]
    assert model.tagged == 2


def test_the_time_limit_on_headers_spares_a_slow_answer(trips_model, monkeypatch):
    monkeypatch.setattr(process, "HEADER_SECONDS", 0.5)
    model = Held(trips_model)
    with serving(model) as client:
        with queued(client, model, [("Oslo", {})]) as answers, client.connect() as idle:
            idle.connect()
            assert idle.sock.recv(1) == b""
        assert answers[0].status == 200


def refuses_connections(client):
    try:
        client.ask("/health")
    except ConnectionError:
        return True
    return False


@contextmanager
def command(*flags):
    """``spanwise serve`` in a process of its own, and a client for it."""
    line = [sys.executable, "-m", "spanwise", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            first = next(line for line in server.stderr if not line.startswith("Compiling"))
            yield server, Client(first.split()[-1])
        finally:
            server.kill()


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
@pytest.mark.slow
def test_the_command_listens_locally_and_finishes_its_requests_on_sigterm(
    trips_folder, monkeypatch
):
    monkeypatch.setenv("SPANWISE_TOKEN", "s3cret")
    with command("--model", trips_folder, "--threads", 1) as (server, client):
        assert client.url.startswith("http://127.0.0.1:")
        assert client.tag("Oslo").status == 401
        body = b'{"texts": ["Get me to Oslo"], "dictionary": {"me": "a", "me ": "b"}}'
        headers = {"Content-Length": len(body), "Authorization": "Bearer s3cret"}
        with client.connect() as connection:
            connection.request("POST", "/tag", None, headers | {"Expect": "100-continue"})
            assert b"100 Continue" in connection.sock.recv(100)
            server.send_signal(signal.SIGTERM)
            wait_until(lambda: refuses_connections(client))
            connection.send(body)
            answer = json.load(connection.getresponse())
        assert (server.wait(PATIENCE), server.stderr.read()) == (0, "")
    assert "destination" in [span["label"] for span in answer.pop("docs")[0]["spans"]]
    assert answer == {
        "model": trips_folder.name,
        "model_version": version_of(trips_folder),
        "spanwise_version": spanwise.__version__,
    }


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.slow
def test_workers_share_the_port_and_the_metrics_and_a_killed_one_is_replaced():
    with command("--model", "assistant", "--workers", 2) as (server, client):
        wait_until(lambda: len(workers_of(server)) == 2)
        first, second = workers_of(server)
        with paused(second):
            assert client.tag("Play some jazz").status == 200
            wait_until(lambda: client.metric('spanwise_requests_total{status="200"}') == 1)
        first.kill()
        assert (
            server.stderr.readline() == f"warning: Worker {first.pid} has died, and is replaced.\n"
        )
        [third] = set(workers_of(server)) - {second}
        with paused(second):
            assert client.tag("Play some jazz").json()["docs"][0]["intent"] == "PlayMusic"
        wait_until(lambda: client.metric('spanwise_requests_total{status="200"}') == 2)
        server.terminate()
        assert (server.wait(PATIENCE), server.stderr.read()) == (0, "")
        assert not second.is_running()
        assert not third.is_running()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.slow
def test_workers_give_up_the_port_when_their_supervisor_is_killed():
    with command("--model", "assistant", "--workers", 2) as (server, client):
        assert client.tag("Play some jazz").status == 200
        server.kill()
        wait_until(lambda: refuses_connections(client))


def test_uvicorn_is_told_of_the_workers():
    assert process.configure(dict, workers=2).use_subprocess


def workers_of(server):
    children = psutil.Process(server.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


@contextmanager
def paused(worker):
    """Another worker must then answer."""
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


def test_the_command_refuses_a_taken_port_and_an_unfit_token_before_it_loads_a_model():
    with process.bind("127.0.0.1", 0) as taken:
        port = ["--port", str(taken.getsockname()[1])]
        for flags, message in [(port, "Give another --host or --port"), (["--token", ""], "token")]:
            result = CliRunner().invoke(app, ["serve", "--model", "absent", *flags])
            assert result.exit_code == 2
            assert message in result.stderr
