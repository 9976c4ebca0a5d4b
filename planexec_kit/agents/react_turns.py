"""What a ReAct agent is told, and how one of its replies is read."""

import re
from dataclasses import dataclass

from planexec_kit.agents.drafts import CALL, without_thinking
from planexec_kit.agents.habits import read_steps
from planexec_kit.agents.prompting import CHOICE_TASK, CLEAR_TASK, EXAMPLE_LOOKUPS, conversation
from planexec_kit.errors import PlanError
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.model import Message, Reply

REACT = """\
You reach a goal one tool call at a time. Each reply has two lines:
Thought: what is needed next, in a few words
Action: name = tool(arguments)
You are then shown the result. First read the record that the goal names. \
Never make up a value. Make a call for each thing to do or to check, and do nothing else.
When the goal is met, or cannot be met, end with "Answer:" in place of an action. \
Use only the results shown, quote their figures, dates and ids, and never guess."""
REQUEST = "Make one tool call, then wait for its result."

EXAMPLE = (
    f"{CLEAR_TASK}\n{REQUEST}",
    'Thought: I have only the slip\'s id, so read it.\nAction: slip = read_slip("Q-2")',
    'Observation: {"title": "Kim", "card": "C-8"}',
    'Thought: To lend it I need its isbn.\nAction: book = find_book("Kim")',
    'Observation: {"isbn": "0-52", "free_copies": 2}',
    'Thought: Now lend it.\nAction: loan = lend_book("0-52", "C-8")',
    'Observation: {"due": "2025-04-30"}',
    "Thought: Still to do: tell the member.\n"
    'Action: message = notify("C-8", "Your book is due on 2025-04-30.")',
    'Observation: "Sent."',
    'Thought: The report still needs the branch.\nAction: member = get_member("C-8")',
    'Observation: {"name": "Ada", "branch": "North"}',
    "Thought: Lent, member told, due date and branch known.\n"
    "Answer: I lent Kim, due on 2025-04-30, and told the member, whose branch is North.",
    f"{CHOICE_TASK}\n{REQUEST}",
    *EXAMPLE_LOOKUPS,
    "Thought: No copy is free. To reserve it I need the branch.\n"
    'Action: member = get_member("C-3")',
    'Observation: {"name": "Bo", "branch": "East"}',
    'Thought: Now reserve it.\nAction: hold = reserve_book("0-14", "East")',
    'Observation: {"ready_on": "2025-05-09"}',
    "Thought: Reserved, title and date known.\n"
    "Answer: I reserved Emma. It will be ready on 2025-05-09.",
)
FORM = 'Reply with "Action: name = tool(arguments)", or with "Answer: ..." if you are done.'
NO_CALL = "That calls no tool. Write a value that you have seen straight into your next call."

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
    return conversation(REACT, *EXAMPLE, f"{task}\n{REQUEST}")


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
        return Turn(said, fault=f"{error if CALL.search(said, start) else NO_CALL} {FORM}")
    if steps[0].tool is None:
        return Turn(said, fault=FORM)
    if len(steps) > 1 or "_result" in steps[0].id:  # it must remember the call as made
        said = f"{said[:start]}{steps[0]}"
    return Turn(said, action=steps[0])
