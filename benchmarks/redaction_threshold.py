"""Choose the threshold at which a model's entities are hidden, on labelled development data.

    python benchmarks/redaction_threshold.py --model zh DEV [DEV ...] [--write]

The model runs alone, without ``pii`` and the checked forms. An entity is exposed if any of its
letters or digits shows, and other text is the letters and digits outside all gold entities. The
threshold with the best mean F2 is chosen, which weighs the entities that are hidden whole twice as
much as the share of hidden text that lies in one. ``--write`` puts it into the model's manifest.
"""

import argparse
import json

import numpy as np

import spanwise
from spanwise.redaction.defaults import defaults_of
from spanwise.redaction.edits import Piece
from spanwise.redaction.finder import Finder, Settings
from spanwise.storage.folder import MANIFEST, find_folder

THRESHOLDS = [0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05]


def measure(finder: Finder, gold: list[spanwise.Doc]) -> tuple[float, float, float]:
    """The share of entities that are exposed, the share of other text that is hidden, and F2."""
    exposed, other, hidden = [], [], 0
    for doc, [found] in zip(gold, finder([[Piece(doc.text)] for doc in gold]), strict=True):
        counts = np.array([character.isalnum() for character in doc.text], bool)
        shown = counts.copy()
        for stretch in found:
            shown[stretch.start : stretch.end] = False
        hidden += (counts & ~shown).sum()
        for span in doc.entities:
            exposed.append(shown[span.start : span.end].any())
            counts[span.start : span.end] = False
        other.append(~shown[counts])
    wrong = np.concatenate(other)
    recall, precision = 1 - np.mean(exposed), 1 - wrong.sum() / max(hidden, 1)
    return 1 - recall, wrong.mean(), 5 * precision * recall / (4 * precision + recall)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", nargs="+")
    parser.add_argument("--model", required=True)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    model, sets = spanwise.load(options.model), [spanwise.read(path) for path in options.dev]
    scores = {}
    print("Threshold, then for each file the entities exposed, the other text hidden, and F2")
    for threshold in THRESHOLDS:
        finder = Finder(model, None, Settings(threshold=threshold, builtin=False, any_script=True))
        points = [measure(finder, gold) for gold in sets]
        print(f"{threshold:<6}", *("{:10.1%} {:6.1%} {:6.1%}".format(*each) for each in points))
        scores[threshold] = np.mean([score for *_, score in points])
    chosen = max(scores, key=scores.get)
    print(f"Chosen: {chosen}")
    if options.write:
        path = find_folder(options.model) / MANIFEST
        manifest = json.loads(path.read_bytes())
        manifest["architecture"]["redaction"] = defaults_of(model).model_dump() | {
            "threshold": chosen
        }
        path.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
