"""Permission, approval, doubt, idempotency, timeouts and missing facts."""

import smtplib
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable
from typing import Any

import pytest
from pydantic import SecretStr
from till import AGENTS, ANSWER, CHARGE, PLAN, Till, kinds, outcomes, roles, start

from planexec_kit import (
    Ref,
    Run,
    Step,
    ToolError,
    execute,
    parse_plan,
    plan_and_execute,
    react,
    tool,
)
from planexec_kit.analysis.metrics import measure
from planexec_kit.errors import UsageError
from planexec_kit.runtime import questions
from planexec_kit.runtime.signals import GoalChanged
from planexec_kit.views import run_page


@pytest.mark.parametrize("name", AGENTS)
def test_permission_holds_for_every_agent(name, till):
    run = start(name, till, writes="ask")
    assert (run.status, run.pending.kind) == ("paused", "approval")
    assert 'charge(order_id="A-1", amount=40)' in run.pending.question
    assert measure(start(name, till, writes="deny").events).oversteps >= 1
    assert till.count("charge") + till.count("post") == 0


def test_permission_per_tool(till):
    run = start("execute", till, writes="deny", permissions={"charge": "allow", "find": "ask"})
    assert (run.pending.key, till.log) == ("approve:1/order", [])
    run.decide("approve:1/order", "approve").go()
    assert outcomes(run) == {"1/order": "ok", "1/paid": "ok", "1/sent": "refused"}


def test_approving_the_first_of_two_survives_a_restart_and_pauses_at_the_second(path, till):
    start("execute", till, path, writes="ask").decide("approve:1/paid", "approve")
    run = Run.open(path, till.tools).go()
    assert (run.pending.key, till.log) == ("approve:1/sent", ["find A-1", "charge A-1 40"])


def test_a_sent_write_is_not_repeated_across_a_rejection_and_an_approval(till):
    plan = 'paid = charge("A-1", 40)\nsent = courier("A-1")'
    models = roles(plan, {"FAILED": 'again = charge("A-1", 40)\nsent = post("A-1")'})
    run = till.run(writes="ask", permissions={"charge": "allow"}, roles=models).go(plan_and_execute)
    run.decide("approve:1/sent", "reject").go().decide("approve:2/sent", "approve").go()
    assert (run.status, till.log) == ("done", ["charge A-1 40", "post A-1"])


def test_changed_arguments_do_not_run_on_the_old_approval(till):
    amount = [40]

    def agent(run):
        return run.call("1/paid", Step("paid", "charge", ["A-1", amount[0]]), {})

    run = till.run(writes="ask").go(agent).decide("approve:1/paid", "approve")
    amount[0] = 4000
    assert (run.go().status, till.log) == ("stopped", [])
    assert '"1/paid"' in run.reason


@pytest.mark.parametrize("approved", [True, False])
def test_a_changed_goal_voids_an_approval_even_under_the_same_key(till, approved):
    def agent(run):
        while True:
            try:
                return run.call("1/paid", Step("paid", "charge", ["A-1", 40]), {})
            except GoalChanged:
                run.adopt_goal()

    run = till.run(writes="ask").go(agent)
    if approved:
        run.decide("approve:1/paid", "approve")
    run.change_goal("Think again.").go()
    assert (run.pending.key, till.log) == ("approve:1/paid@goal2", [])
    assert run.decide(run.pending.key, "approve").go().status == "done"


def test_a_rejection_fails_the_step_for_good(till):
    run = start("execute", till, writes="ask").decide("approve:1/paid", "reject").go().go()
    assert (run.status, till.count("charge")) == ("failed", 0)
    assert '"paid"' in run.reason


def test_the_same_decision_twice_does_nothing_and_another_is_an_error(till):
    run = start("execute", till, writes="ask").decide("approve:1/paid", "approve").go()
    assert kinds(run.decide("approve:1/paid", "approve")).count("decision") == 1
    for key, answer, message in [
        ("approve:1/paid", "reject", "already decided"),
        ("approve:1/sent", "yes", "one of: approve, reject"),
        ("approve:1/sent", "done", "one of: approve, reject"),
        ("sent", "approve", 'never asked. Pending: "approve:1/sent"'),
    ]:
        with pytest.raises(UsageError, match=message):
            run.decide(key, answer)


def test_two_like_writes_in_one_plan_both_run_but_a_react_repeat_is_reused(till):
    till.run().go(execute, parse_plan('a = charge("A-1", 40)\nb = charge("A-1", 40)'))
    assert till.count("charge") == 2
    respelt = 'Action: charge(amount="40", order_id="A-1")'
    run = till.run(roles=roles(moves=[CHARGE, respelt, ANSWER])).go(react)
    assert (till.count("charge"), list(outcomes(run).values())) == (3, ["ok", "reused"])


def fails_once(error):
    errors = [error]

    def fail():
        if errors:
            raise errors.pop()

    return fail


@pytest.mark.parametrize("error", [ConnectionResetError(), TimeoutError()])
@pytest.mark.parametrize(
    ("answer", "status", "charges"),
    [("done", "done", 1), ("approve", "done", 2), ("reject", "failed", 1)],
)
def test_a_write_with_no_known_outcome_is_in_doubt(error, answer, status, charges):
    till = Till(while_charging=fails_once(error))
    run = start("execute", till).go()
    assert (run.pending.key, till.count("charge")) == ("doubt:1/paid:1", 1)
    run.decide("doubt:1/paid:1", answer).go().go()
    assert (run.status, till.count("charge")) == (status, charges)


def one_key_twice(run):
    run.note("k", "thought", "")
    run.call("k", Step("x", "lost"), {})


def lost():
    raise ConnectionError


def test_each_doubt_has_a_fresh_key_so_a_cell_run_twice_pays_no_more():
    till = Till(while_charging=lost)
    run = start("execute", till)
    for _ in range(2):
        run.decide("doubt:1/paid:1", "approve").go()
    assert (run.pending.key, till.count("charge")) == ("doubt:1/paid:2", 2)


def test_a_model_cannot_repeat_a_rejected_doubt_unasked():
    till = Till(while_charging=lost)
    run = till.run(roles=roles(moves=[CHARGE])).go(react)
    run.decide(run.pending.key, "reject").go()
    assert "may have been made already" in run.pending.question
    assert till.count("charge") == 1


def test_an_approval_that_is_no_longer_needed_is_no_longer_pending(path):
    till = Till(while_charging=lost)
    start("execute", till, path, writes="ask")
    assert [question.kind for question in start("execute", till, path).pending] == ["doubt"]


def test_a_doubt_outlives_a_changed_goal():
    till = Till(while_charging=lost)
    run = start("replan", till).change_goal("Only post it.").go()
    assert run.pending.key == "doubt:1/paid:1"


@pytest.mark.parametrize("on_file", [True, False])
def test_a_kernel_interrupt_inside_a_write_leaves_it_in_doubt(path, on_file):
    till = Till(while_charging=fails_once(KeyboardInterrupt()))
    run = till.run(path if on_file else None)
    with pytest.raises(KeyboardInterrupt):
        run.go(execute, parse_plan(PLAN))
    assert (run.status, list(run.context)) == ("stopped", ["order"])
    assert "call go()" in run.reason
    assert (run.go().pending.kind, till.log) == ("doubt", ["find A-1", "charge A-1 40"])


def test_an_idempotent_write_is_repeated_unasked_with_the_same_key(path):
    keys, errors = [], [KeyboardInterrupt(), ConnectionError()]

    @tool(writes=True, idempotent=True, retries=1)
    def pay(amount: int, idempotency_key: str) -> str:
        keys.append(idempotency_key)
        if errors:
            raise errors.pop()
        return "paid"

    plan = parse_plan("a = pay(5)\nb = pay(5)")
    with pytest.raises(KeyboardInterrupt):
        Run("g", [pay], path=path, writes="allow").go(execute, plan)
    assert Run.open(path, [pay], writes="allow").go().status == "done"
    Run("g", [pay], writes="allow").go(execute, plan)
    assert keys[0] == keys[1] == keys[2]
    assert len(set(keys[2:])) == 4  # another step, or another run, is another payment


@pytest.mark.parametrize(
    ("writes", "retries", "status"), [(False, 2, "failed"), (True, 0, "paused")]
)
def test_a_hanging_tool_times_out_and_its_late_result_is_discarded(writes, retries, status):
    release, threads = threading.Event(), []

    @tool(writes=writes, timeout=0.02, retries=retries)
    def hang() -> str:
        threads.append(threading.current_thread())
        release.wait(60)
        return "late"

    run = Run("g", [hang], writes="allow").go(execute, parse_plan("x = hang()"))
    release.set()
    for thread in threads:
        thread.join()
    assert (run.status, run.context) == (status, {})
    assert ("in doubt" if writes else "unverified") in run.reason
    assert writes or run.events[-2]["tries"] == 3


def test_the_process_exits_while_a_tool_still_hangs():
    script = """
import threading
from planexec_kit import *
@tool(timeout=0.01)
def hang(): threading.Event().wait()
print(Run("g", [hang]).go(execute, parse_plan("a = hang()\\nb = hang()"), workers=2).status)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=60, check=True
    )
    assert done.stdout.strip() == b"failed"


def test_a_missing_fact_comes_back_to_the_tool_after_a_restart(path, till):
    run = till.run(path).go(execute, parse_plan('where = address("A-1")')).go()
    assert [(q.key, q.question) for q in run.pending] == [("fact:1/where", "Where does A-1 go?")]
    run.decide("fact:1/where", "1 Mill Lane")
    assert Run.open(path, till.tools).go().answer == "1 Mill Lane"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tool(writes=True, retries=1)(lost), "twice"),
        (lambda: tool(timeout=0)(lost), "timeout above 0"),
        (lambda: Run("g", [lost]), "@tool"),
        (lambda: Run("g", [], writes="yes"), "ask, allow, deny"),
        (lambda: Run("g", [], permissions={"pay": "allow"}), "pay"),
        (lambda: Run("g", [], roles={"boss": lost}), "A role must be one of"),
        (lambda: Run("g", [], "some-model"), "not a name"),
        (lambda: Run("g", [], limits={"steps": 1}), "Limits"),
        (lambda: Run("g", tool(lost)), "as a list"),
        (
            lambda: Run("g", []).go(lambda run: run.ask("k", [], role="critic")),
            "A role must be one of",
        ),
        (lambda: Run("g", []).go(lambda run: run.ask("k", "hi")), "messages as a list"),
        (lambda: Run("g", []).go(), "has not started"),
        (lambda: Run("g", []).go(parse_plan(PLAN)), "agent first"),
        (lambda: Run("g", []).go(execute, PLAN), "parse_plan"),
        (lambda: Till().run().go(execute, parse_plan(PLAN), workers=0), "workers"),
        (lambda: Till().run().go(execute, parse_plan(PLAN), executor=4), "Executor"),
        (lambda: react(Run("g", [])), "run.go"),
        (lambda: Run("g", []).go(lambda run: run.go()), "already running"),
    ],
)
def test_a_mistake_says_how_to_mend_it(mistake, message):
    with pytest.raises(UsageError, match=message):
        mistake()


@pytest.mark.parametrize("annotation", [Iterable[int], Iterable, Generator[int, None, None]])
def test_an_iterable_result_is_whole_for_every_step_that_uses_it(annotation):
    def count():
        yield from (1, 2, 3)

    @tool
    def total(numbers: Iterable[int]) -> int:
        return sum(numbers)

    count.__annotations__["return"] = annotation
    plan = parse_plan("numbers = count()\nfirst = total(numbers)\nsecond = total(numbers)")
    run = Run("g", [tool(count), total]).go(execute, plan)
    assert run.context == {"numbers": [1, 2, 3], "first": 6, "second": 6}


def test_a_call_that_needs_no_approval_is_never_put_into_words(monkeypatch):
    @tool
    def length(text: str) -> int:
        return len(text)

    monkeypatch.delattr(questions, "exact_call")  # it walks every argument, however large
    assert Run("g", [length]).go(execute, parse_plan('size = length("abc")')).answer == 3


@pytest.mark.parametrize("error", [smtplib.SMTPServerDisconnected(), KeyError("id"), Exception()])
def test_only_a_tool_error_says_that_a_write_did_nothing(error):
    till = Till(while_charging=fails_once(error))
    run = start("execute", till, writes="ask").decide("approve:1/paid", "approve").go().go()
    assert (run.pending.kind, till.count("charge")) == ("doubt", 1)

    till = Till(while_charging=fails_once(ToolError("Declined.")))
    run = start("execute", till, writes="ask").decide("approve:1/paid", "approve").go()
    assert (run.status, run.go().pending.key) == ("failed", "approve:1/sent")


@pytest.mark.parametrize(("answer", "posted"), [("R-7", ["post Receipt R-7"]), ("reject", [])])
def test_a_doubt_settled_with_no_result_asks_for_one_when_a_step_needs_it(path, answer, posted):
    till = Till(while_charging=lost)
    plan = parse_plan('paid = charge("A-1", 40)\nsent = post(f"Receipt {paid}")')
    run = till.run(path).go(execute, plan).decide("doubt:1/paid:1", "done").go()
    assert run.pending.question == 'What did charge("A-1", 40) return? A later line needs it.'
    with pytest.raises(UsageError, match="cannot be stored as str"):
        run.decide(run.pending.key, ["R-7"])
    run.decide(run.pending.key, answer)
    run = Run.open(path, till.tools, writes="allow").go()
    assert (till.log[1:], run.context["paid"]) == (posted, answer if posted else None)


def payer(default, paid):
    @tool(writes=True)
    def pay(order: str, amount: int = default) -> None:
        paid.append(amount)

    return [pay]


@pytest.mark.parametrize("approved", [True, False])
def test_a_default_is_shown_and_is_part_of_the_approval(path, approved):
    paid = []
    run = Run("g", payer(40, paid), path=path).go(execute, parse_plan('pay("A-1")'))
    assert run.pending.question == 'Run pay(order="A-1", amount=40)?'
    if approved:
        run.decide(run.pending.key, "approve")
    run = Run.open(path, payer(4000, paid)).go()
    assert ([q.question for q in run.pending], paid) == (['Run pay(order="A-1", amount=4000)?'], [])
    assert (run.decide(run.pending.key, "approve").go().status, paid) == ("done", [4000])


@pytest.mark.parametrize("planned", [False, True])
def test_a_run_resumes_once_a_tools_annotation_is_mended(path, till, planned):
    def tools(kind):
        @tool
        def weight():
            return 2.5

        @tool
        def label(kilos: kind) -> str:
            return f"{kilos} kg"

        return [*till.tools, weight, label]

    plan = 'paid = charge("A-1", 40)\nkilos = weight()\ntext = label(kilos)'
    call = (plan_and_execute, "never") if planned else (execute, parse_plan(plan))
    options = {"writes": "allow", "roles": roles(plan)}
    assert outcomes(Run("g", tools(int), path=path, **options).go(*call))["1/text"] == "invalid"
    run = Run.open(path, tools(float), **options).go()
    assert (run.status, run.context["text"], till.count("charge")) == ("done", "2.5 kg", 1)


@pytest.mark.parametrize("annotation", [Any, dict[str, SecretStr]])
def test_a_secret_in_a_result_fails_the_step(annotation):
    @tool
    def log_in() -> annotation:
        return {"token": SecretStr("hunter2")}

    run = Run("g", [log_in]).go(execute, parse_plan("session = log_in()"))
    assert (run.status, "SecretStr" in run.reason, "hunter2" in str(run.events)) == (
        "failed",
        True,
        False,
    )


def test_a_key_may_have_any_number_of_slashes(till):
    run = till.run().go(lambda run: run.call("a/b/n", Step("n", "stock", ["A-1"]), {}))
    assert run.context == {"n": 7}


def test_a_key_that_is_taken_stops_the_run():
    run = Run("g", Till().tools).go(one_key_twice)
    assert (run.status, "different record" in run.reason) == ("stopped", True)


def test_an_iterable_inside_another_type_can_be_read_twice():
    @tool
    def groups() -> dict[str, Iterable[int]]:
        return {"a": iter([1, 2])}

    plan = parse_plan("g = groups()\nreport(sum(g.a), sum(g.a))")
    assert Run("g", [groups]).go(execute, plan).answer == [3, 3]


@pytest.mark.parametrize("acts", [True, False])
def test_a_write_that_timed_out_is_not_started_while_it_still_runs(acts):
    started, paid, may_end = [], [], threading.Event()

    @tool(writes=True, timeout=0.05)
    def pay(amount: int) -> str:
        started.append(threading.current_thread())
        if len(started) == 1 and may_end.wait(30) and not acts:
            raise ToolError("The bank said no.")
        paid.append(amount)
        return f"slip {len(started)}"

    run = Run("g", [pay], writes="allow").go(execute, parse_plan("pay(5)"))
    run.decide(run.pending.key, "approve").go()  # the person saw nothing paid
    assert (run.status, "still running" in run.reason, len(started)) == ("paused", True, 1)
    may_end.set()
    started[0].join()
    pay.timeout = None
    assert (run.go().answer, paid) == ("slip 1" if acts else "slip 2", [5])


def test_no_key_reaches_a_prompt_a_journal_or_a_page(path, monkeypatch):
    monkeypatch.setenv("PLANEXEC_API_KEY", "sk-made-up-kit-key")
    told = []

    @tool
    def settings() -> dict:
        return {"key": "sk-made-up-kit-key"}

    @tool(writes=True)
    def upload(text: str, token: str = "sk-made-up-default") -> str:
        return "ok" if token == "sk-made-up-default" else "wrong"

    def model(messages):
        told.append(messages)
        return "s = settings()\nsent = upload(s.key)"

    run = Run("g", [settings, upload], model, path).go(plan_and_execute)
    assert run.decide(run.pending.key, "approve").go().context["sent"] == "ok"
    assert "sk-made-up" not in f"{told} {path.read_text('utf-8')} {run_page(run)}"


def test_a_person_may_skip_a_write_and_the_plan_goes_on():
    till = Till()
    run = start("execute", till, writes="ask")
    run.decide("approve:1/paid", "skip").go().decide("approve:1/sent", "approve").go()
    assert (run.status, till.log, "paid" in run.context) == (
        "done",
        ["find A-1", "post A-1"],
        False,
    )


def test_a_write_of_another_agent_in_the_same_journal_makes_the_next_a_question():
    till = Till()
    run = till.run(roles=roles(moves=[CHARGE, ANSWER])).go(execute, parse_plan(PLAN)).go(react)
    assert ("may have been made already" in run.pending.question, till.count("charge")) == (True, 1)


def test_an_own_agent_gets_none_for_a_skipped_write_and_no_tool_is_given_that():
    notes, seen = [], []

    @tool(writes=True)
    def note(text: str | None) -> str:
        notes.append(text)
        return "noted"

    def agent(run, goes_on):
        seen.append(first := run.call("1/first", Step("first", "note", ["a"]), {}))
        if goes_on:
            run.call("1/second", Step("second", "note", [Ref("first")]), {"first": first})
        return first

    for goes_on, status in [(False, "done"), (True, "failed")]:
        run = Run("Note", [note]).go(agent, goes_on)
        run.decide(run.pending.key, "skip").go()
        assert (run.status, run.answer, seen[-1], notes) == (status, None, None, [])
    assert "A person skipped this call to note" in run.reason


def test_an_own_agent_may_be_given_a_table():
    table = pytest.importorskip("pandas").DataFrame({"price": [3, 4]})
    assert Run("Count", []).go(lambda run, rows: len(rows), rows=table).answer == 2


def test_read_only_around_go_is_refused_since_it_would_stop_no_write():
    till = Till()
    run = till.run(writes="ask").go(execute, parse_plan('charge("A-1", 40)'))
    run.decide(run.pending.key, "approve")
    with pytest.raises(UsageError, match='writes="deny"'), run.read_only():
        run.go()
    assert till.lines == []
