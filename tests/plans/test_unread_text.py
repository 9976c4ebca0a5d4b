"""Nothing among the steps is dropped in silence, and no write runs past unread words."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planexec_kit import PlanError, Run, check_plan, execute, parse_plan, plan_and_execute, tool
from planexec_kit.plans.parsing import parse_typed
from planexec_kit.views import trace

GET = 'o = get("A")'


def world(writes=True):
    done = []

    @tool
    def get(order_id: str) -> dict:
        return {"id": order_id}

    @tool(writes=writes)
    def refund(order_id: str) -> str:
        done.append(order_id)
        return "refunded"

    return [get, refund], done


def step(tool, args, **others):
    return {"tool": tool, "args": args, **others}


WORDS_AT_A_REFUND = [
    f"1. {GET}\n2. Only if it is late: refund(o.id)",
    f"1. {GET}\n2. 遅延している場合のみ：refund(o.id)",
    f"1. {GET}\n2. refund(o.id) - if late",
    f"1. {GET}\n2. refund(o.id) (nur bei Verspätung)",
    f"1. {GET}\n2. refund(o.id)\n   - only if it is late",
    f"1. {GET}\n2. Only if it is late\n   refund(o.id)",
    f"1. {GET}\n2. Do not call `refund(o.id)`",
    f"1. `{GET}`\n2. If it is late, `refund(o.id)`",
    f"1. {GET}\n2. Then refund(o.id), please",
    f"{GET}\n注文が遅れている場合のみ\nrefund(o.id)",
    f"{GET}\nIf it is late:\nrefund(o.id)",
    f"{GET}\nOtherwise: refund(o.id)",
    f"{GET}\nrefund(o.id)\nWait, use this instead:\nget(o.id)",
    f'{GET}\nrefund(o.id)\nThat was wrong. Use this instead.\nget("B")',
    f'## Option 1\n{GET}\nrefund(o.id)\n## Option 2\nrefund("B")',
    json.dumps([step("get", ["A"])]) + '\nThen call refund("A")',
    f"{GET}\nrefund",
    f"{GET}\nrefund (o.id)",
    f"{GET}\n[refund(x) for x in o]",
    f"```\n{GET}\nrefund the order\n```",
    'If it is late:\n    refund("A")',
    'require stock("A")\nrefund("A")',
    '1. get("A")\n2. refund("We waived the $1 fee")',
    "#E1 = get[A]\nOnly if it is late\n#E2 = refund[A]",
    json.dumps([step("get", ["A"]), step("refund", ["A"], condition="$1.late")]),
    json.dumps([step("get", ["A"]), step("refund", ["A"], for_each="$1.items")]),
    json.dumps({"steps": [step("get", ["A"]), step("refund", ["A"])], "condition": "if late"}),
    json.dumps([step("get", ["A"]), step("refund", ["the $1 fee"])]),
    f"{json.dumps(step('get', ['A']))}\nOnly if late\n{json.dumps(step('refund', ['A']))}",
]


@pytest.mark.parametrize("text", WORDS_AT_A_REFUND)
def test_unread_words_stop_a_plan_that_writes_even_after_a_restart(text, tmp_path):
    tools, done = world()
    path = tmp_path / "run.jsonl"
    run = Run("g", tools, path=path, writes="allow").go(execute, parse_plan(text))
    assert "was not understood" in run.reason
    assert (Run.open(path, tools, writes="allow").go().status, done) == ("failed", [])


@pytest.mark.parametrize("text", WORDS_AT_A_REFUND)
def test_the_same_words_are_advice_in_a_plan_that_only_reads(text):
    tools, _ = world(writes=False)
    problems = check_plan(parse_plan(text), tools)
    assert "unread_text" in [problem.kind for problem in problems]
    assert not any(problem.blocking for problem in problems)
    assert "was not understood" in trace(Run("g", tools).go(execute, parse_plan(text))).text


@pytest.mark.parametrize("first", ['a = get("""x\n</think>\n""")', 'a = get("x") # drop </think>'])
def test_a_step_may_mention_the_end_of_thinking(first):
    assert [step.tool for step in parse_plan(f'{first}\nrefund("A")').steps] == ["get", "refund"]


def test_words_after_the_last_write_are_advice():
    problems = check_plan(parse_plan('r = refund("A")\nNow look again.\nget(r)'), world()[0])
    assert [(problem.kind, problem.blocking) for problem in problems] == [("unread_text", False)]


def test_words_between_the_items_of_a_list_are_kept():
    [words] = parse_plan("1. Look it up\nOnly if it is late\n2. Refund it").unread
    assert words[:3] == ("Only if it is late", 2, 1)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("top = find(counts)\nreport draft(counts, top)", 2),
        ("top = find(counts)\nemail_the_manager", 2),
        ("top = find(counts)\nreport = draft", 2),
        ("top = find(counts)\nand email the manager", 2),
        ("My plan\ntop = find(counts)", 1),
        ("Reject: pay(80)", 1),
        ('No. [{"tool": "pay"}]', 1),
        ("1. top = find(counts) - the largest one", 1),
    ],
)
def test_what_a_person_types_is_the_notation_alone(text, line):
    with pytest.raises(PlanError, match=f"^Line {line} "):
        parse_typed(text)


@pytest.mark.parametrize(
    "text",
    ["# Why\na = f()\n\ng(a)  # How", "1. a = f()\n2. g(a)", '[{"tool": "f"}, {"tool": "g"}]'],
)
def test_a_person_may_comment_and_number(text):
    assert [step.tool for step in parse_typed(text).steps] == ["f", "g"]


SENTENCES = [
    *("Here is the plan:", "That should do it.", "Only if it is late", "Wait, instead:", "DONE"),
    *("遅れている場合のみ", "Nur bei Verspätung:", "Final plan:", "Thought: go on", "---"),
]
STRAY = ['Do not call `refund("Z")`', 'refund("Z") is not needed', 'Never: refund("Z")']
DRESSES = [
    ("{call}", ""),
    ("{n}. {call}", ""),
    ("- {call}", ""),
    ("{call}", "```"),
    ("{n}. `{call}`", ""),
]


@st.composite
def replies(draw):
    """A plan's refunds, and a reply that holds the plan among other things."""
    orders = draw(st.lists(st.sampled_from("ABC"), min_size=1, max_size=3))
    named, calls = draw(st.booleans()), []
    for number, order in enumerate(orders):
        calls += (
            [f'o{number} = get("{order}")', f"refund(o{number}.id)"]
            if named
            else [f'refund("{order}")']
        )
    prose = st.lists(st.sampled_from(SENTENCES + STRAY), max_size=2)
    lines, is_clean = draw(prose), True
    for copy in range(draw(st.integers(1, 2))):
        dress, fence = draw(st.sampled_from(DRESSES))
        block = [dress.format(n=n, call=call) for n, call in enumerate(calls, start=1)]
        if draw(st.integers(0, 3)) == 0:
            is_clean, place = False, draw(st.integers(0, len(block) - 1))
            block[place] = draw(
                st.sampled_from(["{} - if it is late", "Maybe: {}", "Hmm.\n{}"])
            ).format(block[place])
        lines += [*([draw(st.sampled_from(SENTENCES))] if copy else []), fence, *block, fence]
    lines += draw(prose)
    return orders, "\n".join(lines), is_clean and not copy and set(STRAY).isdisjoint(lines)


@settings(max_examples=500)
@given(replies())
def test_the_writes_that_run_are_exactly_the_plans_or_none(case):
    orders, reply, must_run = case
    tools, done = world()
    Run("g", tools, lambda _: reply, writes="allow").go(plan_and_execute, "never", max_repairs=0)
    assert done == orders or (done == [] and not must_run)
