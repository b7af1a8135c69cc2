"""Write the word list that ``pii`` reads, with a vector for each word.

    python -m recipes.pii.vectors SPACY_MODEL OUT.txt

SPACY_MODEL is the name or the folder of ``en_core_web_lg``. The words are the commonest of eight
languages, and names. A vector joins what three sources know of a word: multilingual BERT's lower
layers, spaCy's English vector, and how common the word is in each language and in each case.
"""

import math
import sys
from collections import defaultdict
from pathlib import Path

import jieba
import numpy as np
import regex
import spacy
import torch
import wordfreq
from transformers import AutoModel, AutoTokenizer

from spanwise.text.normalise import normalise

COMMONEST = {"en": 90_000, "de": 62_000, "nl": 42_000, "es": 38_000, "fr": 38_000}
COMMONEST |= {"it": 38_000, "pt": 34_000, "pl": 6_000, "tr": 6_000, "sv": 4_000, "id": 4_000}
NAMES, CHINESE_WORDS = 110_000, 55_000
ENCODER, LAYERS = "google-bert/bert-base-multilingual-cased", 4
_LATIN, _HAN = regex.compile(r"\p{Latin}{1,24}"), regex.compile(r"\p{Han}{1,6}")
_CHINESE_TAGS = ("nr", "ns", "nt", "nz", "n", "v")
_ABSENT = 1_500_000
"""The rank of a spelling that has no English vector."""


def english_spellings(vocab: spacy.Vocab) -> tuple[dict[str, int], dict[str, list[int]]]:
    """Each word's row of the vectors, and its ranks in lower case, capitalised and in capitals."""
    rows: dict[str, int] = {}
    ranks: defaultdict[str, list[int]] = defaultdict(lambda: [_ABSENT] * 3)
    for rank, (key, row) in enumerate(vocab.vectors.key2row.items()):  # the commonest come first
        if _LATIN.fullmatch(word := vocab.strings[key]):
            rows.setdefault(word.lower(), row)
            own, case = ranks[word.lower()], 0 if word.islower() else 2 if word.isupper() else 1
            own[case] = min(own[case], rank)
    return rows, dict(ranks)


def chinese_entries() -> dict[str, tuple[int, str]]:
    """The count and the tag of jieba's commonest words, and of its single characters."""
    lines = Path(jieba.__file__).with_name("dict.txt").read_text("utf-8").splitlines()
    entries = sorted(map(str.split, lines), key=lambda entry: -int(entry[1]))
    kept = entries[:CHINESE_WORDS] + [e for e in entries[CHINESE_WORDS:] if len(e[0]) == 1]
    return {
        word: (int(count), tag)
        for word, count, tag in kept
        if _HAN.fullmatch(word) and normalise(word, simplify=True) == word
    }


def chosen_words(ranks: dict[str, list[int]], chinese: dict[str, tuple[int, str]]) -> list[str]:
    """The commonest first, by the language in which each is commonest."""
    places = {word: at for at, word in enumerate(chinese)}
    names = sorted(
        (word for word, own in ranks.items() if own[1] < own[0]), key=lambda w: ranks[w][1]
    )
    lists = [wordfreq.top_n_list(language, count) for language, count in COMMONEST.items()]
    for words in lists:
        for at, word in enumerate(filter(_LATIN.fullmatch, words)):
            places[word] = min(at, places.get(word, at))
    for word in names[:NAMES]:
        places.setdefault(word, ranks[word][1])
    for word in [word for word in places if "ss" in word]:  # wordfreq spells ß as ss
        if wordfreq.zipf_frequency(word, "de") > wordfreq.zipf_frequency(word, "en") + 1:
            places.setdefault("ß".join(word.rsplit("ss", 1)), places[word])
    return sorted(places, key=places.__getitem__)


@torch.inference_mode()
def multilingual(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The mean state of each word's pieces, and their number in lower case and capitalised.

    A word is read alone, in whichever of the two cases has fewer pieces.
    """
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    encoder = AutoModel.from_pretrained(ENCODER, num_hidden_layers=LAYERS, dtype=torch.bfloat16)
    cases = [tokenizer(list(map(case, words)))["input_ids"] for case in (str.lower, str.title)]
    pieces = [min(titled, lower, key=len) for lower, titled in zip(*cases, strict=True)]
    lengths, states = np.array(list(map(len, pieces))), np.zeros((len(words), 768), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, math.ceil(len(alike) / 256)):
            read = encoder(torch.tensor([pieces[at] for at in batch])).last_hidden_state
            states[batch] = read[:, 1:-1].float().mean(1).numpy()
    return states, np.array([[len(each) - 2 for each in case] for case in cases]).T


def main_components(vectors: np.ndarray, count: int) -> np.ndarray:
    """The first components, half whitened, with a standard deviation of 1 over all."""
    vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
    vectors -= vectors.mean(0)
    main = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -count:]
    main /= np.sqrt(main.std(0))
    return main / main.std()


def main() -> None:
    vocab = spacy.load(sys.argv[1], enable=["ner"]).vocab
    (rows, ranks), chinese = english_spellings(vocab), chinese_entries()
    words = chosen_words(ranks, chinese)
    print(f"{len(words):,} words", flush=True)
    known = np.array([word in rows for word in words])
    english = np.zeros((len(words), 96), np.float32)
    english[known] = main_components(vocab.vectors.data[[rows[w] for w in words if w in rows]], 96)
    rarity = np.log(_ABSENT / (np.array([ranks.get(w, [_ABSENT] * 3) for w in words]) + 30.0))
    states, pieces = multilingual(words)
    tables = [wordfreq.get_frequency_dict(language) for language in COMMONEST]
    zipf = 9 + np.log10([[table.get(w.casefold(), 1e-9) for table in tables] for w in words])
    counts, tags = zip(*(chinese.get(word, (0, "")) for word in words), strict=True)
    flags = [[tag[:2] == each for each in _CHINESE_TAGS] for tag in tags]
    facts = [
        rarity / 2,
        2 * (rarity - rarity.mean(1, keepdims=True)),
        known,
        pieces.clip(max=4) - 2,
    ]
    facts += [2 * np.sign(pieces[:, 0] - pieces[:, 1]), zipf - 1, np.log1p(counts) / 2]
    vectors = np.column_stack([main_components(states, 128), english, *facts, 3 * np.array(flags)])
    line = "%s" + " %.2f" * vectors.shape[1] + "\n"
    with Path(sys.argv[2]).open("w", encoding="utf-8") as file:
        file.writelines(
            line % (word, *row.tolist()) for word, row in zip(words, vectors, strict=True)
        )


if __name__ == "__main__":
    main()
