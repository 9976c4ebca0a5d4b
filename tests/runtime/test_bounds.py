"""An endless or swelling plan stops, and says where and why. Honest work is not refused."""

import subprocess
import sys

import pytest

from planexec_kit import Run, execute, parse_plan, tool
from planexec_kit.runtime import bounds, interpreter

WORK, LENGTH, DIGITS = "operations", "10,000,000 characters", "300 digits"
START = """import json, math, statistics
from collections import Counter, defaultdict
from datetime import date
ns = numbers()
"""
BIG = 't = "x" * 9000000\n'

ENDLESS = [
    "while True:\n pass",
    "while True:\n try:\n  1 / 0\n except:\n  pass\n finally:\n  continue",
    "while True:\n import json",
    "while True:\n print(1)",
    "for n in ns:\n ns.append(n)",
    "x = [1]\nfor n in ns[:40]:\n x = [x, x]",
    "x = [1]\nfor n in ns[:40]:\n x.append(x[:])",
    "x = [1 for a in ns for b in ns for c in ns if a < 0]",
    "x = sum(iter(int, 1))",
    "x = 2 in iter(int, 1)",
    "a, *b = iter(int, 1)",
    "x = max(ns, key=lambda a: max(ns, key=lambda b: max(ns)))",
    "while True:\n x = 0.5 in range(9000000)",
    "d = dict.fromkeys(ns)\nwhile True:\n x = 1 in d.values()",
    "s = set(ns)\nwhile True:\n x = next(iter(s))",
    "c = Counter(ns)\nwhile True:\n x = -c",
    "while True:\n x = statistics.stdev(ns)",
    "while True:\n x = ns.count(1)",
    "while True:\n x = '2026-03-01' in ns",
]
SWELLING = {
    't = "ab"\nwhile True:\n t += t': LENGTH,
    't = "ab"\nwhile True:\n t = f"{t}{t}"': LENGTH,
    't = "ab" * 99999999999': LENGTH,
    "x = 99999999999 * [0]": LENGTH,
    "x = list(range(10 ** 30))": LENGTH,
    'x = list("€" * 9000000)': LENGTH,
    'x = sorted("€" * 2400000)': LENGTH,
    "while True:\n ns = ns + ns": LENGTH,
    "while True:\n ns += ns": LENGTH,
    "while True:\n ns.extend(ns)": LENGTH,
    "while True:\n ns[:0] = ns": LENGTH,
    BIG + "x = []\nx.extend(t)": LENGTH,
    BIG + "x = t.join(t)": LENGTH,
    BIG + "x = t.replace('', t)": LENGTH,
    BIG + "x = t.strip('y' * 900000 + 'x')": LENGTH,
    BIG + "x = t.rfind('xy' + 'x' * 900000)": LENGTH,
    BIG + "x = '%(a)s' * 1000 % {'a': t}": LENGTH,
    'x = "a".zfill(99999999999)': LENGTH,
    'x = "a".center(99999999999)': LENGTH,
    'x = f"{1:99999999999}"': LENGTH,
    'x = format(1.5, ".999999999f")': LENGTH,
    'x = "%99999999999d" % 1': LENGTH,
    'x = "%*d" % (99999999999, 1)': LENGTH,
    'x = "%(a(b))999999999d" % {"a(b)": 1}': LENGTH,
    'x = date(2026, 3, 1).strftime("%9999Y" * 900000)': LENGTH,
    "x = json.dumps(ns, indent=999999999)": LENGTH,
    "x = json.dumps(ns, separators=('x' * 9000000, ''))": LENGTH,
    "x = sum([[1]] * 90000, [])": LENGTH,
    "x = list(map(str.zfill, ['a'], [99999999999]))": LENGTH,
    "x = str([['\\0' * 9000000] * 8, '\\U0001f600'])": LENGTH,
    "x = str([10 ** 299] * 500000)": LENGTH,
    "n = 7\nwhile True:\n n *= n": DIGITS,
    "n = 9 ** 9 ** 9": DIGITS,
    "n = round(5, -99999999999)": DIGITS,
    "n = round(ndigits=-99999999999, number=5)": DIGITS,
    "n = int(Decimal('1e999999'))": DIGITS,
    BIG + "x = [t] * 1000": WORK,
    BIG + "x = [t + 'y' for n in ns]": WORK,
    BIG + "x = [t[n:] for n in ns]": WORK,
    BIG + "x = sorted(ns, key=lambda n: t + 'y')": WORK,
    BIG + "x = []\nwhile True:\n t += 'y'\n x.append(t)": WORK,
    BIG + "x = {}\nfor n in ns:\n t += 'y'\n x[n] = t": WORK,
    BIG + "x = defaultdict(t.upper)\nfor n in ns:\n x[n]": WORK,
    BIG + "x = []\nfor n in ns:\n try:\n  float(t)\n except Exception as e:\n  x += [e]": WORK,
    "x = [list('€' * 900000) for n in ns]": WORK,
    "x = [set(range(n, 900000)) for n in ns]": WORK,
    "x = [json.loads('[' + '{},' * 900000 + '1]') for n in ns]": WORK,
    "x = []\nx.append(x)\nreport(x)": "50 levels",
    "fs = [lambda n: fs[0](n)]\ntry:\n fs[0](1)\nexcept:\n pass": "levels",
    "g = iter(ns)\nfor n in range(5000):\n g = zip(g)\nx = next(g)": "levels",
    "g = iter(ns)\nfor n in range(5000):\n g = (v for v in g)\nfor v in g:\n pass": "levels",
}
HONEST = {
    "d = {}\nfor r in rows:\n d.setdefault(r.team, []).append(r)\nlen(d)": 4,
    "d = {}\nfor r in rows:\n d[r.team] = d.get(r.team, []) + [r]\nlen(d)": 4,
    "d = defaultdict(str)\nfor r in rows:\n d[r.team] += r.note\nlen(d)": 4,
    "for k in ['id', 'team', 'day']:\n rows = sorted(rows, key=lambda r: r[k])\nlen(rows)": 4000,
    "seen = []\nfor r in rows:\n if r.email not in seen:\n  seen.append(r.email)\nlen(seen)": 4000,
    "seen = []\nfor r in rows:\n if r not in seen:\n  seen = seen + [r]\nlen(seen)": 4000,
    "days = [r.day for r in rows]\nsum(r.day in days for r in rows)": 4000,
    "ids = [r.id for r in rows]\nsum(ids.count(n) for n in ids)": 4000,
    "t = ''\nfor r in rows:\n if t != '':\n  t += ','\n t += f'{r.note}'\nlen(t)": 403_999,
    "n = 0\nwhile len(rows) > 0:\n n += rows.pop(0).id > -1\nn": 4000,
    "len(json.loads(json.dumps(rows, indent=2)))": 4000,
    "len('\\n'.join('%5d %s' % (r.id, r.email) for r in rows).splitlines())": 4000,
}


@tool
def numbers() -> list[int]:
    return list(range(2000))


@tool
def table() -> list[dict]:
    alike = {"day": "2026-03-01", "note": "x" * 100}
    return [{"id": n, "team": n % 4, "email": f"{n}@a.example"} | alike for n in range(4000)]


@tool
def echo(value: object) -> int:
    return 1


def run_of(text):
    return Run("g", [numbers, table, echo]).go(execute, parse_plan(START + text))


def assert_stopped(text, bound):
    run = run_of(text)
    assert run.status == "stopped", (text, run.reason[:300])
    line, _, why = run.reason.removeprefix("At `").partition("`: ")
    assert line in text, (text, run.reason)
    assert bound in why, (text, run.reason)


@pytest.mark.parametrize("text", ENDLESS)
def test_an_endless_plan_stops(text, monkeypatch):
    monkeypatch.setattr(bounds, "MAX_WORK", 10_000)  # the same count, sooner
    assert_stopped(text, WORK)


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory with RLIMIT_AS")
def test_swelling_plans_stop_within_a_gigabyte():
    done = subprocess.run([sys.executable, __file__], capture_output=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr.decode()[-2000:]


@pytest.mark.parametrize(("text", "answer"), HONEST.items())
def test_honest_work_is_not_refused(text, answer):
    run = run_of("rows = table()\n" + text)
    assert (run.status, run.answer) == ("done", answer), run.reason


def test_a_plan_may_make_all_its_calls_and_no_more(monkeypatch):
    monkeypatch.setattr(interpreter, "MAX_CALLS", bounds.MAX_CALLS // 50)
    monkeypatch.setattr(bounds, "MAX_WORK", bounds.MAX_WORK // 50)
    run = run_of("for n in ns * 2:\n x = echo(n)")
    assert run.reason.startswith("At `x = echo(n)`: The plan goes past the limit of 2,000 tool")
    assert sum(event["event"] == "result" for event in run.events) == 2_000


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    for swelling, its_bound in SWELLING.items():
        assert_stopped(swelling, its_bound)
