"""Invented records, written as forms, JSON, log fields, markup and rows of a table."""

import random
from collections import defaultdict

from recipes.bundled.pieces import Piece
from recipes.pii.numbers import filled
from recipes.pii.templates import FOLDER
from recipes.pii.values import LABELS, Values

_GROUPS = (
    "person|person|person|first last|first last|last first|last_first|person email|person phone|dob"
    "|person dob|person ssn dob|person national_id dob|card cvv card_expiry|card card_expiry cvv"
    "|street address_city postcode|street unit address_city address_region postcode|address|email"
    "|phone|user password|user ip|routing account|building street_name postcode address_city"
)
_LAYOUTS = (
    # what stands before the fields, a field, what stands between two, and what follows them
    ("", "K: V", "\n", ""),
    ("", "K: V", "\n", ""),
    ("", "K: V", ", ", ""),
    ("", "K: V", " | ", ""),
    ("", "K: V", ". ", "."),
    ("", "K V", "; ", ""),
    ("", "K\tV", "\n", ""),
    ("", "K\nV", "\n\n", ""),
    ("", "- **K:** V", "\n", ""),
    ("", "| K | V |", "\n", ""),
    ("", "K - V", "\n", ""),
    ("{", '"k": "V"', ", ", "}"),
    ("{", '"k":"V"', ",", "}"),
    ("{", '"k": V', ", ", "}"),
    ("{\n  ", '"k": "V"', ",\n  ", "\n}"),
    ("{", "'k': 'V'", ", ", "}"),
    ("", "k=V", " ", ""),
    ("", 'k="V"', " ", ""),
    ("?", "k=V", "&", ""),
    ("", "k: V", "\n", ""),
    ("", "k = 'V'", "\n", ""),
    ("<item>", "<k>V</k>", "", "</item>"),
    ("<row ", 'k="V"', " ", "/>"),
)
_ROWS = (("", ",", ""), ("", ",", ""), ("", "\t", ""), ("", ";", ""), ('"', '","', '"'))
_ROWS += (("| ", " | ", " |"), ("<td>", "</td><td>", "</td>"), ("('", "', '", "')"), ("", ", ", ""))
_CAPTIONS = "file name|file name|file name|file name|file|path|Attached|href|title|heading"
_CAPTIONS += "|sheet|style|Subject|alt|description|label|note|text"
_ENDINGS = "pdf txt docx csv xlsx html md eml json png jpg log py zip"
_PLAIN_IN_A_ROW = ("order", "big_number")
"""Without a name, these look like identifiers, and so are left out beside a person."""


class Records:
    """Draws records from the fields' names in ``texts/fields.tsv``."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._names: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for line in (FOLDER / "fields.tsv").read_text("utf-8").splitlines():
            if line.count("\t") == 2:
                language, slot, names = line.split("\t")
                self._names[language].setdefault(slot, []).extend(names.split("|"))

    def draw(self, language: str, values: Values) -> list[Piece]:
        chance, slots = self._chance, self._slots(language)
        if chance.random() < 0.15:
            return self._table(slots, language, values)
        if is_alone := chance.random() < 0.3:  # as a cell is read, with its column's name
            slots = [chance.choice(slots)]
        before, field, between, after = _LAYOUTS[0] if is_alone else chance.choice(_LAYOUTS)
        if language == "zh" and chance.random() < 0.7:
            field, between = field.replace("K: ", "K："), between.replace(", ", "，")
        values.forget()
        style, pieces = chance.randrange(6), [(before, None)]
        for slot in slots:
            name = self._name(slot, language, values)
            key = _as_key(name, style)
            name = (
                key
                if is_alone and style % 2
                else [name.capitalize(), name.title(), name.upper() if len(name) < 5 else name][
                    style % 3
                ]
            )
            left, right = (
                "".join({"K": name, "k": key}.get(c, c) for c in part) for part in field.split("V")
            )
            pieces += (left, None), self._value(slot, values), (right, None), (between, None)
        return [*pieces[:-1], (after, None)]

    def _slots(self, language: str) -> list[str]:
        chance, known = self._chance, list(self._names[language] | self._names["en"])
        harmless = [slot for slot in known if slot not in LABELS]
        usual = ["order", "big_number", "number", "date", "timestamp", "amount", "org", "=", "="]
        groups = [
            [chance.choice(chance.choice([harmless, usual]))] for _ in range(chance.randint(1, 4))
        ]
        if chance.random() < 0.72:
            groups = groups[: chance.randrange(4)]
            groups += [
                each.split() for each in chance.sample(_GROUPS.split("|"), chance.randint(0, 3))
            ]
            groups += [[slot] for slot in chance.sample(sorted(LABELS), chance.randint(1, 2))]
        chance.shuffle(groups)
        return list(dict.fromkeys(slot for group in groups for slot in group))

    def _name(self, slot: str, language: str, values: Values) -> str:
        chance = self._chance
        if slot == "=":
            return values.word()
        if slot in ("big_number", "number", "uuid", "order") and chance.random() < 0.3:
            return (
                f"{values.word()} {chance.choice(['id', 'id', 'count', 'size', 'total', 'index'])}"
            )
        if slot in ("person", "email", "phone", "address") and chance.random() < 0.15:
            return values.word()
        own, english = (self._names[each].get(slot) for each in (language, "en"))
        name = chance.choice((own or english) if chance.random() < 0.85 else (english or own))
        return f"{values.word()} {name}" if chance.random() < 0.06 else name

    def _value(self, slot: str, values: Values) -> Piece:
        if slot == "=":
            return self._chance.choice([values.word(), "true", "false", "null", "N/A"]), None
        if slot.startswith("="):
            return self._chance.choice(slot[1:].split("|")), None
        return values(slot, "1")

    def _table(self, slots: list[str], language: str, values: Values) -> list[Piece]:
        chance = self._chance
        before, between, after = chance.choice(_ROWS)
        if any(slot in LABELS for slot in slots):
            slots = [slot for slot in slots if slot not in _PLAIN_IN_A_ROW]
        pieces = list[Piece]()
        if chance.random() < 0.35:
            style = chance.randrange(6)
            names = (_as_key(self._name(slot, language, values), style) for slot in slots)
            pieces.append((f"{before}{between.join(names)}{after}\n", None))
        for _ in range(chance.randint(1, 3)):
            values.forget()
            for at, slot in enumerate(slots):
                pieces += (between if at else before, None), self._value(slot, values)
            pieces.append((f"{after}\n", None))
        return pieces


def caption(values: Values, chance: random.Random) -> list[Piece]:
    """A file's name, a title or the like, under the field that documents give it."""
    field = chance.choice(_CAPTIONS.split("|"))
    is_file = "file" in field or field in ("path", "Attached", "href")
    case = chance.choice([str, str, str.title, str.capitalize])
    words = [values.word() for _ in range(chance.randint(1, 3))]
    words += [filled("%|v%|20##|0%|20##-0%-1#|final|??", chance)] * (chance.random() < 0.3)
    parts: list[Piece] = [(case(word), None) for word in words]
    gap = chance.choice("_- " if is_file else " ")
    if chance.random() < 0.3:
        slots = (
            ["person", "person", "last", "first"]
            if gap == " "
            else ["name_slug", "name_slug", "last"]
        )
        parts[chance.randrange(len(parts))] = values(chance.choice(slots))
    ending = "." + chance.choice(_ENDINGS.split()) if is_file and chance.random() < 0.7 else ""
    pieces = [piece for part in parts for piece in ((gap, None), part)][1:]
    return [(f"{field}: " * (chance.random() < 0.85), None), *pieces, (ending, None)]


def _as_key(name: str, style: int) -> str:
    """A field's name in snake case, camel case or one of their relatives."""
    words = name.split()
    camel = words[0] + "".join(map(str.title, words[1:]))
    snake = "_".join(words)
    return (snake, snake, camel, camel, snake.upper(), "".join(map(str.title, words)))[style]
