"""What a ReAct agent is told, and how one of its replies is read."""

import re
from dataclasses import dataclass

from planexec_kit.agents.drafts import without_thinking
from planexec_kit.agents.habits import read_steps
from planexec_kit.agents.prompting import EXAMPLE_LOOKUPS, EXAMPLE_TASK, conversation
from planexec_kit.errors import PlanError
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.model import Message, Reply

REACT = """\
You reach a goal one tool call at a time. Each reply has two lines:
Thought: what is needed next, in a few words
Action: name = tool(arguments)
You are then shown the result. First read the record that the goal names. \
Never make up a value, and call only the tools that the goal needs.
When the goal is met, or cannot be met, end with "Answer:" in place of an action. \
Use only the results shown, quote their figures, dates and ids, and never guess."""
REQUEST = "Make one tool call, then wait for its result."

EXAMPLE_TURNS = (
    *EXAMPLE_LOOKUPS,
    'Thought: No copy is free, so reserve it.\nAction: reservation = reserve_book("0-14", "C-3")',
    'Observation: {"ready_on": "2025-05-09"}',
    "Thought: The goal is met.\nAnswer: I reserved Emma. It will be ready on 2025-05-09.",
)
FORM = 'Reply with "Action: name = tool(arguments)", or with "Answer: ..." if you are done.'

LABEL = re.compile(r"^[ \t*#]*(action|(?:final )?answer)[ *]*:[ *]*", re.IGNORECASE | re.MULTILINE)
BARE_CALL = re.compile(r"^[ `]*(?:\w+ *= *)?\w+\(", re.MULTILINE)
NEXT_LABEL = re.compile(r"\n[ \t*#]*(observation|thought|action|(final )?answer)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Turn:
    """One reply: an action or an answer, or else a fault to send back."""

    said: str  # the reply up to its first action; what follows that is the model's own invention
    action: Step | None = None
    answer: str | None = None
    fault: str | None = None


def opening(task: str) -> list[Message]:
    return conversation(REACT, f"{EXAMPLE_TASK}\n{REQUEST}", *EXAMPLE_TURNS, f"{task}\n{REQUEST}")


def read_turn(reply: Reply) -> Turn:
    text = without_thinking(reply.text)
    label = LABEL.search(text)
    if label and label[1].lower() != "action":
        answer = text[label.end() :].strip()
        if reply.cut_off or not answer:
            return Turn(text, fault=f"The answer was empty or cut off. {FORM}")
        return Turn(text, answer=answer)
    call = label or BARE_CALL.search(text)
    if call is None:
        return Turn(text, fault=FORM)
    start = call.end() if label else call.start()
    following = NEXT_LABEL.search(text, start)
    said = text[: following.start()].rstrip() if following else text
    try:
        steps = read_steps(said[start:])
    except PlanError as error:
        return Turn(said, fault=f"{error} {FORM}")
    if steps[0].tool is None:
        return Turn(said, fault=FORM)
    if len(steps) > 1 or steps[0].id.endswith("_result"):  # it must remember the call as made
        said = f"{said[:start]}{steps[0]}"
    return Turn(said, action=steps[0])
