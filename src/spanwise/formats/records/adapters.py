"""Turn what is not a plain JSON record into one: PubTator, standoff XML, DocBin and manifests."""

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from spanwise.errors import DataError, Source
from spanwise.extras import require
from spanwise.formats.lines import Line, filled, opened
from spanwise.formats.options import Notes, quote
from spanwise.formats.records.fields import Record

DOCBIN = ".spacy"
UNANNOTATED = {"annotation": None}
"""What Dataturks writes for a text that was skipped, and so the mark of such a record."""

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"(\S+)\t([0-9]{1,12})\t([0-9]{1,12})\t([^\t]*)\t([^\t]+)(?:\t.*)?")
_RELATION = re.compile(r"\S+\t[^\W\d][^\t]*\t[^\t]+\t.+")
_FRAGMENT = re.compile(r"([0-9]{1,12})~([0-9]{1,12})")
_RELATIONS = "relations are left out, as a document has no place for them"


def is_pubtator(lines: Sequence[Line]) -> bool:
    first = _PASSAGE.match(next(text for text, _ in lines if text.strip()))
    return first is not None and first[2] == "t"


def pubtator(lines: Sequence[Line], notes: Notes) -> list[tuple[Record, Source]]:
    """Offsets count through the title, one space and the abstract."""
    found: list[tuple[Record, Source]] = []
    titles: dict[int, str] = {}
    for text, source in filled(lines):
        passage, mention = _PASSAGE.match(text), _MENTION.fullmatch(text.strip())
        if passage and passage[2] == "t":
            found.append(({"text": passage[3], "spans": [], "id": passage[1]}, source))
            continue
        record = found[-1][0]
        if (row := passage or mention) and row[1] != record["id"]:
            message = f"the row is of article {quote(row[1])}, and follows another's title"
            raise DataError(f"{message}; put it after its own", source)
        if passage:
            titles[id(record)] = record["text"]
            record["text"] += " " + passage[3]
        elif mention:
            record["spans"].append([int(mention[2]), int(mention[3]), mention[5], mention[4]])
        elif _RELATION.fullmatch(text.strip()):
            notes.add(_RELATIONS, source)
        else:
            remedy = "give the id, start, end, text and type, between tabs"
            raise DataError(f"{quote(text)} is not a row of PubTator; {remedy}", source)
    for record, _ in found:
        # Spaces after a title were counted, unless an editor has added them since.
        title: str = titles.get(id(record)) or record["text"]
        trimmed = title.rstrip() + record["text"][len(title) :]
        fits = all(trimmed[start:end] == mention for start, end, _, mention in record["spans"])
        record["text"] = (trimmed if fits else record["text"]).rstrip()
    return found


def is_standoff_xml(lines: Sequence[Line]) -> bool:
    is_xml = next(text for text, _ in lines if text.strip()).lstrip().startswith("<")
    return is_xml and all(any(tag in text for text, _ in lines) for tag in ("<TEXT>", "<TAGS"))


def standoff_xml(lines: Sequence[Line], notes: Notes) -> list[tuple[Record, Source]]:
    """A ``TEXT`` and its ``TAGS``, as in the i2b2 corpora and the MAE editor."""
    first = next(at for at, line in enumerate(lines) if line.text.strip())
    try:
        root = ElementTree.fromstring("\n".join(text for text, _ in lines[first:]).lstrip())
    except ElementTree.ParseError as error:
        place = lines[min(first + error.position[0], len(lines)) - 1].source
        cause = str(error).partition(":")[0]
        raise DataError(f"this is not XML ({cause}); mend it", place) from None
    source, found = Source(lines[0].source.path), []
    for holder in (each for each in root.iter() if each.find("TEXT") is not None):
        spans = [span for tag in holder.iterfind("TAGS/*") for span in _marks(tag, source, notes)]
        found.append(({"text": holder.findtext("TEXT"), "spans": spans}, source))
    return found


def _marks(tag: ElementTree.Element, source: Source, notes: Notes) -> Iterator[Record]:
    label = tag.get("TYPE") or tag.get("type") or tag.tag
    places = _FRAGMENT.findall(tag.get("spans") or f"{tag.get('start')}~{tag.get('end')}")
    if not places:
        notes.add("a tag without offsets, such as a link, is left out", source, tag.tag)
    if len(places) > 1:
        notes.add("a discontinuous span becomes one span for each fragment", source, label)
    for start, end in places:
        stated = tag.get("text") if len(places) == 1 else None
        yield {"start": int(start), "end": int(end), "label": label, "text": stated or None}


def docbin(path: str, notes: Notes) -> Iterator[Record]:
    """The entities and span groups of spaCy's documents, and a sole category as the intent."""
    require("spacy", f"Reading {DOCBIN} files", "spacy")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with opened(path) as stream:
        stored = stream.read()
    try:
        docs = list(DocBin().from_bytes(stored).get_docs(Vocab()))
    except Exception:  # spaCy, zlib and msgpack share no narrower base
        raise DataError("this is not a whole DocBin; save it again", Source(path)) from None
    for doc in docs:
        spans = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
        marks = dict.fromkeys((s.start_char, s.end_char, s.label_, s.text) for s in spans)
        tokens = [{"start": token.idx, "end": token.idx + len(token)} for token in doc]
        record: Record = {"text": doc.text, "tokens": tokens, "spans": list(map(list, marks))}
        if len(chosen := [name for name, score in doc.cats.items() if score > 0.5]) == 1:
            record["intent"] = chosen[0]
        elif chosen:
            record["cats"] = doc.cats
        if not (doc.has_annotation("ENT_IOB") or doc.spans or doc.cats):
            record |= UNANNOTATED
        elif doc.ents and not doc.has_annotation("ENT_IOB", require_complete=True):
            notes.add("tokens whose entity tag is missing are read as outside", Source(path))
        yield record


def from_manifest(found: list[tuple[Record, Source]], notes: Notes) -> list[tuple[Record, Source]]:
    """SageMaker Ground Truth keeps spans under a job's own name. Other records stay as they are."""
    if not any(_jobs(record) for record, _ in found):
        return found
    records = []
    for record, source in found:
        if "source" not in record:
            raise DataError('the record has no text under "source"; put it there', source)
        jobs = _jobs(record)
        if len(jobs) > 1:
            notes.add("of several labelling jobs the last is read", source, jobs[-1])
        own = {k: v for k, v in record.items() if k.removesuffix("-metadata") not in jobs}
        spans = {"spans": record[jobs[-1]]["annotations"].get("entities")} if jobs else UNANNOTATED
        records.append(({"text": own.pop("source")} | own | spans, source))
    return records


def _jobs(record: Record) -> list[str]:
    held = (key for key, value in record.items() if isinstance(value, dict))
    named = (key for key in held if f"{key}-metadata" in record)
    return [key for key in named if isinstance(record[key].get("annotations"), dict)]
