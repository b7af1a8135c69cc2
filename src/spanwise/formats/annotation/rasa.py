"""Read the intents and entities of Rasa's NLU training data, in YAML."""

import json
import re
from collections.abc import Iterator, Sequence

import yaml

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.annotation.standoff import RawSpan, spans_of
from spanwise.formats.lines import Line
from spanwise.formats.options import Notes, ReadOptions, quote

# [text](entity), [text](entity:value), [text]{"entity": ...} or [text][{...}, {...}]
_ENTITY = re.compile(r"\[([^\[\]]++)\](?:\(([^:()]++)(:[^()]++)?\)|(\{[^{}]++\}|\[\{.*?\}\]))")


def looks_like(lines: Sequence[Line]) -> bool:
    return any(line.text.rstrip() == "nlu:" for line in lines)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    """A file of stories, rules or settings has no ``nlu``, and so no documents."""
    docs = []
    section = _members(_parse(lines)).get("nlu")
    for item in section.value if isinstance(section, yaml.SequenceNode) else []:
        members, source = _members(item), lines[item.start_mark.line].source
        if members.keys() & {"synonym", "regex", "lookup"}:
            reading.unread("synonyms, regular expressions and lookup tables", [source])
            continue
        intent = members.get("intent")
        if not isinstance(intent, yaml.ScalarNode) or "examples" not in members:
            raise DataError('the item needs "intent" and "examples"; add them', source)
        for example in _examples(members["examples"], lines, reading.notes):
            docs.append(_document(example, intent.value.strip() or None, reading.notes))
    return docs


def _parse(lines: Sequence[Line]) -> yaml.Node | None:
    """The file as nodes, which know their lines and leave ``yes`` and ``007`` as strings."""
    # YAML would end a line at these characters too, and lose count.
    text = "".join(re.sub("[\x85\u2028\u2029]", " ", x.text).rstrip() + "\n" for x in lines)
    try:
        return yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        source = lines[min(mark.line, len(lines) - 1) if mark else 0].source
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise DataError(f"this is not YAML ({cause}); mend it", source) from None


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _examples(node: yaml.Node, lines: Sequence[Line], notes: Notes) -> Iterator[Line]:
    """A block has an example after each dash. A list has one in each item, or in its ``text``."""
    if isinstance(node, yaml.ScalarNode):
        last = len(lines) - 1
        for number, text in enumerate(node.value.split("\n"), node.style == "|"):
            text, source = text.strip(), lines[min(node.start_mark.line + number, last)].source
            if text[:1] not in "-#":
                notes.add("a line without a dash is no example, as in Rasa", source, text)
            elif text.startswith("-") and text[1:]:
                yield Line(text[1:].strip(), source)
        return
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        text, source = _members(item).get("text", item), lines[item.start_mark.line].source
        if not isinstance(text, yaml.ScalarNode):
            raise DataError('the example is no text; write "examples: |" above the list', source)
        yield Line(text.value.strip(), source)


def _document(example: Line, intent: str | None, notes: Notes) -> Doc:
    text, done, spans = "", 0, []
    for match in _ENTITY.finditer(example.text):
        text += example.text[done : match.start()]
        for label in _labels(match, example.source, notes):
            spans.append(RawSpan(len(text), len(text) + len(match[1]), label, example.source))
        text, done = text + match[1], match.end()
    text += example.text[done:]
    if broken := re.search(r"\][({].*", text):
        notes.add("an entity's markup is incomplete, and stays text", example.source, broken[0])
    return Doc(text, spans_of(text, spans, notes), intent=intent, source=example.source)


def _labels(match: re.Match[str], source: Source, notes: Notes) -> list[str]:
    try:
        entities = json.loads(match[4]) if match[4] else {"entity": match[2]}
        entities = entities if isinstance(entities, list) else [entities]
        labels = [entity["entity"].strip() for entity in entities]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        remedy = 'write as in [Oslo]{"entity": "city"}'
        raise DataError(f"{quote(match[0])} names no entity; {remedy}", source) from None
    if match[3] or any(len(entity) > 1 for entity in entities):
        notes.add("an entity's role, group and value are left out", source, match[0])
    return labels
