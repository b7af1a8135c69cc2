"""The real text that ``pii`` learns from, with each corpus's labels turned into its own."""

import json
import random
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from recipes.bundled.pieces import UNKNOWN
from recipes.bundled.reading import read_columns, read_universal, text_of, written
from recipes.en.reconcile import core, reconciled
from recipes.pii.dates import find_dates
from spanwise import Doc, Span, read

Mark = tuple[int, int, str | None]
"""A start, an end and a label. ``None`` says that a stretch is surely no entity."""

NAMES = {"PER": "PERSON", "LOC": "PLACE", "ORG": "ORG", "CORP": "ORG", "GRP": "ORG"}
_ONTONOTES = {"PERSON": "PERSON", "GPE": "PLACE", "LOC": "PLACE", "FAC": "PLACE", "ORG": "ORG"}
_GERMAN_LAW = {"PER": "PERSON", "RR": "PERSON", "AN": "PERSON", "STR": "ADDRESS", "LIT": UNKNOWN}
_GERMAN_LAW |= dict.fromkeys(("LD", "ST", "LDS"), "PLACE") | {"RS": UNKNOWN}
_GERMAN_LAW |= dict.fromkeys(("ORG", "UN", "INN", "GRT"), "ORG")
_CLINICAL = {
    "NOMBRE.*": "PERSON",
    "ID_(?!EMPLEO).*": "ID",
    "CALLE": "ADDRESS",
    "TERRITORIO|PAIS": "PLACE",
    "CORREO.*": "EMAIL",
    "NUMERO.*": "PHONE",
    "HOSPITAL|INSTITUCION|CENTRO.*": "ORG",
}
_SYNTHETIC = {
    "PERSON_NAME": "PERSON",
    "EMAIL_ADDRESS": "EMAIL",
    "SOCIAL_SECURITY_NUMBER": "SSN",
    "PHONE_NUMBER": "PHONE",
    "ORGANIZATION_NAME": "ORG",
    "IP_ADDRESS": "IP",
    "DATE_OF_BIRTH": "BIRTH_DATE",
    "STREET_ADDRESS|POSTAL_CODE|LATITUDE.*": "ADDRESS",
    "USERNAME|SOCIAL_MEDIA.*": "USERNAME",
    "CREDIT_CARD.*": "CARD",
    "IBAN": "IBAN",
    "URL": "URL",
    "API_KEY|PASSWORD|AUTH.*": "SECRET",
    ".*(NUMBER|_ID|IDENTIFIER|PLATE|CODE|ADDRESS)": "ID",
}
_DIALOGUE = {
    "(street_|venue_)?address.*": "ADDRESS",
    "phone_number": "PHONE",
    "directed_by|(recipient_account|artist)_name|person|audiobook_author": "PERSON",
    "(first|last)_name": "PERSON",
    "artist|(event|stylist|dentist|doctor)_name|email_address|restaurant_name": UNKNOWN,
    ".*city.*|.*location|origin|destination|where_to|area|place_name|.*airport|venue": "PLACE",
    "(hotel|business|theater|property)_name": "ORG",
}
_TITLE = re.compile(
    r"(?:(?:Mrs?|Ms|Miss|Dra?|Sir|Lord|Lady|Judge|Justice|Professor|Prof)\.?\s+)+(?=\w)"
)
_STREET = r"(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Drive|Lane|Way|Place|Square)\b"
_FORMS = {
    "EMAIL": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    None: r"https?://t\.co/\w+",
    "USERNAME": r"(?<![\w@])@\w+",
    "PHONE": r"(?<![\d-])(?:1-)?(?:\(\d{3}\) ?|\d{3}[-./ ])\d{3}[-. ]\d{4}\b|\b1[3-9]\d{9}\b",
    "ADDRESS": rf"\b\d{{1,5}},? (?:[A-Z]\w*\.? |\d+[a-z]{{2}} ){{1,3}}{_STREET}"
    r"(?:\.?,? (?:Suite \d+,? )?(?:[A-Z]\w+,? ){1,3}[A-Z][\w.]+ \d{5})?",
    UNKNOWN: r"(?:https?://|www\.)\S+|\S+@\S+|\(?\b\d{2,4}\)?[- ]\d{3,4}[-"
    r" ]?\d{3,4}\b|\b[2-9]\d\d-\d{4}\b"
    r"|(?:[A-Z]\w+,? ){1,3}[A-Z]{2} +\d{5}\b|P\.? ?O\.? Box \d+|\d{7,}|(?<=\bx)\d{4,5}",
}
"""What corpora of names leave unmarked. An earlier one prevails, and all over a corpus's."""
_LONGEST = 700


def marked(text: str, marks: Iterable[Mark], *, forms: bool = True) -> Doc:
    """A document of the marks, less those that overlap an earlier one, and of the text's dates."""
    found = [
        (*m.span(), label)
        for label, form in _FORMS.items()
        if forms
        for m in re.finditer(form, text)
    ]
    taken, spans = bytearray(len(text)), []
    for start, end, label in (*found, *marks, *find_dates(text)):
        if label == "PERSON" and (title := _TITLE.match(text, start, end)):
            start = title.end()
        if start < end and not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            spans += [Span(start, end, label, text[start:end])] * (label is not None)
    return Doc(text, sorted(spans, key=lambda span: span.start))


def renamed(docs: Iterable[Doc], labels: Mapping[str, str]) -> list[Doc]:
    return [
        marked(
            doc.text, [(s.start, s.end, labels[s.label]) for s in doc.spans if s.label in labels]
        )
        for doc in docs
    ]


def by_pattern(spans: Iterable[list], labels: Mapping[str, str]) -> list[Mark]:
    pairs = (
        (span, label)
        for span in spans
        for key, label in labels.items()
        if re.fullmatch(key, span[2])
    )
    return [(span[0], span[1], label) for span, label in pairs]


def _records(path: Path) -> list[dict]:
    return [json.loads(line) for line in text_of(path).split("\n") if line]


def passages(doc: Doc) -> Iterator[Doc]:
    """A long document in parts that end with a line or a sentence, outside any span."""
    start = 0
    for cut in (*(m.end() for m in re.finditer(r"\n+|(?<=[a-z]{3}\.) ", doc.text)), len(doc.text)):
        is_free = not any(span.start < cut < span.end for span in doc.spans)
        if (cut - start > _LONGEST / 2 and is_free) or start < cut == len(doc.text):
            own = [span for span in doc.spans if start <= span.start < cut]
            yield Doc(
                doc.text[start:cut],
                [Span(s.start - start, s.end - start, s.label, s.text) for s in own],
            )
            start = cut


def split_of(docs: list[Doc], split: str) -> list[Doc]:
    """Of eight documents, five are for training, one for development and two for testing."""
    places = {"train": range(5), "dev": (5,), "test": (6, 7)}[split]
    return [doc for at, doc in enumerate(docs) if at % 8 in places]


def judgments(corpora: Path, split: str) -> list[Doc]:
    labels = {"PERSON": "PERSON", "CODE": "ID", "LOC": "PLACE", "ORG": "ORG"}
    records = _records(corpora / "tab/dev.jsonl")
    for record in records:  # a phrase such as "his brother" is no name
        text = record["text"]
        record["spans"] = [
            span for span in record["spans"] if not text[span[0] : span[1]].islower()
        ]
    return split_of(
        [marked(r["text"], by_pattern(r["spans"], labels), forms=False) for r in records], split
    )


def clinical_cases(corpora: Path, split: str) -> list[Doc]:
    """The makers' training part and a quarter of their dev part are learnt."""
    records = _records(corpora / "meddocan/dev.jsonl")
    records = {"dev": records[1::4], "test": records[::2], "train": records[3::4]}[split]
    if split == "train":
        records += _records(corpora / "meddocan/train.jsonl.xz")
    docs = []
    for record in records:
        text, marks = record["text"], list[Mark]()
        for start, end, label in sorted(by_pattern(record["spans"], _CLINICAL)):
            follows = (
                marks
                and marks[-1][2] == "ADDRESS"
                and re.fullmatch(r"[ ,.(-]*", text[marks[-1][1] : start])
            )
            is_field = re.search(r"(?:Provincia|CP):[^\n]*$", text[max(start - 50, 0) : start])
            if label == "PLACE" and follows:
                start, label = marks.pop()[0], "ADDRESS"
            elif label == "PLACE" and (is_field or re.search(r"\d{4}", text[start:end])):
                label = "ADDRESS"
            if label != "ID" or re.search(r"\d", text[start:end]):
                marks.append((start, end, label))
        docs.append(marked(text, marks, forms=False))
    return docs


def bookings(corpora: Path, split: str) -> list[Doc]:
    docs = []
    for turn in json.loads(text_of(corpora / f"restaurant8k/restaurant8k_{split}.json.xz")):
        text, marks = turn["userInput"].get("text", ""), list[Mark]()
        slots = [
            (s["valueSpan"].get("startIndex", 0), s["valueSpan"]["endIndex"], s["slot"])
            for s in turn.get("labels", [])
        ]
        for start, end, label in sorted(by_pattern(slots, _DIALOGUE)):
            marks.append(
                (marks.pop()[0] if marks and marks[-1][1] + 1 == start else start, end, label)
            )
        docs.append(marked(text, marks))
    return docs


def taught_english(labelled: Path) -> Iterator[tuple[str, Doc]]:
    """The texts that the teacher of ``en`` has labelled, each with the name of its corpus."""
    for doc in read(labelled):
        spans = (span for span in reconciled(doc).spans if span.label in _ONTONOTES)
        yield doc.meta["corpus"], marked(doc.text, [(*core(s), _ONTONOTES[s.label]) for s in spans])


def translated_news(
    corpora: Path, english: Mapping[str, Doc], split: str
) -> Iterator[tuple[str, Doc]]:
    """NTREX's translations, with the names that they share with the English sentence.

    Where a name is not found, any other capitalised word may be its translation, and is unknown.
    """
    source = text_of(corpora / "ntrex/newstest2019-src.eng.txt").splitlines()
    for language, code in {
        "de": "deu",
        "es": "spa",
        "fr": "fra",
        "it": "ita",
        "nl": "nld",
        "pt": "por",
    }.items():
        lines = text_of(corpora / f"ntrex/newstest2019-ref.{code}.txt").splitlines()
        for at, (original, text) in enumerate(zip(source, lines, strict=True)):
            if original in english and news_split(at) == split:
                names = [
                    span for span in english[original].spans if span.label in _ONTONOTES.values()
                ]
                found = {
                    s.text: list(re.finditer(rf"\b{re.escape(s.text)}\b", text)) for s in names
                }
                marks = [
                    (*match.span(), span.label) for span in names for match in found[span.text]
                ]
                if not all(found.values()):
                    marks += [(*m.span(), UNKNOWN) for m in re.finditer(r"\b[A-ZÀ-Þ][\w-]+", text)]
                yield language, marked(text, marks)


def news_split(line: int) -> str:
    """Runs of 100 lines stay together, as an article's sentences share their names."""
    return {3: "dev", 7: "test", 8: "test"}.get(line // 100 % 10, "train")


def _with_capitals(doc: Doc, chance: random.Random) -> Doc:
    """Lower-case text with capitals on its marked names, most of the time."""
    if chance.random() < 0.15:
        return doc
    letters = list(doc.text)
    for span in doc.spans:
        for word in re.finditer(
            r"\b(?!(?:de|del|van|der|den|von|la|y|en|het|of|the)\b)\w", span.text
        ):
            letters[span.start + word.start()] = word[0].upper()[0]
    return Doc(letters[0].upper()[0] + "".join(letters[1:]), doc.spans)


def european(corpora: Path, chance: random.Random) -> Iterator[tuple[str, str, list[Doc]]]:
    """The name, the language and the documents of each corpus of names in another language."""
    doubtful = NAMES | dict.fromkeys(("PERpart", "PERderiv"), UNKNOWN)
    rows = read_columns(corpora / "germeval2014/germ.train.iob2", 0, 1)
    yield "germeval", "de", renamed(map(written, rows), doubtful)
    rows = read_columns(corpora / "german_ler/ler_dev.conll.xz")
    yield "german_ler", "de", renamed(map(written, rows), _GERMAN_LAW)
    for language in ("es", "nl"):
        rows = read_columns(corpora / f"multiconer1/{language}_train.conll.xz")
        docs = [_with_capitals(written(doc), chance) for doc in rows]
        yield f"multiconer_{language}", language, renamed(docs, NAMES)
    for name in ("pt_bosque", "da_ddt", "sv_talbanken", "hr_set"):
        docs = renamed(read_universal(corpora / f"uner/{name}/{name}-ud-train.iob2.xz"), NAMES)
        yield name, "pt" if name == "pt_bosque" else "en", docs
    text = text_of(corpora / "europeana/enp_FR.bnf.bio.xz")
    yield "europeana", "fr", renamed(_old_newspapers(text), NAMES)


def _old_newspapers(text: str) -> Iterator[Doc]:
    """The sentences with few errors of recognition, of a file that marks no sentence's end."""
    for rows in re.split(r"(?<=[a-zé]{3} O\n\. O\n)(?=[A-Z])", text.replace("\r", "")):
        cells = [row.split() for row in rows.split("\n") if len(row.split()) == 2]
        if 8 < len(cells) < 60 and sum(word.isalpha() for word, _ in cells) > 0.72 * len(cells):
            sentence, marks, before = "", list[Mark](), "O"
            for word, tag in cells:
                sentence += " " * (word not in ".," and sentence[-1:] not in "'")
                is_title = word in ("M.", "M", "MM.", "Mme", "Mlle") or (
                    before == "O" and not word[0].isalpha()
                )
                tag = "O" if is_title else tag
                if tag != "O":
                    marks.append(
                        (
                            marks.pop()[0] if tag == before else len(sentence),
                            len(sentence + word),
                            tag[2:],
                        )
                    )
                sentence, before = sentence + word, tag
            yield Doc(sentence, [Span(a, b, label, sentence[a:b]) for a, b, label in marks])


def special_english(corpora: Path, chance: random.Random) -> Iterator[tuple[str, list[Doc]]]:
    """Dialogue, records, and the technical text whose terms look like names."""
    yield "tab", [part for doc in judgments(corpora, "train") for part in passages(doc)]
    yield "restaurant8k", bookings(corpora, "train")
    for name, path in ("sgd", "sgd/train.jsonl.xz"), ("hwu64", "hwu64/fold1.jsonl.xz"):
        turns = chance.sample(_records(corpora / path), 24_000 if name == "sgd" else 9000)
        docs = [marked(turn["text"], by_pattern(turn["spans"], _DIALOGUE)) for turn in turns]
        yield (
            name,
            [
                doc
                for doc in docs
                if doc.spans or name != "sgd" or not re.search(r"[a-z] [A-Z]\w", doc.text)
            ],
        )
    records = [
        record for path in sorted(corpora.glob("pii_anon/*.json*")) for record in _records(path)
    ]
    docs = [
        marked(r["text"], by_pattern(r["spans"], _SYNTHETIC), forms=False) for r in records[::4]
    ]
    yield "pii_anon", [part for doc in docs for part in passages(doc)]
    rows = read_columns(corpora / "stackoverflow/train.txt.xz", 0, 1)
    yield (
        "stackoverflow",
        renamed(map(written, rows), {"User_Name": UNKNOWN, "Organization": "ORG"}),
    )
    docs = [written(doc) for doc in read_columns(corpora / "biomedical/BC5CDR/train.tsv.xz")]
    docs += [written(doc) for doc in read_columns(next(corpora.glob("ncbi_disease/train*")))]
    yield "biomedical", renamed((_with_capitals(doc, chance) for doc in docs), {})
