"""Read a user's lexicon: a word list, jieba's dictionary format, or word2vec text vectors."""

import logging
import re
import warnings
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np

from spanwise.errors import DataError, DataWarning, Source, located
from spanwise.extras import require
from spanwise.formats.lines import Line, filled, read_lines
from spanwise.formats.word_lists import refuse_spreadsheet
from spanwise.rules.files import NUMBER, split_jieba
from spanwise.text.concatenation import Splitter
from spanwise.text.lexicon import FREQUENCY_BUCKETS, Lexicon
from spanwise.text.normalise import fold, unit_form

_log = logging.getLogger("spanwise")


def read_lexicon(name: str, splitter: Splitter, encoding: str) -> Lexicon:
    """Read a file, or with the name ``jieba`` that package's word list."""
    if name == "jieba":
        name, encoding = _jieba_path(), "utf-8"
    lines = (Line(x.text.strip(), x.source) for x in read_lines(name, encoding) if x.text.strip())
    first = next(lines, None)
    if first is None:
        raise DataError("The lexicon is empty. Give a word a line.", Source(name))
    if re.fullmatch(r"\d+ \d+", first.text):  # word2vec's header: words, dimensions
        lexicon = _vectors(lines, int(first.text.split()[1]), splitter)
    elif re.fullmatch(rf"\S+(?:\s+{NUMBER}){{3,}}", first.text):
        lexicon = _vectors(chain([first], lines), len(first.text.split()) - 1, splitter)
    else:
        listed = [first, *lines]
        refuse_spreadsheet(listed)
        lexicon = _word_list(listed, splitter)
    if not lexicon.words:
        raise DataError("The lexicon has no word. Give a word a line.", Source(name))
    return lexicon


def read_counts(name: str, encoding: str) -> dict[str, tuple[float, str]]:
    """The count and the tag of each word of a word list. A word without a count has 1."""
    lines = filled(read_lines(*(_jieba_path(), "utf-8") if name == "jieba" else (name, encoding)))
    refuse_spreadsheet(lines)
    entries = (_entry(text.strip(), source, spaced=False) for text, source in lines)
    return {word: (max(count, 1), tag) for word, count, tag in entries}


def _jieba_path() -> str:
    require("train", "jieba's word list", "jieba")
    spec = find_spec("jieba")
    assert spec is not None
    return str(Path(spec.origin or "").with_name("dict.txt"))


def report_matches(lexicon: Lexicon, sample: Sequence[Sequence[str]], name: str) -> None:
    """Say how much the lexicon has to do with the data: a file of another form matches nothing."""
    fraction = sum(lexicon.match(forms).any() for forms in sample) / len(sample)
    _log.info(f"Lexicon: {len(lexicon.words):,} words, found in {fraction:.0%} of the sentences.")
    if not fraction:
        message = (
            f"No entry, such as {lexicon.words[0][:40]!r}, was found in the data. "
            "Give a word a line, with any count and tag after tabs."
        )
        warnings.warn(located(message, Source(name)), DataWarning, stacklevel=2)


def _entry(line: str, source: Source, spaced: bool) -> tuple[str, float, str]:
    """``word [count] [tag]``. Where an entry may hold spaces, only tabs part the fields."""
    if "\t" not in line and not spaced:
        word, count, tag = split_jieba(line, lenient=True)
        return word, count or 0.0, tag or ""
    word, *rest = (field.strip() for field in line.split("\t") if field.strip())
    counts = [field for field in rest if re.fullmatch(NUMBER, field)]
    tags = [field for field in rest if field not in counts]
    if len(counts) > 1 or len(tags) > 1:
        raise DataError("Expected a word, a count and a tag at most. Remove the rest.", source)
    return word, float(*counts), "".join(tags)


def _word_list(lines: Iterable[Line], splitter: Splitter) -> Lexicon:
    found: dict[str, tuple[int, str]] = {}
    for line, source in lines:
        word, count, tag = _entry(line, source, splitter.units == "words")
        bucket = int(min(max(count, 0), 2 ** (FREQUENCY_BUCKETS - 2))).bit_length()
        key = _key(word, splitter)
        if key and bucket > found.get(key, (-1, ""))[0]:
            found[key] = bucket, tag
    return Lexicon(
        words=list(found),
        buckets=[bucket for bucket, _ in found.values()],
        tags=[tag for _, tag in found.values()],
        joiner=_joiner(splitter),
    )


def _vectors(lines: Iterable[Line], size: int, splitter: Splitter) -> Lexicon:
    """Such files list frequent words first, so rank stands in for frequency."""
    found: dict[str, np.ndarray] = {}
    for line, source in lines:
        fields = line.split()
        try:
            vector = np.array(fields[-size:], np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if len(vector) != size or len(fields) > size + 1 or not np.isfinite(vector).all():
            raise DataError(f"Expected a word and {size} numbers. Mend or remove the line.", source)
        if key := _key("".join(fields[:-size]), splitter):
            found.setdefault(key, vector)
    ranks = range(len(found))
    return Lexicon(
        words=list(found),
        buckets=[max(FREQUENCY_BUCKETS - 1 - (rank // 32).bit_length(), 0) for rank in ranks],
        tags=[""] * len(found),
        joiner=_joiner(splitter),
        vector_size=size,
        vectors=np.array(list(found.values()), np.float32),
    )


def _joiner(splitter: Splitter) -> str:
    return " " if splitter.units == "words" else ""


def _key(word: str, splitter: Splitter) -> str:
    if splitter.units == "characters":
        return fold(unit_form("".join(word.split()), simplify=splitter.simplify))
    return fold(" ".join(splitter.forms(word, splitter.offsets(word))))
