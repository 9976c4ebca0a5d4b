"""ReAct: think, act, observe, and again. There is no stored plan; each move follows the last."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from planexec_kit.agents.prompts import PROMPTS, Prompts, conversation, task_text, write_answer
from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.parsing import read_plan
from planexec_kit.plans.plan import Step
from planexec_kit.plans.programs import read_notation
from planexec_kit.runtime.events import Key
from planexec_kit.runtime.model import Message, Reply
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, GoalChanged, NoProgress
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import show

LINE_START = r"^[ \t*#>•`-]*+(?:\d+[.)] *+\**)?"  # "- ", "2. **"
COLON = r"(?: \d+)?[ *]*+[:：][ *]*+"  # ": ", " 2:** "
FLAGS = re.IGNORECASE | re.MULTILINE
ACTION = re.compile(rf"{LINE_START}action{COLON}", FLAGS)
NO_ACTION = re.compile(rf"{ACTION.pattern}(?:(?:none|null|n/a)\b[^(:\n]*+|-[.* ]*+)$", FLAGS)
ANSWER = re.compile(rf"{LINE_START}(?:final )?answer{COLON}", FLAGS)
BARE_CALL = re.compile(r"^[ `]*+(?:\w++ *+= *+)?\w++\(", re.MULTILINE)  # order = find(
NEXT_LABEL = re.compile(rf"\n{LINE_START}(?:observation|thought|action|(?:final )?answer)\b", FLAGS)
ODD_ACTION = re.compile(  # not in the form asked for: "I will pay. Action: pay(", "<tool_call>"
    rf"\baction{COLON}`*+(?:\w++ *+= *+)?\w++[(（\[]|<\|?(?:tool_call|function)|\[TOOL_CALLS\]",
    FLAGS,
)
# A label in mid-line, a made-up result, or a call in JSON. Inside an answer these are only words.
ACTED = re.compile(
    rf"\b(?:action(?: input)?|observation){COLON}|\"(?:arguments|action)\" *+:", FLAGS
)
FENCED = re.compile(r"\A```[\w-]*+\n((?:(?!```).)*)```\Z", re.DOTALL)

REPEATS_ALLOWED = 2  # the same call with the same outcome, once more than this, is a loop


def react(run: Run, *, prompts: Prompts = PROMPTS) -> str:
    """Let the model choose one tool call at a time, until it answers."""
    loop = ReactLoop(run, prompts, opening(prompts, task_text(run.goal, run.tools.values())))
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

    def until_answer(self) -> str:
        while True:
            key, turn = self.next_turn()
            self.messages.append({"role": "assistant", "content": turn.said})
            if turn.answer is not None:
                return turn.answer
            move, outcome = self.act(key, turn)
            self.seen[move, outcome] += 1
            if self.seen[move, outcome] > REPEATS_ALLOWED:
                raise NoProgress(f"No progress: the model keeps repeating {move}.")
            nudge = f" {self.prompts.seen_before}" if self.seen[move, outcome] > 1 else ""
            self.tell(f"Observation: {outcome}{nudge}")

    def answer_or_partial(self) -> str:
        """The model's answer. If it loops, the run stops with an answer from the results so far."""
        try:
            answer = self.until_answer()
        except NoProgress as why:
            partial_answer = write_answer(self.run, self.prompts, "\n".join(self.evidence))
            raise why.with_answer(partial_answer) from None
        self.run.check_goal()
        return answer

    def through_goal_changes(self, work: Callable[[], str], news: str) -> str:
        while True:
            try:
                return work()
            except GoalChanged:
                self.seen.clear()
                self.tell(f"{news}\nGoal: {self.run.adopt_goal()}")

    def next_turn(self) -> tuple[str, "Turn"]:
        self.turns += 1
        key = f"{self.prefix}turn{self.turns}"
        reply = self.run.ask(key, self.messages, role="executor")
        turn = read_turn(reply, self.run.tools, self.tried, self.prompts, f"step{self.turns}")
        return key, self.turn_from_journal(key, turn)

    def act(self, key: str, turn: "Turn") -> tuple[str, str]:
        """The move that the model made, and what came of it. Its mistakes go back to it."""
        step = turn.action
        self.wanted_a_tool |= bool(step or ACTION.search(NO_ACTION.sub("", turn.said)))
        if step is None:
            return "an unusable reply", f"FAILED: {turn.fault}"
        self.tried.add(step.call)
        try:
            self.context[step.id] = self.run.call(str(Key(key, step.id)), step, self.context)
        except Blocked as block:
            outcome = f"FAILED: {block.errors[step.id]}"
            self.evidence.append(f"{step.call} {outcome}")
        else:
            outcome = show(self.context[step.id])
            self.evidence.append(f"{step.id} = {step.call} -> {outcome}")
            if self.run.tools[step.tool or ""].writes and step.call not in self.succeeded:
                self.seen.clear()  # the world has moved on, so looking again is no loop
            self.succeeded.add(step.call)
        return step.call, outcome

    def tell(self, text: str) -> None:
        if self.messages[-1]["role"] == "user":  # some servers refuse two user turns in a row
            text = f"{self.messages.pop()['content']}\n\n{text}"
        self.messages.append({"role": "user", "content": text})

    def turn_from_journal(self, key: str, turn: "Turn") -> "Turn":
        """A resumed run keeps to what a reply led to, however a newer release would read it."""
        said, observation = turn.said, None
        if following := self.run.recall(f"{self.prefix}turn{self.turns + 1}"):
            said, observation = (message["content"] for message in following["messages"][-2:])
            if not observation.startswith("Observation: "):
                return turn
        request = self.run.state.first_calls.get(key)
        if request and turn.action is None and (observation or not request.get("own")):
            [step] = read_notation(f"{request['step']} = {request['call']}").steps
            return Turn(said, action=step)
        if observation and not request:
            fault = observation.removeprefix("Observation: FAILED: ")
            return Turn(said, fault=fault.removesuffix(f" {self.prompts.seen_before}"))
        return replace(turn, said=said)


# How a reply is read. One that tried to act never counts as an answer.


@dataclass(frozen=True)
class Turn:
    """One reply: an action or an answer, or else a fault to send back."""

    said: str  # the reply up to its first action; what follows that is the model's own invention
    action: Step | None = None
    answer: str | None = None
    fault: str | None = None


def read_turn(
    reply: Reply, tools: Mapping[str, Tool], tried: Collection[str], prompts: Prompts, name: str
) -> Turn:
    """The turn that a reply makes. An action with no name of its own is given this one."""
    text = reply.final
    answer = ANSWER.search(plain := FENCED.sub(r"\1", text))
    before = NO_ACTION.sub("", plain[: answer.start()] if answer else plain)
    if answer and not (ACTION.search(before) or BARE_CALL.search(before)):
        if (
            names_a_new_call(before, tools, tried)
            or ACTED.search(before)
            or ODD_ACTION.search(plain)
        ):
            invented = NEXT_LABEL.search(text)
            return Turn(text[: invented.start()] if invented else text, fault=prompts.turn_form)
        final = FENCED.sub(r"\1", plain[answer.end() :].strip()).strip()
        if final.endswith("\n```") and before.count("```") % 2:
            final = final.removesuffix("```").strip()
        if reply.cut_off or not final:
            return Turn(text, fault=f"The answer was empty or cut off. {prompts.turn_form}")
        return Turn(text, answer=final)
    label = ACTION.search(text)
    if not (call := label or BARE_CALL.search(text)):
        return Turn(text, fault=prompts.turn_form)
    start = call.end() if label else call.start()
    following = NEXT_LABEL.search(text, start)
    said = text[: following.start()].rstrip() if following else text
    turn = read_action(said, start, tools, prompts)
    if turn.action and not label and (answer or not said.rstrip("`; \n").endswith(")")):
        return Turn(said, fault=prompts.turn_form)  # it may be a call that it only thought about
    if turn.action and reply.cut_off:
        return Turn(said, fault=f"The reply was cut off. {prompts.turn_form}")
    if turn.action and re.fullmatch(r"step\d+_*", turn.action.id):
        return replace(turn, action=replace(turn.action, id=name))
    return turn


def names_a_new_call(text: str, tools: Mapping[str, Tool], tried: Collection[str]) -> bool:
    """Whether it has `pay(5)` or `"name": "pay"`. It may recall a call, or speak of `pay()`."""
    for call in re.finditer(r"""(\w++)[(（][^()\n]*+\)?|[:=] *+["'](\w++)["']""", text):
        if tool := tools.get(call[1] or call[2]):
            only_its_name = call[0].endswith("()") and tool.parameters.keys() - tool.defaults.keys()
            if not (only_its_name or call[0].replace("'", '"') in tried):
                return True
    return False


def read_action(said: str, start: int, tools: Collection[str], prompts: Prompts) -> Turn:
    """The first call in what a model said from `start` on."""
    has_call = re.search(r"\w[(（]", said[start:])
    try:
        plan = read_plan(said[start:], {*tools, "print"}, programs=False)
    except PlanError as error:
        return Turn(said, fault=f"{error if has_call else prompts.no_call} {prompts.turn_form}")
    if not plan.steps or plan.steps[0].tool is None:
        return Turn(said, fault=f"{prompts.no_call} {prompts.turn_form}")
    if words := [unread for unread in plan.unread if unread.position == 0]:
        return Turn(
            said, fault=f"`{words[0].text[:80]}` has words beside the call. {prompts.turn_form}"
        )
    step = plan.steps[0]
    if len(plan.steps) > 1 or (step.id not in said and step.id != "step1"):
        said = f"{said[:start]}{step}"  # it must remember the call as it was made
    return Turn(said, action=step)
