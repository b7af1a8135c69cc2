"""The value and the label of each slot that the templates may hold."""

import random
from collections.abc import Callable, Container
from functools import partial

import wordfreq

from recipes.bundled.pieces import Piece
from recipes.pii import dates, numbers
from recipes.pii.numbers import filled
from recipes.pii.people import People, Person, in_ascii
from recipes.pii.places import Places

_SLOTS_OF = {
    "PERSON": "person first last last_first initial_last name_slug",
    "ADDRESS": "address address_lines street street_name building unit postcode address_city "
    "address_region coordinates",
    "BIRTH_DATE": "dob",
    "ID": "national_id passport licence tax_id account routing swift medical_id policy case plate "
    "vin member_id device_id mac wallet last_four",
    "USERNAME": "user handle",
    "SECRET": "password pin cvv card_expiry api_key token",
    "URL": "profile_url",
    "PLACE": "city region country",
} | {
    slot.upper(): slot
    for slot in ["email", "phone", "card", "iban", "ip", "ssn", "cn_id", "org", "date"]
}
LABELS = {slot: label for label, slots in _SLOTS_OF.items() for slot in slots.split()}
_MAIL_HOSTS = (
    "gmail.com yahoo.com outlook.com hotmail.com example.com example.org gmx.de qq.com 163.com"
)
_PROFILES = (
    "linkedin.com/in/{slug}|linkedin.com/in/{slug}-{hex}|facebook.com/{user}|twitter.com/{user}"
    "|instagram.com/{user}|github.com/{user}|youtube.com/@{user}|{slug}.com|{last}.{ending}"
    "|{host}/in/{slug}-{hex}|{host}/~{user}|{host}/users/{user}|{host}/profile/{user}|t.me/{user}"
    "|{user}.{host}|{last}.{ending}/{word}|{slug}.{ending}/"
    "|{last}-{word}.{ending}/{word}/{word}.html"
    "|facebook.com/profile.php?id={digits}|{host}/{slug}"
)
_PAGES = (
    "{host}|{host}/{word}|docs.{host}/{word}/{word}-{word}"
    "|{host}/{word}?{word}={digits}|{host}/{word}/{word}.html"
)
_USERS = (
    "{f}{last}|{f}{last}|{first}.{last}|{first}_{last}|{first}{last}"
    "|{first}{n}|{last}{f}|{first}{l}"
    "|{f}{last}{n}|{first}_{n}|{word}{word2}|{word}_{word2}{n}|{Word}{Word2}{n}|{first}{last}{n}"
    "|{last}{first}|{first}.{last}{n}|{word}{first}|{last}{n}"
    "|{Word}{Word2}|{f}.{last}|{first}-{last}"
    "|{first}|{last}|{last}{first}|{word}"
)
_PASSWORDS = (
    "{Word}{n}{s}|{Word}{Word2}{n}|{word}-{Word2}-{n}|{word}{n}|{Word}{s}{year}|{Word}{year}{s}"
    "|{word}_{word2}{s}{n}|{noise}|{noise}|{noise}|{word}-{word2}-{word3}"
    "|{leet}{n}{s}|{word}{word2}"
)
_MONEY = {
    "en": "${}|${}|£{}|€{}|{} USD|{} dollars|{}",
    "zh": "{}元|¥{}|{}块|{}万元",
    "pt": "R$ {}|{} €|{} reais",
}


def common_words(language: str, names: Container[str]) -> list[str]:
    """A language's frequent words that are not among the ``names``, the commonest first."""
    listed = wordfreq.top_n_list("en" if language == "zh" else language, 30_000)[100:]
    return [word for word in listed if len(word) > 3 and word.isalpha() and word not in names]


class Values:
    """Fills slots in one language. Slots with the same digit share a person until ``forget``."""

    def __init__(
        self,
        language: str,
        people: People,
        places: Places,
        chance: random.Random,
        names: Container[str] = (),
    ) -> None:
        self._language, self._people, self._chance = language, people, chance
        self._words = common_words(language, names)
        self._cast: dict[str, Person] = {}
        self._given: dict[str, str] = {}
        self._personal: dict[str, Callable[[Person], str]] = {
            "person": lambda who: who.full,
            "first": lambda who: who.first,
            "last": lambda who: who.last,
            "last_first": lambda who: f"{who.last}, {who.first}" if " " in who.full else who.full,
            "initial_last": self._initialled,
            "name_slug": self._slug,
            "user": self._user,
            "handle": lambda who: "@" + self._user(who),
            "email": self._email,
            "profile_url": partial(self._url, _PROFILES),
            "url": partial(self._url, _PAGES),
        }
        self._plain = places.slots(language)
        self._plain |= {
            slot: partial(numbers.number, slot, language, chance) for slot in numbers.SLOTS
        }
        self._plain |= {
            "address_city": self._plain["city"],
            "address_region": self._plain["region"],
            "dob": partial(dates.written, language, 1925, 2016, chance),
            "date": lambda: dates.written(
                language, chance.choice([1975, *[2012] * 6]), 2035, chance
            ),
            "timestamp": partial(dates.timestamp, chance),
            "year": lambda: str(chance.randint(1970, 2035)),
            "amount": self._amount,
            "password": self._password,
            "api_key": partial(numbers.key, chance),
            "token": partial(numbers.key, chance),
        }

    def forget(self) -> None:
        self._cast.clear()
        self._given.clear()

    def __call__(self, slot: str, digit: str = "") -> Piece:
        if digit and slot + digit in self._given:
            value = self._given[slot + digit]
        elif slot in self._personal:
            if not digit or digit not in self._cast:
                self._cast[digit] = self._people.draw(self._language)
            value = self._personal[slot](self._cast[digit])
        else:
            value = self._plain[slot]()
        self._given[slot + digit] = value
        return value, LABELS.get(slot)

    def _plain_word(self) -> str:
        return in_ascii(self.word())[:10] or "note"

    def word(self) -> str:
        """A word that is no name. The commoner ones come more often."""
        return self._words[int(len(self._words) * self._chance.random() ** 2)]

    def _pick(self, choices: str) -> str:
        return self._chance.choice(choices.split("|"))

    def _parts(self) -> dict[str, str]:
        word, second, n = (
            self._plain_word(),
            self._plain_word(),
            filled("%|##|##|###|19##|####", self._chance),
        )
        return {
            "word": word,
            "word2": second,
            "Word": word.title(),
            "Word2": second.title(),
            "n": n,
        }

    def _initialled(self, who: Person) -> str:
        if " " not in who.full:
            return who.full
        forms = "{f}. {last}|{f}. {last}|{f}. {last}|{f}.{m}. {last}"
        forms += "|{f} {last}|{first} {l}.|{last} {f}."
        names = {"f": who.first[0], "l": who.last[0], "m": filled("?", self._chance)}
        return self._pick(forms).format(first=who.first, last=who.last, **names)

    def _slug(self, who: Person) -> str:
        case = self._chance.choice([str.lower, str.title, str.title])
        names = who.login if self._chance.random() < 0.8 else who.login[::-1]
        return self._pick("_|_|-|.|").join(map(case, names))

    def _user(self, who: Person) -> str:
        first, last = who.login
        return self._pick(_USERS).format(
            first=first, last=last, f=first[0], l=last[0], **self._parts()
        )

    def _host(self) -> str:
        return self._pick("example|{word}|{word}{word2}".format(**self._parts())) + self._pick(
            ".com|.com|.org|.net|.io|.de|.co.uk|.edu"
        )

    def _email(self, who: Person) -> str:
        host = self._chance.choice([self._host(), self._chance.choice(_MAIL_HOSTS.split())])
        return f"{self._user(who)}@{host}"

    def _url(self, forms: str, who: Person) -> str:
        path = self._pick(forms).format(
            slug=self._pick("-|-|").join(who.login),
            last=who.login[1],
            user=self._user(who),
            host=self._host(),
            word=self._plain_word(),
            ending=self._pick("com|com|net|org|info|biz|me|dev"),
            hex=filled("^^^^|^^^^^^^^", self._chance),
            digits=filled("%##|%########", self._chance),
        )
        return self._pick("https://|https://|https://www.|http://www.|http://|www.|") + path

    def _password(self) -> str:
        chance, parts = self._chance, self._parts()
        letters = list(filled("~" * chance.randint(7, 14), chance))
        for _ in range(chance.randrange(4)):
            letters.insert(chance.randint(0, len(letters)), chance.choice("!@#$%^&*_+(-)"))
        leet = parts["Word"].translate(str.maketrans("aoeis", "@031$"))
        more = {"s": chance.choice("!!!@#$*?"), "year": chance.randint(1980, 2030), "leet": leet}
        return self._pick(_PASSWORDS).format(
            noise="".join(letters), word3=self.word(), **parts, **more
        )

    def _amount(self) -> str:
        forms = "%#|%##|%#.##|%##.##|%,###|%#,###.##|%###|%##,000"
        amount = filled(forms, self._chance)
        if self._language not in ("en", "zh"):
            amount = amount.translate(str.maketrans(",.", ".,"))
        return self._pick(_MONEY.get(self._language, "{} €|{} €|{} EUR|€ {}|{} euro")).format(
            amount
        )
