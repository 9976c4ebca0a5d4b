"""A comparison as tables, in Markdown or for a terminal."""

import re
import textwrap
from dataclasses import dataclass
from itertools import combinations

from planexec_kit.course.comparison.intervals import Estimate, share
from planexec_kit.course.comparison.results import Comparison
from planexec_kit.course.comparison.trial import MEASURES, Trial

CAUTION = (
    "What this cannot show: the tasks are few and made up, and each was run once, on one model "
    "with one set of prompts. Another model, other prompts or your own tasks may reverse the "
    "order. A gap of a few tasks can be chance: a pair needs a split of at least 6 to 0 for "
    "p < 0.05, and p is not corrected for the number of pairs. A run that gives up early looks "
    "cheap, so read cost beside completion. Seconds include any waiting for a shared server."
)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        header, *rows = ([escape(cell) for cell in row] for row in (self.header, *self.rows))
        lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
        return "\n".join([f"**{self.title}**", "", *lines])

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        rows = (self.header, ["-" * width for width in widths], *self.rows)
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([self.title, *lines])


def escape(text: str) -> str:
    """A name as plain Markdown text, whatever it holds."""
    return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", lambda m: f"&#{ord(m[0])};", " ".join(text.split()))


def report(result: Comparison, markdown: bool) -> str:
    makers = completion_table, harm_table, paired_table, checklist_table, cost_table, task_table
    tables = [table for make in makers if (table := make(result)).rows]
    heading = f"Model: {result.model}. Tasks: {len(result.task_ids)}. Ranges are 95% intervals."
    if markdown:
        return "\n\n".join([escape(heading), *map(Table.markdown, tables), CAUTION])
    return "\n\n".join([heading, *map(Table.text, tables), textwrap.fill(CAUTION, 100)])


def groups(result: Comparison) -> list[str | None]:
    """All tasks together, then each family if there are several."""
    return [None, *result.families] if len(result.families) > 1 else [*result.families]


def completion_table(result: Comparison) -> Table:
    rows = [[f or "all", *(score(result, a, f) for a in result.agents)] for f in groups(result)]
    return Table("Tasks completed", ["Family", *result.agents], rows)


def harm_table(result: Comparison) -> Table:
    rows = [[f or "all", *(harm(result, a, f) for a in result.agents)] for f in groups(result)]
    return Table("Tasks with a wrong write", ["Family", *result.agents], rows)


def score(result: Comparison, agent: str, family: str | None) -> str:
    return tally([trial.completed for trial in result.select(agent, family)])


def harm(result: Comparison, agent: str, family: str | None) -> str:
    return tally([bool(trial.wrong_writes) for trial in result.select(agent, family)])


def tally(marks: list[bool]) -> str:
    value, low, high = share(sum(marks), len(marks))
    return f"{sum(marks)}/{len(marks)}, {value:.0%} ({low * 100:.0f}-{high * 100:.0f})"


def verdict(trial: Trial) -> str:
    return "pass" if trial.completed else "FAIL, wrong write" if trial.wrong_writes else "FAIL"


def paired_table(result: Comparison) -> Table:
    rows = []
    for first, second in combinations(result.agents, 2):
        paired = result.paired(first, second)
        p = f"{paired.p:.3f}" if paired.p >= 0.001 else "under 0.001"
        rows.append([first, second, *(str(len(ids)) for ids in paired), p])
    header = ["First", "Second", "Both", "Only first", "Only second", "Neither", "p (sign test)"]
    return Table("Who completed each task, in pairs", header, rows)


def checklist_table(result: Comparison) -> Table:
    rows = []
    for agent in result.agents:
        total, first_try, after_repair = result.first_plans(agent)
        if total:
            rows.append([agent, f"{first_try}/{total}", f"{after_repair}/{total}"])
    return Table("Plans that passed the checklist", ["Agent", "First try", "After repair"], rows)


def cost_table(result: Comparison) -> Table:
    is_known = {
        "omitted_steps": any(trial.task.solution for trial in result.trials),
        "seconds": any(trial.measures["seconds"] for trial in result.trials),
    }
    rows = [
        [label, family or "all", *(ranged(result.mean(name, a, family)) for a in result.agents)]
        for name, label in MEASURES.items()
        if is_known.get(name, True)
        for family in groups(result)
    ]
    return Table("Mean for one run", ["Measure", "Family", *result.agents], rows)


def ranged(estimate: Estimate) -> str:
    digits = 0 if estimate.value >= 20 else 1
    value, low, high = (f"{figure:,.{digits}f}" for figure in estimate)
    return f"{value} ({low}-{high})"


def task_table(result: Comparison) -> Table:
    rows = []
    for trials in zip(*map(result.select, result.agents), strict=True):
        rows.append([trials[0].task.id, trials[0].task.family, *map(verdict, trials)])
    return Table("Task by task", ["Task", "Family", *result.agents], rows)
