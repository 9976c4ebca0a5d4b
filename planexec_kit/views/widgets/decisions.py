"""Settle what a paused run asks, with buttons."""

import json
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import ipywidgets

from planexec_kit.agents.planner import CANNOT_RUN, REVIEW_REQUEST
from planexec_kit.runtime.events import APPROVE_ALL, APPROVE_REST, Event, of_kind
from planexec_kit.runtime.preview import Preview
from planexec_kit.runtime.questions import Question, answers_to
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.picture import draw, require_run
from planexec_kit.views.preview import stored_preview, summary, tally
from planexec_kit.views.sources import sources_of
from planexec_kit.views.text import brief, plural
from planexec_kit.views.view import View, marked
from planexec_kit.views.widgets.panel import (
    MONOSPACE,
    Panel,
    Screen,
    after_each_cell,
    button,
    complaint,
    controls,
    is_named,
    plan_box,
)
from planexec_kit.views.widgets.write_list import WriteList

DOUBLE_CLICK_SECONDS = 0.5
MOVED_ON = "The run had already changed, so that click did nothing."
OUT_OF_DATE = "A cell has made a new run in place of this one. Run this panel's cell again."
TITLES = {
    "approval": "May this write run?",
    "doubt": "Did this write happen?",
    "fact": "A fact is missing",
    "review": "Read the plan before it runs",
}


def decision_panel(run: Run) -> Panel:
    """The pending question, with a preview of the writes. A click calls `decide`, then `go`."""
    return DecisionPanel(require_run(run, "decision_panel"))


class DecisionPanel(Panel):
    def __init__(self, run: Run) -> None:
        self.run, self.was_named = run, is_named(run)
        self.decided_at = float("-inf")
        self.forms: dict[str, Any] = {}  # kept, with whatever is typed in them
        self.unticked: dict[str, str] = {}  # these outlast a new preview
        self.shown_events, self.shown_preview = 0, run.state.preview
        self.questions, self.message, self.screen = ipywidgets.VBox(), Screen(), Screen()
        super().__init__("Decision panel", [self.questions, self.message, self.screen])
        self.look_ahead()
        after_each_cell(self.keep_up)

    def look_ahead(self) -> None:
        """Show the run, with a new preview if it waits for leave to write."""
        if self.run.pending and self.run.pending.kind in ("approval", "review"):
            self.work("Making a preview. Nothing is written.", self.run.preview)
        self.refresh()

    def work(self, words: str, action: Callable[[], object]) -> bool:
        """While the kernel is busy, no button is live. Returns whether it went well."""
        said, self.questions.children, self.screen.value = self.message.value, [], ""
        self.message.show(marked("running", words, "working").html)
        try:
            action()
        except Exception as error:
            self.message.show(complaint(error).html)
            return False
        self.message.value = said
        return True

    def refresh(self) -> None:
        if self.shown_preview is not self.run.state.preview:
            self.forms, self.shown_preview = {}, self.run.state.preview
        self.forms = {q.key: self.forms.get(q.key) or self._form(q) for q in self.run.pending}
        self.questions.children, self.shown_events = list(self.forms.values()), len(self.run.events)
        idle = "" if self.run.pending else markup.aside("Nothing is waiting for a person.")
        self.screen.show(idle + draw(self.run).html)

    def keep_up(self, news: str = "") -> bool:
        """A cell may have moved the run on, or replaced it. Returns whether nothing had changed."""
        if self.was_named and not is_named(self.run):
            self.questions.children, self.screen.value = [], ""
            self.message.show(marked("stopped", OUT_OF_DATE, "out of date").html)
            return False
        if is_behind := self.shown_events != len(self.run.events):
            self.message.show(news and markup.aside(news))
            self.refresh()
        return not is_behind

    def decide(self, key: str, answer: Any, result: Any = None, skip: Iterable[str] = ()) -> None:
        if not self.keep_up(MOVED_ON) or key not in self.forms:  # clicked before its buttons went
            return
        # The next question's button appears where this one was, under a double click's second half.
        if time.monotonic() - self.decided_at < DOUBLE_CLICK_SECONDS:
            self.message.show(markup.aside("That looked like a double click, so it counted once."))
            return

        def go_on() -> None:
            self.run.decide(key, answer, result, skip).go()

        if self.work("The run is continuing.", go_on):
            self.message.show(self._receipt(key, answer).html)
        if any(question.key == key for question in self.run.pending):
            self.refresh()  # with what was typed
        else:
            self.look_ahead()
            self.decided_at = time.monotonic()

    def _receipt(self, key: str, answer: Any) -> View:
        question = self.run.state.questions[key]
        about = "the plan" if question["kind"] == "review" else key
        if (call := question["about"]) and "tool" in call:  # with this round's own values
            about = f"{call['tool']}({', '.join(map(brief, (call['args'] or {}).values()))})"
        if question["kind"] == "fact" and answer == "reject":
            return marked("unverified", f"You did not know: {question['question']}", "not known")
        if answer == "reject":
            return marked("rejected", f"You rejected {about}.")
        if (question["kind"], answer) == ("approval", "skip"):
            return marked("skipped", f"You skipped {about}.")
        if answer == APPROVE_ALL:
            left_out = self.run.state.decisions[key].get("skip", ())
            writes = Preview.from_event(self.shown_preview or {}).writes
            said = tally(write for write in writes if write.key not in left_out)
            skipped = f" You skipped {plural(len(left_out), 'write')}." if left_out else ""
            return marked("done", f"{said}.{skipped}", "approved")
        if answer in ("approve", APPROVE_REST):
            rest = ", and its later rounds" if answer == APPROVE_REST else ""
            return marked("done", f"You approved {about}{rest}.", "approved")
        if question["kind"] != "review":
            return marked("done", f"{key}: {brief(answer)}", "answered")
        if any(each.question.startswith(CANNOT_RUN) for each in self.run.pending):
            return marked("problem", "None of your steps ran. They are still in the box.")
        return marked("done", "Your steps replaced the plan.", "edited")

    def _form(self, question: Question) -> Any:
        key, text, asked = question.key, question.question, self.run.state.questions[question.key]
        title, status, details = TITLES.get(question.kind, "A question"), "paused", ""

        def choice(label: str, answer: str, style: str = "") -> Any:
            return button(label, lambda: self.decide(key, answer), style)

        approve, reject = (
            choice("Approve", "approve", "success"),
            choice("Reject", "reject", "danger"),
        )
        inputs, preview = [controls([approve, reject])], stored_preview(self.run.state)
        is_whole = preview and preview.complete
        if question.kind == "approval":
            rest = choice("Approve this and the later rounds", APPROVE_REST, "warning")
            offered = [rest] if APPROVE_REST in answers_to(asked) and not is_whole else []
            inputs = [controls([approve, *offered, choice("Skip", "skip"), reject])]
        elif question.kind == "doubt":
            box = ipywidgets.Text(placeholder="Its result, if you know it")
            happened = button(
                "It happened", lambda: self.decide(key, "done", self._typed(key, box.value))
            )
            approve.description, approve.button_style = "Approve a second try", "warning"
            inputs = [controls([box, happened, approve, reject])]
        elif question.kind == "fact":
            box = ipywidgets.Text(placeholder="Your answer")
            send = button(
                "Answer", lambda: self.decide(key, self._typed(key, box.value)), "primary"
            )
            inputs = [controls([box, send, choice("I don't know", "reject")])]
        elif question.kind == "review" and REVIEW_REQUEST in text:
            text, _, steps = text.partition(REVIEW_REQUEST)
            typed, text = steps, text or "Approve it, reject it, or edit the steps and run those."
            if text.startswith(CANNOT_RUN):
                title, status = "Fix your steps", "problem"
                typed = str(of_kind(self.run.events, "decision")[-1]["answer"])
            inputs = self._review(key, steps, typed, reject)
        if question.kind == "approval" and (request := asked["about"]):
            for name, sources in reversed(list(question.sources.items())):  # told in full below
                text = text.removesuffix(f" {name} is from {' and '.join(sources)}.")
            if warning := request.get("warning"):  # the buttons say what follows it
                text, details = (
                    text.rpartition(warning)[0],
                    marked("advice", warning, "warning").html,
                )
            if found := sources_of(request, self.run):
                listing = markup.code_block("\n".join(found))
                details += markup.section("Where its arguments came from", listing)
        prompt = Screen()
        html = markup.heading(title) + markup.paragraph(text.strip()) + details + markup.aside(key)
        prompt.show(markup.callout(status, html))
        ahead = (
            self._ahead(question, preview, inputs)
            if question.kind in ("approval", "review")
            else []
        )
        if question.kind == "approval" and ahead and isinstance(ahead[0], WriteList):
            prompt.show(markup.aside("Or answer one at a time:") + markup.callout(status, html))
            return ipywidgets.VBox([*ahead, prompt, *inputs])
        return ipywidgets.VBox([prompt, *inputs, *ahead])

    def _ahead(self, question: Question, preview: Preview | None, inputs: list[Any]) -> list[Any]:
        """The writes to come, and one button for all that are ticked."""
        again = button("Preview again" if preview else "Preview", self.look_ahead)
        if preview is None:
            return [controls([again])]
        if [write.key for write in preview.writes] == [question.key.removeprefix("approve:")]:
            said = Screen()  # the question itself shows that one
            said.show(summary(preview).html if preview.warnings else "")
            return [said]
        shown = self.shown_preview

        def approve_those_shown() -> None:
            if self.shown_preview is shown:  # or else the click was on a list that has gone
                self.decide(question.key, APPROVE_ALL, skip=self.unticked)

        approve_all = button("", approve_those_shown, "primary")

        def relabel(_: object = None) -> None:
            ticked, total = len(preview.writes) - len(self.unticked), len(preview.writes)
            some = f"all {total:,}" if ticked == total else f"{ticked:,} of {total:,}"
            words = (
                f"{some} writes" if total > 1 else "the plan and its write" if ticked else "none"
            )
            approve_all.description = f"Approve {words}"
            for other in others:  # these would go on with no regard to the ticks
                other.disabled = bool(self.unticked)
            approve_all.disabled = not total or any(box.value != steps for box, steps in boxes)

        others = [each for each in inputs[-1].children if isinstance(each, ipywidgets.Button)]
        others = [each for each in others if each.description not in ("Reject", "Undo my edit")]
        # An edited plan is another plan, so the list is no longer of it.
        steps = question.question.partition(REVIEW_REQUEST)[2]
        boxes = [(each, steps) for each in inputs if isinstance(each, ipywidgets.Textarea)]
        for box, _ in boxes:
            box.observe(relabel, "value")
        listed = WriteList(preview, self.unticked, relabel)
        relabel()
        return [listed, controls([approve_all, again])]

    def _review(self, key: str, steps: str, typed: str, reject: Any) -> list[Any]:
        """One button runs whatever is in the box, so that an edit is never silently ignored."""
        box = plan_box(typed)
        send = button("", lambda: self.decide(key, "approve" if box.value == steps else box.value))
        undo = button("Undo my edit", lambda: setattr(box, "value", steps), icon="undo")

        def relabel(_: object = None) -> None:
            undo.disabled = box.value == steps
            looks = ("Approve", "success") if undo.disabled else ("Run my steps", "primary")
            send.description, send.button_style = looks

        box.observe(relabel, "value")
        relabel()
        return [box, controls([send, reject, undo, ipywidgets.HTML(MONOSPACE)])]

    def _typed(self, key: str, typed: str) -> Any:
        """A write's result is JSON if it is JSON, unless the tool returns text. A fact is text."""
        question = self.run.state.questions[key]
        about = question.get("about") or Event()
        tool = self.run.tools.get(about.get("tool", ""))
        is_result = question["kind"] == "doubt" or "outcome" in about
        if is_result and (tool is None or tool.returns is not str):
            with suppress(ValueError, RecursionError):
                return json.loads(typed)
        return typed.strip() or None
