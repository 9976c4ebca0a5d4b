"""Settle what a paused run asks, with buttons."""

import json
import time
from contextlib import suppress
from typing import Any

import ipywidgets

from planexec_kit.agents.planner import CANNOT_RUN, REVIEW_REQUEST
from planexec_kit.analysis import history
from planexec_kit.runtime.events import APPROVE_REST, Event
from planexec_kit.runtime.questions import Question, answers_to
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.picture import draw, require_run
from planexec_kit.views.sources import sources_of
from planexec_kit.views.text import brief
from planexec_kit.views.view import View, marked
from planexec_kit.views.widgets.panel import (
    MONOSPACE,
    Panel,
    Screen,
    button,
    complaint,
    controls,
    plan_box,
)

DOUBLE_CLICK_SECONDS = 0.5
TITLES = {
    "approval": "May this write run?",
    "doubt": "Did this write happen?",
    "fact": "A fact is missing",
    "review": "Read the plan before it runs",
}


def decision_panel(run: Run) -> Panel:
    """Each pending question with its answers. A click calls `decide`, then `go`."""
    return DecisionPanel(require_run(run, "decision_panel"))


class DecisionPanel(Panel):
    def __init__(self, run: Run) -> None:
        self.run = run
        self.decided_at = float("-inf")
        self.forms: dict[str, Any] = {}  # kept, with whatever is typed in them
        self.questions, self.message, self.screen = ipywidgets.VBox(), Screen(), Screen()
        super().__init__("Decision panel", [self.questions, self.message, self.screen])
        self.refresh()

    def refresh(self) -> None:
        self.forms = {q.key: self.forms.get(q.key) or self._form(q) for q in self.run.pending}
        self.questions.children = list(self.forms.values())
        idle = "" if self.run.pending else markup.aside("Nothing is waiting for a person.")
        self.screen.show(idle + draw(self.run).html)

    def decide(self, key: str, answer: Any, result: Any = None) -> None:
        # The next question's button appears where this one was, under a double click's second half.
        if time.monotonic() - self.decided_at < DOUBLE_CLICK_SECONDS:
            self.message.show(markup.aside("That looked like a double click, so it counted once."))
            return
        try:
            self.run.decide(key, answer, result)
            self.run.go()
        except Exception as error:
            self.message.show(complaint(error).html)
            if any(question.key == key for question in self.run.pending):
                return  # keep what was typed
        else:
            self.message.show(self._receipt(key, answer).html)
        self.refresh()
        self.decided_at = time.monotonic()

    def _receipt(self, key: str, answer: Any) -> View:
        question = self.run.state.questions[key]
        about = "the plan" if question["kind"] == "review" else key
        if (call := question["about"]) and "tool" in call:  # with this round's own values
            about = f"{call['tool']}({', '.join(map(brief, (call['args'] or {}).values()))})"
        if question["kind"] == "fact" and answer == "reject":
            return marked("unverified", f"You could not say: {question['question']}", "not known")
        if answer == "reject":
            return marked("rejected", f"You rejected {about}.")
        if (question["kind"], answer) == ("approval", "skip"):
            return marked("skipped", f"You skipped {about}.")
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
        inputs = [controls([approve, reject])]
        if question.kind == "approval":
            rest = choice("Approve this and the later rounds", APPROVE_REST, "warning")
            offered = [rest] if APPROVE_REST in answers_to(asked) else []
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
                title, status = "Mend your steps", "problem"
                typed = str(history.of_kind(self.run.events, "decision")[-1]["answer"])
            inputs = self._review(key, steps, typed, reject)
        if question.kind == "approval" and (request := asked["about"]):
            for name, sources in reversed(list(question.sources.items())):  # told in full below
                text = text.removesuffix(f" {name} is from {' and '.join(sources)}.")
            if warning := request.get("warning"):  # the buttons say what follows it
                text, details = (
                    text.rpartition(warning)[0],
                    marked("advice", warning, "take care").html,
                )
            if found := sources_of(request, self.run):
                listing = markup.code_block("\n".join(found))
                details += markup.section("Where its arguments came from", listing)
        prompt = Screen()
        html = markup.heading(title) + markup.paragraph(text.strip()) + details + markup.aside(key)
        prompt.show(markup.callout(status, html))
        return ipywidgets.VBox([prompt, *inputs])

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
