"""Hashes that tell whether two runs are the same run."""

import hashlib
from collections.abc import Iterable, Sequence

from spanwise.config import TrainConfig
from spanwise.doc import Doc, Phrase, Span
from spanwise.text.partial import KEY

FREE_ON_RESUME = {"device", "threads", "checkpoint_minutes", "data_credit", "licence"}
"""The settings that may change within a run."""


def request_of(config: TrainConfig, parts: Sequence[Sequence[Doc]], more: object = None) -> str:
    """A hash of what a user asked for: the settings given, and each part of the data.

    To give ``dev_share`` its default value is a request too, since it has few examples held out.
    """
    given = config.model_dump(exclude=FREE_ON_RESUME, exclude_defaults=True)
    docs = (doc for part in parts for doc in part)
    found = fingerprint(docs, ([len(part) for part in parts], sorted(given.items()), more))
    return found + ".dev" * ("dev_share" in config.model_fields_set - given.keys())


def fingerprint(docs: Iterable[Doc], more: object) -> str:
    """A hash of all in the documents that training reads, and of any other plain data.

    Which spans are words is hashed on its own, after a dot: see ``matches``.
    """
    digest, words = hashlib.sha256(ascii(more).encode()), hashlib.sha256()
    for doc in docs:
        items: list[Span | Phrase] = [*doc.spans, *doc.phrases]
        marks = [(each.start, each.end, each.label) for each in items]
        digest.update(ascii((doc.text, doc.tokens, doc.intent, marks)).encode())
        words.update(bytes(bool(span.is_word) for span in doc.spans))
        if KEY in doc.meta:
            digest.update(ascii(doc.meta[KEY]).encode())
    return f"{digest.hexdigest()}.{words.hexdigest()[:16]}"


def matches(stored: object, current: str) -> bool:
    """Whether two fingerprints agree. Model and checkpoint format 1 stored only the first hash."""
    return stored in (current, current.partition(".")[0])
