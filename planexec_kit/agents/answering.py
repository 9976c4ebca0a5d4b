"""The last model call: put the evidence into words."""

from planexec_kit.agents.drafts import without_thinking
from planexec_kit.agents.prompting import conversation
from planexec_kit.runtime.run import Run

WRITER = """\
You report the outcome of a task in two or three short sentences. Use only the results shown, \
and quote their figures, dates and ids. \
A call that FAILED did not happen: say so, and never guess."""
REQUEST = "Write the report, with every fact that the goal asks for."


def write_answer(run: Run, evidence: str, key: str = "answer") -> str:
    """The answer to the goal, from tool results alone. It is partial if they are."""
    request = f"Results:\n{evidence}\n\nGoal: {run.goal}\n\n{REQUEST}"
    reply = run.ask(key, conversation(WRITER, request), role="writer")
    run.check_goal()
    text = (
        without_thinking(reply.text) or "(The model gave no answer. The context has the results.)"
    )
    return text + " [cut off]" * reply.cut_off
