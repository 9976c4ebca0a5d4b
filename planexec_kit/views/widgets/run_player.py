"""Step through a run, with its diagram and its context side by side."""

from dataclasses import replace
from functools import cache

import ipywidgets

from planexec_kit.runtime.events import results
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.diagram import Diagram, summarised
from planexec_kit.views.ending import what_changed, why_unfinished
from planexec_kit.views.marks import GREEN
from planexec_kit.views.moment import Moment
from planexec_kit.views.picture import diagram_html, require_run
from planexec_kit.views.story import Entry, tell
from planexec_kit.views.text import brief, plural, prose
from planexec_kit.views.view import lines
from planexec_kit.views.widgets.panel import Panel, Screen, button, controls

MILLISECONDS_A_FRAME = 1_100
MOST_ENTRIES = 12


def player(run: Run) -> Panel:
    """Play the run as it stands now, or go through it with Step and Back. Nothing is run again."""
    return Player(require_run(run, "player"))


class Player(Panel):
    def __init__(self, run: Run) -> None:
        self.events = events = list(run.events)
        self.entries = tell(events) or [Entry(len(events) - 1, "run", "Has not started")]
        self.last = len(self.entries) - 1
        self.frame = cache(self._frame)
        self.slider = ipywidgets.IntSlider(max=self.last, readout=False, tooltip="Moment")
        # The browser keeps the time: a loop in the kernel would hold up every other cell.
        self.clock = ipywidgets.Play(max=self.last, interval=MILLISECONDS_A_FRAME)
        self.clock.layout.display = "none"
        self.back = button("Back", lambda: self.move(-1), icon="step-backward")
        self.step = button("Step", lambda: self.move(1), "primary", "step-forward")
        self.play = button("Play", self.toggle, icon="play")
        self.screen, reason = Screen(), Screen()
        reason.show(lines(why_unfinished(run)).html)
        ipywidgets.link((self.slider, "value"), (self.clock, "value"))
        self.slider.observe(self.refresh, "value")
        self.clock.observe(self.refresh, "playing")
        bar = controls([self.back, self.step, self.play, self.slider, self.clock])
        super().__init__("Run player", [bar, self.screen, reason])
        self.refresh()

    def move(self, by: int) -> None:
        self.clock.playing = False
        self.slider.value += by

    def toggle(self) -> None:
        if not self.clock.playing and self.slider.value == self.last:
            self.slider.value = 0
        self.clock.playing = not self.clock.playing

    def refresh(self, _: object = None) -> None:
        number, playing = self.slider.value, self.clock.playing
        self.back.disabled, self.step.disabled = number == 0, number == self.last
        self.play.description, self.play.icon = ("Pause", "pause") if playing else ("Play", "play")
        self.screen.show(self.frame(number))

    def _frame(self, number: int) -> str:
        entry = self.entries[number]
        moment = Moment(self.events[: entry.position + 1], going=True)
        happened = markup.div(entry.action.html) + entry.outcome.html
        label = f"{number + 1} of {self.last + 1}: {entry.who}"
        words = markup.section(label, markup.div(happened, "min-height:66px"))
        words += markup.section("Context", _context(moment))
        if moment.answer is not None:
            words += what_changed(moment.events).html
            words += markup.section("Answer", markup.paragraph(prose(moment.answer)))
        diagram = self._steady_diagram(moment)
        if not diagram.boxes:
            return words
        return markup.beside(diagram_html(diagram, "The run so far", steady=True), words)

    def _steady_diagram(self, moment: Moment) -> Diagram:
        """Only statuses change while a plan is in force. Calls yet to come keep their room."""
        diagram = moment.diagram()
        if not moment.plans and not moment.draft:
            ahead = self._until_next_plan(len(moment.events)).diagram()
            to_come = [replace(box, hidden=True) for box in ahead.boxes[len(diagram.boxes) :]]
            diagram = Diagram(diagram.boxes + to_come, ahead.arrows)
        for box in diagram.boxes:
            box.notes = [note for note in box.notes if note.status == "problem"]
        return summarised(diagram)

    def _until_next_plan(self, start: int) -> Moment:
        for position in range(start, len(self.events)):
            if self.events[position].get("kind") in ("plan", "draft"):
                return Moment(self.events[:position])
        return Moment(self.events)


def _context(moment: Moment) -> str:
    entries = list(moment.context.items())
    if not entries:
        return markup.aside("Empty: no step has finished.")
    fresh = next(iter(results(moment.events[-1:])), None)
    earlier = len(entries) - MOST_ENTRIES
    html = markup.aside(plural(earlier, "earlier result")) if earlier > 0 else ""
    for name, value in entries[-MOST_ENTRIES:]:
        badge = f" {markup.pill('done', 'new')}" if name == fresh else ""
        edge = GREEN.line if name == fresh else "rgba(128,128,128,0.35)"
        html += markup.div(
            f"<b>{markup.escape(name)}</b>{badge}{markup.div(markup.code(brief(value, 160)))}",
            f"margin:4px 0;padding:2px 10px;border-left:3px solid {edge}",
        )
    return html
