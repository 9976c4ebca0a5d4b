"""The kit's finished runs: they are whole, they need no agent, and the docs give their figures."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from planexec_kit import Run, models, rewoo
from planexec_kit.cli import main
from planexec_kit.course.comparison import compare, store, stored
from planexec_kit.course.comparison.tables import harm, score
from planexec_kit.errors import ModelError
from planexec_kit.scenarios import find_task
from planexec_kit.scenarios.unseen import UNSEEN
from planexec_kit.views import draw, trace

ROOT = Path(__file__).parents[2]
MODELS = {"smollm3": "SmolLM3-3B", "granite": "Granite 3.3 2B"}


@pytest.fixture(scope="module")
def results():
    return {model: stored(model) for model in MODELS}


def test_every_file_holds_a_finished_run_of_each_task(results):
    files = {(path.parent.name, path.stem) for path in store.RUNS.glob("*/*")}
    assert files == {(model, agent) for model in results for agent in results[model].agents}
    for model, result in results.items():
        for trial in result.trials:
            assert trial.run.goal == trial.task.goal
            assert trial.run.status in ("done", "failed", "stopped")
            assert {e["model"] for e in trial.run.events if e["event"] == "model"} == {model}


def test_every_stored_run_can_be_traced_and_some_drawn(results):
    for result in results.values():
        for trial in result.trials:
            assert "model" in str(trace(trial.run))
        for agent in result.agents:
            run = result.trial("brewery-08", agent).run
            called = {event["tool"] for event in run.events if event["event"] == "result"}
            drawn = set(re.findall(r"(\w+)\(", str(draw(run))))
            assert len(called) > 1
            assert called <= drawn


def table_in(page):
    """The rows that begin with a model's name."""
    lines = (ROOT / page).read_text(encoding="utf-8").splitlines()
    rows = [tuple(re.split(r" ?\| ?", line)[1:-1]) for line in lines if line.startswith("|")]
    return {row for row in rows if row[0] in MODELS.values()}


def test_the_readme_and_the_measurements_give_the_stored_figures(results):
    rows = {
        (
            MODELS[model],
            f"`{agent}`",
            score(result, agent, None),
            *(str(sum(t.completed for t in result.select(agent, f))) for f in result.families),
            harm(result, agent, None),
            f"{result.mean('tokens', agent).value:,.0f}",
        )
        for model, result in results.items()
        for agent in result.agents
    }
    assert table_in("docs/measurements.md") == rows
    headline = [row for row in rows if row[1] in ("`react`", "`plan_and_execute`")]
    assert table_in("README.md") == {row[:3] + row[-2:] for row in headline}


def test_the_measurements_give_each_pair_and_reacts_failures_of_format(results):
    page = " ".join((ROOT / "docs" / "measurements.md").read_text(encoding="utf-8").split())
    for model, result in results.items():
        pairs = result.paired("react", "plan_and_execute")
        split = f"{len(pairs.only_first)} to {len(pairs.only_second)} (p = {pairs.p:.2g}"
        assert f"split the rest {split}" in page
        failures = [trial for trial in result.select("react") if not trial.completed]
        refused = {trial.task.id for trial in failures if "an unusable reply" in trial.run.reason}
        assert f"{len(refused)} of its {len(failures)} " in page
        if model == "granite":
            only_planning = set(pairs.only_second)
            assert f"{len(refused & only_planning)} of the {len(only_planning)} tasks" in page
    lists = [trial.run for result in results.values() for trial in result.select("react", "list")]
    refused = [run for run in lists if "an unusable reply" in run.reason]
    assert f"{len(refused)} of its {len(lists)} runs on lists" in page


def test_the_measurements_say_when_each_wrong_write_is_shown(results, capsys):
    replay = runpy.run_path(str(ROOT / "benchmarks" / "previewed_writes.py"))["main"]
    page, total = (ROOT / "docs" / "measurements.md").read_text(encoding="utf-8"), 0
    rows = ""
    for model in MODELS:
        replay([model])
        table = capsys.readouterr().out
        header, rule, body = table.split("\n", 2)
        rows += body
        assert f"{header}\n{rule}\n{rows}" in page
        wrong = sum(len(trial.wrong_writes) for trial in results[model].select("plan_and_execute"))
        assert f"`plan_and_execute` | {wrong} | {wrong} |" in table
        total += wrong
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert f"A preview showed all {total} " in readme
    reacts = re.findall(r"`react` \| (\d+) \| (\d+)", rows)
    wrong, shown_first = (sum(map(int, column)) for column in zip(*reacts, strict=True))
    assert f"{shown_first} of ReAct's {wrong}" in readme


def test_a_write_that_depends_on_an_earlier_one_is_not_counted_as_shown_first():
    when_shown = runpy.run_path(str(ROOT / "benchmarks" / "previewed_writes.py"))["when_shown"]
    plan = """ban = suspend_player("Felix Amadi", "misconduct", 9)
text_player("Felix Amadi", ban.case_number)
if ban.matches:
    text_player("Kenji Mori", "Banned.")"""
    model = models.ScriptedModel({"Write the report": "Done."}, plan)
    [trial] = compare([find_task("league-01", UNSEEN)], {"rewoo": rewoo}, model).trials
    assert when_shown(trial) == [
        "Shown before anything was written",
        "Shown without one of its arguments",
        "Shown after an earlier write",
    ]


@pytest.mark.parametrize("words", [[], ["--unseen"], ["--model", "granite"]])
def test_the_command_runs_no_agent(words, results, monkeypatch, capsys):
    monkeypatch.setattr(Run, "go", lambda *call, **options: pytest.fail("An agent was run."))
    assert main(["compare", "--agent", "react", "--family", "list", *words]) == 0
    out, result = capsys.readouterr().out, results["granite" if "granite" in words else "smollm3"]
    assert out.startswith(f"Model: {result.model}. Tasks: 10.")
    assert score(result, "react", "list") in out


def test_recording_saves_as_it_goes_and_resumes(tmp_path, monkeypatch):
    asked = []

    def model(messages):
        asked.append(messages)
        if len(asked) == 8:
            raise ModelError("No server.")
        return "Answer: no"

    monkeypatch.setattr(store, "RUNS", tmp_path)
    monkeypatch.setattr(models, "LiveModel", lambda name, **settings: model)
    monkeypatch.setenv("PLANEXEC_MODEL", "tiny")
    monkeypatch.setattr(sys, "argv", ["record_unseen.py", "react"])
    record = runpy.run_path(str(ROOT / "scripts" / "record_unseen.py"))["main"]
    with pytest.raises(ModelError, match="No server"):
        record()
    saved = store.read("tiny", "react")
    assert 0 < len(saved) < 8
    assert main(["compare", "--model", "tiny"]) == 1
    record()
    trials = stored("tiny").trials
    assert ([trial.task for trial in trials], trials[: len(saved)]) == (
        [*UNSEEN],
        [*saved.values()],
    )
