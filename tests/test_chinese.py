"""The bundled Chinese model, on everyday text."""

import json

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
from spanwise import Dictionary, Entry
from spanwise.storage.folder import BUNDLED
from tests.chinese import sentences

MIXED = regex.compile(
    r"(?r)\p{Han}[\p{P}\p{Emoji_Presentation}]|[\p{P}\p{Emoji_Presentation}]\p{Han}"
)


@pytest.fixture(scope="module")
def zh():
    return spanwise.load("zh")


@pytest.fixture(scope="module")
def ordinary():
    return spanwise.load("zh", grain="ordinary")


def words(model, text, **options):
    return [word.text for word in model(text, **options).words]


def test_a_floor_of_word_f1(zh, ordinary):
    gold = list(sentences())
    assert ordinary.evaluate(gold, raw=True).words.f1 >= 0.9
    assert zh.evaluate(gold, raw=True).words.f1 >= 0.85


def test_ordinary_words_are_whole_fine_words(zh, ordinary):
    assert words(zh, "南京市图书馆") == ["南京", "市", "图书", "馆"]
    assert words(ordinary, "南京市图书馆") == ["南京市", "图书馆"]
    for doc in sentences():
        fine, coarse = ({word.end for word in model(doc.text).words} for model in (zh, ordinary))
        assert coarse <= fine


def test_quotation_marks_are_punctuation(zh):
    doc = zh("他说：“我们明天去中华人民共和国驻美国大使馆。”")
    assert [(span.text, span.label) for span in doc.spans if span.text in "“”"] == [
        ("“", "PUNCT"),
        ("”", "PUNCT"),
    ]
    assert words(zh, "“伟大”的“寿桃”").count("”") == 2


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("这也太好笑了吧😂😂yyds", ["吧", "😂", "yyds"]),
        ("微信和支付宝都可以付款", ["微信", "都"]),
        ("我买了一部华为手机", ["华为"]),
        ("房间里的Wi-Fi很慢", ["Wi-Fi"]),
        ("请发邮件到li.ming@example.com联系我", ["li.ming@example.com"]),
        ("详情见https://www.example.com/news?id=12，谢谢", ["https://www.example.com/news?id=12"]),
    ],
)
def test_brands_emoji_and_addresses(zh, ordinary, text, whole):
    assert set(whole) <= set(words(zh, text)) & set(words(ordinary, text))
    assert "PER" not in [entity.label for entity in zh(text).entities]
    assert ("支付宝" in text) == ("支付宝" in words(ordinary, text))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("伟大寿桃吧人民“”‘’《》，。·-😂👍", max_size=12))
def test_no_word_joins_a_symbol_to_a_chinese_character(zh, ordinary, text):
    assert not any(map(MIXED.search, [*words(zh, text), *words(ordinary, text)]))


def test_a_dictionary_may_still_join_them(zh, ordinary):
    for model in zh, ordinary:
        assert "卡尔·马" in words(model, "卡尔·马克思", dictionary=["卡尔·马"])


@pytest.mark.parametrize(
    ("line", "text"), [("和服 3 n", "产品和服务"), ("中国 1000 ns", "发展中国家")]
)
def test_a_count_does_not_cut_into_likelier_words(zh, ordinary, line, text):
    for model in zh, ordinary:
        assert words(model, text, dictionary=Dictionary.parse(line)) == words(model, text)
        assert line[:2] in words(model, text, dictionary=[line[:2]])


def test_a_count_joins_the_words_that_it_holds(zh):
    entries = [Entry("今天", count=10**6), Entry("今天天气", "topic", is_word=True, count=1)]
    span = zh("今天天气不错", dictionary=entries).words[0]
    assert (span.text, span.label) == ("今天天气", "topic")
    assert 0.5 < span.score < 1


@pytest.mark.parametrize("options", [{"count": 0}, {"count": 3, "weight": 2.0}])
def test_a_count_is_positive_and_stands_alone(options):
    with pytest.raises(spanwise.DataError, match="has the count"):
        Entry("和服", **options)


def test_alternatives_of_ordinary_words_start_with_the_result(ordinary):
    doc = ordinary("南京市长江大桥很长", top_k=3)
    assert [span.text for span in doc.alternatives[0].spans] == [span.text for span in doc.spans]
    assert len(doc.alternatives) == 3
    assert len(ordinary("好", top_k=50).alternatives) == len(ordinary.labels)


@pytest.mark.parametrize(("name", "grain"), [("assistant", "ordinary"), ("zh", "coarse")])
def test_a_grain_that_a_model_lacks_is_refused(name, grain):
    with pytest.raises(spanwise.ConfigError, match="grain"):
        spanwise.load(name, grain=grain)


def test_the_word_list_comes_with_its_licence():
    assert "Copyright (c) 2013 Sun Junyi" in (BUNDLED / "zh/LICENSE-jieba").read_text("utf-8")


def test_redaction_hides_a_word_whatever_its_count(zh):
    dictionary = Dictionary.parse("和服 3 n")
    assert zh.redact("产品和服务", [], dictionary=dictionary) == "产品[N]务"


def test_a_student_of_zh_may_be_narrower(tmp_path):
    texts = [spanwise.Doc("他在中华人民共和国教育部工作，邮箱是li.ming@example.com。")] * 12
    settings = {"max_width": 3, "epochs": 2, "lexicon": "none", "threads": 1}
    student = spanwise.distill("zh", texts, out=tmp_path / "model", **settings)
    assert max(len(word.text) for word in student("中华人民共和国教育部").spans) <= 3
    assert (
        json.loads((tmp_path / "model/spanwise.json").read_bytes())["training"]["history"][-1][
            "loss"
        ]
        > 0
    )
