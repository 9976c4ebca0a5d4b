"""Replans in a world that the interrupted loop or branch has already changed. All are scripted."""

import pytest

from planexec_kit import Run, ToolError, hybrid, parse_plan, plan_and_execute, tool
from planexec_kit.views import evidence_card


class Bank:
    """Three accounts of 100. Each write in `fails` fails once."""

    def __init__(self, *fails):
        self.balances, self.writes = dict.fromkeys(["ann", "bo", "cy"], 100), []
        self.fails = list(fails)

        @tool
        def accounts() -> list[dict]:
            return [{"holder": who, "balance": left} for who, left in self.balances.items()]

        @tool
        def balance(who: str) -> int:
            return self.balances[who]

        @tool(writes=True)
        def charge(who: str, amount: int) -> None:
            self.write(f"charge {who} {amount}")
            self.balances[who] -= amount

        @tool(writes=True)
        def mail(who: str, text: str) -> None:
            self.write(f"mail {who} {text}")

        self.tools = [accounts, balance, charge, mail]

    def write(self, what):
        if what in self.fails:
            self.fails.remove(what)
            raise ToolError("Busy.")
        self.writes.append(what)

    def go(self, *plans, writes="allow"):
        replies = iter(plans)

        def model(messages):
            self.told.append(messages[-1]["content"])
            return next(replies, "DONE")

        self.told = []
        return Run("g", self.tools, model, writes=writes).go(plan_and_execute)


FEES = "found = accounts()\nfor a in found:\n    charge(a.holder, a.balance // 10)"
GUARDED = """\
left = balance("ann")
if left >= 100:
    charge("ann", 50)
    mail("ann", "paid")
else:
    mail("ann", "short")"""
TWICE = 'for who in ["ann", "bo"]:\n    charge(who, 1)\n'
TOTAL = 'found = accounts()\nt = 0\nfor a in found:\n    t += a.balance\n    mail(a.holder, "x")'


def inside(head, plan):
    return f"{head}\n    " + plan.replace("\n", "\n    ")


@pytest.mark.parametrize(
    ("plan", "fails"),
    [
        (FEES, "charge cy 10"),
        (FEES.replace("found = accounts()\n", "").replace("found", "accounts()"), "charge cy 10"),
        (GUARDED, "mail ann paid"),
        (inside('if balance("bo"):', GUARDED), "mail ann paid"),
        (inside("for n in [1]:", GUARDED), "mail ann paid"),
        (f'{TWICE}mail("bo", "half")\n{TWICE}', "mail bo half"),
        (f'{TOTAL}\nmail("bo", f"{{t}}")', "mail cy x"),
    ],
)
def test_the_same_plan_again_ends_as_if_nothing_had_failed(plan, fails):
    calm, troubled = Bank(), Bank(fails)
    assert calm.go(plan).status == "done"
    run = troubled.go(plan, plan)
    assert (run.status, troubled.fails, troubled.writes) == ("done", [], calm.writes)
    assert "Busy." in evidence_card(run).text


def test_a_record_with_no_id_is_known_again_in_a_fresh_list():
    bank = Bank("charge cy 10")
    run = bank.go(FEES, FEES.replace("found", "fresh"))
    assert "An earlier plan has already run charge(" in run.pending.question
    assert bank.writes == ["charge ann 10", "charge bo 10"]


def test_a_guard_is_read_again_for_another_write():
    bank = Bank("mail ann paid")
    assert bank.go(GUARDED, GUARDED.replace("50", "60")).status == "done"
    assert bank.writes == ["charge ann 50", "mail ann short"]


@pytest.mark.parametrize("block", [TWICE, 'if 2 > 1:\n    charge("ann", 1)\n'])
def test_the_second_of_two_blocks_alike_is_no_repeat(block):
    plan, calm, troubled = f'{block}mail("bo", "half")\n{block}', Bank(), Bank("mail bo half")
    calm.go(plan)
    assert troubled.go(plan, plan.removeprefix(block)).status == "done"
    assert troubled.writes == calm.writes


@pytest.mark.parametrize(("last", "status"), [("ann", "paused"), ("cy", "done")])
def test_a_plain_call_that_may_be_a_later_rounds_is_asked_about(last, status):
    bank = Bank("charge bo 1")
    plan = f'for who in ["ann", "bo", "{last}"]:\n    charge(who, 1)'
    assert bank.go(plan, 'charge("bo", 1)\ncharge("ann", 1)').status == status
    assert bank.writes == ["charge ann 1", "charge bo 1"]


def test_a_total_does_not_count_a_failed_round_twice():
    bank = Bank("mail cy x")
    rest = TOTAL.partition("t = 0\n")[2].replace("in found", "in found[2:]")
    run = bank.go(TOTAL, rest, f'{TOTAL}\nmail("bo", f"{{t}}")')
    assert '"t" holds part of a round that failed' in bank.told[2]
    assert (run.status, bank.writes[2:]) == ("done", ["mail cy x", "mail bo 300"])


def test_approving_the_rest_does_not_cover_a_write_that_was_rejected():
    bank, plan = Bank(), 'for who in ["bo", "cy"]:\n    mail(who, "late")'
    run = bank.go(plan, plan.replace('"bo", "cy"', '"cy", "bo"'), writes="ask")
    run.decide(run.pending.key, "reject").go()
    run.decide(run.pending.key, "approve_rest").go()
    assert (bank.writes, run.pending.key) == (["mail cy late"], "approve:2/step1#2")


def test_each_round_of_a_hybrid_step_makes_its_own_write_once():
    def model(messages):  # it makes each charge twice
        tries = sum(message["content"] == "Action: charge(who, 5)" for message in messages)
        is_over = tries == 2 or "Write the report" in messages[-1]["content"]
        return "Answer: Done." if is_over else "Action: charge(who, 5)"

    bank, plan = Bank(), parse_plan('for who in ["ann", "bo", "ann"]:\n    x = ...  # Charge them')
    assert Run("g", bank.tools, model, writes="allow").go(hybrid, plan).status == "done"
    assert bank.writes == ["charge ann 5", "charge bo 5", "charge ann 5"]
