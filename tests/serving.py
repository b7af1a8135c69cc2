"""A real server on a free port of this machine, and a client for it."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

import uvicorn

from spanwise.server import process
from spanwise.server.app import create_app
from spanwise.server.limits import Limits

PATIENCE = 120


class Answer(NamedTuple):
    status: int
    headers: object
    text: str

    def json(self):
        return json.loads(self.text)


class Client:
    def __init__(self, url):
        self.url = url

    def connect(self):
        return closing(HTTPConnection(self.url.removeprefix("http://"), timeout=PATIENCE))

    def ask(self, path, body=None, **headers):
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read().decode())

    def tag(self, *texts, **options):
        return self.ask("/tag", json.dumps({"texts": texts, **options}))

    def metric(self, name):
        lines = self.ask("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name + " "))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def serving(model, *, name="model", token=None, dictionary=None, port=0, **limits):
    app = create_app(model, name, Limits(**limits), token, dictionary)
    server = uvicorn.Server(process.configure(lambda: app))
    with process.bind("127.0.0.1", port) as listener:
        client = Client(process.url_of(listener))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


class Held:
    """A model that waits to be released, notes its calls, and breaks on one text."""

    def __init__(self, model):
        self.model = model
        self.calls, self.tagged, self.released = [], 0, threading.Event()

    def __getattr__(self, name):
        return getattr(self.model, name)

    def pipe(self, texts, **options):
        self.calls.append([doc.text for doc in texts])
        self.released.wait(PATIENCE)
        if "poison" in self.calls[-1]:
            raise RuntimeError("the model broke")
        for doc in self.model.pipe(texts, **options):
            self.tagged += 1
            yield doc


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
