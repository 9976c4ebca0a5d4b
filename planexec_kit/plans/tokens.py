"""Cut one statement out of a text and make it safe to hand to `ast`.

Python's parser differs by version in what an f-string may hold and in where it gives up on a long
expression. Both are settled here first, so that a text has one meaning and one error everywhere.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from planexec_kit.errors import PlanError
from planexec_kit.plans.lines import MAX_DEPTH, SHAPE, TOO_DEEP

TEMPLATE = "__f_string__"  # f"a {b}" reaches `ast` as __f_string__("a ", (b))
MAX_CHAIN = 10 * MAX_DEPTH  # tokens in one expression, not counting its neighbours in a list

INCOMPLETE = f"this is not a complete call. Check its brackets and quotes. {SHAPE}"
BAD_BRACES = "the braces of an f-string hold an earlier name or its field, and no more."

NAME = r"[^\s!-/:-@\[-^`{-~]++"  # wider than \w, which leaves out the vowel signs of some scripts
QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
FIELD = rf"\{{(?:[^{{}}'\"\n]|(?<=\[){QUOTED})*+\}}"
TOKEN = re.compile(
    rf"""
      (?P<prefix>[fF][rR]?|[rR][fF])(?P<quote>\"{{3}}|'{{3}}|"|')
      (?P<template>(?:\{{\{{|{FIELD}|\\[^{{}}]|(?!(?P=quote))[^{{])*+)(?P=quote)
    | (?P<broken>(?:[fF][rR]?|[rR][fF])["'])
    | (?P<text>\"{{3}}(?:\\.|(?!\"{{3}}).)*+\"{{3}}|'{{3}}(?:\\.|(?!'{{3}}).)*+'{{3}}
        | (?!\"{{3}}|'{{3}}){QUOTED})
    | (?P<comment>\#[^\n]*) | (?P<space>[ \t]+|\\\n) | (?P<number>\$\d+|\$\{{\d+\}}) | {NAME} | .
    """,
    re.VERBOSE | re.DOTALL,
)
PIECE = re.compile(rf"(?P<field>{FIELD})|(?P<text>(?:\{{\{{|\}}\}}|[^{{}}])++)|.", re.DOTALL)
# Words after a call in a list, as in `1. get_order("A") - fetch the order`.
REMARK = re.compile(r"(?: +(?:[-–—]|->|→|//) +|: +| +(?=\())(\(?[^\W\d]+[ ,]+[^\W\d][^\n]*)")


class Cut(NamedTuple):
    source: str
    comment: str
    end: int  # where the text goes on


def cut_statement(text: str, start: int = 0, listed: bool = False) -> Cut:
    """The statement at `start`. In a list, `$1` means `step1` and words may follow the call."""
    source: list[str] = []
    comments: list[str] = []
    chain, opened = 0, list[int]()  # the chain's length now, and at each open bracket
    end = len(text)
    for token in TOKEN.finditer(text, start):
        word, kind = token[0], token.lastgroup
        if not opened and word in ("\n", ";"):
            end = token.start()
            break
        if kind == "comment":
            comments.append(word[1:])
            continue
        if kind == "broken" or word in ('"', "'"):
            raise PlanError(INCOMPLETE)
        if kind == "template":
            word = f"{TEMPLATE}({', '.join(template_pieces(token))})"
        elif kind == "number" and listed:
            word = "step" + word.strip("${}")
        source.append(word)
        chain += not word.isspace()
        if word in ("(", "[", "{"):
            opened.append(chain)
        elif word == "," and opened:
            chain = opened[-1]
        elif word in (")", "]", "}") and opened:
            chain = opened.pop()
            if listed and not opened and (remark := REMARK.match(text, token.end())):
                return Cut("".join(source), remark[1], remark.end())
        check_size(chain, opened)
    if opened:
        raise PlanError(INCOMPLETE)
    return Cut("".join(source).strip(), " ".join(comments), end)


def check_size(chain: int, opened: Sequence[int]) -> None:
    if len(opened) > MAX_DEPTH + 2:
        raise PlanError(TOO_DEEP)
    if chain > MAX_CHAIN:
        raise PlanError(f"this is too long for one value, or nested more than {MAX_DEPTH} deep.")


def template_pieces(token: re.Match[str]) -> Iterator[str]:
    """An f-string's texts and fields, each as an expression of its own."""
    raw, quote = "r" * (len(token["prefix"]) - 1), token["quote"]
    for piece in PIECE.finditer(token["template"]):
        if piece["text"]:
            yield raw + quote + piece[0].replace("{{", "{").replace("}}", "}") + quote
        elif re.fullmatch(rf"\{{ *{NAME}(?:\.{NAME}|\[(?:-?\d+|{QUOTED})\])*+ *\}}", piece[0]):
            yield cut_statement(piece[0][1:-1]).source
        else:
            raise PlanError(BAD_BRACES)
