import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
from spanwise.architecture import WINDOW
from tests.data import pairs

TEXT = "Book a flight from Oslo to Rio de Janeiro next Friday."
SLOTS = [("Oslo", "origin"), ("Rio de Janeiro", "destination"), ("next Friday", "date")]


def test_one_string(trips_model):
    doc = trips_model(TEXT)
    assert (doc.text, pairs(doc), doc.intent) == (TEXT, SLOTS, "book_trip")
    assert doc.entities == doc.spans
    assert all(0.5 < score <= 1 for score in [doc.intent_score, *(s.score for s in doc.spans)])
    assert trips_model.labels == ["city", "date", "destination", "origin", "party"]


def test_offsets_index_the_untouched_text(trips_model):
    text = "\ufeff  Book a flight \u200b from\tＯｓｌｏ to Rio  de Janeiro\r\n"
    assert pairs(trips_model(text)) == [("Ｏｓｌｏ", "origin"), ("Rio  de Janeiro", "destination")]


def test_tokens(trips_model):
    doc = trips_model.tag_tokens(["Get", "me", "to", "New", "York", "tomorrow"])
    assert doc.text == "Get me to New York tomorrow"
    assert [(s.token_start, s.token_end, s.label) for s in doc.spans] == [
        (3, 5, "destination"),
        (5, 6, "date"),
    ]
    with pytest.raises(spanwise.DataError, match="Token 1"):
        trips_model.tag_tokens(["to", " "])


def test_the_kind_of_input_is_never_guessed(trips_model):
    with pytest.raises(TypeError, match="tag_tokens"):
        trips_model(["to", "Oslo"])
    with pytest.raises(TypeError, match="one string"):
        trips_model.pipe(TEXT)
    with pytest.raises(TypeError, match="list of strings"):
        trips_model.tag_tokens(TEXT)
    with pytest.raises(TypeError, match="Text 1 is NoneType"):
        list(trips_model.pipe([TEXT, None]))


def test_a_text_gets_the_same_answer_in_any_batch_and_thread(trips_model, trips):
    texts = ["", *(doc.text for doc in trips[:30]), " \t"]
    with ThreadPoolExecutor(3) as pool:
        singly = list(pool.map(trips_model, texts))
    for alone, batched in zip(singly, trips_model.pipe(texts), strict=True):
        assert (alone.text, pairs(alone)) == (batched.text, pairs(batched))
        expected = pytest.approx([span.score for span in batched.spans], abs=1e-4)
        assert [span.score for span in alone.spans] == expected


def test_a_model_can_be_sent_to_another_process(trips_model):
    assert pickle.loads(pickle.dumps(trips_model))(TEXT) == trips_model(TEXT)


def test_pipe_is_lazy(trips_model):
    endless = (f"Get me to Oslo {number}" for number in count())
    assert [doc.text[-1] for doc in islice(trips_model.pipe(endless), 3)] == ["0", "1", "2"]


def test_pipe_leaves_documents_as_they_are(trips_model):
    doc = spanwise.Doc(TEXT, meta={"id": 7})
    (tagged,) = trips_model.pipe([doc])
    assert (doc.spans, pairs(tagged), tagged.meta) == ([], SLOTS, {"id": 7})


def test_a_text_of_many_windows_loses_nothing_at_their_edges(trips_model):
    copies = 4 * WINDOW // len(TEXT.split())
    doc = trips_model(" ".join([TEXT] * copies))
    assert [span.text for span in doc.spans] == [text for text, _ in SLOTS] * copies


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(max_size=4) | st.sampled_from([" to Oslo", " next ", "\ud83d"])))
def test_output_is_well_formed_for_any_text(trips_model, parts):
    text = "".join(parts)
    doc = trips_model(text)
    assert doc.text == text
    assert all(left.end <= right.start for left, right in pairwise(doc.spans))
    for span in doc.spans:
        assert span.text == text[span.start : span.end] == span.text.strip() != ""
        assert 0 <= span.score <= 1
