"""Stand-ins, the key, and the way back. A dictionary finds the values, so no model is at issue."""

import pickle
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from spanwise import ConfigError, DataError, Dictionary, Pattern, Redactor
from spanwise.redaction.restoring import restorer
from spanwise.rules.validators import is_chinese_id, is_iban, passes_luhn

STORED = Path(__file__).parents[1] / "stored" / "key-format-1.db"
VALUES = {
    "Nora Vale": "PERSON",
    "Raj P. O'Neil": "PERSON",
    "王小明": "PERSON",
    "1962-11-03": "BIRTH_DATE",
    "4816 Larkspur Lane": "ADDRESS",
    "K4418207": "ID",
    "plum-Otter-7741": "SECRET",
    "dbrennan": "USERNAME",
    "aspirin": "side effect",
}
FORMS = ["nora@example.com", "4111 1111 1111 1111", "(415) 555-0132", "192.0.2.1", "536-90-4399"]
RULES = Dictionary([Pattern(r"P\d+x", "PERSON")]) + Dictionary(VALUES)


def redactor(stand_ins="numbered", key=None):
    return Redactor("zh", [], None, RULES, stand_ins, key)


def test_a_stand_in_is_in_capitals_and_underscores():
    result = redactor("label")("Nora Vale took aspirin")
    assert result.text == "[PERSON] took [SIDE_EFFECT]"
    assert result.edits[1] == (15, 22, "side effect", 1.0, "[SIDE_EFFECT]")
    with pytest.raises(ConfigError, match="cannot be turned back"):
        redactor("label").restore(result.text)


@pytest.mark.parametrize("style", ["numbered", "fake"])
@pytest.mark.parametrize("seed", range(3))
def test_restoring_gives_back_the_original(style, seed, tmp_path):
    draw, own = random.Random(seed), redactor(style, tmp_path / "key")
    words = [*VALUES, *FORMS, "[PERSON_1]", "EMAIL_2", "[LITERAL_1]", "[ID]", "and", "é", "\udc80"]
    gaps = [" ", ", ", "\n", " <", "> ", "：", ' "']
    texts = ["".join(draw.choice(words) + draw.choice(gaps) for _ in range(9)) for _ in range(30)]
    redacted = [result.text for result in own.pipe(texts)]
    assert not any(value in text for text in redacted for value in [*VALUES, *FORMS])
    restore = restorer(tmp_path / "key")
    assert [restore(text).text for text in redacted] == texts == list(map(own.restore, redacted))


def test_a_value_has_one_stand_in_and_each_spelling_comes_back():
    own, text = redactor(), "Nora Vale: 4111111111111111. NORA VALE: 4111-1111-1111-1111."
    new = own(text).text
    assert new == "[PERSON_1]: [CARD_1]. [PERSON_1]: [CARD_1]."
    assert own.restore(new) == text
    assert own.restore("Dear [PERSON_1]") == "Dear Nora Vale"
    assert own("plum-Otter-7741 PLUM-OTTER-7741").text == "[SECRET_1] [SECRET_2]"


def test_stand_ins_are_restored_as_a_language_model_writes_them():
    own = redactor()
    own("Nora Vale, 1962-11-03")
    for form in [
        *("[PERSON_1]", r"\[PERSON\_1\]", "PERSON_1", "Person_1", "[person_1]", "[Person 1]"),
        *("[ PERSON-1 ]", "【PERSON_1】", "<PERSON_1>", "{PERSON_1}", "%5BPERSON_1%5D"),
    ]:
        assert own.restore(f"**{form}**'s [Birth Date 1]") == "**Nora Vale**'s 1962-11-03"
    untouched = "Person 1, person_1, [PERSON_12], PERSON_1a, SALESPERSON_1, [PERSON]"
    assert own.restore(untouched) == untouched


def test_text_that_looks_like_a_stand_in_is_never_restored_to_a_name():
    own = redactor()
    assert own("Nora Vale wrote [PERSON_1]").text == "[PERSON_2] wrote [PERSON_1]"
    assert own("see [person 2]").text == "see [LITERAL_1]"
    assert own.restore("[PERSON_1] [LITERAL_1] [PERSON_2]") == "[PERSON_1] [person 2] Nora Vale"


def test_fakes_are_of_the_same_kind_and_the_same_in_every_run():
    values = ["Nora Vale", "王小明", "1962-11-03", *FORMS[:3], "GB82WEST12345698765432"]
    text = "; ".join([*values, "11010519491231002X", "aspirin"])
    new = redactor("fake")(text).text
    assert new == redactor("fake")(text).text
    name, chinese, born, mail, card, phone, iban, resident, other = new.split("; ")
    assert re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+ [一-鿿]{2,4}", f"{name} {chinese}")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \(\d{3}\) \d{3}-\d{4}", f"{born} {phone}")
    assert re.fullmatch(r"\w+@example\.\w+ (\d{4} ?){4}", f"{mail} {card}")
    assert (passes_luhn(card), is_iban(iban), is_chinese_id(resident)) == (True, True, True)
    assert other == "[SIDE_EFFECT_1]"


def test_a_word_of_a_fake_name_is_restored_and_a_real_namesake_is_not():
    own = redactor("fake")
    given, family = own("Nora Vale").text.split()
    assert own.restore(f"Dear {given}, or Ms {family.upper()}") == "Dear Nora, or Ms VALE"
    new = own(f"{given} is someone else").text
    assert given not in new
    assert own.restore(new) == f"{given} is someone else"


def test_fakes_never_collide_even_when_the_names_run_out():
    names = [
        "".join(word) for word in map(random.Random(0).sample, ["bcdfghjklm"] * 900, [6] * 900)
    ]
    own = Redactor("zh", [], None, dict.fromkeys(names, "PERSON"), "fake")
    fakes = [result.text for result in own.pipe(names)]
    assert len(set(fakes)) == len(set(names))
    assert list(map(own.restore, fakes)) == names


def test_a_key_holds_across_runs_and_only_its_owner_reads_it(tmp_path):
    key = tmp_path / "key"
    assert redactor("label", key)("P1x P2x").text == "[PERSON_1] [PERSON_2]"
    again = pickle.loads(pickle.dumps(redactor("label", key)))
    assert again("P3x P2x").text == "[PERSON_3] [PERSON_2]"
    assert list(tmp_path.iterdir()) == [key]
    assert sys.platform == "win32" or key.stat().st_mode & 0o777 == 0o600


def test_runs_at_once_agree(tmp_path):
    def run(seed):
        names = random.Random(seed).sample([f"P{n}x" for n in range(20)], 20)
        own = redactor(key=tmp_path / "key")
        return {name: own(name).text for name in names}

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(run, range(3))
    assert others == [first, first]
    assert len(set(first.values())) == 20


def test_a_key_survives_a_kill_in_the_middle_of_a_write(tmp_path):
    redactor(key=tmp_path / "key")("P1x")
    dying = (
        "import os, sqlite3, sys; key = sqlite3.connect(sys.argv[1]);"
        "key.execute('PRAGMA cache_size = 1');"
        "key.execute('UPDATE entries SET original = zeroblob(999999)'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", dying, tmp_path / "key"]).returncode == 9
    assert restorer(tmp_path / "key")("[PERSON_1]").text == "P1x"
    assert redactor(key=tmp_path / "key")("P2x").text == "[PERSON_2]"


def test_what_is_no_key_is_refused_and_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes\n" * 100)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE mine (x)")
    for each in path, other:
        before = each.read_bytes(), each.stat().st_mode
        with pytest.raises(DataError, match="is no key"):
            redactor(key=each)
        assert (each.read_bytes(), each.stat().st_mode) == before
    with pytest.raises(ConfigError, match="There is no key"):
        restorer(tmp_path / "missing")
    with pytest.raises(ConfigError, match="cannot be made"):
        redactor(key=tmp_path / "no" / "folder")


def test_a_key_of_format_1_opens_and_a_later_one_is_refused(tmp_path):
    key = shutil.copy(STORED, tmp_path / "key")
    text = "Ask [PERSON_2] or [PERSON_2] at [EMAIL_1], not [PERSON_1]. 李超"
    assert (
        restorer(key)(text).text
        == "Ask Nora Vale or NORA VALE at nora@example.com, not [PERSON_1]. 王小明"
    )
    assert redactor(key=key)("P1x, Nora Vale").text == "[PERSON_3], [PERSON_2]"
    with closing(sqlite3.connect(key)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(DataError, match="Upgrade Spanwise"):
        restorer(key)
