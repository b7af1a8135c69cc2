import json
from itertools import combinations

import baselines
import ladder
import pytest
import run
import tables
from corpora import CORPORA, LICENSED, expand, read_split
from records import HERE, RESULTS, Results

from spanwise import Doc
from spanwise.config import load_config
from spanwise.training.presets import PAPER
from spanwise.training.settings import resolve
from tests.data import pairs


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def save(folder, files, encoding="utf-8"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding=encoding)


def record_of(folder, recipe, *arguments):
    results = folder / "results.jsonl"
    places = ["--corpora", folder, "--work", folder / "work", "--results", results]
    run.main([recipe, *map(str, places), *arguments])
    return json.loads(results.read_text())


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.toml")), ids=name_of)
def test_a_recipe_has_a_corpus_valid_settings_and_credit(path):
    assert path.parent.name in {*CORPORA, "bundled"}
    student = {"encoder": "compact"} if path.parent.name == "bundled" else {}
    assert resolve(load_config(path, student), [Doc("text")], None, PAPER).data_credit


def test_a_recipe_runs_from_data_to_a_table(tmp_path):
    rows = "1\t去\tO\t-\t-\n2\t南京\tB-LOC\t-\t-\n\n" * 40
    save(tmp_path, {CORPORA["uner"][split]: rows for split in ("train", "dev", "test")})
    (tmp_path / "results.jsonl").write_text(
        '{"recipe": "uner/bio-crf", "changes": {}, "seed": 0}\n'
    )
    record = record_of(tmp_path, "uner/bio-crf")
    assert record["test"]["f1"] == 1
    assert {"seed", "commit", "date", "seconds"} <= record.keys()
    results = Results(tmp_path / "results.jsonl")
    page = tables.rebuilt("<!-- table: rungs -->\n| old |\n\nText.\n", results).splitlines()
    assert page[3].startswith("| BIO-CRF | 1 | 100.0 (100.0 to 100.0) |")
    assert page[4].startswith("| Lattice BIO-CRF | 0 | not run |")
    assert page[3 + len(ladder.RUNGS) :] == ["", "Text."]
    assert len(results.missing) == 3 * len(ladder.RUNGS) - 1


@pytest.mark.parametrize("baseline", ["independent", "spancat"])
@pytest.mark.slow
def test_a_baseline_is_recorded_beside_a_nested_recipe(tmp_path, baseline):
    rows = "Die\tO\tO\nBank\tB-ORG\tO\nvon\tI-ORG\tO\nChina\tI-ORG\tB-LOC\n\n"
    sizes = {"train": 96, "dev": 2, "test": 2}
    save(tmp_path, {CORPORA["germeval"][split]: rows * size for split, size in sizes.items()})
    results = tmp_path / "results.jsonl"
    places = ["--corpora", tmp_path, "--work", tmp_path / "work", "--results", results]
    baselines.main(["germeval/nested", baseline, *map(str, places)])
    [record] = Results(results).runs("germeval/nested", baseline=baseline)
    assert record["test"]["inner"]["gold"] == 2
    assert record["test"]["f1"] == record["dev"]["f1"] > 0


def test_the_results_page_shows_the_records_and_lacks_only_licensed_runs():
    page, results = tables.PAGE.read_text("utf-8"), Results(RESULTS)
    assert tables.rebuilt(page, results) == page, "Run python recipes/tables.py"
    assert {line.split("/")[0] for line in results.missing} <= LICENSED.keys()


@pytest.mark.parametrize(
    ("recipe", "cause"), [("ctb5/paper", "no file of the train split"), ("ctb5", "no recipe")]
)
def test_a_missing_corpus_or_recipe_is_named(tmp_path, capsys, recipe, cause):
    with pytest.raises(SystemExit, match="2"):
        record_of(tmp_path, recipe)
    assert cause in capsys.readouterr().err


def conll2003(city):
    return f"-DOCSTART- -X- O O\n\nRain NN I-NP O\nhit VBD I-VP O\n{city} NNP I-NP I-LOC\n\n"


def ontonotes(*sentences):
    """Each sentence is a verb, a place and a date, or else the mark that ends an article."""
    text = "#begin document (nw/a); part 000\n"
    for each in sentences:
        cells = ["VV (TOP(IP* - - - - *", "NR (NP* - - - - (GPE)", "NT *))) - - - - (DATE)"]
        if each[0] == "（":
            cells = ["PU (TOP(FRAG* - - - - *", "VV * - - - - *", "PU *)) - - - - *"]
        rows = enumerate(zip(each.split(), cells, strict=True))
        text += "".join(f"nw/a 0 {at} {word} {cell} -\n" for at, (word, cell) in rows) + "\n"
    return text + "#end document\n"


def treebank(corpus, **numbers):
    tree = "<S ID=1>\n( (IP (NP-SBJ (-NONE- *pro*)) (VP (VV 去) (NP (NR {})))) )\n</S>\n"
    return {f"{corpus}/bracketed/chtb_{n:04}.fid": tree.format(city) for city, n in numbers.items()}


def sighan(name, gap):
    entry = LICENSED[f"sighan-{name}"]
    lines = "".join(f"去{gap}北京{gap}{number}{gap}次\r\n" for number in range(20))
    return {entry["train"]: lines, entry["test"]: f"去{gap}南京\r\n"}


_ENGLISH = "conll-2012/v4/data/{}/data/english/annotations/{}/a/00/a_0001.v4_gold_conll"
_WORDS, _TAGGED = [("去", None), ("南京", None)], [("去", "VV"), ("南京", "NR")]
# For each corpus: files in its form, and the spans of the one sentence that its test split takes.
SAMPLES = {
    "conll2003": (
        {
            f"conll2003/eng.{split}": conll2003(city)
            for split, city in {"train": "Oslo", "testa": "Lima", "testb": "Porto"}.items()
        },
        [("Porto", "LOC")],
    ),
    "ontonotes5": (
        {
            _ENGLISH.format("train", "nw"): ontonotes("Visit Oslo today"),
            _ENGLISH.format("development", "nw"): ontonotes("Visit Lima today"),
            _ENGLISH.format("test", "nw"): ontonotes("Visit Porto today"),
            _ENGLISH.format("test", "pt"): ontonotes("Visit Tyre today"),
        },
        [("Porto", "GPE"), ("today", "DATE")],
    ),
    "ontonotes4": (
        {
            "ontonotes4/bn/cbs_0001.gold_conll": ontonotes("去 北京 今天"),
            "ontonotes4/nw/chtb_0001.gold_conll": ontonotes("去 上海 今天", "（ 完 ）"),
            "ontonotes4/nw/chtb_0002.gold_conll": ontonotes("去 南京 今天"),
        },
        [("去", "VV"), ("南京", "GPE"), ("南京", "NR"), ("今天", "NT")],
    ),
    "ctb5": (treebank("ctb5", 北京=270, 上海=301, 南京=271, 天津=350), _TAGGED),
    "ctb6": (treebank("ctb6", 北京=81, 上海=80, 南京=1018), _TAGGED),
    "ctb9": (treebank("ctb9", 北京=7012, 上海=7013, 南京=301), _TAGGED),
    "sighan-as": (sighan("as", "\u3000"), _WORDS),
    "sighan-cityu": (sighan("cityu", " "), _WORDS),
    "sighan-msr": (sighan("msr", "  "), _WORDS),
    "sighan-pku": (sighan("pku", "  "), _WORDS),
}


@pytest.mark.filterwarnings("ignore:.*opens one, as in conlleval")  # CoNLL-2003 is in IOB1
@pytest.mark.parametrize(
    "path", sorted(path for name in LICENSED for path in (HERE / name).glob("*.toml")), ids=name_of
)
@pytest.mark.slow
def test_a_licensed_recipe_runs_on_files_of_its_form(tmp_path, transformer, path):
    corpus = path.parent.name
    files, spans = SAMPLES[corpus]
    save(tmp_path, files, "gb2312" if corpus == "ctb5" else "utf-8")
    train, dev, [test] = (read_split(tmp_path, corpus, name) for name in ("train", "dev", "test"))
    assert pairs(test) == spans
    assert bool(test.phrases) == (corpus == "ontonotes4")
    assert (len(train), dev and len(dev)) == ((20, None) if "sighan" in corpus else (1, 1))
    small = 'lexicon="none"' if corpus == "ontonotes4" else f"encoder='{transformer}'"
    report = record_of(tmp_path, name_of(path), "--set", small, "--set", "epochs=1")["test"]
    tagged = "tagged_words" if spans == _TAGGED and path.stem == "paper" else "words"
    assert report["scored"] == (tagged if spans in (_WORDS, _TAGGED) else "entities")
    assert report["gold"] == (1 if corpus == "ontonotes4" else len(spans))


@pytest.mark.parametrize("corpus", ["ctb5", "ctb6", "ctb9"])
def test_a_treebanks_splits_share_no_file(corpus):
    splits = map(expand, LICENSED[corpus]["numbers"].values())
    assert [a & b for a, b in combinations(splits, 2)] == [set()] * 3
