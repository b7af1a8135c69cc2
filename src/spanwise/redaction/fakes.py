"""Plausible values to stand in for personal data, from Faker.

A fake has its original's kind and script, and a number's layout. It says nothing else about it.
"""

import re
import threading
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import cache
from importlib import import_module
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

import regex
from faker import Faker

_PEOPLE = ("PERSON", "PER")
_HAN = regex.compile(r"\p{Han}")
_WORD = regex.compile(r"[\p{L}\p{M}]{2,}")
_LOCALES = ("en_US", "en_GB", "en_IE", "de_DE", "es_ES", "fr_FR", "it_IT", "nl_NL", "pt_BR")
_TRIES_IN_ENGLISH, _TRIES_OF_ONE_WORD = 6, 16
"""As a key uses up the names, they come from more countries, and then are double-barrelled."""
_SHORTEST = 6
"""A shorter number would turn up in other text by chance, and be restored there."""
_CALENDAR = {"march", "april", "august", "summer", "autumn", "winter", "sunday", "monday", "friday"}
_LOCK = threading.Lock()

_Maker = Callable[[Faker, str], str]


def has_maker(label: str) -> bool:
    return label in _MAKERS


def fake(original: str, label: str, seed: str, attempt: int, *, is_surname: bool) -> str:
    """A value of the kind of ``label``. The same arguments give the same one."""
    if words_of_name(original, label):
        return _name_word(Random(seed), attempt, is_surname=is_surname)
    with _LOCK:
        faker = _faker("zh_CN" if _HAN.search(original) or label == "CN_ID" else "en_US")
        faker.seed_instance(seed)
        return _MAKERS[label](faker, original)


def words_of_name(original: str, label: str) -> list[str]:
    """The words of a person's name, unless it is Chinese. Initials are none."""
    is_name = label in _PEOPLE and not _HAN.search(original)
    return _WORD.findall(original) if is_name else []


def name_of(original: str, fake_word: Callable[[str], str], seed: str) -> str:
    """A name with a fake for each word, and other initials and digits."""
    draw = Random(seed)
    parts = regex.split(f"({_WORD.pattern})", original)
    return "".join(
        fake_word(part) if at % 2 else _like(part, draw) for at, part in enumerate(parts)
    )


def _name_word(draw: Random, attempt: int, *, is_surname: bool) -> str:
    names = _names(_LOCALES[: 1 if attempt < _TRIES_IN_ENGLISH else None], is_surname)
    return "-".join(draw.choices(names, k=1 if attempt < _TRIES_OF_ONE_WORD else 2))


@cache
def _names(locales: Sequence[str], is_surname: bool) -> list[str]:
    """Without the names that are also common words, as those would be restored in a reply."""
    words = import_module("faker.providers.lorem.en_US").Provider
    common = _CALENDAR.union(words.word_list, *words.parts_of_speech.values())
    people = (import_module(f"faker.providers.person.{locale}").Provider for locale in locales)
    names = {
        name for each in people for name in (each.last_names if is_surname else each.first_names)
    }
    return sorted(
        name
        for name in names
        if re.fullmatch("[A-Z][a-z]{4,}", name) and name.lower() not in common
    )


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale)


def _like(original: str, draw: Random) -> str:
    """Other digits and letters in the same layout."""

    def other(character: str) -> str:
        if character.isnumeric():
            return draw.choice(digits)
        if character.isalpha():
            return draw.choice(ascii_lowercase if character.islower() else ascii_uppercase)
        return character

    return "".join(map(other, original))


def _number(faker: Faker, original: str) -> str:
    missing = _SHORTEST - sum(map(str.isalnum, original))
    return _like(" ".join(original.split()) + "0" * missing, faker.random)


def _phone(faker: Faker, original: str) -> str:
    """It keeps the original's layout, with its trunk prefix or its country code's first digit."""
    layout = " ".join(original.split())
    if sum(map(str.isdigit, layout)) < _SHORTEST or _WORD.search(layout):
        layout = "555-555-5555"
    kept = len(layout) - len(re.sub(r"^\(?(?:\+\d|[01])", "", layout))
    return layout[:kept] + re.sub(r"\d", lambda _: faker.random.choice(digits[2:]), layout[kept:])


def _laid_out(number: str, original: str) -> str:
    """A number in the original's groups, if it has as many letters and digits."""
    if sum(map(str.isalnum, original)) != len(number):
        return number
    characters = iter(number)
    return "".join(next(characters) if c.isalnum() else c for c in " ".join(original.split()))


def _date(faker: Faker, original: str) -> str:
    day = date(1940, 1, 1) + timedelta(faker.random.randrange(65 * 365))
    if "年" in original:
        return f"{day.year}年{day.month}月{day.day}日"
    if match := re.fullmatch(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d+", original):
        order = "Ymd" if match[1] else "mdY" if match[2] == "/" else "dmY"
        return day.strftime((match[1] or match[2]).join(f"%{field}" for field in order))
    return f"{day.day} {day:%B} {day.year}"


def _address(faker: Faker, original: str) -> str:
    if _HAN.search(original):
        return faker.address()
    street = faker.street_address()
    is_whole = "," in original or "\n" in original
    return f"{street}, {faker.city()} {faker.postcode()}" if is_whole else street


_MAKERS: dict[str, _Maker] = {
    **dict.fromkeys(_PEOPLE, lambda faker, _: faker.name()),
    **dict.fromkeys(("PLACE", "GPE", "LOC", "CITY"), lambda faker, _: faker.city()),
    **dict.fromkeys(("BIRTH_DATE", "DATE"), _date),
    "ADDRESS": _address,
    "ORG": lambda faker, _: faker.company(),
    "EMAIL": lambda faker, _: faker.safe_email(),
    "USERNAME": lambda faker, _: f"{faker.user_name()}{faker.random_int(10, 99)}",
    "URL": lambda faker, _: f"https://example.com/{faker.user_name()}",
    "SECRET": lambda faker, _: faker.password(16, special_chars=False),
    "IP": lambda faker, original: faker.ipv6() if ":" in original else faker.ipv4_private(),
    "ID": _number,
    "PHONE": _phone,
    "CARD": lambda faker, original: _laid_out(faker.credit_card_number("visa16"), original),
    "IBAN": lambda faker, original: _laid_out(faker.iban(), original),
    "SSN": lambda faker, _: faker.ssn(),
    "CN_ID": lambda faker, _: _chinese_id(faker),
}


def _chinese_id(faker: Faker) -> str:
    """Faker's own depends on today's date, so a resumed run would give another."""
    from stdnum.cn import ric

    born = _date(faker, "2000-01-01").replace("-", "")
    number = f"110101{born}{faker.random.randrange(1000):03}"
    return number + str(ric.calc_check_digit(number + "0"))
