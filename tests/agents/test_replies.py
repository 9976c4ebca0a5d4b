"""What a small model writes in place of the notation, and how each agent meets a choice.

These hold under the prompts of release 0.1, where a plan is a list of calls.
"""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planexec_kit import PlanError, Prompts, Run, hybrid, plan_and_execute, rewoo
from planexec_kit.agents.drafts import read_draft
from planexec_kit.agents.progress import Progress
from planexec_kit.plans.parsing import read_plan, with_steps
from planexec_kit.scenarios import Shop


def read_steps(reply, tools=()):
    return with_steps(read_plan(reply, tools, programs=False)).steps


def draft_of(reply, tools=(), version=0):
    return read_draft(reply, Progress(Run("g", tools), version=version), vague_ok=False)


LOOK = 'order = get_order_status("A-1004")\nstock = check_stock(order.item)\n'
BRANCHES = 'if stock > 0:\n    ship_order("A-1004")\nelse:\n    create_refund("A-1004")'


@pytest.mark.parametrize(
    ("reply", "steps"),
    [
        ("a = f()\nb = a.x\nc = g(b, k=[b.y])", ["a = f()", "c = g(a.x, k=[a.x.y])"]),
        ('1. a = f()\n2. b = a.x  # Name it\n3. c = g(f"{b}!")', ["a = f()", 'c = g(f"{a.x}!")']),
        ('a = f()\nreport = {"x": a.x}', ["a = f()"]),
        ("a = f()\nb = a.x\nb = g(b)\nc = h(b)", ["a = f()", "b = g(a.x)", "c = h(b)"]),
        ('1. a = f("A").x\n2. b = g(a)', ['f_result = f("A")', "b = g(f_result.x)"]),
        (
            "a = g(f(1), f(2))",
            ["f_result = f(1)", "f_result2 = f(2)", "a = g(f_result, f_result2)"],
        ),
        ("a = f()\nb = [a, g()]", ["a = f()", "g_result = g()"]),
        ('key = "A-1"\nb = None\na = f(key, b)', ['a = f("A-1", None)']),
        ("a = f()\na = g(a)\nb = h(a)", ["a = f()", "a2 = g(a)", "b = h(a2)"]),
        ("a = f()\nb = a.x\na = g()\nc = h(b)", ["a = f()", "a2 = g()", "c = h(a.x)"]),
        ('a = f()\nprint(f"{a.x}")\nprint(g(a))', ["a = f()", "g_result = g(a)"]),
        ("1. a = f()\n2. Report its total", ["a = f()"]),
        ("a = f()\nb = a.x if a else 0", ["a = f()", "choice = ...  # b = a.x if a else 0"]),
        ("a = f()\nchoice = ...\nif a:\n    g()", ["a = f()", "choice = ...  # if a: g()"]),
        ("a = f()\nif a:\n    g()\nh()", ["a = f()", "choice = ...  # if a: g()", "step3 = h()"]),
        (
            "a = f()\nif a:\n    g()\nelse:\n    h()\nnotify()",
            ["a = f()", "choice = ...  # if a: g(); else: h()", "step3 = notify()"],
        ),
        (
            "1. a = f()\n2. if a:\n3. g()\n4. else:\n5. h()",
            ["a = f()", "choice = ...  # if a: g(); else: h()"],
        ),
        (
            "a = f()\nif a:\n    b = g()\nh(b)\nk()",
            ["a = f()", "choice = ...  # if a: b = g()", "step3 = ...  # h(b)", "step4 = k()"],
        ),
        ("a = f()\nif a:\n    g()\n\nThat is all.", ["a = f()", "choice = ...  # if a: g()"]),
        (
            'o = get("A")\npay(o.id, -5)\no = get("B")\npay(o.id, -5)',
            ['o = get("A")', "step2 = pay(o.id, -5)", 'o2 = get("B")', "step4 = pay(o2.id, -5)"],
        ),
        (
            "1. a = f()\n2. Report the fraud to the bank\n3. g()",
            ["a = f()", "step2 = ...  # Report the fraud to the bank", "step3 = g()"],
        ),
        ("1. a = f()\n2. ...  # Leave it as it is", ["a = f()"]),
        ("1. a = f()\n2. g() if a else h()", ["a = f()", "choice = ...  # g() if a else h()"]),
        ('a = f()  # Check if it is there\nb = g("if so")', None),
        ('a = send("(urgent) if late, or else call")', None),
    ],
)
def test_habits_are_read_without_losing_a_call(reply, steps):
    assert [str(step) for step in read_steps(reply)] == (steps or reply.splitlines())


@pytest.mark.parametrize(
    "reply",
    [
        "price = 42\nreport = draft(price)",
        "prices = [1, 2]\nreport = draft(prices)",
        "a = f()\nb = a.x + 1\nc = g(b)",
        "a = f()\nb = a.pay()",
        "a = f()\nb = g(a or pay())",
        pytest.param(f"a = f(0x{'f' * 5000})", id="a huge number"),
        "a = f()\nb = g([pay(row) for row in a])",
        "a = f()\n" + "a = [a, a]\n" * 99 + "b = g(a)",
        "a = f()\nfor row in a:\n    g(row)",
        "if ready:\n    g()",
    ],
)
def test_anything_else_is_refused(reply):
    with pytest.raises(PlanError):
        read_steps(reply)


def test_an_error_names_the_faulty_line_and_not_a_habit_above_it():
    with pytest.raises(PlanError, match=r"Line 3 \(`c = g\(b \+ 1\)`\)"):
        read_steps("a = f()\nb = a.x\nc = g(b + 1)")


PIECES = [
    *"ab=(),.[]{}:;*#\n\"'",
    " = ",
    "f(",
    "print(",
    'f"{a.x}"',
    "1. ",
    "if a:",
    "None",
    "1e999",
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, "a = f()\n", "b = a.x\n", "g(a)"])).map("".join))
def test_any_reply_gives_steps_or_a_plan_error(reply):
    with suppress(PlanError):
        assert read_steps(reply)


def test_print_is_a_step_when_it_is_a_tool():
    assert [step.tool for step in read_steps("a = f()\nprint(a)", {"print"})] == ["f", "print"]


def test_a_plan_that_is_written_again_is_not_joined_to_the_first():
    with pytest.raises(PlanError, match="a second plan"):
        read_steps("1. paid = pay(10)\n1. paid = pay(20)")
    with pytest.raises(PlanError, match="a second plan"):
        read_steps("1. paid = pay(10)\n\nCorrected:\n1. paid = pay(20)")


def test_a_replan_with_only_a_report_left_is_the_end():
    draft = draft_of("To do: report it\n1. item = order.item", version=1)
    assert (draft.plan.steps, draft.problems) == ((), [])


@pytest.mark.parametrize(
    ("reply", "is_done"),
    [
        ("DONE", True),
        ("**DONE**", True),
        ("1. DONE", True),
        ("The claim is within its limit. DONE.", True),
        ("Nothing is called for.\nDONE", True),
        ("It is NOT DONE yet", False),
        ("I am not DONE.", False),
        ('{"status": "DONE"}', False),
        ('[{"tool": "check_stock", "args": ["rug"], "status": "DONE"}]', False),
        ("1. Refund the order\n2. Tell the customer\nDONE", False),
        ("Call `create_refund(x)` first.\nDONE", False),
    ],
)
def test_only_done_by_itself_ends_a_replan(reply, is_done):
    draft = draft_of(reply, Shop().tools, version=1)
    assert (not draft.plan.steps and not draft.problems) == is_done


@pytest.mark.parametrize(
    ("reply", "hint"),
    [
        ("stock = check_stock(order.item)", "Add a step above it: order = get_order_status(...)."),
        ('o = get_order_status("A")\nship_order(order_id)', "Did you mean o.order_id?"),
        ('order = get_order("A")', 'Did you mean "get_order_status"?'),
    ],
)
def test_a_problem_says_where_the_missing_thing_is(reply, hint):
    [problem] = draft_of(reply, Shop().tools).problems
    assert hint in str(problem)


def shop_model(after_choice):
    def model(messages):
        request = messages[-1]["content"]
        if "Write the report" in request:
            return "Reported."
        if "Observation" in request:
            return "Answer: Refunded."
        if "Do only this step" in request:
            return 'Action: refund = create_refund("A-1004")'
        return after_choice if "Results so far" in request else LOOK + BRANCHES

    return model


@pytest.mark.parametrize(
    ("agent", "after_choice", "status", "effects"),
    [
        (plan_and_execute, 'None left.\n1. create_refund("A-1004")', "done", ["refunded A-1004"]),
        (plan_and_execute, "Nothing is called for.\nDONE", "done", []),
        (plan_and_execute, BRANCHES, "stopped", []),
        (hybrid, "", "done", ["refunded A-1004"]),
        (rewoo, "", "failed", []),
    ],
)
def test_no_branch_runs_before_its_condition_is_known(agent, after_choice, status, effects):
    shop = Shop()
    run = Run("Ship or refund", shop.tools, shop_model(after_choice), writes="allow")
    run.go(agent, prompts=Prompts.released())
    assert (run.status, shop.effects, run.context["stock"]) == (status, effects, 0)


def test_a_plan_of_descriptions_alone_is_sent_back():
    problems = draft_of("1. Look at it\n2. Fix it").problems
    assert [problem.kind for problem in problems] == ["vague_step", "vague_step"]


def test_a_call_that_is_named_done_is_not_the_word_done():
    plan = draft_of('send_email("a@example.com", "DONE")\nDONE', Shop().tools, version=1).plan
    assert [step.tool for step in plan.steps] == ["send_email"]


def test_a_call_after_an_if_runs_in_either_case():
    shop, reply = Shop(), f'{LOOK}{BRANCHES}\nsend_email(order.email, "Sorted.")'
    models = {"planner": lambda _: reply}
    run = Run("Ship or refund", shop.tools, shop_model(""), writes="allow", roles=models).go(hybrid)
    assert (run.status, shop.effects[0], len(shop.outbox)) == ("done", "refunded A-1004", 1)
