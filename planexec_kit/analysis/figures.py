"""The numbers, dates and ids in a text, each in one spelling so that they can be compared."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

CJK = "[\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"  # Chinese, Japanese and Korean letters
# What is replaced, and by what, in this order.
TYPOGRAPHY: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    ("[\xad\u200b-\u200f\u2060\ufeff`]|(?<!\\d)\\*|\\*(?!\\d)", ""),  # invisible, or Markdown
    ("(?<![０-９])，|，(?![０-９])", ", "),  # "100，200" is two numbers, and "１，２００" is one
    ("[\uff01-\uffee]+", lambda match: unicodedata.normalize("NFKC", match[0])),  # full width
    (r"(?![0-9])\d", lambda match: str(int(match[0]))),  # the digits of other scripts
    (r"[‐‑‒–−﹣]|(?<=[A-Z\d])[—―ー](?=\d)", "-"),
    ("[—―]", " - "),  # "the total—1200" holds no id
    ("’", "'"),
    (rf"(?<={CJK})(?=\w)|(?<=\w)(?={CJK})", " "),  # there, a word can end at any letter
    # A narrow space can group thousands, as a comma does.
    (r"(?<![\w.-])\d{1,3}(?:[\xa0\u2009\u202f]\d{3})+(?!\d)", lambda m: ",".join(m[0].split())),
    ("[\xa0\u2000-\u200a\u202f\u205f\u3000]", " "),
)

MONTH_NAMES = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
)
MONTHS = [name[:3] for name in MONTH_NAMES.split("|")]
MONTH_NAME = rf"(?P<month>{MONTH_NAMES}|{'|'.join(MONTHS)}|sept)\b\.?"
YEAR, MONTH, DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
NTH, IN_YEAR = rf"{DAY}(?:st|nd|rd|th)?\b", r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
PATTERNS = [  # Where two overlap, the first wins: the 20 in "20 March" is no number.
    (kind, re.compile(pattern, re.IGNORECASE | re.ASCII))
    for kind, pattern in (
        ("date", rf"\b{YEAR}(?P<mark>[-/.]){MONTH}(?P=mark){DAY}(?!\d)T?"),
        ("date", rf"\b{DAY}(?P<either_order>[-/.]){MONTH}(?P=either_order){YEAR}\b"),
        ("date", rf"\b(?:{YEAR} [年년] )?{MONTH} [月월](?: {DAY} [日号號일])?"),
        ("date", rf"(?<![\w.,-]){NTH} (?:of )?{MONTH_NAME}{IN_YEAR}"),
        ("date", rf"\b{MONTH_NAME} (?:the )?{NTH}{IN_YEAR}"),
        ("id", r"\b[a-z]+[-_]?\d[\w-]*(?:\.\d+)*"),
        ("number", r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![^\s$£€])\.\d+"),
    )
]
LIST_MARKER = re.compile(r"^[ \t]*(\d\d?)(?:[.)] |、(?!\d))", re.MULTILINE)


@dataclass(frozen=True)
class Figure:
    kind: str  # "date", "id" or "number"
    written: str  # "1,200.00"
    spellings: set[str]  # {"1200"}. There are two for 03/04/2026, which is in March or April.
    start: int
    end: int


def normalise(text: str) -> str:
    """The text with plain digits, hyphens and spaces, and with no Markdown emphasis."""
    if text.isascii() and "*" not in text and "`" not in text:
        return text
    for pattern, replacement in TYPOGRAPHY:
        text = re.sub(pattern, replacement, text)
    return text


def find_figures(text: str) -> Iterator[Figure]:
    """The dates, then the ids, then the numbers of a normalised text."""
    markers = LIST_MARKER.findall(text)
    if len(markers) > 1 or markers == ["1"]:  # "8. That is all." is no list
        text = LIST_MARKER.sub(blank, text)
    for kind, pattern in PATTERNS:
        for match in pattern.finditer(text):
            written = match[0] if match[0].isascii() else match[0].replace(" ", "")
            yield Figure(kind, written, spellings(kind, match), *match.span())
        text = pattern.sub(blank, text)


def blank(match: re.Match[str]) -> str:
    return " " * len(match[0])  # so that what follows keeps its place


def spellings(kind: str, match: re.Match[str]) -> set[str]:
    """One way to write equal figures. A date omits what the text omits: "-03-20", "2026-03-"."""
    if kind == "id":
        return {match[0].upper().rstrip("-")}
    if kind == "number":
        digits = f"{Decimal(match[0].replace(',', '')):f}"
        return {digits.rstrip("0").rstrip(".") if "." in digits else digits}
    year, month = match["year"] or "", match["month"]
    month = (month if month.isdigit() else str(MONTHS.index(month[:3].lower()) + 1)).zfill(2)
    day = match["day"].zfill(2) if match["day"] else ""
    orders = [(month, day), (day, month)] if "either_order" in match.re.groupindex else []
    return {f"{year}-{m}-{d}" for m, d in orders if int(m) <= 12} or {f"{year}-{month}-{day}"}


def figures(text: str) -> set[str]:
    """The spellings of a text's figures: {"A-1", "1200"} for "a-1 costs 1,200.00"."""
    return {spelling for figure in find_figures(normalise(text)) for spelling in figure.spellings}


def figures_outside(known: set[str], text: str) -> list[str]:
    """The text's figures that are not among the known spellings, as it wrote them."""
    unknown = (f.written for f in find_figures(normalise(text)) if not f.spellings & known)
    return list(dict.fromkeys(unknown))


def figures_in(data: Any) -> set[str]:
    """The figures that some JSON data supports. A date also supports its year, month and day."""
    texts = {str(leaf) for _, leaf in leaves(data)}
    found = {figure for text in texts for figure in figures(text)}
    dates = [figure for figure in found if re.fullmatch(r"\d{4}-\d\d-\d\d", figure)]
    return found | {part for date in dates for part in (date[:4], date[:8], date[4:8], date[4:])}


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
