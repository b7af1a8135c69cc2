"""The loop of ``redact`` and ``restore``: read parts, edit them in batches, and write them."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple, NoReturn

from spanwise.batch.audit import Audit
from spanwise.batch.editors import Editor
from spanwise.batch.outputs import NAME_FIELD, Output
from spanwise.batch.run import Run
from spanwise.batch.workers import Task
from spanwise.documents import Inputs
from spanwise.documents.base import PAUSE, Input, Part, Piece, Results
from spanwise.documents.fields import KEY_FIELD
from spanwise.errors import DataError, Source
from spanwise.redaction.edits import KEY, Edit, Redacted
from spanwise.redaction.scripts import UNREAD

_BATCH_PARTS, _BATCH_CHARACTERS = 512, 80_000
_HIDDEN_WHOLE = "an encoded file, or a passage in a script that was not learnt, is hidden whole"
# After the word "name" on its own, the model takes many an ordinary word for a person's.
_CONTEXTS: dict[str | None, str] = {NAME_FIELD: "filename", KEY_FIELD: KEY}


class _Step(NamedTuple):
    """A part of an input, and the indices of those pieces that are to be read."""

    input: Input
    part: Part
    wanted: list[int]

    def pieces(self) -> list[Piece]:
        return [self.part.pieces[at] for at in self.wanted]


def rewrite(run: Run, editor: Editor, output: Output, audit: Audit | None = None) -> None:
    """Write all the inputs to the output with their edits."""
    failed = None
    with closing(run.results(editor.find, _tasks(run.inputs, output))) as batches:
        for steps, found in batches:
            for step, results in zip(steps, _edited(steps, found, editor), strict=True):
                if step.input is failed:
                    continue
                try:
                    output.write(step.part.write(results))
                except DataError as error:
                    run.inputs.skip_file(error)
                    output.abandon()
                    failed = step.input
                if audit and step.input is not failed:
                    audit.add(output.name, step.part.pieces, results)
            output.flush()
            run.advance(sum(bool(step.wanted) for step in steps))
    run.inputs.finish()


def _tasks(inputs: Inputs, output: Output) -> Iterator[Task]:
    """Batches run on from one file to the next, so that small files keep the workers busy."""
    steps, characters = list[_Step](), 0
    for each in inputs:
        for part in _or_failure(partial(output.parts, each)):
            is_read = inputs.options.fields.to_read(part.pieces)
            wanted = [
                at for at, piece in enumerate(part.pieces) if is_read[at] and piece.text.strip()
            ]
            steps.append(_Step(each, part, wanted))
            characters += sum([len(piece.text) for piece in part.pieces])
            is_due = part is PAUSE or each.file.is_drained()
            if is_due or len(steps) >= _BATCH_PARTS or characters >= _BATCH_CHARACTERS:
                yield _task(steps, is_due)
                steps, characters = [], 0
    yield _task(steps, True)


def _task(steps: list[_Step], is_due: bool) -> Task:
    records = (step.pieces() for step in steps if step.wanted)
    texts = [[(p.text, _CONTEXTS.get(p.field, p.field)) for p in record] for record in records]
    return Task(texts, steps, is_due)


def _or_failure(parts: Callable[[], Iterator[Part]]) -> Iterator[Part]:
    """An error in reading takes its turn among the parts, so that the work before it is kept."""

    def fail(error: DataError, _: Results) -> NoReturn:
        raise error

    try:
        yield from parts()
    except DataError as error:
        yield Part([], partial(fail, error))


def _edited(steps: list[_Step], found: list[object], editor: Editor) -> Iterator[Results]:
    """A result for every piece of every step. A record that cannot be read is blanked out."""
    pairs = list(zip((step for step in steps if step.wanted), found, strict=True))
    for step, reason in pairs:
        if isinstance(reason, str):
            source = Source(step.input.file.source.path, step.pieces()[0].line)
            step.input.skip(DataError(reason, source))
    read = [(step, own) for step, own in pairs if not isinstance(own, str)]
    edited = iter(editor.edit([step.pieces() for step, _ in read], [own for _, own in read]))
    is_unread = (isinstance(own, str) for own in found)
    for step in steps:
        new: dict[int, Redacted] = {}
        if step.wanted:
            is_blank = next(is_unread)
            results = list(map(_blank, step.pieces())) if is_blank else next(edited)
            if not (is_blank or step.input.options.restores):
                _name_unread(step, results)
            new = dict(zip(step.wanted, results, strict=True))
        yield [new.get(at) or Redacted(piece.text, []) for at, piece in enumerate(step.part.pieces)]


def _name_unread(step: _Step, results: Results) -> None:
    """A record is named by its line alone, as the place in it may hold a key that is hidden."""
    for at, result in zip(step.wanted, results, strict=True):
        for edit in result.edits:
            if edit.label == UNREAD:
                piece = step.part.pieces[at]
                shown = piece if piece.line is None else piece._replace(place="")
                step.input.unread(_HIDDEN_WHOLE, shown.where(edit.start))


def _blank(piece: Piece) -> Redacted:
    start, end = piece.own or (0, len(piece.text))
    end = start + len(piece.text[start:end].rstrip())
    return Redacted.of(piece.text, [Edit(start, end, UNREAD, 1.0, f"[{UNREAD}]")])
