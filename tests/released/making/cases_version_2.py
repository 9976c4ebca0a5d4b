"""The runs that commit 4105030 left. Every model here is scripted."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property

from returns_desk import STARTS, Desk

from planexec_kit import (
    Limits,
    Plan,
    Ref,
    Reply,
    Run,
    Step,
    execute,
    hybrid,
    parse_plan,
    plan_and_execute,
    plan_mode,
    react,
    rewoo,
    todo_agent,
    with_review,
)

GOAL = "Refund what is due, and tell the customer."
NEW_GOAL = "Refund what is due, and tell the manager instead."
REPORT = "Order A-1 is dealt with."
USUAL_ANSWERS = {"fact": "ann@example.com", "doubt": "done"}
TOOLS = ["get_order", "list_orders", "get_balance", "get_terms", "get_invoice", "get_notes"]
TOOLS += ["ask_contact", "refund", "send_voucher", "notify", "post_label", "book_credit"]
TOOLS += ["charge", "mood"]


@dataclass
class Case:
    """A run that is left at the first question that matches `at`, or else where it ends."""

    agent: object
    at: str | None
    args: tuple = ()
    options: dict = field(default_factory=dict)
    planner: list = field(default_factory=list)  # replies in order. None is a server that is down.
    executor: list = field(default_factory=list)
    verdict: str = "PASS"
    answers: dict = field(default_factory=dict)  # by key. "stop" and NEW_GOAL are no decisions.
    faults: dict = field(default_factory=dict)
    writes: str = "ask"
    limits: Limits | None = None
    settled: bool = False  # the question at `at` was answered, but `go` never came
    start: str | None = None  # in STARTS, if the file cannot hold the agent or its arguments
    left_as: str = "paused"
    ends_as: str = "done"

    @property
    def tools(self):
        """Only those that it names, to keep the prompts in the journal short."""
        if self.start:
            return ["get_order", "get_balance", "refund", "notify"]
        words = str([*map(str, self.args), self.planner, self.executor, self.answers])
        return [name for name in TOOLS if name in words]

    @cached_property
    def scripts(self):
        """Kept, so that a resumed run goes on from the reply that each role has reached."""
        return {
            "planner": iter(self.planner),
            "executor": iter(self.executor),
            "writer": iter([REPORT]),
            "reviewer": iter([f"Reason: The results show it.\nVerdict: {self.verdict}"]),
        }

    def roles(self):
        return {role: scripted(replies) for role, replies in self.scripts.items()}

    def go(self, run):
        if self.start:
            return STARTS[self.start](run)
        return run.go(self.agent, *self.args, **self.options)

    def settle(self, run):
        """Do as this case's person does with the first open question."""
        key = run.pending.key
        answer = self.answers.get(key, USUAL_ANSWERS.get(run.pending.kind, "approve"))
        if answer == NEW_GOAL:
            run.change_goal(NEW_GOAL)
        elif answer == "stop":
            run.stop()
        elif answer == "done" and key not in self.answers:
            run.decide(key, "done", result="receipt R-77")
        else:
            run.decide(key, answer)

    def freeze(self, path):
        """Write the journal, and return the desk as that leaves it."""
        desk = Desk(faults=self.faults)
        options = {"roles": self.roles(), "limits": self.limits, "writes": self.writes}
        run = Run(GOAL, desk.tools(self.tools), path=path, **options)
        with suppress(KeyboardInterrupt):
            self.go(run)
            while run.pending and not fnmatchcase(run.pending.key, self.at or ""):
                self.settle(run)
                run.go()
        assert bool(run.pending) == bool(self.at), run.reason
        if self.settled:
            self.settle(run)
        assert run.status == self.left_as, run
        return desk

    def check(self, run, desk):
        assert run.status == self.ends_as, run
        assert not [*self.scripts["planner"], *self.scripts["executor"]], "A reply is unused."


def scripted(replies):
    def model(messages, tools=()):
        reply = next(replies)
        if reply is None:
            raise ConnectionError("The scripted server is down.")
        reply = reply if isinstance(reply, Reply) else Reply(reply, 100, 10)
        return replace(reply, model="scripted", source="scripted")

    return model


def lines(*each):
    return "\n".join(each)


def written(at, *plan, **details):
    return Case(execute, at, args=(parse_plan(lines(*plan)),), **details)


def planned(at, *replies, **details):
    return Case(plan_and_execute, at, planner=list(replies), **details)


def actions(*calls):
    return [*(f"Thought: Next.\nAction: {call}" for call in calls), f"Answer: {REPORT}"]


def native(*turns):
    """A reply for each list of (tool, arguments), and then the answer."""

    def call(name, arguments):
        return {"id": f"id_{name}", "function": {"name": name, "arguments": json.dumps(arguments)}}

    return [*(Reply("", tool_calls=[call(*each) for each in turn]) for turn in turns), REPORT]


# The balance and the list of orders change with each refund, so a read made again shows.
GET, TILL, PAY = 'o = get_order("A-1")', "till = get_balance()", "paid = refund(o.id, o.total)"
WHO, TELL = 'who = ask_contact("A-1")', 'told = notify(o.email, "Refunded")'
TELL_WHO = 'told = notify(who, f"The till held {till}")'
TELL_MANAGER = 'told = notify("boss@example.com", "Refunded")'
VOUCHER = "gift = send_voucher(o.id)"
PLAN, SHORT_PLAN = lines(GET, TILL, PAY, WHO, TELL_WHO), lines(GET, PAY, TELL)
PAY_A1, TELL_ANN = 'paid = refund("A-1", 40)', 'told = notify("ann@example.com", "Refunded")'
MOVES = actions(PAY_A1, WHO, TELL_ANN)
TODOS = actions(
    'write_todos(done=[], in_progress=["Pay"], pending=["Tell"])',
    PAY_A1,
    WHO,
    TELL_ANN,
    'write_todos(done=["Pay", "Tell"], in_progress=[], pending=[])',
)
NATIVE_PAY = ("refund", {"order_id": "A-1", "amount": 40})
NATIVE_TELL = ("notify", {"email": "ann@example.com", "text": "Refunded"})
REFUNDED, TOLD = "refund A-1 40 card", "notify ann@example.com Refunded"

AGENTS = {
    "execute": written(None, PLAN),
    "plan_and_execute": planned(None, PLAN),
    "rewoo": Case(rewoo, None, planner=[PLAN]),
    "react": Case(react, None, executor=MOVES),
    "react_native": Case(
        react,
        None,
        options={"native": True},
        executor=native([NATIVE_PAY], [("ask_contact", {"order_id": "A-1"})], [NATIVE_TELL]),
    ),
    "hybrid": Case(
        hybrid,
        None,
        planner=[lines(GET, "settled = ...  # Pay it back, and find whom to tell", TELL)],
        executor=actions(PAY_A1, WHO),
    ),
    "plan_mode": Case(plan_mode, None, planner=[PLAN], executor=actions(GET)),
    "todo_agent": Case(todo_agent, None, executor=TODOS),
    "with_review": Case(
        with_review,
        None,
        args=(plan_and_execute,),
        options={"criteria": ["The order is refunded."]},
        planner=[PLAN],
    ),
    "own_agent": Case(None, None, start="word_and_tell"),
}
QUESTIONS = {
    "approval": {"at": "approve:*/told"},
    "doubt": {"at": "doubt:*", "faults": {REFUNDED: "line dead"}},
    "fact": {"at": "fact:*"},
}
EACH_AGENT = {
    f"{agent}_at_{question}": replace(case, **details)
    for agent, case in AGENTS.items()
    for question, details in QUESTIONS.items()
}
EACH_AGENT["react_native_at_approval"].at = "approve:turn3/*"

LIST, EACH = "orders = list_orders()", "for o in orders:"
LOOP = lines(LIST, EACH, f"    {PAY}", f"    {TELL}")
NESTED = lines(LIST, "for o in orders[:2]:", '    for text in ["Hello", "Bye"]:')
NESTED += "\n        told = notify(o.email, text)"
SECOND_PAID, SECOND_TOLD = "refund B-2 70 card", "notify cy@example.com Refunded"
LONG = "We are sorry. " * 10 + "Refunded"
MOODS = lines(
    LIST,
    EACH,
    '    if mood(o.email) == "angry":',
    f"        {PAY}",
    "    else:",
    '        told = notify(o.email, "Thanks")',
)

PLANS = {
    "loop_at_approval": written("approve:1/told#2", LOOP),
    "loop_at_doubt": written("doubt:*#2:1", LOOP, faults={SECOND_PAID: "bug"}, writes="allow"),
    "loop_at_fact": written(
        "fact:1/who#2", TILL, LIST, EACH, "    who = ask_contact(o.id)", f"    {TELL_WHO}"
    ),
    "loop_planned": planned("approve:1/paid#2", lines("```python", LOOP, "```")),
    "loop_nested": written("approve:1/told#2.2", NESTED),
    "loop_nested_approve_rest_unused": written(
        "approve:1/told#1.2", NESTED, answers={"approve:1/told#1.2": "approve_rest"}, settled=True
    ),
    "loop_approve_rest": written(
        "approve:1/told#2", LOOP, answers={"approve:1/paid#1": "approve_rest"}
    ),
    "loop_same_write_each_round": written(
        "approve:1/told#2", "for n in [1, 2, 3]:", f"    {TELL_ANN}"
    ),
    "loop_total_and_report": written(
        "approve:1/paid#3",
        LIST,
        "total = 0",
        "ids = []",
        EACH,
        f"    {PAY}",
        "    total += o.total",
        "    ids.append(o.id)",
        '    print(f"{o.id}: {total:,.2f}")',
        "report(total, ids)",
    ),
    "loop_same_name_in_both_arms": written(
        "approve:*#3",
        LIST,
        EACH,
        "    if o.total > 50:",
        '        done = notify(o.email, "Too much")',
        "    else:",
        "        done = refund(o.id, o.total)",
        "    report(done)",
    ),
    "loop_two_with_one_name": written(
        "approve:1/told~2#2",
        LIST,
        "for o in orders[:2]:",
        '    told = notify(o.email, "Hello")',
        "for o in orders[:2]:",
        '    told = notify(o.email, "Bye")',
    ),
    "loop_unnamed_calls": written(
        "approve:*#3",
        "for o in list_orders():",
        "    refund(o.id, o.total)",
        '    notify(o.email, "Refunded")',
    ),
    "loop_call_in_test": written(
        "approve:*#2",
        LIST,
        EACH,
        "    if o.total > 0 and get_balance() > 440:",
        f"        {PAY}",
        "    elif get_balance() > 400:",
        '        told = notify(o.email, "Wait")',
    ),
    "loop_call_in_f_string": written(
        "approve:1/told#2",
        LIST,
        "till = 0",
        EACH,
        f"    {PAY}",
        '    told = notify(o.email, f"{get_order(o.id).total} of {get_balance()}")',
    ),
    "loop_call_in_arguments": written(
        "approve:1/told#2",
        LIST,
        EACH,
        "    told = notify(get_order(o.id).email, refund(o.id, get_balance() // 10))",
    ),
    "loop_write_in_comprehension": written(
        "approve:*#3",
        "receipts = [refund(o.id, o.total) for o in list_orders() if o.total < 50]",
        "report(receipts)",
    ),
    "loop_reads_in_comprehension": written(
        "approve:1/told",
        'tills = [get_balance() - get_order(n).total for n in ["B-1", "B-2"] '
        "if get_balance() > 480]",
        PAY_A1,
        'told = notify("ann@example.com", f"{sum(tills)}")',
    ),
    "loop_workers": written(
        "approve:1/paid#2",
        LIST,
        "sums = []",
        EACH,
        "    till = get_balance()",
        "    full = get_order(o.id)",
        "    sums.append(till - full.total)",
        EACH,
        f"    {PAY}",
        "report(sums)",
        options={"workers": 3},
    ),
    "loop_model_tool": written(
        "approve:1/told#2", MOODS, executor=['"angry"', "It is hard to say.", '"calm"', '"angry"']
    ),
    "loop_hybrid_step": Case(
        hybrid,
        "approve:*#2/turn1/*",
        planner=[lines(LIST, "for o in orders[:2]:", "    settled = ...  # Pay it back")],
        executor=[*actions('paid = refund("B-1", 30)'), *actions('paid = refund("B-2", 70)')],
    ),
    "same_name_in_the_second_arm": written(
        "approve:1/done~2",
        GET,
        "if o.total > 50:",
        '    done = notify(o.email, "Too much")',
        "else:",
        "    done = refund(o.id)",
        "told = notify(o.email, done)",
    ),
    "same_name_set_twice": written(
        "approve:1/told",
        GET,
        TILL,
        "first = till",
        PAY,
        "if first > 0:",
        f"    {TILL}",
        '    paid = refund("B-1", 30)',
        'told = notify(o.email, f"{first} then {till}")',
    ),
    "same_call_twice_in_a_line": written(
        "approve:1/told",
        "text = f\"{get_balance()} {refund('A-1')} {get_balance()} {refund('B-1')}\"",
        'told = notify("ann@example.com", text)',
    ),
    "call_in_conditional_value": written(
        "approve:1/told",
        'done = refund("B-2") if get_balance() < 480 else refund("A-1")',
        'told = notify("ann@example.com", done)',
    ),
    "unnamed_calls": written(
        "approve:1/step3",
        'refund("A-1")',
        'refund("B-1", 30)',
        'notify("ann@example.com", "Refunded")',
    ),
    "calls_in_arguments_of_plain_calls": written(
        "approve:1/told", 'told = notify(get_order("A-1").email, refund("A-1", get_balance()))'
    ),
    "call_in_report": written(
        "approve:1/told", "print(get_balance())", 'report(refund("A-1"))', TELL_ANN
    ),
    "same_write_twice": written("approve:1/again", PAY_A1, 'again = refund("A-1", 40)', TELL_ANN),
    "plan_built_from_steps": Case(
        execute,
        "approve:1/told",
        args=(
            Plan(
                [
                    Step("o", "get_order", ["A-1"], description="Read the order"),
                    Step("paid", "refund", [Ref("o", ("id",))], {"method": "cash"}),
                    Step("told", "notify", [Ref("o", ("email",)), Ref("paid")], after=("paid",)),
                ]
            ),
        ),
    ),
    "default_arguments": written(
        "approve:1/again", 'paid = refund("A-1", method="card")', 'again = refund("B-1")'
    ),
    "default_arguments_approved": written("approve:1/paid", 'paid = refund("A-1")', settled=True),
    "long_values": written(
        "approve:1/told",
        'terms = get_terms("A-1")',
        f'first = notify("bo@example.com", "{LONG}")',
        'again = get_terms("A-1")',
        'told = notify("ann@example.com", again[:130])',
    ),
    "dates_decimals_and_dataclasses": written(
        "approve:1/second",
        'bill = get_invoice("B-1")',
        "first = book_credit(bill.order, bill.net, bill.due)",
        'if bill.due < "2026-06-01" and bill.level.value == "gold":',
        '    second = book_credit(bill.order, first * 2, "2026-04-01")',
    ),
    "values_with_no_types": written(
        "approve:1/told",
        'notes = get_notes("A-1")',
        PAY_A1,
        'told = notify("ann@example.com", f"{notes.fee} {notes.seen} {notes.box} {notes[\'7\']}")',
    ),
    "workers_at_two_facts": written(
        "fact:*",
        TILL,
        WHO,
        'other = ask_contact("B-1")',
        PAY_A1,
        TELL_WHO,
        'copy = notify(other, "Copy")',
        options={"workers": 3},
    ),
    "second_fact_of_a_write": written(
        "fact:1/label:2",
        'label = post_label("A-1")',
        answers={"fact:1/label": "Leeds", "fact:1/label:2": "Mill Lane"},
    ),
    "doubt_done_with_no_result": written(
        "result:1/paid",
        PAY_A1,
        'told = notify("ann@example.com", paid)',
        faults={REFUNDED: "line dead"},
        answers={"doubt:1/paid:1": "done", "result:1/paid": "receipt R-78"},
    ),
    "native_two_calls_in_a_reply": Case(
        react,
        "approve:turn1/step1_2",
        options={"native": True},
        executor=native([NATIVE_PAY, NATIVE_TELL]),
    ),
    "react_uses_earlier_results": Case(
        react, "approve:*/told", executor=["Action: o = get_order(", *actions(GET, PAY, TELL)]
    ),
    "review_with_checks": Case(
        None, "approve:*/told", executor=actions(PAY_A1, TELL_ANN), start="react_with_checks"
    ),
}

BLOCKED = lines(GET, PAY, VOUCHER)
EDIT = lines(GET, 'paid = refund(o.id, 25, "cash")', TELL)
REVIEW = {"review": True}
REST_OF_LOOP = lines("for o in orders[1:]:", f"    {PAY}", f"    {TELL}")
FEE = 'fee = charge("A-1", 5)'

REPLANS = {
    "replan_whole_again": planned(
        "approve:2/told", SHORT_PLAN, SHORT_PLAN, faults={TOLD: "declined"}
    ),
    "replan_whole_with_a_fix": planned("approve:2/told", BLOCKED, SHORT_PLAN),
    "replan_rest_only": planned("approve:2/told", BLOCKED, TELL),
    "replan_still_to_come": planned("approve:1/gift", BLOCKED, SHORT_PLAN),
    "replan_at_doubt": planned("doubt:2/*", BLOCKED, TELL, faults={TOLD: "line dead"}),
    "replan_at_fact": planned("fact:2/who", lines(TILL, BLOCKED), lines(WHO, TELL_WHO)),
    "replan_twice": planned(
        "approve:3/told", BLOCKED, lines(GET, PAY, 'gift = send_voucher("B-1")'), SHORT_PLAN
    ),
    "replan_reads_again": planned(
        "approve:2/told",
        lines(TILL, BLOCKED),
        lines(TILL, 'told = notify(o.email, f"The till holds {till}")'),
    ),
    "replan_after_rejection": planned(
        "approve:2/told", BLOCKED, TELL, answers={"approve:1/gift": "reject"}
    ),
    "replan_after_choice": planned(
        "approve:2/told", lines(GET, PAY, "choice = ...  # Tell them if it was paid"), TELL
    ),
    "replan_after_repair": planned("approve:1/told", "paid = repay(1)", SHORT_PLAN),
    "replan_loop_whole_again": planned(
        "approve:2/paid#3", LOOP, LOOP, faults={SECOND_TOLD: "declined"}
    ),
    "replan_loop_with_a_fix": planned(
        "approve:2/told#2",
        LOOP,
        lines(
            LIST,
            EACH,
            f"    {PAY}",
            '    if o.id == "B-2":',
            '        told = notify("cy@example.org", "Refunded")',
            "    else:",
            f"        {TELL}",
        ),
        faults={SECOND_TOLD: "declined"},
    ),
    "replan_loop_rest_only": planned(
        "approve:2/told#1", LOOP, REST_OF_LOOP, faults={SECOND_PAID: "declined"}
    ),
    "replan_loop_reworded": planned(
        "approve:2/told#1",
        LOOP,
        LOOP.replace("Refunded", "Paid back"),
        faults={SECOND_TOLD: "declined"},
    ),
    "replan_changed_goal": planned(
        "approve:2/told", SHORT_PLAN, TELL_MANAGER, answers={"approve:1/told": NEW_GOAL}
    ),
    "replan_changed_goal_not_taken_up": planned(
        "approve:1/told",
        SHORT_PLAN,
        TELL_MANAGER,
        answers={"approve:1/told": NEW_GOAL},
        settled=True,
    ),
    "replan_changed_goal_in_loop": planned(
        "approve:2/told", LOOP, TELL_MANAGER, answers={"approve:1/paid#2": NEW_GOAL}
    ),
    "replan_changed_goal_in_react": Case(
        react,
        "approve:turn3/told",
        executor=actions(PAY_A1, TELL_ANN, TELL_MANAGER),
        answers={"approve:turn2/told": NEW_GOAL},
    ),
    "replan_every_step": planned(
        "approve:*/told",
        SHORT_PLAN,
        lines(PAY, TELL),
        TELL,
        "DONE",
        options={"replan": "every_step"},
    ),
    "replan_every_step_changed": planned(
        "approve:2/told",
        SHORT_PLAN,
        lines(PAY, TELL),
        TELL_MANAGER,
        "DONE",
        options={"replan": "every_step"},
    ),
    "replan_in_hybrid": Case(hybrid, "approve:2/told", planner=[BLOCKED, TELL]),
    "replan_in_plan_mode": Case(
        plan_mode, "review:2", planner=[BLOCKED, TELL], executor=actions(GET)
    ),
    "review_waiting": planned("review:1", LOOP, options=REVIEW),
    "review_edited": planned(
        "approve:1/told", SHORT_PLAN, options=REVIEW, answers={"review:1": EDIT}
    ),
    "review_of_replan_edited": planned(
        "approve:2/told", BLOCKED, TELL, options=REVIEW, answers={"review:2": TELL_MANAGER}
    ),
    "replan_after_idempotent_write_raised": planned(
        "approve:2/fee",
        lines(FEE, TELL_ANN),
        lines(PAY_A1, FEE, TELL_ANN),
        faults={"charge A-1 5": "bug"},
        answers={"doubt:1/fee:1": "reject"},
    ),
}

FAILED = {"left_as": "failed", "ends_as": "failed"}
STOPPED = {"left_as": "stopped", "ends_as": "stopped"}
ENDINGS = {
    **{
        f"done_{name}": replace(AGENTS[name], left_as="done")
        for name in ("plan_and_execute", "react_native", "todo_agent", "with_review")
    },
    "done_loop": replace(PLANS["loop_total_and_report"], at=None, left_as="done"),
    "done_typed_answer": written(None, 'bill = get_invoice("B-1")', left_as="done"),
    "done_after_replan": replace(REPLANS["replan_loop_whole_again"], at=None, left_as="done"),
    "failed_write_tool_error": written(
        None, LOOP, faults={SECOND_TOLD: "declined"}, left_as="failed"
    ),
    "failed_write_tool_error_again": written(None, BLOCKED, **FAILED),
    "failed_idempotent_write_raised": written(
        None,
        FEE,
        TELL_ANN,
        faults={"charge A-1 5": "bug"},
        answers={"doubt:1/fee:1": "reject"},
        **FAILED,
    ),
    "idempotent_write_raised_at_doubt": written(
        "doubt:*",
        FEE,
        TELL_ANN,
        faults={"charge A-1 5": "bug"},
        answers={"doubt:1/fee:1": "approve"},
    ),
    "failed_read": written(None, PAY_A1, 'o = get_order("Z-9")', TELL, **FAILED),
    "failed_calculation": written(
        None, GET, PAY, "share = 1 / (o.total - 40)", 'told = notify(o.email, f"{share}")', **FAILED
    ),
    "failed_rejected": written(None, SHORT_PLAN, answers={"approve:1/told": "reject"}, **FAILED),
    "failed_denied": written(None, SHORT_PLAN, writes="deny", **FAILED),
    "failed_checklist": written(None, GET, "paid = repay(o.id)", **FAILED),
    "failed_rewoo": Case(rewoo, None, planner=[BLOCKED], **FAILED),
    "failed_review": replace(AGENTS["with_review"], verdict="FAIL", **FAILED),
    "failed_no_reply": planned(None, BLOCKED, None, TELL, left_as="failed"),
    "stopped_by_user": written(
        "approve:1/paid#2", LOOP, answers={"approve:1/paid#2": "stop"}, settled=True, **STOPPED
    ),
    "stopped_by_limit": written(None, LOOP, writes="allow", limits=Limits(steps=4), **STOPPED),
    "stopped_no_progress": Case(react, None, executor=actions(GET, GET, GET)[:3], **STOPPED),
    "stopped_by_interrupt_in_write": written(
        None, LOOP, writes="allow", faults={SECOND_PAID: "interrupt"}, left_as="stopped"
    ),
    "stopped_by_interrupt_in_idempotent_write": written(
        None, FEE, TELL_ANN, writes="allow", faults={"charge A-1 5": "interrupt"}, left_as="stopped"
    ),
}

CASES = EACH_AGENT | PLANS | REPLANS | ENDINGS
