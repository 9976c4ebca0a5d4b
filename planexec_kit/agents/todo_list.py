"""A todo list, and the two tools through which a model keeps it."""

from dataclasses import dataclass, field

from planexec_kit.analysis.history import Todos
from planexec_kit.runtime.tools import Tool, ToolError, tool


@dataclass
class TodoList:
    """The tools only compute. `current` is set from their results, so a replay restores it."""

    current: Todos = field(default_factory=lambda: Todos([], [], []))

    @property
    def tools(self) -> dict[str, Tool]:
        @tool
        def write_todos(
            done: list[str] = [],  # noqa: B006 (never changed)
            in_progress: list[str] | str = [],  # noqa: B006
            pending: list[str] = [],  # noqa: B006
        ) -> Todos:
            """Replace your todo list."""
            active = [in_progress] if isinstance(in_progress, str) else in_progress
            return rewritten(self.current, done, active, pending)

        @tool
        def read_todos() -> Todos:
            """Show your todo list."""
            return self.current

        return {"write_todos": write_todos, "read_todos": read_todos}


def rewritten(old: Todos, done: list[str], in_progress: list[str], pending: list[str]) -> Todos:
    """The new list. A done item that is left out is kept; any other is pruned as stale."""
    status: dict[str, str] = {}
    for name, items in (("done", done), ("in_progress", in_progress), ("pending", pending)):
        for item in filter(None, map(str.strip, items)):
            status.setdefault(item, name)  # listed twice, it is as far on as it is said to be
    status = dict.fromkeys(old.done, "done") | status

    def having(name: str) -> list[str]:
        return [item for item in status if status[item] == name]

    if len(active := having("in_progress")) > 1:
        raise ToolError(
            f'Only one item can be in progress. Keep "{active[0]}" there, '
            "and put the others in pending. The list is unchanged."
        )
    return Todos(having("done"), active, having("pending"))
