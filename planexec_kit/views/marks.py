"""How each status looks: a sign and a word as well as a colour, never the colour alone."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Colours:
    ink: str
    fill: str
    line: str


GREEN = Colours("#14632f", "#e6f6ea", "#3c9a5a")
BLUE = Colours("#174ea6", "#eaf1fd", "#5b8bd9")
RED = Colours("#a8201a", "#fdecea", "#d9534a")
AMBER = Colours("#7a4b00", "#fff4d6", "#d19a1f")
PURPLE = Colours("#5e35a8", "#f2ecfd", "#9470d6")
GREY = Colours("#525c69", "#f3f4f6", "#98a1ad")
PLAIN = Colours("#1f2933", "#f5f8fd", "#7f96b8")

MARKS = {
    "done": ("✓", GREEN),
    "reused": ("↺", GREEN),
    "running": ("▸", BLUE),
    "failed": ("✗", RED),
    "refused": ("⊘", RED),
    "rejected": ("⊘", RED),
    "caught": ("!", AMBER),
    "skipped": ("»", AMBER),
    "unverified": ("?", AMBER),
    "in doubt": ("?", AMBER),
    "waiting for a person": ("‖", PURPLE),
    "blocked": ("■", GREY),
    "not run": ("○", GREY),
    "not taken": ("○", GREY),
    "paused": ("‖", PURPLE),
    "stopped": ("■", AMBER),
    "new": ("○", GREY),
    "problem": ("✗", RED),
    "advice": ("!", AMBER),
    "missing": ("?", RED),
    "kept": ("=", GREY),
    "dropped": ("−", RED),
    "added": ("+", BLUE),
    "yes": ("✓", GREEN),
    "no": ("✗", RED),
}
WAITING = "waiting for a person"
SETBACKS = ("failed", "refused", "rejected", "unverified")  # these block the steps that follow
OUTCOMES = {"ok": "done"} | {word: word for word in ("reused", "skipped", *SETBACKS)}


def status_of(outcome: str) -> str:
    """The word for a call's outcome in the journal."""
    return OUTCOMES.get(outcome, "failed")


def colours(status: str) -> Colours:
    return MARKS[status][1] if status in MARKS else PLAIN


def signed(status: str, word: str | None = None) -> str:
    """A status after its sign, as in "✓ done"."""
    return f"{MARKS[status][0]} {word or status}" if status in MARKS else word or status


def of_verdict(result: str) -> str:
    """A criterion that the reviewer was never asked about has not failed."""
    return {"pass": "yes", "not asked": "not run"}.get(result, "no")
