"""``Redactor``: find the personal data in texts, and put stand-ins in its place."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from os import PathLike
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from spanwise.doc import Doc
from spanwise.errors import UnreadScriptError
from spanwise.redaction.data import redact_data
from spanwise.redaction.defaults import default_model, is_default, names
from spanwise.redaction.edits import Piece, Record, Redacted, as_piece
from spanwise.redaction.finder import Finder, Found, Settings
from spanwise.redaction.stand_ins import StandIns
from spanwise.rules.dictionary import Entries, compiled
from spanwise.rules.validators import PHONE_REGIONS
from spanwise.tagging import load
from spanwise.tagging.model import READ_AHEAD, Model, in_blocks, refuse_table

Data = TypeVar("Data")

_LAST_FINDERS = WeakKeyDictionary[Model, tuple[Settings, Finder]]()
"""``model.redact`` makes a redactor for each text, which would otherwise double its time."""


class Redactor:
    """Hides personal data, and can put it back. Its settings are checked before any text is read.

    The bundled model ``pii`` always runs, and a ``model`` that is named adds its entities. A
    character is hidden if its probability of lying in a span to hide reaches ``threshold``, so a
    lower one hides more. ``also`` adds labels such as ``PLACE`` to those that are hidden by
    default, and ``labels`` takes their place. A ``dictionary``'s entries are hidden in any case.

    ``stand_ins`` is ``"label"`` for ``[PERSON]``, ``"numbered"`` for ``[PERSON_1]``, or ``"fake"``
    for plausible values. With a ``key`` file, they are numbered unless they are fake, stay the same
    from run to run, and can be restored later.

    ``builtin`` names the kinds of fixed form to hide, whatever ``labels`` says: ``EMAIL``,
    ``PHONE``, ``CARD``, ``IBAN``, ``IP``, ``SSN``, ``CN_ID`` and ``SECRET``. The telephone numbers
    of ``regions`` are known by their form alone. A text that is mostly in a script which the model
    has not learnt is refused, unless ``any_script``. ``threads`` and ``device`` are as in ``load``.
    """

    def __init__(
        self,
        model: Model | str | PathLike[str] | None = None,
        labels: Iterable[str] | None = None,
        threshold: float | None = None,
        dictionary: Entries | None = None,
        stand_ins: str = "label",
        key: str | PathLike[str] | None = None,
        *,
        also: Iterable[str] = (),
        builtin: bool | Iterable[str] = True,
        regions: Iterable[str] = PHONE_REGIONS,
        any_script: bool = False,
        threads: int | None = None,
        device: str | None = None,
    ) -> None:
        rules = compiled(dictionary)
        settings = Settings(
            None if labels is None else names(labels),
            threshold,
            rules and rules._in_any_case(),
            names(also),
            builtin if isinstance(builtin, bool) else names(builtin),
            names(regions),
            any_script,
        )
        options: dict[str, Any] = {"stand_ins": stand_ins, "key": key, "threads": threads}
        self._rebuilt = partial(Redactor, model, **settings._asdict(), **options, device=device)
        if model is None:
            model = default_model()
        elif not isinstance(model, Model):
            model = load(model, threads=threads, device=device)
        self._finder = _finder(model, settings)
        self._new_stand_ins = partial(StandIns, stand_ins, key, self._finder.labels)
        self.forget()

    def __reduce__(self) -> tuple[object, ...]:
        return self._rebuilt, ()

    def __call__(self, text: str) -> Redacted:
        """Redact one string, of any length."""
        if not isinstance(text, str):
            raise TypeError(
                f"Give one string, not {type(text).__name__}. A Redactor has pipe for many texts, "
                "and redact_data for dictionaries, lists and tables."
            )
        return self.redact_records([[Piece(text)]])[0][0]

    def pipe(
        self, texts: Iterable[str | Doc], *, read_ahead: int = READ_AHEAD
    ) -> Iterator[Redacted]:
        """Redact many texts lazily and in order, reading up to ``read_ahead`` before it answers."""
        if isinstance(texts, str | bytes | Doc):
            raise TypeError("This takes many texts. For one string, use redact or the redactor.")
        refuse_table(texts, "redactor.redact_data(table)")
        blocks = self._in_blocks(texts, read_ahead)
        return (result for block in blocks for [result] in self.replace(*block))

    def redact_data(self, value: Data) -> Data:
        """A copy of nested dictionaries and lists, or of a data frame, with its values redacted.

        A key is read as its value's context, and stays unless it is surely personal data. A hidden
        number or date becomes a string.
        """
        result: Data = redact_data(value, self.redact_records)
        return result

    def restore(self, text: str) -> str:
        """Put the originals back into any text that holds their stand-ins."""
        return self._stand_ins.restore(text)

    def redact_records(self, records: Sequence[Record]) -> list[list[Redacted]]:
        """Redact each piece of each record: ``find``, and then ``replace``."""
        return self.replace(records, self.find(records))

    def find(self, records: Sequence[Record]) -> list[Found]:
        """What to hide in each record. This changes nothing, so another process may do it."""
        return self._finder([list(map(as_piece, record)) for record in records])

    def replace(self, records: Sequence[Record], found: Sequence[Found]) -> list[list[Redacted]]:
        """Choose stand-ins, in order, for what ``find`` gave, and write them to the key."""
        texts = ([p if isinstance(p, str) else p.text for p in record] for record in records)
        pairs = zip(texts, found, strict=True)
        return self._stand_ins.replace([list(zip(*pair, strict=True)) for pair in pairs])

    def forget(self) -> None:
        """Start the stand-ins anew, unless a key file holds them."""
        self._stand_ins = self._new_stand_ins()

    def _in_blocks(
        self, texts: Iterable[str | Doc], size: int
    ) -> Iterator[tuple[list[list[Piece]], list[Found]]]:
        """Some texts at a time, each as a record, with what is to be hidden in them."""
        done = 0
        for block in in_blocks(texts, size):
            records = [[Piece(doc.text)] for doc in block]
            try:
                found = self._finder(records)
            except UnreadScriptError as error:
                number, source = done + error.record, block[error.record].source
                raise UnreadScriptError(f"{source or f'Text {number}'}: {error}", number) from None
            yield records, found
            done += len(block)


def _finder(model: Model, settings: Settings) -> Finder:
    last = _LAST_FINDERS.get(model)
    if last is None or last[0] != settings:
        personal, named = (model, None) if is_default(model) else (default_model(), model)
        last = _LAST_FINDERS[model] = settings, Finder(personal, named, settings)
    return last[1]


def redact(text: str, **settings: Any) -> str:
    """The text with ``[LABEL]`` in place of its personal data. ``settings`` are ``Redactor``'s."""
    return (Redactor(**settings) if settings else _default_redactor())(text).text


@lru_cache(maxsize=1)
def _default_redactor() -> Redactor:
    return Redactor()
