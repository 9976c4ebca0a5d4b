"""How long the kernel takes to answer each kind of widget. No answer comes from a cache."""

from collections.abc import Iterator
from typing import Any

import ipywidgets
from speed_workloads import Trial, timed

from planexec_kit import Run, execute, parse_plan
from planexec_kit.scenarios import Shop
from planexec_kit.scenarios.weekly_report import GOAL, PLAN, report_tools
from planexec_kit.views import draw
from planexec_kit.views.widgets import decision_panel, editor, explorer, live_board, player

REFUND = 'order = get_order_status("A-1002")\npaid = create_refund(order.order_id)'


def parts(widget: Any) -> Iterator[Any]:
    yield widget
    for child in getattr(widget, "children", ()):
        yield from parts(child)


def shown(widget: Any) -> list[str]:
    return [part.value for part in parts(widget) if isinstance(part, ipywidgets.HTML)]


def answer(widget: Any, act: Any) -> float:
    """The seconds from an action to the new HTML, which must differ from the old."""
    before = shown(widget)
    return timed(act, lambda _: shown(widget) != before)


def click(widget: Any, label: str) -> float:
    buttons = [part for part in parts(widget) if isinstance(part, ipywidgets.Button)]
    return answer(widget, next(each for each in buttons if each.description == label).click)


def report(steps: int = 4) -> Run:
    plan = parse_plan("\n".join(PLAN.splitlines()[:steps]))
    return Run(GOAL, report_tools()).go(execute, plan)


def type_in_editor() -> float:
    widget = editor(PLAN, report_tools())
    return answer(widget, lambda: setattr(widget.box, "value", PLAN.replace("top)", "tops)")))


def move_explorer() -> float:
    widget = explorer(lambda steps: draw(report(steps)), steps=range(1, 5))
    return answer(widget, lambda: setattr(widget.controls["steps"].widget, "value", 3))


def approve_refund() -> float:
    run = Run("Refund A-1002", Shop().tools).go(execute, parse_plan(REFUND))
    return click(decision_panel(run), "Approve")


def feed_board() -> float:
    board, todos = live_board(), {"done": ["Read"], "in_progress": ["Count"], "pending": ["Write"]}
    event = {"event": "result", "tool": "write_todos", "own": True, "outcome": "ok", "value": todos}
    return answer(board, lambda: board.update(event))


TRIALS: dict[str, Trial] = {
    "`player`: Step": lambda: click(player(report()), "Step"),
    "`editor`: a keystroke": type_in_editor,
    "`explorer`: run a plan and draw it": move_explorer,
    "`decision_panel`: Approve, resume and draw": approve_refund,
    "`live_board`: a new list": feed_board,
}
