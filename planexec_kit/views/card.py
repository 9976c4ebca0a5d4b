"""The evidence card: goal, plan, what changed, failure check, evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.analysis.failure_check import failure_check
from planexec_kit.errors import UsageError
from planexec_kit.runtime.events import Event, Events, of_kind
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.values import as_data, show
from planexec_kit.views import marks, markup
from planexec_kit.views.ending import standing, what_changed
from planexec_kit.views.marks import status_of
from planexec_kit.views.moment import Moment
from planexec_kit.views.picture import problem_list, require_run
from planexec_kit.views.rounds import fold, in_round
from planexec_kit.views.tables import table
from planexec_kit.views.text import brief, clip, one_line, prose
from planexec_kit.views.view import View, as_view, aside, badge, labelled, lines, marked

Expected = str | Mapping[str, Any] | None

MOST_ACTIONS, MOST_FINDINGS, MOST_PLANS = 40, 5, 4
LONGEST_PLAN = 3_000


def evidence_card(run: Run, expected: Expected = None, change: str | None = None) -> View:
    """What a run set out to do, what it did, and what to doubt.

    expected: the answer that you expected, in words, or a dict from step id to expected result.
    change: what you would change in the plan.
    """
    if not isinstance(expected, str | Mapping | None):
        raise UsageError("expected must be a sentence, or a dict from step id to expected result.")
    moment = Moment.now(require_run(run, "evidence_card"))
    results, checks = _outcomes(moment.events), failure_check(moment.events)
    parts = [
        labelled("1. Goal", _goal(moment.state.goals or [run.goal])),
        labelled("2. Plan" if moment.plans or moment.draft else "2. Trace", _plan(moment, results)),
        labelled("3. What changed after each action", _actions(results)),
        labelled("4. Failure check", lines([_check(*each) for each in checks.items()])),
        labelled("5. Evaluation", _evaluation(run, moment, expected, change)),
    ]
    ruled = (markup.div(part.html, f"border-top:{markup.RULE};padding-top:8px") for part in parts)
    html = markup.panel(markup.heading("Evidence card") + "".join(ruled))
    return View(html, f"Evidence card\n{lines(parts).text}")


def _outcomes(events: Events) -> Events:
    """Each call's result. A write in doubt may have none, and is shown all the same."""
    doubted = {write["key"]: write for write in history.writes_in_doubt(events)}
    unknown = {"outcome": "unverified", "error": "it started, and may or may not have happened."}
    sure = [event for event in of_kind(events, "result") if event["key"] not in doubted]
    unsure = [write | unknown for write in doubted.values()]
    return sorted([*sure, *unsure], key=lambda event: event["at"]) if unsure else sure


def _goal(goals: Sequence[str]) -> View:
    changes = [f"Changed to: {goal}" for goal in goals[1:]]
    return lines([as_view(prose(text)) for text in (goals[0], *changes)])


def _listing(text: str) -> View:
    text = clip(text, LONGEST_PLAN)
    return View(markup.code_block(text), text)


def _plan(moment: Moment, results: Events) -> View:
    parts = []
    for note in moment.plans[-MOST_PLANS:]:
        if len(moment.plans) > 1:
            parts.append(aside(one_line(f"Plan {note['version']}. {note['reason']}", 400)))
        parts.append(_listing(note["text"] or "(nothing more)"))
    if moment.draft:
        parts += [aside("A draft that has not run:"), _listing(moment.draft["text"] or "(none)")]
        parts += [problem_list(moment.problems)] if moment.problems else []
    if parts:
        return lines(parts)
    steps = " → ".join(result["step"] for result in results)
    return as_view(f"No stored plan. {one_line(steps, 600) or 'No calls.'}")


def _actions(results: Events) -> View:
    rows = []
    for position, count in fold(results).items():
        result = results[position]
        call = one_line(result["call"] if result["tool"] else f"{result['step']} = ...", 160)
        status, changed = badge(status_of(result["outcome"])), one_line(_effect(result), 400)
        if count > 1:
            changed = f"The same in {count:,} more rounds. The last: {changed}"
        call += in_round(result["key"]) if count == 1 else ""
        rows.append([View(markup.code(call), call), status, changed])
    if not rows:
        return as_view("Nothing: no tool was called.")
    return table(rows, header=["Action", "Status", "What changed"], limit=MOST_ACTIONS)


def _effect(result: Event) -> str:
    if result["outcome"] == "reused":
        kind = "write" if result["writes"] else "read"
        return f'Nothing: this {kind} was already done as "{result["reused"]}".'
    if result["outcome"] == "unverified":
        return f"It is not known: {result['error']}"
    if "error" in result:
        ran = result["writes"] and result["outcome"] == "error"
        return f"{'The write failed' if ran else 'Nothing'}: {result['error']}"
    gained = f"{result['step']} = {show(result['value'], 200)}"
    if result["tool"] is None:
        return f"In the model's words, {gained}"
    if result.get("by_model"):
        return f"In a model's judgement, {gained}"
    if result.get("own"):
        return f"In the agent's own notes: {show(result['value'], 400)}"
    if result.get("confirmed_by"):
        return f"A person confirmed that the world changed: {gained}"
    return f"The world changed: {gained}" if result["writes"] else f"The context gained {gained}"


def _check(name: str, findings: list[str]) -> View:
    name = name.capitalize()
    if not findings:
        return marked("yes", name, "none found")
    found = [marked("advice", f"{name}: {one_line(text, 400)}", "found") for text in findings]
    rest = len(found) - MOST_FINDINGS
    return lines([*found[:MOST_FINDINGS], aside(f"and {rest:,} more")] if rest > 0 else found)


def _evaluation(run: Run, moment: Moment, expected: Expected, change: str | None) -> View:
    rows: dict[str, Any] = {"Status": standing(run)}
    if isinstance(expected, str):
        rows["Expected"] = expected
    rows["Actual"] = as_view("No answer." if moment.answer is None else prose(moment.answer))
    rows["In the journal"] = what_changed(moment.events)
    if isinstance(expected, Mapping):
        context = moment.context
        rows |= {f"Step {step}": _compared(context, step, expected[step]) for step in expected}
    if verdicts := history.verdicts(moment.events):
        rows["Review"] = lines(
            [marked(marks.of_verdict(v.result), prose(v.criterion), v.result) for v in verdicts]
        )
    if change:
        rows["What to change"] = change
    return table([[View(f"<b>{markup.escape(k)}</b>", k), value] for k, value in rows.items()])


def _compared(context: Mapping[str, Any], step: str, expected: Any) -> View:
    wanted = as_data(expected)
    if step not in context:
        return marked("no", f"Expected {brief(wanted)}, but the step has no result.", "differs")
    if context[step] == wanted:
        return marked("yes", brief(wanted), "as expected")
    return marked("no", f"Expected {brief(wanted)}, got {brief(context[step])}.", "differs")
