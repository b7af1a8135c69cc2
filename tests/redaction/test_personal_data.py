"""The built-in personal data is found whatever stands beside it. All values are test values."""

import pytest

from spanwise import ConfigError
from spanwise.redaction.recognisers import LABELS, find_personal_data, recognisers
from spanwise.rules.validators import PHONE_REGIONS

VALUES = {
    "EMAIL": ["nora@example.com", "o'neil+x@mail.example.co.uk", "josé@exämple.de", "a%40b.org"],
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
    ],
}


def found(text, regions=PHONE_REGIONS):
    kinds = recognisers(LABELS, regions)
    return [(text[start:end], label) for start, end, label in find_personal_data(text, kinds)]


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
        "@nora, lodash@4.17.21",
    ],
)
def test_other_numbers_are_left(text):
    assert found(text) == []


def test_national_numbers_are_those_of_the_regions():
    assert found("01 23 45 67 89") == []
    assert found("01 23 45 67 89", ("FR",)) == [("01 23 45 67 89", "PHONE")]
    with pytest.raises(ConfigError, match="'UK' is no region"):
        found("", ("UK",))
