import pytest

from spanwise.doc import Doc
from spanwise.formats.options import Notes
from spanwise.labelling.audit import Count, survey
from tests.formats.samples import make


def details(kind, docs, dev=None, **options):
    findings = survey(docs, dev, Notes(), **options).findings
    return [case.detail for finding in findings if finding.kind == kind for case in finding.cases]


def labelled(*labels):
    return [make(f"w{number}", [(0, 2, label)]) for number, label in enumerate(labels)]


def test_counts_and_lengths():
    docs = [make("Ada Kay met Bo", [(0, 7, "PER"), (12, 14, "PER")], intent="meet"), Doc("Hi")]
    audit = survey(docs, None, Notes())
    assert (audit.units, audit.findings, audit.dev) == ("words", [], None)
    assert (audit.data.documents, audit.data.without_spans) == (2, 1)
    assert audit.data.labels == {"PER": Count(2, 1.5, 2)}
    assert (audit.data.intents, audit.data.lengths) == ({"meet": 1}, {1: 1, 2: 1})


def test_chinese_is_measured_in_characters_and_entities_may_cross_its_words():
    doc = make("南京市长", [(0, 3, "LOC")], [(0, 2, "PROPN"), (2, 4, "NOUN")])
    audit = survey([doc], [doc], Notes())
    assert (audit.units, audit.data.lengths) == ("characters", {3: 1})
    assert audit.data.words == {"NOUN": Count(1, 2, 2), "PROPN": Count(1, 2, 2)}
    assert [finding.kind for finding in audit.findings] == ["overlap"]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("PER", "per"),
        ("PER", "ＰＥＲ"),
        ("PERSON", "PER"),
        ("LOC", "location"),
        ("city_name", "CityName"),
        ("artist", "artists"),
        ("organisation", "organization"),
        ("PERSON", "PERSNO"),
    ],
)
def test_names_that_may_be_one(common, rare):
    found = details("names", labelled(rare, common, common))
    assert found == [f"the label {rare!r} (1) resembles {common!r} (2)"]


@pytest.mark.parametrize(
    "names", [("DATE", "RATE"), ("level1", "level2"), ("city", "city_name"), ("+", "-")]
)
def test_names_that_are_meant_to_differ(names):
    assert details("names", labelled(*names)) == []


def test_close_word_tags_are_no_fault():
    assert details("names", [make("a b", words=[(0, 1, "NNP"), (2, 3, "NNPS")])]) == []


def test_one_text_labelled_two_ways():
    first = make("to Oslo", [(3, 7, "LOC")], intent="go")
    others = [
        make("to  Oslo", [(4, 8, "LOC")], intent="go"),
        make("to Oslo", [(3, 7, "ORG")]),
        make("to Oslo", [(3, 7, "LOC")], intent="stay"),
        make("to Oslo"),
    ]
    assert details("conflict", [first, *others]) == [
        "'to Oslo' has 'Oslo' as 'ORG' here, but 'Oslo' as 'LOC'",
        "'to Oslo' has the intent 'stay' here, but 'go'",
        "'to Oslo' has no such span here, but 'Oslo' as 'LOC'",
    ]


def test_faults_of_dev_data():
    docs = [make("to Oslo", [(3, 7, "LOC")])]
    dev = [make("To  oslo", [(4, 8, "LOC")]), make("Norabel", [(0, 4, "PER")])]
    assert details("overlap", docs, dev) == ["'To  oslo' is also there"]
    assert details("unseen", docs, dev) == ["the label 'PER' (1)"]
    assert details("alignment", docs, dev) == ["'Nora'"]
    assert details("alignment", docs, dev, units="characters") == []


def test_data_with_nothing_to_learn():
    assert len(details("unlabelled", [Doc("a"), Doc("")])) == 1
    assert details("unlabelled", [Doc("a", intent="x")]) == []
