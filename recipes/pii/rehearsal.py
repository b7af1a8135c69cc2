"""Write the texts on which a model rehearses while it is trained further.

    python -m recipes.pii.rehearsal src/spanwise/training/rehearsal.json

They are lines of the model-written templates. Faker alone fills them, so they hold nothing of a
corpus, and they need no labels.
"""

import json
import random
import sys
from pathlib import Path

from faker import Faker

from recipes.pii import templates

COUNTS = {"en_US": 1000, "zh_CN": 100} | dict.fromkeys(["de_DE", "es_ES", "fr_FR"], 80)
COUNTS |= dict.fromkeys(["it_IT", "pt_PT", "nl_NL"], 50)
_LENGTHS = range(25, 160)
_IDS = "national_id passport licence tax_id account medical_id policy case member_id"
_FORMS = dict.fromkeys(_IDS.split(), "{{ssn}}|########|?#######|??-######") | {
    "person": "{{first_name}} {{last_name}}",
    "first": "{{first_name}}",
    "last": "{{last_name}}",
    "last_first": "{{last_name}}, {{first_name}}",
    "address": "{{street_address}}, {{city}} {{postcode}}",
    "street": "{{street_address}}",
    "postcode": "{{postcode}}",
    "dob": "%/2#/19##|1% March 19##|19##-0%-1#",
    "date": "%/1#/202#|June 2#, 202#|202#-0%-2#",
    "plate": "{{license_plate}}",
    "user": "{{user_name}}",
    "handle": "@{{user_name}}",
    "password": "{{password}}",
    "pin": "####",
    "profile_url": "https://example.org/people/{{user_name}}",
    "email": "{{safe_email}}",
    "phone": "{{phone_number}}",
    "ip": "{{ipv4_private}}",
    "city": "{{city}}",
    "country": "{{country}}",
    "org": "{{company}}",
    "time": "1#:3#",
    "year": "20##",
    "number": "%|%#",
    "amount": "$%#.##|€%##",
    "order": "%#####|INV-#####",
    "version": "%.#.#",
}
_UNFILLED = "\0"


class _Values:
    """What ``templates.fill`` needs of ``values.Values``."""

    def __init__(self, locale: str, chance: random.Random) -> None:
        self._faker, self._chance = Faker(locale), chance
        self._faker.seed_instance(0)

    def forget(self) -> None:
        """No slot remembers its person."""

    def __call__(self, slot: str, _: str) -> tuple[str, None]:
        form = self._chance.choice(_FORMS.get(slot, _UNFILLED).split("|"))
        return self._faker.parse(self._faker.bothify(form, letters="ABCDEFGHKLMP")), None


def main() -> None:
    chance, texts = random.Random(0), list[str]()
    for locale, count in COUNTS.items():
        values, lines = _Values(locale, chance), set[str]()
        for language, template in templates.read_templates():
            if language == locale[:2]:
                pieces = templates.fill(template, values, chance)
                lines.update("".join(piece for piece, _ in pieces).splitlines())
        usable = (line for line in lines if len(line) in _LENGTHS and _UNFILLED not in line)
        texts += chance.sample(sorted(usable), count)
    Path(sys.argv[1]).write_text(json.dumps(texts, ensure_ascii=False, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    main()
