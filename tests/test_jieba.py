"""``spanwise.jieba``, held to jieba's own signatures, types, counts and documented examples."""

import inspect
import io
import logging
import pickle
import random
import types
from concurrent.futures import ThreadPoolExecutor

import jieba as original
import jieba.posseg as original_posseg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
import spanwise.jieba as jieba
from spanwise.cli.jieba import main
from spanwise.jieba import Tokenizer, posseg
from tests.chinese import sentences
from tests.test_bundled import TEXTS

EXPERT = "李小福是创新办主任也是云计算方面的专家"
NAMES = """cut cut_for_search tokenize load_userdict add_word del_word suggest_freq set_dictionary
initialize setLogLevel get_FREQ get_DAG calc get_dict_file enable_parallel disable_parallel"""
PROVINCES = """北京 天津 上海 重庆 河北 山西 辽宁 吉林 黑龙江 江苏 浙江 安徽 福建 江西 山东
河南 湖北 湖南 广东 海南 四川 贵州 云南 陕西 甘肃 青海 内蒙古 广西 西藏 宁夏 新疆
河北省 四川省 广东省 成都市 西安 合肥 石家庄 海口"""


@pytest.fixture(scope="module")
def theirs():
    original.setLogLevel(logging.ERROR)
    tokenizer = original.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


def parameters(function):
    return [(each.name, each.default) for each in inspect.signature(function).parameters.values()]


def flagged(text, tokenizer=jieba.dt):
    return " ".join(map(str, posseg.POSTokenizer(tokenizer).cut(text)))


@pytest.mark.parametrize("name", NAMES.split())
def test_the_arguments_are_jiebas(name):
    assert parameters(getattr(jieba, name)) == parameters(getattr(original, name))


def test_the_tokenizers_have_all_of_jiebas_members():
    for ours, other in (jieba.dt, original.dt), (posseg.dt, original_posseg.dt):
        assert [name for name in dir(other) if name[0] != "_" and not hasattr(ours, name)] == []


def test_the_types_are_jiebas():
    assert parameters(posseg.cut) == parameters(original_posseg.cut)
    for cut in jieba.cut, jieba.cut_for_search, jieba.tokenize, posseg.cut:
        assert isinstance(cut("北京"), types.GeneratorType)
    assert list(jieba.tokenize("我爱北京")) == [("我", 0, 1), ("爱", 1, 2), ("北京", 2, 4)]
    assert jieba.lcut("我爱北京".encode()) == ["我", "爱", "北京"]
    ours, other = posseg.lcut("北京")[0], original_posseg.pair("北京", "ns")
    assert (str(ours), repr(ours), tuple(ours)) == (str(other), repr(other), tuple(other))
    assert {ours} == {posseg.pair("北京", "ns")}


def test_what_is_no_text_is_refused():
    with pytest.raises(spanwise.DataError, match="not UTF-8"):
        jieba.lcut("我爱北京".encode("gbk"))
    with pytest.raises(TypeError, match="not list"):
        jieba.lcut(["北京"])
    with pytest.raises(ValueError, match="Decode"):
        list(jieba.tokenize(b"a"))


def test_a_floor_of_word_f1():
    gold = [{(word.start, word.end) for word in doc.words} for doc in sentences()]
    found = [{(a, b) for _, a, b in jieba.tokenize(doc.text)} for doc in sentences()]
    right = sum(len(a & b) for a, b in zip(gold, found, strict=True))
    assert 2 * right / sum(map(len, gold + found)) >= 0.9


def test_ordinary_words_and_their_flags():
    assert jieba.lcut("我们明天去南京市图书馆") == ["我们", "明天", "去", "南京市", "图书馆"]
    found = flagged("鲁迅在北京写了三本有名的小说。")
    assert found == "鲁迅/nr 在/p 北京/ns 写/v 了/ul 三/m 本/q 有名/a 的/uj 小说/n 。/x"
    assert flagged("他住在浙江省杭州市。").endswith("浙江省/ns 杭州市/ns 。/x")
    assert flagged("我来到北京清华大学").endswith("北京/ns 清华大学/nt")
    assert "人工智能/n" in flagged("人工智能正在改变世界")
    assert [p for p in PROVINCES.split() if f"{p}/ns" not in flagged(f"他去年搬到了{p}。")] == []


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("中华人民共和国民法典", "国民"),
        ("被告人犯非法吸收公众存款罪", "人犯"),
        ("结婚的和尚未结婚的", "和尚"),
        ("一次性交多少钱", "性交"),
    ],
)
def test_a_word_that_crosses_two_others_is_not_given(text, wrong):
    assert wrong not in jieba.lcut(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("5G双卡双待手机", ["5G", "双卡"]),
        ("hello,world.foo_bar", ["hello", ","]),
        ("销量达到3,905,200台", ["3,905,200"]),
        ("第1,2,3章和12,345.67元", ["2", "12,345.67"]),
        ("请发邮件到li.ming@example.com联系我", ["li.ming@example.com"]),
        ("详情见https://www.example.com/news?id=12，谢谢", ["https://www.example.com/news?id=12"]),
        ("好👍🏻🇨🇳cafe\u0301", ["👍🏻", "🇨🇳", "cafe\u0301"]),
    ],
)
def test_letters_numbers_and_addresses(text, words):
    assert set(words) <= set(jieba.lcut(text))


@pytest.mark.parametrize("text", ["", " ", "北京  大学\t\u3000", "北京\r\n\r\n大学\r\n", "a \n b"])
def test_whitespace_comes_in_jiebas_pieces(text, theirs):
    assert jieba.lcut(text) == theirs.lcut(text)


@pytest.fixture(scope="module")
def with_words():
    tokenizer = Tokenizer()
    tokenizer.load_userdict(["南京", "京市 9", "长江 0", "a b 3", "。。"])
    return tokenizer


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    TEXTS | st.text("南京市长江a b。\0\r\n1,.\ud800"),
    st.sampled_from([1, 1, 1, 400]),
    st.booleans(),
)
def test_the_pieces_join_back_into_any_text(with_words, text, copies, has_words):
    tokenizer, text = with_words if has_words else jieba.dt, text * copies
    pieces = tokenizer.lcut(text)
    assert "".join(pieces) == text
    assert all(pieces)
    assert [word for word, _ in posseg.POSTokenizer(tokenizer).cut(text)] == pieces
    searched = list(tokenizer.tokenize(text, "search"))
    assert set(tokenizer.tokenize(text)) <= set(searched)
    assert [text[start:end] for _, start, end in searched] == tokenizer.lcut_for_search(text)
    assert set(pieces) <= set(tokenizer.lcut(text, cut_all=True))


def test_search_mode_adds_the_words_inside():
    found = jieba.lcut_for_search("他在南京市图书馆")
    assert found.index("南京") < found.index("南京市") < found.index("图书") < found.index("图书馆")
    assert "服装" in jieba.lcut_for_search("永和服装饰品有限公司")
    assert {"清华", "大学", "清华大学"} <= set(jieba.lcut_for_search("我来到北京清华大学"))
    found = jieba.lcut_for_search("技能：Python/Java/SQL")
    assert {"Python", "SQL"} <= set(found)
    assert not {"Python/", "/SQL"} & set(found)


def test_full_mode_has_every_listed_word(theirs):
    assert jieba.lcut("我来到北京清华大学", True) == theirs.lcut("我来到北京清华大学", True)
    for doc in [*sentences()][:6]:
        listed = {word for word in theirs.cut(doc.text, True) if len(word) > 1}
        assert listed <= set(jieba.cut(doc.text, cut_all=True))


def test_threads_and_parallel_mode_give_the_same_words():
    texts = [doc.text for doc in sentences()] * 40
    whole = "\n".join(texts)
    expected = jieba.lcut(whole), posseg.lcut(whole), list(map(jieba.lcut, texts))
    jieba.enable_parallel(2)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = jieba.lcut(whole), posseg.lcut(whole), list(pool.map(jieba.lcut, texts))
    finally:
        jieba.disable_parallel()
    assert found == expected


@pytest.mark.parametrize("form", ["path", "text", "bytes", "list"])
def test_the_user_dictionary_of_jiebas_manual(tmp_path, form):
    path, tokenizer = tmp_path / "words.txt", Tokenizer()
    path.write_bytes("\ufeff云计算 5\r\n李小福 2 nr\r\n创新办 3 i\r\n1,2-二氯乙烷 5 n\r\n".encode())
    with path.open(**{"mode": "rb"} if form == "bytes" else {"encoding": "utf-8"}) as file:
        tokenizer.load_userdict(
            {"path": path, "list": [*file] if form == "list" else 0}.get(form, file)
        )
    tokenizer = pickle.loads(pickle.dumps(tokenizer))
    assert {"李小福", "创新办", "云计算"} <= set(tokenizer.lcut(EXPERT))
    assert "创新办/i" in flagged(EXPERT, tokenizer)
    assert "1,2-二氯乙烷/n" in flagged("加入1,2-二氯乙烷后", tokenizer)
    assert "创新办" not in jieba.dt.user_word_tag_tab


def test_a_bad_dictionary_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "words.txt").write_bytes("a\n云计算".encode("gbk"))
    with pytest.raises(spanwise.DataError, match="line 2: This line is not UTF-8"):
        Tokenizer().load_userdict(path)
    with pytest.raises(spanwise.DataError, match="line 1"):
        Tokenizer().load_userdict(["云计算,5,n"])


def test_a_users_word_does_not_break_its_neighbours():
    tagger = posseg.POSTokenizer()
    for word in "华为", "美的", "和服":
        tagger.add_word(word, tag="nz")
    assert {"才华", "完美"} <= set(tagger.tokenizer.lcut("才华为他赢得了完美的结局"))
    assert "和服" not in tagger.tokenizer.lcut("产品和服务")
    assert posseg.pair("美的", "nz") in tagger.lcut("我买了一台美的空调")


def test_a_users_word_is_cut_out_wherever_jieba_cuts_it_out(theirs):
    chance, texts = random.Random(0), [doc.text for doc in sentences()][:12]
    ours, other = Tokenizer(), original.Tokenizer()
    other.FREQ, other.total, other.initialized = dict(theirs.FREQ), theirs.total, True
    places = ((text, chance.randrange(len(text))) for text in texts * 4)
    words = {text[at : at + chance.randint(2, 11)] for text, at in places}
    words = sorted((w for w in words if len(w) > 1 and w.isalpha()), key=lambda w: (len(w), w))
    for word in words:
        count = chance.choice([3, 500, 20_000])
        ours.add_word(word, count)
        other.add_word(word, count)
    cuts = [{each for each in other.tokenize(t, HMM=False) if each[0] in words} for t in texts]
    assert sum(map(len, cuts)) > 10
    assert all(cut <= set(ours.tokenize(text)) for text, cut in zip(texts, cuts, strict=True))


def test_counts_are_jiebas(theirs):
    for word in "清华大学", "清华大", "无此词语":
        assert jieba.get_FREQ(word, -1) == theirs.FREQ.get(word, -1)
    for segment in "台中", "今天天气", "石墨烯", ("中", "将"), ("今天", "天气"):
        assert jieba.suggest_freq(segment) == pytest.approx(theirs.suggest_freq(segment), abs=1)
    graph, routes = jieba.get_DAG(EXPERT), ({}, {})
    assert graph == theirs.get_DAG(EXPERT)
    jieba.calc(EXPERT, graph, routes[0])
    theirs.calc(EXPERT, graph, routes[1])
    assert [routes[0][at][1] for at in graph] == [routes[1][at][1] for at in graph]
    assert "清华大学 922 nt\n".encode() in jieba.get_dict_file().read()


def test_deleting_a_word_and_suggesting_a_count():
    tokenizer = Tokenizer()
    tokenizer.del_word("图书馆")
    assert tokenizer.lcut("去图书馆") == ["去", "图书", "馆"]
    assert "图书馆" not in tokenizer.lcut_for_search("去图书馆")
    tokenizer.suggest_freq(("北", "京"), True)
    assert "北京" not in tokenizer.lcut("我爱北京")
    count = tokenizer.suggest_freq("爱北", True)
    assert (tokenizer.FREQ["爱北"], tokenizer.lcut("我爱北")) == (count, ["我", "爱北"])


@pytest.mark.parametrize(("word", "count"), [("", None), ("\u200b", 3), ("的", 0), ("iPhone", 0)])
def test_words_that_have_no_effect_in_jieba(word, count):
    tokenizer = Tokenizer()
    tokenizer.add_word(word, count)
    assert tokenizer.lcut("我的iPhone坏了") == ["我", "的", "iPhone", "坏", "了"]


def test_a_main_dictionary_has_counts_on_its_own_scale(tmp_path):
    (path := tmp_path / "main.txt").write_text("好人使 5 nz\n的 20\n", "utf-8")
    tokenizer = Tokenizer(path)
    assert "好人使/nz" in flagged("好人使用了它", tokenizer)
    assert (tokenizer.total, tokenizer.FREQ["好人"], tokenizer.FREQ.get("北京")) == (25, 0, None)


def test_a_low_count_does_not_part_a_word_in_traditional_characters():
    tokenizer = Tokenizer()
    tokenizer.load_userdict(["這個 1", "大數據 1"])
    assert {"這個", "大數據"} <= set(tokenizer.lcut("這個是大數據"))
    tokenizer.suggest_freq(("這", "個"), True)
    assert "這個" not in tokenizer.lcut("這個是大數據")


def test_counts_may_be_assigned_as_in_jieba(theirs):
    tokenizer = Tokenizer()
    tokenizer.FREQ, tokenizer.total, tokenizer.initialized = theirs.FREQ, theirs.total, True
    assert all(tokenizer.lcut(doc.text) == jieba.lcut(doc.text) for doc in sentences())


def test_the_command(tmp_path, capsys, monkeypatch):
    (text := tmp_path / "text.txt").write_text("我爱北京\n\n云计算\n", "utf-8")
    (words := tmp_path / "words.txt").write_text("云计算 5 nz\n", "utf-8")
    main([str(text), "-u", str(words), "-d", "-p"])
    assert capsys.readouterr().out == "我_r 爱_v 北京_ns\n\n云计算_nz\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("火车站\n".encode())))
    main(["-a"])
    assert capsys.readouterr().out == "火车 / 火车站 / 车站\n"
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path / "missing.txt")])
    assert "missing.txt" in capsys.readouterr().err
