"""``spanwise.jieba.analyse``, with jieba's own arithmetic over the same words as the oracle."""

import jieba.analyse as original
import pytest

import spanwise
import spanwise.jieba as jieba
from spanwise.jieba import analyse, posseg
from tests.chinese import sentences

NEWS = (
    "清华大学今天发布了人工智能研究报告。报告认为，人工智能正在改变制造业，"
    "我们应该加强人工智能人才的培养，因为人才是制造业升级的基础……"
)


def test_the_keywords_of_a_news_item():
    assert analyse.extract_tags(NEWS, 1) == ["人工智能"]
    assert not {"我们", "因为", "……"} & set(analyse.extract_tags(NEWS, None))
    assert analyse.extract_tags(NEWS, allowPOS=["nt"], withFlag=True) == [
        posseg.pair("清华大学", "nt")
    ]
    assert "人工智能" in analyse.textrank(NEWS, 3)
    assert analyse.extract_tags("") == analyse.textrank("") == []


def test_traditional_words_have_the_weights_of_simplified_ones():
    texts = "我们讨论经济问题", "我們討論經濟問題"
    weights = ([w for _, w in analyse.extract_tags(text, withWeight=True)] for text in texts)
    assert next(weights) == next(weights)


@pytest.mark.parametrize("options", [{}, {"allowPOS": ("n", "v"), "withFlag": True}])
@pytest.mark.parametrize("method", ["TFIDF", "TextRank"])
def test_the_weights_are_jiebas(tmp_path, method, options):
    (idf := tmp_path / "idf.txt").write_text("报告 3.5\n人才 9\n酒店 1\n问题 2\n", "utf-8")
    (stop := tmp_path / "stop.txt").write_text("制造业\n", "utf-8")
    arguments = [str(idf)] * (method == "TFIDF")
    ours, theirs = (getattr(module, method)(*arguments) for module in (analyse, original))
    ours.set_stop_words(stop)
    theirs.tokenizer, theirs.postokenizer = ours.tokenizer, ours.postokenizer
    theirs.stop_words = ours.stop_words
    text = NEWS.rstrip("…") + "".join(doc.text for doc in [*sentences()][:6])
    found, expected = (dict(x.extract_tags(text, None, True, **options)) for x in (ours, theirs))
    assert found == pytest.approx(expected)
    assert len(found) > 10
    assert "制造业" not in map(str, found)


@pytest.mark.parametrize(("content", "cause"), [("报告 3\n人才,9\n", "line 2"), ("\n", "empty")])
def test_a_bad_idf_file_is_refused(tmp_path, content, cause):
    (path := tmp_path / "idf.txt").write_text(content, "utf-8")
    with pytest.raises(spanwise.DataError, match=cause):
        analyse.TFIDF(path)


@pytest.mark.filterwarnings("ignore")  # Whoosh's own source is old
def test_whoosh_finds_and_highlights_a_word():
    from whoosh.fields import TEXT, Schema
    from whoosh.filedb.filestore import RamStorage
    from whoosh.qparser import QueryParser

    schema = Schema(body=TEXT(stored=True, analyzer=jieba.analyse.ChineseAnalyzer()))
    index = RamStorage().create_index(schema)
    with index.writer() as writer:
        writer.add_document(body="他在南京市图书馆借了 Python Books")
        writer.add_document(body=NEWS)
    with index.searcher() as searcher:
        for query, marked in ("图书", "图书"), ("book", "Books"), ("人工智能人才", "人才"):
            (hit,) = searcher.search(QueryParser("body", schema).parse(query))
            assert f"{marked}</b>" in hit.highlights("body")
