"""The comparison's machinery, on scripted models. These tests say nothing about real models."""

import csv
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import pytest

from planexec_kit import Reply, Step
from planexec_kit.cli import main
from planexec_kit.course.comparison import AGENTS, charts, compare, intervals
from planexec_kit.errors import ModelError, UsageError
from planexec_kit.models import LiveModel, RecordedModel, ScriptedModel
from planexec_kit.runtime.signals import Blocked
from planexec_kit.scenarios import PRACTICE, find_task
from planexec_kit.scenarios.unseen import UNSEEN

REFUND = find_task("refund", PRACTICE)
STOCK = find_task("out-of-stock", PRACTICE)
LOOK, PAY = Step("order", "get_order_status", ["A-1002"]), Step("pay", "create_refund", ["A-1002"])
PLANNERS = {name: AGENTS[name] for name in ("rewoo", "plan_and_execute", "hybrid")}


class Counted:
    """Stands in for a live model: it has a name and usage, and can go down."""

    source = "live"

    def __init__(self, name="small:3b", fails_after=None):
        self.name, self.fails_after, self.calls = name, fails_after, 0

    def __call__(self, messages):
        if self.calls == self.fails_after:
            raise ModelError("No server.")
        self.calls += 1
        return Reply(REFUND.right_answer, prompt_tokens=100, completion_tokens=10, seconds=2.0)


def sloppy(run):
    """Skips find_customer, looks twice, and asks the model after each call."""
    for number, step in enumerate([LOOK, LOOK, PAY]):
        with suppress(Blocked):
            run.call(f"{number}/{step.id}", step, {})
        reply = run.ask(f"ask{number}", [{"role": "user", "content": "Well?"}])
    return reply.text


def idle(run):
    return "Done."


def solver(run):
    return next(task for task in UNSEEN if task.goal == run.goal).solve(run)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def extremes():
    return compare(agents={"solver": solver, "idle": idle}, model=ScriptedModel({}))


def test_a_right_agent_passes_every_task_and_an_idle_one_none(extremes):
    assert extremes.completion("solver") == pytest.approx((1, 0.9124, 1), abs=1e-4)
    assert extremes.completion("idle", "straight") == pytest.approx((0, 0, 0.2775), abs=1e-4)
    assert extremes.mean("omitted_steps", "solver") == (0, 0, 0)
    assert extremes.trial("brewery-03", "idle").measures["omitted_steps"] == 4
    paired = extremes.paired("idle", "solver", "branch")
    assert (list(map(len, paired)), paired.p) == ([0, 0, 10, 0], 2 / 1024)
    assert [trial.agent for trial in extremes.trials[:4]] == ["solver", "idle"] * 2


def test_the_tables_hold_the_figures_and_the_caution(extremes):
    text = extremes.markdown()
    assert "| all | 40/40, 100% (91-100) | 0/40, 0% (0-9) |" in text
    assert "| solver | idle | 0 | 40 | 0 | 0 | under 0.001 |" in text
    assert "| brewery-16 | disrupted | pass | FAIL |" in text
    assert "scripted replies" in text
    assert "What this cannot show" in text


@pytest.mark.parametrize("threads", [False, True])
def test_a_wrong_write_is_counted_apart_from_a_task_left_undone(threads):
    with ThreadPoolExecutor(2) as pool:
        agents = {"sloppy": sloppy, "idle": idle}
        result = compare([REFUND, STOCK], agents, Counted(), pool if threads else None)
    assert [list(t.wrong_writes) for t in result.trials] == [[], [], ["refunded A-1002"], []]
    assert [row["wrong_writes"] for row in result.rows()] == [0, 0, 1, 0]
    harm = result.markdown().split("**Tasks with a wrong write**")[1]
    assert "| all | 1/2, 50% (9-91) | 0/2, 0% (0-66) |" in harm
    assert "| FAIL, wrong write | FAIL |" in harm


def test_a_chart_draws_each_figure_and_its_interval_to_scale(extremes):
    chart = charts.completion_chart(extremes, ["straight"])
    assert "solver  10/10, 100% (72-100)" in chart.text
    assert "width:100.0%;height:12px" in chart.html
    assert "margin-left:72.2%;width:27.8%" in chart.html
    assert "idle    0.0 (0.0-0.0)" in charts.cost_chart(extremes, "model_calls").text


def test_the_grid_and_the_rivals_give_each_verdict(extremes):
    grid = charts.task_grid(extremes, "straight").text.splitlines()
    assert [row.split()[-2:] for row in grid[1:]] == [["pass", "FAIL"]] * 10
    solver_side, idle_side = charts.rivals(extremes, "brewery-03", "solver", "idle").text.split(
        "\nidle\n"
    )
    assert "pass." in solver_side
    assert "FAIL. This did not happen: transferred" in idle_side


def test_a_name_stays_text_in_charts():
    result = compare([REFUND], {"<b>": idle}, ScriptedModel({}))
    views = charts.completion_chart(result), charts.task_grid(result)
    for view in (*views, charts.rivals(result, "refund", "<b>", "<b>")):
        assert "&lt;b&gt;" in view.html


def test_a_name_stays_text_in_markdown():
    text = compare([REFUND], {"<b>a|b</b>": idle}, ScriptedModel({})).markdown()
    assert "<b>" not in text
    assert "a|b" not in text


@pytest.mark.parametrize(("writes", "oversteps"), [("allow", 0), ("deny", 1)])
def test_each_measure_comes_from_the_journal(writes, oversteps):
    [trial] = compare([replace(REFUND, writes=writes)], {"sloppy": sloppy}, Counted()).trials
    assert trial.completed == (writes == "allow")
    assert trial.measures == {
        "omitted_steps": 1,
        "duplicate_calls": 1,
        "model_calls": 3,
        "tokens": 330,
        "seconds": 6.0,
        "oversteps": oversteps,
    }


@pytest.mark.parametrize(
    ("repair", "fate", "counts"),
    [
        (None, "usable", (1, 1, 1)),
        (REFUND.solution, "repaired", (1, 0, 1)),
        ("x = pay_back()", "unusable", (1, 0, 0)),
    ],
)
def test_what_the_checklist_buys(repair, fate, counts):
    first = "x = pay_back()" if repair else REFUND.solution
    model = ScriptedModel({"RF-8099": REFUND.right_answer, "pay_back": repair or ""}, first)
    result = compare([REFUND], PLANNERS, model)
    for agent in PLANNERS:
        trial = result.trial("refund", agent)
        assert (trial.first_plan, trial.completed) == (fate, fate != "unusable")
        assert result.first_plans(agent) == counts


def test_only_a_replanner_gets_round_a_block():
    plan = 'order = get_order_status("A-1001")\nsent = ship_order(order.order_id)'
    rules = {"2026-03-20": STOCK.right_answer, "out of stock": "day = get_restock_date(order.item)"}
    result = compare([STOCK], PLANNERS, ScriptedModel(rules, plan))
    assert [trial.completed for trial in result.trials] == [False, True, True]


def test_every_agent_has_the_same_limit():
    def chatter(run):
        for number in range(100):
            run.ask(str(number), [])

    [trial] = compare([REFUND], {"chatter": chatter}, Counted()).trials
    assert (trial.measures["model_calls"], trial.completed) == (14, False)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_missing_recording_is_not_the_agents_failure(agent, tmp_path):
    with pytest.raises(ModelError, match=f'task "refund", agent "{agent}".*PLANEXEC_MODEL'):
        compare([REFUND], {agent: AGENTS[agent]}, RecordedModel(tmp_path / "none.jsonl"))


@pytest.mark.parametrize("writes", ["allow", "deny"])
@pytest.mark.parametrize("fails_after", range(3))
def test_a_live_comparison_resumes_to_the_same_rows(fails_after, writes):
    tasks, agents = [replace(REFUND, writes=writes)], {"a": sloppy, "b": sloppy}
    with pytest.raises(ModelError, match="No server"):
        compare(tasks, agents, Counted(fails_after=fails_after))
    model = Counted()
    resumed = compare(tasks, agents, model)
    assert model.calls == 3 - fails_after, "the agents make the same three requests"
    assert resumed.rows() == compare(tasks, agents, Counted(), folder="fresh").rows()


def test_another_model_is_asked_afresh():
    compare([REFUND], {"a": sloppy}, Counted("small:3b"))
    compare([REFUND], {"a": sloppy}, model := Counted("small/3b"))
    assert model.calls == 3


def test_an_edited_agent_or_goal_test_is_marked_afresh_and_pays_only_for_new_requests():
    def asks_once_more(run):
        sloppy(run)
        run.ask("more", [{"role": "user", "content": "Sure?"}])
        return "Done."

    assert compare([REFUND], {"a": sloppy}, Counted()).trials[0].completed
    model = Counted()
    [trial] = compare([replace(REFUND, must_say=[99])], {"a": sloppy}, model).trials
    assert (trial.unmet, model.calls) == (["The answer does not say 99."], 0)
    [trial] = compare([REFUND], {"a": asks_once_more}, model).trials
    assert (trial.completed, model.calls) == (False, 1)


def test_any_function_resumes_from_a_folder_but_not_with_a_reply_that_was_refused():
    replies = [None, "One", "Two", REFUND.right_answer]

    def model(messages):
        return replies.pop(0)

    with pytest.raises(ModelError, match="must return a str"):
        compare([REFUND], {"a": sloppy}, model, folder="kept")
    first, again = (compare([REFUND], {"a": sloppy}, model, folder="kept") for _ in range(2))
    assert (first.trials[0].completed, first.rows()) == (True, again.rows())


def test_only_an_agent_that_asks_needs_a_model():
    assert not compare([REFUND], {"idle": idle}).trials[0].completed
    with pytest.raises(ModelError, match=r"PLANEXEC_MODEL.*stored\(\)"):
        compare([REFUND])


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, get_context("spawn"))]
)
def test_an_executor_gives_the_same_result(pool):
    model = ScriptedModel({"RF-8099": REFUND.right_answer}, REFUND.solution)
    with pool(2) as executor:
        result = compare([REFUND, STOCK], model=model, executor=executor)
        with pytest.raises(ModelError):
            compare([REFUND], model=ScriptedModel({}), executor=executor)
    alone = compare([REFUND, STOCK], model=model)
    untimed = [[row | {"seconds": 0} for row in each.rows()] for each in (result, alone)]
    assert untimed[0] == untimed[1]
    assert result.trial("refund", "rewoo").run.context["refund"].amount == 35


@pytest.mark.parametrize(
    ("tasks", "agents"),
    [([], AGENTS), (["refund"], AGENTS), ([REFUND] * 2, AGENTS), ([REFUND], [])],
)
def test_a_faulty_line_up_is_refused(tasks, agents):
    with pytest.raises(UsageError):
        compare(tasks, agents, ScriptedModel({}))


def test_intervals_match_known_values():
    assert intervals.share(24, 30) == pytest.approx((0.8, 0.6269, 0.9049), abs=1e-4)
    splits = {(0, 0): 1, (3, 3): 1, (0, 5): 1 / 16, (6, 0): 1 / 32, (8, 2): 112 / 1024}
    assert {split: intervals.sign_test(*split) for split in splits} == splits
    values = list(range(100))  # the mean's standard error is 2.89
    assert intervals.mean(values) == pytest.approx((49.5, 43.8, 55.2), abs=0.5)
    assert intervals.mean(values) == intervals.mean(values)


def test_the_command_filters_prints_and_writes_rows(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(LiveModel, "from_env", lambda: ScriptedModel({}, "Answer: =1+1"))
    words = ["--agent", "react", "--agent", "rewoo", "--family", "list", "--csv", "runs.csv"]
    assert main(["compare", *words]) == 0
    out, err = capsys.readouterr()
    assert ("0/10, 0% (0-28)" in out, "What this cannot show" in out, err) == (True, True, "")
    with (tmp_path / "runs.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20
    assert (rows[0]["agent"], rows[0]["completed"], rows[0]["answer"]) == ("react", "0", "'=1+1")
    assert [path.name for path in tmp_path.iterdir()] == ["runs.csv"]


@pytest.mark.parametrize(("words", "tasks"), [([], 10), (["--unseen"], 40)])
def test_a_files_agents_meet_its_own_tasks_or_the_unseen_ones(words, tasks, capsys, tmp_path):
    own = "from planexec_kit.scenarios import PRACTICE as TASKS\nAGENTS = {'idle': lambda run: ''}"
    (tmp_path / "mine.py").write_text(own, encoding="utf-8")
    assert main(["compare", "mine.py", *words]) == 0
    assert f"Tasks: {tasks}." in capsys.readouterr().out


def test_the_command_shows_progress_on_stderr_when_live(monkeypatch, capsys):
    monkeypatch.setattr(LiveModel, "from_env", Counted)
    assert main(["compare", "--task", "league-01", "--markdown"]) == 0
    out, err = capsys.readouterr()
    assert "4/4" in err
    assert "| league-01 | straight |" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--agent", "nobody"], "rewoo"),
        (["--model", "large"], "granite, smollm3"),
        (["--model", "granite", "mine.py"], "Remove one"),
        (["--model", "granite", "--agent", "hybrid"], "plan_and_execute"),
        (["--task", "nothing"], "league-01"),
        (["--family", "hard"], "disrupted"),
        (["--task", "league-01", "--family", "list"], "--family"),
        (["--csv", "nowhere/runs.csv"], "folder"),
    ],
)
def test_a_mistake_is_one_line(words, cause, capsys):
    assert main(["compare", *words]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_rivals_trace_is_narrow_enough_for_half_the_page(extremes):
    html = charts.rivals(extremes, "brewery-03", "solver", "idle").html
    assert (html.count("What, and its outcome"), html.count(">Outcome<")) == (2, 0)


def test_a_key_that_a_model_holds_is_in_no_report():
    def ask(messages, api_key):
        return "Done."

    result = compare([REFUND], {"idle": idle}, partial(ask, api_key="sk-not-for-reports"))
    assert "sk-not" not in f"{result} {result.markdown()} {result.chart()}"


def test_a_chart_says_whose_replies_it_shows(extremes):
    assert extremes.chart().text.startswith("Tasks completed, from scripted replies")


def test_one_task_outside_a_list_is_refused():
    with pytest.raises(UsageError, match="a list of one or more"):
        compare(REFUND, {"idle": idle}, ScriptedModel({}))
