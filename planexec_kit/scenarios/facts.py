"""Does an answer state a fact? Rules that allow for rewording, with no model as judge."""

import re
from datetime import date
from decimal import Decimal
from typing import TypeAlias

from planexec_kit.analysis.figures import find_figures, normalise

SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
# "It is not in Leeds", and the same in Chinese; Japanese puts its "not" afterwards.
NOT_BEFORE = r"(?:\bnot |n't |不 [是在] ?|[并並] 非 ?)(?:(?:in|at|on|the|an?) )*[$£€¥]?$"
NOT_AFTER = r"(?: \w)? (?:で は|じ ゃ) (?:な|あ り ま せ ん)"

Fact: TypeAlias = str | int | float | Decimal | date


def states(answer: str, fact: Fact) -> bool:
    """Whether the answer states the fact anywhere."""
    text = normalise(answer).casefold()
    if isinstance(fact, str):
        phrase = normalise(fact).casefold().strip()
        if not (words := re.findall(r"[^\W_]+", phrase)):  # only signs, such as a tick
            return bool(phrase) and asserted(re.escape(phrase), text)
        return asserted(r"(?<!\w)" + r"[\W_]{0,2}".join(words) + r"s?(?!\w)", text)
    if isinstance(fact, date):  # with its year, or with none
        return bool({f"{fact:%Y-%m-%d}", f"{fact:-%m-%d}"} & asserted_figures("date", text))
    in_words = [n for n, word in enumerate(SMALL_NUMBERS.split()) if asserted(rf"\b{word}\b", text)]
    as_number = Decimal if isinstance(fact, Decimal) else float  # 19.99 != Decimal("19.99")
    return fact in [*map(as_number, asserted_figures("number", text)), *in_words]


def asserted(pattern: str, text: str) -> bool:
    return any(not is_ruled_out(text, *match.span()) for match in re.finditer(pattern, text))


def asserted_figures(kind: str, text: str) -> set[str]:
    return {
        spelling
        for figure in find_figures(text)
        if figure.kind == kind and not is_ruled_out(text, figure.start, figure.end)
        for spelling in figure.spellings
    }


def is_ruled_out(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 20) : start], text[end : end + 20]
    return bool(re.search(NOT_BEFORE, before) or re.match(NOT_AFTER, after))
