"""Invented addresses, towns, organisations and telephone numbers, as each country writes them."""

import json
import random
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import phonenumbers
from faker import Faker

from recipes.pii.numbers import filled

_HOMES = {
    "en": "en_US en_US en_US en_US en_US en_GB en_GB en_CA en_AU en_IN en_NZ en_IE",
    "de": "de_DE de_DE de_DE de_AT de_CH",
    "es": "es_ES es_ES es_ES es_MX es_CO es_AR es_CL",
    "fr": "fr_FR fr_FR fr_FR fr_CA fr_CH",
    "it": "it_IT",
    "pt": "pt_BR pt_BR pt_PT",
    "nl": "nl_NL nl_NL nl_BE",
    "zh": "zh_CN zh_CN zh_CN zh_CN zh_CN zh_CN zh_TW",
}
_ABROAD = (
    "en_US en_GB de_DE es_ES fr_FR it_IT pt_BR pt_PT nl_NL cs_CZ"
    " da_DK fi_FI hr_HR hu_HU no_NO pl_PL "
    "sv_SE sl_SI sk_SK ro_RO id_ID"
)
_UNITS = {
    "en": "Apt %#|Apt. %##|Apt %?|Apt %#?|Suite %##|Unit %|Unit %#?|Flat %|Flat %?|Ste %##|Room %##"
    "|Apartment %#|%#?|Floor %|PO Box %###",
    "de": "Whg. %#|%. OG|Top %#|%. Stock links|Wohnung %|App. %##",
    "es": "%º ?|%º izq.|piso %|Depto. %##|Apto %##|bajo ?|puerta %|% ?",
    "fr": "appt %#|bât. ?|%e étage|appartement %##|BP %###",
    "it": "int. %|scala ?|piano %|interno %#",
    "pt": "apto %##|%º Esq.|%º Dto.|bloco ?|casa %|sala %##",
    "nl": "bus %|%-hoog|kamer %#|Postbus %###",
    "zh": "%0%室|%单元%0%|%栋%#0%室|%号楼%单元%0%室|?座%#层|%幢%0%|%#楼|%栋%单元%0%室",
}
_ROADS = "路 路 路 街 大道 巷 东路 西路 南路 北路 中路 大街 胡同 弄"
_ESTATES = "小区 花园 苑 大厦 公寓 家园 新村 广场 湾 城"
_LUCKY = (
    "中山人民建设解放新华和平长江文化青年光明东风胜利朝阳金桥翠湖春晓锦绣阳光"
    "碧海龙泉永安福康学府滨河望云南京复兴天宝丰泰兰桂"
)


class Places:
    """Draws from Faker's locales, from real American addresses, and by rule for China."""

    def __init__(self, corpora: Path, chance: random.Random) -> None:
        self._chance = chance
        folder = corpora / "addresses"
        rows = map(json.loads, (folder / "openaddresses/addresses-us.jsonl").open(encoding="utf-8"))
        self._american = [row for row in rows if row.get("city") and row["address1"]]
        trees = (
            ElementTree.parse(path).getroot() for path in sorted(folder.glob("usaddress/*.xml"))
        )
        self._written = [
            "".join(each.itertext()).strip()
            for tree in trees
            for each in tree
            if each.find("AddressNumber") is not None and each.find("Recipient") is None
        ]
        self._china = import_module("faker.providers.address.zh_CN").Provider
        self._regions = sorted(phonenumbers.SUPPORTED_REGIONS)

    @cache  # noqa: B019 (a run makes one of these objects)
    def _faker(self, locale: str) -> Faker:
        faker = Faker(locale, use_weighting=False)
        faker.seed_instance(self._chance.random())
        return faker

    def faker(self, language: str, abroad: float = 0.15) -> Faker:
        is_abroad = self._chance.random() < (abroad / 5 if language == "zh" else abroad)
        return self._faker(
            self._chance.choice((_ABROAD if is_abroad else _HOMES[language]).split())
        )

    def slots(self, language: str) -> dict[str, Callable[[], str]]:
        def of(name: str, abroad: float = 0.15) -> Callable[[], str]:
            return lambda: str(getattr(self.faker(language, abroad), name)()).strip()

        chinese = language == "zh"
        return {
            "address": lambda: self._address(language, self._chance.choice([", "] * 4 + [" "])),
            "address_lines": lambda: self._address(language, "\n"),
            "street": lambda: self._street(language),
            "street_name": self._road if chinese else of("street_name"),
            "building": lambda: filled("%|%#|%#|%##|%###|%#?|%####", self._chance),
            "unit": lambda: filled(_UNITS[language], self._chance),
            "postcode": of("postcode"),
            "city": self._chinese_city if chinese else of("city"),
            "region": lambda: self._region(language),
            "country": of("country", 0),
            "org": of("company"),
            "job": lambda: self._job(language),
            "phone": lambda: self._phone(language),
            "iban": of("iban", 0.5),
        }

    def _job(self, language: str) -> str:
        return self._faker(_HOMES[language][:5]).job().split(",")[0]

    def _region(self, language: str) -> str:
        faker = self._faker(_HOMES[language][:5])
        if language == "en" and self._chance.random() < 0.3:
            return faker.state_abbr()
        return faker.administrative_unit()

    def _street(self, language: str) -> str:
        chance = self._chance
        if language == "zh":
            return self._road() + filled("%号|%#号|%##号|%###号", chance)
        if language == "en" and chance.random() < 0.3:
            return chance.choice(self._american)["address1"]
        return " ".join(self.faker(language, 0.25).street_address().split())

    def _address(self, language: str, gap: str) -> str:
        chance = self._chance
        roll, unit = chance.random(), [filled(_UNITS[language], chance)] * (chance.random() < 0.25)
        if language == "zh" and roll < 0.9:
            return self._chinese_address()
        if language == "en" and roll < 0.08:
            return chance.choice(self._written)
        if language == "en" and roll < 0.3:
            row = chance.choice(self._american)
            town = f"{row['city']}{chance.choice([', ', ' '])}{row['state']} {row['postal_code']}"
            lines = [row["address1"], *unit, town]
        elif roll < 0.5 and language != "zh":
            faker = self.faker(language, 0.4)
            town = [faker.city(), *[faker.postcode()] * (chance.random() < 0.6)]
            town = " ".join(town if language == "en" else town[::-1])
            lines = [" ".join(faker.street_address().split()), *unit, town]
        else:
            lines = [line.strip() for line in self.faker(language, 0.25).address().split("\n")]
        if chance.random() < 0.12:
            lines.insert(len(lines) - (roll > 0.8), self.faker(language, 0).country())
        return gap.join(filter(None, lines))

    def _lucky(self) -> str:
        at = self._chance.randrange(len(_LUCKY) // 2) * 2
        return _LUCKY[at : at + 2] if at % 3 else "".join(self._chance.sample(_LUCKY, 2))

    def _road(self) -> str:
        name = (
            self._lucky()
            if self._chance.random() < 0.7
            else self._chance.choice(self._china.cities)
        )
        return name + self._chance.choice(_ROADS.split())

    def _chinese_city(self) -> str:
        return self._chance.choice(self._china.cities) + self._chance.choice(["", "市"])

    def _chinese_address(self) -> str:
        chance = self._chance
        district = chance.choice([chance.choice(self._china.districts), self._lucky()])
        parts = [
            (0.4, chance.choice(self._china.provinces)),
            (0.75, chance.choice(self._china.cities) + "市"),
            (0.8, district + chance.choice("区区区县")),
            (0.15, self._lucky() + chance.choice(["镇", "街道", "乡"])),
            (
                1.0,
                self._street("zh")
                if chance.random() < 0.85
                else self._lucky() + "村" + filled("%组|%#号", chance),
            ),
            (0.45, self._lucky() + chance.choice(_ESTATES.split())),
            (0.65, filled(_UNITS["zh"], chance)),
        ]
        return "".join(part for share, part in parts if chance.random() < share)

    def _phone(self, language: str) -> str:
        chance = self._chance
        if chance.random() < 0.55:
            number = self.faker(language).phone_number()
        else:
            region = chance.choice(
                [chance.choice(self._regions), chance.choice(_HOMES[language].split())[3:]]
            )
            example = phonenumbers.example_number_for_type(region, chance.randrange(2))
            example = example or phonenumbers.example_number("GB")
            number = phonenumbers.format_number(example, chance.choice([0, 1, 2, 2, 2]))
            kept = 5 if number[0] == "+" else 2
            number = number[:kept] + "".join(
                chance.choice("0123456789") if each.isdigit() else each for each in number[kept:]
            )
        roll = chance.random()
        if roll < 0.07:
            return "".join(filter(str.isdigit, number.partition("x")[0]))
        if roll < 0.15:
            return number.replace(" ", chance.choice("-."))
        if roll < 0.23:
            local = "%##-####|%#######|%## ####|%## ### ###|(%##)-###-####|0%## ### ###|%#-##-##-##"
            return filled(local + "|0% ## ## ## ##|+%## ## ## # #####|%### ####", chance)
        is_extended = roll > 0.95 and "x" not in number
        return number + filled(" ext. %##|x%##| x%###| ext %#|, ext. %###", chance) * is_extended
