"""Label texts with spaCy's ``en_core_web_trf``. It needs spaCy and that model, and not Spanwise.

    python recipes/en/label.py TEXTS.jsonl LABELLED.jsonl [--float]
    python recipes/en/label.py TEXTS.jsonl LABELLED.jsonl --peer en_core_web_md

Answers are appended as they come, so a run that was stopped goes on when it is given again.
"""

import argparse
import json
import time
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import spacy
import torch
from torch import Tensor, nn

_CHUNK = 500
"""Texts that are sorted by length together, and then written."""
_BATCH_PIECES = 400
_CALIBRATION_TEXTS = 48


class Int8Linear(nn.Module):
    """An int8 product with a scale for each row of its input (SmoothQuant, Xiao et al. 2023).

    Torch's dynamic quantisation has one scale for a batch, which RoBERTa's outliers use up.
    """

    def __init__(self, layer: nn.Linear, input_peaks: Tensor) -> None:
        super().__init__()
        self.shrink = (layer.weight.abs().amax(0) / input_peaks.clip(min=0.5)).sqrt()
        self.bias = layer.bias
        product = nn.Linear(layer.in_features, layer.out_features, bias=False)
        product.weight.copy_(layer.weight / self.shrink)
        product.qconfig = torch.ao.quantization.per_channel_dynamic_qconfig
        self.product = torch.ao.nn.quantized.dynamic.Linear.from_float(product)

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows * self.shrink
        peaks = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)) + 1e-6
        return self.product(rows.div_(peaks)).mul_(peaks).add_(self.bias)


def quantise(nlp: spacy.Language, samples: list[str]) -> None:
    """Replace the transformer's linear layers, with scales that suit the samples."""
    nodes = nlp.get_pipe("transformer").model.walk()
    encoder = next(shim._model for node in nodes for shim in node.shims)
    layers = {name: part for name, part in encoder.named_modules() if isinstance(part, nn.Linear)}
    peaks = {layer: torch.zeros(layer.in_features) for layer in layers.values()}

    def record(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        peaks[layer] = peaks[layer].maximum(inputs[0].abs().amax((0, 1)))

    for layer in layers.values():
        layer.register_forward_pre_hook(record)
    list(nlp.pipe(samples, batch_size=4))
    for name, layer in layers.items():
        encoder.set_submodule(name, Int8Linear(layer, peaks[layer]))


def teacher(samples: list[str] | None) -> spacy.Language:
    """Its transformer and recogniser alone, in int8 if there are samples to fit that to."""
    unused = ["tagger", "parser", "attribute_ruler", "lemmatizer"]
    nlp = spacy.load("en_core_web_trf", exclude=unused)
    encoder = nlp.get_pipe("transformer").model.get_ref("piece_encoder")
    bpe = encoder.attrs["byte_bpe_processor"]  # it compiles a pattern for every word
    encoder.attrs["byte_bpe_processor"] = SimpleNamespace(
        piece_id=bpe.piece_id, encode_as_ids=cache(bpe.encode_as_ids)
    )
    if samples is not None:
        quantise(nlp, samples)
    return nlp


def spans_of(doc: spacy.tokens.Doc) -> list[dict]:
    return [{"start": e.start_char, "end": e.end_char, "label": e.label_} for e in doc.ents]


def peer_entities(nlp: spacy.Language, texts: list[str]) -> list[list[dict]]:
    return [spans_of(doc) for doc in nlp.pipe(texts)]


def entities(nlp: spacy.Language, texts: list[str]) -> list[list[dict]]:
    """The entities of each text. Texts with equally many sub-words are read together."""
    docs = [nlp.make_doc(text) for text in texts]
    encoder = nlp.get_pipe("transformer").model.get_ref("piece_encoder")
    sizes = [int(pieces.lengths.sum()) for pieces in encoder.predict(docs)]
    waiting = sorted(range(len(docs)), key=sizes.__getitem__)
    found: list[list[dict]] = [[] for _ in docs]
    while waiting:
        count = max(1, _BATCH_PIECES // sizes[waiting[-1]])
        batch, waiting = waiting[-count:], waiting[:-count]
        for at, doc in zip(batch, nlp.pipe(docs[at] for at in batch), strict=True):
            found[at] = spans_of(doc)
            doc._.trf_data = None
    return found


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--float", action="store_true", help="do not quantise the teacher")
    parser.add_argument("--peer", help="another spaCy model to run in its place")
    options = parser.parse_args()
    records = read(options.texts)
    done = {record["text"] for record in read(options.out)} if options.out.exists() else set()
    waiting = [record for record in records if record["text"] not in done]
    if options.peer:
        label = partial(peer_entities, spacy.load(options.peer, enable=["ner"]))
    else:
        samples = [record["text"] for record in records[:_CALIBRATION_TEXTS]]
        label = partial(entities, teacher(None if options.float else samples))
    while waiting:
        chunk, waiting, started = waiting[:_CHUNK], waiting[_CHUNK:], time.process_time()
        texts = [record["text"] for record in chunk]
        lines = [
            json.dumps(record | {"spans": spans}) + "\n"
            for record, spans in zip(chunk, label(texts), strict=True)
        ]
        with options.out.open("a", encoding="utf-8") as file:
            file.write("".join(lines))
        speed = len(" ".join(texts).split()) / (time.process_time() - started)
        print(f"{len(waiting):,} texts are left, at {speed:.0f} words a CPU second", flush=True)


if __name__ == "__main__":
    main()
