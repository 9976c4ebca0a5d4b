"""A journal retold, one entry for each thing that a reader would say happened."""

import re
from dataclasses import dataclass

from planexec_kit.analysis import history
from planexec_kit.runtime.events import Event, Events, Key, plan_in
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.marks import status_of
from planexec_kit.views.picture import require_run
from planexec_kit.views.rounds import fold, in_plan_order, in_round
from planexec_kit.views.tables import MOST_ROWS, table
from planexec_kit.views.text import brief, one_line, plural
from planexec_kit.views.view import View, lines, marked

LONGEST = 240
THOUGHT = re.compile(r"^[ \t]*Thought:[ \t]*(.+)", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    position: int  # of its event
    who: str
    what: str
    status: str = ""
    detail: str = ""

    @property
    def action(self) -> View:
        html = markup.code(self.what) if self.who == "tool" else markup.escape(self.what)
        return View(html, self.what)

    @property
    def outcome(self) -> View:
        if self.status:
            return marked(self.status, self.detail)
        return View(markup.paragraph(self.detail), self.detail)


def trace(run: Run, *, limit: int | None = MOST_ROWS, narrow: bool = False) -> View:
    """A table of what happened: each plan, model call, tool call, question and decision.

    limit: the most rows. With None, every round of a long loop has a row of its own too.
    narrow: put each outcome under its action, so that two traces fit side by side.
    """
    entries = tell(in_plan_order(require_run(run, "trace").events), folded=limit is not None)
    if narrow:
        pairs = [[entry.who, lines([entry.action, entry.outcome])] for entry in entries]
        return table(pairs, header=["Who", "What, and its outcome"], limit=limit)
    rows = [[n, entry.who, entry.action, entry.outcome] for n, entry in enumerate(entries, 1)]
    return table(rows, header=["#", "Who", "What", "Outcome"], limit=limit)


def tell(events: Events, folded: bool = True) -> list[Entry]:
    results = {event["key"]: event for event in history.of_kind(events, "result")}
    entries = []
    counts = fold(events) if folded else dict.fromkeys(range(len(events)), 1)
    for position, count in counts.items():
        event = events[position]
        if event["event"] == "result":
            told = _result(event, results.get(event.get("reused") or "", event))
        else:
            told = _other(event)
        if told:
            who, what, status, detail = told
            what = one_line(what, LONGEST)
            if count > 1:
                what, detail = f"{what} ({count:,} more rounds)", f"The last: {detail}"
            elif event["event"] in ("result", "model"):
                what += in_round(event["key"])
            entries.append(Entry(position, who, what, status, detail))
    return entries


Told = tuple[str, str, str, str] | None  # who, what, status, detail


def _result(event: Event, original: Event) -> Told:
    owner = Key.parse(event["key"]).inside
    inside = f"{Key.parse(owner).label} › " if owner else ""
    error = event.get("error")
    detail = one_line(error, LONGEST) if error else brief(original.get("value"), 120)
    if event.get("tries", 1) > 1:
        detail += f" (after {event['tries']} tries)"
    if event.get("confirmed_by"):
        detail += " (a person confirmed it)"
    status = status_of(event["outcome"])
    if event["tool"] is None:
        return "agent", f"Ends step {event['step']}", status, detail
    return "tool", f"{inside}{event['step']} = {event['call']}", status, detail


def _other(event: Event) -> Told:
    match event["event"]:
        case "model":
            thought = THOUGHT.search(event["text"])
            said = one_line(thought[0].strip() if thought else event["text"], 120)
            said = said or one_line(", ".join(history.calls_asked(event)), 120)
            return "model", f"Replies as {event['role']} ({event['source']})", "", said
        case "note":
            return _note(event)
        case "question":
            status = "in doubt" if event["kind"] == "doubt" else "waiting for a person"
            return "run", f"Asks {event['key']}", status, one_line(event["question"], LONGEST)
        case "decision":
            return "person", f"Answers {event['key']}", "", brief(event["answer"], LONGEST)
        case "goal":
            return "person", "Changes the goal", "", one_line(event["goal"], LONGEST)
        case "stop":
            return "person", "Stops the run", "", ""
        case "retry":
            return "run", "Tries again", "", one_line(", ".join(event["keys"]), LONGEST)
        case "end" if event["status"] != "paused":
            return "run", "Ends", event["status"], one_line(event["reason"], LONGEST)
    return None


def _note(note: Event) -> Told:
    if note["kind"] == "plan":
        steps = plural(len(plan_in(note).steps), "step")
        what = f"Takes up plan {note['version']} ({steps})"
        unread = note.get("unread", [])
        return (
            "agent",
            what,
            "advice" if unread else "",
            one_line(" ".join([note["reason"], *unread]), LONGEST),
        )
    if note["kind"] == "draft":
        found = " ".join(problem["message"] for problem in note["problems"])
        return (
            ("checks", "Refuse the draft", "problem", one_line(found, LONGEST)) if found else None
        )
    if note["kind"] == "verdict":
        (verdict,) = history.verdicts([note])
        status, why = "yes" if verdict.passed else "no", one_line(verdict.why, LONGEST)
        return "review", f"Checks ({verdict.by}): {verdict.criterion}", status, why
    if note["kind"] == "progress":
        errors, reports = list(note.get("errors", {}).values()), note.get("reports", [])
        if errors or reports:
            what, status = ("Works out a value", "failed") if errors else ("Reports", "")
            return "plan", what, status, one_line(" ".join(errors or reports), LONGEST)
    if note["kind"] in ("value", "progress"):  # an agent's own bookkeeping
        return None
    what = "Takes up the new goal" if note["kind"] == "goal" else f"Notes {note['kind']}"
    return "agent", what, "", one_line(note["text"], LONGEST)
