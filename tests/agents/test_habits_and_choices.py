"""What a small model writes in place of the notation, and how each agent meets a choice."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planexec_kit import PlanError, Reply, Run, hybrid, plan_and_execute, rewoo
from planexec_kit.agents.drafts import read_draft
from planexec_kit.agents.habits import read_steps
from planexec_kit.agents.react_turns import read_turn
from planexec_kit.scenarios import Shop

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
        ("a = f()\nif a:\n    g()\nh()", ["a = f()", "choice = ...  # if a: g(); h()"]),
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
    assert [step.id for step in read_steps("1. paid = pay(10)\n1. paid = pay(20)")] == ["paid"] * 2
    with pytest.raises(PlanError, match="a second plan"):
        read_steps("1. paid = pay(10)\n\nCorrected:\n1. paid = pay(20)")


def test_a_replan_with_only_a_report_left_is_the_end():
    plan, problems = read_draft(Reply("To do: report it\n1. item = order.item"), [], {}, False)
    assert (list(plan.steps), problems) == ([], [])


@pytest.mark.parametrize(
    ("reply", "hint"),
    [
        ("stock = check_stock(order.item)", "Add a step above it: order = get_order_status(...)."),
        ('o = get_order_status("A")\nship_order(order_id)', "Did you mean o.order_id?"),
        ('order = get_order("A")', 'Did you mean "get_order_status"?'),
    ],
)
def test_a_problem_says_where_the_missing_thing_is(reply, hint):
    tools = {tool.name: tool for tool in Shop().tools}
    _, [problem] = read_draft(Reply(reply), None, tools, loose=False)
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
    run = Run("Ship or refund", shop.tools, shop_model(after_choice), writes="allow").go(agent)
    assert (run.status, shop.effects, run.context["stock"]) == (status, effects, 0)


def test_a_plan_of_descriptions_alone_is_sent_back():
    _, problems = read_draft(Reply("1. Look at it\n2. Fix it"), None, {}, loose=False)
    assert [problem.kind for problem in problems] == ["vague_step", "vague_step"]


def test_a_call_that_is_named_done_is_not_the_word_done():
    tools = {tool.name: tool for tool in Shop().tools}
    plan, _ = read_draft(Reply('send_email("a@example.com", "DONE")\nDONE'), [], tools, loose=False)
    assert [step.tool for step in plan.steps] == ["send_email"]


def test_react_makes_the_first_of_several_calls_and_remembers_only_that():
    turn = read_turn(Reply("Thought: Both.\nAction: a = f()\nb = g()"))
    assert (turn.action.call, turn.said) == ("f()", "Thought: Both.\nAction: a = f()")
