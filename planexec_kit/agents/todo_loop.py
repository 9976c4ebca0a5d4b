"""ReAct with a todo list: the model writes down the whole job, and ticks it off as it goes."""

from dataclasses import dataclass, field

from planexec_kit.agents.answering import write_answer
from planexec_kit.agents.prompting import conversation, task_text
from planexec_kit.agents.react_loop import Looping, ReactLoop
from planexec_kit.agents.react_turns import Turn
from planexec_kit.agents.todo_list import TodoList
from planexec_kit.analysis.history import Todos
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, GoalChanged, Stopped

TODO = """\
You reach a goal one tool call at a time, and keep a todo list. Each reply has two lines:
Thought: what is needed next, in a few words
Action: tool(arguments)
Besides the listed tools you have write_todos(done, in_progress, pending) and read_todos().
Start by writing the whole list, unless the goal is a single step. One item is in progress at a \
time: do it with a tool, then write the whole list again. Leave out items that are no longer needed.
When every item is done, end with "Answer:" in place of an action. Never guess."""

EXAMPLE_TURNS = (
    "Tools:\n"
    "lend_book(title: str, card: str) -> Loan(due)  # Lend a book to a member. [writes]\n"
    "send_note(card: str, text: str) -> str  # Write to a member. [writes]\n\n"
    'Goal: Lend "Emma" to member C-7, and tell them when it is due.',
    "Thought: There are two things to do.\n"
    'Action: write_todos(done=[], in_progress=["Lend Emma"], pending=["Tell C-7"])',
    "Observation: Saved. Now do: Lend Emma",
    'Thought: Lend it.\nAction: lend_book("Emma", "C-7")',
    'Observation: {"due": "2025-05-09"}',
    "Thought: That item is done.\n"
    'Action: write_todos(done=["Lend Emma"], in_progress=["Tell C-7"], pending=[])',
    "Observation: Your list:\n[x] Lend Emma\n[>] Tell C-7\nNow do: Tell C-7",
    'Thought: Tell them.\nAction: send_note("C-7", "Emma is due on 2025-05-09.")',
    'Observation: "sent"',
    "Thought: That item is done.\n"
    'Action: write_todos(done=["Lend Emma", "Tell C-7"], in_progress=[], pending=[])',
    "Observation: Your list:\n[x] Lend Emma\n[x] Tell C-7\nNothing is left. Give your Answer.",
    "Thought: Every item is done.\nAnswer: Emma is lent to C-7 until 2025-05-09, and they know.",
)


def todo_agent(run: Run) -> str:
    """ReAct that keeps a todo list, and is not done while the list has open items."""
    task = task_text(run.goal, run.tools.values())
    loop = TodoLoop(run, conversation(TODO, *EXAMPLE_TURNS, task))
    while True:
        try:
            try:
                return loop.until_list_is_done()
            except Looping as why:
                raise Stopped(str(why), write_answer(run, "\n".join(loop.evidence))) from None
        except GoalChanged:
            loop.seen.clear()
            loop.tell(f"The goal has changed. Write your list again.\nGoal: {run.adopt_goal()}")


@dataclass
class TodoLoop(ReactLoop):
    todos: TodoList = field(default_factory=TodoList)

    def until_list_is_done(self) -> str:
        """An early answer is sent back with the list, once for each state of the list."""
        reminded_of: list[Todos] = []
        while True:
            answer, todos = self.until_answer(), self.todos.current
            still_open = [*todos.in_progress, *todos.pending]
            if still_open and todos not in reminded_of:
                reminded_of.append(todos)
                self.tell(f"You are not done. {self.read_back(f'turn{self.turns}')}")
                continue
            self.run.check_goal()
            if still_open:
                raise Stopped(
                    f"The model answered with items open: {'; '.join(still_open)}", answer
                )
            return answer

    def act(self, key: str, turn: Turn) -> tuple[str, str]:
        step, before = turn.action, self.todos.current
        if step is None or step.tool not in ("write_todos", "read_todos"):
            return super().act(key, turn)
        if step.tool == "read_todos":
            return step.call, self.read_back(key)
        try:
            self.todos.current = self.use(key, step)
        except Blocked as block:
            return step.call, f"FAILED: {block.errors[step.id]}"
        if self.todos.current.done != before.done:
            return step.call, self.read_back(key)
        return step.call, f"Saved. {next_move(self.todos.current)}"

    def read_back(self, key: str) -> str:
        """Put the whole list at the end of the conversation, where the model attends best."""
        todos = self.use(key, Step("todos", "read_todos"))
        return f"Your list:\n{todos}\n{next_move(todos)}"

    def use(self, key: str, step: Step) -> Todos:
        own = self.todos.tools[step.tool or ""]
        todos: Todos = self.run.call(f"{key}/{own.name}", step, self.context, own=own)
        return todos


def next_move(todos: Todos) -> str:
    if todos.in_progress:
        return f"Now do: {todos.in_progress[0]}"
    if todos.pending:
        return f"Put the next item in progress: {todos.pending[0]}"
    return "Nothing is left. Give your Answer." if todos.done else "The list is empty."
