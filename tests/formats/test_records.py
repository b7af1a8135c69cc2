"""The one reader of other tools' records."""

import copy
import csv
import io
import json
import random
import warnings
from itertools import product

import pytest

from spanwise.errors import DataError, DataWarning
from tests.formats.samples import load, marked, slots

pytestmark = pytest.mark.filterwarnings("error")

TEXT, WORDS = "Ada Kay left", ["Ada", "Kay", "left"]
TAGS, SPAN = ["B-PER", "I-PER", "O"], {"start": 0, "end": 7, "label": "PER"}
RIGHT = ["[Ada Kay PER] left"]
FORMS = [
    [TEXT, [[0, 7, "PER"]]],
    {"classes": ["PER"], "annotations": [[TEXT, {"entities": [[0, 7, "PER"]]}]]},
    {"nlu": {"examples": [{"text": TEXT, "entities": [{"entity": "PER", "start": 0, "end": 7}]}]}},
    {"text": TEXT, "ents": [], "spans": {"sc": [SPAN]}, "sents": [{"start": 0, "end": 12}]},
    {"text": TEXT, "spans": [], "entities": [SPAN]},
    {"text": TEXT, "spans": [SPAN | {"end": 6, "text": "Ada Kay"}]},
    {"text": TEXT, "found": [SPAN]},
    {"text": TEXT, "entities": [[0, 7, "PER", "Ada Kay"]]},
    {"text": TEXT, "entities": [["PER", 0, 7]]},
    {"text": TEXT, "labels": {"PER": [[0, 7]]}},
    {"Sentence": TEXT, "mentions": [{"type": "PER", "span": [0, 7]}]},
    {"full_text": TEXT, "spans": [{"entity_type": "PER", "start_position": 0, "end_position": 7}]},
    {"text": TEXT, "labels": TAGS},
    {"text": TEXT, "labels": " ".join(TAGS)},
    {"text": TEXT, "tokens": WORDS, "tags": TAGS},
    {"words": WORDS, "pos_tags": ["N", "N", "V"], "chunk_tags": ["B-NP"] * 3, "ner": TAGS},
    {"tokens": WORDS, "tags": ["NNP", "NNP", "VBD"], "y": TAGS},
    {"tokens": WORDS, "labels": ["PER", "PER", "O"]},
    {"tokens": WORDS, "labels": ["PER-B", "PER-I", "0"]},
    {"text": TEXT, "entities": [{"type": "PER", "offset": 0, "length": 7}]},
    {"text": TEXT, "entities": json.dumps([SPAN])},
    {"text": TEXT, "spans": [{"text": "Ada Kay", "label": "PER", "start": None, "end": None}]},
    {"text": TEXT, "entities": [{"name": "ada  kay", "type": "PER"}]},
    {"text": TEXT, "entities": {"PER": ["Ada Kay"], "LOC": []}},
    {"text": TEXT, "entities": {"PER": "Ada Kay", "LOC": None}},
    {"text": TEXT, "entities": {"Ada Kay": "PER"}},
    {"text": TEXT, "entities": [["Ada Kay", "PER"]]},
    {"text": TEXT, "entities": [["PER", "Ada Kay"]]},
    {"input": TEXT, "output": ["Ada Kay <> PER"]},
    {"input": TEXT, "output": json.dumps({"entities": [{"entity": "Ada Kay", "type": "PER"}]})},
]


def read(folder, *records, **options):
    return load(folder, "\n".join(map(json.dumps, records)), "a.json", **options)


@pytest.mark.parametrize("record", FORMS)
def test_the_text_and_the_spans_are_found(tmp_path, record):
    warnings.filterwarnings("ignore", ".*kept as meta only")
    assert marked(read(tmp_path, record)) == RIGHT
    assert marked(read(tmp_path, [record, record])) == RIGHT * 2


def test_other_keys_become_meta(tmp_path):
    [doc] = read(tmp_path, {"id": 7, "tokens": WORDS, "tags": TAGS, "intent": "leave"})
    assert (doc.meta, doc.intent, len(doc.tokens)) == ({"id": 7}, "leave", 3)


def test_our_own_records_may_have_keys_that_look_like_labels(tmp_path):
    bare, word = {"text": TEXT, "spans": [], "tags": ["news"]}, SPAN | {"label": None}
    assert read(tmp_path, bare)[0].meta == {"tags": ["news"]}
    assert read(tmp_path, bare, bare | {"spans": [word]})[1].words[0].text == "Ada Kay"


def test_a_text_that_was_skipped_in_dataturks_is_no_gold(tmp_path):
    with pytest.warns(DataWarning, match="line 2: a text that nobody has annotated"):
        docs = read(tmp_path, *({"content": TEXT, "annotation": x} for x in ([], None)))
    assert len(docs) == 1


def test_several_lists_of_tags_are_all_read(tmp_path):
    record = {"tokens": WORDS, "ner_tags": TAGS, "nested_ner_tags": ["O", "B-X", "O"]}
    assert marked(read(tmp_path, record)) == ["[Ada [Kay X] PER] left"]


COUNTS = {
    "code points": len,
    "UTF-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
    "tokens": lambda text: len(text.split()),
}


@pytest.mark.parametrize(("unit", "is_inclusive"), list(product(COUNTS, [False, True])))
def test_mentions_show_the_way_of_counting(tmp_path, unit, is_inclusive):
    generator, records, expected = random.Random(unit), [], []
    for _ in range(20):
        words = generator.choices(["🎉", "Zoé", "长江", "a", "Oslo"], k=8)
        first, last = sorted(generator.sample(range(9), 2))
        before, mention = "".join(w + " " for w in words[:first]), " ".join(words[first:last])
        start, end = COUNTS[unit](before), COUNTS[unit](before + mention) - is_inclusive
        span = {"start": start, "end": end, "type": "X", "text": mention}
        records.append({"text": " ".join(words), "tokens": words, "entities": [span]})
        expected.append([(len(before), len(before + mention))])
    docs = read(tmp_path, *records)
    assert [[(span.start, span.end) for span in doc.spans] for doc in docs] == expected


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"tokenized_text": WORDS, "ner": [[0, 1, "PER"], [2, 2, "V"]]}, "tokens, with inclusive"),
        ({"tokens": WORDS, "ner": [[0, 2, "PER"], [2, 3, "V"]]}, "tokens, with exclusive"),
        ({"text": TEXT, "tokens": WORDS, "spans": [[0, 2, "PER"], [2, 3, "V"]]}, "tokens"),
        ([TEXT, {"entities": [[0, 6, "PER"], [8, 11, "V"]]}], "code points, with inclusive"),
    ],
)
def test_a_count_that_no_mention_confirms_is_reported(tmp_path, record, message):
    with pytest.warns(DataWarning, match=f"taken to count {message}"):
        assert marked(read(tmp_path, record)) == ["[Ada Kay PER] [left V]"]


def test_numbers_need_their_names(tmp_path):
    record, names = {"tokens": WORDS, "ner_tags": [1, 2, 0]}, ["O", "B-PER", "I-PER"]
    with pytest.raises(DataError, match=r"line 1: the tag 1 is a number.*--tag-names O,B-PER"):
        read(tmp_path, record)
    with pytest.raises(DataError, match="the tag 2 has no name"):
        read(tmp_path, record, tag_names=names[:2])
    assert marked(read(tmp_path, record, tag_names=names)) == RIGHT
    assert marked(load(tmp_path, "Ada 1\nKay 2\nleft 0\n", "a.conll", tag_names=names)) == RIGHT


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "entities": [{"label": "PER"}]}, "has no offsets"),
        ({"text": TEXT, "entities": {"PER": [[0]]}}, "is not a span"),
        ({"text": TEXT, "entities": ["Ada"]}, "'entities' looks like labels"),
        ({"text": TEXT, "ents": [{"start": 0, "end": 3}]}, 'has no "label"'),
        ({"text": TEXT, "ents": [SPAN | {"text": "Bo"}]}, "is 'Ada Kay', not 'Bo'"),
        ({"text": TEXT, "ents": [SPAN | {"end": 99}]}, "not a stretch of the text"),
        ({"tokens": WORDS, "tags": TAGS[1:]}, "2 tags in 'tags' for 3 tokens"),
        ({"body": TEXT, "ents": [SPAN]}, "rename one of .*'body'"),
    ],
)
def test_labels_that_cannot_be_read_are_refused(tmp_path, record, message):
    with pytest.raises(DataError, match=f"line 1: .*{message}"):
        read(tmp_path, record)


def test_records_on_one_line_are_told_apart(tmp_path):
    records = [{"text": TEXT, "ents": [SPAN | {"end": end}]} for end in (7, 99)]
    with pytest.raises(DataError, match="line 1, record 2: "):
        read(tmp_path, records)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "row",
    [
        {"text": TEXT, "entities": json.dumps([SPAN])},
        {"text": TEXT, "label": str([(0, 7, "PER")])},
        {"text": TEXT, "labels": " ".join(TAGS)},
        {"tokens": str(WORDS), "ner_tags": str(TAGS)},
        {"tokens": str(WORDS).replace(", ", "\n "), "ner_tags": str(TAGS).replace(",", "")},
    ],
)
def test_a_table_with_a_document_on_each_row(tmp_path, row, delimiter):
    writer = csv.writer(stream := io.StringIO(), delimiter=delimiter)
    writer.writerows([["id", *row], ["007", *row.values()]])
    docs = load(tmp_path, stream.getvalue(), "a.csv")
    assert (marked(docs), docs[0].meta) == (RIGHT, {"id": "007"})


def test_values_of_the_wrong_type_give_an_error_with_its_place(tmp_path):
    warnings.simplefilter("ignore", DataWarning)
    values = [None, True, -1, 2, 10**400, 0.5, "", " ", "O", [], [[]], [{}], {}, {"start": 1}]
    generator, sources = random.Random(0), []
    for record in FORMS * 25:
        record = json.loads(json.dumps(record))
        holder, key = generator.choice(list(slots(record)))
        holder[key] = copy.deepcopy(generator.choice(values))
        try:
            marked(read(tmp_path, record, tag_names=["O", "B-X", "I-X"]))
        except DataError as error:
            sources.append(error.source)
    assert 0 < len(sources) < 25 * len(FORMS)
    assert None not in sources
