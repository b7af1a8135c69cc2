"""Invented lines of logs, most of which are full of names and numbers that identify nobody."""

import random

from recipes.bundled.pieces import Piece
from recipes.pii.numbers import filled
from recipes.pii.values import Values

_HEADS = (
    "{stamp} {host} {a}d[{pid}]: |{stamp} {host} {a}[{pid}]: |{stamp} {level} [{a}] {A}{B}: "
    "|[{stamp}] [{a}] |{stamp} {pid} {level} {a}.{b}.{A}{C}: |{level} {stamp} {a}_{b}.py:{n} "
    "|{stamp} {level} {a}-{n} --- [{b}-{c}-{n}] {A}{B}{C} : |{stamp} {host} {a}({b}_{c})[{pid}]: "
)
_TERMS = (
    "{a}|{a}|{a}|{a} {b}|{a} {b} {c}|{A}|{A}{B}|{a}_{b}|{a}={n}|{a}={b}|{a}{B}={big}|{a}_{big}|{n}"
    "|/{a}/{b}/{c}.log|[{a}]|({a})|{big} bytes|port {pid}|{a}.{b}()|0x{hex}|{hex}|v{version}|{n}ms"
    "|{a}: {uuid}|uid={n}|{A}{B}Exception|{a}-{big}|failed|error {n}:|for {a}|from {a}|user {n}"
)
_CUES = {
    "user": "user |user=|for user |unknown user |account |login |by |username: |as |owner=|for ",
    "ip": "from |client |src=|remote ||to /",
    "email": "to=|for |",
    "token": "token=|Bearer |api_key=|secret: ",
    "person": "name=|customer |for ",
}


def log_line(values: Values, chance: random.Random) -> list[Piece]:
    def term(forms: str) -> str:
        words = {key: values.word() for key in "abc"}
        return chance.choice(forms.split("|")).format(
            **words,
            **{key.upper(): word.title() for key, word in words.items()},
            stamp=values("timestamp")[0],
            host=chance.choice([words["c"], words["c"][:4].title()]) + filled("|%|-0%|??", chance),
            level=chance.choice(["INFO", "WARN", "ERROR", "DEBUG", "notice", "Info"]),
            pid=filled("%##|%###|%####", chance),
            n=filled("0|%|%#|%##", chance),
            big=values("big_number")[0],
            hex=values("hash")[0][:8],
            uuid=values("uuid")[0],
            version=values("version")[0],
        )

    parts = [[(term(_TERMS) + " ", None)] for _ in range(chance.randint(2, 6))]
    for slot in chance.choices(list(_CUES), (6, 4, 1, 1, 1), k=chance.choice([0, 0, 1, 1, 2])):
        cue = chance.choice(_CUES[slot].split("|"))
        parts.insert(chance.randint(1, len(parts)), [(cue, None), values(slot), (" ", None)])
    return [(term(_HEADS), None), *(piece for part in parts for piece in part)]
