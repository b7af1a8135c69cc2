"""Calibrate the exported ``pii``, or score it and put it in the package with its card.

python -m recipes.pii.publish CORPORA WORK dev     # calibrate it, and show the dial
python -m recipes.pii.publish CORPORA WORK test    # score it once, and publish it
"""

import argparse
import random
import shutil
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path
from statistics import mean

import numpy as np

import spanwise
from recipes.bundled.pieces import UNKNOWN, document, pieces_of
from recipes.bundled.stages import arrays_of, publish, settle, table
from recipes.pii.people import is_held_out, names_by_country
from recipes.pii.scoring import ON_REQUEST, Hidden, Outcome, Set, outcome, plain_sets, sets
from spanwise import Doc
from spanwise.redaction import defaults

_TEMPERATURES = (1.0, 1.2, 1.4)
_BIASES = (0.5, 1.0)
_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_ORIGINS = {
    "English-speaking countries": "AU CA GB GG IE IM JE JM NZ US",
    "Western and northern Europe": "AT BE CH DE DK FI FO FR IS IT LI LU MC MT NL NO SM SV",
    "Spain, Portugal and Latin America": "AD AR BO BR CL CO CR CU DO EC ES GT"
    " MX PA PE PR PT PY UY VE",
    "Central and eastern Europe": "AL BA BG BY CZ EE GR HR HU LT LV MD ME"
    " MK PL RO RS RU SI SK UA XK",
    "Western Asia and Africa": "AE AM AZ DZ EG GE GQ IL IQ IR JO KW LB LY MA ML SA TN TR ZA",
    "South and central Asia": "BD IN KG KZ LK MN NP PK TJ",
    "East and south-east Asia": "CN JP KH KR MY PH TH TW VN",
}


def use(folder: Path) -> None:
    """Make a folder the model of default redaction, in this process."""
    defaults.DEFAULT_FOLDER = folder
    defaults.default_model.cache_clear()


def hidden(docs: Sequence[Doc], threshold: float | None = None) -> list[Hidden]:
    results = spanwise.Redactor(threshold=threshold, any_script=True).pipe(doc.text for doc in docs)
    return [[(edit.start, edit.end) for edit in each.edits] for each in results]


def probabilities(docs: Sequence[Doc]) -> tuple[np.ndarray, np.ndarray]:
    """For each letter and digit: how many thresholds hide it, and whether it is an identifier's."""
    levels, truths = [], []
    for doc, *redactions in zip(docs, *(hidden(docs, each) for each in _THRESHOLDS), strict=True):
        level, truth = np.zeros((2, len(doc.text)), int)
        counts = np.array([character.isalnum() for character in doc.text], bool)
        for number, stretches in enumerate(redactions, 1):
            for start, end in stretches:
                level[start:end] = number
        for span in doc.spans:
            truth[span.start : span.end] = span.label not in ON_REQUEST
            counts[span.start : span.end] &= span.label != UNKNOWN
        levels.append(level[counts])
        truths.append(truth[counts])
    return np.concatenate(levels), np.concatenate(truths)


def calibrate(exported: Path, folder: Path, docs: Sequence[Doc]) -> None:
    """Copy the export, with the temperature and the bias of the least Brier score by character.

    The bias is taken off every span's score, since real text has less personal data than the
    training text has.
    """
    middles, errors = np.array([0, *map(mean, pairwise([*_THRESHOLDS, 1.1]))]), {}

    def adjust(temperature: float, bias: float) -> None:
        shutil.copytree(exported, folder, dirs_exist_ok=True)
        with arrays_of(folder, "network") as network:
            network["head.hybrid.widths"][:, 1:] -= bias
        settle(folder, temperature)
        use(folder)

    for choice in product(_TEMPERATURES, _BIASES):
        adjust(*choice)
        levels, truths = probabilities(docs)
        errors[choice] = float(np.mean((middles[levels] - truths) ** 2))
    print(f"Brier scores: {errors}")
    adjust(*min(errors, key=errors.__getitem__))


def reliability(docs: Sequence[Doc]) -> str:
    levels, truths = probabilities(docs)
    names = [f"{low} to {high}" for low, high in pairwise([0, *_THRESHOLDS, 1])]
    shares = [100 * truths[levels == level].mean() for level in range(len(names))]
    return table(["A character's probability", *names], {"In an identifier, %": shares})


def dial(chosen: Sequence[Set], plain: Sequence[Set]) -> str:
    rows = {}
    for threshold in 0.1, 0.25, 0.5, 0.7:
        marked, unmarked = (
            [outcome(each.docs, hidden(each.docs, threshold)) for each in part]
            for part in (chosen, plain)
        )
        rows[str(threshold)] = [
            mean(map(Outcome.exposed, marked)),
            mean(each.other_text for each in marked),
            mean(each.plain_texts for each in unmarked),
        ]
    return table(
        ["Threshold", "Exposed, %", "Other text hidden, %", "Plain texts changed, %"], rows
    )


def recall(title: str, groups: dict[str, list[bool]]) -> str:
    """A table of the groups, each of which says of some identifiers whether they show."""
    rows = {name: [f"{len(shows):,}", 100 - 100 * np.mean(shows)] for name, shows in groups.items()}
    return table([title, "Identifiers", "Wholly hidden, %"], rows)


def by_kind_and_language(chosen: Sequence[Set]) -> dict[str, str]:
    kinds, languages = defaultdict(list), defaultdict(list)
    for each in chosen:
        for span, shows in outcome(each.docs, hidden(each.docs)).identifiers:
            kinds[f"`{span.label}`"].append(shows)
            languages[each.language].append(shows)
    return {
        "kinds": recall("Kind", dict(sorted(kinds.items()))),
        "languages": recall("Language", languages),
    }


def by_origin(corpora: Path, docs: Sequence[Doc]) -> str:
    """Names that the recipe never invents, put into sentences in place of their one person."""
    chance, countries, groups = random.Random(0), names_by_country(corpora), {}
    frames = [doc for doc in docs if [span.label for span in doc.spans] == ["PERSON"]]
    for origin, codes in _ORIGINS.items():
        own = [countries[code] for code in codes.split()]
        first, last = ([n for each in own for n in each[at] if is_held_out(n)] for at in (0, 1))
        filled = []
        for frame in frames:
            name = [chance.choice(first), chance.choice(last)]
            name = " ".join(name) if " " in frame.spans[0].text else chance.choice(name)
            filled.append(
                document((name if label else text, label) for text, label in pieces_of(frame))
            )
        groups[origin] = [shows for _, shows in outcome(filled, hidden(filled)).identifiers]
    return recall("Names from", groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("split", choices=["dev", "test"])
    options = parser.parse_args()
    calibrated, chosen = options.work / "calibrated", sets(options.corpora, options.split)
    docs = [doc for each in chosen for doc in each.docs]
    if options.split == "dev":
        calibrate(options.work / "exported", calibrated, docs)
    use(calibrated)
    parts = by_kind_and_language(chosen) | {
        "dial": dial(chosen, plain_sets(options.corpora, options.split)),
        "reliability": reliability(docs),
    }
    parts["origins"] = by_origin(options.corpora, chosen[1].docs)
    print(*parts.values(), sep="\n\n")
    if options.split == "test":
        publish("pii", calibrated, parts)


if __name__ == "__main__":
    main()
