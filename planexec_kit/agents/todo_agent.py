"""ReAct with a todo list: the model writes down the whole job, and ticks it off as it goes."""

from dataclasses import dataclass, field

from planexec_kit.agents.prompts import PROMPTS, Prompts, task_text
from planexec_kit.agents.react import ReactLoop
from planexec_kit.agents.turns import Turn
from planexec_kit.analysis.history import Todos
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.model import conversation
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, Stopped
from planexec_kit.runtime.tools import Tool, ToolError, tool


def todo_agent(run: Run, *, prompts: Prompts = PROMPTS) -> str:
    """ReAct that keeps a todo list, and is not done while the list has open items."""
    task = task_text(run.goal, run.tools.values())
    loop = TodoLoop(run, prompts, conversation(prompts.todo, *prompts.todo_examples, task))
    return loop.through_goal_changes(loop.answer_or_partial, prompts.todo_goal_changed)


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


@dataclass
class TodoLoop(ReactLoop):
    """Its two tools only compute. `todos` is set from their results, so a replay restores it."""

    todos: Todos = field(default_factory=lambda: Todos([], [], []))

    @property
    def tools(self) -> dict[str, Tool]:
        @tool(writes=False)
        def write_todos(
            done: list[str] = [],  # noqa: B006 (never changed)
            in_progress: list[str] | str = [],  # noqa: B006
            pending: list[str] = [],  # noqa: B006
        ) -> Todos:
            """Replace your todo list."""
            active = [in_progress] if isinstance(in_progress, str) else in_progress
            return rewritten(self.todos, done, active, pending)

        @tool
        def read_todos() -> Todos:
            """Show your todo list."""
            return self.todos

        return {"write_todos": write_todos, "read_todos": read_todos}

    def until_answer(self) -> str:
        """An early answer is sent back with the list, once for each state of the list."""
        reminded_of: list[Todos] = []
        while True:
            answer, todos = super().until_answer(), self.todos
            still_open = [*todos.in_progress, *todos.pending]
            if still_open and todos not in reminded_of:
                reminded_of.append(todos)
                self.tell(f"You are not done. {self.read_back(f'turn{self.turns}')}")
                continue
            self.run.check_goal()
            if still_open:
                raise Stopped(
                    f"The model answered, but these items are not done: {'; '.join(still_open)}",
                    answer,
                )
            return answer

    def act(self, key: str, turn: Turn) -> tuple[str, str]:
        step, before = turn.action, self.todos
        if step is None or step.tool not in ("write_todos", "read_todos"):
            return super().act(key, turn)
        if step.tool == "read_todos":
            return step.call, self.read_back(key)
        try:
            self.todos = self.use(key, step)
        except Blocked as block:
            return step.call, f"FAILED: {block.errors[step.id]}"
        if self.todos.done != before.done:
            return step.call, self.read_back(key)
        return step.call, f"Saved. {next_move(self.todos)}"

    def read_back(self, key: str) -> str:
        """Put the whole list at the end of the conversation, where the model attends best."""
        todos = self.use(key, Step("todos", "read_todos"))
        return f"Your list:\n{todos}\n{next_move(todos)}"

    def use(self, key: str, step: Step) -> Todos:
        own = self.tools[step.tool or ""]
        todos: Todos = self.run.call(f"{key}/{own.name}", step, self.context, own=own)
        return todos


def next_move(todos: Todos) -> str:
    if todos.in_progress:
        return f"Now do: {todos.in_progress[0]}"
    if todos.pending:
        return f"Put the next item in progress: {todos.pending[0]}"
    return "Nothing is left. Give your Answer." if todos.done else "The list is empty."
