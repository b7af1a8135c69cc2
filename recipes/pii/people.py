"""Invented people of many origins, with the forms that their names take."""

import csv
import random
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import jieba
import regex

LOCALES = {
    "en": "en en en_US en_US en_US en_GB en_IE en_NZ en_IN",
    "de": "de_DE de_DE de_AT de_CH de_LU tr_TR",
    "es": "es_ES es_ES es_MX es_AR es_CO",
    "fr": "fr_FR fr_BE fr_BE fr_CA fr_CH fr_DZ",
    "it": "it_IT",
    "pt": "pt_BR pt_PT",
    "nl": "nl_NL nl_BE",
    "zh": "han",
}
_ELSEWHERE = (
    "az_AZ cs_CZ da_DK en_IN en_IN en_KE en_KE en_NG en_PK en_TH"
    " et_EE fi_FI ga_IE ha_NG hr_HR hu_HU "
    "id_ID ig_NG is_IS lt_LT lv_LV no_NO pl_PL ro_RO sk_SK sl_SI sv_SE sw tr_TR tw_GH uz_UZ vi_VN "
    "yo_NG zu_ZA de_DE es_ES fr_BE it_IT pt_BR nl_NL pinyin pinyin world world world world"
)
_OTHER_SCRIPTS = "han han han ru_RU ru_RU uk_UA el_GR ar_AA he_IL hi_IN ja_JP ko_KR th_TH fa_IR"
_UNSPACED = ("han", "ko_KR", "ja_JP")
_SYLLABLES = (
    "wei xiao jun ming hua li ying jie yan hong yu chen xin hao ting qing zhi jia mei ling feng bo "
    "lei yi zi han xuan rui kai wen long yang fang juan qiang guo jian xue lin shu"
)
_PARTICLES = ("van", "van der", "de", "da", "von", "del", "de la", "bin", "al", "dos", "Di", "El")


def is_held_out(name: str) -> bool:
    """Whether a name is kept from training, so that recall can be measured on unseen names."""
    return zlib.crc32(name.lower().encode()) % 7 == 0


def names_by_country(corpora: Path) -> dict[str, tuple[list[str], list[str]]]:
    """Each country's common forenames and surnames, in Latin letters."""
    found: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for at, kind in enumerate(("forenames", "surnames")):
        with (corpora / f"names/common-{kind}-by-country.csv").open(encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                if name := row["Romanized Name"].strip():
                    found[row["Country"]][at].append(name)
    return dict(found)


def in_ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


class Person(NamedTuple):
    """``login`` holds the two names as they stand in an address or a user name."""

    first: str
    last: str
    full: str
    login: tuple[str, str]


class People:
    """Draws people for a language: most with names that are at home there, and some from afar.

    ``mentions`` are names from real text. Some names are spliced from two, so that the model meets
    many that are in no word list.
    """

    def __init__(self, corpora: Path, mentions: Iterable[str], chance: random.Random) -> None:
        self._chance = chance
        world = names_by_country(corpora).values()
        pairs = [name.split() for name in sorted(set(mentions))]
        pairs = [pair for pair in pairs if len(pair) == 2 and all(map(_is_plain_name, pair))]
        surnames = import_module("faker.providers.person.zh_CN").Provider
        syllables = _SYLLABLES.split()
        pools = {
            "world": tuple([name for each in world for name in each[at]] for at in (0, 1)),
            "real": tuple([pair[at] for pair in pairs] for at in (0, 1)),
            "han": _chinese_names(list(surnames.last_names)),
            "pinyin": (
                [(a + b).title() for a in syllables for b in ["", "", "", *syllables]],
                list(surnames.last_romanized_names),
            ),
        }
        for locale in " ".join([*LOCALES.values(), _ELSEWHERE, _OTHER_SCRIPTS]).split():
            pools.setdefault(locale, None if locale in pools else _of_faker(locale))
        self._pools = {
            key: [[name for name in names if not is_held_out(name)] for names in pool]
            for key, pool in pools.items()
        }

    def names(self) -> set[str]:
        """Every name that it may draw, in lower case."""
        return {name.lower() for pool in self._pools.values() for part in pool for name in part}

    def draw(self, language: str) -> Person:
        chance = self._chance
        weights = (90, 4, 5, 1) if language == "zh" else (50, 28, 20, 2)
        group = chance.choices([LOCALES[language], _ELSEWHERE, "real", _OTHER_SCRIPTS], weights)[0]
        origin = chance.choice(group.split())
        first, last = self._name(origin, 0), self._name(origin, 1)
        login = [_login(first) or _login(self._name("pinyin", 0))]
        login += [_login(last) or _login(self._name("pinyin", 1))]
        if origin in _UNSPACED:
            return Person(first, last, last + " " * (chance.random() < 0.04) + first, tuple(login))
        last = self._longer(last, origin)
        middle = chance.choices(["", f"{self._name(origin, 0)} ", self._initial()], (86, 8, 6))[0]
        if chance.random() < 0.02:
            first += f"-{self._name(origin, 0)}"
        full = f"{first} {middle}{last}"
        if chance.random() < (0.5 if origin in ("pinyin", "vi_VN", "hu_HU") else 0.03):
            full = f"{last} {first}"
        elif language == "fr" and chance.random() < 0.15:
            full = f"{first} {last.upper()}"
        return Person(first, last, full, tuple(login))

    def _name(self, origin: str, part: int) -> str:
        chance, names = self._chance, self._pools[origin][part]
        name = chance.choice(names)
        if origin not in _UNSPACED and len(name) > 4 and chance.random() < 0.1:
            other = chance.choice(names).lower()
            name = name[: chance.randrange(2, len(name) - 1)] + other[len(other) // 2 :]
        return name

    def _longer(self, last: str, origin: str) -> str:
        roll = self._chance.random()
        if origin[:2] in ("es", "pt") and roll < 0.45:
            return f"{last} {self._name(origin, 1)}"
        if roll > 0.96:
            return f"{last}-{self._name(origin, 1)}"
        return f"{self._chance.choice(_PARTICLES)} {last}" if roll > 0.94 else last

    def _initial(self) -> str:
        return self._chance.choice("ABCDEFGHJKLMNPRSTW") + self._chance.choice([". ", ". ", " "])


def _is_plain_name(word: str) -> bool:
    return word.istitle() and word.isalpha() and len(word) > 2


def _login(name: str) -> str:
    return "".join(filter(str.isalpha, in_ascii(name).lower()))


def _of_faker(locale: str) -> tuple[list[str], list[str]]:
    provider = import_module(f"faker.providers.person.{locale}").Provider

    def listed(*keys: str) -> list[str]:
        lists = (getattr(provider, key, ()) for key in keys)
        names = {name for each in lists if not isinstance(each, property) for name in each}
        return sorted(names - {"John", "Jane", "Doe"} if locale[:2] != "en" else names)

    first = listed("first_names", "first_names_male", "first_names_female", "first_names_unisex")
    last = listed("last_names", "last_names_male", "male_last_names", "unisex_last_names")
    return first, last or [name + "son" for name in first]


def _chinese_names(surnames: list[str]) -> tuple[list[str], list[str]]:
    """Given names from the people in jieba's word list. Common surnames come more often."""
    lines = Path(jieba.__file__).with_name("dict.txt").read_text("utf-8").splitlines()
    people = [word for word, _, tag in map(str.split, lines) if tag in ("nr", "nrfg")]
    given = [word[1:] for word in people if len(word) == 3 and word[0] in surnames[:150]]
    given = [name for name in given if regex.fullmatch(r"\p{Han}+", name)]
    usual = list(import_module("faker.providers.person.zh_CN").Provider.first_names)
    given += [name[1] for name in given[::5]] + [name[1] * 2 for name in given[::40]] + usual * 40
    return given, [
        *surnames[:30] * 8,
        *surnames[:120] * 3,
        *surnames,
        "欧阳",
        "司马",
        "上官",
        "诸葛",
    ]
