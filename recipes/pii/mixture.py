"""Gather the real text for ``pii``, and draw its mixture of real and invented text."""

import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from recipes.bundled.pieces import UNKNOWN, Piece, document, pieces_of
from recipes.bundled.reading import text_of
from recipes.pii import sources, templates
from recipes.pii.chinese import chinese
from recipes.pii.logs import log_line
from recipes.pii.people import LOCALES, People
from recipes.pii.places import Places
from recipes.pii.records import Records, caption
from recipes.pii.values import Values
from recipes.pii.variation import excerpt, restyled, reworded, with_other_values
from spanwise import Doc

Corpus = tuple[str, list[list[Piece]]]
"""A language and some texts."""

WEIGHTS = {
    **{"fewnerd": 0.3, "multiconer": 0.3, "masc": 0.45, "btc": 0.7, "wnut": 1, "uner": 1, "gum": 1},
    **{
        "oanc": 0.2,
        "wire": 1,
        "invented": 0,
        "tab": 2,
        "meddocan": 0.6,
        "pii_anon": 0.5,
        "restaurant8k": 0.5,
    },
    **{"sgd": 0.35, "hwu64": 0.5, "stackoverflow": 0.6, "biomedical": 0.35},
    **{"germeval": 0.7, "german_ler": 0.2, "multiconer_es": 0.6},
    **{"multiconer_nl": 0.8, "pt_bosque": 1, "da_ddt": 0.2, "sv_talbanken": 0.1, "hr_set": 0.15},
    **{"europeana": 1, "ntrex": 2, "gsd": 1, "zh_text": 0.5},
}
"""The share of each corpus that one round of the mixture holds."""
FILLINGS = {"en": 5, "zh": 10, "fr": 7, "it": 7}
_OTHER_FILLINGS = 6
RECORDS, LOG_LINES, CAPTIONS = 32_000, 5000, 8000
_SWAP_SHARE = 0.45


def real_text(corpora: Path, labelled: Path, cache: Path) -> dict[str, Corpus]:
    """Each corpus by its name. ``labelled`` holds the answers of the English teacher."""
    if cache.exists():
        return pickle.loads(cache.read_bytes())
    chance, found = random.Random(0), defaultdict[tuple[str, str], list[Doc]](list)
    for name, doc in sources.taught_english(labelled):
        found[name.partition("-")[0], "en"].append(doc)
    news = {doc.text: doc for doc in found.pop(("wire", "en"))}
    lines = enumerate(text_of(corpora / "ntrex/newstest2019-src.eng.txt").splitlines())
    found["wire", "en"] = [
        news[s] for at, s in lines if s in news and sources.news_split(at) == "train"
    ]
    for language, doc in sources.translated_news(corpora, news, "train"):
        found[f"ntrex/{language}", language].append(doc)
    found |= {(name, language): docs for name, language, docs in sources.european(corpora, chance)}
    found |= {(name, "en"): docs for name, docs in sources.special_english(corpora, chance)}
    found |= {(name, "zh"): docs for name, docs in chinese(corpora, chance)}
    cases = sources.clinical_cases(corpora, "train")
    found["meddocan", "es"] = [part for doc in cases for part in sources.passages(doc)]
    real = {
        name: (language, [list(pieces_of(doc)) for doc in docs])
        for (name, language), docs in found.items()
    }
    cache.write_bytes(pickle.dumps(real))
    return real


def _names(real: dict[str, Corpus], people: People) -> set[str]:
    """The words that the corpora have more often in a name than in lower case outside one."""
    lead = Counter(dict.fromkeys(people.names(), 1))
    for piece, label in (piece for _, texts in real.values() for text in texts for piece in text):
        if label is None:
            lead.subtract(piece.split())
        elif label != UNKNOWN:
            lead.update(piece.lower().split())
    return {word for word, count in lead.items() if count > 0}


class Mixture:
    """Each round has other samples of the corpora, other values and other variations."""

    def __init__(self, corpora: Path, real: dict[str, Corpus], seed: int) -> None:
        self._real, self._chance = real, random.Random(seed)
        texts = (text for name in ("fewnerd", "germeval", "masc") for text in real[name][1])
        mentions = (piece for text in texts for piece, label in text if label == "PERSON")
        people, places = People(corpora, mentions, self._chance), Places(corpora, self._chance)
        names = _names(real, people)
        self._values = {each: Values(each, people, places, self._chance, names) for each in LOCALES}
        self._templates, self._records = list(templates.read_templates()), Records(self._chance)

    def round(self) -> Iterator[Doc]:
        """Some texts are joined with others of their language, as users give whole documents."""
        chance, by_language = self._chance, defaultdict[str, list[list[Piece]]](list)
        for language, pieces in (*self._sampled(), *self._invented()):
            by_language[language].append(restyled(pieces, chance))
        for texts in by_language.values():
            chance.shuffle(texts)
            pieces = list[Piece]()
            for text in texts:
                pieces += text
                if chance.random() < 0.25 and sum(len(piece) for piece, _ in pieces) < 400:
                    pieces.append((chance.choice([" ", " ", "\n", "\n\n"]), None))
                    continue
                doc, pieces = document(pieces), []
                if doc.text.strip() and doc.meta.get("partial", {}).get("stretches", True):
                    yield doc

    def _sampled(self) -> Iterator[tuple[str, list[Piece]]]:
        chance = self._chance
        for name, (language, texts) in self._real.items():
            weight, values = WEIGHTS[name.partition("/")[0]], self._values[language]
            for pieces in texts * int(weight) + chance.sample(texts, int(weight % 1 * len(texts))):
                is_swapped = chance.random() < (0.9 if name == "pii_anon" else _SWAP_SHARE)
                pieces = with_other_values(pieces, values, chance) if is_swapped else pieces
                is_scarce = name.startswith("ntrex") and chance.random() < 0.6
                yield language, reworded(pieces, values, chance) if is_scarce else pieces

    def _invented(self) -> Iterator[tuple[str, list[Piece]]]:
        chance = self._chance
        for language, template in self._templates:
            values = self._values[language]
            for _ in range(FILLINGS.get(language, _OTHER_FILLINGS)):
                pieces = templates.fill(template, values, chance)
                pieces = excerpt(pieces, chance) if chance.random() < 0.3 else pieces
                yield (
                    language,
                    reworded(pieces, values, chance) if chance.random() < 0.5 else pieces,
                )
        shares = Counter(dict.fromkeys(LOCALES, 1) | {"en": 12, "zh": 2})
        for language in chance.choices(list(shares), list(shares.values()), k=RECORDS):
            yield language, self._records.draw(language, self._values[language])
        for _ in range(LOG_LINES):
            yield "en", log_line(self._values["en"], chance)
        for language in chance.choices(list(shares), list(shares.values()), k=CAPTIONS):
            yield language, caption(self._values[language], chance)
