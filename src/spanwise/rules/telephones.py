"""Whether a text is a telephone number, by the numbering plans that phonenumbers holds.

Its own matcher takes some hundred microseconds for each try, so numbers are first held against one
expression for all that a region issues. It is slow to import, so it waits for use.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from spanwise.errors import ConfigError

_SHORTEST = {"US": 10, "CN": 10, "GB": 10}
"""Their shorter numbers are services' or local, and look like any number."""
_SERVICES = (
    *("fixed_line", "mobile", "toll_free", "premium_rate", "shared_cost"),
    *("personal_number", "voip", "pager", "uan", "voicemail"),
)
_GROUP = re.compile(r"[0-9]+")


def check_regions(regions: Sequence[str]) -> None:
    from phonenumbers import SUPPORTED_REGIONS

    if unknown := sorted(set(regions) - SUPPORTED_REGIONS):
        raise ConfigError(f"{unknown[0]!r:.40} is no region. Give a country's code, such as DE.")


def is_international(text: str) -> bool:
    """Whether it has a country code, and then as many digits as that country's numbers may have."""
    import phonenumbers

    number = _parsed(text)
    possible = phonenumbers.ValidationResult.IS_POSSIBLE
    return number is not None and phonenumbers.is_possible_number_with_reason(number) == possible


def is_national(text: str, regions: Sequence[str]) -> bool:
    """Whether one of the regions issues it, or it is dialled abroad with ``00`` and is issued."""
    groups = _GROUP.findall(text)
    digits = "".join(groups)
    if digits.startswith("00") and len(digits) > 11 and len(groups) > 1:
        import phonenumbers

        number = _parsed("+" + digits[2:])
        return number is not None and phonenumbers.is_valid_number(number)
    for region in regions:
        match = len(digits) >= _SHORTEST.get(region, 0) and _issued(region).fullmatch(digits)
        if match and _is_written_so(groups, match["national"], region):
            return True
    return False


def _parsed(text: str) -> Any:
    import phonenumbers

    try:
        return phonenumbers.parse(" ".join(text.split()))
    except phonenumbers.NumberParseException:
        return None


@cache
def _issued(region: str) -> re.Pattern[str]:
    """The digits of the region's numbers, after any country code or trunk prefix."""
    from phonenumbers import PhoneMetadata

    plan = PhoneMetadata.metadata_for_region(region)
    assert plan is not None
    ranges = (getattr(plan, service) for service in _SERVICES)
    national = "|".join(filter(None, (each and each.national_number_pattern for each in ranges)))
    prefix = f"{plan.country_code}|{plan.national_prefix or ''}"
    return re.compile(f"(?:{prefix})??(?P<national>{national})")


def _is_written_so(groups: list[str], national: str, region: str) -> bool:
    """With the trunk prefix that the region writes, and cut only where the region cuts it.

    A number that is cut at all is cut after its area code, or any few numbers in a row would pass.
    A leading zero is sign enough by itself.
    """
    import phonenumbers

    code = phonenumbers.country_code_for_region(region)
    number = phonenumbers.PhoneNumber(code, int(national), None, national.startswith("0"))
    usual = _GROUP.findall(
        phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
    )
    if groups[0] == str(code) and len(groups) > 1:
        return _cuts(groups[1:]) <= _cuts(usual) | {len(national)}
    if not "".join(groups).endswith("".join(usual)):
        return False
    if len(groups) == 1 or groups[0].startswith("0"):
        return True
    return max(_cuts(usual[1:]), default=0) in _cuts(groups[1:]) <= _cuts(usual)


def _cuts(groups: list[str]) -> set[int]:
    """Where each group starts, counted from the end."""
    return set(accumulate(map(len, reversed(groups))))
