"""Choose the texts that the teacher labels, and those that are held out.

    python -m recipes.en.texts CORPORA WORK

The sources are interleaved, each with its most useful texts first.
"""

import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

from recipes.bundled.pieces import document
from recipes.en import sources
from recipes.pii import templates
from recipes.pii.people import People
from recipes.pii.places import Places
from recipes.pii.values import Values
from recipes.pii.variation import excerpt
from spanwise import Doc

WORDS = {
    "fewnerd": 1_000_000,
    "masc": 480_000,
    "multiconer": 200_000,
    "btc": 110_000,
    "wnut": 60_000,
    "gum": 60_000,
    "oanc-911report": 120_000,
    "oanc-government": 200_000,
    "oanc-non-fiction": 150_000,
    "oanc-plos": 80_000,
    "oanc-travel_guides": 250_000,
    "uner": 200_000,
    "wire": 50_000,
}
"""The most that is taken from each source."""
_HELD_OUT = 300
_LONGEST = 70
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|[$£€%]")
_COMMON_NOUNS = {"AnatomicalStructure", "Medication/Vaccine", "Disease", "Food", "Clothing"}
_COMMON_NOUNS |= {"MedicalProcedure", "Symptom", "Drink", "OtherPROD"}
_MINOR_WORDS = {"of", "the", "and", "for", "in", "on", "to", "a", "at", "de", "von", "van"}


def capitalised(doc: Doc) -> Doc:
    """MultiCoNER is in lower case, which the teacher reads less well. Its names get capitals."""
    letters = list(doc.text)
    for span in doc.spans:
        if span.label not in _COMMON_NOUNS:
            for word in re.finditer(r"(?<![\w'’])\w+", span.text):
                if word.start() == 0 or word[0] not in _MINOR_WORDS:
                    at = span.start + word.start()
                    letters[at] = letters[at].upper()[0]
    return Doc(letters[0].upper()[0] + "".join(letters[1:]), doc.spans)


def densest_first(docs: list[Doc], chance: random.Random) -> list[Doc]:
    """Prefer texts with many names that are rare in their source, and let in some with none."""
    counts = Counter(name for doc in docs for name in _NAME.findall(doc.text))

    def worth(doc: Doc) -> float:
        names = sum(counts[name] ** -0.25 for name in set(_NAME.findall(doc.text)))
        return names / (len(doc.text.split()) + 6) + chance.expovariate(30)

    return sorted(docs, key=worth, reverse=True)


def choose(corpora: Path) -> tuple[list[tuple[str, Doc]], list[tuple[str, Doc]]]:
    """The texts to learn from, and those held out, each with the name of its source."""
    chance, articles = random.Random(0), [docs for _, docs in sources.gum(corpora)]
    pools = {
        "gum": [doc for at, docs in enumerate(articles) if at % 6 for doc in docs],
        "btc": sources.btc(corpora, "train"),
        "wnut": sources.wnut(corpora, "train"),
        "uner": sources.ewt(corpora, "train"),
        "wire": list(map(Doc, sources.news(corpora))),
        "fewnerd": sources.fewnerd(corpora),
        "multiconer": [capitalised(doc) for doc in sources.multiconer(corpora)],
    }
    pools |= {name: list(map(Doc, sources.anc(corpora, name))) for name in WORDS.keys() - pools}
    held = [("gum", doc) for docs in articles[::6] for doc in docs]
    seen, placed = {doc.text for _, doc in held}, []
    for name, pool in sorted(
        pools.items(), key=lambda pool: (pool[0] in ("uner", "wire"), pool[0])
    ):
        unique = {doc.text: doc for doc in pool if 0 < len(doc.text.split()) <= _LONGEST}
        docs = [doc for text, doc in unique.items() if text not in seen and len(text) < 600]
        seen |= unique.keys()
        chance.shuffle(docs)
        if name in ("fewnerd", "masc"):
            held += [(name, docs.pop()) for _ in range(_HELD_OUT)]
        most, words = WORDS[name], 0
        for doc in densest_first(docs, chance):
            placed.append((words / most, name, doc))
            if (words := words + len(doc.text.split())) > most:
                break
    return [(name, doc) for _, name, doc in sorted(placed, key=lambda each: each[:2])], held


def invented(corpora: Path, people: list[str]) -> list[tuple[str, Doc]]:
    """The lines of the English templates of ``pii``: mail, contracts and today's vocabulary."""
    chance, labels = random.Random(0), {"PERSON": "PER", "PLACE": "LOC", "ORG": "ORG"}
    values = Values("en", People(corpora, people, chance), Places(corpora, chance), chance)
    lines: dict[str, Doc] = {}
    for language, template in templates.read_templates():
        copies = min(2 + len(template) // 60 + template.count("|"), 30)
        for _ in range(copies * (language == "en")):
            pieces = excerpt(templates.fill(template, values, chance), chance, most=1)
            if all(label in (None, "DATE", "EMAIL", "PHONE", "ID", *labels) for _, label in pieces):
                doc = document((text, labels.get(label)) for text, label in pieces)
                lines[doc.text] = doc
    return [("invented", doc) for text, doc in lines.items() if text.strip() and len(text) < 400]


def write(texts: list[tuple[str, Doc]], path: Path) -> None:
    """A source's own labels go under ``meta``, as the teacher's will be the ``spans``."""
    with path.open("w", encoding="utf-8") as file:
        for name, doc in texts:
            own = [(span.start, span.end, span.label) for span in doc.spans]
            print(json.dumps({"text": doc.text, "meta": {"corpus": name, "own": own}}), file=file)


if __name__ == "__main__":
    learnt, held = choose(Path(sys.argv[1]))
    people = [s.text for _, doc in learnt for s in doc.spans if s.label.startswith("person")]
    write([*learnt, *invented(Path(sys.argv[1]), people)], Path(sys.argv[2], "texts.jsonl"))
    write(held, Path(sys.argv[2], "held-out-texts.jsonl"))
