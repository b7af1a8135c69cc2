"""The tables of the span model's accuracy, beside published figures and on nested spans."""

from bootstrap import intervals
from figures import bounded, counts
from records import Record, Results, Table, settings_of

# The task, its recipe, the part of the report that scores it, and the published figure.
_PUBLISHED = [
    ("CoNLL-2000 chunks", "conll2000/roberta", "entities", "96.95; with label correlation 97.23"),
    ("ATIS slots", "atis/bert", "entities", "96.15; with intents 96.27"),
    ("SNIPS slots", "snips/bert", "entities", "97.10; with intents 97.20"),
    ("SNIPS slots, `tuned`", "snips/bert-tuned", "entities", ""),
    ("SNIPS slots, token softmax", "snips/bert-softmax", "entities", "JointBERT 97.00"),
    ("MTOD English slots", "mtod/bert", "entities", "97.53; with intents 97.55"),
    ("MTOD English slots, `tuned`", "mtod/bert-tuned", "entities", ""),
    ("UD Chinese GSD words", "gsd/bert", "words", "about 98.6 †"),
    ("GSD words with UPOS", "gsd/bert", "tagged_words", "about 96.1 †"),
    ("UNER entities over GSD", "gsd-uner/bert", "entities", ""),
    ("Resume NER", "resume/bert", "entities", "96.87 †"),
]
_LICENSED = [
    ("CoNLL-2003 entities", "conll2003/paper", "93.46"),
    ("OntoNotes 5 English entities", "ontonotes5/paper", "92.09"),
    ("OntoNotes 4 Chinese entities, joint model", "ontonotes4/paper", "76.67"),
    ("CTB5 words with tags", "ctb5/paper", "97.96"),
    ("CTB6 words with tags", "ctb6/paper", "96.63"),
    ("CTB9 words with tags", "ctb9/paper", "93.95"),
    ("CTB6 words", "ctb6/paper-words", "98.13"),
    ("SIGHAN AS words", "sighan-as/paper", "96.94"),
    ("SIGHAN CityU words", "sighan-cityu/paper", "98.21"),
    ("SIGHAN MSR words", "sighan-msr/paper", "98.27"),
    ("SIGHAN PKU words", "sighan-pku/paper", "96.88"),
]


def published(results: Results) -> Table:
    rows = [["Task", "Recipe", "Epochs", "Dev F1", "Test F1", "Intents", "Published"]]
    for task, recipe, part, figure in _PUBLISHED:
        runs = results.runs(recipe)
        intents = "".join(
            f"{100 * run['test']['intent_accuracy']:.1f}"
            for run in runs
            if "intent_accuracy" in run["test"]
        )
        dev = "".join(
            f"{100 * run['dev']['f1']:.2f}" for run in runs if run["test"]["scored"] == part
        )
        epochs = str(settings_of(recipe)["epochs"])
        rows.append([task, f"`{recipe}`", epochs, dev, _f1(runs, part), intents, figure])
    return rows


def nested(results: Results) -> Table:
    """The last column is what the nested model gains over each of the others, on all spans."""
    rows = [["Corpus", "Model", "All spans", "Outermost", "Inner", "The nested model's gain"]]
    for task, corpus in ("GENIA", "genia"), ("GermEval", "germeval"):
        ours = results.runs(recipe := f"{corpus}/nested")
        for name, runs in {
            "nested": ours,
            "flat": results.runs(f"{corpus}/flat"),
            "independent spans": results.runs(recipe, baseline="independent"),
            "spaCy's spancat": results.runs(recipe, baseline="spancat"),
        }.items():
            is_rival = ours and runs and runs is not ours
            gain = bounded(intervals(counts(ours), counts(runs))[0], "+") if is_rival else ""
            scores = (_f1(runs, part) for part in ("entities", "outermost", "inner"))
            rows.append([task, name, *scores, gain])
    return rows


def licensed(results: Results) -> Table:
    rows = [["Task", "Recipe", "Test F1", "The paper"]]
    return rows + [[task, f"`{it}`", _f1(results.runs(it)), paper] for task, it, paper in _LICENSED]


def _f1(runs: list[Record], part: str | None = None) -> str:
    if not runs:
        return "not run"
    report = runs[0]["test"]
    return f"{100 * report[part or report['scored']]['f1']:.2f}"
