"""Data that is small enough to learn by heart."""

import re
from pathlib import Path

from spanwise import Doc, Phrase, Span
from spanwise.doc import in_order

ROOT = Path(__file__).parents[1]
TRIPS = ROOT / "examples" / "trips.jsonl"
NESTED = ROOT / "examples" / "nested.jsonl"

TREES = """\
(S (NP (DT the) (NN cat)) (VP (VBD saw) (NP (DT a) (NN bird))))
(S (NP (DT a) (JJ small) (NN dog)) (VP (VBD chased) (NP (DT the) (NN cat))))
(S (NP (DT the) (NN bird)) (VP (VBD sat) (PP (IN on) (NP (DT the) (NN roof)))))
(S (NP (DT a) (NN cat)) (VP (VBD saw) (NP (DT the) (JJ old) (NN roof))))
"""

_CHINESE = [
    "我們/PRON 明天/NOUN 去/VERB 南京/PROPN 。/PUNCT",
    "南京/PROPN 有/VERB 長江/PROPN 大橋/NOUN 。/PUNCT",
    "他們/PRON 買/VERB 了/AUX 128/NUM 箱/NOUN iPhone/PROPN 。/PUNCT",
    "我們/PRON 喜歡/VERB 圖書館/NOUN 。/PUNCT",
]


def chinese(entities=False):
    """Four sentences of words with their parts of speech, and places over them if asked."""
    docs = []
    for line in _CHINESE:
        doc = Doc("")
        for word, tag in (pair.split("/") for pair in line.split()):
            start, doc.text = len(doc.text), doc.text + word
            doc.spans.append(Span(start, len(doc.text), tag, word, is_word=True))
        for name in ("南京", "長江大橋") if entities else ():
            if name in doc.text:
                doc.spans = in_order([*doc.spans, *marked(doc.text, LOC=name).spans])
        docs.append(doc)
    return docs


def marked(text, **labels):
    """A document in which each label's text, found once, is a span."""
    spans = [
        Span(text.index(part), text.index(part) + len(part), label, part)
        for label, part in labels.items()
    ]
    return Doc(text, sorted(spans, key=lambda span: span.start))


def pairs(doc):
    return [(span.text, span.label) for span in doc.spans]


def save_transformer(folder, texts):
    """Write a BERT with random weights. Words over six letters take several sub-words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted({word for text in texts for word in text.lower().split() if len(word) <= 6})
    letters = sorted(set("".join(texts).lower()) - {" "})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters]
    pieces = dict.fromkeys([*pieces, *(f"##{letter}" for letter in letters)])
    BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 26}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)


def bracketed(line, recase=str):
    """A document from a line that has its entities as ``[text|LABEL]``."""
    doc = Doc("")
    for name, label, plain in re.findall(r"\[(.+?)\|(\w+)\]|([^[]+)", line):
        start, doc.text = len(doc.text), doc.text + recase(name or plain)
        if label:
            doc.spans.append(Span(start, len(doc.text), label, recase(name)))
    return doc


def with_compounds():
    """Each entity is one compound, as is each word outside the entities."""
    docs = chinese(entities=True)
    for doc in docs:
        outer = [s for s in doc.spans if not any(e.start <= s.start < e.end for e in doc.entities)]
        whole = sorted([*outer, *doc.entities], key=lambda span: span.start)
        doc.phrases = [Phrase(s.start, s.end, "w" if s.is_word else "name", s.text) for s in whole]
    return docs
