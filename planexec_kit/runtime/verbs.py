"""An agent touches the world in three ways: it asks the model, calls a tool, consults a person."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.calls import Call
from planexec_kit.runtime.journal import Journal
from planexec_kit.runtime.model import Message, Model, Reply, no_model
from planexec_kit.runtime.permissions import Permissions
from planexec_kit.runtime.replay import Replay
from planexec_kit.runtime.state import Event
from planexec_kit.runtime.tools import Tool


class Verbs:
    """The agent's half of a `Run`. A key that has a record returns it; nothing is done again."""

    def __init__(
        self,
        tools: dict[str, Tool],
        models: Mapping[str, Model],
        permissions: Permissions,
        journal: Journal,
    ) -> None:
        self.tools, self._models = tools, models
        self._permissions, self._journal = permissions, journal
        self._pass: Replay | None = None  # only while an agent is at work

    @property
    def goal(self) -> str:
        """The newest goal; for an agent at work, the one that it has adopted."""
        goals = self._journal.state.goals or [self._journal.goal or ""]
        return goals[self._pass.goal_number if self._pass else -1]

    def ask(self, key: str, messages: list[Message], role: str = "planner") -> Reply:
        """Ask the model."""
        return self._replay.ask(key, messages, role, self._models.get(role, no_model))

    def call(
        self, key: str, step: Step, context: Mapping[str, Any], own: Tool | None = None
    ) -> Any:
        """Call a step's tool, under a key such as "1/refund". Raises `Blocked` if it fails.

        own: a tool of the agent's that touches nothing outside it, such as its todo list.
        """
        call = self.prepare(key, step, context, own)
        if job := call.begin():
            call.finish(job())
        return call.result()

    def prepare(
        self, key: str, step: Step, context: Mapping[str, Any], own: Tool | None = None
    ) -> Call:
        """The same call in parts, for a scheduler that runs the slow part elsewhere."""
        tools = {own.name: own} if own else self.tools
        return Call(self._replay, tools, None if own else self._permissions, key, step, context)

    def close_step(self, key: str, step: Step, answer: str = "", error: str | None = None) -> None:
        """Record how a step with no tool ended, once the calls inside it are over."""
        details = {"value": answer} if error is None else {"error": error}
        self._replay.close_step(key, step, "ok" if error is None else "error", **details)

    def consult(self, key: str, question: str, kind: str = "fact") -> Any:
        """Ask a person. Until they answer, the run is paused."""
        return self._replay.consult(self._replay.under_goal(key), kind, question)["answer"]

    def note(self, key: str, kind: str, text: str, **details: Any) -> None:
        """Keep something that the agent worked out, such as its plan, for people to see."""
        self._replay.note(key, kind, text, details)

    def once(self, key: str, function: Callable[[], Any]) -> Any:
        """A value that might differ next time, such as the date: a replay gets the first one."""
        return self._replay.once(key, function)

    def so_far(self) -> Sequence[Event]:
        """The journal up to the last call that the agent has reached. It holds no future."""
        return self._journal.events[: self._replay.reached]

    def adopt_goal(self) -> str:
        """After `GoalChanged`: take up the new goal, and return it."""
        return self._replay.adopt_goal()

    def check_goal(self) -> None:
        """As an agent's last act: raise `GoalChanged` if its goal is out of date."""
        self._replay.check_goal()

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Plan mode: inside this block the tool layer refuses every write."""
        before, self._permissions.read_only = self._permissions.read_only, True
        try:
            yield
        finally:
            self._permissions.read_only = before

    @property
    def _replay(self) -> Replay:
        if self._pass is None:
            raise UsageError("Start an agent with run.go(agent, ...); do not call it directly.")
        return self._pass
