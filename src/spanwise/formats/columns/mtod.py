"""Read the table of the Multilingual Task-Oriented Dialog corpus: intents and slots."""

import json
import re
from collections.abc import Sequence

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line, filled
from spanwise.formats.options import ReadOptions, quote
from spanwise.formats.records.fields import Record
from spanwise.formats.records.jsonl import DocRecord

_SLOT = re.compile(r"([0-9]{1,9}):([0-9]{1,9}):(.+)")


def looks_like(text: str) -> bool:
    cells = text.split("\t")
    return len(cells) >= 5 and "tokenizations" in cells[4]


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    return [DocRecord(_record(x), x.source, reading.notes).document() for x in filled(lines)]


def _record(line: Line) -> Record:
    cells = line.text.rstrip().split("\t")
    if len(cells) != 5:
        raise DataError(
            f"expected 5 columns but found {len(cells)}; part intent, slots, text, language and "
            "tokens with tabs",
            line.source,
        )
    intent, slots, text, language, tokens = cells
    return {
        "text": text,
        "spans": [_slot(slot.strip(), line.source) for slot in slots.split(",") if slot.strip()],
        "tokens": _tokens(tokens, line.source),
        "intent": intent.strip() or None,
        "language": language.strip(),
    }


def _slot(slot: str, source: Source) -> Record:
    match = _SLOT.fullmatch(slot)
    if match is None:
        raise DataError(f"{quote(slot)} is not a slot; write start:end:label", source)
    return {"start": int(match[1]), "end": int(match[2]), "label": match[3]}


def _tokens(cell: str, source: Source) -> list[list[int]]:
    try:
        spans = json.loads(cell)["tokenizations"][0]["tokenSpans"]
        return [[span["start"], span["start"] + span["length"]] for span in spans]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise DataError(
            'the fifth column has no token offsets; write {"tokenizations": [{"tokenSpans": '
            '[{"start": 0, "length": 4}]}]}',
            source,
        ) from None
