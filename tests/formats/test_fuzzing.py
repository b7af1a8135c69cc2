"""Damaged files give sound documents, or an error that names its place."""

import copy
import io
import json
import random

import pytest

from spanwise.errors import DataError
from spanwise.formats import dump, read
from spanwise.formats.catalogue import WRITABLE
from tests.formats.samples import SAMPLES, damaged, save, slots

pytestmark = pytest.mark.filterwarnings("ignore::spanwise.errors.DataWarning")

ROUNDS = 400
STREAMED = [name for name in WRITABLE if name not in ("brat", "html")]
VALUES = [None, True, -1, 2, 10**400, 1e308, "", " ", "Bo", [], [[]], [{}], {}, {"start": 1}]
SPAN = {"start": 2, "end": 4, "text": "Bo"}
REGION = SPAN | {"labels": ["X"]}
RESULTS = [{"result": [{"type": "labels", "value": REGION, "score": 0.5}]}]
RECORDS = [
    ("label-studio", json.loads(SAMPLES["label-studio"])),
    ("label-studio", [{"id": 1, "text": "🎉 Bo", "label": [REGION], "annotation_id": 1}] * 2),
    ("label-studio", [{"data": {"body": "🎉 Bo"}, "predictions": RESULTS, "meta": {"a": 1}}]),
    ("doccano", {"text": "🎉 Bo", "entities": [[3, 5, "X"]], "cats": ["a"], "relations": []}),
    ("jsonl", {"text": "🎉 Bo", "spans": [SPAN | {"label": "X"}], "tokens": [[2, 4]], "meta": {}}),
]


def is_read(path, format, generator):
    docs, source = [], "read"
    try:
        docs = read(path, format=generator.choice([format, None]))
    except DataError as error:
        source = error.source
    assert source is not None
    for doc in docs:
        assert all(s.text == doc.text[s.start : s.end] == s.text.strip() for s in doc.spans)
    dump(docs, io.StringIO(), generator.choice(STREAMED))
    return bool(docs)


@pytest.mark.parametrize("format", SAMPLES)
def test_damaged_text(tmp_path, format):
    generator = random.Random(format)
    paths = (save(tmp_path, damaged(SAMPLES[format], generator)) for _ in range(ROUNDS))
    assert 0 < sum(is_read(path, format, generator) for path in paths) < ROUNDS


def test_damaged_pairs(tmp_path):
    generator, count = random.Random(0), 0
    text, rows = "🎉 New\r\nYork", "T1\tLOC 2 5;7 11\tNew York\nT2\tX 2 5\nA1\tSure T1\n"
    for _ in range(ROUNDS):
        save(tmp_path, generator.choice([text, damaged(text, generator)]), "a.txt")
        count += is_read(save(tmp_path, damaged(rows, generator), "a.ann"), "brat", generator)
    assert 0 < count < ROUNDS


@pytest.mark.parametrize(("format", "record"), RECORDS)
def test_values_of_the_wrong_type(tmp_path, format, record):
    generator, count = random.Random(format), 0
    for _ in range(ROUNDS):
        tree = json.loads(json.dumps(record))
        for _ in range(generator.randint(1, 2)):
            holder, key = generator.choice(list(slots(tree)))
            holder[key] = copy.deepcopy(generator.choice(VALUES))
        count += is_read(save(tmp_path, json.dumps(tree)), format, generator)
    assert 0 < count < ROUNDS
