"""What the tags of a token classifier say of spans, whichever scheme they are in."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spanwise.architecture import Label

OUTSIDE = "O"
_BEGINS, _CLOSES = "BSU", "ELSU"


def split_tag(tag: str) -> tuple[str, str]:
    """The prefix, which may be empty, and the label."""
    match = re.fullmatch(r"([BIMELSU])[-_](.+)", tag)
    return (match[1], match[2]) if match else ("", tag)


def roles(tags: Sequence[str], labels: Sequence[Label]) -> NDArray[np.float32]:
    """[3, tags, labels] Whether a tag begins a span, goes on with one, and leaves it open."""
    table = np.zeros((3, len(tags), len(labels)), np.float32)
    columns = {label.name: at for at, label in enumerate(labels)}
    for row, tag in enumerate(tags):
        prefix, name = split_tag(tag)
        column = columns[None if tag == OUTSIDE else name]
        prefix = "S" if labels[column].kind != "entity" else prefix or "I"
        table[:, row, column] = prefix in _BEGINS, prefix not in _BEGINS, prefix not in _CLOSES
    return table
