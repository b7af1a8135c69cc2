"""Lexicons, word lists, seq folders and settings, as people save them and when damaged."""

import random

import pytest

from spanwise.config import load_config
from spanwise.errors import ConfigError, DataError
from spanwise.formats import read, read_vocabulary
from spanwise.text.concatenation import Splitter
from spanwise.training.data.lexicons import read_lexicon
from tests.formats.samples import HABITS, damaged, save


def lexicon(path, encoding="utf-8"):
    found = read_lexicon(str(path), Splitter("characters", False, False), encoding)
    vectors = None if found.vectors is None else found.vectors.tolist()
    return found.words, found.buckets, found.tags, vectors


def vocabulary(path, encoding="utf-8"):
    return read_vocabulary(path, encoding=encoding)


def seq_folder(path, encoding="utf-8"):
    save(path.parent, "O B-city\nO\n", "seq.out", encoding)
    return read(path.replace(path.with_name("seq.in")), encoding=encoding)


READERS = {
    "word list": (lexicon, "长江 120 ns\n大桥\t7\tn\n\n南京\n"),
    "vectors": (lexicon, "2 3\n长江 0.5 1 -2e-1\n\n大桥 1 2 3\n"),
    "vocabulary": (vocabulary, "长江 120\n\n大桥\n"),
    "seq folder": (seq_folder, "去 南京\n停\n"),
}
SETTINGS = 'epochs = 3\n\ndata_credit = "Zoé"\nspan_features = [\n  "rnn",\n]\n'


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("kind", READERS)
def test_files_as_people_save_them(tmp_path, kind, habit):
    reader, text = READERS[kind]
    assert reader(save(tmp_path, HABITS[habit](text))) == reader(save(tmp_path, text))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
@pytest.mark.parametrize("kind", READERS)
def test_another_encoding_needs_the_option(tmp_path, kind, encoding):
    reader, text = READERS[kind]
    assert reader(save(tmp_path, text, encoding=encoding), encoding) == reader(save(tmp_path, text))
    with pytest.raises(DataError, match=r"line \d: .*--encoding"):
        reader(save(tmp_path, text, encoding=encoding))


@pytest.mark.filterwarnings("ignore::spanwise.errors.DataWarning")
@pytest.mark.parametrize("kind", READERS)
def test_damaged_files_give_a_result_or_a_located_error(tmp_path, kind):
    (reader, text), generator = READERS[kind], random.Random(kind)
    for _ in range(300):
        try:
            outcome = reader(save(tmp_path, damaged(text + "\n" * 9, generator)))
        except DataError as error:
            outcome = error.source
        assert outcome


def test_a_vocabulary_saved_as_csv_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"line 1: .*commas"):
        vocabulary(save(tmp_path, "长江,120\n大桥,7\n"))


@pytest.mark.parametrize("habit", HABITS)
def test_settings_as_people_save_them(tmp_path, habit):
    config = load_config(save(tmp_path, HABITS[habit](SETTINGS)), {})
    assert (config.epochs, config.data_credit, config.span_features) == (3, "Zoé", ["rnn"])


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (SETTINGS, "utf-16", "--encoding.*Save it as UTF-8"),
        ("epochs = " + "[" * 5000, "utf-8", "nested too deeply"),
        ("epochs = " + "1" * 5000, "utf-8", "not valid TOML"),
    ],
    ids=["encoding", "depth", "digits"],
)
def test_unreadable_settings_are_refused(tmp_path, text, encoding, message):
    with pytest.raises(ConfigError, match=rf"run\.toml .*{message}"):
        load_config(save(tmp_path, text, "run.toml", encoding), {})
