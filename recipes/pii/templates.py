"""Fill the model-written templates in ``texts``, whose README describes their form."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from recipes.bundled.pieces import Piece

if TYPE_CHECKING:
    from recipes.pii.values import Values

FOLDER = Path(__file__).with_name("texts")
_CHOICE = re.compile(r"\[\[(?!\[)((?:(?!\[\[).)*?\|.*?)\]\](?!\])", re.DOTALL)
_SLOT = re.compile(r"<<(?:([a-z_]+)(\d*)|([A-Z_]+):(.+?))>>", re.DOTALL)


def read_templates() -> Iterator[tuple[str, str]]:
    """The language and the text of each template."""
    for path in sorted(FOLDER.glob("*.txt")):
        for template in re.split(r"(?m)^%%$", path.read_text("utf-8")):
            if template.strip():
                yield path.name[:2], template.strip("\n")


def fill(template: str, values: "Values", chance: random.Random) -> list[Piece]:
    values.forget()
    text = _CHOICE.sub(lambda choice: chance.choice(choice[1].split("|")), template)
    pieces, done = list[Piece](), 0
    for slot in _SLOT.finditer(text):
        value = values(slot[1], slot[2]) if slot[1] else (slot[4], slot[3])
        pieces += (text[done : slot.start()], None), value
        done = slot.end()
    return [*pieces, (text[done:], None)]
