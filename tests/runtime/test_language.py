"""What plans mean when they run, and what they cannot reach."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from planexec_kit import Limits, PlanError, Run, ToolError, execute, parse_plan, tool
from planexec_kit.plans.language import MODULES


@dataclass
class Invoice:
    id: str
    email: str
    total: Decimal
    due: date
    tags: list[str]


class Office:
    def __init__(self):
        self.sent = []

        @tool
        def invoices() -> list[Invoice]:
            return [
                Invoice("A-1", "Ann@a.example", Decimal("100.00"), date(2026, 3, 1), ["vip"]),
                Invoice("A-2", "bo@b.example", Decimal("20.50"), date(2026, 4, 15), []),
                Invoice("B-3", "ann@a.example", Decimal("7.25"), date(2026, 1, 9), ["vip", "eu"]),
            ]

        @tool
        def page(number: int) -> dict:
            rows = [{"id": number, "hours": number * 2.5, "at": f"2026-03-0{number}T09:30:00"}]
            return {"rows": rows, "next": number + 1 if number < 3 else None}

        @tool
        def odd_values() -> dict:
            return {"pair": (1, 2), "done": {1: 35}, "net": Decimal(100), "tax": Decimal(20)}

        @tool(writes=True)
        def send(value: object) -> str:
            if value == "A-2":
                raise ToolError("No such address.")
            if value == "lost":
                raise ConnectionError("The line went dead.")
            self.sent.append(value)
            return "ok"

        self.tools = [invoices, page, odd_values, send]

    def run(self, text, **options):
        run = Run("g", self.tools, **{"writes": "allow"} | options)
        return run.go(execute, parse_plan("xs = invoices()\nx = xs[0]\n" + text))


@pytest.fixture
def office():
    return Office()


ANSWERS = {
    "x.email.lower()": "ann@a.example",
    "d = {}\nd['a'] = 1\n[d.get('b', 2), list(d.items())]": [2, [("a", 1)]],
    "any(str(n) == '2' for n in range(3))": True,
    "next(n for n, each in enumerate(xs) if not each.tags)": 1,
    "a, *b = 1, 2, 3\n[0 < a < 3, b, max([], default=0)]": [True, [2, 3], 0],
    'f"{x.due.year} " f"{x.due:%d %b}"': "2026 01 Mar",
    "amount: float = x.total": Decimal(100),
    "count = 3\nother = 4\ncount": 3,
    "a = [1]\nb = a\na *= 2\nb": [1, 1],
    "[x['id'], x.get('id'), page(1).next]": ["A-1", "A-1", 2],
    "[x.due == '2026-03-01', x.due in ['2026-03-01'], '2026-03-01' in {x.due}]": [True] * 3,
    "[x.due not in {'2026-03-01': 1}, x.due < '2026-02-01', x.due == 'soon']": [False] * 3,
    "x.total * Decimal('1.21')": Decimal(121),
    "print(3, end='')\nprint()": 3,
    "print(1)\nreport(2, 3)": [1, [2, 3]],
    "for each in xs:\n    final_answer(each.id)\nsend(1)": "A-1",
    "try:\n    final_answer(1)\nexcept:\n    send(1)": 1,
    "import math as m\nfrom statistics import mean as average\nm.ceil(average([1, 2]))": 2,
    "import datetime\ndatetime.date(2026, 3, 1) == x.due": True,
    "from tools import page\npage(3).next is None": True,
}
WRITES = {
    "if odd_values().pair != (1, 2):\n    send(1)": [],
    "'ok' in (send(n) for n in [1, 2])": [1],
    "r = odd_values()\nsend(r.net + r.tax)": [120],
    "if 1 not in odd_values().done:\n    send(1)": [],
    "try:\n    send('A-2')\nexcept ToolError as e:\n    send(str(e))": ["No such address."],
}
OFFICE_TASKS = {
    """for inv in xs:
    if inv.due >= "2026-04-01":
        continue
    send(inv.id)
final_answer("Reminded")""": "Reminded",
    """from collections import defaultdict
owed = defaultdict(Decimal)
for inv in xs:
    owed[inv.email.strip().lower()] += inv.total
print({k: f"{v:,.2f}" for k, v in owed.items() if v > 50})""": {"ann@a.example": "107.25"},
    """from collections import Counter
tag, n = Counter(t for inv in xs for t in inv.tags).most_common(1)[0]
print(f"{tag}: {n}")""": "vip: 2",
    """rows, cursor = [], 1
while cursor is not None:
    result = page(cursor)
    rows.extend(result["rows"])
    cursor = result.get("next")
sum(r["hours"] for r in rows)""": 15.0,
    """failed = []
for inv in xs:
    try:
        send(inv.id)
    except Exception as e:
        failed.append({"id": inv.id, "error": str(e)})
final_answer(failed)""": [{"id": "A-2", "error": "No such address."}],
    """from datetime import date
today = date.fromisoformat("2026-04-01")
late = {inv.id: (today - inv.due).days for inv in xs if inv.due < today}
max(late, key=late.get)""": "B-3",
    """from decimal import Decimal, ROUND_HALF_UP
vat = sum((inv.total for inv in xs), Decimal("0")) * Decimal("0.21")
str(vat.quantize(Decimal("0.01"), rounding=ROUND_HALF_UP))""": "26.83",
    """top = sorted(xs, key=lambda i: (-i.total, i.id))[:2]
"\\n".join(f"{n}. {i.id:<4}{i.total:>7.2f}" for n, i in enumerate(top, start=1))""": (
        "1. A-1  100.00\n2. A-2   20.50"
    ),
    """seen, twice = set(), []
for inv in xs:
    if (key := inv.email.casefold()) in seen:
        twice.append(inv.id)
    seen.add(key)
twice""": ["B-3"],
    """from datetime import timedelta
day = x.due
while day.weekday() >= 5:
    day += timedelta(days=1)
day.strftime("%A %d %B")""": "Monday 02 March",
    """from datetime import datetime, timedelta
start = datetime.fromisoformat(page(1)["rows"][0]["at"])
(start + timedelta(minutes=45)).time().isoformat(timespec="minutes")""": "10:15",
    """import json
json.dumps({"due": x.due, **json.loads('{"n": 1}')}, default=str, sort_keys=True)""": (
        '{"due": "2026-03-01", "n": 1}'
    ),
    "import statistics\nround(statistics.median(float(i.total) for i in xs), 1)": 20.5,
    "sorted({i.id for i in xs} - {'A-1', 'Z-9'})": ["A-2", "B-3"],
    """months: dict[str, list[str]] = {}
for inv in xs:
    months.setdefault(f"{inv.due:%Y-%m}", []).append(inv.id)
list(dict(sorted(months.items())))""": ["2026-01", "2026-03", "2026-04"],
    """left, paid = Decimal(30), []
for inv in sorted(xs, key=lambda i: i.total):
    if inv.total > left:
        break
    left -= inv.total
    paid += [inv.id]
else:
    print("All are paid")
print(paid)""": ["B-3", "A-2"],
    "[send([i.id for i in xs[n : n + 2]]) for n in range(0, len(xs), 2)]": ["ok", "ok"],
    """team = ["Cy", "Di"]
{inv.id: team[n % len(team)] for n, inv in enumerate(xs)}""": (
        {"A-1": "Cy", "A-2": "Di", "B-3": "Cy"}
    ),
    """match = next((i for i in xs if i.id.startswith(("C", "D"))), None)
if match is None:
    final_answer("Not found")
send(match.id)""": "Not found",
    """name, _, domain = x.email.partition("@")
hours, minutes = divmod(int(page(3).rows[0].hours * 60), 60)
"%s of %s: %d:%02d" % (name.title(), domain, hours, minutes)""": "Ann of a.example: 7:30",
}


@pytest.mark.parametrize(("text", "answer"), (ANSWERS | OFFICE_TASKS).items())
def test_the_answer(office, text, answer):
    run = office.run(text)
    assert (run.status, run.answer) == ("done", answer), run.reason
    assert 1 not in office.sent


@pytest.mark.parametrize(("text", "sent"), WRITES.items())
def test_the_writes(office, text, sent):
    assert (office.run(text).status, office.sent) == ("done", sent)


@pytest.mark.parametrize(
    ("text", "words"),
    [("first = xs[3:][0]", "IndexError"), ("gross = x.total * 1.21", 'Write Decimal("1.21")')],
)
def test_a_failed_calculation_stops_the_plan_at_its_line(office, text, words):
    run = office.run(text + "\nsend(5)")
    assert (run.status, office.sent) == ("failed", [])
    assert text in run.reason
    assert words in run.reason


@pytest.mark.parametrize(
    ("line", "options", "decision", "status"),
    [
        ("send(1)", {"writes": "ask"}, None, "paused"),
        ("send(1)", {"writes": "ask"}, "reject", "failed"),
        ("send(1)", {"writes": "deny"}, None, "failed"),
        ("sorted([1], key=lambda n: send(n))", {"writes": "deny"}, None, "failed"),
        ("send('lost')", {}, None, "paused"),
        ("send('lost')", {}, "reject", "failed"),
        ("input('Who?')", {}, None, "paused"),
        ("send(1)", {"limits": Limits(steps=1)}, None, "stopped"),
        ("'x' * 10**9", {}, None, "stopped"),
    ],
)
@pytest.mark.parametrize("clause", ["except", "except Exception", "finally"])
def test_what_a_plan_cannot_catch(office, clause, line, options, decision, status):
    text = f"try:\n    {line}\n{clause}:\n    final_answer('caught')"
    run = office.run(text, **options)
    if decision:
        run.decide(run.pending.key, decision).go()
    assert (run.status, run.answer, office.sent) == (status, None, [])


def test_input_asks_a_person_afresh_each_time(office):
    run = office.run("[input('Who is next?') for n in range(2)]")
    for name in ("Ann", "Bo"):
        assert run.pending.question == "Who is next?"
        run.decide(run.pending.key, name).go()
    assert run.answer == ["Ann", "Bo"]


def test_a_question_that_nobody_can_answer_is_a_tools_failure(office):
    run = office.run("try:\n    input('Who?')\nexcept ToolError as e:\n    print(e)")
    assert run.decide(run.pending.key, "reject").go().answer == "Nobody could answer: Who?"


REFUSED = {
    "import os": "can import only",
    "from json import codecs": "can import only",
    "from math import *": "can import only",
    "import datetime\ndatetime.date.today()": "clock",
    "from datetime import datetime\ndatetime.now()": "clock",
    "x.__class__": "starts with _",
    "__import__('os')": "cannot use __import__",
    "'{0.__class__}'.format(x)": "f-string",
    "int.mro()": "no .mro()",
    "x.id = 1": "only the items",
    "del (xs[0], xs[1])": "only the items",
    "f = lambda n: (m := n)": "cannot set a name",
}
OUT_OF_REACH = [
    *(f"{name}('1')" for name in ("eval", "exec", "open", "getattr", "type", "vars", "globals")),
    "y = list(map(eval, ['1']))",
    "y = x['__class__']",
    "y = [x][0].get('__dict__')['id']",
    "y = (n for n in xs).gi_frame",
    "y = 'a'.format",
    "y = str.format_map",
    "y = Decimal.mro",
    "y = list[int].mro",
    "from datetime import date\ny = date.today",
    "import json\ny = json.codecs",
    "import json\ny = json['decoder']",
    "from collections import defaultdict\ny = defaultdict(int).default_factory",
    "try:\n    send('A-2')\nexcept Exception as e:\n    y = e.with_traceback",
    "try:\n    send('A-2')\nexcept Exception as e:\n    y = e.lines",
    "raise SystemExit",
]


@pytest.mark.parametrize(("text", "words"), REFUSED.items())
def test_what_is_refused_when_it_is_read(text, words):
    with pytest.raises(PlanError) as refusal:
        parse_plan(text)
    assert words in str(refusal.value)


@pytest.mark.parametrize("text", OUT_OF_REACH)
def test_a_name_or_a_dot_reaches_only_the_tables(office, text):
    assert (office.run(text + "\nsend(1)").status, office.sent) == ("failed", [])


def test_a_plan_cannot_change_a_module_for_the_next(office):
    before = deepcopy(MODULES)
    assert office.run("import math\nmath['pi'] = 3\nmath.clear()").status == "done"
    assert before == MODULES
