"""Read and write CoNLL-U: tagged words, phrases from the dependencies, entities in MISC."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from spanwise.doc import Doc, Span
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line, blocks
from spanwise.formats.options import Notes, ReadOptions, WriteOptions, quote
from spanwise.formats.spacing import visible
from spanwise.formats.tokens import tags
from spanwise.formats.tokens.sentences import Constituent, Segment, Sentence
from spanwise.formats.tokens.splitting import Tokens, nesting_levels, safe_label
from spanwise.formats.trees import dependencies
from spanwise.formats.trees.dependencies import ROOT

ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_ENTITY_KEY = re.compile(r"NER?|ner|name|NER([2-9]|[1-9][0-9])")
_COMMENT = re.compile(r"#\s*(text|intent)\s*=(.*)")


@dataclass(slots=True)
class _Row:
    form: str
    upos: str | None
    head: str
    misc: dict[str, str]
    source: Source

    @property
    def entity_tag(self) -> str | None:
        """The tags of MISC, stacked by level. spaCy also writes a tag without any key."""
        levels: dict[int, str] = {}
        for key, value in self.misc.items():
            if (match := _ENTITY_KEY.fullmatch(key)) and (key != "name" or tags.is_tag(value)):
                levels.setdefault(int(match[1] or 1), value)
            elif not value and tags.is_tag(key) and (key == "O" or len(key) > 1):
                levels.setdefault(1, key)
        return "|".join(levels.get(n + 1, "O") for n in range(max(levels, default=0))) or None


@dataclass(slots=True)
class _Block:
    """A sentence's words, and its multiword tokens by first word, each with the word after it."""

    words: list[_Row] = field(default_factory=list)
    multiwords: dict[int, tuple[_Row, int]] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class _Leaf:
    """A stretch of text, and the words that it stands for: several only in a contraction."""

    form: str
    words: range
    glued: bool


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    reading.unread("LEMMA, XPOS, FEATS, DEPREL and DEPS", _with_other_columns(lines))
    if bracketed := next((line for line in lines if re.search(r"[\t|]Entity=", line.text)), None):
        reading.notes.add("Entity= in MISC marks coreference, and is left out", bracketed.source)
    parsed = (block for block in map(_parse, blocks(lines)) if block.words)
    return tags.documents([_sentence(block, reading) for block in parsed], reading.notes)


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    for number, doc in enumerate(docs, 1):
        text = " ".join(doc.text.splitlines()).strip()
        if text != doc.text:
            writing.notes.add("the format cannot hold line breaks or outer spaces", doc.source)
        yield f"# sent_id = {number}\n# text = {text}\n"
        if doc.intent:
            intent = safe_label(doc.intent, doc, writing.notes, r"[^\S ]")
            yield f"# intent = {intent}\n"
        yield from _rows(doc, writing)
        yield "\n"


def _with_other_columns(lines: Sequence[Line]) -> Iterator[Source]:
    for text, source in lines:
        cells = text.split("\t")
        if {*cells[2:3], *cells[4:6], *cells[7:9]} - {"_", "", "dep", "root"}:
            yield source


def _parse(lines: list[Line]) -> _Block:
    block = _Block()
    for text, source in lines:
        if text.lstrip().startswith("#"):
            if comment := _COMMENT.fullmatch(text.strip()):
                block.comments[comment[1]] = comment[2].strip()
            continue
        match, row = _row(text, source)
        if match[2] == ".":
            continue
        if int(match[1]) != len(block.words) + 1:
            raise DataError(
                f"expected word {len(block.words) + 1} but found {match[0]}; number the words "
                "from 1, and leave one blank line between sentences only",
                source,
            )
        if match[2] == "-":
            block.multiwords[len(block.words)] = row, int(match[3])
        else:
            block.words.append(row)
    for start, (row, end) in block.multiwords.items():
        if not start < end <= len(block.words):
            raise DataError("the range names words that do not follow; mend its ID", row.source)
    return block


def _row(text: str, source: Source) -> tuple[re.Match[str], _Row]:
    cells = [cell.strip(" ") for cell in text.strip(" \t").split("\t")]
    if len(cells) != 10:
        raise DataError(
            f"expected 10 columns but found {len(cells)}; CoNLL-U parts them with tabs, and "
            "writes _ in an empty one",
            source,
        )
    match = ID.fullmatch(cells[0])
    if match is None:
        raise DataError(f"{quote(cells[0])} is not a word's ID; write a number", source)
    if not cells[1].strip():
        raise DataError("the word has no FORM; write it in the second column", source)
    misc = dict(item.partition("=")[::2] for item in cells[9].split("|"))
    upos = None if cells[3] in ("_", "") else cells[3]
    return match, _Row(cells[1], upos, cells[6], misc, source)


def _leaves(block: _Block, notes: Notes) -> Iterator[_Leaf]:
    start = 0
    while start < len(block.words):
        token, end = block.multiwords.get(start, (block.words[start], start + 1))
        glued = token.misc.get("SpaceAfter") == "No"
        forms = [word.form for word in block.words[start:end]]
        if visible("".join(forms)) == visible(token.form):
            for index, form in enumerate(forms, start):
                yield _Leaf(form, range(index, index + 1), glued or index + 1 < end)
        else:
            notes.add(
                "a contraction stays one word, with its parts' tags joined by +",
                token.source,
                token.form,
            )
            yield _Leaf(token.form, range(start, end), glued)
        start = end


def _sentence(block: _Block, reading: ReadOptions) -> Sentence:
    leaves = list(_leaves(block, reading.notes))
    rows = [block.words[leaf.words[0]] for leaf in leaves]
    labels = [
        "+".join(filter(None, (block.words[i].upos for i in x.words))) or None for x in leaves
    ]
    words = [
        Segment(index, index + 1, label, is_word=True)
        for index, (row, label) in enumerate(zip(rows, labels, strict=True))
        if label or row.entity_tag is None
    ]
    return Sentence(
        block.words[0].source,
        [leaf.form for leaf in leaves],
        words,
        _phrases(block, leaves, labels, reading),
        text=block.comments.get("text"),
        glued={index for index, leaf in enumerate(leaves) if leaf.glued},
        intent=block.comments.get("intent") or None,
        tags=[(row.entity_tag or "O", row.source) for row in rows],
    )


def _phrases(
    block: _Block, leaves: list[_Leaf], labels: list[str | None], reading: ReadOptions
) -> list[Constituent]:
    if all(word.head == "_" for word in block.words):
        return []
    heads = [_head(word, len(block.words)) for word in block.words]
    depths = dependencies.depths(heads, [word.source for word in block.words])
    leaf_of = {ROOT: ROOT} | {word: at for at, leaf in enumerate(leaves) for word in leaf.words}
    # A contraction hangs where its highest word does.
    heads = [leaf_of[heads[min(leaf.words, key=depths.__getitem__)]] for leaf in leaves]
    lifted = dependencies.lift(heads)
    if reading.report_lifting and lifted != heads:
        reading.notes.add(
            "a non-projective tree has arcs lifted to give phrases", block.words[0].source
        )
    return dependencies.constituents(lifted, labels)


def _head(word: _Row, length: int) -> int:
    match = ID.fullmatch(word.head)
    if match is None or match[2] or int(word.head) > length:
        raise DataError(
            f"HEAD is {quote(word.head)}; write a number from 0 to {length}", word.source
        )
    return int(word.head) - 1


def _rows(doc: Doc, writing: WriteOptions) -> Iterator[str]:
    tokens = Tokens(doc, writing.notes, spaces=True)
    words = {
        index: word.label
        for word in tokens.segments(doc.words)
        for index in range(word.start, word.end)
    }
    entities = [_entity_segments(spans, tokens) for spans in nesting_levels(doc.entities) or [[]]]
    levels = [tags.encode(segments, len(tokens), writing.scheme) for segments in entities]
    outer = tags.encode(entities[0], len(tokens), "iob2")
    heads = _written_heads(tokens)
    for index, (form, (_, end)) in enumerate(zip(tokens.texts, tokens.offsets, strict=True)):
        keys = (f"NER{n + 1 if n else ''}={level[index]}" for n, level in enumerate(levels))
        misc = [key for key in keys if not key.endswith("=O")]
        if outer[index] != "O":
            misc.append(f"name={outer[index]}")  # The key and the scheme that spaCy reads.
        elif index not in words:
            misc.insert(0, "NER=O")
        if doc.text[end : end + 1].strip():
            misc.append("SpaceAfter=No")
        arc = "_\t_"
        if heads:
            arc = "0\troot" if heads[index] == ROOT else f"{heads[index] + 1}\tdep"
        upos = words.get(index) or "_"
        yield f"{index + 1}\t{form}\t_\t{upos}\t_\t_\t{arc}\t_\t{'|'.join(misc) or '_'}\n"


def _entity_segments(spans: list[Span], tokens: Tokens) -> list[Segment]:
    return [
        entity._replace(label=safe_label(entity.label or "", tokens.doc, tokens.notes, r"\|"))
        for entity in tokens.segments(spans)
    ]


def _written_heads(tokens: Tokens) -> list[int] | None:
    doc = tokens.doc
    position = {start: index for index, (start, _) in enumerate(tokens.offsets)}
    if any(phrase.head not in position for phrase in doc.phrases):
        tokens.notes.add("the format cannot hold phrases that name no head word", doc.source)
        return None
    phrases = [
        Constituent(
            *tokens.positions(phrase.start, phrase.end), phrase.label, position[phrase.head]
        )
        for phrase in doc.phrases
        if phrase.head is not None
    ]
    return dependencies.heads_of(phrases, len(tokens)) if phrases else None
