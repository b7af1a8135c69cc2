import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict

import pytest
from pyspark.errors import PythonException
from pyspark.sql import SparkSession, functions

import spanwise
from spanwise import ModelError
from spanwise.integrations.spark import redact, tag
from tests.data import chinese


def java_version():
    """That of the Java which Spark would start, or 0."""
    home = os.environ.get("JAVA_HOME")
    if (java := shutil.which("java", path=f"{home}/bin" if home else None)) is None:
        return 0
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    return int(found[1]) if (found := re.search(r'version "(\d+)', said)) else 0


pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(java_version() < 17, reason="the Spark tests need Java 17 or later"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]
TEXTS = [None, "", " ", "😀 南京", *(doc.text for doc in chinese()), None, None, "南京。" * 300] * 3


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
        session = builder.config("spark.sql.execution.arrow.maxRecordsPerBatch", 2).getOrCreate()
        yield session
        session.stop()


def frame(spark, texts):
    """Four tasks for the two workers."""
    cells = functions.array(*(functions.lit(text).cast("string") for text in texts))
    rows = spark.range(0, len(texts), numPartitions=4)
    return rows.withColumn("text", cells[rows.id.cast("int")])


def place(item):
    fields = asdict(item)
    return {key: fields[key] for key in ("start", "end", "label", "text")} | {
        "score": pytest.approx(item.score, abs=1e-4)
    }


def spans(items):
    return [place(s) | {"word": s.is_word, "words": list(map(place, s.words))} for s in items]


def test_two_workers_give_the_spans_of_pipe_and_keep_nulls(spark, segmenter_folder):
    rows = frame(spark, TEXTS).select("text", tag("text", segmenter_folder)).collect()
    assert [row.text for row in rows] == TEXTS
    assert [row.tagged is None for row in rows] == [text is None for text in TEXTS]
    docs = list(spanwise.load(segmenter_folder).pipe(text for text in TEXTS if text is not None))
    found = [row.tagged.asDict(True)["spans"] for row in rows if row.tagged is not None]
    assert found == [spans(doc.spans) for doc in docs]
    assert any(span.words for doc in docs for span in doc.spans)


def test_a_worker_loads_the_model_once(spark, segmenter_folder, tmp_path):
    """Once each worker has the model, its folder can go."""
    folder = shutil.copytree(segmenter_folder, tmp_path / "model")
    tagged = frame(spark, TEXTS).select(tag("text", folder))
    first, again = tagged.collect(), tagged.select("tagged")
    shutil.rmtree(folder)
    assert again.collect() == first


def test_the_options_of_a_call_reach_the_workers(spark, segmenter_folder):
    rules = [spanwise.Entry("明天去", "ORG"), spanwise.Pattern("南.", "X", check=lambda text: True)]
    options = {"dictionary": rules, "top_k": 2, "threshold": 0.1}
    text = chinese()[0].text
    column = tag(functions.lit(text), segmenter_folder, **options)
    found = spark.range(1).select(column).first().tagged.asDict(True)
    doc = spanwise.load(segmenter_folder)(text, **options)
    assert {"ORG", "X"} <= {span.label for span in doc.spans}
    assert found["spans"] == spans(doc.spans)
    assert [other["spans"] for other in found["alternatives"]] == [
        spans(other.spans) for other in doc.alternatives
    ]


def test_a_replaced_model_is_loaded_anew(spark, segmenter_folder, trips_folder, tmp_path):
    folder = shutil.copytree(segmenter_folder, tmp_path / "model")
    texts = frame(spark, ["Get me to Oslo tomorrow"] * 4)
    assert {row.tagged.intent for row in texts.select(tag("text", folder)).collect()} == {None}
    spanwise.export(trips_folder, out=folder, overwrite=True)
    rows = texts.select(tag("text", folder)).collect()
    assert {row.tagged.intent for row in rows} == {"book_trip"}
    assert all(0.5 < row.tagged.intent_score <= 1 for row in rows)


def test_bad_input_is_named(spark, segmenter_folder):
    with pytest.raises(ModelError, match="no model folder at nowhere"):
        tag("text", "nowhere")
    with pytest.raises(PythonException, match="holds int values"):
        spark.range(1).select(tag("id", segmenter_folder)).collect()


def test_a_column_is_redacted_as_the_redactor_does_it(spark):
    texts = ["王小明 is bo@example.com", None, "", "Ask Nora Vale."]
    settings = {"model": "zh", "labels": [], "dictionary": {"Nora Vale": "PERSON"}}
    rows = frame(spark, texts).select(redact("text", **settings)).collect()
    assert [row.redacted for row in rows] == ["王小明 is [EMAIL]", None, "", "Ask [PERSON]."]
    with pytest.raises(spanwise.ConfigError, match="cannot share stand-ins"):
        redact("text", stand_ins="numbered")
