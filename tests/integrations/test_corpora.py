"""``spanwise data``. Downloads go to a server that the test starts, with files of its own."""

import re
import threading
import tomllib
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

import pytest
from typer.testing import CliRunner

import spanwise
from spanwise.cli import app
from spanwise.integrations import corpora
from spanwise.integrations.corpora import Corpus, Origin, catalogue
from tests.data import ROOT, pairs

FILES = {"train/seq.in": b"to Oslo\n", "train/seq.out": b"O B-city\n"}
ZIPPED = {"LICENSE": b"CC0\n", "README": b"One sentence.\n"}


def origin(files, **place):
    hashes = {name: sha256(content).hexdigest() for name, content in files.items()}
    return Origin(repository="team/trips", commit="abc", files=hashes, **place)


@pytest.fixture
def served(tmp_path):
    """The repository's folder on the server."""
    root = tmp_path / "served" / "team" / "trips" / "abc"
    (root / "data" / "train").mkdir(parents=True)
    for name, content in FILES.items():
        (root / "data" / name).write_bytes(content)
    with ZipFile(root / "all.zip", "w") as archive:
        for name, content in (ZIPPED | {"unlisted": b""}).items():
            archive.writestr(f"top/{name}", content)
    return root


@pytest.fixture
def asked():
    return []


@pytest.fixture
def get(tmp_path, monkeypatch, served, asked):
    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path.rsplit("/", 1)[1])

        def log_error(self, *_):
            pass

    origins = [origin(FILES, folder="data"), origin(ZIPPED, archive="all.zip", folder="top")]
    trips = Corpus(task="Slots", credit="this test", terms="CC0", origins=origins)
    monkeypatch.setattr(corpora, "catalogue", lambda: {"trips": trips})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    handler = partial(Handler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        command = ["data", "get", "--mirror", f"http://127.0.0.1:{server.server_port}/"]
        yield lambda name="trips": CliRunner().invoke(app, [*command, name], catch_exceptions=False)
        server.shutdown()


def fetched(tmp_path):
    root = tmp_path / "corpora"
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root / "trips").as_posix(): path.read_bytes() for path in files}


def test_a_corpus_arrives_once_with_its_terms(get, tmp_path, asked):
    result = get()
    assert (result.exit_code, result.stdout) == (0, "corpora/trips\n")
    assert "By this test.\nTerms: CC0." in result.stderr
    assert fetched(tmp_path) == FILES | ZIPPED
    assert pairs(spanwise.read("corpora/trips/train")[0]) == [("Oslo", "city")]
    assert "Fetched 0 of 4" in get().stderr
    assert asked == ["seq.in", "seq.out", "all.zip"]


@pytest.mark.parametrize(
    ("name", "content", "message", "kept"),
    [
        ("data/train/seq.out", b"O O\n", "seq.out arrived with another SHA-256", 1),
        ("data/train/seq.out", None, "seq.out: the server answered 404", 1),
        ("all.zip", b"<html>", "all.zip: this is no zip archive", 2),
    ],
)
def test_a_bad_download_is_not_kept(name, content, message, kept, get, served, tmp_path):
    good = (served / name).rename(tmp_path / "good")
    if content is not None:
        (served / name).write_bytes(content)
    result = get()
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert fetched(tmp_path) == dict(list(FILES.items())[:kept])
    good.replace(served / name)
    assert f"Fetched {4 - kept} of 4" in get().stderr


def test_an_edited_file_is_never_replaced(get, tmp_path):
    get()
    (tmp_path / "corpora/trips/README").write_bytes(b"mine")
    result = get()
    assert result.exit_code == 2
    assert "README: the file differs" in result.stderr
    assert fetched(tmp_path)["README"] == b"mine"


def test_an_unknown_name_gets_the_choices(get, asked):
    result = get("trip")
    assert (result.exit_code, asked) == (2, [])
    assert "Choose from: trips" in result.stderr


def test_the_list_shows_every_corpus_with_its_terms():
    shown = " ".join(CliRunner().invoke(app, ["data", "list"]).stdout.split())
    for name, corpus in catalogue().items():
        assert f"{name} {corpus.task}. By {corpus.credit}. {corpus.terms}." in shown


def test_the_catalogue_is_pinned_and_has_what_the_recipes_read():
    origins = [(name, each) for name, corpus in catalogue().items() for each in corpus.origins]
    for _, each in origins:
        assert re.fullmatch(r"[0-9a-f]{40}|r2\.\d+", each.commit)
        assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in each.files.values())
    files = {f"{name}/{file}" for name, each in origins for file in each.files}
    recipes = tomllib.loads((ROOT / "recipes" / "corpora.toml").read_text("utf-8"))
    read = {path for entry in recipes.values() for path in entry.values() if isinstance(path, str)}
    folders = {file.rpartition("/")[0] for file in files}
    assert {path.removesuffix("/*") for path in read} <= files | folders


def test_treebanks_come_from_their_makers():
    treebanks = [corpus for name, corpus in catalogue().items() if name.startswith("ud_")]
    owners = {each.repository.split("/")[0] for corpus in treebanks for each in corpus.origins}
    assert owners == {"UniversalDependencies"}
