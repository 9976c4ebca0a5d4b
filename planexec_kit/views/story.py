"""A journal retold, one entry for each thing that a reader would say happened."""

import re
from dataclasses import dataclass
from itertools import pairwise

from planexec_kit.agents.turns import LABEL
from planexec_kit.analysis import history
from planexec_kit.plans.checklist import Problem
from planexec_kit.runtime.events import Event, Events, Key, ending, of_kind, plan_in
from planexec_kit.runtime.model import REMINDER
from planexec_kit.runtime.preview import Preview
from planexec_kit.runtime.run import Run
from planexec_kit.views import marks, markup
from planexec_kit.views.conversation import calls_asked
from planexec_kit.views.ending import what_changed, why_unfinished
from planexec_kit.views.marks import status_of
from planexec_kit.views.moment import Moment
from planexec_kit.views.picture import MOST_PROBLEMS, require_run
from planexec_kit.views.preview import tally
from planexec_kit.views.replan import Replan
from planexec_kit.views.rounds import fold, in_round
from planexec_kit.views.tables import MOST_ROWS, table
from planexec_kit.views.text import brief, clip, one_line, plural, prose
from planexec_kit.views.view import LONGEST_TEXT, View, labelled, lines, marked

LONGEST = 240
THOUGHT = re.compile(r"^[ \t]*Thought:[ \t]*(.+)", re.MULTILINE)
TURN = re.compile(r"(.*turn)(\d+)")  # the key of a ReAct reply


@dataclass(frozen=True)
class Entry:
    position: int  # of its event
    who: str
    what: str
    status: str = ""
    detail: str = ""
    is_listing: bool = False  # whether the detail is a reply, to be shown as it was written

    @property
    def action(self) -> View:
        html = markup.code(self.what) if self.who == "tool" else markup.escape(self.what)
        return View(html, self.what)

    @property
    def outcome(self) -> View:
        if self.status:
            return marked(self.status, self.detail)
        show = markup.code_block if self.is_listing else markup.paragraph
        return View(show(self.detail), self.detail)


def trace(run: Run, *, limit: int | None = MOST_ROWS, narrow: bool = False) -> View:
    """A table of each draft, plan, model call, tool call, question and decision; then the answer.

    limit: the most rows. With None, every round of a long loop has a row of its own too.
    narrow: put each outcome under its action, so that two traces fit side by side.
    """
    entries = tell(require_run(run, "trace").events, folded=limit is not None)
    header = ["#", "Who", "What", "Outcome"]
    rows = [[n, entry.who, entry.action, entry.outcome] for n, entry in enumerate(entries, 1)]
    if narrow:
        header = ["Who", "What, and its outcome"]
        rows = [[entry.who, lines([entry.action, entry.outcome])] for entry in entries]
    parts = [table(rows, header=header, limit=limit)] if rows else []
    parts += [*why_unfinished(run), what_changed(run.events)]
    if (answer := history.answer(run.events)) is not None:
        parts.append(labelled("Answer", prose(answer)))
    return lines(parts)


def tell(events: Events, folded: bool = True) -> list[Entry]:
    results = {event["key"]: event for event in of_kind(events, "result")}
    entries, end = [], ending(events)
    counts = fold(events) if folded else dict.fromkeys(range(len(events)), 1)
    turns = _Turns(events)
    for position, count in counts.items():
        event = events[position]
        is_whole = _is_draft(event) or turns.came_to_nothing(event)
        if event["event"] == "result":
            told = _result(event, results.get(event.get("reused") or "", event))
        elif event is end and event["status"] in ("failed", "stopped"):
            told = "run", "Ends", event["status"], ""  # each view gives the reason, whole
        else:
            told = _other(event, events, is_whole)
        if told:
            who, what, status, detail = told
            what = one_line(what, LONGEST)
            if count > 1:
                what, detail = f"{what} ({count:,} more rounds)", f"The last: {detail}"
            elif event["event"] in ("result", "model"):
                what += in_round(event["key"])
            entries.append(Entry(position, who, what, status, detail, is_whole))
        if remark := turns.remark(event):
            entries.append(Entry(position, *remark))
    return entries


Told = tuple[str, str, str, str] | None  # who, what, status, detail


class _Turns:
    """What a ReAct loop made of each reply. No event says so, but the next ones show it."""

    def __init__(self, events: Events) -> None:
        replies = (e for e in of_kind(events, "model") if e["role"] == "executor")
        self.replies = {_turn(reply): reply for reply in replies if TURN.fullmatch(_turn(reply))}
        calls = (event.get("about") or event for event in events)  # a question is about its call
        self.acted = {Key.parse(call["key"]).scope for call in calls if call.get("tool")}

    def feedback(self, reply: Event) -> str:
        """What the next request said was wrong with a reply that led to no call."""
        loop, number = TURN.findall(reply["key"])[0]
        following = self.replies.get(f"{loop}{int(number) + 1}")
        sent = following["messages"][-1:] if following and _turn(reply) not in self.acted else []
        told = "".join(str(message["content"]) for message in sent).removeprefix("Observation: ")
        fault = told.removeprefix("FAILED: ").partition(REMINDER)[0]
        return fault if told.startswith("FAILED: ") else ""

    def came_to_nothing(self, event: Event) -> bool:
        if self.replies.get(_turn(event)) is not event or _turn(event) in self.acted:
            return False
        labels = map(str.lower, LABEL.findall(event["text"]))
        return bool(self.feedback(event)) or "answer" not in labels

    def remark(self, event: Event) -> Told:
        if self.replies.get(_turn(event)) is not event:
            return None
        if fault := self.feedback(event):
            return "checks", "Refuse the reply, and tell the model why", "problem", prose(fault)
        _, *parts = LABEL.split(event["text"])  # a label, then its words
        actions = [words for label, words in pairwise(parts) if label.lower() == "action"]
        ignored = prose("\n".join(each.strip() for each in actions[1:] if "(" in each))
        if ignored and _turn(event) in self.acted and not event.get("tool_calls"):
            return "agent", "Takes only the first action", "advice", f"Ignored:\n{ignored}"
        return None


def _turn(event: Event) -> str:
    """Its key, without the "@goal2" that follows a change of goal."""
    return str(event.get("key", "")).partition("@")[0]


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


def _is_draft(event: Event) -> bool:
    return (event["event"], event.get("role")) == ("model", "planner")


def _other(event: Event, events: Events, is_whole: bool) -> Told:
    match event["event"]:
        case "model":
            thought = THOUGHT.search(event["text"])
            said = one_line(thought[0].strip() if thought else event["text"], 120)
            said = clip(event["text"].strip(), LONGEST_TEXT) if is_whole else said
            said = said or one_line(", ".join(calls_asked(event)), 120)
            return "model", f"Replies as {event['role']} ({event['source']})", "", said
        case "note" if event["kind"] == "plan":
            return _plan(event, events)
        case "note" if event["kind"] == "draft":
            return _refusal(event, events) if event["problems"] else None
        case "note":
            return _note(event)
        case "question":
            status = "in doubt" if event["kind"] == "doubt" else "waiting for a person"
            return "run", f"Asks {event['key']}", status, one_line(event["question"], LONGEST)
        case "decision":
            return "person", f"Answers {event['key']}", "", brief(event["answer"], LONGEST)
        case "preview":
            writes = Preview.from_event(event).writes
            return "person", "Previews the writes", "", one_line(tally(writes), LONGEST)
        case "goal":
            return "person", "Changes the goal", "", one_line(event["goal"], LONGEST)
        case "stop":
            return "person", "Stops the run", "", ""
        case "retry":
            return "run", "Tries again", "", one_line(", ".join(event["keys"]), LONGEST)
        case "end" if event["status"] != "paused":
            return "run", "Ends", event["status"], one_line(event["reason"], LONGEST)
    return None


def _plan(note: Event, events: Events) -> Told:
    said, version = [one_line(note["reason"], LONGEST)], note["version"]
    if version > 1:
        changes = Replan(Moment(events), version).names()
        said += [f"{change.capitalize()}: {names}." for change, names in changes.items()]
    what = f"Starts plan {version} ({plural(len(plan_in(note).steps), 'step')})"
    return "agent", what, "", "\n".join(said)


def _refusal(draft: Event, events: Events) -> Told:
    """A problem was sent back only if the next request holds it."""
    later = of_kind(events[events.index(draft) :], "model")
    request = history.requests(events)[later[0]["key"]] if later else []
    told = "".join(str(message["content"]) for message in request[-1:])
    found = [str(Problem(**problem)) for problem in draft["problems"]]
    sent = [problem for problem in found if problem in told]
    shown = [prose(problem) for problem in (sent or found)[:MOST_PROBLEMS]]
    if rest := len(found) - len(shown):
        shown.append(f"({plural(rest, 'more problem')}, not shown to the planner.)")
    what = "Refuse the draft, and tell the planner why" if sent else "Refuse the draft"
    return "checks", what, "problem", "\n".join(shown)


def _note(note: Event) -> Told:
    if note["kind"] == "verdict":
        (verdict,) = history.verdicts([note])
        status, why = marks.of_verdict(verdict.result), one_line(verdict.why, LONGEST)
        return "review", f"Checks ({verdict.by}): {verdict.criterion}", status, why
    if note["kind"] == "progress":
        errors, reports = list(note.get("errors", {}).values()), note.get("reports", [])
        if errors or reports:
            what, status = ("Calculates a value", "failed") if errors else ("Reports", "")
            return "plan", what, status, one_line(" ".join(errors or reports), LONGEST)
    if note["kind"] in ("value", "progress"):  # an agent's own bookkeeping
        return None
    what = "Switches to the new goal" if note["kind"] == "goal" else f"Notes {note['kind']}"
    return "agent", what, "", one_line(note["text"], LONGEST)
