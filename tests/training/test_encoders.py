"""The well-known encoders, with their own tokenizers and architectures but tiny random weights."""

from dataclasses import replace

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

import spanwise
from spanwise.config import TrainConfig
from spanwise.nn.inputs import Inputs
from spanwise.nn.transformer import TransformerEncoder
from spanwise.training.setup import set_up
from tests.data import marked, pairs

ENCODERS = [
    "google-bert/bert-base-cased",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-chinese",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "answerdotai/ModernBERT-base",
    "sentence-transformers/all-MiniLM-L6-v2",
]


def shrink(name, folder):
    try:
        config, tokenizer = AutoConfig.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    config.update({"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2})
    config.num_hidden_layers = 1
    if hasattr(config, "layer_types"):
        config.layer_types = config.layer_types[:1]
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("preset", ["paper", "tuned"])
@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.slow
def test_an_encoder_learns_and_reads_any_text(tmp_path, once, name, preset):
    docs = [
        marked("🎉 to \u00ad Zwartewaterland now", place="Zwartewaterland"),
        marked("[SEP] </s> 南京 and Bogota\u0301", place="Bogota\u0301"),
    ]
    settings = {"epochs": 25, "learning_rate": 0.02, "head_learning_rate": 0.02, "dropout": 0.0}
    encoder = once(name.replace("/", "-"), lambda folder: shrink(name, folder))
    settings["preset"] = preset
    model = spanwise.train(docs, dev=docs, out=tmp_path / "m", encoder=encoder, **settings)
    assert [pairs(model(doc.text)) for doc in docs] == [pairs(doc) for doc in docs]
    long = " ".join([docs[0].text] * 150)
    slack = 100 if preset == "paper" else 0.2 * len(long)  # tuned leaves out its unsure spans
    assert model(long).spans[-1].end > len(long) - slack


_SMALL = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
}


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("big_bird", _SMALL | {"block_size": 2, "num_random_blocks": 1}),
        ("ibert", _SMALL),
        ("funnel", {"d_model": 8, "n_head": 2, "d_head": 4, "d_inner": 8, "block_sizes": [1, 1]}),
    ],
)
def test_an_encoder_with_unusual_layers_is_pooled(tmp_path, transformer, kind, sizes):
    tokenizer = AutoTokenizer.from_pretrained(transformer)
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    config.architectures = ["FunnelModel"] if kind == "funnel" else None
    AutoModel.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    setup = set_up(
        [marked("to the " * 14 + "Oslo", city="Oslo")], TrainConfig(encoder=tmp_path.as_posix())
    )
    batch = setup.featurizer.batch([setup.examples[0].sentence])
    assert setup.network.encode(Inputs.of(batch, "cpu"))[0].shape == (1, 29, 8)


def test_a_causal_encoder_learns_intents_from_the_end_of_a_sentence(tmp_path, transformer):
    tokenizer = AutoTokenizer.from_pretrained(transformer)
    config = AutoConfig.for_model("gpt2", vocab_size=len(tokenizer), n_embd=16, n_layer=1, n_head=2)
    torch.manual_seed(0)
    for part in AutoModel.from_config(config), tokenizer:
        part.save_pretrained(tmp_path / "gpt")
    docs = [
        replace(marked(f"book a flight {end}", city="Oslo"), intent=intent)
        for end, intent in [("to Oslo", "go"), ("from Oslo to the", "leave")]
    ]
    settings = {"epochs": 40, "learning_rate": 0.01, "head_learning_rate": 0.02, "dropout": 0.0}
    spanwise.train(docs, dev=docs, out=tmp_path / "m", encoder=tmp_path / "gpt", **settings)
    found = spanwise.load(tmp_path / "m").pipe(doc.text for doc in docs)
    assert [doc.intent for doc in found] == ["go", "leave"]
    assert not TransformerEncoder.pretrained(str(transformer)).is_causal()
