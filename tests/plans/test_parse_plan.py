import json

import pytest

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.json_plan import to_json
from planexec_kit.plans.parsing import parse_plan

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
        if case["id"] == "calls_loop":  # it dates from before plans had loops
            assert [step.is_nested for step in parse_plan(case["text"]).steps] == [0, 1, 0]
            continue
        try:
            plan = parse_plan(case["text"])
        except PlanError:
            assert case["expect"] != "read", case["id"]
            continue
        assert len(plan.steps) == case["steps"], case["id"]
        assert case["edges"] in (None, edges(plan)), case["id"]
        assert parse_plan(str(plan)) == plan == parse_plan(to_json(plan)), case["id"]


@pytest.mark.parametrize(
    "text",
    [
        PLAN,
        f"\ufeff{A}\r\n{B}\r\n",
        f"    {A}\n    {B}",
        f"{A}; {B}",
        f"Here's the plan (two steps):\n\n{PLAN}\n\nThat's all; it won't take long.",
        f"If you want a refund, this is the plan:\n{PLAN}\nIf not, say so.",
        f"{PLAN}\nWe start with {A}\nand list the item(s)",
        f"Plan: {A}\n{B}",
        f"{PLAN}\n\nExplanation:\n1. We fetch the order.\n2. We refund it.\n3. Done.",
        f"{PLAN}\n\n- `get_order(id)` fetches it.\n- `refund()` pays.\nOr try `cancel(order)`.",
        f"{PLAN}\n\n1. `{A}`: fetches it\n2. `{B}`: pays",
        f"1. Fetch it\n2. Refund it\n\n{PLAN}",
        f"1. {A}\n2. {B}",
        f"1) {A}.\n2) {B}.",
        f"- {A}\n- {B}",
        f"- [ ] {A}\n- [ ] {B}",
        f"Step 1: {A}\nStep 2: {B}",
        f"**Step 1:** {A}\n**Step 2:** {B}",
        f"1. **{A}**\n2. **{B}**",
        f"1. {A} - fetch the order\n2. {B} (pay it back)",
        f"1. Fetch the order: {A}\n2. Pay: {B}",
        f"1. Fetch the order:\n   {A}\n2. Pay:\n   {B}\nDone.",
        f"1. **Fetch**\n   - {A}\n2. **Pay**\n   - {B}",
        f"### Step 1: `{A}`\nIt fetches.\n### Step 2: `{B}`",
        f"`{A}`\n`{B}`",
        f"1. `{A}`\n2. Then call `{B}` to pay.",
        f"First `{A}`, and then `{B}`.",
        f"```python\n{PLAN}\n```",
        f"~~~\n{PLAN}\n~~~",
        f"The plan: ```python\n{PLAN}```",
        f"```python\n{PLAN}",
        f"```python\n{PLAN}\n\nI hope that helps.",
        f"```\n{PLAN}\n```\nOnce more:\n```\n{PLAN}\n```",
        f"```\n{A}\n```\nIn full:\n```\n{PLAN}\n```",
        f"1. Fetch\n```python\n{A}\n```\n2. Pay\n```python\n{B}\n```",
        f'```\n{PLAN}\n```\nIt gives:\n```json\n{{"paid": true}}\n```',
        f"<think>\nx = draft()\n</think>\n{PLAN}",
        f"<think>x = draft()</think>{PLAN}",
        f"x = draft()\n</think>\n{PLAN}",
        f'order = get_order(\n    "A",  # the id\n)\n{B}',
        f'order: Order = get_order("A")\n{B}',
        f"# old = get_order(1)\n# 1. older = get_order(2)\n{PLAN}",
    ],
)
def test_one_plan_in_many_dresses(text):
    assert calls(text) == PLAN


@pytest.mark.parametrize(
    ("text", "notation"),
    [
        ("a = f()\nprint(a)", "a = f()\nstep2 = print(a)"),
        ("f()\nstep1 = g()", "step1_1 = f()\nstep1 = g()"),
        ("send(1)\nsend(1)", "step1 = send(1)\nstep2 = send(1)"),
        ("a = f()\na = g()", "a = f()\na = g()"),
        ("a = f(g().x)\nb = a.y\nh(b)", "g_result = g()\na = f(g_result.x)\nstep3 = h(a.y)"),
        ("1: Load\n2: Count", "step1 = ...  # Load\nstep2 = ...  # Count"),
        ('1. refund("A")\nFinal plan:\n1. paid = refund("A")', 'paid = refund("A")'),
        (r'[{"tool": "f", "arguments": "{\"item\": \"kettle\"}"}]', 'step1 = f(item="kettle")'),
        ("a = f('''\n```\nx\n```''')", r'a = f("\n```\nx\n```")'),
        ("# Why\n# and how\na = f()", "a = f()  # Why and how"),
        ("a = ...  # Think\nb = ...(a)  # Act", "a = ...  # Think\nb = ...(a)  # Act"),
        ("a = f(true, null, (1, -2.5), x='#')", 'a = f(True, None, [1, -2.5], x="#")'),
        ('a = f("$1 #E1")', 'a = f("$1 #E1")'),
        ("""a = f(f"{r["a b"]}{{}}{r.x[-1]}")""", """a = f(f"{r['a b']}{{}}{r.x[-1]}")"""),
        ("a = f('''x\nb = g()''')", 'a = f("x\\nb = g()")'),
        (
            "1. a = f()\n2. Email her\n3. b = g(a)\n4. Wait",
            "a = f()\nstep2 = ...  # Email her\nb = g(a)\nstep4 = ...  # Wait",
        ),
        (
            "- [x] Load\n  - both weeks\n- [ ] Count",
            "step1 = ...  # Load - both weeks\nstep2 = ...  # Count",
        ),
        ("1. Load\n1. Count", "step1 = ...  # Load\nstep2 = ...  # Count"),
        (
            '0. f()\n1. g($0, "${0} for $150", $7)\n2. join()',
            'step0 = f()\nstep1 = g(step0, f"{step0} for $150", step7)',
        ),
        ('1. f()\n2. g("$1.50")', 'step1 = f()\nstep2 = g("$1.50")'),
        ("Plan: Look. #E1 = Web Search[#E9]", "E1 = Web_Search(E9)  # Look."),
        ('{"tool": "f"}\n{"tool": "g", "args": "$1"}', "step1 = f()\nstep2 = g(step1)"),
        ("{'steps': [{'tool': 'f', 'args': {'x': None},},]}", "step1 = f(x=None)"),
        ('[{"step": 4, "action": "f", "input": 1}]', "step4 = f(1)"),
        ('[{"tool": "f", "args": "#E1234"}]', 'step1 = f("#E1234")'),
        ('[{"id": "#E1", "tool": "f"}, {"tool": "g", "args": "#E1"}]', "E1 = f()\nstep2 = g(E1)"),
        ('{"steps": ["Run `a = f()`"]}', "step1 = ...  # Run `a = f()`"),
    ],
)
def test_what_a_text_means(text, notation):
    assert str(parse_plan(text)) == notation


@pytest.mark.parametrize(
    ("argument", "notation"),
    [
        ("$a", "a"),
        ("${a}", "a"),
        ("$a.items[0].id", "a.items[0].id"),
        ("#E1", "E1"),
        ("${load-it}", "load_it"),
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
    assert calls(json.dumps(steps)) == "a_b_1 = f()\na_b = f(_after=[a_b_1, gone])"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"<think>\n\n</think>\nSure:\n```\n{A}\nx = 1\n```", 7, "not a tool call"),
        (f"<think>\n{PLAN}", 1, "never ends"),
        (f"{A}\nif order.late:\n{B}", 2, "Indent its steps"),
        (f"{A}\nwhile order.late: {B}", 2, "no while"),
        (f"import os\n{A}", 1, "imports nothing"),
        (f"{A}\nreturn order", 2, "no return"),
        (f"{A}\n...\n{B}", 2, "not a tool call"),
        (f"{A}\norder.total = f()", 2, "changes no field"),
        (f"{A}\nx, y = f()", 2, "one plain name"),
        (f"{A}\npaid = refund(order\nc = f()", 2, "not a complete call"),
        (f"{A}\nrefund('order", 2, "not a complete call"),
        (f"1. `{A}`\n2. `refund(order`", 2, "not a complete call"),
        (f"1. {A} ^ 1", 1, "calculates only with"),
        (f"{A}\nThen {B} pays.", 2, "other words round"),
        (f"{A}\n>>> {B}", 2, "other words round"),
        (f"{A}\nThen `{B}` pays.", 2, "other words round"),
        (f"```\n{PLAN}\n```\nBetter:\n```\n{A}\npaid = cancel(order)\n```", 7, "second plan"),
        (f"```\n{PLAN}\n```\n```\nx = f()\n```", 6, "second plan"),
        (f"1. {A}\n2. {B}\nWait, use this instead:\n1. {A}", 4, "second plan"),
        ("```\npay(50)\n```\nA week later:\n```\npay(50)\n```", 6, "second plan"),
        (f"{A}\nb = order.id", 2, "not a tool call"),
        ('a = find（"x"）', 1, "'（' (fullwidth left parenthesis"),
        ('find（"x"）', 1, "'（' (fullwidth left parenthesis"),
        ("a = find(“x”)", 1, "left double quotation mark"),
        ("a = find(1,\u30002)", 1, "ideographic space"),
        ('[{"tool": "f", "arguments": "{\\"item\\": "}]', 1, "no valid JSON"),
        (f'{A}\n{{"steps": ["Pay"]}}', 2, "both calls and a JSON plan"),
        ("a = find(find_customer(ann@example.com).id)", 1, "Put it in quotes"),
        ("a = os.system('x')", 1, "no method but append"),
        ("a = read()\nreport(a.split(' ')[4])", 2, "report the whole text"),
        ("a = f(b.__class__)", 1, "starts with _"),
        ("a = f(b << 1)", 1, "calculates only with"),
        ("a = f(**b)", 1, "do not use"),
        ("a = f(x=1, x=2)", 1, "each argument once"),
        ("a = f({'k': 1, 'k': 2})", 1, "same key twice"),
        ("a = f(1e999)", 1, "too large"),
        ("a = f(f'{b:>999999}')", 1, "braces of an f-string"),
        ("a = f(f'{g!r}')", 1, "braces of an f-string"),
        ("1. Load\n2. Count\n4. Draft", 3, "step 3 should come here"),
        ("1. Load\n2. Count\n\nNotes:\n1. Be quick", 5, "step 3 should come here"),
        ("1. Load; 2. Count", 1, "share this line"),
        ("1. Load\n2.", 2, "is empty"),
        ("#E1 = Look[a\n#E2 = Say[#E1]", 1, "not one complete call"),
        ("Plan: Look.\n#E1 = Look[a]\nPlan: Say it.", 3, "has no call"),
        ("#E1 = Look[a]\nE2 = Say[#E1]", 2, "not a ReWOO step"),
        ('Here:\n[\n{"tool": "f"}\n{"tool": "g"}]', 4, "not valid JSON"),
        ('{"steps": ["a", "b"', 1, "cut off"),
        ('{"steps": ["a"]}\n{"steps": ["b"]}', 2, "second plan"),
        ('{"steps": ["a"], "steps": ["b"]}', 1, "same key twice"),
        ('1. Load\n2. Count\n3. Draft\nLabels: ["a", "b"]', 4, "differ"),
        ('[{"tool": "f"}, {"id": "b"}]', 1, 'step 2 ("b"), "tool" and "description" are both'),
        ('[{"id": "b", "args": [1]}]', 1, 'step 1 ("b"), "tool" is missing'),
        ('[{"tool": ["f"]}]', 1, '"tool" must be a text'),
        ('[{"tool": "f", "depends_on": [{}]}]', 1, '"depends_on" must be'),
        ('[{"tool": "f", "args": [NaN]}]', 1, "too large"),
        ('["a", 3]', 1, "step 2 must be"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(text, line, cause):
    with pytest.raises(PlanError) as refusal:
        parse_plan(text)
    assert str(refusal.value).startswith(f"Line {line} (")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "text", ["", "# Nothing", "Sorry, there is no `refund(x)`.", '{"steps": []}']
)
def test_a_text_with_no_steps(text):
    with pytest.raises(PlanError, match="holds no steps"):
        parse_plan(text)


@pytest.mark.parametrize("given", [None, b"a = f()", ["a = f()"]])
def test_only_text_is_read(given):
    with pytest.raises(PlanError, match=f"reads text.*{type(given).__name__}"):
        parse_plan(given)


def test_to_json_refuses_what_it_would_change():
    with pytest.raises(PlanError, match=r'Step "b".*only the notation'):
        to_json(parse_plan('a = f()\nb = g(a["Exchange Rate"])'))
