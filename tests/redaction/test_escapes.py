"""Escapes and base64 hide nothing from the search, and are never cut in two."""

import json
import random
from base64 import b64encode, encodebytes, urlsafe_b64encode
from urllib.parse import quote

import pytest

from spanwise import Entry, Redactor

NAMES = ["José Núñez", "王小明", "Nora 𠮷田"]
ENCODINGS = {
    "percent": lambda text: quote(text, safe=""),
    "json": lambda text: json.dumps(text)[1:-1],
    "entities": lambda text: "".join(c if c in "aeiou " else f"&#{ord(c)};" for c in text),
    "quoted-printable": lambda text: quote(text, safe=" @").replace("%", "="),
}


@pytest.fixture(scope="module")
def redactor():
    return Redactor(labels=[], dictionary=[Entry(name, "PERSON") for name in NAMES])


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_only_the_escapes_of_what_is_found_are_hidden(redactor, encode):
    rng = random.Random(0)
    kinds = dict.fromkeys(NAMES, "[PERSON]") | {"4111 1111 1111 1111": "[CARD]"}
    for _ in range(30):
        words = rng.choices([*kinds, "é", "and so"], k=4)
        lines = [f'"{encode(word)}{encode(", ")}"' for word in words]
        new = [f'"{kinds.get(word) or encode(word)}{encode(", ")}"' for word in words]
        joint = rng.choice([" ", "\n", "\nplain\r\n"])
        assert redactor(joint.join(lines)).text == joint.join(new)


@pytest.mark.parametrize(
    "token",
    [
        b64encode(b"Write to bo@example.com?").decode(),
        urlsafe_b64encode(b"???>>> bo@example.com").decode().rstrip("="),
        b64encode("bo@example.com".encode("utf-16-le")).decode(),
        encodebytes(b"Nothing much. " * 9 + b"bo@example.com").decode().strip(),
    ],
)
def test_base64_is_hidden_whole_if_it_holds_a_value(redactor, token):
    assert redactor(f"data={token}\nThat is all.").text == "data=[EMAIL]\nThat is all."


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        (r'"to:\nNora \ud842\udfb7\u7530\tok"', r'"to:\n[PERSON]\tok"'),
        ("\x1b[32mJosé Núñez\x1b[0m", "\x1b[32m[PERSON]\x1b[0m"),
        ("/user/Ym9iYnlAZXhhbXBsZS5jb20/inbox", "/user/[EMAIL]/inbox"),
        (r"C:\tom@example.com", r"C:\[EMAIL]"),
        (r'100%25 AT&amp;T &nope; %zz %ED%A0%80 "\\\ud800" dGhlIHdlYXRoZXIgaXMgZmluZQ==', None),
    ],
)
def test_what_lies_around_a_value_stays(redactor, text, hidden):
    assert redactor(text).text == (hidden or text)


def test_an_escaped_value_is_restored_as_it_was_stored():
    redactor, text = Redactor(labels=[], stand_ins="numbered"), "?card=4111%201111%201111%201111&a"
    assert redactor(text).text == "?card=[CARD_1]&a"
    assert redactor.restore(redactor(text).text) == text
