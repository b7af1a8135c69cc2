"""What a user's dictionary says of every text that a regular expression matches."""

import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from spanwise.errors import DataError, Source, quote
from spanwise.rules.entries import find_fault
from spanwise.rules.search_form import SearchedText
from spanwise.rules.validators import CHECKS
from spanwise.rules.word_characters import between_boundaries, is_boundary, widened
from spanwise.text.units import Offsets

LONGEST_PATTERN = 10_000
_GRACE_SECONDS, _SECONDS_A_BYTE, _MATCHES_A_CLOCK_READING = 1.0, 20e-6, 16
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|x\{([0-9A-Fa-f]{1,6})\}|.)")
_NOT_IN_RE2 = re.compile(r"\(\?<?[=!]|\(\?P=|\\[1-9]")


@dataclass(frozen=True, slots=True)
class Pattern:
    """A regular expression in RE2's syntax, and how much the model should want its matches.

    ``label``, ``weight`` and ``is_word`` are as in an ``Entry``. ``group`` is the number or name
    of the group that is the span, if that is not the whole match. ``check`` is given the span's
    text, and says whether it counts: it is a function, or ``luhn``, ``iban``, ``phone``, ``ip``,
    ``ssn`` or ``cn_id``.
    """

    regex: str
    label: str | None = None
    weight: float = math.inf
    check: Callable[[str], object] | str | None = None
    _: KW_ONLY
    group: int | str = 0
    is_word: bool = False
    source: Source | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.regex, str) or not isinstance(self.label, str | None):
            raise TypeError(
                "A pattern's regex is a string, and its label a string or None, not "
                f"{type(self.regex).__name__} and {type(self.label).__name__}."
            )
        if fault := find_fault(self.regex, self.label, self.weight, LONGEST_PATTERN):
            raise _error(self, fault)
        if not (self.check is None or callable(self.check) or self.check in CHECKS):
            raise _error(self, f"has the check {self.check!r:.40}. Choose from {', '.join(CHECKS)}")


class Allowance:
    """The processor time that some searches may take, beyond that for the bytes that they pass.

    RE2 finds one match in linear time, but ``a*b|a`` reads on to the end for each of many.
    """

    def __init__(self) -> None:
        self.seconds = _GRACE_SECONDS


class CompiledPattern:
    """Finds one pattern's matches, in time that is linear in the text."""

    def __init__(self, pattern: Pattern, *, ignore_case: bool = False) -> None:
        self.pattern = pattern
        self._regex = _compile(pattern, pattern.regex, ignore_case, captures=pattern.group != 0)
        self._group = _group_number(pattern, self._regex)
        self._bounded = None
        if bounded := between_boundaries(pattern.regex):
            self._bounded = _compile(pattern, bounded[0], ignore_case, captures=True), *bounded[1:]
        self._check = CHECKS[pattern.check] if isinstance(pattern.check, str) else pattern.check
        # A pattern that spells out a character which folding removes could never match again.
        spelled = _ESCAPE.sub(_escaped_character, pattern.regex)
        self.folds = SearchedText(spelled).text == spelled

    @property
    def size(self) -> int:
        """The instructions of RE2's program: at worst, each runs once for each byte."""
        return int(self._regex.programsize)

    def find(self, searched: SearchedText, allowance: Allowance) -> list[Offsets]:
        """The offsets in the user's text of the matches that are not empty and pass the check."""
        found = searched.from_bytes(list(self._search(searched.utf8, allowance)))
        if self._check is not None:
            found = [(start, end) for start, end in found if self._passes(searched.text[start:end])]
        return searched.in_original(found)

    def _search(self, text: bytes, allowance: Allowance) -> Iterator[Offsets]:
        began = excess = 0.0
        is_plain = self._bounded is None or text.isascii()
        matches = self._regex.finditer(text) if is_plain else self._between_boundaries(text)
        for count, match in enumerate(matches):
            if count % _MATCHES_A_CLOCK_READING == 1:
                now = time.thread_time()
                began = now if count == 1 else began
                excess = now - began - _SECONDS_A_BYTE * match.end()
                if excess > allowance.seconds:
                    fault = "reads far past each of its matches, which would take too long"
                    raise _error(
                        self.pattern, f"{fault}. Bound its repeats, as in .{{0,200}} for .*"
                    )
            start, end = match.span(self._group + (not is_plain))
            if start < end and (is_plain or self._is_bounded(text, *match.span(1))):
                yield start, end
        allowance.seconds -= max(excess, 0.0)

    def _between_boundaries(self, text: bytes) -> Iterator[Any]:
        """The character after one match may be the one before the next, so it is read again."""
        assert self._bounded is not None
        at = 0
        while at < len(text) and (match := self._bounded[0].search(text, at)):
            yield match
            at = max(match.end(1), match.start() + 1)

    def _is_bounded(self, text: bytes, start: int, end: int) -> bool:
        assert self._bounded is not None
        _, starts, ends = self._bounded
        return (not starts or is_boundary(text, start)) and (not ends or is_boundary(text, end))

    def _passes(self, text: str) -> bool:
        assert self._check is not None
        try:
            return bool(self._check(text))
        except Exception as error:
            failure = type(error).__name__  # its message may quote text that is to be hidden
        raise _error(
            self.pattern, f"has a check that raised {failure}. Make it return True or False"
        )


def find_all(
    patterns: Sequence[CompiledPattern], texts: Sequence[str]
) -> Iterator[tuple[int, int, list[Offsets]]]:
    """The numbers of each text and pattern that match, and the offsets. No match spans texts."""
    foldings, allowance = {pattern.folds for pattern in patterns}, Allowance()
    for number, text in enumerate(texts):
        searched = {fold: SearchedText(text, fold=fold) for fold in foldings}
        for index, pattern in enumerate(patterns):
            if found := pattern.find(searched[pattern.folds], allowance):
                yield number, index, found


def _compile(pattern: Pattern, expression: str, ignore_case: bool, *, captures: bool) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not ignore_case
    options.never_capture = not captures  # without groups, RE2 needs only its DFA
    try:
        return re2.compile(_ESCAPE.sub(_in_re2_syntax, widened(expression)).encode(), options)
    except UnicodeEncodeError:
        fault = "has half of a surrogate pair. Write the whole character"
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").partition(": ")[0]
        fault = f"is no regular expression of RE2 ({reason}). Mend it"
        if _NOT_IN_RE2.search(pattern.regex):
            fault += ". RE2 has no lookaround or backreference: match the context, and mark a group"
    raise _error(pattern, fault)


def _group_number(pattern: Pattern, compiled: Any) -> int:
    group = pattern.group
    number = compiled.groupindex.get(group.encode(), -1) if isinstance(group, str) else group
    if not 0 <= number <= compiled.groups:
        raise _error(pattern, f"has no group {group!r:.40}. Give the number or the name of one")
    return int(number)


def _in_re2_syntax(escape: re.Match[str]) -> str:
    """Python's and JavaScript's ``\\u4e00`` is RE2's ``\\x{4e00}``."""
    return rf"\x{{{escape[escape.lastindex]}}}" if escape.lastindex else escape[0]


def _escaped_character(escape: re.Match[str]) -> str:
    point = int(escape[escape.lastindex], 16) if escape.lastindex else 0
    return chr(point) if 0 < point <= 0x10FFFF else escape[0]


def _error(pattern: Pattern, fault: str) -> DataError:
    return DataError(f"The pattern {quote(pattern.regex, 40)} {fault}.", pattern.source)
