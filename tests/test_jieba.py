"""``spanwise.jieba``, held to jieba's own signatures, types and documented examples."""

import inspect
import io
import pickle
import types

import jieba as original
import jieba.posseg as original_posseg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
import spanwise.jieba as jieba
from spanwise.jieba import Tokenizer, posseg
from tests.chinese import sentences
from tests.test_bundled import TEXTS

EXPERT = "李小福是创新办主任也是云计算方面的专家"
NAMES = "cut cut_for_search tokenize load_userdict add_word del_word suggest_freq set_dictionary"


def parameters(function):
    return [(each.name, each.default) for each in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", [*NAMES.split(), "initialize", "setLogLevel"])
def test_the_arguments_are_jiebas(name):
    assert parameters(getattr(jieba, name)) == parameters(getattr(original, name))


def test_the_types_are_jiebas():
    assert parameters(posseg.cut) == parameters(original_posseg.cut)
    for cut in jieba.cut, jieba.cut_for_search, jieba.tokenize, posseg.cut:
        assert isinstance(cut("北京"), types.GeneratorType)
    assert list(jieba.tokenize("我爱北京")) == [("我", 0, 1), ("爱", 1, 2), ("北京", 2, 4)]
    assert jieba.lcut("我爱北京".encode()) == ["我", "爱", "北京"]
    ours, theirs = posseg.lcut("北京")[0], original_posseg.pair("北京", "ns")
    assert (str(ours), repr(ours), tuple(ours)) == (str(theirs), repr(theirs), tuple(theirs))
    assert {ours} == {posseg.pair("北京", "ns")}


def test_what_is_no_text_is_refused():
    with pytest.raises(spanwise.DataError, match="not UTF-8"):
        jieba.lcut("我爱北京".encode("gbk"))
    with pytest.raises(TypeError, match="not list"):
        jieba.lcut(["北京"])
    with pytest.raises(ValueError, match="Decode"):
        list(jieba.tokenize(b"a"))


def test_ordinary_words_and_their_flags():
    assert jieba.lcut("我在南京市图书馆看书") == ["我", "在", "南京市", "图书馆", "看书"]
    found = " ".join(map(str, posseg.cut("鲁迅在北京写了三本有名的小说。")))
    assert found == "鲁迅/nr 在/p 北京/ns 写/v 了/ul 三/m 本/q 有名/a 的/uj 小说/n 。/x"


@pytest.mark.parametrize("text", ["", " ", "北京  大学\t\u3000", "北京\r\n\r\n大学\r\n", "a \n b"])
def test_whitespace_comes_in_jiebas_pieces(text):
    assert jieba.lcut(text) == original.lcut(text)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS, st.sampled_from([1, 1, 1, 150]), st.booleans())
def test_the_pieces_join_back_into_any_text(text, copies, has_words):
    tokenizer, text = Tokenizer(), text * copies
    if has_words:
        tokenizer.load_userdict(io.StringIO("南京\n京市 9\n长江 0"))
    pieces = tokenizer.lcut(text)
    assert "".join(pieces) == text
    assert all(pieces)
    assert "".join(word for word, _ in posseg.POSTokenizer(tokenizer).cut(text)) == text
    searched = list(tokenizer.tokenize(text, "search"))
    assert set(tokenizer.tokenize(text)) <= set(searched)
    assert all(word == text[start:end] for word, start, end in searched)


def test_the_short_way_gives_the_models_own_words():
    model = spanwise.load("zh", grain="ordinary")
    for doc in sentences():
        words = [word for word in jieba.lcut(doc.text) if word.strip()]
        assert words == [word.text for word in model(doc.text).words]


def test_search_mode_and_full_mode_add_the_words_inside():
    found = jieba.lcut_for_search("他在南京市图书馆")
    assert found.index("南京") < found.index("南京市") < found.index("图书") < found.index("图书馆")
    assert {"图书", "图书馆"} <= set(jieba.lcut("他在图书馆", cut_all=True))


@pytest.mark.parametrize("form", ["path", "text", "bytes"])
def test_the_user_dictionary_of_jiebas_manual(tmp_path, form):
    path, tokenizer = tmp_path / "words.txt", Tokenizer()
    path.write_bytes("\ufeff云计算 5\r\n李小福 2 nr\r\n创新办 3 i\r\n".encode())
    with path.open(**{"encoding": "utf-8"} if form == "text" else {"mode": "rb"}) as file:
        tokenizer.load_userdict(path if form == "path" else file)
    tokenizer = pickle.loads(pickle.dumps(tokenizer))
    assert {"李小福", "创新办", "云计算"} <= set(tokenizer.lcut(EXPERT))
    assert posseg.pair("创新办", "i") in posseg.POSTokenizer(tokenizer).lcut(EXPERT)
    assert "创新办" not in jieba.dt.user_word_tag_tab


@pytest.mark.parametrize(
    ("word", "count", "text"), [("和服", 3, "产品和服务"), ("中国", 1000, "发展中国家")]
)
def test_a_count_is_evidence_and_no_count_is_an_order(word, count, text):
    tokenizer = Tokenizer()
    tokenizer.add_word(word, count, "n")
    assert tokenizer.lcut(text) == jieba.lcut(text)
    tokenizer.add_word(word)
    assert word in tokenizer.lcut(text)


def test_search_mode_looks_inside_a_users_word():
    tokenizer = Tokenizer()
    tokenizer.load_userdict(io.StringIO("南京市图书馆\n市图 2\n图书 0"))
    found = tokenizer.lcut_for_search("南京市图书馆")
    assert {"南京", "市图", "图书馆"} <= set(found)
    assert ("图书" in found, found[-1]) == (False, "南京市图书馆")


@pytest.mark.parametrize(("word", "count"), [("", None), ("\u200b", 3), ("的", 0), ("iPhone", 0)])
def test_words_that_have_no_effect_in_jieba(word, count):
    tokenizer = Tokenizer()
    tokenizer.add_word(word, count)
    assert tokenizer.lcut("我的iPhone坏了") == ["我", "的", "iPhone", "坏", "了"]


def test_deleting_a_word_and_suggesting_a_count():
    tokenizer = Tokenizer()
    tokenizer.del_word("图书馆")
    assert tokenizer.lcut("去图书馆") == ["去", "图书", "馆"]
    assert tokenizer.suggest_freq(("北", "京"), True) == 0
    assert "北京" not in tokenizer.lcut("我爱北京")
    count = tokenizer.suggest_freq("京烤")
    assert "京烤" not in tokenizer.lcut("吃南京烤鸭")
    tokenizer.add_word("京烤", count)
    assert "京烤" in tokenizer.lcut("吃南京烤鸭")
