"""Running plans with branches and loops: keys, failures, people and side-by-side rounds."""

import threading

import pytest
from billing import REMIND, Billing, customers

from planexec_kit import KitError, Limits, Run, ToolError, execute, parse_plan, tool


def test_each_round_has_a_key_and_the_answer_is_the_report():
    billing = Billing(3, on_time=[2])
    run = billing.execute()
    assert [event["key"] for event in run.events if event["event"] == "result"] == [
        *("1/invoices", "1/customer#1", "1/sent#1", "1/customer#2", "1/customer#3", "1/sent#3")
    ]
    assert (run.answer, billing.reminded) == (2, ["c1", "c3"])
    before = len(run.events)
    assert (len(run.go().events), billing.reminded) == (before, ["c1", "c3"])


def test_the_same_write_in_two_rounds_is_two_writes():
    billing = Billing()
    billing.execute('for n in [1, 1, 1]:\n    phone("c1")')
    assert len(billing.writes) == 3


def test_a_tool_takes_the_name_from_a_builtin():
    @tool
    def report(text: str) -> str:
        return text.upper()

    plan = parse_plan('for word in ["a", "bc"]:\n    report(f"{word}{len(word)}")')
    assert Run("g", [report]).go(execute, plan).answer == "BC2"


@pytest.mark.parametrize("workers", [1, 8])
def test_a_failed_write_stops_the_later_ones_and_go_tries_only_it_again(workers):
    billing = Billing(bouncing=["c17"])
    run = billing.execute(workers=workers)
    assert (run.status, run.reason) == (
        "failed",
        'Step "sent" failed in round 17: The mail bounced.',
    )
    assert billing.reminded == customers(range(1, 17))
    billing.bouncing.clear()
    assert (run.go().answer, billing.reminded) == (40, customers(range(1, 41)))
    assert billing.reads == list(range(1, 41))


@pytest.mark.parametrize("workers", [1, 8])
def test_a_failed_read_holds_up_only_what_needs_it(workers):
    seen = []

    @tool
    def half(n: int) -> int:
        if n == 2:
            raise ToolError("No.")
        seen.append(n)
        return n * 10

    plan = parse_plan("for n in [1, 2, 3]:\n    half(half(n))")
    assert Run("g", [half]).go(execute, plan, workers=workers).status == "failed"
    assert sorted(seen) == [1, 3, 10, 30]


def test_a_value_that_cannot_be_worked_out_fails_the_run_with_its_round():
    billing = Billing()
    run = billing.execute('for n in [1, 0, 2]:\n    share = 6 / n\n    phone(f"{share}")')
    assert run.reason == "`share = 6 / n` failed in round 2: ZeroDivisionError: division by zero."
    assert billing.writes == [("phone", "6.0")]


def test_the_reads_of_all_rounds_run_side_by_side():
    together = threading.Barrier(20, timeout=20)

    @tool
    def meet(n: int) -> int:
        together.wait()
        return n

    text = f"found = []\nfor n in {list(range(20))}:\n    if meet(n) > 9:\n        found.append(n)"
    run = Run("g", [meet]).go(execute, parse_plan(f"{text}\nreport(found)"), workers=20)
    assert run.answer == list(range(10, 20))


def test_the_limit_on_steps_counts_every_round():
    billing = Billing()
    run = billing.execute(limits=Limits(steps=7))
    assert (run.status, billing.reminded) == ("stopped", ["c1", "c2", "c3"])


def test_a_person_approves_one_round_or_the_rest_of_that_steps(tmp_path):
    billing, path = Billing(5), tmp_path / "run.jsonl"
    text = REMIND.replace("report(", "phone(reminded[0])\nreport(")
    run = billing.execute(text, writes="ask", path=path)
    assert run.pending.question == (
        'Run remind(customer="c1", text="You owe 102.00")? '
        "customer is from customer = get_customer(invoice.id). "
        "text is from invoices = list_invoices()."
    )
    assert run.pending.sources["text"] == ["invoices = list_invoices()"]
    run.decide("approve:1/sent#1", "approve").go()
    assert (run.pending.key, billing.reminded) == ("approve:1/sent#2", ["c1"])
    run.decide(run.pending.key, "approve_rest")
    run = Run.open(path, billing.tools).go()
    assert billing.reminded == customers(range(1, 6))
    assert run.pending.question.startswith('Run phone(customer="c1")?')
    with pytest.raises(KitError, match="approve, reject"):
        run.decide(run.pending.key, "approve_rest")


def test_approving_the_rest_does_not_cover_the_other_arm():
    billing = Billing()
    text = 'for n in [1, 2, 3]:\n if n < 3:\n  s = phone("a")\n else:\n  s = phone("b")'
    run = billing.execute(text, writes="ask")
    run.decide(run.pending.key, "approve_rest").go()
    assert (run.pending.key, len(billing.writes)) == ("approve:1/s~2#3", 2)


def test_a_rejected_round_stops_the_loop():
    billing = Billing(3)
    run = billing.execute(writes="ask")
    assert run.decide(run.pending.key, "reject").go().status == "failed"
    assert (billing.writes, run.pending) == ([], [])
