"""Write calendar dates in eight languages, and find them in text that does not mark them."""

import random
from collections.abc import Iterator
from datetime import date
from functools import cache

import regex
from babel.dates import get_month_names

_NUMERIC = "%Y-%m-%d|%d/%m/%Y|%d.%m.%Y|%d-%m-%Y|{d}/{m}/%Y|%d/%m/%y|%d/%m/%Y"
_FORMS = {
    "en": "%Y-%m-%d|%m/%d/%Y|{m}/{d}/%Y|%d/%m/%Y|{m}/{d}/%y|%d.%m.%Y|%m-%d-%Y|%Y/%m/%d|{B} {d}, %Y"
    "|{B} {d}, %Y|{d} {B} %Y|{b} {d}, %Y|%d-{b}-%Y|{B} {d}{th}, %Y|{d}{th} {B} %Y|{d} {b} %Y"
    "|{d}{th} of {B}, %Y|{B} {d}{th}|{b} {d} %Y|%Y%m%d|%m/%d/%y",
    "de": "%d.%m.%Y|%d.%m.%Y|{d}.{m}.%Y|%d.%m.%y|{d}. {B} %Y|{d}. {B} %Y|%Y-%m-%d|{d}. {B}",
    "es": _NUMERIC + "|{d} de {B} de %Y" * 4 + "|{d} de {B}|{d} de {B} del %Y",
    "pt": _NUMERIC + "|{d} de {B} de %Y" * 4 + "|{d} de {B}",
    "zh": "%Y年{m}月{d}日|%Y年{m}月{d}日|%Y年%m月%d日|%Y-%m-%d|%Y.%m.%d"
    "|%Y/{m}/{d}|%Y年{m}月|%Y年{m}月|{m}月{d}号|%Y%m%d",
} | dict.fromkeys(("fr", "it", "nl"), _NUMERIC + "|{d} {B} %Y" * 5 + "|{d} {B}")
_STAMPS = (
    "%Y-%m-%d %H:%M:%S|%Y-%m-%d %H:%M:%S|%Y-%m-%dT%H:%M:%SZ|%Y-%m-%d %H:%M:%S,{f}|%b %d %H:%M:%S"
    "|%Y-%m-%dT%H:%M:%S.{f}+00:00|%d/%b/%Y:%H:%M:%S +0000|%a %b %d %H:%M:%S %Y|%Y/%m/%d %H:%M:%S"
    "|%y%m%d %H%M%S|%m/%d/%Y %H:%M|%Y-%m-%d %H:%M:%S.{f}"
)
_BEFORE_BIRTH = regex.compile(
    r"(?ir)(?:\b(?:born|b\.|birth|geboren|geb\.|née?|nacid[oa]|nació|nacimiento|nascid[oa]|nasceu"
    r"|nat[oa])(?:\s+(?:on|in|am|im|le|en|el|em|a|il|nel|op))?:?\s*|\(\s?\*\s?|生于|生於)$"
)
_LIFESPAN = regex.compile(r"\s?[–—-]\s?[^()]{0,25}\d{4}\s?[)）]")
_AFTER_BIRTH = regex.compile(r"\s?(?:出生|生\b|生[于於])")


@cache
def _months(language: str, width: str = "wide") -> list[str]:
    return list(get_month_names(width, locale=language).values())


def written(language: str, first_year: int, last_year: int, chance: random.Random) -> str:
    day = date(chance.randint(first_year, last_year), chance.randint(1, 12), chance.randint(1, 28))
    ending = {1: "st", 2: "nd", 3: "rd"}.get(day.day % 20, "th")
    names = [_months(language, width)[day.month - 1] for width in ("wide", "abbreviated")]
    form = day.strftime(chance.choice(_FORMS[language].split("|")))
    return form.format(d=day.day, m=day.month, B=names[0], b=names[1], th=ending)


def timestamp(chance: random.Random) -> str:
    day = date(chance.randint(2004, 2035), chance.randint(1, 12), chance.randint(1, 28))
    form = chance.choice(_STAMPS.split("|"))
    for code, limit in ("%H", 24), ("%M", 60), ("%S", 60):
        form = form.replace(code, f"{chance.randrange(limit):02}")
    return day.strftime(form).format(f=f"{chance.randrange(1000):03}")


@cache
def _pattern() -> regex.Pattern[str]:
    names = {name for language in _FORMS.keys() - {"zh"} for name in _months(language)}
    month = (
        "(?:" + "|".join(sorted(names | {*_months("en", "abbreviated")}, key=len)[::-1]) + r")\b\.?"
    )
    day, year = r"\d\d?(?:st|nd|rd|th|er|º| ?\.)?", r"(?:1\d|20)\d\d\b"
    return regex.compile(
        rf"(?i)\b(?:{day} (?:de |of )?{month}(?:,? (?:del? )?{year})?|{month} (?:del? )?{year}"
        rf"|{month} \d\d?(?:st|nd|rd|th)?\b(?: ?,? {year})?|\d\d?([./-])\d\d?\1(?:{year}|\d\d\b)"
        rf"|\d{{4}}-\d\d-\d\d\b)|(?:\d{{4}}年)?\d\d?月\d\d?[日号]|\d{{4}}年\d\d?月"
        rf"|(?P<year>(?<!\d)(?:1\d|20)\d\d(?:年|\b))"
    )


def find_dates(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and label of each date. A year alone counts only if it is one of birth."""
    for match in _pattern().finditer(text):
        start, end = match.start(), match.end() - match[0].endswith(".")
        opens_life = text[max(start - 2, 0) : start].strip()[-1:] in (
            "(",
            ";",
            "（",
        ) and _LIFESPAN.match(text, end)
        if (
            _AFTER_BIRTH.match(text, end)
            or _BEFORE_BIRTH.search(text, max(start - 20, 0), start)
            or (opens_life and not match["year"])
        ):
            yield start, end, "BIRTH_DATE"
        elif not match["year"]:
            yield start, end, "DATE"
