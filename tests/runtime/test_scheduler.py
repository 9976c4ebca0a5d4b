import _thread
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from till import outcomes

from planexec_kit import Limits, Run, ToolError, execute, need_fact, parse_plan, tool

written = []


@tool
def add(label: int, inputs: list[int], fate: str = "ok") -> int:
    if fate == "fail":
        raise ToolError(f"{label} broke")
    return label + sum(inputs) + (need_fact(f"{label}?") if fate == "ask" else 0)


@tool(writes=True)
def put(label: int, inputs: list[int], fate: str = "ok") -> int:
    total = add(label, inputs, fate)
    written.append((label, os.getpid()))
    return total


@tool
def process(salt: int) -> int:
    return os.getpid()


@st.composite
def plans(draw):
    lines = []
    for n in range(draw(st.integers(1, 12))):
        needs = draw(st.sets(st.integers(0, n - 1), max_size=3)) if n else ()
        name = draw(st.sampled_from(["add", "add", "add", "put"]))
        fate = draw(st.sampled_from(["ok"] * 8 + ["fail", "ask"]))
        lines.append(f's{n} = {name}({n}, [{", ".join(f"s{m}" for m in needs)}], "{fate}")')
    return parse_plan("\n".join(lines))


def outcome(plan, **options):
    written.clear()
    run, stages = Run("g", [add, put], writes="allow").go(execute, plan, **options), []
    while True:
        keys = sorted(question.key for question in run.pending)
        stages.append((run.status, run.reason, run.context, run.answer, keys, list(written)))
        if not keys:
            return stages
        run.decide(keys[0], 100).go()


@settings(max_examples=100)
@given(plans(), st.integers(2, 5))
def test_parallel_equals_sequential(plan, workers):
    assert outcome(plan, workers=workers) == outcome(plan)


def test_a_failure_blocks_its_descendants_and_later_writes_but_nothing_else():
    plan = parse_plan("""
a = add(1, [], "fail")
b = add(2, [a])
c = add(3, [])
d = put(4, [c])
e = add(5, [])
""")
    [(status, reason, context, *_, puts)] = outcome(plan)
    assert (status, reason, context, puts) == ("failed", 'Step "a" failed: 1 broke', {"c": 3}, [])
    assert (plan.steps[3].needs, plan.steps[4].needs) == (("c",), ())


def test_a_step_starts_the_moment_its_inputs_exist():
    """`slow` ends only once `second` has run, so running level by level would never get there."""
    second_ran = threading.Event()

    @tool
    def slow() -> bool:
        return second_ran.wait(20)

    @tool(writes=False)
    def signal(after: int) -> None:
        second_ran.set()

    plan = parse_plan("s = slow()\nfirst = add(1, [])\nsecond = signal(first)")
    assert Run("g", [slow, add, signal]).go(execute, plan, workers=2).context["s"] is True


def test_workers_run_side_by_side_and_one_worker_runs_inline():
    @tool
    def meet(n: int) -> int:
        barrier.wait(20)
        return threading.get_ident()

    plan = parse_plan("\n".join(f"s{n} = meet({n})" for n in range(6)))
    barrier = threading.Barrier(3)
    assert len(set(Run("g", [meet]).go(execute, plan, workers=3).context.values())) == 3
    barrier = threading.Barrier(1)
    assert set(Run("g", [meet]).go(execute, plan).context.values()) == {threading.get_ident()}


def test_workers_do_not_overshoot_a_limit_on_steps():
    plan = parse_plan("\n".join(f"s{n} = add({n}, [])" for n in range(9)))
    run = Run("g", [add], limits=Limits(steps=3)).go(execute, plan, workers=8)
    assert (run.status, len(run.context)) == ("stopped", 3)


@pytest.fixture
def interruptible():
    """A shell's background job starts with interrupts ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_a_kernel_interrupt_with_workers_keeps_what_has_finished(path):
    calls, release = [], threading.Event()

    @tool
    def wait(n: int) -> int:
        calls.append(n)
        if n == 2:
            release.wait(20)
        return n

    def interrupt(event):
        if event.get("key") == "1/a":
            _thread.interrupt_main()

    run = Run("g", [wait], path=path, on_event=interrupt)
    with pytest.raises(KeyboardInterrupt):
        run.go(execute, parse_plan("a = wait(1)\nb = wait(2)"), workers=2)
    assert (run.status, run.context) == ("stopped", {"a": 1})
    release.set()
    assert (run.go().context, calls.count(1)) == ({"a": 1, "b": 2}, 1)


def check_outside_executor(executor):
    written.clear()
    plan = parse_plan("""
there = process(1)
a = add(1, [])
b = add(2, [a], "ask")
c = put(3, [a, b])
d = add(4, [c], "fail")
""")
    run = Run("g", [add, put, process], writes="allow").go(execute, plan, executor=executor)
    run.decide("fact:1/b", 10).go()
    assert run.reason == 'Step "d" failed: 4 broke'
    assert (run.context["c"], written) == (17, [(3, os.getpid())])
    assert run.context["there"] != os.getpid()


def test_reads_go_to_a_process_pool_and_writes_stay_here():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        check_outside_executor(pool)


@tool
def read_file(name: str) -> str:
    return Path(name).read_text(encoding="utf-8")


@tool(writes=True)
def write_file(name: str, text: str) -> None:
    Path(name).write_text(text, encoding="utf-8")


def check_a_read_after_a_write_is_fresh(executor, path):
    """By default, Dask gives a call the result of an earlier one that looks the same."""
    futures, submit = [], executor.submit
    executor.submit = lambda job: futures.append(submit(job)) or futures[-1]  # so none is forgotten
    rounds = (f'write_file(file, "{n}")\nread{n} = read_file(file)' for n in range(3))
    plan = parse_plan("\n".join([f"file = {str(path)!r}", *rounds]))
    run = Run("g", [read_file, write_file], writes="allow").go(execute, plan, executor=executor)
    assert [run.context[f"read{n}"] for n in range(3)] == ["0", "1", "2"]


def test_reads_go_to_a_real_dask_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    hidden = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(**options, **hidden) as cluster,
        distributed.Client(cluster) as client,
    ):
        check_outside_executor(client.get_executor(pure=False))
        check_a_read_after_a_write_is_fresh(client.get_executor(), tmp_path / "count")


def test_an_executor_that_cannot_run_a_step_fails_it():
    pool = ThreadPoolExecutor(1)
    pool.shutdown()
    run = Run("g", [add]).go(execute, parse_plan("a = add(1, [])"), executor=pool)
    assert outcomes(run) == {"1/a": "error"}
    assert "The executor could not run it" in run.reason
    assert run.go(execute, parse_plan("a = add(1, [])")).status == "done"
