"""Does an answer state a fact? Rules that allow for rewording, with no model as judge."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeAlias

MONTHS = "january february march april may june july august september october november december"
SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
ISO_DATE = r"\d{4}-\d\d-\d\d"
# A whole run of digits that is no part of an id such as R-17 or v3.
NUMBER = r"(?<![\w.])(?<![a-z]-)(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
CLAUSE_END = (
    r"[.!?;,](?=\s|$)|\n|\s-\s|\b(?:but|so|because|since|while|whereas|although|therefore)\b"
    r"|(?<!flight )(?<!hotel )\band\b"  # "the flight and the hotel" is one subject
)
# What may stand before or after a wording, in its clause, and change what it means.
NEGATION = (
    r"(?:\b(?:not|no|never|neither|nor|cannot|unable|failed|prevent\w*"
    r"|instead of|rather than)\b|n't\b)"
)
NEGATED = rf"(?:{NEGATION}(?:[ ']+\w+){{0,4}} ?|\bnon-)$"  # "has not yet been |shipped"
SUPPOSED = (
    r"\b(?:if|whether|unless|once|until|when|will|would|should|no further|no other)\b"
    r"|\b(?:can|could|may|must|to) be $"
    rf"|{NEGATION}.*\b(?:confirm|verif|determin|tell|say)"
)
ANSWERED = r"[\w ]{0,24}[\"']?\s?[:=]\s*(?:(true|yes)|(false|no)(?! \w)|un\w+|n/a|cannot|not)\b"


@dataclass(frozen=True)
class Wording:
    """A fact that has many wordings. The patterns are regular expressions in lower case."""

    meaning: str  # completes "The answer does not say ..."
    yes: str  # words that state it, unless negated
    no: str = "(?!)"  # words that deny it, unless negated
    about: str = ""  # count only the clauses on this subject
    other: str = "(?!)"  # words that change the subject

    def opposite(self, meaning: str) -> "Wording":
        return replace(self, meaning=meaning, yes=self.no, no=self.yes)

    def __str__(self) -> str:
        return self.meaning


Fact: TypeAlias = str | int | float | date | Wording


def states(answer: str, fact: Fact) -> bool:
    """Whether the answer states the fact anywhere."""
    text = tidy(answer)
    if isinstance(fact, Wording):
        return any(stances(text, fact))
    if isinstance(fact, date):
        return asserted(spellings_of_date(fact), text)
    if isinstance(fact, str):
        words = map(re.escape, re.findall(r"[^\W_]+", tidy(fact)))
        return asserted(r"(?<!\w)" + r"[\W_]{0,2}".join(words) + r"s?(?!\w)", text)
    return fact in numbers_in(text)


def tidy(answer: str) -> str:
    """Lower case, with no Markdown emphasis and no typographic quotes or dashes."""
    return answer.casefold().translate(str.maketrans("’‑–—\xa0\u202f", "'---  ", "*`"))


def asserted(pattern: str, text: str) -> bool:
    return any(not is_ruled_out(text, match.start()) for match in re.finditer(pattern, text))


def is_ruled_out(text: str, start: int) -> bool:
    """Whether "not" stands right before this place, as in "it is not in Leeds"."""
    before = text[max(0, start - 20) : start]
    return bool(re.search(r"(?:\bnot|n't) (?:(?:in|at|on|the|an?) )*[$£€]?$", before))


def numbers_in(text: str) -> set[float]:
    text = re.sub(ISO_DATE, " ", text)
    found = {
        float(match[0].replace(",", ""))
        for match in re.finditer(NUMBER, text)
        if not is_ruled_out(text, match.start())
    }
    words = enumerate(SMALL_NUMBERS.split())
    return found | {number for number, word in words if asserted(rf"\b{word}\b", text)}


def spellings_of_date(day: date) -> str:
    """2026-03-20, 20/3/2026, 3/20/2026, 20th of March and Mar. 20, but not in another year."""
    name = MONTHS.split()[day.month - 1]
    month_name = rf"(?:{name}|{name[:4]}\.?|{name[:3]}\.?)"
    month, number = f"0?{day.month}", f"0?{day.day}"
    ordinal = f"{number}(?:st|nd|rd|th)?"
    no_other_year = rf"(?![a-z]|\.?,? (?!{day.year})\d{{4}})"
    spellings = (
        f"{day.year}[-/.]{month}[-/.]{number}",
        f"(?:{number}[-/.]{month}|{month}[-/.]{number})[-/.]{day.year}",
        f"{ordinal} (?:of )?{month_name}{no_other_year}",
        f"{month_name} (?:the )?{ordinal}{no_other_year}",
    )
    return rf"(?<!\w)(?:{'|'.join(spellings)})(?!\d)"


def stances(text: str, fact: Wording) -> Iterator[bool]:
    """True for each place where the text states the fact, and False for each denial."""
    for clause in clauses_about(text, fact):
        for pattern, stance in ((fact.yes, True), (fact.no, False)):
            for match in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", clause):
                meant = is_meant(clause[: match.start()], clause[match.end() :])
                if meant is not None:
                    yield meant == stance


def is_meant(before: str, after: str) -> bool | None:
    """Whether the words between are affirmed or negated. None if they are only supposed."""
    if answered := re.match(ANSWERED, after):  # "within the limit: no"
        return True if answered[1] else False if answered[2] else None
    if re.search(SUPPOSED, before):
        return None
    return not re.search(NEGATED, before)


def clauses_about(text: str, fact: Wording) -> Iterator[str]:
    """The clauses on the fact's subject. One that names no subject keeps the last one's."""
    on_subject = not fact.about
    for clause in re.split(CLAUSE_END, text):
        if re.search(fact.about, clause) or re.search(r"\b(?:both|neither)\b", clause):
            on_subject = True
        elif re.search(fact.other, clause):
            on_subject = False
        if on_subject:
            yield clause
