"""Read text with a tag after each word, as in People's Daily and MSRA: ``word/tag word/tag``."""

import re
from collections.abc import Sequence
from dataclasses import replace

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line, filled
from spanwise.formats.options import ReadOptions, quote
from spanwise.formats.spacing import is_unspaced
from spanwise.formats.tokens import tags
from spanwise.formats.tokens.sentences import Segment, Sentence, assemble

# People's Daily numbers its lines, and may give a character's reading as in 地{de5}.
_LINE_ID = re.compile(r"\d{8}-\d{2}-\d{3}-\d{3}(/m)?")
_READING = re.compile(r"(?<=.)\{[a-z]+[0-9]\}")
_OPENER = re.compile(r"\[[^/\]]+/")
_CLOSER = re.compile(r"\]/?([A-Za-z]\w{0,20})$")
_TAG = re.compile(r"[A-Za-z][!-.0-~]{0,40}|[!-.:-@`]{1,5}|-[A-Z]+-")


def is_piped(text: str) -> bool:
    """Whether a line is in spaCy's IOB form: ``word|tag`` or ``word|POS|tag``."""
    return all("|" in item and tags.is_tag(item.rpartition("|")[2]) for item in text.split())


def looks_like(text: str) -> bool:
    items = [item.rpartition("/") for item in text.split()]
    tagged = sum(bool(word and _TAG.fullmatch(tag)) for word, _, tag in items)
    return "://" not in items[0][0] and 4 * tagged > 3 * len(items)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    """The tags are parts of speech, unless ``O`` or ``o`` among them shows that they are labels."""
    sentences = [sentence for sentence in map(_sentence, filled(lines)) if sentence.tokens]
    distinct = {tag for sentence in sentences for tag, _ in sentence.tags}
    if all(map(tags.is_tag, distinct)):
        return tags.documents(sentences, reading.notes)
    are_words = distinct.isdisjoint("Oo")
    # Without spaces, an item is a whole entity or all the text between two, and no token.
    are_stretches = not are_words and is_unspaced("".join(each.tokens) for each in sentences)
    for sentence in sentences:
        labels = ["O" if tag == "o" else tag for tag, _ in sentence.tags]
        segments = tags.decode_plain(labels, are_words=are_words or are_stretches)
        sentence.segments += [segment._replace(is_word=are_words) for segment in segments]
    docs = assemble(sentences, reading.notes)
    for doc in docs if are_stretches else []:
        doc.tokens = None
        doc.spans = [replace(span, token_start=None, token_end=None) for span in doc.spans]
    return docs


def _sentence(line: Line) -> Sentence:
    """Square brackets around several words, with a label after them, mark an entity."""
    items = line.text.split()
    if is_piped(line.text):
        parts = [item.rsplit("|", 1 + (item.count("|", 1) > 1)) for item in items]
        piped = [(part[-1], line.source) for part in parts]
        return Sentence(line.source, [part[0] or "|" for part in parts], tags=piped)
    sentence, opened = Sentence(line.source), []
    tagged: list[tuple[str, Source]] = []
    for item in items[bool(_LINE_ID.fullmatch(items[0])) :]:
        while _OPENER.match(item):
            opened.append(len(sentence.segments))
            sentence.segments.append(Segment(len(tagged), 0, None))
            item = item[1:]
        labels: list[str] = []
        while (closer := _CLOSER.search(item)) and "/" in item[1 : closer.start()]:
            if len(labels) == len(opened):
                raise DataError(f"{quote(item)} closes no [; remove the ], or add a [", line.source)
            item, labels = item[: closer.start()], [closer[1], *labels]
        for label in labels:
            at = opened.pop()
            sentence.segments[at] = Segment(sentence.segments[at].start, len(tagged) + 1, label)
        word, _, tag = item.rpartition("/")
        if not (word and _TAG.fullmatch(tag)) or "]" in tag:
            message = f"{quote(item)} is not word/tag; write as in Oslo/ns, or [a/n b/n]nt"
            raise DataError(message, line.source)
        sentence.tokens.append(_READING.sub("", word))
        tagged.append((tag, line.source))
    if opened:
        raise DataError("a [ never closes; end the entity as in [a/n b/n]nt", line.source)
    sentence.tags = tagged
    return sentence
