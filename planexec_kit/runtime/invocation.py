"""The call to `go`, as the journal stores it, so that `go()` can repeat it after a restart."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.notation import read_notation
from planexec_kit.plans.plan import Plan
from planexec_kit.runtime.state import Event

Agent = Callable[..., Any]  # takes the Run first, and returns the answer

# The only agents that a file may name, since it must never choose what code runs.
# The agents package fills this in: the runtime lies below it, and cannot import it.
KIT_AGENTS: dict[str, Agent] = {}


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
            raise name_it_again(name)
        args, options = event["arguments"]["args"], event["arguments"]["options"]
        unpacked = {option: unpack(value) for option, value in options.items()}
        return cls(kit_agent(name), tuple(map(unpack, args)), unpacked)


def is_kit_agent(value: Any) -> bool:
    return any(value is agent for agent in KIT_AGENTS.values())


def kit_agent(name: str) -> Agent:
    if name not in KIT_AGENTS:
        raise name_it_again(name)
    return KIT_AGENTS[name]


def name_it_again(name: str) -> UsageError:
    return UsageError(f"To resume, name the agent and its arguments: run.go({name}, ...).")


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
