"""Settle what a paused run asks, with buttons."""

import json
import time
from contextlib import suppress
from typing import Any

import ipywidgets

from planexec_kit.runtime.events import APPROVE_REST, Event
from planexec_kit.runtime.questions import Question, answers_to
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.picture import draw, require_run
from planexec_kit.views.text import brief
from planexec_kit.views.view import marked
from planexec_kit.views.widgets.panel import Panel, Screen, button, complaint, controls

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
        self.questions, self.message, self.screen = ipywidgets.VBox(), Screen(), Screen()
        super().__init__("Decision panel", [self.questions, self.message, self.screen])
        self.refresh()

    def refresh(self) -> None:
        self.questions.children = [self._form(question) for question in self.run.pending]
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
            self.message.show(marked("done", f"{key}: {brief(answer)}", "answered").html)
        self.refresh()
        self.decided_at = time.monotonic()

    def _form(self, question: Question) -> Any:
        key, text = question.key, question.question

        def choice(label: str, answer: str, style: str = "") -> Any:
            return button(label, lambda: self.decide(key, answer), style)

        approve, reject = choice("Approve", "approve", "success"), choice("Reject", "reject")
        inputs = [controls([approve, reject])]
        if APPROVE_REST in answers_to(self.run.state.questions[key]):
            rest = choice("Approve this and the later rounds", APPROVE_REST, "warning")
            inputs = [controls([approve, rest, reject])]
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
        elif question.kind == "review" and "your own steps.\n" in text:
            text, _, steps = text.partition("your own steps.\n")
            text += "your own steps."
            inputs = self._review(key, steps, reject)
        for name, sources in question.sources.items():
            if f"{name} is from" not in text:
                text += f"\n{name} is from {' and '.join(sources)}."
        prompt = Screen()
        title = markup.heading(TITLES.get(question.kind, "A question"))
        prompt.show(markup.callout("paused", title + markup.paragraph(text) + markup.aside(key)))
        return ipywidgets.VBox([prompt, *inputs])

    def _review(self, key: str, steps: str, reject: Any) -> list[Any]:
        """One button runs whatever is in the box, so that an edit is never silently ignored."""
        box = ipywidgets.Textarea(steps, rows=min(steps.count("\n") + 2, 16))
        box.layout.width = "auto"
        approve = button(
            "Approve",
            lambda: self.decide(key, "approve" if box.value == steps else box.value),
            "success",
        )

        def relabel(_: object) -> None:
            approve.description = "Approve" if box.value == steps else "Run my steps"

        box.observe(relabel, "value")
        return [box, controls([approve, reject])]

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
