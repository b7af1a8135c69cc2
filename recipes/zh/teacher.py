"""Train the teacher of ``zh``, and let it label the texts. See README.md.

    python -m recipes.zh.teacher CORPORA WORK

bert-base-chinese has no sub-words for curly quotation marks, emoji or capital letters, so it reads
a copy of each text in which they are replaced. The copy has the same offsets.
"""

import argparse
import json
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import regex

import spanwise
from spanwise import Doc, Span

ADDRESS = regex.compile(
    r"(?:https?://|www\.)[\w.-]+\w(?:[/?#][\w./?#=&%~+-]*[\w/])?|\w[\w.+-]*@[\w-]+(?:\.[\w-]+)+",
    regex.ASCII,
)
EMOJI = regex.compile(r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator})\X")
PREFIX, SUFFIX = "prefix", "suffix"
"""GSD tags both as PART, and tells them apart in its finer tags."""
SETTINGS = {
    "encoder": "google-bert/bert-base-chinese",
    "max_width": 24,
    "gate": 1e-3,
    "epochs": 3,
    "learning_rate": 7e-5,
    "dropout": 0.0,
    "checkpoint_minutes": 10.0,
}
LABELLED = 30_000
"""How many of the first texts it labels."""
_KNOWN_FORMS = str.maketrans("“”‘’…—–―", "「」『』.---")
_CAPITAL = regex.compile(r"[A-ZＡ-Ｚ]")
_CHUNK = 2000


def readable(text: str) -> str:
    text = ADDRESS.sub(lambda found: "www".ljust(len(found[0])), text)
    text = EMOJI.sub(lambda found: "，".ljust(len(found[0])), text)
    return _CAPITAL.sub(lambda found: found[0].lower(), text.translate(_KNOWN_FORMS))


def rewritten(doc: Doc, text: str) -> Doc:
    """The same spans in a text of the same length."""

    def moved(span: Span) -> Span:
        words = tuple(map(moved, span.words))
        return replace(span, text=text[span.start : span.end], words=words)

    return Doc(text, list(map(moved, doc.spans)))


def gsd(corpora: Path, split: str) -> list[Doc]:
    """With UNER's entities, and with affixes labelled as such."""
    path = corpora / f"ud_zh_gsd/zh_gsd-ud-{split}.conllu"
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines() if line[:1].isdigit()]
    docs = spanwise.read(path, entities=corpora / f"uner_zh_gsd/zh_gsd-ud-{split}.iob2")
    for word, row in zip((word for doc in docs for word in doc.words), rows, strict=True):
        if word.label == "PART":
            word.label = {"SF": SUFFIX, "PF": PREFIX}.get(row[4][:2], word.label)
    return [Doc(doc.text, doc.spans) for doc in docs]


def trained(corpora: Path, work: Path) -> spanwise.Model:
    if not (work / "teacher-int8").exists():
        docs, dev = (
            [rewritten(doc, readable(doc.text)) for doc in gsd(corpora, split)]
            for split in ("train", "dev")
        )
        spanwise.train(docs, dev=dev, out=work / "teacher", resume=True, **SETTINGS)
        spanwise.export(work / "teacher", out=work / "teacher-int8", int8=True, dev=dev[:100])
    return spanwise.load(work / "teacher-int8")


def answers(teacher: spanwise.Model, texts: list[str]) -> Iterator[str]:
    """A line of JSON for each text, with the place, label and score of each word and entity."""
    for text, doc in zip(texts, teacher.pipe(map(readable, texts)), strict=True):
        layers = {
            name: [(span.start, span.end, span.label, round(span.score, 2)) for span in spans]
            for name, spans in (("words", doc.words), ("entities", doc.entities))
        }
        yield json.dumps({"text": text} | layers, ensure_ascii=False) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    teacher, out = trained(options.corpora, options.work), options.work / "labelled.jsonl"
    texts = (options.work / "texts.txt").read_text("utf-8").splitlines()[:LABELLED]
    done = len(out.read_bytes().splitlines()) if out.exists() else 0
    for at in range(done, len(texts), _CHUNK):
        lines = "".join(answers(teacher, texts[at : at + _CHUNK]))
        with out.open("a", encoding="utf-8") as file:
            file.write(lines)
        logging.getLogger("spanwise").info(f"{at + _CHUNK:,} of {len(texts):,} texts")


if __name__ == "__main__":
    main()
