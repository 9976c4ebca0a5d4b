"""A comparison as pictures: bars with their intervals, a grid of tasks, and two runs together."""

from collections.abc import Callable, Mapping, Sequence
from html import escape

from planexec_kit.course.comparison.intervals import Estimate, share
from planexec_kit.course.comparison.results import Comparison
from planexec_kit.course.comparison.tables import harm, ranged, score, verdict
from planexec_kit.course.comparison.trial import MEASURES, Trial
from planexec_kit.views import View, side_by_side, stack, table, trace

Bars = Mapping[str, tuple[Estimate, str]]  # agent -> its figure, and the same in words
KEY = "A bar is what we measured. The line under it is the 95% interval."

# Where there is no room for a bar beside its words, it goes under them, at full width.
BAR = """
<div style="display:flex;flex-wrap:wrap;align-items:center;max-width:720px;padding:5px 0">
  <div style="display:flex;flex:1 1 290px;min-width:0">
    <div style="flex:1 1 0;min-width:0;overflow-wrap:anywhere">{agent}</div>
    <div style="padding:0 10px;text-align:right">{words}</div>
  </div>
  <div style="flex:99 1 240px;border-right:1px solid rgba(128,128,128,0.35)">
    <div style="width:{value:.1%};height:12px;border-radius:2px;background-color:#5b8bd9"></div>
    <div style="margin-left:{low:.1%};width:{span:.1%};margin-top:2px;height:4px;
      border-style:solid;border-width:0 1px 1px 1px;box-sizing:border-box"></div>
  </div>
</div>"""


def completion_chart(result: Comparison, families: Sequence[str | None] = (None,)) -> View:
    """The share of tasks that each agent completed, in a panel for each family. None is all."""

    def bar(agent: str, family: str | None) -> tuple[Estimate, str]:
        return result.completion(agent, family), score(result, agent, family)

    return chart(result, "Tasks completed", bar, families, top=1)


def harm_chart(result: Comparison, families: Sequence[str | None] = (None,)) -> View:
    """The share of tasks in which each agent changed something that nobody asked for."""

    def bar(agent: str, family: str | None) -> tuple[Estimate, str]:
        marks = [bool(trial.wrong_writes) for trial in result.select(agent, family)]
        return share(sum(marks), len(marks)), harm(result, agent, family)

    return chart(result, "Tasks with a wrong write", bar, families, top=1)


def cost_chart(result: Comparison, measure: str, families: Sequence[str | None] = (None,)) -> View:
    """The mean of one of MEASURES for a run, completed or not."""

    def bar(agent: str, family: str | None) -> tuple[Estimate, str]:
        estimate = result.mean(measure, agent, family)
        return estimate, ranged(estimate)

    return chart(result, f"{MEASURES.get(measure)}: the mean for one run", bar, families)


def chart(
    result: Comparison,
    title: str,
    bar: Callable[[str, str | None], tuple[Estimate, str]],
    families: Sequence[str | None],
    top: float = 0,
) -> View:
    """Every panel has the same scale, so that bars can be compared across them."""
    panels = {f or "all": {agent: bar(agent, f) for agent in result.agents} for f in families}
    top = top or max(figure.high for bars in panels.values() for figure, _ in bars.values()) or 1
    drawn = [panel(f"{name} tasks", bars, top) for name, bars in panels.items()]
    whose = f", from {result.model}"
    return stack(View(f"<b>{escape(title)}</b>{escape(whose)}", title + whose), *drawn, KEY)


def panel(label: str, bars: Bars, top: float) -> View:
    html, text, width = [f"<i>{escape(label)}</i>"], [f"{label}:"], max(map(len, bars))
    for agent, (figure, words) in bars.items():
        value, low, high = (part / top for part in figure)
        html += [
            BAR.format(agent=escape(agent), words=words, value=value, low=low, span=high - low)
        ]
        text += [f"  {agent:{width}}  {words}"]
    return View("".join(html), "\n".join(text))


def task_grid(result: Comparison, family: str | None = None) -> View:
    """A row for each task and a column for each agent."""
    by_task = zip(*(result.select(agent, family) for agent in result.agents), strict=True)
    rows = [[row[0].task.id, row[0].task.family, *map(verdict, row)] for row in by_task]
    return table(rows, header=["task", "family", *result.agents])


def rivals(result: Comparison, task_id: str, first: str, second: str) -> View:
    """Two agents' runs of one task, each with its verdict, its answer and every move."""
    trials = [result.trial(task_id, first), result.trial(task_id, second)]
    columns = side_by_side(*map(account, trials), titles=[first, second])
    return stack(f"Goal: {trials[0].task.goal}", columns)


def account(trial: Trial) -> View:
    judged = " ".join([f"{verdict(trial)}.", *trial.unmet])
    cost = "Model calls: {model_calls}. Tokens: {tokens:,}.".format(**trial.measures)
    return stack(judged, cost, trace(trial.run, narrow=True))
