"""Files as other tools and corpora have them, each with its right value."""

import io
import random
import warnings

import pytest

from spanwise.errors import DataError, DataWarning
from spanwise.formats import dump, read, read_scored
from spanwise.metrics import evaluate
from tests.formats.samples import FILES, HABITS, damaged, load, marked, pairs, save

pytestmark = pytest.mark.filterwarnings("error")

PAIRS = ["Fly to [Oslo CITY]", "[Nora PER] is in [Lima CITY]"]
KAGGLE = ["[Nora per] flew to [Oslo geo] .", "[Lima geo] is warm ."]
LEFT = ["[Ada PER] left", "[Bo PER] left"]
STANDARD = ["[Nora Vale PER] moved to [Oslo LOC].", "Call [Raj PER] today."]
GERMEVAL = ["[Nora PER] besucht die [Oper [Leipzig LOC] ORG] .", "[Kiel LOC] ist nah ."]
EXPECTED = {
    "spacy-pairs.json": PAIRS,
    "spacy-pairs.jsonl": PAIRS,
    "spacy-doc.jsonl": LEFT[:1],
    "tokens-tags.jsonl": ["[Nora PER] flew to [New York LOC]"],
    "token-offsets.jsonlines": ["The [[ABC1 protein] gene promoter DNA] is active"],
    "inclusive-ends.json": ["孩子[[左耳 bod]疼痛 sym]。"],
    "label-by-mention.json": ["[林小舟 name]明天去[杭州 address]。", "[苏州 address]下雨了。"],
    "dataturks.json": ["[Nora Vale Name] works in [Oslo Location]"],
    "prodigy-space-token.jsonl": ["Fly to  [Oslo CITY]"],
    "sentence-column.csv": KAGGLE,
    "sentence-column.tsv": KAGGLE,
    "sentence-id.tsv": LEFT,
    "sentence-number.tsv": LEFT,
    "germeval-nested-column.tsv": GERMEVAL,
    "germeval-source-row.tsv": GERMEVAL,
    "joined-with-boms.conll": LEFT,
    "name-in-misc.conllu": ["[Nora Vale PER] left"],
    "word-slash-tag.txt": [
        "我们明天一起去杭州看望多年没有见面的老朋友。",
        "[东湖图书馆 nt]今天上午正式开门，许多读者前来借阅图书。",
        "他喜欢在安静的院子里喝茶看报纸。",
    ],
    "slash-entities.txt": [
        "[林小舟 nr]昨天到了[杭州 ns]。",
        "大家下午好！",
        "我们参观了[东湖图书馆 nt]。",
    ],
    "rasa.yml": ["fly me to [Oslo city]", "a seat to [Lima city] please"],
    "webanno.tsv": ["[Nora Vale PER] left [Oslo LOC]"],
    "llm-mentions.jsonl": STANDARD,
    "azure-clu.json": STANDARD,
    "sagemaker.manifest": STANDARD,
    "inline-enamex.txt": STANDARD,
    "opennlp.train": [text.replace(".", " .") for text in STANDARD],
    "i2b2.xml": ["[Nora Vale PATIENT] moved to [Oslo CITY]."],
    "two-tag-keys.jsonl": ["[Plan releases skill] in [Jira knowledge]"],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gives_its_texts_and_entities_however_it_is_saved(tmp_path, name):
    docs = read(FILES / name)
    assert marked(docs) == EXPECTED[name]
    text = (FILES / name).read_text("utf-8-sig")
    for habit in HABITS.values():
        assert load(tmp_path, habit(text), name) == docs
    assert load(tmp_path, text, "no-extension") == docs


@pytest.mark.parametrize("name", EXPECTED)
def test_damage_gives_sound_documents_or_an_error_with_its_place(tmp_path, name):
    warnings.simplefilter("ignore", DataWarning)
    generator, text = random.Random(name), (FILES / name).read_text("utf-8")
    sources = []
    for _ in range(60):
        try:
            dump(load(tmp_path, damaged(text, generator), name), io.StringIO(), "jsonl")
        except DataError as error:
            sources.append(error.source)
    assert sources
    assert None not in sources


def test_prodigys_answers_are_heeded(tmp_path):
    for format in (None, "jsonl"):
        with pytest.warns(DataWarning, match="line 2: 1 rejected and 1 ignored"):
            assert marked(read(FILES / "prodigy-answers.jsonl", format=format)) == PAIRS[:1]
    with pytest.raises(DataError, match="no record was accepted"):
        load(tmp_path, '{"text": "a", "spans": [], "answer": "reject"}')
    assert read(FILES / "prodigy-space-token.jsonl")[0].tokens == [(0, 3), (4, 6), (8, 12)]


def test_plain_labels_are_scored():
    report = evaluate(*read_scored(FILES / "plain-labels-scored.txt"))
    assert (report.precision, report.recall) == (1, 0.5)


def test_a_region_that_ends_past_its_text():
    with pytest.raises(DataError, match="task 1: the end 16 lies past the text"):
        read(FILES / "label-studio-end-past-text.json")


def test_punctuation_gets_rows_of_its_own():
    with pytest.warns(DataWarning, match="cannot hold"):
        dump(read(FILES / "label-studio-punctuation.json"), stream := io.StringIO(), "conll")
    assert " ".join(stream.getvalue().split()[::2]) == 'Well , " we " went to Oslo ( twice ) .'


def test_spacy_reads_the_entities_of_our_conllu():
    converters = pytest.importorskip("spacy.training.converters")
    for scheme in ("iob2", "iobes"):
        dump(read(FILES / "name-in-misc.conllu"), stream := io.StringIO(), "conllu", scheme=scheme)
        [doc] = converters.conllu_to_docs(stream.getvalue(), no_print=True)
        assert [(span.text, span.label_) for span in doc.ents] == [("Nora Vale", "PER")]


def test_the_words_of_peoples_daily_keep_their_tags(tmp_path):
    assert pairs(read(FILES / "word-slash-tag.txt")[1].words[:2]) == [
        ("东湖", "ns"),
        ("图书馆", "n"),
    ]
    [doc] = load(tmp_path, "[[长/a 江/n]/ns 局/n]nt [/w 1/2/m ]/w 地{de5}/u\n")
    assert marked([doc]) == ["[[长江 ns]局 nt][1/2]地"]
    assert [word.label for word in doc.words] == ["a", "n", "n", "w", "m", "w", "u"]


@pytest.mark.parametrize(
    "text",
    ["Ada/PER Kay/PER left/O", "Ada/B-PER Kay/I-PER left/O", "Ada|NNP|B-PER Kay|I-PER left|VBD|O"],
)
def test_a_slash_may_come_before_a_label_or_a_tag(tmp_path, text):
    assert marked(load(tmp_path, text)) == ["[Ada Kay PER] left"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("[长/a 江/n", "never closes"), ("长/a 江/n]ns", "closes no"), ("长/a 江", "not word/tag")],
)
def test_a_faulty_line_of_tagged_words(tmp_path, text, message):
    with pytest.raises(DataError, match=f"line 2: .*{message}"):
        load(tmp_path, f"好/a 的/u\n{text}\n", format="slash")


RASA = """nlu:
- regex: code
  examples: |
    - [0-9](a)
- intent: yes
  examples:
  - text: |
      to [LA]{"entity": "city", "role": "goal"}
  - text: "[NY](city:New York) or [Bo][{\\"entity\\": \\"a\\"}, {\\"entity\\": \\"b\\"}]"
"""


def test_rasas_other_spellings(tmp_path):
    assert {doc.intent for doc in read(FILES / "rasa.yml")} == {"book_trip"}
    assert [doc.source.line for doc in read(FILES / "rasa.yml")] == [5, 6]
    save(tmp_path, RASA, "nlu.yml")
    save(tmp_path, "stories:\n- story: one\n", "stories.yml")
    with pytest.warns(DataWarning, match="role, group and value|overlaps|holds no documents"):
        docs = read(tmp_path)
    assert marked(docs) == ["to [LA city]", "[NY city] or [[Bo b] a]"]
    assert docs[0].intent == "yes"
    with pytest.raises(DataError, match=r"line 7: .*names no entity"):
        load(tmp_path, RASA.replace('"entity": "city"', "city"), "nlu.yml")


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Lemma|value
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_SP=webanno.custom.Aside|

#Text=🎉 Bank of Norway, Kielers
1-1 0-2 🎉 x _ _ _
1-2 3-7 Bank x Q1[1] ORG\\_1[1] _
1-3 8-10 of x Q1[1] ORG\\_1[1] _
1-4 11-17 Norway x Q1[1]|*[2] ORG\\_1[1]|LOC[2] _
1-5 17-18 , x _ _ _
1-6 19-26 Kielers x _ _ _
1-6.1 19-23 Kiel _ * LOC _

#Text=Oh.
2-1 27-30 Oh. x _ _ *[3]

#Text=No.
3-1 31-34 No. x _ _ *[3]
"""


def test_webannos_stacked_partial_and_long_spans(tmp_path):
    rows = [row if row[:1] == "#" else row.replace(" ", "\t") for row in WEBANNO.split("\n")]
    with pytest.warns(DataWarning, match="inside a word"):
        docs = load(tmp_path, "\n".join(rows))
    assert marked(docs) == ["🎉 [Bank of [Norway LOC] ORG_1], [Kiel LOC]ers", "[Oh. No. Aside]"]
