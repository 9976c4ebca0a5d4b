"""ReAct: think, act, observe, and again. There is no stored plan; each move follows the last."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from planexec_kit.agents.prompts import (
    PROMPTS,
    Prompts,
    ask_the_user,
    is_a_question,
    task_text,
    write_answer,
)
from planexec_kit.agents.turns import LABEL, Turn, calls_in, read_turn, step_for, writes_a_call
from planexec_kit.errors import PlanError
from planexec_kit.plans.plan import Context, Plan
from planexec_kit.runtime.calls import Call
from planexec_kit.runtime.events import identity
from planexec_kit.runtime.model import Message, ToolCall, conversation, exchange
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, GoalChanged, NoProgress

REPEATS_ALLOWED = 2  # the same call with the same outcome, once more than this, is a loop


def react(run: Run, *, prompts: Prompts = PROMPTS, native: bool = False) -> str:
    """Let the model choose one tool call at a time, until it answers.

    native: use the API's `tools` and `tool_calls`, in place of actions that are written out.
    """
    loop = (
        NativeLoop(run, prompts, conversation(prompts.native, f"Goal: {run.goal}"))
        if native
        else ReactLoop(run, prompts, opening(prompts, task_text(run.goal, run.tools.values())))
    )
    return loop.through_goal_changes(loop.answer_or_partial, prompts.react_goal_changed)


def opening(prompts: Prompts, task: str) -> list[Message]:
    return conversation(prompts.react, *prompts.react_examples, f"{task}\n{prompts.react_request}")


@dataclass
class ReactLoop:
    run: Run
    prompts: Prompts
    messages: list[Message]
    prefix: str = ""  # of its keys; the hybrid gives each step's loop its own
    context: Context = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    seen: Counter[tuple[str, str]] = field(default_factory=Counter)
    turns: int = 0
    tried: set[str] = field(default_factory=set)  # the calls that it has made
    wanted_a_tool: bool = False  # even if what it wrote could not be read
    succeeded: set[str] = field(default_factory=set)  # the calls that have worked

    @property
    def form(self) -> str:
        return self.prompts.turn_form

    def until_answer(self) -> str:
        while True:
            key, turn = self.next_turn()
            self.messages.append({"role": "assistant", "content": turn.said})
            if turn.answer is not None:
                return turn.answer
            self.tell(f"Observation: {self.observe(key, turn)}")

    def observe(self, key: str, turn: Turn) -> str:
        """Act, and say what came of it, unless the model is going round in circles."""
        move, outcome = self.act(key, turn)
        self.seen[move, outcome] += 1
        if self.seen[move, outcome] > REPEATS_ALLOWED:
            raise NoProgress(f"No progress: the model keeps repeating {move}.")
        return f"{outcome} {self.prompts.seen_before}" if self.seen[move, outcome] > 1 else outcome

    def answer_or_partial(self) -> str:
        """The model's answer. If it loops, the run stops with an answer from the results so far."""
        try:
            answer = self.until_answer()
        except NoProgress as why:
            why.answer = write_answer(self.run, self.prompts, "\n".join(self.evidence))
            raise
        self.run.check_goal()
        return answer

    def through_goal_changes(self, work: Callable[[], str], news: str) -> str:
        while True:
            try:
                return work()
            except GoalChanged:
                self.seen.clear()
                self.tell(f"{news}\nGoal: {self.run.adopt_goal()}")

    def next_turn(self) -> tuple[str, Turn]:
        self.turns += 1
        key = f"{self.prefix}turn{self.turns}"
        reply = self.run.ask(key, self.messages, role="executor")
        is_past = self.run.recall(f"{self.prefix}turn{self.turns + 1}")  # as in an old journal
        may_ask = not is_past or self.run.recall(f"fact:{key}")
        if may_ask and is_a_question(reply) and not (reply.tool_calls or LABEL.search(reply.final)):
            self.messages += exchange(reply.text, ask_the_user(self.run, key, reply))
            return self.next_turn()
        turn = read_turn(reply, self.run.tools, self.tried, self.prompts.no_call)
        if turn.action and not turn.is_named:
            turn = Turn(turn.said, replace(turn.action, id=f"step{self.turns}"))
        return key, self.as_it_was_taken(key, turn)

    def act(self, key: str, turn: Turn) -> tuple[str, str]:
        """The move that the model made, and what came of it. Its mistakes go back to it."""
        step = turn.action
        self.wanted_a_tool |= bool(step) or "action" in map(str.lower, LABEL.findall(turn.said))
        if step is None:
            return "an unusable reply", " ".join(filter(None, ["FAILED:", turn.fault, self.form]))
        self.tried.add(step.call)
        try:
            result = self.run.call(f"{key}/{step.id}", step, self.context)
            self.context[step.id] = result
        except Blocked as block:
            outcome = f"FAILED: {block.errors[step.id]}"
            self.evidence.append(f"{step.call} {outcome}")
        else:
            record = self.run.state.records[f"{key}/{step.id}"]
            outcome = record.get("error") or self.run.show(step.id, result)  # a skip has an error
            self.evidence.append(f"{step.id} = {step.call} -> {outcome}")
            if record["writes"] and step.call not in self.succeeded:
                self.seen.clear()  # the world has moved on, so looking again is no loop
            self.succeeded.add(step.call)
        return step.call, outcome

    def tell(self, text: str) -> None:
        if self.messages[-1]["role"] == "user":  # some servers refuse two user turns in a row
            text = f"{self.messages.pop()['content']}\n\n{text}"
        self.messages.append({"role": "user", "content": text})

    def as_it_was_taken(self, key: str, turn: Turn) -> Turn:
        """A resumed run keeps to what a reply led to, however a newer release would read it."""
        asked = [each for at, each in self.run.state.requests.items() if at.startswith(f"{key}/")]
        if asked and not (asked[0].get("own") and turn.action is None):
            [step] = Plan([f"{asked[0]['step']} = {asked[0]['call']}"], self.run.tools).steps
            return Turn(turn.said, action=step)
        went_on = self.run.recall(f"{self.prefix}turn{self.turns + 1}")
        return Turn(turn.said, fault=turn.fault or "") if went_on and not asked else turn


class NativeLoop(ReactLoop):
    """The same loop through the API's tool calls. Several in one reply are made in their order."""

    @property
    def form(self) -> str:
        return self.prompts.native_form

    def until_answer(self) -> str:
        while True:
            self.turns += 1
            key = f"turn{self.turns}"
            reply = self.run.ask(key, self.messages, "executor", self.run.tools.values())
            calls = [] if reply.cut_off else calls_in(reply, self.turns)
            asked = {"tool_calls": calls} if calls else {}
            self.messages.append({"role": "assistant", "content": reply.final} | asked)
            if calls:
                self.make(key, calls)
            elif reply.cut_off or not reply.final or writes_a_call(reply.final, self.run.tools):
                fault = "That reply was empty, cut off or unreadable."
                self.tell(self.observe(key, Turn("", fault=fault)))
            else:
                return reply.final

    def make(self, key: str, calls: list[ToolCall]) -> None:
        """Each call gets its answer, even if the goal changes first: servers insist on that."""
        answers = [
            {"role": "tool", "tool_call_id": call["id"], "content": "NOT RUN: the goal changed."}
            for call in calls
        ]
        self.messages += answers
        made: set[str] = set()
        for number, (call, answer) in enumerate(zip(calls, answers, strict=True), 1):
            try:
                step = step_for(call, f"step{self.turns}" + (f"_{number}" if calls[1:] else ""))
            except PlanError as error:
                answer["content"] = self.observe(key, Turn("", fault=str(error)))
                continue
            same = identity(Call(self.run, key, step, [], dict(step.kwargs)).request)
            if same in made:
                answer["content"] = "NOT RUN again: the same call is in this reply twice."
            else:
                answer["content"] = self.observe(key, Turn("", action=step))
            made.add(same)

    def tell(self, text: str) -> None:
        if self.messages[-1]["role"] == "tool":  # Mistral refuses a user's turn straight after
            self.messages.append({"role": "assistant", "content": ""})
        super().tell(text)
