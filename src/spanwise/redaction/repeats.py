"""Find the other mentions, in the same text, of what is surely to be hidden there."""

from collections.abc import Sequence

from spanwise.redaction.stretches import Stretch
from spanwise.rules.entries import LONGEST_ENTRY, Entry
from spanwise.rules.entry_table import EntryTable
from spanwise.rules.unit_cuts import in_characters
from spanwise.text.concatenation import JoinedTexts


def repeats(
    characters: JoinedTexts,
    texts: Sequence[str],
    records: Sequence[int],
    hidden: Sequence[Sequence[Stretch]],
) -> list[list[Stretch]]:
    """For each text. A mention matches as a dictionary's entry does."""
    sources: dict[str, dict[int, Stretch]] = {}
    for number, (text, stretches) in enumerate(zip(texts, hidden, strict=True)):
        for each in stretches:
            for mention in mentions(each, text):
                sources.setdefault(mention, {}).setdefault(records[number], each)
    found: list[list[Stretch]] = [[] for _ in texts]
    if sources:
        # With a label of its own and a finite weight, each entry gets a rule and displaces none.
        table = EntryTable([Entry(mention, mention, 1.0) for mention in sources], False)
        by_rule = list(sources.values())
        for number, start, end, rule in in_characters(characters, table.find(characters)):
            if source := by_rule[rule].get(records[number]):
                found[number].append(source._replace(start=start, end=end, core=(start, end)))
    return found


def mentions(stretch: Stretch, text: str) -> list[str]:
    """Its core, and for a person, each capitalised word of it: ``Vale`` for ``Nora Vale``.

    Each may be in capitals, and a core of several words in lower case.
    """
    if stretch.probability < 0.5:
        return []
    core = text[slice(*stretch.core)]
    is_person = (stretch.label or "").upper() in ("PER", "PERSON")
    names = [word for word in core.split() if is_person and len(word) > 2 and word.istitle()]
    found = [core, *filter(str.isalpha, names)]
    found += [*map(str.upper, found), *[core.lower()] * (" " in core)]
    return list(filter(_is_distinctive, dict.fromkeys(found)))


def _is_distinctive(mention: str) -> bool:
    """An initial or a short number recurs by chance."""
    letters = sum(map(str.isalpha, mention))
    is_enough = letters >= 2 or letters + sum(map(str.isdigit, mention)) >= 4
    return is_enough and len(mention) <= LONGEST_ENTRY
