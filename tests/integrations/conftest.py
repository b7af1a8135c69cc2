import pytest

import spanwise
from tests.data import chinese


@pytest.fixture(scope="session")
def segmenter_folder(tmp_path_factory):
    """An exported model that knows four Chinese sentences by heart: words, tags and places."""
    root = tmp_path_factory.mktemp("segmenter")
    docs = chinese(entities=True)
    settings = {"encoder": "compact", "lexicon": "none", "epochs": 60, "threads": 1}
    spanwise.train(docs, dev=docs, out=root / "trained", **settings)
    spanwise.export(root / "trained", out=root / "exported")
    return root / "exported"
