"""ReAct: think, act, observe, and again. There is no stored plan; each move follows the last."""

from collections import Counter
from dataclasses import dataclass, field, replace

from planexec_kit.agents.answering import write_answer
from planexec_kit.agents.drafts import AUTOMATIC_NAME
from planexec_kit.agents.prompting import task_text
from planexec_kit.agents.react_turns import Turn, opening, read_turn
from planexec_kit.plans.arguments import Context
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, GoalChanged, Stopped
from planexec_kit.runtime.values import show

REPEATS_ALLOWED = 2  # the same call with the same outcome, once more than this, is a loop
SEEN_BEFORE = " You have had this result before. Do something else, or give your Answer."


class Looping(Exception):
    """The model keeps making a move that tells it nothing new."""


def react(run: Run) -> str:
    """Let the model choose one tool call at a time, until it answers."""
    loop = ReactLoop(run, opening(task_text(run.goal, run.tools.values())))
    while True:
        try:
            try:
                answer = loop.until_answer()
            except Looping as why:
                raise Stopped(str(why), write_answer(run, "\n".join(loop.evidence))) from None
            run.check_goal()
            return answer
        except GoalChanged:
            loop.seen.clear()
            loop.tell(f"The goal has changed. Keep what is done.\nGoal: {run.adopt_goal()}")


@dataclass
class ReactLoop:
    run: Run
    messages: list[Message]
    prefix: str = ""  # of its keys; the hybrid gives each step's loop its own
    context: Context = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    seen: Counter[tuple[str, str]] = field(default_factory=Counter)
    turns: int = 0
    writes_done: set[str] = field(default_factory=set)

    def until_answer(self) -> str:
        while True:
            self.turns += 1
            key = f"{self.prefix}turn{self.turns}"
            turn = read_turn(self.run.ask(key, self.messages, role="executor"))
            self.messages.append({"role": "assistant", "content": turn.said})
            if turn.answer is not None:
                return turn.answer
            move, outcome = self.act(key, turn)
            self.seen[move, outcome] += 1
            if self.seen[move, outcome] > REPEATS_ALLOWED:
                raise Looping(f"No progress: the model keeps repeating {move}.")
            self.tell(f"Observation: {outcome}" + SEEN_BEFORE * (self.seen[move, outcome] > 1))

    def act(self, key: str, turn: Turn) -> tuple[str, str]:
        """The move that the model made, and what came of it. Its mistakes go back to it."""
        step = turn.action
        if step is None:
            return "an unusable reply", f"FAILED: {turn.fault}"
        if AUTOMATIC_NAME.fullmatch(step.id):
            step = replace(step, id=f"step{self.turns}")
        try:
            self.context[step.id] = self.run.call(f"{key}/{step.id}", step, self.context)
            outcome = show(self.context[step.id])
            self.evidence.append(f"{step.id} = {step.call} -> {outcome}")
            if self.run.tools[step.tool or ""].writes and step.call not in self.writes_done:
                self.writes_done.add(step.call)
                self.seen.clear()  # the world has moved on, so looking again is no loop
        except Blocked as block:
            outcome = f"FAILED: {block.errors[step.id]}"
            self.evidence.append(f"{step.call} {outcome}")
        return step.call, outcome

    def tell(self, text: str) -> None:
        if self.messages[-1]["role"] == "user":  # some servers refuse two user turns in a row
            text = f"{self.messages.pop()['content']}\n\n{text}"
        self.messages.append({"role": "user", "content": text})
