"""Find the text, the tokens, the tags and the spans in a record, whatever its keys are called."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from spanwise.formats.annotation.standoff import RawSpan
from spanwise.formats.options import ReadOptions, quote
from spanwise.formats.records import prodigy
from spanwise.formats.records.fields import Fields, Record
from spanwise.formats.records.mentions import Mention
from spanwise.formats.tokens import headings, tags

# Names of keys in lower case without separators, the likeliest first.
_TEXTS = ["text", "content", "sentence", "fulltext", "rawtext", "originaltext", "sourcetext"]
_TEXTS += ["utterance", "document", "context", "data", "input"]
_SPAN_LISTS = re.compile(
    r"(gold|named)?(spans?|ents|entit(y|ies)|(entity)?mentions|annotations?|labels?|ner|slots)"
    r"(list)?"
)
_ANSWERS = ("output", "response", "completion", "result", "extractions")
"""Where a language model's answer is kept, which may be its mentions or anything else."""
_NOT_SPANS = ("tokens", "sents", "sentences", "relations", "meta", "options", "predictions")
_START = re.compile(r"(char)?(start|begin)(offset|idx|index|pos|position|char)?")
_END = re.compile(r"(char)?(end|stop)(offset|idx|index|pos|position|char)?")
_LENGTH = re.compile(r"(char)?len(gth)?")
_PAIRS = ("span", "offset", "offsets", "pos", "position", "charspan")
_LABELS = ["label", "labels", "entitytype", "labeltype", "type", "tag", "category", "entitygroup"]
_LABELS += ["class", "slot", "entity"]
# Not "value", under which Rasa has a normalised form.
_MENTIONS = ("text", "mention", "entitytext", "entityvalue", "surface", "word", "entity", "span")
_LISTED = (*_MENTIONS, "name", "entityname", "value", "phrase")
_SEPARATOR = " <> "
_NOT_ENTITIES = re.compile(r"chunk|(?<![a-z])[ux]?pos(?![a-z])|pred|guess", re.IGNORECASE)
_TAG_WORDS = re.compile(r"(?<![^\W_])(tags?|labels?|bio|iob2?|ner)(?![^\W_])", re.IGNORECASE)


def text_key(record: Record) -> str | None:
    return _find(record, _TEXTS, str)


def tokens_key(record: Record) -> str | None:
    """The key of a list of tokens, each a string or an object with its text or offsets."""
    lists = [key for key, value in record.items() if isinstance(value, list)]
    named = next(filter(headings.names_tokens, lists), None)
    return named or _find(record, ("sentence", "text"), list)


def tag_keys(record: Record) -> list[str]:
    """The keys of lists with a tag for each token, by their names or their look.

    Chunks, parts of speech and predictions are taken only if there is nothing else.
    """
    tokens = tokens_key(record)
    lists = {key: tag_list(value) for key, value in record.items() if key != tokens}
    named = [key for key, items in lists.items() if items and headings.names_tags(key)]
    # Numbers, plain labels and keys of other names need tokens to match.
    matching = [key for key, items in lists.items() if tokens and len(items) == len(record[tokens])]
    tagged = [key for key in matching if _are_tags(lists[key])]
    entities = [k for k in tagged if not _NOT_ENTITIES.search(k) and "B-NP" not in lists[k]]
    if found := [key for key in named if _are_tags(lists[key])]:
        return list(dict.fromkeys(found + entities))
    plain = sorted(set(named) & set(matching), key=lambda key: (key[:3] != "ner", key))
    if plain and (not tagged or "O" in lists[plain[0]]):
        return plain[:1]
    return entities or tagged[-1:]


def label_of(key: str) -> str:
    """The label that a key of tags names, as ``tags_skill`` does."""
    return _TAG_WORDS.sub("", key).strip(" _-.:") or key


def tag_list(value: object) -> list[Any]:
    """A list of strings or numbers as it is, and a string such as ``O B-PER`` as such a list."""
    if isinstance(value, str):
        items = value.split()
        return items if all(map(tags.is_tag, items)) and (value[1:] or value == "O") else []
    is_flat = isinstance(value, list) and all(type(item) in (str, int) for item in value)
    return value if is_flat and isinstance(value, list) else []


def span_keys(record: Record) -> list[str]:
    """The keys that hold spans: those that are named so, or else those with labelled offsets."""
    nested = [key for key, value in record.items() if key not in _NOT_SPANS and _is_nested(value)]
    listed = [key for key, value in record.items() if _are_listed(key, value)]
    if named := [key for key in record if key in nested + listed and names_spans(key)]:
        return named
    return [key for key in nested if _is_labelled_span(record[key])] or listed


def may_hold_spans(key: str) -> bool:
    return names_spans(key) or _plain(key) in _ANSWERS


def is_structure(value: object) -> bool:
    """Whether it is a list or an object with something in it, or a string that spells one."""
    if isinstance(value, str):
        return value.startswith(("[", "{")) and len(value) > 2
    return isinstance(value, list | dict) and bool(value)


def are_azures(spans: object) -> bool:
    """Whether spans are in the form of Azure's projects, which count UTF-16 units."""
    first = spans[0] if isinstance(spans, list) else None
    return isinstance(first, dict) and first.keys() == {"category", "offset", "length"}


def names_labels(key: str) -> bool:
    return names_spans(key) or headings.names_tags(key)


def names_spans(key: str) -> bool:
    return bool(_SPAN_LISTS.fullmatch(_plain(key)))


def raw_spans(
    value: object, fields: Fields, reading: ReadOptions, path: tuple[str, ...] = ()
) -> Iterator[RawSpan | Mention]:
    """The spans in a list, or in an object of lists whose keys make up ``path``.

    The keys are names of groups, as in spaCy. For offsets without a label they are the label and
    then the mention, as in CLUENER. For a string, the last is its label or its mention.
    """
    if isinstance(value, dict) and not _is_span(value):
        for key, inner in value.items():
            yield from raw_spans(inner, fields, reading, (*path, key))
    elif isinstance(value, dict):
        yield from _of_object(value, fields, reading)
    elif pair := _pair(value, path):
        yield Mention(pair[0].strip(), pair[1].strip(), fields.source, is_pair=True)
    elif isinstance(value, list) and all(isinstance(item, list | dict | str) for item in value):
        for item in value:
            inner = () if isinstance(item, list) and _pair(item, ()) else path
            yield from raw_spans(item, fields, reading, inner)
    elif value not in (None, "") and (item := _named_items(value, path, fields)):
        yield from _of_object(item, fields, reading)


def _is_span(item: Record) -> bool:
    """Whether an object is one span, and not a group of them."""
    is_named = _find(item, _LABELS, str) or _find(item, _MENTIONS, str)
    return bool(_offset_keys(item) or "points" in item or is_named)


def _pair(value: object, path: tuple[str, ...]) -> tuple[str, str] | None:
    """A mention and its label: ``"Oslo <> LOC"``, ``["Oslo", "LOC"]`` or ``"LOC": "Oslo"``."""
    if isinstance(value, str):
        mention, separator, label = value.rpartition(_SEPARATOR)
        return (mention, label) if separator else (value, path[-1]) if path else None
    is_pair = isinstance(value, list) and not path and [*map(type, value)] == [str, str]
    if isinstance(value, list) and is_pair and _SEPARATOR not in value[0] + value[1]:
        return value[0], value[1]
    return None


def _are_listed(name: str, value: object) -> bool:
    """Whether a key holds mentions without offsets, in a form that could be nothing else."""
    if not may_hold_spans(name):
        return False
    if isinstance(value, dict):
        return bool(value) if _plain(name) == "entities" else [*value] == ["entities"]
    first = next(filter(None, value), None) if isinstance(value, list) else None
    if isinstance(first, dict):
        key = _find(first, _LABELS, str)
        return bool(key and _find({k: v for k, v in first.items() if k != key}, _LISTED, str))
    return isinstance(value, list) and any(isinstance(x, str) and _SEPARATOR in x for x in value)


def _named_items(value: object, path: tuple[str, ...], fields: Fields) -> Record | None:
    """``[start, end, label]``, perhaps with the mention, or with the label first."""
    items = value if isinstance(value, list) else []
    numbers = [item for item in items if type(item) in (int, float)]
    names = [item for item in items if isinstance(item, str)] or numbers[2:] or list(path[-2:])
    if len(numbers) < 2 or not names or len(items) > 4:
        fields.refuse(f'{quote(value)} is not a span; write it as [start, end, "LABEL"]')
        return None
    record = {"start": numbers[0], "end": numbers[1], "label": names[0]}
    if len(names) > 1:
        record["text"] = names[1]
    return record


def _of_object(item: Record, fields: Fields, reading: ReadOptions) -> Iterator[RawSpan | Mention]:
    if prodigy.answer_of(item) in prodigy.REFUSALS:
        fields.notes.add("a span that was not accepted is left out", fields.source)
        return
    key = _find(item, _LABELS, str | int | list)
    if key is None:
        fields.refuse(f'{quote(item)} has no "label"; give each span one')
        return
    if type(item[key]) is int:
        labels = [reading.tag_name(item[key], fields.source)]
    elif isinstance(item[key], list):
        labels = fields.names(item, key) or [""]
    else:
        labels = [fields.name(item, key)]
    # Dataturks keeps the offsets of an annotation in a list of their own.
    for place in fields.objects(item, "points") if "points" in item else [item]:
        keys, score = _offset_keys(place), fields.number(item, "score")
        others = {k: v for k, v in place.items() if k != key}
        mention = _find(others, _MENTIONS if keys else _LISTED, str)
        stated = mention and place[mention]
        if keys is not None:
            start, end = _offsets(place, keys, fields)
            yield from (RawSpan(start, end, name, fields.source, score, stated) for name in labels)
        elif stated is not None:
            yield from (Mention(stated, name, fields.source, score) for name in labels)
        else:
            fields.refuse(f"{quote(place)} has no offsets; give its start and end, or its text")


def _offsets(place: Record, keys: tuple[str, ...], fields: Fields) -> tuple[int, int]:
    if len(keys) == 1:
        return place[keys[0]][0], place[keys[0]][1]
    start, second = (fields.integer(place, key) for key in keys)
    return start, start + second if _LENGTH.fullmatch(_plain(keys[1])) else second


def _offset_keys(item: Record) -> tuple[str, ...] | None:
    """The keys of the start and of the end or the length, or the one key of both."""
    flat = [key for key, value in item.items() if not isinstance(value, list | dict | None)]
    starts, ends = ([k for k in flat if each.fullmatch(_plain(k))] for each in (_START, _END))
    starts = starts or [key for key in flat if _plain(key) in _PAIRS]
    ends = ends or [key for key in flat if _LENGTH.fullmatch(_plain(key))]
    if starts and ends:
        # Where there are both, "start" counts tokens and "start_char" characters.
        return max(starts, key=lambda k: "char" in k), max(ends, key=lambda k: "char" in k)
    key = _find(item, _PAIRS, list)
    is_pair = key is not None and [type(offset) for offset in item[key]] == [int, int]
    return (key,) if key and is_pair else None


def _is_nested(value: object) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    return isinstance(items, list) and any(isinstance(x, list | dict) and x for x in items)


def _is_labelled_span(value: Any) -> bool:
    item = value[0] if isinstance(value, list) else None
    if isinstance(item, dict):
        return bool(_offset_keys(item) and _find(item, _LABELS, str))
    return isinstance(item, list) and [type(each) for each in item] == [int, int, str]


def _are_tags(items: list[Any]) -> bool:
    return 2 * sum(isinstance(item, str) and tags.is_tag(item) for item in items) > len(items)


def _find(record: Record, names: Iterable[str], kind: Any) -> str | None:
    keys = {_plain(key): key for key, value in record.items() if isinstance(value, kind)}
    return next((keys[name] for name in names if name in keys), None)


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.lower())
