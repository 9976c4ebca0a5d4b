"""A comparison as pictures: bars with their intervals, a grid of tasks, and two runs together."""

from collections.abc import Callable, Mapping, Sequence

from planexec_kit.course.comparison.intervals import Estimate, share
from planexec_kit.course.comparison.results import Comparison
from planexec_kit.course.comparison.tables import harm, ranged, score
from planexec_kit.course.comparison.trial import MEASURES, Trial
from planexec_kit.views import View, markup, side_by_side, stack, table, trace
from planexec_kit.views.marks import BLUE
from planexec_kit.views.view import aside, lines, marked, titled

Bars = Mapping[str, tuple[Estimate, str]]  # agent -> its figure, and the same in words
VERDICTS = {True: ("yes", "pass"), False: ("no", "fail")}  # completed -> its status and word
KEY = "A bar is what we measured. The line under it is the 95% interval."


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
    return titled(title, lines([*drawn, aside(KEY)]))


def panel(label: str, bars: Bars, top: float) -> View:
    rows = (bar_row(agent, words, track(figure, top)) for agent, (figure, words) in bars.items())
    width = max(map(len, bars))
    text = (f"  {agent:{width}}  {words}" for agent, (_, words) in bars.items())
    return View(markup.section(label, "".join(rows)), "\n".join([f"{label}:", *text]))


def bar_row(agent: str, words: str, track_html: str) -> str:
    """Where there is no room for a bar beside its words, it goes under them, at full width."""
    name = markup.div(markup.escape(agent), f"flex:1 1 0;min-width:0;{markup.WRAP}")
    figure = markup.div(markup.escape(words), "padding:0 10px;text-align:right")
    return markup.div(
        markup.div(name + figure, "display:flex;flex:1 1 290px;min-width:0")
        + markup.div(track_html, f"flex:99 1 240px;border-right:{markup.RULE}"),
        "display:flex;flex-wrap:wrap;align-items:center;max-width:720px;padding:5px 0",
    )


def track(figure: Estimate, top: float) -> str:
    value, low, high = (100 * part / top for part in figure)
    bar = f"width:{value:.1f}%;height:12px;border-radius:2px;background-color:{BLUE.line}"
    span = f"margin-left:{low:.1f}%;width:{high - low:.1f}%;margin-top:2px;height:4px"
    bracket = "border-style:solid;border-width:0 1px 1px 1px;box-sizing:border-box"
    return markup.div("", bar) + markup.div("", f"{span};{bracket}")


def task_grid(result: Comparison, family: str | None = None) -> View:
    """A row for each task and a column for each agent."""
    by_task = zip(*(result.select(agent, family) for agent in result.agents), strict=True)
    rows = [[row[0].task.id, row[0].task.family, *map(verdict, row)] for row in by_task]
    return table(rows, header=["task", "family", *result.agents])


def verdict(trial: Trial) -> View:
    status, word = VERDICTS[trial.completed]
    return View(markup.pill(status, word), word)


def rivals(result: Comparison, task_id: str, first: str, second: str) -> View:
    """Two agents' runs of one task, each with its verdict, its answer and every move."""
    trials = [result.trial(task_id, first), result.trial(task_id, second)]
    columns = side_by_side(*map(account, trials), titles=[first, second])
    return stack(f"Goal: {trials[0].task.goal}", columns)


def account(trial: Trial) -> View:
    status, word = VERDICTS[trial.completed]
    judged = marked(status, " ".join(trial.unmet), word)
    cost = "Model calls: {model_calls}. Tokens: {tokens:,}.".format(**trial.measures)
    return stack(lines([judged, aside(cost)]), trace(trial.run, narrow=True))
