"""How many spans are the same whether long texts are decoded in windows or whole.

python benchmarks/windows.py TEXT_FILE --model zh
"""

import argparse
from pathlib import Path
from unittest import mock

import spanwise
from spanwise.tagging import windows

LENGTH = 4000


def found(model: spanwise.Model, texts: list[str]) -> set[tuple[int, int, int, str | None]]:
    return {
        (number, span.start, span.end, span.label)
        for number, doc in enumerate(model.pipe(texts))
        for span in (*doc.entities, *doc.words)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="zh")
    options = parser.parse_args()
    model, text = (
        spanwise.load(options.model, boundaries="none"),
        options.file.read_text("utf-8-sig"),
    )
    texts = [text[at : at + LENGTH] for at in range(0, len(text), LENGTH)]
    windowed = found(model, texts)
    with mock.patch.object(windows, "WINDOW", LENGTH):
        whole = found(model, texts)
    share = len(windowed & whole) / len(windowed | whole)
    print(f"{share:.3%} of {len(windowed | whole):,} spans agree, in {len(texts)} texts")


if __name__ == "__main__":
    main()
