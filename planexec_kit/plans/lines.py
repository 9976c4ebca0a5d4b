"""A plan's text: its numbered lines, its limits, and where each statement ends.

Python's parser differs by version in what an f-string may hold and in where it gives up on a long
expression. Both are settled here first, so that a text has one meaning and one error everywhere.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from planexec_kit.errors import PlanError

MAX_BYTES = 1_000_000
MAX_STEPS = 10_000
MAX_DEPTH = 20  # of lists, dicts, fields and calls inside one argument
MAX_CHAIN = 10 * MAX_DEPTH  # tokens in one expression, not counting its neighbours in a list

# These go into prompts, so they never quote Python's own wording, which varies by version.
SHAPE = "Write each step as name = tool(arguments)."
TOO_DEEP = f"an argument is nested more than {MAX_DEPTH} deep."
INCOMPLETE = f"this is not a complete call. Check its brackets and quotes. {SHAPE}"
BAD_BRACES = "the braces of an f-string hold an earlier name or its field, and no more."
BAD_FORMAT = "the braces of an f-string hold a value, and perhaps a number format: {total:.2f}."
SECOND_PLAN = "a second plan starts here. Write one plan, once, and nothing else."

# In the kit's patterns, `*+` and `++` are `*` and `+` that never go back, so no text is slow.
TEMPLATE = "__f_string__"  # f"a {b}" reaches `ast` as __f_string__("a ", b)
FORMAT = "__format__"  # and its {b * 2:.1f} as __format__(b * 2, ".1f")
NAME = r"[^\s!-/:-@\[-^`{-~：]++"  # wider than \w, which lacks the vowel signs of some scripts
QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
FIELD = rf"\{{(?:[^{{}}'\"\n]|{QUOTED})*+\}}"  # {order["id"]} in an f-string
TOKEN = re.compile(
    rf"""
      (?P<prefix>[fF][rR]?|[rR][fF])(?P<quote>\"{{3}}|'{{3}}|"|')
      (?P<template>(?:\{{\{{|{FIELD}|\\[^{{}}]|(?!(?P=quote))[^{{])*+)(?P=quote)
    | (?P<broken>(?:[fF][rR]?|[rR][fF])["'])
    | (?P<text>\"{{3}}(?:\\.|(?!\"{{3}}).)*+\"{{3}}|'{{3}}(?:\\.|(?!'{{3}}).)*+'{{3}}
        | (?!\"{{3}}|'{{3}}){QUOTED})
    | (?P<comment>\#[^\n]*) | (?P<number>\$\d+|\$\{{\d+\}})
    | [ ]\*\*[ ](?=[\w(]) | [ \t]+ | \\\n | \*\*(?!\w) | <END_OF_PLAN> | {NAME} | .
    """,
    re.VERBOSE | re.DOTALL,
)
ENDS = ("\n", ";", "`", "**", "<END_OF_PLAN>")
PIECE = re.compile(rf"(?P<field>{FIELD})|(?P<text>(?:\{{\{{|\}}\}}|[^{{}}])++)|.", re.DOTALL)
FORMATTED = re.compile(  # what an f-string's braces hold: "total * 2:,.2f"
    rf"(?P<value>(?:{QUOTED}|\[[^\]]*+\]|!=|(?![fF][\"'])[^:!;`#\"'])++)"
    r"(?::(?P<format>[<>^]?[+ ]?\d{0,2}[,_]?(?:\.\d\d?)?[dfeg%]?))?"
)
# Words after a call in a list, as in `1. get_order("A") - fetch the order`.
REMARK = re.compile(r"(?: +(?:[-–—]|->|→|//) +|: +| +(?=\())\(?[^\W\d]+[ ,]+[^\W\d]")
# A code fence, perhaps after a few words: "Here it is: ```python".
FENCE = re.compile(r"(?P<words>[^`#=(\"]*[:.])?\s*+(?:`{3,}+|~{3,}+)[\w+ -]*+\s*+")


class LineError(PlanError):
    """One that already names its line."""


class Line(NamedTuple):
    number: int  # in the original text, from 1
    text: str

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def place(self) -> str:
        text = self.text.strip()
        shown = "".join(char if char.isprintable() else " " for char in text[:80])
        return f"Line {self.number} (`{shown}{'...' if len(text) > 80 else ''}`)"

    def error(self, cause: str) -> PlanError:
        return LineError(f"{self.place}: {cause}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this line in any PlanError that the block raises."""
        try:
            yield
        except LineError:
            raise
        except PlanError as error:
            raise self.error(str(error)) from None


def split_lines(text: str) -> list[Line]:
    return [Line(number, written) for number, written in enumerate(text.split("\n"), start=1)]


def limit_steps(count: int) -> None:
    if count > MAX_STEPS:
        raise PlanError(f"The plan has more than {MAX_STEPS:,} steps, which is the limit.")


class Cut(NamedTuple):
    source: str
    comment: str
    end: int  # where the text goes on


def cut_statement(text: str, start: int = 0, listed: bool = False, programs: bool = True) -> Cut:
    """The statement at `start`. In a list, `$1` means `step1` and words may follow the call."""
    source: list[str] = []
    comments: list[str] = []
    chain, opened = 0, list[int]()  # the chain's length now, and at each open bracket
    end = len(text)
    for token in TOKEN.finditer(text, start):
        word, kind = token[0], token.lastgroup
        if not opened and word in ENDS:
            end = token.start()
            break
        if kind == "comment":
            comments.append(word[1:])
            continue
        if kind == "broken" or word in ('"', "'"):
            raise PlanError(INCOMPLETE)
        if kind == "template":
            word = f"{TEMPLATE}({', '.join(template_pieces(token, programs))})"
        elif kind == "number" and listed:
            word = "step" + word.strip("${}")
        elif kind is None and not word.isascii():
            refuse_typography(word)
        source.append(word)
        chain += not word.isspace()
        if word in ("(", "[", "{"):
            opened.append(chain)
        elif word == "," and opened:
            chain = opened[-1]
        elif word in (")", "]", "}") and opened:
            chain = opened.pop()
            if listed and not opened and REMARK.match(text, token.end()):
                end = token.end()
                break
        if len(opened) > MAX_DEPTH + 2:
            raise PlanError(TOO_DEEP)
        if chain > MAX_CHAIN:
            raise PlanError(
                f"this is too long for one value, or nested more than {MAX_DEPTH} deep."
            )
    if opened:
        raise PlanError(INCOMPLETE)
    return Cut("".join(source).strip(), " ".join(comments), end)


def refuse_typography(word: str) -> None:
    """A curly quote or a wide bracket looks right on the page, so the error has to name it."""
    for char in word:
        if not f"_{char}".isidentifier():
            name = unicodedata.name(char, "unnamed character").lower()
            raise PlanError(
                f"it has {char!r} ({name}, U+{ord(char):04X}) outside quotes. "
                "Type brackets, quotes, commas and spaces as plain ASCII."
            )


def template_pieces(token: re.Match[str], programs: bool) -> Iterator[str]:
    """An f-string's texts and fields, each as an expression of its own."""
    raw, quote = "r" if len(token["prefix"]) > 1 else "", token["quote"]
    for piece in PIECE.finditer(token["template"]):
        if piece["text"]:
            yield raw + quote + piece[0].replace("{{", "{").replace("}}", "}") + quote
        elif re.fullmatch(rf"\{{ *{NAME}(?:\.{NAME}|\[(?:-?\d+|{QUOTED})\])*+ *\}}", piece[0]):
            yield cut_statement(piece[0][1:-1]).source
        elif programs and piece["field"] and (field := FORMATTED.fullmatch(piece[0][1:-1])):
            yield f'{FORMAT}(({cut_statement(field["value"]).source}), "{field["format"] or ""}")'
        else:
            raise PlanError(BAD_FORMAT if programs else BAD_BRACES)
