import huggingface_hub
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Sequence

import spanwise
from spanwise import ConfigError, DataError, DataWarning
from spanwise.integrations.datasets import read_table
from spanwise.storage.card import model_card
from spanwise.storage.folder import read_manifest
from tests.data import pairs

TOKENS = [["Ada", "Lovelace", "left", "London"], [], ["It", "rained"]]
NER = [["B-PER", "I-PER", "O", "B-LOC"], [], ["O", "O"]]
CHUNKS = [["B-NP", "I-NP", "B-VP", "B-NP"], [], ["B-NP", "B-VP"]]
ENTITIES = [[("Ada Lovelace", "PER"), ("London", "LOC")], [], []]


def table(**columns):
    return Dataset.from_dict({"tokens": TOKENS, **columns})


def numbered(data, column):
    names = sorted({tag for row in data[column] for tag in row})
    return data.cast_column(column, Sequence(ClassLabel(names=names)))


@pytest.mark.parametrize(
    "form",
    [
        lambda data: data,
        lambda data: numbered(data, "ner_tags"),
        lambda data: numbered(data, "ner_tags").with_format("numpy"),
        lambda data: numbered(data, "ner_tags").to_iterable_dataset(),
        lambda data: data.to_iterable_dataset().map(lambda row: row),
        lambda data: data.rename_column("tokens", "words"),
    ],
    ids=["strings", "class labels", "numpy", "streamed", "without features", "words"],
)
def test_the_last_column_that_marks_spans_is_read(form):
    blank = [["O"] * len(row) for row in TOKENS]
    docs = read_table(form(table(id=[1, 2, 3], chunk_tags=CHUNKS, ner_tags=NER, nested=blank)))
    assert [doc.text for doc in docs] == ["Ada Lovelace left London", "", "It rained"]
    assert list(map(pairs, docs)) == ENTITIES


def test_a_column_goes_by_name_and_intents_are_read():
    data = table(chunk_tags=CHUNKS, ner_tags=NER, intent=["travel", None, "weather"])
    docs = read_table(data.class_encode_column("intent"), column="chunk_tags")
    assert pairs(docs[2]) == [("It", "NP"), ("rained", "VP")]
    assert [doc.intent for doc in docs] == ["travel", None, "weather"]


def test_changes_are_announced_with_their_row():
    data = Dataset.from_dict({"tokens": [["a"], ["", "Oslo"]], "tags": [["B-X"], ["O", "I-LOC"]]})
    with pytest.warns(DataWarning, match="row 1") as caught:
        assert pairs(read_table(data)[1]) == [("Oslo", "LOC")]
    assert len(caught) == 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (table(tags=[*NER[:2], ["O"]]), "table of 3 rows, row 2: 1 tags for 2 tokens"),
        (table(tags=[*NER[:2], ["O", "PER"]]), "row 2: 'PER' is not a tag"),
        (table(tags=[*NER[:2], ["O", None]]), "row 2: tags holds None"),
        (table(tags=[NER[0], None, NER[2]]), "row 1: tags is None"),
        (table(tags=[[1, 2, 0, 3], [], [0, 0]]), "if they are numbers.*ClassLabel"),
        (table(tags=NER, intent=[0, 1, 2]), "row 0: intent is 0"),
        (table(tags=NER).rename_column("tokens", "text"), "none of text, tags is named tokens"),
        (table(tags=NER).select([]), "no rows"),
        (DatasetDict(train=table(tags=NER), test=table(tags=NER)), "splits train, test"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(data, message, tmp_path):
    with pytest.raises(DataError, match=message):
        spanwise.train(data, out=tmp_path / "model", encoder="compact")


def test_a_wrong_column_is_refused(tmp_path, treebank):
    with pytest.raises(ConfigError, match=r"'ner'.* has tags"):
        spanwise.train(table(tags=NER), column="ner", out=tmp_path / "model")
    with pytest.raises(ConfigError, match="by number"):
        spanwise.train(treebank, column="ner", out=tmp_path / "model")


def test_a_table_trains_the_model_that_its_file_does(tmp_path):
    data = numbered(table(ner_tags=NER, chunk_tags=CHUNKS), "ner_tags")
    rows = ("".join(map("{} {}\n".format, *row)) for row in zip(TOKENS, NER, strict=True))
    (file := tmp_path / "data.conll").write_text("\n".join(rows))
    settings = {"encoder": "compact", "epochs": 20, "threads": 1}
    model = spanwise.train(data, dev=data, column="ner_tags", out=tmp_path / "table", **settings)
    spanwise.train(file, dev=file, out=tmp_path / "file", **settings)
    assert model.evaluate(read_table(data, column="ner_tags")).f1 == 1
    weights = [(tmp_path / name / "model.safetensors").read_bytes() for name in ("table", "file")]
    assert weights[0] == weights[1]


@pytest.mark.parametrize(
    ("settings", "licence", "base"),
    [
        ({}, None, None),
        (
            {"licence": "CC BY-SA 4.0", "encoder": "a-team/bert_2.0"},
            "cc-by-sa-4.0",
            "a-team/bert_2.0",
        ),
        ({"licence": "CC0", "init": "earlier"}, "cc0-1.0", None),
        ({"licence": "ours: ask first\n---"}, "other", None),
    ],
)
def test_the_card_has_metadata_that_the_hub_reads(settings, licence, base, trips_folder):
    manifest = read_manifest(trips_folder)
    manifest.training["settings"] |= settings
    data = huggingface_hub.ModelCard(model_card(manifest.architecture, manifest.training)).data
    assert (data.library_name, data.pipeline_tag) == ("spanwise", "token-classification")
    assert (data.license, data.base_model) == (licence, base)


def test_a_folder_tells_no_path_and_loads_by_its_id(tmp_path, monkeypatch, trips, transformer):
    model = spanwise.train(trips[:40], out=tmp_path / "m", encoder=transformer, epochs=1, threads=1)
    # What the Hub's client leaves of a repository: links from a snapshot to blobs.
    repository, commit = tmp_path / "hub" / "models--team--trips", "0" * 40
    (repository / "blobs").mkdir(parents=True)
    (tmp_path / "m" / ".gitattributes").write_text("*.safetensors filter=lfs\n")
    for number, file in enumerate(path for path in (tmp_path / "m").rglob("*") if path.is_file()):
        assert tmp_path.parent.name.encode() not in file.read_bytes(), file.name
        link = repository / "snapshots" / commit / file.relative_to(tmp_path / "m")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file.rename(repository / "blobs" / str(number)))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert spanwise.load("team/trips", revision=commit)(trips[0].text) == model(trips[0].text)
