"""Small models and data that tests in several folders share."""

import os

import pytest

import spanwise
from tests.data import NESTED, TREES, TRIPS, save_transformer


def pytest_collection_modifyitems(config, items):
    """The checks on real corpora join the suite when SPANWISE_CORPORA names their folder."""
    if not os.environ.get("SPANWISE_CORPORA"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("corpora")])
        items[:] = [item for item in items if not item.get_closest_marker("corpora")]


@pytest.fixture(scope="session")
def trips():
    return spanwise.read(TRIPS)


@pytest.fixture(scope="session")
def trips_folder(tmp_path_factory, trips):
    """A compact model that has learnt the sample data."""
    out = tmp_path_factory.mktemp("trips") / "model"
    spanwise.train(trips, out=out, encoder="compact", epochs=8, threads=1)
    return out


@pytest.fixture(scope="session")
def trips_model(trips_folder):
    return spanwise.load(trips_folder)


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("trees") / "trees.ptb"
    path.write_text(TREES, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def transformer(tmp_path_factory, trips):
    """The folder of a tiny BERT with random weights, which reads few sub-words at most."""
    folder = tmp_path_factory.mktemp("bert")
    save_transformer(folder, [doc.text for doc in trips])
    return folder


@pytest.fixture(scope="session")
def nested_folder(tmp_path_factory):
    """A compact model that has learnt the sample of nested entities."""
    out = tmp_path_factory.mktemp("nested") / "model"
    spanwise.train(NESTED, out=out, nested=True, encoder="compact", epochs=8, threads=1)
    return out


@pytest.fixture(scope="session")
def nested_model(nested_folder):
    return spanwise.load(nested_folder)
