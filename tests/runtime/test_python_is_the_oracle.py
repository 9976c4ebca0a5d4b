"""Generated programs make the writes that Python makes, in its order, and give its answer."""

import os
import random
import re
import subprocess
import sys
import warnings
from copy import deepcopy

import pytest

from planexec_kit import Run, ToolError, execute, parse_plan, tool

EXAMPLES = int(os.environ.get("ORACLE_EXAMPLES", "150"))

# In a form, <N> is a number, <L> a list, <S> a set, <T> a test, <X> a text, <D> a date, <G> a
# generator, <V> any value and <B> a block. The first list of a pair ends the recursion.
FORMS = {
    "N": (
        "a; b; 0; 1; 2; 7; -3",
        "read(<N>); read(<N>); write(<V>); risky(<N>); (<N> + <N>); (<N> - <N> * <N>); -(<N>); "
        "(<N> % 7); (<N> // <N>); (<N> % 5) ** 2; (<N> & <N> | <N> ^ +1); len(<L>); sum(<G>); "
        "max(<L>, default=<N>); min(<N>, <N>); round(<N> / 3); <L>[<N> % 2]; d[<N> % 3]; "
        "(<N> if <T> else <N>); (<N> or <N>); (<N> and <N>); (a := <N>); next(g, <N>); "
        "next(<G>, 4); d.get(<N>, <N>); xs.pop(); d.pop(<N>, 0); d.setdefault(<N>, <N>); "
        "max(<L> + [1], key=lambda v: <M>); (lambda v, w: <M> - w)(<N>, <N>); <X>.count('1'); "
        "<D>.day; (<D> - <D>).days; int(<X>[:1]); <L>.index(<N>); len(<S>); "
        "sum(1 / v for v in <G>).is_integer(); sum(write(v) if v else None for v in <L>); "
        "Counter(<L>)[<N>]; int(Decimal(<N>) / 4 * Decimal('1.21')); max(*<L>, <N>, 0)",
    ),
    "M": ("v; v % 3; read(v); write(v); risky(v); v + a", "v + read(v)"),
    "L": (
        "xs; ys; [1, 2]; [3, 0, 5]",
        "[<N>, <N>]; [*<L>, <N>]; <L>[1:]; <L>[::-1]; <L>[<N>:<N>]; (<L> + <L>); rows(<N>); "
        "sorted(<L>, key=lambda v: <M>, reverse=bool(<T>)); [<M> for v in <L>]; list(<G>); "
        "[a for a in <L> if a > 0 if read(a)]; [v * w for v in <L>[:2] for w in rows(v)]; "
        "[b for v in <L> if (b := <M>)]; sorted(<S>); list(d); list(d.values()); "
        "[i * v for i, v in enumerate(<G>)]; [v - w for v, w in zip(<G>, <L>)]; "
        "list(range(<N> % 4)); list({<M>: read(v) for v in <L>}.values()); (<L> * 2)",
    ),
    "G": (
        "g; iter(ys[:]); (write(v) for v in [1, 2, 3, 4])",
        "(<M> for v in <L>[:4]); (v for v in <L>[:4] if <M>); map(lambda v: <M>, <L>[:4]); "
        "filter(lambda v: <M>, <G>); reversed(<L>[:4]); (<M> for v in <G>)",
    ),
    "S": ("s; {1, 2}", "set(<L>); {<N>, <N>}; {<M> for v in <L>}; (<S> | <S>); (<S> - <S>)"),
    "T": (
        "a > b; xs; 0 < a <= 5; True",
        "<N> < <N>; <N> <= <N> != <N>; <N> in <L>; <N> not in <S>; <N> in <G>; <N> in d; "
        "(not <T>); (<T> and <T>); (<T> or <T>); any(<G>); all(<G>); xs is ys; <L> == <L>; "
        "d.get(<N>) is not None; <D> >= <D>; <D> in [<D>]; <X> in <X>; <S> <= <S>; "
        "isinstance(<V>, int | str); (<N>, <N>) > (<N>, <N>)",
    ),
    "X": (
        "t; 'Ab 1'",
        "f'{a * 1.5:.1f} {xs!r:>{b % 9}}'; str(<V>); <X>.upper(); (<X> + <X>); <D>.isoformat(); "
        "'-'.join(str(v) for v in <G>); <X>.replace('1', <X>[:2]); <X>.split(' ')[-1]; "
        "('%03d %s' % (<N>, <L>)); json.dumps(d); format(<D>, '%d %b'); "
        'f"{read(a)}:{write(b):03}"',
    ),
    "D": ("date(2026, 3, 1)", "(<D> + timedelta(days=<N> % 40)); <D>.replace(day=<N>)"),
    "V": ("<N>; <L>; <X>", "<N>; <L>; <X>; <D>; (<N>, <X>); {'k': <N>, **d}; Decimal(<N>) / 8"),
    "line": (
        "a = <N>; b: int = <N>; a = b = <N>; a += <N>; b %= 5; write(<V>); write(<V>); "
        "print(<N>); ys = xs; xs = <L>; xs += <L>[:2]; ys *= <N> % 3; xs.append(<N>); "
        "xs.extend(<L>[:2]); ys.sort(key=lambda v: <M>); xs[<N> % 2] = <N>; xs[:1] = <L>[:2]; "
        "d[<N> % 3] = <N>; d[<N> % 3] += <N>; del d[<N> % 3]; del xs[:1], ys[0]; s.add(<N>); "
        "s -= <S>; a, b = <N>, <N>; a, b = <G>; a, *ys = <L>; [a, (b, d[0])] = <N>, <L>; "
        "*xs, b = <G>; g = <G>; t = <X>[:9]; t += <X>[:3]; pass; assert <T>, <X>; "
        "if <T>: raise ValueError(<N>); if <T>: raise KeyError from ValueError(<N>); <jump>",
        "if <T>:<B>; if <T>:<B>\nelif <T>:<B>\nelse:<B>; for b in <L>[:3]:<R>; "
        "for a in <G>:<R>\nelse:<B>; for a, b in list(d.items())[:3]:<R>; "
        "while (n := n + 1) % 4 and <T>:<R>\nelse:<B>; while (n := n + 1) % 3:<R>; "
        "try:<B>\nexcept Exception:<B>; try:<B>\nfinally:<B>; "
        "try:<B>\nexcept ToolError as e:\n    write(str(e))\nexcept (KeyError, ValueError):<B>"
        "\nelse:<B>\nfinally:<B>; try:<B>\nexcept ArithmeticError:<B>\n    raise\nexcept:<B>",
    ),
}
START = """import json
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
a, b, n, t = read(1), 2, 0, "x1"
xs, ys, d, s, g = [4, 1], [3], {0: 1, 1: 5}, {2}, iter([5, 6])
"""


def program(seed):
    choose = random.Random(seed).choice

    def block(depth, in_loop):
        lines = [fill("line", depth, in_loop) for _ in range(choose([1, 2, 3]))]
        return "".join(f"\n    {row}" for line in lines for row in line.split("\n"))

    def fill(kind, depth, in_loop=False):
        def part(found):
            if found[1] in "BR":
                return block(depth + 1, in_loop or found[1] == "R")
            if found[1] == "jump":
                return choose(["break", "continue"]) if in_loop else "pass"
            return fill(found[1], 0 if kind == "line" else depth + 1)

        leaves, others = FORMS[kind]
        forms = choose([leaves, others, others][: 3 - depth] or [leaves])
        form = choose([*forms.split("; "), *["if <T>: <jump>"] * 8 * (in_loop and depth > 1)])
        form = "<jump>" if form == "if <T>: <jump>" and depth > 2 else form
        return re.sub(r"<([A-Z]|jump)>", part, form)

    tried = [f"try:{block(1, False)}\nexcept Exception:\n    write('caught')" for _ in range(2)]
    return START + "\n".join([*tried, fill("line", 0), "print([a, b, xs, ys, t, sorted(s)])"])


class World:
    """Reads see every write before them, so a read that runs too early or too late shows."""

    def __init__(self, writes=()):
        self.writes = writes = list(writes)

        @tool
        def read(n: int) -> int:
            return (n * 7 + len(writes)) % 11

        @tool
        def rows(n: int) -> list[int]:
            return [(n + k + len(writes)) % 5 for k in range(n % 4)]

        @tool
        def risky(n: int) -> int:
            if (n + len(writes)) % 3 == 0:
                raise ToolError("Not today.")
            return n + 1

        @tool(writes=True)
        def write(value: object) -> int:
            writes.append(repr(value))
            return len(writes)

        self.tools = [read, rows, risky, write]


def by_python(text):
    """The writes, the status and the answer; or None if it is long, or has a := out of place."""
    world, printed = World(), []
    names = {each.name: each.function for each in world.tools} | {"ToolError": ToolError}
    names["print"] = lambda value: printed.append(deepcopy(value))
    events = iter(range(3_000))

    def count(frame, event, argument):
        if next(events, None) is None:
            raise SystemExit
        return count

    tracer = sys.gettrace()
    try:
        with warnings.catch_warnings(action="ignore"):
            code = compile(text, "plan", "exec")
        sys.settrace(count)
        exec(code, names)
        ending = "done", printed[0] if len(printed) == 1 else printed
    except (SyntaxError, SystemExit):
        return None
    except Exception:
        ending = "failed", None
    finally:
        sys.settrace(tracer)
    return (world.writes, *ending) if next(events, None) else None


def examples(first, count):
    for seed in range(first, first + count):
        text = program(seed)
        if expected := by_python(text):
            yield text, parse_plan(text), expected


def ending(world, run):
    return world.writes, run.status, run.answer


@pytest.mark.parametrize("workers", [1, 3])
def test_the_writes_and_the_answer_are_pythons(workers):
    statuses = []
    for text, plan, expected in examples(workers * 1_000_000, EXAMPLES):
        world = World()
        run = Run("g", world.tools, writes="allow").go(execute, plan, workers=workers)
        assert ending(world, run) == expected, f"{text}\n{run.reason}"
        statuses.append(run.status)
    assert statuses.count("done") > EXAMPLES / 3
    assert "failed" in statuses


def test_a_restart_at_any_event_changes_nothing(tmp_path):
    for number, (text, plan, expected) in enumerate(examples(0, EXAMPLES // 15)):
        whole, path = tmp_path / f"{number}.jsonl", tmp_path / "cut.jsonl"
        events = Run("g", World().tools, path=whole, writes="allow").go(execute, plan).events
        lines = whole.read_bytes().splitlines(keepends=True)
        for cut in range(1, min(len(lines), 40)):
            path.write_bytes(b"".join(lines[:cut]))
            made = sum(e["event"] == "result" and e["writes"] for e in events[:cut])
            world = World(expected[0][:made])
            run = Run("g", world.tools, path=path, writes="allow")
            run.go(execute, plan, workers=1 + cut % 2 * 2)
            if events[cut - 1]["event"] == "write":  # begun, and in this world not made
                run.decide(run.pending.key, "approve").go()
            assert ending(world, run) == expected, f"{text}\ncut at {cut}: {run.reason}"


def test_a_pause_at_every_write_changes_nothing(tmp_path):
    for number, (text, plan, expected) in enumerate(examples(2_000_000, EXAMPLES // 5)):
        world, path = World(), tmp_path / f"{number}.jsonl"
        while (run := Run("g", world.tools, path=path).go(execute, plan)).status == "paused":
            run.decide(run.pending.key, "approve")
        assert ending(world, run) == expected, f"{text}\n{run.reason}"


RESUME = """
import sys
from planexec_kit import Run, execute, parse_plan, tool

@tool
def tags() -> dict[str, set[str]]:
    return {"all": set("abcdefgh")}

@tool(writes=True)
def send(value: object) -> int:
    return 1

plan = parse_plan('''
from collections import defaultdict
s, d = tags().all, defaultdict(set)
d[1].update(s)
made = [s, d[1], s.copy(), s | {"x"}, s.union("yz"), {c for c in s}, dict.fromkeys(s).keys() - "a"]
send([[list(each), [*each], f"{each}", "".join(each), list(dict.fromkeys(each))] for each in made])
for letter in set("stuvw"):
    send(letter)
''')
run = Run("g", [tags, send], path=sys.argv[1], writes="allow").go(execute, plan)
print(run.status, len(run.events))
"""


def test_sets_are_in_the_same_order_in_another_process(tmp_path):
    command = [sys.executable, "-c", RESUME, tmp_path / "run.jsonl"]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}, text=True)
        for seed in "12"
    )
    assert first.startswith("done")
    assert second == first
