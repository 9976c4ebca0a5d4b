"""The numbers, dates and ids in a text, each in one spelling so that they can be compared."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

MONTH_NAMES = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
)
MONTHS = [name[:3] for name in MONTH_NAMES.split("|")]
MONTH = rf"(?P<month>{MONTH_NAMES}|{'|'.join(MONTHS)}|sept)\b\.?"
DAY, YEAR = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b", r"(?:,? (?P<year>\d{4})\b)?"
DATES = (
    re.compile(r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)T?"),
    re.compile(rf"(?<![\w.,-]){DAY} (?:of )?{MONTH}{YEAR}", re.IGNORECASE | re.ASCII),
    re.compile(rf"\b{MONTH} {DAY}{YEAR}", re.IGNORECASE | re.ASCII),
)
ID = re.compile(r"\b[A-Za-z]{1,12}[-_]?\d[\w-]*")
NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
LIST_MARKER = re.compile(r"^[ \t]*\d{1,2}[.)] ", re.MULTILINE)


def figures(text: str) -> dict[str, str]:
    """Each figure's one spelling, with how the text wrote it: {"1200": "1,200.00"}."""
    found: dict[str, str] = {}
    text = LIST_MARKER.sub("", text)
    for pattern in (*DATES, ID, NUMBER):
        found |= {spelling(match): match[0] for match in pattern.finditer(text)}
        text = pattern.sub(" ", text)
    return found


def spelling(match: re.Match[str]) -> str:
    if match.re is ID:
        return match[0].upper().rstrip("-")
    if match.re is NUMBER:
        digits = f"{Decimal(match[0].replace(',', '')):f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    month = match["month"]
    number = int(month) if month.isdigit() else MONTHS.index(month[:3].casefold()) + 1
    return f"{match['year'] or ''}-{number:02}-{int(match['day']):02}"


def figures_in(data: Any) -> set[str]:
    """The figures that some JSON data supports. A date also supports its year, and its day."""
    found = {figure for _, leaf in leaves(data) for figure in figures(str(leaf))}
    dates = [figure for figure in found if re.fullmatch(r"\d{4}-\d\d-\d\d", figure)]
    return found | {part for date in dates for part in (date[:4], date[4:])}


def leaves(data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in some JSON data, with the name of the field that holds it."""
    if isinstance(data, dict):
        for field, value in data.items():
            yield from leaves(value, field)
    elif isinstance(data, list):
        for item in data:
            yield from leaves(item, name)
    elif data is not None:
        yield name, data
