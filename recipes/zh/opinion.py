"""Cut texts into words with spaCy's ``zh_core_web_sm``. It needs that model, and not Spanwise.

    python recipes/zh/opinion.py TEXTS.txt WORDS.jsonl

Each line of the output lists where the words of that line's text start.
"""

import json
import sys
from pathlib import Path

import spacy


def main() -> None:
    texts, out = map(Path, sys.argv[1:])
    tokenizer = spacy.load("zh_core_web_sm").tokenizer
    with out.open("w", encoding="utf-8") as file:
        for text in texts.read_text("utf-8").splitlines():
            print(
                json.dumps([word.idx for word in tokenizer(text) if not word.is_space]), file=file
            )


if __name__ == "__main__":
    main()
