"""A small world for the runtime's tests, and scripted models that answer by content."""

import json
import re
from dataclasses import dataclass

from planexec_kit import (
    Reply,
    Run,
    ToolError,
    execute,
    hybrid,
    need_fact,
    parse_plan,
    plan_and_execute,
    plan_mode,
    react,
    rewoo,
    todo_agent,
    tool,
    with_review,
)
from planexec_kit.analysis.failure_check import failure_check

GOAL = "Charge order A-1 and ship it."
PRICED = "Charge 40 for order A-1, or else A-2, and ship it."  # so that no look-up is needed
PLAN = 'order = find("A-1")\npaid = charge(order.id, order.total)\nsent = post(order.id)'
BLOCKED_PLAN = PLAN.replace("post(", "courier(")
REPORT = "Charged 40 and posted."


@dataclass
class Order:
    id: str
    total: int


class Till:
    """Every call goes on a log. On a file, the log outlives a killed process."""

    def __init__(self, log_path=None, while_charging=lambda: None):
        self.log_path, self.lines = log_path, []

        @tool
        def find(order_id: str) -> Order:
            self.note(f"find {order_id}")
            return Order(order_id, 40)

        @tool
        def stock(order_id: str) -> int:
            self.note(f"stock {order_id}")
            return 7

        @tool
        def address(order_id: str) -> str:
            return need_fact(f"Where does {order_id} go?")

        @tool(writes=True)
        def charge(order_id: str, amount: int) -> str:
            self.note(f"charge {order_id} {amount}")
            while_charging()
            return "charged"

        @tool(writes=True)
        def courier(order_id: str) -> str:
            self.note(f"courier {order_id}")
            raise ToolError("No courier today.")

        @tool(writes=True)
        def post(order_id: str) -> str:
            self.note(f"post {order_id}")
            return "posted"

        self.tools = [find, stock, address, charge, courier, post]

    def note(self, line):
        self.lines.append(line)
        if self.log_path:
            with self.log_path.open("a", encoding="utf-8") as log:
                log.write(line + "\n")

    @property
    def log(self):
        if self.log_path and self.log_path.exists():
            return self.log_path.read_text(encoding="utf-8").splitlines()
        return self.lines

    def count(self, start):
        return sum(line.startswith(start) for line in self.log)

    def run(self, path=None, writes="allow", goal=GOAL, **options):
        return Run(goal, self.tools, path=path, writes=writes, **options)


def says(text):
    return lambda messages: Reply(text, prompt_tokens=100, completion_tokens=10)


def planner(first, cues=None):
    """Replies by the first cue in the newest goal or the last message, else with its first plan."""

    def model(messages):
        goals = re.findall("Goal: .*", "\n".join(message["content"] for message in messages))
        last = goals[-1] + messages[-1]["content"]
        return next((reply for cue, reply in (cues or {}).items() if cue in last), first)

    return model


def actor(*moves):
    """Makes the move after those that the conversation already shows. The last one repeats."""

    def model(messages):
        start = max(n for n, m in enumerate(messages) if "Tools:" in m["content"])
        made = sum(message["role"] == "assistant" for message in messages[start:])
        return moves[min(made, len(moves) - 1)]

    return model


def roles(plan=PLAN, cues=None, moves=(), review="Verdict: PASS"):
    return {
        "planner": planner(plan, cues),
        "executor": actor(*moves),
        "writer": says(REPORT),
        "reviewer": says(review),
    }


def todos(done=(), in_progress=(), pending=()):
    lists = (json.dumps(list(items)) for items in (done, in_progress, pending))
    return "Action: write_todos(done={}, in_progress={}, pending={})".format(*lists)


def kinds(run):
    return [event["event"] for event in run.events]


def outcomes(run):
    return {e["key"]: e["outcome"] for e in run.events if e["event"] == "result"}


FIND, CHARGE, POST = 'Action: find("A-1")', 'Action: charge("A-1", 40)', 'Action: post("A-1")'
ANSWER = f"Answer: {REPORT}"
FAN_OUT = 'a = stock("A-1")\nb = stock("A-2")\n' + PLAN + '\nc = stock("A-3")\nd = stock("A-4")'
REPLAN = {"FAILED": 'again = charge("A-1", 40)\nsent = post("A-1")'}
TODO_MOVES = [todos([], ["Pay"], ["Send"]), CHARGE, todos(["Pay"], ["Send"]), POST, todos(["Send"])]

# name -> the agent, its arguments, its options and its models. Each charges A-1 once, and posts it.
AGENTS = {
    "execute": (execute, [parse_plan(PLAN)], {}, roles()),
    "parallel": (execute, [parse_plan(FAN_OUT)], {"workers": 3}, roles()),
    "replan": (plan_and_execute, [], {}, roles(BLOCKED_PLAN, REPLAN)),
    "rewoo": (rewoo, [], {}, roles()),
    "react": (react, [], {}, roles(moves=[FIND, CHARGE, POST, ANSWER])),
    "hybrid": (
        hybrid,
        [],
        {},
        roles(
            'order = find("A-1")\npaid = ...  # Charge it\nsent = post("A-1")',
            None,
            [CHARGE, ANSWER],
        ),
    ),
    "plan_mode": (plan_mode, [], {}, roles(moves=[FIND, CHARGE, "Answer: It costs 40."])),
    "todo": (todo_agent, [], {}, roles(moves=[FIND, *TODO_MOVES, ANSWER])),
    "reviewer": (with_review, [rewoo], {"criteria": ["It is paid.", "It is sent."]}, roles()),
}


def start(name, till, path=None, **options):
    """Go with the named agent, approving any plan that it proposes."""
    agent, args, agent_options, models = AGENTS[name]
    run = till.run(path, **{"roles": models} | options).go(agent, *args, **agent_options)
    while run.pending and run.pending.kind == "review":
        run.decide(run.pending.key, "approve").go()
    return run


def findings(run):
    return [text for found in failure_check(run.events).values() for text in found]
