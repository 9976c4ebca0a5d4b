"""The workloads on LangGraph. Only `invoke` is timed: not compiling, nor setting up SQLite."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from operator import add
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from speed_workloads import BRANCHES, FAN_SECONDS, FAN_STEPS, nap, result_of, timed

# Tracing would send every step to a server, and be timed with it.
for variable in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING"):
    os.environ[variable] = os.environ[f"{variable}_V2"] = "false"

READY = """
from typing import TypedDict
from langgraph.graph import START, StateGraph

class State(TypedDict):
    number: int

graph = StateGraph(State).add_node("double", lambda state: {"number": 2 * state["number"]})
assert graph.add_edge(START, "double").compile().invoke({"number": 1}) == {"number": 2}
"""

App = Any  # something with `invoke`, whose output has a list under "done"
Build = Callable[[int, SqliteSaver | None], App]


class Whole(TypedDict):
    """The default: each checkpoint holds all the results so far."""

    plan: list[int]
    done: Annotated[list[Any], add]


class Deltas(TypedDict):
    """Each checkpoint holds only what is new."""

    plan: list[int]
    done: Annotated[list[Any], DeltaChannel(lambda done, batches: sum(batches, done))]


def graph_chain(length: int, saver: SqliteSaver | None, schema: type = Whole) -> App:
    def do_next(state: Any) -> dict[str, Any]:
        return {"done": [result_of(state["plan"][len(state["done"])])]}

    def whither(state: Any) -> str:
        return END if len(state["done"]) == len(state["plan"]) else "executor"

    graph = StateGraph(schema)
    graph.add_node("planner", lambda _: {"plan": list(range(length))})
    graph.add_node("executor", do_next)
    graph.add_edge(START, "planner").add_edge("planner", "executor")
    return graph.add_conditional_edges("executor", whither, ["executor", END]).compile(saver)


def delta_chain(length: int, saver: SqliteSaver | None) -> App:
    return graph_chain(length, saver, Deltas)


def task_chain(length: int, saver: SqliteSaver | None) -> App:
    step = task(result_of)

    def in_turn(_: Any) -> dict[str, Any]:
        return {"done": [step(number).result() for number in range(length)]}

    return entrypoint(checkpointer=saver)(in_turn)


def invoke(app: App, results: int, config: dict[str, Any] | None = None, **options: Any) -> float:
    config = {"recursion_limit": results + 10, **(config or {})}
    return timed(
        lambda: app.invoke({"done": []}, config, **options),
        lambda state: len(state["done"]) == results,
    )


def chain(build: Build, length: int, path: Path | None = None) -> float:
    if path is None:
        return invoke(build(length, None), length)
    with closing(sqlite3.connect(path, check_same_thread=False)) as database:
        saver = SqliteSaver(database)
        saver.setup()
        thread = {"configurable": {"thread_id": "timed"}}
        return invoke(build(length, saver), length, thread, durability="sync")


def napper(seconds: float) -> Callable[[Any], dict[str, Any]]:
    return lambda _: {"done": [nap(seconds)]}


def uneven() -> float:
    graph, ends = StateGraph(Whole), []
    for branch, naps in BRANCHES.items():
        nodes = {f"{branch}{number}": seconds for number, seconds in enumerate(naps)}
        for before, name in pairwise([START, *nodes]):
            graph.add_node(name, napper(nodes[name])).add_edge(before, name)
        ends.append(list(nodes)[-1])
    graph.add_node("join", napper(0)).add_edge(ends, "join")
    return invoke(graph.compile(), sum(map(len, BRANCHES.values())) + 1)


def uneven_by_hand() -> float:
    """A task for each branch, so that neither waits for the other's steps."""
    step = task(nap)

    @task
    def follow(naps: tuple[float, ...]) -> list[float]:
        return [step(seconds).result() for seconds in naps]

    def both(_: Any) -> dict[str, Any]:
        started = [follow(naps) for naps in BRANCHES.values()]
        done = [seconds for branch in started for seconds in branch.result()]
        return {"done": [*done, step(0).result()]}

    return invoke(entrypoint()(both), sum(map(len, BRANCHES.values())) + 1)


def fan(workers: int | None = None) -> float:
    graph = StateGraph(Whole).add_node("one", napper(FAN_SECONDS)).add_node("join", napper(0))
    graph.add_conditional_edges(START, lambda _: [Send("one", {})] * FAN_STEPS, ["one"])
    app = graph.add_edge("one", "join").compile()
    return invoke(app, FAN_STEPS + 1, {"max_concurrency": workers} if workers else None)
