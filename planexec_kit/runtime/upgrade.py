"""Journals of format 1 and 2, as format 3 reads them. Only what is in memory changes.

Then a replan held the finished lines above its new ones, and they kept their first keys.
"""

import ast
import re

from planexec_kit.plans.language import FUNCTIONS, REPORTS
from planexec_kit.plans.plan import Plan, name_and_value
from planexec_kit.runtime.events import SUCCESS, Event, Key, plan_in
from planexec_kit.runtime.values import canonical, digest

CAUSES = {  # format 1 had only the words
    "No progress": "no_progress",
    "The journal holds a different": "diverged",
    "Stopped by the user": "user",
}
TEXT = r'"(?:\\.|[^"\\])*+"'
FIELD = rf'\{{(?:{TEXT}|[^{{}}"]|\{{(?:{TEXT}|[^{{}}"])*+\}})*+\}}'
F_TEXT = re.compile(rf'#.*|\bf"((?:\\.|\{{\{{|{FIELD}|[^"\\{{])*+)"|{TEXT}')


class Upgrade:
    def __init__(self) -> None:
        self.version = 0
        self.finished: dict[tuple[str, str], str] = {}  # a step's name and call -> its key
        self.go = Event()
        self.draft = Event()  # the newest, until it is taken up or passed over

    def event(self, event: Event) -> Event:
        """Add what the event lacks. A `go` with a version says that new events follow."""
        kind = event["event"]
        if kind in ("run", "go"):
            self.version = event.get("version", self.version)
        if event.get("kind") in ("plan", "review"):
            self.draft = Event()
        elif kind in ("model", "result", "question", "write"):
            self.draft["unused"] = True
        if self.version >= 3:
            return event
        if kind in ("end", "result") and "cause" not in event:
            words = event.get("reason") or event.get("error", "")
            causes = [cause for start, cause in CAUSES.items() if words.startswith(start)]
            if causes or event.get("no_reply"):
                event["cause"] = [*causes, "no_reply"][0]
        if "args" in (request := event.get("about") or event):
            request["omits"] = True  # see `is_with_fewer_arguments`
            request["call"] = requoted(request["call"])
        if kind == "result":
            self.result(event)
        elif kind == "note" and event["kind"] in ("plan", "draft"):
            self.plan(event)
        elif kind == "question" and "defaults" in (about := event["about"] or {}):
            about["relies_on"] = digest(canonical(about["defaults"]))
        elif kind == "go" and event["arguments"]:
            self.go = event
            for given in (*event["arguments"]["args"], *event["arguments"]["options"].values()):
                if isinstance(given, dict) and "plan" in given:
                    given["plan"] = requoted(given["plan"])
                    given["tools"] = tools_in(given["plan"], given)
        return event

    def result(self, event: Event) -> None:
        is_exception = re.match(r"[A-Z]\w*(: |$)", event.get("error", ""))
        if self.version == 1 and event["writes"] and event["outcome"] == "error" and is_exception:
            event["outcome"] = "unverified"  # only a ToolError says that nothing happened
        if event["outcome"] in SUCCESS and Key.parse(event["key"]).scope.isdecimal():
            self.finished[event["step"], event["call"]] = event["key"]

    def plan(self, note: Event) -> None:
        note["text"] = requoted(note["text"])
        note["tools"] = tools_in(note["text"], note)
        has_lost_words = any(
            each["kind"] == "unread_before_write" for each in note.get("problems", ())
        )
        if has_lost_words and len(note["key"]) == len("draft/0123abcd"):  # a given plan's key
            self.go["arguments"] = None  # without those words, go() would run it
        self.draft = note if note["kind"] == "draft" else self.draft
        steps = (step for step in plan_in(note).steps if not step.is_nested)
        found = {step.label: self.finished.get((step.id, step.call)) for step in steps}
        note.setdefault("origins", {label: key for label, key in found.items() if key})


def requoted(code: str) -> str:
    """Then f"{'a'}" was stored as f"{"a"}", which Python 3.11 reads only in triple quotes."""
    return F_TEXT.sub(
        lambda m: f'f"""{m[1]}"""' if re.search(r'(?<!\\)"', m[1] or "") else m[0], code
    )


def is_carried_over(plan: Plan, line: ast.stmt, origins: dict[str, str]) -> bool:
    """A finished calculation or block, which must not set its names a second time."""
    return plan.labels[line] in origins and name_and_value(line)[1] not in plan.step_at


def tools_in(text: str, stored: Event) -> list[str]:
    """Then a plan listed the names that it called which meant no tool."""
    called = {*FUNCTIONS, *REPORTS}.intersection(re.findall(r"(\w+)\(", text))
    return sorted(called.difference(stored.get("builtins", ())))


def is_respelt(note: Event, stored: Plan, given: Plan) -> bool:
    """Then a plan was stored with each call on a line of its own, and no names for plain values."""
    was_rewritten = len(given.steps) < len(given.lines) or any(s.is_nested for s in given.steps)
    tools = [[step.tool for step in plan.steps] for plan in (stored, given)]
    calls = [[ast.dump(step.node) for step in plan.steps] for plan in (stored, given)]
    return "origins" in note and (tools[0] == tools[1] if was_rewritten else calls[0] == calls[1])


def is_with_fewer_arguments(earlier: Event, now: Event) -> bool:
    """Then a call of a bridged tool left out an argument that was None, or its schema's default."""
    is_alike = earlier.get("omits") and earlier["call"] == now["call"]
    return bool(is_alike and earlier["args"].items() <= now["args"].items())
