"""The call to `go`, as the journal stores it, so that `go()` can repeat it after a restart."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.notation import read_notation
from planexec_kit.plans.plan import Plan
from planexec_kit.runtime.state import Event

Agent = Callable[..., Any]  # takes the Run first, and returns the answer

KIT_AGENTS = "planexec_kit.agents"  # a file may name only these: it must never choose code to run


@dataclass
class Invocation:
    agent: Agent
    args: tuple[Any, ...]
    options: dict[str, Any]

    def stored(self) -> dict[str, Any]:
        """The agent's name, with its arguments if they can be stored."""
        arguments = None
        if is_kit_agent(self.agent):
            options = {name: value for name, value in self.options.items() if name != "executor"}
            if all(map(is_storable, [*self.args, *options.values()])):
                arguments = {
                    "args": [pack(value) for value in self.args],
                    "options": {name: pack(value) for name, value in options.items()},
                }
        return {"agent": getattr(self.agent, "__name__", "agent"), "arguments": arguments}

    @classmethod
    def from_event(cls, event: Event | None) -> "Invocation":
        if event is None:
            raise UsageError("This run has not started. Name an agent: run.go(execute, plan).")
        name = event["agent"]
        if event["arguments"] is None:
            raise UsageError(f"To resume, name the agent and its arguments: run.go({name}, ...).")
        args, options = event["arguments"]["args"], event["arguments"]["options"]
        unpacked = {option: unpack(value) for option, value in options.items()}
        return cls(kit_agent(name), tuple(map(unpack, args)), unpacked)


def is_kit_agent(value: Any) -> bool:
    agents = importlib.import_module(KIT_AGENTS)
    return any(value is getattr(agents, name) for name in agents.__all__)


def kit_agent(name: str) -> Agent:
    agents = importlib.import_module(KIT_AGENTS)
    if name not in agents.__all__:
        raise UsageError(f"To resume, name the agent and its arguments: run.go({name}, ...).")
    agent: Agent = getattr(agents, name)
    return agent


def is_storable(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(item, str) for item in value)
    return value is None or isinstance(value, Plan | str | int | float) or is_kit_agent(value)


def pack(value: Any) -> Any:
    if isinstance(value, Plan):
        return {"plan": str(value)}
    if isinstance(value, list | tuple):
        return list(value)
    return {"agent": value.__name__} if callable(value) else value


def unpack(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return read_notation(value["plan"]) if "plan" in value else kit_agent(value["agent"])
