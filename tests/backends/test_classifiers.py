"""Token classifiers that were trained elsewhere."""

import json
import shutil

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    ModernBertConfig,
    PreTrainedTokenizerFast,
)

import spanwise
from spanwise.architecture import ImportedSpec
from spanwise.backends.classifiers import read_classifier
from spanwise.labels import Label, LabelSet
from spanwise.nn.head import HeadParts
from spanwise.nn.tag_head import ImportedHead
from spanwise.structures.segmentation import Segmentation
from spanwise.tagging import open_folder
from spanwise.text.tagsets import classifier_tags
from tests.data import pairs
from tests.spans import batch_of, scores_of

TEXT = "Book a flight from Oslo to Rio de Janeiro"


def save_classifier(transformer, folder, tags, modern=False):
    shutil.copytree(transformer, folder)
    torch.manual_seed(0)
    model = AutoModelForTokenClassification.from_pretrained(folder, id2label=dict(enumerate(tags)))
    if modern:
        keys = "vocab_size", "hidden_size", "intermediate_size", "num_attention_heads", "id2label"
        sizes = {key: getattr(model.config, key) for key in keys}
        config = ModernBertConfig(num_hidden_layers=1, pad_token_id=0, **sizes)
        model = AutoModelForTokenClassification.from_config(config)
    torch.nn.init.normal_(model.classifier.weight)
    model.save_pretrained(folder)
    return model.eval()


@pytest.mark.parametrize("modern", [False, True])
def test_a_tagger_of_words_has_its_own_probabilities(tmp_path, transformer, modern):
    tags = ["NOUN", "VERB", "X"]
    original = save_classifier(transformer, tmp_path / "m", tags, modern)
    ids = AutoTokenizer.from_pretrained(transformer)("book a flight", return_tensors="pt").input_ids
    shares, best = original(ids).logits[0, 1:-1].softmax(1).max(1)
    words = spanwise.load(tmp_path / "m")("book a flight").words
    assert [word.label for word in words] == [tags[at] for at in best]
    assert [word.score for word in words] == pytest.approx(shares.tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("B-X I-X B-X O", [(0, 2), (2, 3)]),
        ("I-X I-X B-X O", [(0, 2), (2, 3)]),
        ("O X X O", [(1, 3)]),
        ("S-X B-X I-X E-X", [(0, 1), (1, 4)]),
        ("B-X L-X I-X U-X", [(0, 2), (2, 3), (3, 4)]),
    ],
)
def test_every_scheme_gives_its_spans(scheme, expected):
    tags = sorted({*scheme.split(), "O"})
    labels = [
        Label(name=None, kind="outside", max_width=1),
        Label(name="X", kind="entity", max_width=4),
    ]
    head = ImportedHead(ImportedSpec(tags=tags), HeadParts(LabelSet(labels, []), len(tags)))
    head.tag = torch.nn.Identity()
    states = 9 * torch.eye(len(tags))[[tags.index(tag) for tag in scheme.split()]][None]
    dist = Segmentation(scores_of(head, states, batch_of([4], [1, 4]))).crf()
    assert [(start, end) for start, end, label in dist.mode[0] if label] == expected


@pytest.mark.parametrize(
    ("tags", "usual"),
    [
        ("O PER-B PER-I A_B", "O B-PER I-PER B-A"),
        ("0 PER-B PER-I", "O B-PER I-PER"),
        ("0 B-PER I-PER", "O B-PER I-PER"),
        ("0 PER LOC", "O PER LOC"),
        ("o b-per i-per", "O B-per I-per"),
        ("O B I", "O B-ENTITY I-ENTITY"),
        ("[PAD] O B-S I-S", "O O B-S I-S"),
        ("O B PER", "O B PER"),
        ("0 1 2", "0 1 2"),
    ],
)
def test_other_spellings_of_tags(tags, usual):
    assert classifier_tags(tags.split()) == usual.split()


def test_a_spelling_changes_no_span_and_prefixes_alone_mark_words(tmp_path, transformer):
    found = []
    for tags in ("O B-X I-X", "0 X-B X-I", "B I"):
        original = save_classifier(transformer, tmp_path / tags, tags.split())
        found.append(spanwise.load(tmp_path / tags)("book a flight to rio"))
    assert pairs(found[0]) == pairs(found[1]) != []
    tokenizer = AutoTokenizer.from_pretrained(transformer)
    ids = tokenizer("book a flight to rio", return_tensors="pt").input_ids
    begins = original(ids).logits[0, 2:-1].argmax(1) == 0
    assert " ".join(word.text for word in found[2].words) == "book a flight to rio"
    assert len(found[2].words) == 1 + begins.sum()


@pytest.mark.parametrize("prefix_space", [False, True])
def test_it_gets_the_ids_that_it_was_trained_on(tmp_path, transformer, prefix_space):
    original = save_classifier(transformer, tmp_path / "m", ["A", "B", "C"], modern=True)
    text = "Vale (Oslo),  é 南京 -ish"
    learnt = ByteLevelBPETokenizer(add_prefix_space=prefix_space)
    learnt.train_from_iterator([text, "Oslo Vale"] * 2, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=learnt, add_prefix_space=prefix_space)
    original.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    for part in original, tokenizer:
        part.save_pretrained(tmp_path / "bytes")
    words = [
        "Vale",
        "(",
        "Oslo",
        *([")", ","] if prefix_space else ["),"]),
        "é",
        "南京",
        "-",
        "ish",
    ]
    given = tokenizer(words if prefix_space else text, is_split_into_words=prefix_space)
    featurizer, _ = open_folder(tmp_path / "bytes", None, None)
    batch = featurizer.batch([featurizer.encode(text, list(featurizer.splitter.offsets(text)))])
    assert batch.ids.tolist() == [given.input_ids]
    found = spanwise.load(tmp_path / "bytes")(text).words
    assert [word.text for word in found] == words
    shares = original(torch.tensor([given.input_ids])).logits[0].softmax(1).amax(1).tolist()
    firsts = [
        given.word_to_tokens(at).start if prefix_space else given.char_to_token(word.start)
        for at, word in enumerate(found)
    ]
    assert [word.score for word in found] == pytest.approx([shares[i] for i in firsts], abs=1e-4)


def test_large_weights_stay_in_half_precision(tmp_path, transformer, monkeypatch):
    original = save_classifier(transformer, tmp_path / "m", ["NOUN", "VERB", "X"])
    original.bfloat16().save_pretrained(tmp_path / "m")
    expected = [word.score for word in spanwise.load(tmp_path / "m")(TEXT).words]
    assert read_classifier(tmp_path / "m")[2].encoder.model.dtype == torch.float32
    monkeypatch.setattr("spanwise.nn.transformer._LARGE_BYTES", 1000)
    assert read_classifier(tmp_path / "m")[2].encoder.model.dtype == torch.bfloat16
    found = spanwise.load(tmp_path / "m")(TEXT).words
    assert [word.score for word in found] == pytest.approx(expected, abs=0.05)


@pytest.mark.slow
def test_it_is_exported_and_obeys_a_dictionary(tmp_path, transformer):
    save_classifier(transformer, tmp_path / "m", ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"])
    model, exported = (
        spanwise.load(tmp_path / "m"),
        spanwise.export(tmp_path / "m", out=tmp_path / "x"),
    )
    text = " ".join([TEXT] * 5)
    assert pairs(model(text)) == pairs(exported(text)) != []
    assert ("Rio de Janeiro", "LOC") in pairs(exported(TEXT, dictionary={"Rio de Janeiro": "LOC"}))
    assert "Made from" in (tmp_path / "x" / "README.md").read_text("utf-8")


def test_its_own_code_is_not_run(tmp_path, transformer):
    save_classifier(transformer, tmp_path / "m", ["O", "B-X"])
    (tmp_path / "m" / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "m" / "config.json").read_text())
    config["model_type"] = "own"
    config["auto_map"] = {"AutoConfig": "own.C", "AutoModelForTokenClassification": "own.M"}
    (tmp_path / "m" / "config.json").write_text(json.dumps(config))
    with pytest.raises(spanwise.ModelError, match="custom code"):
        spanwise.load(tmp_path / "m")
    assert not (tmp_path / "ran").exists()


def test_tags_without_names_are_refused(tmp_path, transformer):
    save_classifier(transformer, tmp_path / "m", ["LABEL_0", "LABEL_1"])
    with pytest.raises(spanwise.ModelError, match="id2label"):
        spanwise.load(tmp_path / "m")
