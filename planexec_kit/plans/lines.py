"""Numbered lines of a plan's text, the limits on it, and errors that point at a line."""

from typing import NamedTuple

from planexec_kit.errors import PlanError

MAX_BYTES = 1_000_000
MAX_STEPS = 10_000
MAX_DEPTH = 20  # of lists, dicts and fields inside one argument

# Errors go into prompts, so they never quote Python's own wording, which varies by version.
SHAPE = "Write each step as name = tool(arguments)."
TOO_DEEP = f"an argument is nested more than {MAX_DEPTH} deep."


class Line(NamedTuple):
    number: int  # in the original text, from 1
    text: str
    fence: int = 0  # the number of the line that opened its code fence; 0 outside one

    def error(self, cause: str) -> PlanError:
        text = self.text.strip()
        shown = "".join(char if char.isprintable() else " " for char in text[:80])
        return PlanError(f"Line {self.number} (`{shown}{'...' * (len(text) > 80)}`): {cause}")


def limit_steps(count: int) -> None:
    if count > MAX_STEPS:
        raise PlanError(f"The plan has more than {MAX_STEPS:,} steps, which is the limit.")
