"""Replay, retries, limits and stopping."""

import threading
from contextlib import suppress
from dataclasses import dataclass

import pytest
from till import AGENTS, PLAN, Till, kinds, roles, says, start

from planexec_kit import (
    Limits,
    Prompts,
    Reply,
    Run,
    Step,
    execute,
    parse_plan,
    plan_and_execute,
    react,
    tool,
)
from planexec_kit.analysis.metrics import measure
from planexec_kit.runtime.signals import Blocked, Failed


def flaky_tool(calls):
    @tool
    def flaky() -> int:
        calls.append("flaky")
        if calls.count("flaky") == 1:
            raise RuntimeError("down")
        return 1

    return flaky


def test_go_retries_only_the_failed_step_of_a_failed_run(till):
    plan = parse_plan(PLAN + "\nx = flaky()")
    run = Run("g", [*till.tools, flaky_tool(till.lines)], writes="allow").go(execute, plan)
    assert (run.status, run.reason) == ("failed", 'Step "x" failed: RuntimeError: down')
    assert run.go().status == "done"
    assert till.log == ["find A-1", "charge A-1 40", "post A-1", "flaky", "flaky"]


def test_a_failure_that_a_model_has_seen_is_not_retried():
    calls = []

    def agent(run):
        with suppress(Blocked):
            run.call("1/x", Step("x", "flaky"), {})
        run.ask("why", [{"role": "user", "content": "It failed."}])
        raise Failed("Gave up.")

    run = Run("g", [flaky_tool(calls)], says("Oh.")).go(agent).go()
    assert (run.status, calls) == ("failed", ["flaky"])


def test_a_failure_that_a_write_went_round_is_not_retried(till):
    def agent(run):
        with suppress(Blocked):
            return run.call("1/sent", Step("sent", "courier", ["A-1"]), {})
        run.call("2/sent", Step("sent", "post", ["A-1"]), {})
        raise Failed("Late.")

    till.run().go(agent).go()
    assert till.log == ["courier A-1", "post A-1"]


def test_a_failure_in_a_paused_run_replays(till):
    plan = parse_plan('x = flaky()\nwhere = address("A-1")')
    run = Run("g", [*till.tools, flaky_tool(till.lines)]).go(execute, plan).go()
    assert (run.status, till.log) == ("paused", ["flaky"])


def test_another_plan_under_the_same_key_stops_the_run(till):
    run = start("execute", till).go(execute, parse_plan('order = find("A-2")'))
    assert (run.status, till.count("find")) == ("stopped", 1)
    assert "different plan" in run.reason


def test_a_run_resumes_under_other_prompts(path, till):
    run = start("react", till, path, writes="ask")
    run.decide(run.pending.key, "approve")
    till.run(path, roles=AGENTS["react"][3]).go(react, prompts=Prompts(react="Be brief."))
    assert till.log == ["find A-1", "charge A-1 40", "post A-1"]


def test_a_tool_that_changes_its_input_changes_nothing_else():
    @tool
    def make():
        return {"items": [1]}

    @tool
    def grow(data):
        data["items"].append(2)
        return len(data["items"])

    run = Run("g", [make, grow]).go(execute, parse_plan("a = make()\nb = grow(a)\nc = grow(a)"))
    run.context["a"]["items"].clear()
    assert run.context == {"a": {"items": [1]}, "b": 2, "c": 2}


def test_a_result_of_a_class_made_inside_a_function_is_handed_on_as_a_copy():
    @dataclass
    class Box:
        items: list[int]

    @tool
    def make() -> Box:
        return Box([1])

    @tool
    def take(box: Box) -> int:
        return box.items.pop()

    run = Run("g", [make, take]).go(execute, parse_plan("a = make()\nb = take(a)\nc = take(a)"))
    assert run.context == {"a": Box([1]), "b": 1, "c": 1}


def test_an_answer_is_not_mistaken_for_an_equal_result_of_another_type(till):
    def agent(run):
        return float(run.call("1/left", Step("left", "stock", ["A-1"]), {}))

    assert repr(till.run().go(agent).answer) == "7.0"


def test_an_agent_sees_no_future_and_works_out_a_value_once(till):
    seen, ticks = [], iter(range(9))

    def agent(run):
        for number in range(2):
            run.call(f"1/s{number}", Step(f"s{number}", "stock", ["A-1"]), {})
            seen.append((len(run.so_far()), run.once(f"tick/{number}", lambda: next(ticks))))

    till.run().go(agent).go()
    assert seen == [(3, 0), (5, 1)] * 2


@pytest.mark.parametrize(
    ("limits", "calls", "unit"),
    [
        (Limits(model_calls=2), 2, "2 model calls"),
        (Limits(tokens=250), 3, "250 tokens"),
        (Limits(steps=1), 2, "1 steps"),
        (Limits(seconds=250), 3, "250 seconds"),
        (None, 30, "30 model calls"),
    ],
)
def test_limits_stop_a_runaway_model_and_a_restart_keeps_them(path, till, limits, calls, unit):
    def runaway(messages):
        return Reply(f'Action: stock("A-{len(messages)}")', 100, 10, seconds=100)

    till.run(path, model=runaway, limits=limits).go(react)
    for options in ({"limits": limits}, {}):
        run = Run.open(path, till.tools, model=runaway, **options).go()
        assert (run.status, measure(run.events).model_calls) == ("stopped", calls)
        assert unit in run.reason
    run = Run.open(path, till.tools, model=runaway, limits=Limits(model_calls=calls + 1)).go()
    assert measure(run.events).model_calls == calls + 1


def test_the_default_limits_never_hinder_a_long_written_plan(till):
    plan = parse_plan("\n".join(f's{n} = stock("A-{n}")' for n in range(1_000)))
    assert len(till.run().go(execute, plan).context) == 1_000


@pytest.mark.parametrize("name", AGENTS)
def test_stop_from_inside_a_tool_ends_every_agent_for_good(name):
    agent, args, options, models = AGENTS[name]

    def stop():
        run.stop()

    till = Till(while_charging=stop)
    run = till.run(roles=models)
    run.go(agent, *args, **options)
    if run.pending:
        run.decide(run.pending.key, "approve").go()
    assert (run.go().status, run.reason) == ("stopped", "Stopped by the user.")
    assert "charged" in [event.get("value") for event in run.events]
    assert till.count("post") + till.count("courier") == 0


def test_stop_from_another_thread(path):
    def press_the_button():
        assert run.status == "running"
        button = threading.Thread(target=run.stop)
        button.start()
        button.join()

    run = Till(while_charging=press_the_button).run(path)
    assert (run.go(execute, parse_plan(PLAN)).status, list(run.context)) == (
        "stopped",
        ["order", "paid"],
    )


def test_stop_on_a_paused_run_survives_a_restart_and_on_a_done_run_does_nothing(path, till):
    run = start("execute", till, path, writes="ask").stop().stop()
    assert (run.status, run.pending, kinds(run).count("stop")) == ("stopped", [], 1)
    assert (start("execute", till, path).status, till.count("charge")) == ("stopped", 0)
    assert start("execute", till).stop().status == "done"


def test_stop_keeps_a_partial_answer(till):
    run = till.run(roles=roles('sent = courier("A-1")')).go(plan_and_execute)
    assert run.answer is not None
    assert run.answer == run.stop().answer


@pytest.mark.parametrize("name", [name for name in AGENTS if name not in ("execute", "parallel")])
def test_a_model_that_is_down_at_any_call_can_come_back(name, path):
    whole = start(name, Till())
    outages = set()

    def unreliable(model):
        def ask(messages):
            if str(messages) not in outages:
                outages.add(str(messages))
                raise ConnectionError
            return model(messages)

        return ask

    till, models = Till(), {role: unreliable(model) for role, model in AGENTS[name][3].items()}
    for _ in range(measure(whole.events).model_calls):
        run = start(name, till, path, roles=models)
        assert (run.status, run.reason) == ("failed", "The model gave no reply. ConnectionError")
    run = start(name, till, path, roles=models)
    assert (run.status, run.context, till.count("charge")) == ("done", whole.context, 1)
