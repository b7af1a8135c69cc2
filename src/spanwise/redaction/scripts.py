"""What to do with letters of a script that no model has learnt.

A few such words inside a text are most often a name. More of them cannot be searched, so they are
hidden whole, and a text that is mostly made of them is refused.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import regex

from spanwise.errors import UnreadScriptError
from spanwise.redaction.edits import Piece
from spanwise.redaction.stretches import Stretch
from spanwise.text.units import UNSPACED

UNREAD = "UNREAD"
_NAME_WORDS, _NAME_CHARACTERS = 4, 12
"""A name has at most so many words, and in a script without spaces so many characters."""
_LETTERS = regex.compile(r"\p{L}+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_JAPANESE = regex.compile(
    r"(?<![\p{Han}\p{Katakana}ー])(?=(?:[\p{Han}\p{Katakana}ー]*+\p{Hiragana}){2})"
    r"[\p{Han}\p{Katakana}\p{Hiragana}ー]++"
)
"""Japanese has Han characters too, but a model that learnt Chinese cannot read them there."""
_SYMBOL = regex.compile(r"(?V1)\p{Greek}{0,2}[\p{Greek}&&\p{Ll}]|\p{Greek}{2}|\X")
"""Science writes a few Greek letters, and a face may be drawn with a letter of any script."""


class ScriptGuard:
    """Knows the ``scripts`` that have been learnt. With ``any_script``, it only hides names."""

    def __init__(self, scripts: Collection[str], person: str | None, *, any_script: bool) -> None:
        self._person, self._any_script = person, any_script
        self._scripts = tuple(sorted(scripts))

    def __call__(self, record: Sequence[Piece], number: int) -> list[list[Stretch]] | None:
        """The stretches of each piece, or ``None`` for a record with no such letter."""
        passages = _passages(self._scripts)
        runs = [[] if text.isascii() else list(passages.finditer(text)) for text, _ in record]
        if not any(runs):
            return None
        runs = [[run for run in own if not _SYMBOL.fullmatch(run[0])] for own in runs]
        if self._is_mostly_unread(record, runs):
            if self._any_script:
                return None
            raise UnreadScriptError(
                "The text is mostly in a script that the model has not learnt, so personal data "
                f"would be missed. It has learnt {' and '.join(self._scripts)}. To go on with what "
                "patterns and models do find, give --any-script, or set any_script.",
                number,
            )
        return [list(self._stretches(own)) for own in runs]

    def _stretches(self, runs: list[regex.Match[str]]) -> Iterator[Stretch]:
        for run in runs:
            unread = None if self._any_script else UNREAD
            if label := self._person if _is_name(run[0]) else unread:
                yield Stretch.certain(*run.span(), label)

    def _is_mostly_unread(
        self, record: Sequence[Piece], runs: list[list[regex.Match[str]]]
    ) -> bool:
        """A field that holds only a name does not count, as in a table of Russian customers."""
        letters = unread = 0
        for (text, field), own in zip(record, runs, strict=True):
            letters += _count(text)
            if not (field and len(own) == 1 and _is_name(own[0][0])):
                unread += sum(_count(run[0]) for run in own)
        return 2 * unread > letters


@lru_cache(maxsize=8)
def _passages(scripts: tuple[str, ...]) -> regex.Pattern[str]:
    """Words of other scripts, with the spaces and the punctuation that lie between them."""
    known = "".join(rf"\p{{Script={name}}}" for name in (*scripts, "Common", "Inherited"))
    word = rf"(?:[\p{{L}}--[{known}]][\p{{M}}\p{{Lm}}\u200c\u200d]*+)++"
    if "Hiragana" not in scripts:
        word = f"(?:{_JAPANESE.pattern}|{word})"
    return regex.compile(rf"(?V1){word}(?:[ \xa0.,;:!?'’\-–—·・、。،]{{1,3}}+{word})*+")


def _count(text: str) -> int:
    return sum(map(len, _LETTERS.findall(text)))


def _is_name(run: str) -> bool:
    words = run.split()
    longest = _NAME_CHARACTERS // 2 if _JAPANESE.match(run) else _NAME_CHARACTERS
    if len(words) > _NAME_WORDS or (_UNSPACED.match(run) and len(run) > longest):
        return False
    return len(words) <= 2 or not any(word.islower() for word in words)
