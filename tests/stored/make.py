"""Store what this version writes, for every later version to open: python -m tests.stored.make NAME

Run it for a release that changes a format. Further arguments name the kinds of model that changed,
and by default all are made. A folder that exists is never made again.
"""

import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import spanwise
from spanwise.exporting import quantise
from spanwise.training.workspace import Workspace
from tests.data import NESTED, TREES, TRIPS, chinese, save_transformer, with_compounds

TINY = {"hidden_size": 8, "epochs": 30, "learning_rate": 0.02, "head_learning_rate": 0.02}
OWN = TINY | {"encoder_size": 16, "embedding_size": 8}
ENGLISH = ["Get me to Oslo tomorrow", "Will it rain in Lima on Friday?", "the cat saw a bird", ""]
CHINESE = ["我們明天去南京。", "南京有长江大桥", "他們買了128箱iPhone"]
_STEPS_LEFT = 3


def make(folder: Path, work: Path, chosen: list[str]) -> None:
    (data := folder / "data").mkdir(parents=True)
    trips = spanwise.read(TRIPS)[:24]
    spanwise.write(trips, data / "trips.jsonl")
    save_transformer(work / "bert", [doc.text for doc in trips])
    (work / "trees.ptb").write_text(TREES, encoding="utf-8")
    (work / "words.txt").write_text("南京 90 ns\n長江大橋 9 ns\n明天 500 t\n", encoding="utf-8")
    (work / "vectors.txt").write_text("cat 0.1 0.2 0.3\nbird 0.3 0.1 0.2\n", encoding="utf-8")
    features = ["endpoints", "subtraction", "attention", "rnn"]
    kernels = {"encoder": "compact", "lexicon": work / "words.txt", "gate": 0.001}
    lattice = {"encoder": "lattice", "lexicon": work / "vectors.txt", "height": 2}
    layout = {"encoder": "compact", "units": "characters", "layout": True, "span_features": []}
    layout["lexicon"] = work / "vectors.txt"
    bert = TINY | {"encoder": work / "bert", "learning_rate": 0.005}
    kinds = {
        "compact": (trips, OWN | {"encoder": "compact", "span_features": features}),
        "unit-scores": (trips, OWN | {"encoder": "compact", "unit_scores": True}),
        "bio-crf": (trips, OWN | {"encoder": "compact", "head": "bio-crf"}),
        "softmax": (trips, OWN | {"encoder": "lattice", "head": "softmax"}),
        "transformer": (trips, bert | {"preset": "paper"}),
        "tuned": (trips, bert | {"head_learning_rate": 0.1, "dropout": 0.0}),
        "layered": (chinese(entities=True), OWN | kernels),
        "compounds": (with_compounds(), OWN | kernels | {"compounds": True, "dilations": [1, 4]}),
        "nested": (spanwise.read(NESTED)[:24], OWN | {"encoder": "compact", "nested": True}),
        "joint": (work / "trees.ptb", OWN | lattice),
        "layout": (trips, OWN | layout | {"label_correlation": False, "gate": 0.001}),
        "continued": (trips, {"init": folder / "models" / "layout-exported", "epochs": 1}),
    }
    texts = {"layered": CHINESE, "compounds": CHINESE}
    texts["nested"] = [doc.text for doc in kinds["nested"][0][:3]]
    exports = {"transformer": True, "layered": False, "compounds": True, "joint": False}
    exports |= {"tuned": False, "unit-scores": False, "layout": True}
    for name in chosen or kinds:
        docs, settings = kinds[name]
        if "head" in settings or name in ("tuned", "layout"):
            del settings["hidden_size"]
        out = folder / "models" / name
        made = {name: spanwise.train(docs, dev=docs, out=out, precision="float32", **settings)}
        if name in exports:
            small = out.with_name(f"{name}-exported")
            with patch.object(quantise, "_SMALLEST", 256):  # else no layer here is worth int8
                made[small.name] = spanwise.export(out, out=small, int8=exports[name])
        for each, model in made.items():
            _answer(model, texts.get(name, ENGLISH), folder, each)
    _interrupt(folder)
    for logs in list(folder.rglob("logs")):
        shutil.rmtree(logs)


def _answer(model, texts, folder, name):
    docs = [spanwise.Doc(text, meta={"id": at}) for at, text in enumerate(texts)]
    tagged = [*model.pipe(docs, top_k=2), model.tag_tokens(texts[0].split())]
    (folder / "answers").mkdir(exist_ok=True)
    spanwise.write(tagged, folder / "answers" / f"{name}.jsonl")


def _interrupt(folder):
    """Stop a run shortly before its end, and keep what an unbroken run answers."""
    config = folder / "data" / "run.toml"
    config.write_text(
        'encoder = "compact"\nencoder_size = 8\nhidden_size = 8\nepochs = 8\nbatch_size = 6\n'
        "learning_rate = 0.03\nhead_learning_rate = 0.03\ndropout = 0\ncheckpoint_minutes = 0\n"
    )
    data, save = folder / "data" / "trips.jsonl", Workspace.save_checkpoint

    def save_and_stop(self, network, optimizer, state):
        save(self, network, optimizer, state)
        if state["step"] == 8 * 4 - _STEPS_LEFT:
            raise KeyboardInterrupt

    whole = spanwise.train(data, dev=data, config=config, out=folder / "models" / "run")
    _answer(whole, ENGLISH, folder, "run")
    with patch.object(Workspace, "save_checkpoint", save_and_stop), suppress(KeyboardInterrupt):
        spanwise.train(data, dev=data, config=config, out=folder / "run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(__file__).with_name(sys.argv[1]), Path(scratch), sys.argv[2:])
