"""A replan never repeats or skips a write on a guess. Every model here is scripted."""

import random
from collections import Counter
from copy import deepcopy

import pytest

from planexec_kit import (
    Run,
    ToolError,
    execute,
    hybrid,
    model_tool,
    parse_plan,
    plan_and_execute,
    tool,
)


class Bank:
    """Each entry of `fails` is a call that fails once. `fails_at` counts calls instead."""

    def __init__(self, *fails, fails_at=()):
        self.balances = dict.fromkeys(["ann", "bo", "cy"], 100)
        self.writes, self.reads, self.calls = [], [], 0
        self.fails, self.fails_at = list(fails), fails_at

        @tool
        def accounts() -> list[dict]:
            self.note("accounts", self.reads)
            return [{"holder": w, "left": n, "paid": n < 100} for w, n in self.balances.items()]

        @tool
        def balance(who: str = "ann") -> int:
            self.note(f"balance {who}", self.reads)
            return self.balances[who]

        @tool
        def price(amount: int) -> int:
            self.note(f"price {amount}", self.reads)
            return amount

        @tool(writes=True)
        def pay(amount: int) -> str:
            self.note(f"pay {amount}")
            self.balances["ann"] -= amount
            return f"P-{len(self.writes)}"

        @tool(writes=True)
        def charge(who: str, amount: int) -> None:
            self.note(f"charge {who} {amount}")
            self.balances[who] -= amount

        @tool(writes=True)
        def add_interest() -> None:
            self.note("interest")
            self.balances = {who: left + 10 for who, left in self.balances.items()}

        @tool(writes=True)
        def mail(who: str, text: str) -> None:
            self.note(f"mail {who} {text}")

        @tool(writes=True)
        def sms(who: str, text: str) -> None:
            self.note(f"sms {who} {text}")

        self.tools = [accounts, balance, price, pay, charge, add_interest, mail, sms]

    def note(self, what, log=None):
        self.calls += 1
        if what in self.fails or self.calls in self.fails_at:
            self.fails = [*self.fails]
            if what in self.fails:
                self.fails.remove(what)
            raise ToolError("Busy.")
        (self.writes if log is None else log).append(what)

    def go(self, *plans, writes="allow", path=None, **options):
        replies, self.told = iter(plans), []

        def planner(messages):
            self.told.append(messages[-1]["content"])
            return next(replies, "DONE")

        roles = {"planner": planner, "writer": lambda messages: "Reported."}
        run = Run("g", self.tools, path=path, roles=roles, writes=writes)
        return run.go(plan_and_execute, **options)


def asks(run):
    return run.status == "paused" and "may have been made already" in run.pending.question


def inside(head, plan):
    return f"{head}\n    " + plan.replace("\n", "\n    ")


HALF = 'b = balance()\npay(b // 2)\nb = balance()\nif b > 0:\n    mail("ann", str(b))'
TWO_LISTS = 'for m in ["ann", "bo"]:\n    charge(m, 5)\nfor v in ["cy", "ann"]:\n    charge(v, 5)'
BILLS = """\
left = balance()
for bill in [40, 30, 25]:
    if bill <= left:
        pay(bill)
        left -= bill"""
SUM = 'for n in [40, 30, 25]:\n    total += price(n)\nmail("ann", str(total))'
FEES = "for a in accounts():\n    if not a.paid:\n        charge(a.holder, a.left // 10)"
GUARDED = """\
if balance() >= 100:
    charge("ann", 50)
    mail("ann", "paid")
else:
    mail("ann", "short")"""
FALLBACK = """\
for who in ["ann", "bo"]:
    try:
        mail(who, "hi")
    except Exception:
        sms(who, "hi")"""
REMIND = 'for who in ["ann", "bo", "cy"]:\n    mail(who, "late")'


@pytest.mark.parametrize("changed", ["", "\nprice(1)"], ids=["the same", "with a new line"])
@pytest.mark.parametrize(
    ("plan", "fails"),
    [
        (HALF, "mail ann 50"),
        (BILLS, "pay 30"),
        (f"total = 0\n{SUM}", "price 30"),
        (FEES, "charge cy 10"),
        (GUARDED, "mail ann paid"),
        (inside("for n in [1]:", GUARDED), "mail ann paid"),
        ("prices = [price(n) for n in [1, 2, 3]]\npay(sum(prices))", "price 2"),
        ("pay(5)", "pay 5"),
    ],
)
def test_the_whole_plan_again_ends_as_if_nothing_had_failed(plan, fails, changed, tmp_path):
    calm, troubled, path = Bank(), Bank(fails), tmp_path / "run.jsonl"
    assert calm.go(plan).status == "done"
    run = troubled.go(plan, plan + changed, path=path)
    assert (run.status, troubled.fails, troubled.writes) == ("done", [], calm.writes)
    stored = path.read_bytes()
    assert Run.open(path, troubled.tools).go().status == "done"
    assert (path.read_bytes(), troubled.writes) == (stored, calm.writes)


@pytest.mark.parametrize("again", [TWO_LISTS, TWO_LISTS.split("\n", 2)[2]])
@pytest.mark.parametrize(("fails", "replan"), [(["charge cy 5"], "on_block"), ([], "every_step")])
def test_one_person_on_two_lists_is_charged_for_each(again, fails, replan):
    bank = Bank(*fails)
    assert bank.go(TWO_LISTS, again, replan=replan).status == "done"
    assert bank.writes == [f"charge {who} 5" for who in ("ann", "bo", "cy", "ann")]


def test_a_loop_that_is_listed_alone_goes_on_with_its_total():
    bank = Bank("price 30")
    assert bank.go(f"total = 0\n{SUM}", SUM).status == "done"
    assert bank.writes == ["mail ann 95"]


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (f"total = 0\n{SUM}", SUM.replace("30, ", ""), "total"),
        (f"total = 0\n{SUM}", 'mail("ann", str(total))', "total"),
        ("prices = [price(n) for n in [1, 30]]\npay(sum(prices))", "pay(len(prices))", "prices"),
        ("b = price(1)\npay(b)\nb = price(2)\nprice(30)", "pay(b)", "b"),
        ("xs = [1]\nys = xs\nys.append(2)\nprice(30)", "pay(len(xs))", "xs"),
    ],
)
def test_a_name_that_could_mean_two_values_is_sent_back(first, second, name):
    bank = Bank("price 30")
    bank.go(first, second)
    assert "That cannot run" in bank.told[2]
    assert f'"{name}"' in bank.told[2]
    assert bank.writes in ([], ["pay 1"])


def test_a_finished_total_may_be_used_but_not_added_to():
    first = f"total = 0\n{SUM}"
    bank = Bank("mail ann 95")
    assert bank.go(first, 'sms("ann", str(total))').status == "done"
    assert bank.writes == ["sms ann 95"]
    bank = Bank("mail ann 95")
    bank.go(first, SUM.replace("mail", "sms"))
    assert (bank.writes, "That cannot run" in bank.told[2]) == ([], True)


def test_reads_after_the_last_write_are_fresh():
    bank = Bank("price 1")
    first = 'for who in ["ann", "bo"]:\n    balance(who)\nadd_interest()\nprice(1)'
    bank.go(first, 'for who in ["ann", "bo"]:\n    mail(who, str(balance(who)))')
    assert bank.writes == ["interest", "mail ann 110", "mail bo 110"]


def test_a_status_that_is_set_back_is_asked_about():
    round_ = 'mail("bo", "offline")\ncharge(who, 1)\nmail("bo", "online")'
    bank = Bank("charge cy 1")
    run = bank.go(
        inside('for who in ["ann", "cy"]:', round_), 'charge("cy", 1)\nmail("bo", "online")'
    )
    assert asks(run)
    while run.pending:
        run.decide(run.pending.key, "approve").go()
    assert bank.writes[-2:] == ["charge cy 1", "mail bo online"]


@pytest.mark.parametrize(("answer", "paid"), [("approve", 2), ("skip", 1), ("reject", 1)])
def test_the_same_write_for_a_new_goal_is_asked_about(answer, paid):
    bank = Bank()
    run = bank.go("pay(50)", 'slip = pay(50)\nmail("ann", slip)')
    assert asks(run.change_goal("Now pay February's rent too").go())
    run.decide(run.pending.key, answer).go()
    assert bank.writes.count("pay 50") == paid
    assert (f"mail ann P-{paid}" in bank.writes) == (answer != "reject")


def test_a_skipped_write_has_no_result_to_use():
    bank = Bank()
    run = bank.go('slip = pay(50)\nmail("ann", "hi")\nmail("bo", f"{slip}")', writes="ask")
    run.decide(run.pending.key, "skip").go().decide(run.pending.key, "approve").go()
    assert (run.status, bank.writes) == ("stopped", ["mail ann hi"])
    assert "no result to use" in run.reason


def test_a_reworded_write_is_asked_about_and_the_rest_are_not():
    plan = 'for a in accounts():\n    charge(a.holder, 1)\n    mail(a.holder, "late")'
    again = 'for who in ["ann", "bo", "cy"]:\n    charge(who, 1)\n    mail(who, "overdue")'
    bank = Bank("mail bo late")
    run = bank.go(plan, again)
    assert asks(run)
    assert 'ran mail(who="ann", text="late")' in run.pending.question
    assert run.decide(run.pending.key, "skip").go().status == "done"
    assert bank.writes[2:] == ["charge bo 1", "mail bo overdue", "charge cy 1", "mail cy overdue"]


def test_approving_the_rest_does_not_cover_a_write_that_was_rejected():
    bank, again = Bank(), 'for who in ["bo", "ann"]:\n    mail(who, "overdue")'
    run = bank.go(REMIND, again, writes="ask")
    run.decide(run.pending.key, "reject").go().decide(run.pending.key, "approve_rest").go()
    assert (bank.writes, asks(run)) == (["mail bo overdue"], True)


@pytest.mark.parametrize(
    "fix",
    [
        REMIND.replace('"bo", ', ""),
        REMIND.replace("    mail", '    if who == "bo":\n        continue\n    mail'),
        'for who in ["cy"]:\n    mail(who, "late")',
        f"price(1)\n{REMIND}".replace('"bo", ', ""),
    ],
)
def test_a_loop_with_a_fix_for_the_failed_item_needs_no_question(fix):
    bank = Bank("mail bo late")
    assert bank.go(REMIND, fix).status == "done"
    assert bank.writes == ["mail ann late", "mail cy late"]


@pytest.mark.parametrize("changed", ["", "\nprice(1)"])
def test_a_failure_that_the_old_plan_caught_is_not_tried_again(changed):
    bank, plan = Bank("mail ann hi", "pay 1"), f"{FALLBACK}\npay(1)"
    assert bank.go(plan, plan + changed).status == "done"
    assert bank.writes == ["sms ann hi", "mail bo hi", "pay 1"]


def test_one_of_several_instalments_is_asked_about():
    bank = Bank(fails_at=[3])
    assert asks(bank.go("for n in [20, 20, 20]:\n    pay(n)", "pay(20)"))
    bank = Bank("price 1")
    assert asks(bank.go("pay(20)\nif price(1):\n    pay(20)", "pay(20)\nprice(2)"))


def test_a_line_that_would_pay_another_amount_is_asked_about():
    bank = Bank("mail ann 50")
    assert asks(bank.go(HALF, inside("if price(1):", HALF)))
    assert bank.writes == ["pay 50"]


def test_the_work_of_a_replan_grows_with_its_rounds(monkeypatch):
    def steps_walked(rounds):
        from planexec_kit.runtime.interpreter import Interpreter

        calls, take = Counter(), Interpreter.take_step
        monkeypatch.setattr(Interpreter, "take_step", lambda *a: calls.update("n") or take(*a))
        plan = f'for n in range({rounds}):\n    pay(n)\n    mail("ann", str(n))'
        Bank(f"mail ann {rounds - 1}").go(plan, plan.replace("mail", "sms"))
        monkeypatch.undo()
        return calls["n"]

    assert steps_walked(500) < 11 * steps_walked(50)


def test_each_round_of_a_hybrid_step_is_asked_about_its_own_write():
    def model(messages):  # it makes each charge twice
        tries = sum(message["content"] == "Action: charge(who, 5)" for message in messages)
        is_over = tries == 2 or "Write the report" in messages[-1]["content"]
        return "Answer: Done." if is_over else "Action: charge(who, 5)"

    bank, plan = Bank(), parse_plan('for who in ["ann", "bo", "ann"]:\n    x = ...  # Charge them')
    run = Run("g", bank.tools, model, writes="allow").go(hybrid, plan)
    assert asks(run)
    assert run.decide(run.pending.key, "approve").go().status == "done"
    assert bank.writes == ["charge ann 5", "charge bo 5", "charge ann 5"]


# For any plan, failure and replan: the world ends as Python would leave it, or the run asks, or
# the plan is sent back.

PEOPLE = ['"ann"', '"bo"', '"cy"']


def block(pick, number):
    """Unindented lines that set what they use. Only `a` and `total` are shared between blocks."""
    who, n = pick(PEOPLE), pick([1, 5, 5, 20])
    people = "[" + ", ".join(pick(PEOPLE) for _ in range(3)) + "]"
    return pick(
        [
            [f"pay({n})"],
            [f"charge({who}, {n})"],
            [f'mail({who}, "WORD")'],
            [f"a = balance({who})"],
            [f"a = balance({who})", "pay(a // 10)"],
            [f"charge({who}, a // 10)"],
            [f"total += price({n})"],
            [f'mail({who}, f"WORD {{total}}")'],
            [f"for w in {people}:\n    charge(w, {n})"],
            [f'for w in {people}:\n    charge(w, balance(w) // 10)\n    mail(w, "WORD")'],
            [f"for w in {people}:\n    total += balance(w)"],
            [f"for n in [{n}, 5, 5]:\n    total += n\n    pay(n)"],
            [f'if balance({who}) > 90:\n    charge({who}, 20)\n    mail({who}, "WORD")'],
            [f"rows{number} = accounts()", f'for r in rows{number}:\n    charge(r["holder"], 1)'],
            [f"xs = [price(n) for n in [1, 2, {n}]]", "pay(sum(xs))"],
            [f"while balance({who}) > 70:\n    charge({who}, 20)"],
            ["add_interest()"],
        ]
    )


def as_python(lines):
    bank = Bank()
    exec("\n".join(lines), {each.name: each.function for each in bank.tools})
    return bank


def line_that_fails(lines, call):
    return next(n for n in range(len(lines)) if as_python(lines[: n + 1]).calls >= call)


def replan_of(lines, failed, rng):
    """The plan again from any line up to the failed one, in one of the ways that models vary it."""
    again = lines[rng.choice([0, failed, rng.randint(0, failed)]) :]
    match rng.choice(["as it was", "a new line", "a new first line", "reworded", "reordered"]):
        case "a new line":
            return [*again, "price(0)"]
        case "a new first line":
            return ["z = price(0)", *again]
        case "reworded":
            return [
                line.replace("WORD", "OTHER")
                .replace(" w in", " w, _ in zip(")
                .replace("]:", "], range(9)):" if " w in" in line else "]:")
                for line in again
            ]
        case "reordered":  # two neighbours whose order makes no difference
            free = [n for n in range(1, len(again)) if is_free(again[n]) and is_free(again[n - 1])]
            for n in rng.sample(free, min(1, len(free))):
                again[n - 1], again[n] = again[n], again[n - 1]
            return [*again, "price(0)"]
    return again


def is_free(line):
    return not any(word in line for word in ("balance", "total", "accounts", "a //", "xs", "rows"))


def trial(seed):
    rng = random.Random(seed)
    blocks = [block(rng.choice, number) for number in range(rng.randint(1, 5))]
    lines = ["total = 0", "a = price(50)", *(line for each in blocks for line in each)]
    expected = as_python(lines)
    call = rng.randint(1, expected.calls)
    again = replan_of(deepcopy(lines), line_that_fails(lines, call), rng)
    bank = Bank(fails_at=[call])
    run = bank.go("\n".join(lines), "\n".join(again))
    made = Counter(write.replace("OTHER", "WORD") for write in bank.writes)
    story = "\n".join([f"Call {call} fails in:", *lines, "Then:", *again, str(bank.writes)])
    assert not made - Counter(expected.writes), story
    if run.status == "done":
        assert (made, bank.balances) == (Counter(expected.writes), expected.balances), story
        return "done"
    assert asks(run) or "That cannot run" in bank.told[-1], f"{story}\n{run.reason}"
    return "asked" if asks(run) else "sent back"


def test_no_replan_repeats_or_skips_a_write():
    endings = Counter(map(trial, range(150)))
    assert endings["done"] > endings["asked"] + endings["sent back"] > 0


def test_approve_rest_covers_no_write_that_was_made_or_rejected():
    loop = "for who in {}:\n    charge(who, 5)".format
    bank = Bank()
    bank.balances["di"] = 100
    run = bank.go(loop(["ann", "bo", "cy"]), loop(["di", "ann", "cy"]), writes="ask")
    for answer in ("approve", "approve", "reject", "approve_rest"):
        run.decide(run.pending.key, answer).go()
    assert asks(run)
    assert "rejected" in run.decide(run.pending.key, "skip").go().pending.question
    assert bank.writes == ["charge ann 5", "charge bo 5", "charge di 5"]


@pytest.mark.parametrize("more", ["", "\nbalance()"])
def test_after_a_finally_has_written_no_write_is_taken_as_done(more):
    plan = 'mail("ann", "lock")\ntry:\n    pay(5)\nfinally:\n    sms("ann", "unlock")'
    bank = Bank("pay 5")
    run = bank.go(plan, plan + more)
    while asks(run):
        run.decide(run.pending.key, "approve").go()
    assert bank.writes[2:] == ["mail ann lock", "pay 5", "sms ann unlock"]


def test_a_write_that_is_tried_again_has_fresh_reads_to_go_on():
    plan = 'price(1)\nmail("bo", "hi")\nleft = balance()\npay(left)'
    bank = Bank("pay 100")
    assert bank.go(plan, plan).status == "done"
    assert bank.reads == ["price 1", "balance ann", "balance ann"]


def test_the_writer_is_not_told_of_a_failure_that_was_mended():
    plan, bank, told = "for n in [1, 2]:\n    pay(n)", Bank("pay 2"), []
    roles = {"planner": lambda messages: plan, "writer": lambda m: told.append(m[-1]) or "Paid."}
    Run("g", bank.tools, roles=roles, writes="allow").go(plan_and_execute)
    assert bank.writes == ["pay 1", "pay 2"]
    assert "FAILED" not in told[0]["content"]


def test_a_model_is_told_the_rounds_as_they_went():
    bank = Bank("price 4")
    nested = inside("for a in [0, 2]:", inside("for b in [1, 2]:", "price(a + b)"))
    bank.go(f"for a in [7, 8, 9]:\n    break\n{nested}")
    assert "for a in [7, 8, 9]: 1 of 3 rounds done" in bank.told[1]
    assert "in round 2 of 2, for a = 2 in round 2 of 2, for b = 2" in bank.told[1]


def test_a_payment_that_is_still_owed_is_known_through_a_read():
    bank = Bank("mail ann hi")
    first = 'for who in ["ann", "bo"]:\n    pay(price(9))\n    mail(who, "hi")'
    assert asks(bank.go(first, 'sms("ann", "hi")\npay(price(9))\nmail("bo", "hi")'))


def test_a_new_goals_guard_reads_afresh():
    bank, plan = Bank(), "if balance() >= 80:\n    pay(80)"
    run = bank.go(plan, plan).change_goal("Next month too").go()
    assert (run.status, bank.writes) == ("done", ["pay 80"])


def test_a_total_is_gone_even_if_its_loop_broke_off_in_the_first_round():
    bank = Bank("price 1")
    bank.go("total = 0\nfor n in [1, 2]:\n    total += price(n)\npay(total)", "pay(total)")
    assert bank.writes == []


def test_a_failure_that_an_except_rewords_is_tried_again():
    plan = 'try:\n    pay(5)\nexcept Exception:\n    raise ValueError("No payment")'
    bank = Bank("pay 5")
    assert (bank.go(plan, plan).status, bank.writes) == ("done", ["pay 5"])


def test_a_value_that_is_too_deep_to_keep_does_not_end_the_run():
    assert Bank().go("x = []\nx.append(x)\nbalance()").status == "done"


def test_nothing_is_read_while_a_person_thinks():
    bank = Bank()
    plan = parse_plan('input("Topped up?")\npay(balance())')
    run = Run("g", bank.tools, writes="allow").go(execute, plan)
    bank.balances["ann"] = 700
    run.decide(run.pending.key, "yes").go()
    assert bank.writes == ["pay 700"]


def test_each_input_takes_its_own_answer():
    run = Run("g", []).go(execute, parse_plan('[input("Tip?") for _ in range(3)]'))
    for answer in "abc":
        run.decide(run.pending.key, answer).go()
    assert run.answer == ["a", "b", "c"]


def test_a_model_step_is_not_asked_on_a_guess():
    @model_tool
    def twice(number: int) -> int:
        """Double it."""

    plan = 'rows = [{"n": 0}]\nfor r in rows:\n    r["n"] = price(4)\ntwice(rows[0]["n"])'
    asked, tools = [], [*Bank("price 4").tools, twice]
    run = Run("g", tools, lambda m: asked.append(m[-1]["content"]) or "8")
    assert run.go(execute, parse_plan(plan)).go().answer == 8
    assert [text.rpartition(": ")[2] for text in asked] == ["4}"]


def test_a_list_of_writes_goes_on_past_a_skipped_one():
    bank = Bank()
    run = Run("g", bank.tools).go(execute, parse_plan("sent = [pay(n) for n in [1, 2, 3]]"))
    for answer in ("approve", "skip", "approve"):
        run.decide(run.pending.key, answer).go()
    assert (run.status, bank.writes) == ("done", ["pay 1", "pay 3"])


def test_a_step_with_no_tool_is_done_again_for_other_people():
    bank, done = Bank("price 1"), []
    loop = "for who in {}:\n    s = ...  # Greet this person".format

    def executor(messages):
        done.append(messages[-1]["content"].rpartition("who -> ")[2][:5])
        return "Answer: Greeted."

    roles = {"planner": lambda m: loop(["cyd"]), "executor": executor, "writer": lambda m: "Hi."}
    run = Run("g", bank.tools, roles=roles).go(hybrid, parse_plan(loop(["ann"]) + "\nprice(1)"))
    assert (run.status, done) == ("done", ['"ann"', '"cyd"'])


def test_after_a_new_write_a_finished_one_is_a_question_and_reads_are_fresh():
    bank = Bank("price 1")
    run = bank.go("b = balance()\npay(50)\nprice(1)", "pay(10)\nb = balance()\npay(50)\nprice(b)")
    assert asks(run)
    assert run.decide(run.pending.key, "skip").go().status == "done"
    assert (bank.writes, bank.reads[-1]) == (["pay 50", "pay 10"], "price 40")


@pytest.mark.parametrize(("tail", "between"), [('\n    mail("bo", "x")', []), ("", ["price(1)"])])
def test_a_finallys_write_is_not_forgotten_after_another_failure(tail, between):
    plan = 'mail("ann", "lock")\ntry:\n    pay({})\nfinally:\n    sms("ann", "unlock")' + tail
    bank = Bank("pay 5", "mail bo x", "price 1")
    assert asks(bank.go(plan.format(5), *between, plan.format(6)))
    assert bank.writes == ["mail ann lock", "sms ann unlock"]


@pytest.mark.parametrize(
    "first",
    [
        "total = []\n[total.append(price(n)) for n in [1, 2]]",
        "total = []\nprice(1)\nfor n in [2, 3]:\n    total.append(price(n))",
    ],
)
def test_a_list_that_an_unfinished_loop_was_to_fill_is_gone(first):
    bank = Bank("price 1")
    bank.go(first, "pay(sum(total))")
    assert bank.writes == []


@pytest.mark.parametrize(("replans", "status"), [(3, "done"), (1, "stopped")])
def test_a_faulty_draft_after_the_last_step_is_sent_back(replans, status):
    bank = Bank()
    run = bank.go("b = balance()", "pay(c)", "pay(b)", replan="every_step", max_replans=replans)
    assert (run.status, bank.writes) == (status, ["pay 100"] if status == "done" else [])
