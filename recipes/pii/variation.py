"""Copies of texts with other values, other case, markup and other line ends."""

import random
import re
from collections.abc import Callable, Sequence

from recipes.bundled.pieces import UNKNOWN, Piece
from recipes.pii.people import in_ascii
from recipes.pii.values import Values

_WRAPPINGS = "**|** \"|\" '|' (|) [|] `|` _|_ <b>|</b> <|> “|” *|* {|}"
_CASES: dict[Callable[[str], str], float] = {str: 0.86, str.lower: 0.11, str.upper: 0.02}
_CASES[lambda text: re.sub(r"(?<![\w'’])[a-z](?=\w{3})", lambda m: m[0].upper(), text)] = 0.01
_SWAPPED = {"EMAIL": "email", "PHONE": "phone", "BIRTH_DATE": "dob"}


def with_other_values(
    pieces: Sequence[Piece], values: Values, chance: random.Random
) -> list[Piece]:
    """Real text with invented people, a whole name for a whole one and a part for a part."""
    swapped = []
    for text, label in pieces:
        if label == "PERSON" and len(text) > 1:
            is_whole = " " in text or (len(text) in (2, 3) and not text.isascii())
            slot = (
                "initial_last"
                if "." in text
                else "person"
                if is_whole
                else chance.choice(["first", "last"])
            )
            name = values(slot)[0]
            text = name.lower() if text.islower() else name
        elif label in _SWAPPED and len(text) > 5:
            text = values(_SWAPPED[label])[0]
        swapped.append((text, label))
    return swapped


def excerpt(pieces: Sequence[Piece], chance: random.Random, most: int = 3) -> list[Piece]:
    """A few of a text's lines or sentences."""
    parts: list[list[Piece]] = [[]]
    for text, label in pieces:
        first, *rest = (
            [text] if label else re.split(r"(?<=\n)|(?<=\w{4}[.!?] )|(?<=[。！？])", text)
        )
        parts[-1].append((first, label))
        parts += [[(each, None)] for each in rest]
    start = chance.randrange(len(parts))
    return [piece for part in parts[start : start + chance.randint(1, most)] for piece in part]


def reworded(pieces: Sequence[Piece], values: Values, chance: random.Random) -> list[Piece]:
    """With some words dropped, mistyped or replaced, so that no template is learnt by heart."""

    def changed(word: re.Match[str]) -> str:
        if (roll := chance.random()) > 0.12:
            return word[0]
        if roll < 0.09:
            return (values.word().title() if word[0].istitle() else values.word()) + " "
        at = chance.randrange(1, len(word[0]) - 1)
        return "" if roll < 0.105 else word[0][:at] + word[0][at + 1 :]

    return [
        (text if label else re.sub(r"\b[^\W\d_]{3,} ", changed, text), label)
        for text, label in pieces
    ]


def restyled(pieces: Sequence[Piece], chance: random.Random) -> list[Piece]:
    """With the changes of case, spacing and markup that any text may undergo."""
    recase = chance.choices(list(_CASES), list(_CASES.values()))[0]
    of_names = chance.choices([str, str.lower, str.upper], (95.5, 1.5, 3))[0]
    line_end = chance.choices(["\n", " ", "\n\n", "\\n", "<br>"], (84, 11, 3, 1, 1))[0]
    wrapping = chance.choice(_WRAPPINGS.split()).split("|") if chance.random() < 0.05 else ("", "")
    is_wrapped, is_plain, styled = chance.random() < 0.03, chance.random() < 0.03, list[Piece]()
    for text, label in pieces:
        text = recase(of_names(text) if label in ("PERSON", "ADDRESS") else text)
        if is_plain and max(text, default="") < "\u0250":
            text = in_ascii(text) or text
        if label is None or line_end == " ":
            text = text.replace("\n", line_end)
        if is_wrapped:
            text = re.sub(" ", lambda _: "\n" if chance.random() < 0.1 else " ", text)
        is_marked = label not in (None, UNKNOWN)
        styled += (wrapping[0] * is_marked, None), (text, label), (wrapping[1] * is_marked, None)
    styled = [piece for piece in styled if piece[0]]
    if styled and styled[-1][1] is None and chance.random() < 0.15:
        styled[-1] = styled[-1][0].rstrip(".。\n"), None
    return styled
