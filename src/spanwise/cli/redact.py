"""``spanwise redact``: write the input back with its personal data hidden."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import spanwise
from spanwise.cli.dictionaries import (
    DictionaryFile,
    DictionaryFormat,
    IgnoreCase,
    PatternFile,
    read_dictionary,
)
from spanwise.cli.options import (
    Device,
    Encoding,
    Model,
    Output,
    Per,
    TextColumn,
    TextFiles,
    TextFormat,
    Threads,
)
from spanwise.cli.output import emit_rewritten, is_standard, say, spare_inputs
from spanwise.doc import Doc
from spanwise.documents import TextOptions, open_inputs
from spanwise.errors import ConfigError, DataError, withholding_values
from spanwise.formats.options import Notes
from spanwise.rules.validators import PHONE_REGIONS
from spanwise.views.progress import Bar
from spanwise.views.safety import inert

if TYPE_CHECKING:
    from spanwise.redaction.edits import Redacted
    from spanwise.redaction.redactor import Redactor
    from spanwise.redaction.stretches import Stretch

_DOCS_AN_UPDATE = 100


def redact(
    model: Model,
    files: TextFiles = None,
    text: Annotated[
        list[str] | None,
        Option("--text", metavar="TEXT", help="Redact this text. May be repeated."),
    ] = None,
    output: Output = None,
    labels: Annotated[
        str | None,
        Option(metavar="A,B", help="The model's labels to hide, or none. Else its entities."),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(
            metavar="P",
            help="Hide a character whose probability reaches P, so a lower P hides more. The "
            "default suits the kind of model.",
        ),
    ] = None,
    numbered: Annotated[
        bool, Option("--numbered", help="Give each distinct text a stand-in, such as \\[PER_1].")
    ] = False,
    builtin: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="The built-in kinds to hide, or none. Else all: EMAIL, PHONE, CARD, IBAN, IP, "
            "SSN and CN_ID.",
        ),
    ] = None,
    regions: Annotated[
        str, Option(metavar="A,B", help="Countries whose phone numbers need no country code.")
    ] = ",".join(PHONE_REGIONS),
    patterns: PatternFile = None,
    dictionary: DictionaryFile = None,
    dictionary_format: DictionaryFormat = None,
    ignore_case: IgnoreCase = False,
    format: TextFormat = None,
    text_column: TextColumn = None,
    per: Per = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Hide names, addresses and numbers, and leave all else as it is."""
    _check(files or [], text, [output, format, text_column, per])
    paths = [] if text else files or [Path("-")]
    spare_inputs(output, [*paths, dictionary, patterns], "--output")
    is_typed = not (text or files) and sys.stdin.isatty()
    with withholding_values():
        entries = read_dictionary(dictionary, patterns, dictionary_format, encoding, ignore_case)
        redactor = spanwise.Redactor(
            spanwise.load(model, threads=threads, device=device),
            None if labels is None else _listed(labels),
            threshold,
            entries,
            "numbered" if numbered else "label",
            builtin=True if builtin is None else _listed(builtin.upper()),
            regions=_listed(regions.upper()),
        )
        is_on_screen = is_standard(output) and sys.stdout.isatty()
        with Bar(total=None, done=0, shown=not (text or is_typed or is_on_screen)) as bar:
            change = _Change(redactor, bar, is_typed)
            if text:
                for new in change(map(Doc, text)):
                    print(inert(new.text, keep="\t\n") if is_on_screen else new.text)
                return
            if is_typed:
                say("Type a text and press Enter. Ctrl-D ends.")
            inputs = open_inputs(paths, TextOptions(format, encoding, text_column, per))
            emit_rewritten(inputs, change, output)
        change.notes.warn()


class _Change:
    """Gives documents' new texts, file after file, with the same stand-ins throughout."""

    def __init__(self, redactor: "Redactor", bar: Bar, is_typed: bool) -> None:
        self._redactor = redactor
        self._bar, self._numbers, self._is_typed = bar, count(1), is_typed
        self.notes = Notes()

    def __call__(self, docs: Iterable[Doc]) -> Iterator["Redacted"]:
        from spanwise.tagging.model import READ_AHEAD, in_blocks

        for block in in_blocks(docs, 1 if self._is_typed else READ_AHEAD):
            records = [[doc.text] for doc in block]
            found = self._redactor.find(records)
            results = self._redactor.replace(records, found)
            for doc, [stretches], [result] in zip(block, found, results, strict=True):
                if (number := next(self._numbers)) % _DOCS_AN_UPDATE == 1:
                    self._bar.update(number, "Redacting", f"{number:,} documents")
                self._note_other_fields(doc, stretches)
                yield result

    def _note_other_fields(self, doc: Doc, stretches: list["Stretch"]) -> None:
        """Only the text is redacted, so a name that another column repeats is still there."""
        from spanwise.redaction.repeats import mentions

        hidden = {mention for each in stretches for mention in mentions(each, doc.text)}
        others = str(list(doc.meta.values()))
        if any(mention in others for mention in hidden):
            kind = "another field or the file's name still holds text that was hidden"
            self.notes.add(f"{kind}; remove it, or redact it with --text-column", doc.source)


def _listed(names: str) -> list[str]:
    listed = [name.strip() for name in re.split("[,，]", names) if name.strip()]
    return [] if [name.lower() for name in listed] == ["none"] else listed


def _check(files: list[Path], text: list[str] | None, for_files: list[object]) -> None:
    if text and (files or any(for_files)):
        raise ConfigError("--text prints its result, and takes no file or option for files.")
    for number, file in enumerate(files, 1):
        if str(file) != "-" and not os.path.exists(file):  # noqa: PTH110 (a long text is no error)
            # It is not quoted, as it may be a text that was meant for --text.
            raise DataError(f"Input {number} is no file. Check the path, or for words use --text.")
