"""The runs that commit 41717da left paused. Every model here is scripted."""

from contextlib import suppress
from dataclasses import dataclass, field

from returns_desk import NO_VOUCHERS, STARTS, Desk

from planexec_kit import (
    Reply,
    Run,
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

GOAL = "Refund order A-1 and tell the customer."
NEW_GOAL = "Refund order A-1 and tell the manager instead."
REPORT = "Order A-1 is refunded, and the message is sent."
TOOLS = ("find_customer", "get_order", "get_balance", "get_terms", "ask_contact")
TOOLS += ("refund", "send_voucher", "notify")
START, FOUND, PAID, SENT = GOAL, "ann@example.com", "R-77", "M-88"


def scripted(script):
    """Answers from the last cue in `script` that it has been shown.

    A cue has a list of replies: one for each turn since it was shown. The last one repeats.
    """

    def model(messages):
        for cue, replies in reversed(script.items()):
            shown = [
                number
                for number, message in enumerate(messages)
                if message["role"] != "assistant" and cue in message["content"]
            ]
            if shown:
                turns = sum(message["role"] == "assistant" for message in messages[shown[-1] :])
                reply = replies[min(turns, len(replies) - 1)]
                return reply if isinstance(reply, Reply) else Reply(reply, 100, 10)
        raise AssertionError(f"The script has no cue in: {messages[-1]['content']}")

    return model


REFUNDED, TOLD = "refund A-1 40 card", "notify ann@example.com Refunded"
MANAGER_TOLD = "notify boss@example.com Refunded"


@dataclass
class Case:
    """A run that was left at the question `key`, after the writes `made` and before `left`."""

    agent: object
    key: str
    made: list[str]
    left: list[str]
    args: tuple = ()
    options: dict = field(default_factory=dict)
    planner: dict = field(default_factory=dict)
    executor: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)  # by key. Any other question is approved.
    answer: str = REPORT
    faults: dict = field(default_factory=dict)
    goal_changes_at: str | None = None  # the key of the question at which it does
    settled: bool = False  # the question was answered, or voided by a goal, but `go` never came
    start: str | None = None  # in STARTS, if the file cannot hold the agent or its arguments
    writes: str = "ask"
    tools: tuple = TOOLS

    def roles(self):
        return {
            "planner": scripted(self.planner),
            "executor": scripted(self.executor),
            "writer": scripted({"": [REPORT]}),
            "reviewer": scripted({"": ["Reason: The results show it.\nVerdict: PASS"]}),
        }

    def go(self, run):
        if self.start:
            return STARTS[self.start](run)
        return run.go(self.agent, *self.args, **self.options)

    def freeze(self, path):
        """Write the journal, and return the desk as that leaves it."""
        desk = Desk(faults=self.faults)
        run = self.go(Run(GOAL, desk.tools(self.tools), path=path, roles=self.roles()))
        while run.pending and run.pending.key != self.key:
            self.settle(run)
            with suppress(KeyboardInterrupt):
                run.go()
            if not run.pending:
                run.go()  # after an interrupt, this finds the write in doubt
        assert (run.status, desk.writes) == ("paused", self.made), run.reason
        if self.settled:
            self.settle(run)
        return desk

    def check(self, run, desk):
        assert (run.status, run.answer) == ("done", self.answer), run.reason
        assert desk.writes == self.made + self.left, desk.writes

    def settle(self, run):
        """Do as this case's person does with the first open question."""
        key = run.pending.key
        if key == self.goal_changes_at:
            run.change_goal(NEW_GOAL)
        elif self.answers.get(key) == "done":
            run.decide(key, "done", result="receipt R-77")
        else:
            run.decide(key, self.answers.get(key, "approve"))


def numbered(*steps):
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1))


def before_refund(agent, key, left=(REFUNDED, TOLD), **details):
    return Case(agent, key, [], list(left), **details)


def after_refund(agent, key, left=(TOLD,), **details):
    return Case(agent, key, [REFUNDED], list(left), **details)


def written(*steps):
    return {"args": (parse_plan("\n".join(steps)),), "answer": "message M-88"}


GET, PAY = 'o = get_order("A-1")', "paid = refund(o.id, o.total)"
TELL, VOUCHER = 'told = notify(o.email, "Refunded")', "gift = send_voucher(o.id)"
TELL_MANAGER = 'told = notify("boss@example.com", "Refunded")'
PLAN = numbered(GET, PAY, TELL)
PLANS = {START: [PLAN]}
LOOSE = {START: [numbered(GET, "paid = ...  # Pay the money back", TELL)]}
BLOCKED = {START: [numbered(GET, PAY, VOUCHER)], NO_VOUCHERS: [numbered(TELL)]}
CHOICE = {
    START: [numbered(GET, "choice = ...  # Refund it if it cost under 50")],
    FOUND: [numbered(PAY, TELL)],
}
REREAD = numbered(GET, "till = get_balance()", VOUCHER)
LEAVE = numbered(GET, PAY, "...  # Leave it")
BRANCHES = f"{GET}\nif o.total < 50:\n    refund(o.id)\nelse:\n    send_voucher(o.id)\n{TELL}"
EDIT = f'{GET}\npaid = refund(o.id, 25, "cash")\n{TELL}'
BAD_EDIT = f"{GET}\npaid = repay(o.id)"
LONG = "We are sorry. " * 10 + "Refunded"

LOOK = 'Thought: Read it.\nAction: o = get_order("A-1")'
MOVES = {
    START: [LOOK],
    FOUND: ['Thought: Pay.\nAction: paid = refund("A-1", 40)'],
    PAID: ['Thought: Tell.\nAction: told = notify("ann@example.com", "Refunded")'],
    SENT: [f"Thought: Finished.\nAnswer: {REPORT}"],
}
IN_STEP = {FOUND: MOVES[FOUND], PAID: ["Answer: It is paid back."]}
EXPLORE = {START: [LOOK], FOUND: ["Answer: It cost 40."]}
TODOS = {
    START: ['Action: write_todos(done=[], in_progress=["Pay"], pending=["Tell"])', *MOVES[FOUND]],
    PAID: ['Action: write_todos(done=["Pay"], in_progress=["Tell"], pending=[])', *MOVES[PAID]],
    SENT: ['Action: write_todos(done=["Pay", "Tell"], in_progress=[], pending=[])', *MOVES[SENT]],
}


def drafts(*replies):
    """A run whose first drafts are sent back, and whose last is taken up."""
    return after_refund(plan_and_execute, "approve:1/told", planner={START: list(replies)})


def opens_with(*replies):
    """A ReAct run that takes these turns to read the order."""
    key = f"approve:turn{len(replies) + 2}/told"
    return after_refund(react, key, executor=MOVES | {START: list(replies)})


CASES = {
    # Each agent, and each kind of question.
    "execute": after_refund(execute, "approve:1/told", **written(GET, PAY, TELL)),
    "execute_workers": before_refund(
        execute,
        "approve:1/paid",
        options={"workers": 3},
        **written(GET, "till = get_balance()", 'c = find_customer("ann@example.com")', PAY, TELL),
    ),
    "execute_fact": after_refund(
        execute,
        "fact:1/who",
        answers={"fact:1/who": "ann@example.com"},
        **written(GET, PAY, "who = ask_contact(o.id)", 'told = notify(who, "Refunded")'),
    ),
    "execute_doubt": after_refund(
        execute,
        "doubt:1/paid:1",
        ["notify ann@example.com receipt R-77"],
        faults={REFUNDED: "line dead"},
        answers={"doubt:1/paid:1": "done"},
        **written(GET, PAY, "told = notify(o.email, paid)"),
    ),
    "execute_default_argument": before_refund(
        execute, "approve:1/paid", **written(GET, "paid = refund(o.id)", TELL)
    ),
    "execute_default_argument_approved": before_refund(
        execute, "approve:1/paid", settled=True, **written(GET, "paid = refund(o.id)", TELL)
    ),
    "execute_long_values": after_refund(
        execute,
        "approve:1/told",
        [f"notify ann@example.com {LONG}"],
        **written(
            GET,
            "terms = get_terms(o.id)",
            PAY,
            "again = get_terms(o.id)",
            f'told = notify(o.email, "{LONG}")',
        ),
    ),
    "plan": after_refund(plan_and_execute, "approve:1/told", planner=PLANS),
    "plan_after_repair": drafts(PLAN.replace("refund(", "repay("), PLAN),
    "plan_after_replan": after_refund(plan_and_execute, "approve:2/told", planner=BLOCKED),
    "plan_before_replan": after_refund(plan_and_execute, "approve:1/gift", planner=BLOCKED),
    "plan_before_repeated_write": after_refund(
        plan_and_execute,
        "approve:1/gift",
        planner=BLOCKED | {NO_VOUCHERS: [numbered('again = refund("A-1")', TELL)]},
    ),
    "plan_after_rejection": after_refund(
        plan_and_execute,
        "approve:2/told",
        planner={START: BLOCKED[START], PAID: [numbered(TELL)]},
        answers={"approve:1/gift": "reject"},
    ),
    "plan_at_choice": before_refund(
        plan_and_execute,
        "approve:1/paid",
        planner={
            START: [numbered(GET, PAY, "choice = ...  # Tell them if it was paid")],
            PAID: [numbered(TELL)],
        },
    ),
    "plan_after_choice": before_refund(plan_and_execute, "approve:2/paid", planner=CHOICE),
    "plan_every_step": after_refund(
        plan_and_execute,
        "approve:1/told",
        options={"replan": "every_step"},
        planner=PLANS | {FOUND: [numbered(PAY, TELL)], PAID: [numbered(TELL)], SENT: ["DONE"]},
    ),
    "plan_under_review": before_refund(
        plan_and_execute, "review:1", options={"review": True}, planner=PLANS
    ),
    "plan_replan_under_review": after_refund(
        plan_and_execute, "review:2", options={"review": True}, planner=BLOCKED
    ),
    "plan_after_edit": before_refund(
        plan_and_execute,
        "approve:1/paid",
        ["refund A-1 25 cash", TOLD],
        options={"review": True},
        planner=PLANS,
        answers={"review:1": EDIT},
    ),
    "plan_doubt_after_interrupt": after_refund(
        plan_and_execute,
        "doubt:1/paid:1",
        planner=PLANS,
        faults={REFUNDED: "interrupt"},
        answers={"doubt:1/paid:1": "done"},
    ),
    "plan_changed_goal": after_refund(
        plan_and_execute,
        "approve:2/told",
        [MANAGER_TOLD],
        planner=PLANS | {NEW_GOAL: [numbered(TELL_MANAGER)]},
        goal_changes_at="approve:1/told",
    ),
    "plan_changed_goal_not_taken_up": after_refund(
        plan_and_execute,
        "approve:1/told",
        [MANAGER_TOLD],
        planner=PLANS | {NEW_GOAL: [numbered(TELL_MANAGER)]},
        goal_changes_at="approve:1/told",
        settled=True,
    ),
    "rewoo": after_refund(rewoo, "approve:1/told", planner=PLANS),
    "react": opens_with(LOOK),
    "react_changed_goal": after_refund(
        react,
        "approve:turn4/told",
        [MANAGER_TOLD],
        executor={cue: MOVES[cue] for cue in (START, FOUND, PAID)}
        | {NEW_GOAL: [f"Action: {TELL_MANAGER}"], SENT: MOVES[SENT]},
        goal_changes_at="approve:turn3/told",
    ),
    "hybrid_inside_step": before_refund(
        hybrid, "approve:1/paid/turn1/paid", planner=LOOSE, executor=IN_STEP
    ),
    "hybrid_after_step": after_refund(hybrid, "approve:1/told", planner=LOOSE, executor=IN_STEP),
    "plan_mode_under_review": before_refund(plan_mode, "review:1", planner=PLANS, executor=EXPLORE),
    "plan_mode_after_review": after_refund(
        plan_mode, "approve:1/told", planner=PLANS, executor=EXPLORE
    ),
    "todo_agent": after_refund(todo_agent, "approve:turn4/told", executor=TODOS),
    "with_review": after_refund(
        with_review,
        "approve:1/told",
        args=(plan_and_execute,),
        options={"criteria": ["The order is refunded."]},
        planner=PLANS,
    ),
    "with_review_checks": after_refund(
        with_review,
        "approve:turn3/told",
        executor=MOVES,
        start="react_with_checks",
    ),
    "own_agent": after_refund(
        None,
        "fact:whom",
        answers={"fact:whom": "ann@example.com"},
        answer="message M-88",
        start="pay_and_tell",
    ),
    # Awkward pasts: recorded turns that a later release may read, or answer, in another way.
    "past_unquoted_email": drafts(
        numbered("o = get_order(find_customer(ann@example.com).order_id)", PAY, TELL), PLAN
    ),
    "past_words_after_write": before_refund(
        plan_and_execute,
        "approve:1/step2",
        planner={START: [numbered(GET, "refund(o.id) - pay it back", TELL)]},
    ),
    "past_leave_it": before_refund(
        plan_and_execute, "approve:1/paid", [REFUNDED], planner={START: [LEAVE], PAID: ["DONE"]}
    ),
    "past_leave_it_replanned": after_refund(
        plan_and_execute, "approve:2/told", planner={START: [LEAVE], PAID: [numbered(TELL)]}
    ),
    "past_if_then_unindented_call": after_refund(
        plan_and_execute, "approve:2/told", planner=CHOICE | {START: [BRANCHES]}
    ),
    # The release skipped the second read, so the call that awaits approval has the old balance.
    "past_read_listed_again": after_refund(
        plan_and_execute,
        "approve:2/told",
        ["notify ann@example.com The till holds 500"],
        planner={
            START: [REREAD],
            NO_VOUCHERS: [
                numbered(
                    PAY, "till = get_balance()", 'told = notify(o.email, f"The till holds {till}")'
                )
            ],
        },
    ),
    "past_read_listed_again_before_write": before_refund(
        plan_and_execute,
        "approve:2/paid",
        planner={START: [REREAD], NO_VOUCHERS: [numbered(PAY, "till = get_balance()", TELL)]},
    ),
    "past_think_block_sent_back": drafts(
        f"<think>\nPerhaps send_voucher(o.id)?\n</think>\n{PLAN.replace('refund(', 'repay(')}", PLAN
    ),
    "past_cut_off_plan": drafts(Reply(PLAN[:40], cut_off=True), PLAN),
    "past_curly_quotes_in_plan": drafts(PLAN.replace('"A-1"', "“A-1”"), PLAN),
    "past_bad_edit": before_refund(
        plan_and_execute,
        "review:1:2",
        ["refund A-1 25 cash", TOLD],
        options={"review": True},
        planner=PLANS,
        answers={"review:1": BAD_EDIT, "review:1:2": EDIT},
    ),
    "past_bad_edit_then_approved": after_refund(
        plan_and_execute,
        "approve:1/told",
        options={"review": True},
        planner=PLANS,
        answers={"review:1": f"{GET}\npaid = refund(find_customer(ann@example.com).order_id)"},
    ),
    "past_edit_with_lost_line": before_refund(
        plan_and_execute,
        "approve:1/paid",
        options={"review": True},
        planner=PLANS,
        answers={"review:1": f"{GET}\n{PAY}\n{TELL}\nemail_the_manager"},
    ),
    "past_react_action_none": opens_with("Action: None\nAnswer: Nothing needs doing.", LOOK),
    "past_react_cut_off_action": opens_with(Reply('Action: o = get_order("A-', cut_off=True), LOOK),
    "past_react_cut_off_whole_action": opens_with(Reply(f"{LOOK}\nThen I", cut_off=True)),
    "past_react_curly_quotes": opens_with("Action: o = get_order(“A-1”)", LOOK),
    "past_react_result_name": opens_with("Action: order_result = get_order('A-1')"),
    "past_react_think_block": opens_with("<think>\nAction: get_balance()\n</think>", LOOK),
    "past_react_thinking_tag": opens_with(
        "<thinking>\nAction: get_balance()\nThought: Or perhaps not.\n</thinking>", LOOK
    ),
    "past_react_long_result": opens_with('Action: terms = get_terms("A-1")', LOOK),
    "past_hybrid_apology": after_refund(
        hybrid,
        "approve:1/told",
        planner={START: [numbered(GET, PAY, "gift = ...  # Send a voucher", TELL)]},
        executor={PAID: ['Action: send_voucher("A-1")'], NO_VOUCHERS: ["Answer: Sorry, I cannot."]},
    ),
}

# The runs in the recording, whose replies are a real model's.
RECORDED_GOALS = {
    "refund": "Refund order A-1 in full, and send the customer the message Refunded.",
    "total": "Report the total of order A-1.",
}
RECORDED_AGENTS = {"plan_and_execute": plan_and_execute, "react": react}
