"""Really kill a process at every journal event, and inside a write, for every agent."""

import multiprocessing
import os
import signal
import sys
from collections import Counter

import pytest
from till import AGENTS, Till, roles, says, start

from planexec_kit import Run, model_tool, plan_and_execute
from planexec_kit.errors import JournalError

# Forking is quick. Where it is missing or unsafe, the platform's own way does the same, slowly.
PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def die():
    if hasattr(signal, "SIGKILL"):
        os.kill(os.getpid(), signal.SIGKILL)
    os._exit(9)


def work(name, folder, die_at=None):
    """Run an agent, logging each model call too. Die at the nth event, or inside "charge"."""
    till = Till(folder / "log", while_charging=die if die_at == "charge" else lambda: None)
    events = []

    def count(event):
        events.append(event)
        if len(events) == die_at:
            die()

    def logged(role, model):
        return lambda messages: till.note(f"ask {role}") or model(messages)

    models = {role: logged(role, model) for role, model in AGENTS[name][3].items()}
    return start(name, till, folder / "run.jsonl", roles=models, on_event=count), till


def killed(name, folder, die_at):
    folder.mkdir()
    child = PROCESSES.Process(target=work, args=(name, folder, die_at))
    child.start()
    child.join(60)
    assert child.exitcode in (-9, 9)
    return Run.open(folder / "run.jsonl")


def result(run):
    return run.status, run.answer, run.context


@pytest.mark.parametrize("name", AGENTS)
def test_killed_at_every_event(name, tmp_path):
    whole, whole_till = work(name, tmp_path)
    assert (whole.status, whole_till.count("charge"), whole_till.count("post")) == ("done", 1, 1)
    for number in range(1, len(whole.events) + 1):
        left = killed(name, tmp_path / str(number), number)
        assert len(left.events) == number
        run, till = work(name, tmp_path / str(number))
        if left.events[-1]["event"] == "write":  # announced, so nobody can know that it never ran
            assert (run.status, run.pending.kind) == ("paused", "doubt")
            run.decide(run.pending.key, "approve").go()
        assert result(run) == result(whole), f"killed at event {number}"
        repeated = Counter(till.log) - Counter(whole_till.log)
        if name == "parallel":  # a read still under way on another thread had not finished
            finished = {f"{e['tool']} {e['args']['order_id']}" for e in left.events if "value" in e}
            assert not finished & set(repeated)
            assert all(line.startswith(("find", "stock")) for line in repeated)
        else:
            assert till.log == whole_till.log


@pytest.mark.parametrize("name", AGENTS)
def test_killed_just_after_paying(name, tmp_path):
    whole, whole_till = work(name, tmp_path)
    killed(name, tmp_path / "killed", "charge")
    run, till = work(name, tmp_path / "killed")
    assert (run.status, run.pending.kind, till.count("charge")) == ("paused", "doubt", 1)
    assert run.go().status == "paused"
    run.decide(run.pending.key, "done", result="charged").go()
    assert result(run) == result(whole)
    assert sorted(till.log) == sorted(whole_till.log)


@model_tool
def is_urgent(order_id: str) -> bool:
    """Say whether it is urgent."""


LOOP = """\
for order_id in ["A-1", "A-2", "A-3"]:
    order = find(order_id)
    if is_urgent(order_id):
        for amount in [20, 20]:
            charge(order.id, amount)
    if order_id == "A-2":
        courier(order_id)
report("All charged")"""


def loop_until(folder, workers, die_at=None):
    """A looping plan whose second round fails, and a replan that lists it all again."""
    till, events = Till(folder / "log"), []
    models = roles(LOOP, {"FAILED": LOOP.replace("courier", "post")}) | {"executor": says("true")}

    def count(event):
        events.append(event)
        if len(events) == die_at:
            die()

    run = Run(
        "Charge all.",
        [*till.tools, is_urgent],
        None,
        folder / "run.jsonl",
        "allow",
        roles=models,
        on_event=count,
    )
    return run.go(plan_and_execute, workers=workers), till


@pytest.mark.parametrize("workers", [1, 3])
def test_a_looping_plan_killed_at_every_event(workers, tmp_path):
    whole, whole_till = loop_until(tmp_path, workers)
    assert (whole.status, whole_till.count("charge"), whole_till.count("post")) == ("done", 6, 1)
    for number in range(1, len(whole.events) + 1):
        (folder := tmp_path / str(number)).mkdir()
        child = PROCESSES.Process(target=loop_until, args=(folder, workers, number))
        child.start()
        child.join(60)
        assert len(Run.open(folder / "run.jsonl").events) == number
        run, till = loop_until(folder, workers)
        if run.pending:
            assert run.pending.kind == "doubt"
            run.decide(run.pending.key, "approve").go()
        assert result(run) == result(whole), f"killed at event {number}"
        assert run.state.spent["model_calls"] == whole.state.spent["model_calls"]
        if workers == 1:
            assert till.log == whole_till.log
        else:  # a read that was under way on another thread runs again
            assert writes_in(till.log) == writes_in(whole_till.log)


def writes_in(log):
    return [line for line in log if not line.startswith("find")]


def hold(path, inside, release):
    start("execute", Till(while_charging=lambda: inside.set() or release.wait(60)), path)


def test_of_two_processes_one_goes_on_and_the_other_is_told(tmp_path):
    path, inside, release = tmp_path / "run.jsonl", PROCESSES.Event(), PROCESSES.Event()
    child = PROCESSES.Process(target=hold, args=(path, inside, release))
    child.start()
    till = Till()
    try:
        assert inside.wait(60)
        run = till.run(path)  # looking is allowed
        for act in (run.go, run.stop, lambda: run.change_goal("Another")):
            with pytest.raises(JournalError, match="in use by another process"):
                act()
    finally:
        release.set()
        child.join(60)
    assert (run.go().status, till.log) == ("done", [])
