"""Loading by a Hugging Face id, from a mock of the Hub that the test starts on this machine."""

import json
import re
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

import spanwise
from spanwise import ModelError
from spanwise.storage.folder import BUNDLED, find_folder

COMMIT = "a" * 40
CLASSIFIER = {
    "config.json": b'{"architectures": ["BertForTokenClassification"]}',
    "model.safetensors": b"weights",
    "tokenizer.json": b"{}",
}
REPOSITORIES = {
    "assistant": {path.name: path.read_bytes() for path in (BUNDLED / "assistant").iterdir()},
    "classifier": CLASSIFIER,
    "weightless": {"config.json": CLASSIFIER["config.json"]},
    "encoder": {"config.json": b"{}"},
}
REFUSALS = {
    "gated": (403, {"X-Error-Code": "GatedRepo"}),
    "absent": (401, {"X-Error-Code": "RepoNotFound"}),
    "old-token": (401, {"X-Error-Message": "Invalid credentials in Authorization header"}),
    "narrow-token": (403, {}),
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.answer()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def answer(self):
        route = r"/team/([\w-]+)/(\w+)/(\w+)/?([^?]*)"
        name, action, revision, file = re.search(route, self.path).groups()
        if name in REFUSALS:
            return *REFUSALS[name], b""
        if revision not in ("main", COMMIT):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        files, headers = REPOSITORIES[name], {"X-Repo-Commit": COMMIT}
        hashes = {key: sha1(content).hexdigest() for key, content in files.items()}
        if action == "revision":
            listing = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": k} for k in files]}
            return 200, headers, json.dumps(listing).encode()
        if action == "tree":
            tree = [
                {"type": "file", "path": key, "size": len(files[key]), "oid": hashes[key]}
                for key in files
            ]
            return 200, headers, json.dumps(tree).encode()
        if file not in files:
            return 404, headers | {"X-Error-Code": "EntryNotFound"}, b""
        return 200, headers | {"ETag": f'"{hashes[file]}"'}, files[file]

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        huggingface_hub.close_session()
        yield
        huggingface_hub.close_session()
        server.shutdown()


def go_offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_a_model_is_downloaded_and_then_loads_offline(monkeypatch):
    assert spanwise.load("team/assistant")("Play some jazz").intent == "PlayMusic"
    (find_folder("team/assistant") / "README.md").unlink()
    classifier = find_folder("team/classifier")
    go_offline(monkeypatch)
    assert spanwise.load("team/assistant").intents
    assert find_folder("team/classifier") == classifier


@pytest.mark.parametrize(
    ("name", "revision", "message"),
    [
        ("gated", None, "It is gated. Ask for access"),
        ("absent", None, "Check the name, or run hf auth login if the model is private"),
        ("old-token", None, "status 401. Check the token"),
        ("narrow-token", None, "status 403. Check the token"),
        ("assistant", "v99", "no branch, tag or commit 'v99'"),
        ("encoder", None, "neither a Spanwise model nor a token classifier"),
        ("weightless", None, "on the Hub has no weights"),
    ],
)
def test_each_refusal_names_its_cause(name, revision, message):
    with pytest.raises(ModelError, match=message):
        spanwise.load(f"team/{name}", revision=revision)


@pytest.mark.parametrize(
    ("name", "file", "missing"),
    [
        ("assistant", "vocabulary.json", "vocabulary.json"),
        ("classifier", "model.safetensors", "weights"),
        ("classifier", "tokenizer.json", "tokenizer"),
    ],
)
def test_an_incomplete_copy_is_named_offline(monkeypatch, name, file, missing):
    (find_folder(f"team/{name}") / file).unlink()
    go_offline(monkeypatch)
    with pytest.raises(ModelError, match=f"incomplete: it has no {missing}. HF_HUB_OFFLINE is set"):
        spanwise.load(f"team/{name}")


def test_a_model_that_was_never_downloaded_is_named_offline(monkeypatch):
    go_offline(monkeypatch)
    with pytest.raises(ModelError, match=r"Could not download team/assistant\. HF_HUB_OFFLINE"):
        spanwise.load("team/assistant")
