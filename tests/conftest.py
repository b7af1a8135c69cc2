"""Small models and data that tests in several folders share."""

import os
import shutil
from functools import partial

import pytest

import spanwise
from tests.data import NESTED, TREES, TRIPS, save_transformer
from tests.sharing import made_once


def pytest_collection_modifyitems(config, items):
    """The checks on real corpora join the suite when SPANWISE_CORPORA names their folder."""
    if not os.environ.get("SPANWISE_CORPORA"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("corpora")])
        items[:] = [item for item in items if not item.get_closest_marker("corpora")]


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """``once(name, make)`` gives a folder that ``make`` fills once for all the test processes."""
    return partial(made_once, tmp_path_factory)


def train_compact(data, out, **settings):
    spanwise.train(data, out=out, encoder="compact", epochs=8, threads=1, **settings)


@pytest.fixture(scope="session")
def trips():
    return spanwise.read(TRIPS)


@pytest.fixture(scope="session")
def trips_folder(once, trips):
    """A compact model that has learnt the sample data."""
    return once("trips", partial(train_compact, trips))


@pytest.fixture(scope="session")
def trips_model(trips_folder):
    return spanwise.load(trips_folder)


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("trees") / "trees.ptb"
    path.write_text(TREES, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def transformer(once, trips):
    """The folder of a tiny BERT with random weights, which reads few sub-words at most."""
    return once("bert", lambda folder: save_transformer(folder, [doc.text for doc in trips]))


@pytest.fixture(scope="session")
def classifier_folder(once, transformer):
    """The same BERT as a token classifier of people and places."""

    def make(folder):
        from transformers import AutoModelForTokenClassification as Classifier

        shutil.copytree(transformer, folder)
        tags = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))
        Classifier.from_pretrained(folder, id2label=tags).save_pretrained(folder)

    return once("classifier", make)


@pytest.fixture(scope="session")
def nested_folder(once):
    """A compact model that has learnt the sample of nested entities."""
    return once("nested", partial(train_compact, NESTED, nested=True))


@pytest.fixture(scope="session")
def nested_model(nested_folder):
    return spanwise.load(nested_folder)
