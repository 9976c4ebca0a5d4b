"""What a small model writes in place of the notation, and how each agent meets a choice."""

import pytest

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
        ('1. a = f("A").x\n2. b = g(a)', ['a_result = f("A")', "b = g(a_result.x)"]),
        ("a = f()\nif a:\n    g()\nh()", ["a = f()", "choice = ...  # if a: g() h()"]),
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
        "a = f()\nb = [a, g()]",
        "a = f()\nb = [a, a]\nc = [b, b]\nd = g(c)",
        "a = f()\nfor row in a:\n    g(row)",
        "if ready:\n    g()",
    ],
)
def test_anything_else_is_refused_in_the_models_own_words(reply):
    with pytest.raises(PlanError) as error:
        read_steps(reply)
    assert "_names" not in str(error.value)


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
