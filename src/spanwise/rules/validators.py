"""The checks that a pattern may name. Their libraries are slow to import, so each waits for use."""

import ipaddress
import re
from collections.abc import Callable

from spanwise.rules import telephones

PHONE_REGIONS = ("US", "CN", "GB")
"""The countries whose telephone numbers are known without a country code, unless told others."""
_FOUR_NUMBERS = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
_PUNCTUATION = re.compile(r"[\W_]+")


def compact(text: str) -> str:
    """The letters and digits of a number, in upper case."""
    return (text if text.isalnum() else _PUNCTUATION.sub("", text)).upper()


def passes_luhn(text: str) -> bool:
    from stdnum import luhn

    return luhn.is_valid(compact(text))


def is_iban(text: str) -> bool:
    """By its check digits and its country's layout. A list of banks would go out of date."""
    from stdnum import iban

    return iban.is_valid(compact(text), check_country=False)


def is_ssn(text: str) -> bool:
    """An American Social Security number, or the taxpayer number (ITIN) that stands in for one."""
    from stdnum.us import itin, ssn

    return ssn.is_valid(compact(text)) or itin.is_valid(compact(text))


def is_chinese_id(text: str) -> bool:
    """A resident identity number, by its check digit and birth date.

    The place is not checked: stdnum refuses a person who was born before the county was named.
    """
    from stdnum.cn import ric

    number = compact(text)
    if not re.fullmatch(r"[0-9]{17}[0-9X]", number) or ric.calc_check_digit(number) != number[-1]:
        return False
    try:
        return ric.get_birth_date(number).year >= 1900
    except ValueError:
        return False


def is_ip_address(text: str) -> bool:
    if _FOUR_NUMBERS.fullmatch(text):  # a log may have several on each line, so this is quicker
        return max(map(int, text.split("."))) <= 255
    try:
        ipaddress.ip_address(re.sub(r"\b0+(?=[0-9])", "", text))  # logs pad with zeros
    except ValueError:
        return False
    return True


def is_phone_number(text: str) -> bool:
    """With a country code, any number of a possible length, or else one of ``PHONE_REGIONS``."""
    if "+" in text:
        return telephones.is_international(text)
    return telephones.is_national(text, PHONE_REGIONS)


CHECKS: dict[str, Callable[[str], bool]] = {
    "luhn": passes_luhn,
    "iban": is_iban,
    "phone": is_phone_number,
    "ip": is_ip_address,
    "ssn": is_ssn,
    "cn_id": is_chinese_id,
}
