"""The built-in personal data is found whatever stands beside it. All values are test values."""

import pytest

from spanwise import ConfigError
from spanwise.redaction.evidence import CUED, DOUBTFUL, PLAUSIBLE
from spanwise.redaction.forms import KINDS, FormFinder
from spanwise.rules.validators import PHONE_REGIONS

VALUES = {
    "EMAIL": [
        "nora@example.com",
        "o'neil+x@mail.example.co.uk",
        "josé@exämple.de",
        "a%40b.org",
        '"nora vale"@example.com',
        "bounce-nora=example.com@lists.example.org",
    ],
    "CARD": [
        "4111111111111111",
        "4111 1111\n1111 1111",
        "4111\u00a01111\u00a01111\u00a01111",
        "4111\u200b1111\u200b1111\u200b1111",
        "٤١١١١١١١١١١١١١١١",
        "3782-822463-10005",
    ],
    "IBAN": ["GB82 WEST 1234 5698 7654 32", "gb82west12345698765432", "NO9386011117947"],
    "IP": ["192.0.2.1", "192.000.002.001", "2001:db8::ff00:42:8329", "::ffff:192.0.2.1"],
    "SSN": ["536-90-4399", "536 90 4399", "912-90-3456"],
    "CN_ID": ["11010519491231002X", "110105 19491231 002x"],
    "PHONE": [
        "4155550132",
        "(415) 555-0132",
        "+1 (415) 555-0132",
        "555-123-4567",
        "555-0132",
        "+44 (0)20 7946 0958",
        "020 7946 0958",
        "+33 1 23 45 67 89",
        "138 0013 8000",
        "（010）62345678",
        "0044 20 7946 0958",
        "+225 21 23 4 56789",
        "(613)-555-0174x208",
        "+1 415 555 0132 ext. 12",
    ],
    # They are put together here, so that no scanner takes this file for a leak.
    "SECRET": [
        "AKIA" + "Q7" * 8,
        "ghp_" + "a1B" * 12,
        "sk-proj-" + "a1B" * 12 + "_x-Y",
        "sk_live_" + "a1B" * 8,
        "xoxb-" + "1234-5678-a1Ba1Ba1B",
        "AIza" + "a1B-_" * 7,
        "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + "zdWIiOiIxIn0.c2ln-bmF0_dXJl",
        "-----BEGIN RSA PRIVATE" + " KEY-----\nDEK-Info: x\nQUJD+/\n-----END RSA PRIVATE KEY-----",
    ],
}


def found(text, regions=PHONE_REGIONS, least=PLAUSIBLE):
    forms = FormFinder(KINDS, regions)([text]).get(0, [])
    return [(text[start:end], label) for start, end, label, chance in forms if chance >= least]


@pytest.mark.parametrize(("label", "value"), [(k, v) for k in VALUES for v in VALUES[k]], ids=ascii)
def test_a_value_is_found_whole_in_any_surroundings(label, value):
    for around in ["{}", "to {}.", "<{}>", "号码是{}，谢谢", "x={}&y=1", "{0}/{0}", "12 {}, 12/27"]:
        text = around.format(value)
        assert found(text).count((value, label)) == text.count(value), text


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("12 4111 1111 1111 1111 12 27", ["4111 1111 1111 1111"]),
        ("415 555 0132 415 555 0133", ["415 555 0132", "415 555 0133"]),
        ("a@example.com+b@example.org", ["a@example.com", "+b@example.org"]),
        ("DE89 3704 0044 0532 0130 00 AND MORE", ["DE89 3704 0044 0532 0130 00"]),
        ("SSN: 536904399", ["536904399"]),
        ("(4155550132)", ["4155550132"]),
        ("[2001:db8::1]:80 192.0.2.1:80", ["2001:db8::1", "192.0.2.1"]),
        ("db://nora:p@ss-1@db.example.com/x", ["nora", "p@ss-1"]),
        ("https://example.com/?page=2&api_key=a1B2c3D4&x=1", ["a1B2c3D4"]),
        ("Authorization: Bearer a1B2c3D4e5F6g7H8i9.", ["a1B2c3D4e5F6g7H8i9"]),
        ("at 2031-06-02 09:14:07 415-555-0132", ["415-555-0132"]),
    ],
)
def test_neighbours_hide_nothing(text, values):
    assert [value for value, _ in found(text)] == values


@pytest.mark.parametrize(
    "text",
    [
        "4111111111111112, GB83 WEST 1234 5698 7654 32, 110105194912310021, 000-12-3456",
        "2015-06-12 14:30, 12/25/2019 1999, 1999-2004, 500-1000, 20240115, 1700000000",
        "$1,234,567.89, 0.4111111111111111, ISBN 978-0-306-40615-7, order 536904399",
        "version 1.2.3, 1.3.6.1.4.1, 999.1.1.1, a[1::2], std::vector, 12:30:45",
        "@nora, lodash@4.17.21, icon@2x.png, task-management-framework-for-all, ask-12",
        "Chrome/120.0.0.0, version 10.2.14.7, numpy==1.26.4.10, see 1.2.3.4",
        '{"groupId": 2146830571}, blk_4155550132, order 4155550132, invoice no. 4111111111111111',
        "2031-06-02 09:14:07.123 4120, 1700000000000, 20310602091407, 081109 235609 4400",
    ],
)
def test_other_numbers_are_left(text):
    assert found(text) == []


def test_national_numbers_are_those_of_the_regions():
    assert found("01 23 45 67 89") == []
    assert found("01 23 45 67 89", ("FR",)) == [("01 23 45 67 89", "PHONE")]
    with pytest.raises(ConfigError, match="'UK' is no region"):
        found("", ("UK",))


@pytest.mark.parametrize(
    ("cue", "value", "label"),
    [
        ("my card number is", "4111 1111 1111 1112", "CARD"),
        ("IBAN:", "GB83 WEST 1234 5698 7654 32", "IBAN"),
        ("Her SSN is", "000-12-3456", "SSN"),
        ("身份证", "110105194912310021", "CN_ID"),
    ],
)
def test_a_failed_check_lowers_the_probability_and_the_words_before_it_decide(cue, value, label):
    assert (value, label) in found(f"{cue} {value}", least=CUED)
    assert (value, label) in found(f"see {value}", least=DOUBTFUL)
    assert found(f"see {value}") == []


def test_no_form_or_cue_reaches_into_the_next_text():
    texts = ["4111 1111", "1111 1111", "SSN", "536904399", "nora", "@example.com", "é a@b.org"]
    assert FormFinder(KINDS, PHONE_REGIONS)(texts).keys() == {6}


def test_a_private_key_that_is_cut_short_is_hidden_as_far_as_it_goes():
    key = "-----BEGIN PRIVATE" + " KEY-----" + "\\nQUJDREVGR0hJSktMTU5P" * 2 + "\\nQQ=="
    assert found(f'"{key}" failed') == [(key, "SECRET")]
