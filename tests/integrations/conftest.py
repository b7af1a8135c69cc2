import pytest

import spanwise
from tests.data import chinese


@pytest.fixture(scope="session")
def segmenter_folder(once):
    """An exported model that knows four Chinese sentences by heart: words, tags and places."""
    docs = chinese(entities=True)
    settings = {"encoder": "compact", "lexicon": "none", "epochs": 60, "threads": 1}
    trained = once("segmenter", lambda out: spanwise.train(docs, dev=docs, out=out, **settings))
    return once("exported-segmenter", lambda out: spanwise.export(trained, out=out))
