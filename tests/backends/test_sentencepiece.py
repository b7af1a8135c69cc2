"""Encoders and classifiers whose tokenizer is a SentencePiece model."""

import json

import pytest
import sentencepiece
import torch
import transformers

import spanwise
from spanwise.tagging import open_folder

SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
}
UNSPACED = ["我们明天去南京。", "长江大桥在南京，", "ฉันไปกรุงเทพ"]


def save_sentencepiece(path, texts):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=file,
            vocab_size=150,
            hard_vocab_limit=False,
            character_coverage=1.0,
            num_threads=1,
            minloglevel=2,
        )


@pytest.mark.parametrize(
    ("file", "kind", "sizes"),
    [
        ("spm.model", "deberta-v2", SIZES),
        ("spiece.model", "xlnet", {"d_model": 16, "d_inner": 16, "n_head": 2, "n_layer": 1}),
    ],
)
def test_an_encoder_that_ships_only_that_file_trains(tmp_path, trips, file, kind, sizes):
    config = transformers.AutoConfig.for_model(kind, vocab_size=170, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder := tmp_path / "encoder")
    save_sentencepiece(folder / file, [doc.text for doc in trips])
    docs, settings = trips[:8], {"epochs": 1, "threads": 1, "encoder": folder}
    model = spanwise.train(docs, dev=docs, out=tmp_path / "model", **settings)
    stored = json.loads((tmp_path / "model" / "tokenizer.json").read_bytes())
    assert "▁to" in dict(stored["model"]["vocab"])
    texts = ["Oslo", "Get me to Oslo tomorrow " * 120]
    assert [doc.text for doc in model.pipe(texts)] == texts


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    """An XLM-R that tags each sub-word, and knows some words of several characters."""
    folder = tmp_path_factory.mktemp("xlm-r")
    words = ["▁", "▁我们", "明天", "南京", "长江", "大桥", "กรุงเทพ", "▁Oslo", "2008年", ","]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *words, *sorted(set("".join(UNSPACED))), "<mask>"]
    tokenizer = transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.XLMRobertaConfig(
        vocab_size=len(pieces), id2label=dict(enumerate("ABC")), initializer_range=0.5, **SIZES
    )
    network = transformers.AutoModelForTokenClassification.from_config(config).eval()
    network.save_pretrained(folder)
    return folder, tokenizer, network


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我们明天去南京。", "我们 明天 去 南京 。"),
        ("长江大桥在南京，2008年 Oslo 明天", "长江 大桥 在 南京 ， 2008年 Oslo 明天"),
        ("ไปกรุงเทพ", "ไ ป กรุงเทพ"),
    ],
)
def test_a_classifier_reads_unspaced_scripts_as_its_tokenizer_cuts_them(classifier, text, words):
    folder, tokenizer, network = classifier
    encoded = tokenizer(text, return_tensors="pt")
    featurizer, _ = open_folder(folder, None, None)
    batch = featurizer.batch([featurizer.encode(text, list(featurizer.splitter.offsets(text)))])
    assert batch.ids.tolist() == encoded.input_ids.tolist()
    found = spanwise.load(folder)(text).words
    assert [word.text for word in found] == words.split()
    best = network(**encoded).logits[0].softmax(1).max(1).values.tolist()
    tokens = encoded.tokens()
    places = [tokens.index(word.text) for word in found[1:4] if word.text in tokens]
    scores = [word.score for word in found[1:4] if word.text in tokens]
    assert scores == pytest.approx([best[place] for place in places], abs=1e-4) != []
