"""Score the exported ``zh`` beside jieba and spaCy, and put it in the package with its card.

    python -m recipes.zh.publish CORPORA WORK texts dev|test    # what spaCy's model must cut
    python -m recipes.zh.publish CORPORA WORK score dev|test

Scoring on ``dev`` only prints. See README.md.
"""

import argparse
import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import jieba

import spanwise
from recipes.bundled.stages import publish, table
from recipes.zh.reconcile import simplified
from spanwise import Doc
from spanwise.jieba import Tokenizer
from spanwise.storage.folder import BUNDLED

ROOT = Path(__file__).parents[2]
WORDS = {
    "dev": {"News (CityU)": "sighan2005/cityu_test_gold.utf8"},
    "test": {
        "News (PKU)": "sighan2005/pku_test_gold.utf8",
        "Speech (UD Chinese HK)": "ud_zh_hk/zh_hk-ud-test.conllu",
        "A novel (`dl`)": "zh_domains/dl_test_gold.txt",
        "A novel (`fr`)": "zh_domains/fr_test_gold.txt",
        "Medicine (`dm`)": "zh_domains/dm_test_gold.txt",
        "Patents (`pt`)": "zh_domains/pt_test_gold.txt",
    },
}
Places = set[tuple[int, int]]


def gold_words(path: Path) -> list[Doc]:
    return spanwise.read(path, format="conllu" if path.suffix == ".conllu" else "words")


def places(doc: Doc) -> Places:
    return {(word.start, word.end) for word in doc.words}


def from_starts(text: str, starts: Sequence[int]) -> Places:
    pieces = zip(starts, [*starts[1:], len(text)], strict=True)
    return {(a, a + len(word)) for a, b in pieces if (word := text[a:b].rstrip())}


def f1(gold: Sequence[Doc], found: Iterable[Places]) -> float:
    pairs = list(zip(map(places, gold), found, strict=True))
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def cut_by(tokenizer: Tokenizer, text: str) -> Places:
    return {(start, end) for word, start, end in tokenizer.tokenize(text) if word.strip()}


def words_table(sets: dict[str, list[Doc]], work: Path, spacy_file: Path) -> str:
    """The peers read simplified characters, on which they do better."""
    models = [spanwise.load(work / "exported", grain=grain) for grain in ("fine", "ordinary")]
    tables = Tokenizer(model=work / "tables")
    spacy_starts, rows = map(json.loads, spacy_file.read_bytes().splitlines()), {}
    for name, gold in sets.items():
        texts = [doc.text for doc in gold]
        jieba_starts = ([start for _, start, _ in jieba.tokenize(simplified(t))] for t in texts)
        found = [map(places, model.pipe(texts)) for model in models]
        found += [[cut_by(tables, text) for text in texts]]
        found += [map(from_starts, texts, starts) for starts in (jieba_starts, spacy_starts)]
        rows[name] = [f1(gold, each) for each in found]
    return table(["Word F1", "Fine", "Ordinary", "Tables", "jieba", "zh_core_web_sm"], rows)


def gsd_table(corpora: Path, exported: Path, split: str) -> str:
    model, rows = spanwise.load(exported), {}
    for name, stem in ("GSD, traditional", "zh_gsd"), ("GSD, simplified", "zh_gsdsimp"):
        entities = corpora / f"uner_{stem}/{stem}-ud-{split}.iob2"
        gold = spanwise.read(corpora / f"ud_{stem}/{stem}-ud-{split}.conllu", entities=entities)
        report = model.evaluate(gold, raw=True).to_dict()
        rows[name] = [100 * report[key]["f1"] for key in ("words", "tagged_words", "entities")]
    return table(["F1", "Fine words", "With their tags", "Entities"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("step", choices=["texts", "score"])
    parser.add_argument("split", choices=WORDS)
    options = parser.parse_args()
    work, split, exported = options.work, options.split, options.work / "exported"
    sets = {name: gold_words(options.corpora / path) for name, path in WORDS[split].items()}
    if options.step == "texts":
        lines = (simplified(doc.text) + "\n" for docs in sets.values() for doc in docs)
        (work / f"{split}.txt").write_text("".join(lines), "utf-8")
        return
    parts = {
        "gsd": gsd_table(options.corpora, exported, split),
        "words": words_table(sets, work, work / f"{split}.jsonl"),
    }
    print(*parts.values(), sep="\n\n")
    if split == "test":
        publish("zh", exported, parts)
        shutil.copytree(work / "tables", BUNDLED / "zh/tables")
        for path in ROOT / "LICENSE-jieba", work / "idf.txt":
            shutil.copy(path, BUNDLED / "zh")


if __name__ == "__main__":
    main()
