"""Real corpora read as they lie. The larger training files have the form of these."""

import pytest

from spanwise.errors import DataWarning
from spanwise.formats import read
from spanwise.formats.options import ReadOptions
from spanwise.formats.reading import read_with
from tests.formats.samples import CORPORA, needs_corpora

pytestmark = needs_corpora

COUNTS = {
    "atis/test": 893,
    "snips/test": 700,
    "mtod_en/valid": 4181,
    "mtod_en/eval-en.tsv": 4181,
    "conll2000/test.txt": 2012,
    "wnut17/wnut17train.conll": 3394,
    "wnut17/emerging.dev.conll": 1009,
    "wnut17/emerging.test.annotated": 1287,
    "mit_movie/trivia10k13test.bio": 1953,
    "ncbi_disease/devel.tsv": 923,
    "resume_ner/dev.char.bmes": 463,
    "ud_zh_gsdsimp/zh_gsdsimp-ud-dev.conllu": 500,
    "uner_zh_gsdsimp/zh_gsdsimp-ud-dev.iob2": 500,
    "ud_en_ewt/en_ewt-ud-dev.conllu": 2001,
    "gum/const/GUM_bio_byron.ptb": 25,
    "sighan2005/cityu_test_gold.utf8": 1492,
    "multiconer2_en/en-dev.conll": 871,
    "genia/dev.jsonlines": 1765,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "count"), COUNTS.items())
def test_sentence_counts(name, count):
    docs = read(CORPORA / name)
    assert len(docs) == count
    assert all(s.text == doc.text[s.start : s.end] for doc in docs for s in doc.spans)


def test_the_two_forms_of_mtod_agree():
    def essence(doc):
        names = [doc.intent, *(span.label for span in doc.spans)]
        return len(doc.tokens), [name.replace("/", "__") for name in names]

    made, converted = (read(CORPORA / "mtod_en" / name) for name in ("eval-en.tsv", "valid"))
    assert list(map(essence, made)) == list(map(essence, converted))


def test_uner_lies_over_gsd():
    trees = CORPORA / "ud_zh_gsd/zh_gsd-ud-train.conllu"
    entities = CORPORA / "uner_zh_gsd/zh_gsd-ud-train.iob2"
    with pytest.warns(DataWarning, match="non-projective.*of 128") as caught:
        docs = read_with(trees, None, ReadOptions(report_lifting=True), entities)
    assert (len(docs), len(caught)) == (3997, 1)
    assert sum(len(doc.entities) for doc in docs) == entities.read_text("utf-8").count("\tB-")


def test_nested_corpora_are_read_whole():
    genia = CORPORA / "genia/test.jsonlines"
    assert sum(len(doc.spans) for doc in read(genia)) == genia.read_text().count("entity_type")
    made, converted = (CORPORA / "germeval2014" / x for x in ("NER-de-dev.tsv", "germ.dev.iob2"))
    with pytest.warns(DataWarning, match="repeated span.*of 4"):
        docs, others = read(made), read(converted)
    assert [doc.spans for doc in docs] == [doc.spans for doc in others]
    assert sum(len(doc.spans) for doc in docs) == made.read_text("utf-8").count("\tB-") - 4
