"""The sets that redaction is scored on, none of which is learnt, and the measures."""

import json
import random
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recipes.bundled.pieces import UNKNOWN
from recipes.bundled.reading import read_columns, read_universal, text_of, written
from recipes.pii import sources
from spanwise import Doc, Span, read

Hidden = Sequence[tuple[int, int]]
"""The stretches of a text that a redaction hides."""

ON_REQUEST = ("PLACE", "ORG", "DATE")
_SHORT_RECORDS = {
    "FIRSTNAME|SURNAME": "PERSON",
    "BUILDINGNUM|STREET|ZIP": "ADDRESS",
    "CITY|STATE|COUNTRY|URL|COMPANYNAME": UNKNOWN,
    "DATEOFBIRTH": "BIRTH_DATE",
    "PASSPORTID|NATIONALID|LICENSEPLATENUM|DRIVERLICENSENUM|TAXNUM|IDCARDNUM": "ID",
    "PASSWORD|SECURITYTOKEN": "SECRET",
    "PHONENUMBER": "PHONE",
    "CREDITCARDNUMBER": "CARD",
} | {name: name for name in ("EMAIL", "IBAN", "USERNAME", "SSN")}
_LOGIN = re.compile(r"(?:[Ii]nvalid user | user=|password for (?!invalid)|for user )(\S+)")
_ROLES = ("root", "admin")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+){2,}")
WIKIPEDIA_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")


class Set(NamedTuple):
    """``relatives`` says what ``pii`` has learnt that is like the set."""

    name: str
    language: str
    relatives: str
    docs: list[Doc]


def _of_names(docs: Iterable[Doc], labels: Mapping[str, str]) -> list[Doc]:
    """A corpus of names alone. What rules find of other personal data counts neither way."""
    found = sources.renamed(docs, labels)
    for span in (span for doc in found for span in doc.spans):
        span.label = span.label if span.label in ("PERSON", *ON_REQUEST) else UNKNOWN
    return found


def sets(corpora: Path, split: str) -> list[Set]:
    """Those of a ``split``, dev or test. Where a corpus has one part, its halves are the two."""

    def half(docs: list[Doc], most: int) -> list[Doc]:
        own = docs[len(docs) // 2 :] if split == "test" else docs[: len(docs) // 2]
        return random.Random(0).sample(own, min(most, len(own)))

    mail = _of_names(read_universal(corpora / f"uner_en_ewt/en_ewt-ud-{split}.iob2"), sources.NAMES)
    people = {"NAME": "PERSON"}
    resumes = _of_names(read(corpora / f"resume_ner/{split}.char.bmes"), people)
    same = "the corpus's other documents"
    found = [
        Set("Judgments (TAB)", "en", same, sources.judgments(corpora, split)),
        Set("Web text and mail (UNER EWT)", "en", same, mail),
        Set("Bookings (Restaurants-8k)", "en", same, half(sources.bookings(corpora, "test"), 1500)),
        Set("Short records (Kiji)", "en", "Faker's values", half(_short_records(corpora), 400)),
        Set("Server logs (OpenSSH)", "en", "model-written logs", half(_logs(corpora), 300)),
        Set("Clinical cases (MEDDOCAN)", "es", same, sources.clinical_cases(corpora, split)[:60]),
        Set("Résumés (Resume NER)", "zh", "model-written résumés", resumes),
    ]
    for language in WIKIPEDIA_LANGUAGES:
        rows = half(read_columns(corpora / f"wikineural/{language}_val.conllu.xz", 1), 300)
        docs = _of_names(map(written, rows), sources.NAMES)
        found.append(Set("Wikipedia (WikiNEuRal)", language, "other Wikipedia text", docs))
    return found


def plain_sets(corpora: Path, split: str) -> list[Set]:
    """Texts on subjects that hardly ever involve a person, from corpora that were not learnt."""
    requests = text_of(corpora / f"atis/{'valid' if split == 'dev' else split}/seq.in").splitlines()
    papers = [written(doc).text for doc in read_columns(corpora / f"fabner/{split}.txt")]
    protocols = map(json.loads, text_of(corpora / "wlp/all.jsonl.xz").splitlines())
    steps = [
        line for each in protocols if split in each["id"] for line in each["text"].splitlines()
    ]
    named = {
        "Flight requests (ATIS)": requests,
        "Papers (FabNER)": papers,
        "Protocols (WLP)": steps,
    }
    return [
        Set(name, "en", "", list(map(Doc, random.Random(0).sample(texts, 400))))
        for name, texts in named.items()
    ]


def _short_records(corpora: Path) -> list[Doc]:
    docs = []
    for record in map(json.loads, text_of(corpora / "kiji/samples.jsonl").splitlines()):
        spans = [(each["start"], each["end"], each["label"]) for each in record["entities"]]
        docs.append(
            sources.marked(record["text"], sources.by_pattern(spans, _SHORT_RECORDS), forms=False)
        )
    return docs


def _logs(corpora: Path) -> list[Doc]:
    """The log has no labels, so patterns mark its user names. Hosts and roles count neither way."""
    docs = []
    for line in text_of(corpora / "loghub/OpenSSH_2k.log").splitlines():
        marks = [
            (*m.span(1), UNKNOWN if m[1] in _ROLES else "USERNAME") for m in _LOGIN.finditer(line)
        ]
        marks += [(*match.span(), UNKNOWN) for match in _HOST.finditer(line)]
        docs.append(sources.marked(line, marks, forms=False))
    return docs


class Outcome(NamedTuple):
    """Each identifier and whether it shows, and the percentages of other text that was hidden."""

    identifiers: list[tuple[Span, bool]]
    other_text: float
    plain_texts: float | None

    def exposed(self, wanted: Callable[[Span], object] = bool) -> float:
        return 100 * np.mean([shows for span, shows in self.identifiers if wanted(span)])


def outcome(docs: Iterable[Doc], redactions: Iterable[Hidden]) -> Outcome:
    """An identifier shows if any of its letters or digits does. Unknown stretches do not count."""
    identifiers, other, plain = [], [], []
    for doc, stretches in zip(docs, redactions, strict=True):
        is_hidden, is_other = (
            np.zeros(len(doc.text), bool),
            np.array([c.isalnum() for c in doc.text], bool),
        )
        for start, end in stretches:
            is_hidden[start:end] = True
        shows, marked = is_other & ~is_hidden, [s for s in doc.spans if s.label not in ON_REQUEST]
        for span in marked:
            is_other[span.start : span.end] = False
            if span.label != UNKNOWN:
                identifiers.append((span, shows[span.start : span.end].any()))
        other.append(is_hidden[is_other])
        plain += [bool(stretches)] * (not marked)
    changed = 100 * np.mean(plain) if len(plain) >= 50 else None
    return Outcome(identifiers, 100 * np.concatenate(other).mean(), changed)
