"""Write the word vectors that ``en`` reads, from those in spaCy's ``en_core_web_lg`` (CC0).

    python recipes/en/vectors.py MODEL OUT.txt

It needs spaCy, and not Spanwise. MODEL is that model's name or folder.

Three more numbers say how common a word is in lower case, capitalised and in capitals. They tell
the network that "smith" is probably a name, wherever the text's own case says nothing.
"""

import re
import sys
from pathlib import Path

import numpy as np
import spacy

WORDS = 200_000
COMPONENTS = 221
_WORD = re.compile(r"[^\W\d_]+(?:[&'][^\W\d_]+)?|(?:[A-Za-z]\.){2,}|'[a-z]+|\d{1,4}s?|\S")
_TITLES = {"mr.", "mrs.", "ms.", "dr.", "prof.", "st.", "jr.", "inc.", "corp.", "co.", "ltd."}
_ABSENT = 1_500_000
"""The rank of a spelling that has no vector."""
_PREFERENCE = (2, 1, 1.5)
"""What ranks are multiplied by when words are chosen, so that more names are kept."""


def spelling_ranks(vocab: spacy.Vocab) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words, the row of each, and [words, 3] their spellings' ranks by frequency."""
    rows: dict[str, int] = {}
    ranks: dict[str, list[int]] = {}
    for rank, (key, row) in enumerate(vocab.vectors.key2row.items()):  # the commonest come first
        word = vocab.strings[key]
        if _WORD.fullmatch(word) or word.lower() in _TITLES:
            rows.setdefault(word.lower(), row)
            own = ranks.setdefault(word.lower(), [_ABSENT] * 3)
            case = 0 if word == word.lower() else 2 if word.isupper() else 1
            own[case] = min(own[case], rank)
    return list(rows), np.array(list(rows.values())), np.array(list(ranks.values()))


def main_components(vectors: np.ndarray) -> np.ndarray:
    """[words, COMPONENTS], with a standard deviation of 1 over all."""
    vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
    vectors -= vectors.mean(0)
    main = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -COMPONENTS:]
    return main / main.std()


def main() -> None:
    vocab = spacy.load(sys.argv[1], enable=["ner"]).vocab
    words, rows, ranks = spelling_ranks(vocab)
    kept = (ranks * _PREFERENCE).min(1).argsort(kind="stable")[:WORDS]
    rarity = np.log(ranks[kept] + 30.0)
    rarity = 2 * (rarity - rarity.mean(1, keepdims=True))
    vectors = np.hstack([main_components(vocab.vectors.data[rows[kept]]), rarity])
    line = "%s" + " %.2f" * vectors.shape[1] + "\n"
    with Path(sys.argv[2]).open("w", encoding="utf-8") as file:
        for at, vector in zip(kept, vectors, strict=True):
            file.write(line % (words[at], *vector.tolist()))
    print(f"{len(kept):,} of {len(words):,} words")


if __name__ == "__main__":
    main()
