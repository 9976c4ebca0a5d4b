import json

import pytest

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.json_plan import to_json
from planexec_kit.plans.replies import parse_plan, read_plan, without_thinking

A, B = 'order = get_order("A")', "paid = refund(order)"
PLAN = f"{A}\n{B}"


def calls(text):
    return "\n".join(f"{step.id} = {step.call}" for step in parse_plan(text).steps)


def edges(plan):
    position = {step.id: number for number, step in enumerate(plan.steps, start=1)}
    return sorted([position[name], position[s.id]] for s in plan.steps for name in s.needs)


def test_the_shared_cases(shared):
    text = (shared / "cases" / "plan_texts.jsonl").read_text(encoding="utf-8")
    cases = [json.loads(line) for line in text.splitlines()]
    assert len(cases) > 30
    for case in cases:
        try:
            plan = parse_plan(case["text"])
        except PlanError:
            assert case["expect"] != "read", case["id"]
            continue
        assert case["expect"] != "refuse", case["id"]
        assert len(plan.steps) == case["steps"], case["id"]
        assert case["edges"] is None or case["edges"] == edges(plan), case["id"]
        assert parse_plan(str(plan)) == plan, case["id"]


@pytest.mark.parametrize(
    "text",
    [
        PLAN,
        f"\ufeff{A}\r\n{B}\r\n",
        f"\n    {A}\n    {B}\n    ",
        f"{A}; {B}",
        f"1. {A}\n2. {B}",
        f"  1) {A}\n  2) {B}",
        f"```python\n{PLAN}\n```",
        f"Here's the plan:\n```\n{PLAN}```\nThat's all.",
        f"```\n1. {A}\n2. {B}\n```",
        f"```\n{PLAN}\n```\nOnce more:\n```python\n{PLAN}\n```",
        f"<think>\n```\nx = draft()\n```\n</think>\n{PLAN}",
        f"<think>x = draft()</think> {PLAN}",
        f"x = draft()\n</think>\n{PLAN}",
        f'order = get_order(\n    "A",  # the id\n)\n{B}',
        f'order: Order = get_order("A")\n{B}',
        f"# old = get_order(1)\n# 1. older = get_order(2)\n{PLAN}",
    ],
)
def test_one_plan_in_many_dresses(text):
    assert calls(text) == PLAN


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("1. for x in f():\n2.     g(x)\n3. h()", "for x in f():\n    g(x)\nh()"),
        ("1. if f():\n   2. g(1)\n3. g(2)", "if f():\n   g(1)\ng(2)"),
        ("1: Load\n2: Count", "step1 = ...  # Load\nstep2 = ...  # Count"),
        ("1. Load\n2. Count", "step1 = ...  # Load\nstep2 = ...  # Count"),
        ("Step 1: Load it (all)", "step1 = ...  # Load it (all)"),
        ("- [x] Load\n- [ ] Count", "step1 = ...  # Load\nstep2 = ...  # Count"),
        (
            '0. f()\n1. g($0, "${0} for $150", $7)\n2. join()',
            'step0 = f()\nstep1 = g(step0, f"{step0} for $150", step7)',
        ),
        ('1. f()\n2. g("$1.50", ["$1"])', 'step1 = f()\nstep2 = g("$1.50", [step1])'),
        ("Plan: Look. #E1 = Web Search[#E9]", "E1 = Web_Search(E9)  # Look."),
        ("#E1 = F['a']\n#E2 = G[{x} of #E1]", 'E1 = F("a")\nE2 = G(f"{{x}} of {E1}")'),
        ('[{"id": "#E1", "tool": "f"}, {"tool": "g", "args": ["#E1"]}]', "E1 = f()\nstep2 = g(E1)"),
        ('{"steps": ["Run `a = f()`"]}', "step1 = ...  # Run `a = f()`"),
    ],
)
def test_what_a_text_means(text, code):
    assert str(parse_plan(text)) == code


@pytest.mark.parametrize(
    "code",
    [
        'a = f("$1 #E1")',
        'send("""\n```python\nrefund(1)\n```\n""")',
        'send("""Steps:\n1. Pack\n2. Post\n</think>\n""")',
        'send("It ends with </think>, you see")',
        "[send(x) for x in f()]",
        "amount: float = f().total\namount",
        "sum(1, 2)",
    ],
)
def test_code_is_kept_as_it_was_written(code):
    assert str(parse_plan(code)) == str(parse_plan(f"```python\n{code}\n```")) == code


@pytest.mark.parametrize(
    ("argument", "notation"),
    [
        ("$a", "a"),
        ("${a}", "a"),
        ("$a.items[0].id", "a.items[0].id"),
        ("#E1", "E1"),
        ("$7", "step7"),
        ("Dear $a.name, ${a}s cost $150.", 'f"Dear {a.name}, {a}s cost $150."'),
        ("$150", '"$150"'),
        ("in $HOME", '"in $HOME"'),
        ("$$a", '"$a"'),
        ("$missing", "missing"),
        ({"k": ["$a", 1]}, '{"k": [a, 1]}'),
    ],
)
def test_references_in_json(argument, notation):
    steps = [{"id": given, "tool": "f"} for given in ("a", "E1", "load-it", 7)]
    steps.append({"id": "z", "tool": "send mail", "args": {"to": argument}})
    assert parse_plan(json.dumps(steps)).steps[-1].call == f"send_mail(to={notation})"


def test_json_ids_stay_distinct_and_unknown_dependencies_are_kept():
    steps = [{"id": "a-b", "tool": "f"}, {"id": "a_b", "tool": "f", "depends_on": ["a-b", "gone"]}]
    assert calls(json.dumps(steps)) == "a_b = f()\na_b_2 = f(_after=[a_b, gone])"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('If it is late:\nrefund("A")', "Line 1, .*not valid Python"),
        ("If it is late:\n1. Refund it", "Line 1, .*not valid Python"),
        (f"{A}\npaid = refund(order", "Line 2, "),
        (f"{PLAN}\nThen tell her", "Line 3, "),
        (f"\n\n{A}\nreturn order", "Line 4, .*no return"),
        (f"<think>\n\n</think>\nSure:\n```\n{A}\nx = = 1\n```", "Line 4, `x = = 1`"),
        (f"<think>\n{PLAN}", "only thinking"),
        (f"```\n{PLAN}\n```\nBetter:\n```\n{A}\n```", "Line 6: a second plan"),
        (f"```python\n{PLAN}", "Line 1: this block never ends"),
        (f"1. {A}\n2. Refund it", "Line 2, "),
        ('1. refund("A"\n2. Tell her', "Line 1, "),
        ('1. refund（"A"）', "Line 1, "),
        ('1. refund ("A"', "Line 1, "),
        ('1. get_order "A"', "Line 1, "),
        ("1. Load\n2. Count\n4. Draft", "Line 3, .*step 3 should come here"),
        ("1. Load\nBut only on Monday\n2. Count", "Line 2, .*step 2 should come here"),
        ("1. Load; 2. Count", "a line of its own"),
        ('1. f()\n2. g("It costs $1 today")', "could be a price"),
        ("1. f()\nOnly if late\n2. g($1)", "Line 2, "),
        ("#E1 = Look[a\n#E2 = Say[#E1]", "Line 1, "),
        ("#E1 = Look[a] #E2 = Say[#E1]", "Line 1, "),
        ("Plan: Look.\n#E1 = Look[a]\nPlan: Say it.", "Line 3, "),
        ("#E1 = Look[a]\nOnly if late\n#E2 = Say[#E1]", "Line 2, "),
        ("#E1 = Look[a]\n#E1 = Say[b]", 'Two steps have the id "E1"'),
        ('[\n{"tool": "f"}\n{"tool": "g"}]', "Line 3: this is not valid JSON"),
        ('{"steps": ["a", "b"', "not valid JSON"),
        ('{"steps": ["a"], "steps": ["b"]}', "same key twice"),
        ('{"steps": ["a"], "condition": "late"}', "no other field"),
        ('[{"tool": "f", "condition": "late"}]', '"condition" of step 1'),
        ('[{"tool": ["f"]}]', '"tool" of step 1'),
        ('[{"tool": "f"}, {"id": "b"}]', 'Step 2 has no "tool"'),
        ('[{"description": "Pay", "args": [1]}]', "arguments but no tool"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(text, says):
    with pytest.raises(PlanError, match=says):
        parse_plan(text)


@pytest.mark.parametrize("text", ["", "# Nothing", "x = 1", '{"steps": []}', "```\n```"])
def test_a_text_with_no_calls(text):
    assert read_plan(text).steps == ()
    with pytest.raises(PlanError, match="holds no steps"):
        parse_plan(text)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("<think>Hm</think>\n\nYes", "Yes"),
        (" [THINK]Hm[/THINK]Yes", "Yes"),
        ("<|channel|>analysis<|message|>Hm<|end|><|channel|>final<|message|>Yes", "Yes"),
        ("Hm\n</seed:think>\nYes", "Yes"),
        ("<think>Hm", ""),
        ("<think>Hm</think>Write </think> last", "Write </think> last"),
        ("It ends with </think> always", "It ends with </think> always"),
        ("Write <think>Hm</think> first", "Write <think>Hm</think> first"),
    ],
)
def test_thinking_is_removed_only_from_the_start(text, left):
    assert without_thinking(text) == left


@pytest.mark.parametrize("given", [None, b"a = f()", ["a = f()"]])
def test_only_text_is_read(given):
    with pytest.raises(PlanError, match=f"reads text.*{type(given).__name__}"):
        parse_plan(given)


def test_json_keeps_texts_with_results_in_them():
    plan = parse_plan('a = f("$5", n=1)  # Ask\nb = g(f"{a.x[0]} costs $1 {{}}", _after=[c])')
    assert parse_plan(to_json(plan)) == plan


@pytest.mark.parametrize(
    "line",
    ['g(a["Exchange Rate"])', "g(a + 1)", 'g(f"{a:.2f}")', "g({1: a})", "report(a)", "if a: g()"],
)
def test_to_json_refuses_what_it_would_change(line):
    with pytest.raises(PlanError, match="JSON holds only"):
        to_json(parse_plan(f"a = f()\n{line}"))
