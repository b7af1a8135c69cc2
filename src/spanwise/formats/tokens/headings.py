"""Tell from the name of a column or a key whether it holds tokens, tags or sentence ids."""

import re

_TOKENS = re.compile(r"(token|word|form|char(acter)?)s?|(token|word)(text|form)|tokeni[sz]edtext")
_TAGS = re.compile(
    r"(nested|outer|inner|fine|coarse|gold|true)?"
    r"(ner?|bio(es)?|iob(es)?|bilou|biluo|entity|entities|slots?)?"
    r"(tags?|labels?|(coarse|fine|nested)(lit|meto)?)?\d?"
)
_PREDICTIONS = re.compile(r"(pred(icted|ictions?)?|guess(ed)?|system)(ner|tags?|labels?)?")
_SENTENCES = re.compile(
    r"(sent(ence)?|doc(ument)?|utterance|text(?=.))s?(id|idx|index|no|nr|num(ber)?|#)?"
)


def names_tokens(name: str) -> bool:
    return _matches(_TOKENS, name)


def names_tags(name: str) -> bool:
    """Tags of entities, that is: ``pos_tags`` and ``chunk`` are not."""
    return _matches(_TAGS, name)


def names_predictions(name: str) -> bool:
    return _matches(_PREDICTIONS, name)


def names_sentences(name: str) -> bool:
    return _matches(_SENTENCES, name)


def _matches(pattern: re.Pattern[str], name: str) -> bool:
    plain = re.sub(r"[\s_.:-]", "", name.lower())
    return bool(plain.strip("0123456789") and pattern.fullmatch(plain))
