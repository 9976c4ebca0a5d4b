"""An outside reviewer: code checks what it can, then a model says pass or fail on the rest."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from planexec_kit.agents.prompts import PROMPTS, Prompts
from planexec_kit.analysis.failure_check import unsupported_figures
from planexec_kit.analysis.history import Verdict
from planexec_kit.analysis.metrics import tool_calls
from planexec_kit.errors import UsageError
from planexec_kit.runtime.model import Reply, conversation
from planexec_kit.runtime.run import Agent, Run
from planexec_kit.runtime.signals import Failed

CASE = "Goal: {goal}\n\nResults:\n{results}\n\nReport: {answer}\n\nCriterion: {criterion}"
FIGURES = "Every number, date and id in the answer comes from a tool or the goal."
VERDICT = re.compile(
    r"(?:^|verdict[ *]*:)[ \t*#`]*(pass|fail)(?:ed)?[ \t*`]*(?:$|[.:,!(–—]|- )",
    re.IGNORECASE | re.MULTILINE,
)

CodeCheck = Callable[[Any], object]  # takes the answer; a true result is a pass


def with_review(
    run: Run,
    agent: Agent,
    *args: Any,
    criteria: Sequence[str] = (),
    checks: Mapping[str, CodeCheck] | None = None,
    check_figures: bool = True,
    prompts: Prompts = PROMPTS,
    **options: Any,
) -> Any:
    """Run an agent, then review its answer. The run is done only if every verdict is a pass.

    criteria: sentences for the "reviewer" model. It is asked only if the code's checks pass.
    checks: what code can test, as {sentence: function of the answer}.
    check_figures: also check that the answer's figures are in the tools' results or the goal.
    """
    if not callable(agent) or isinstance(criteria, str):
        raise UsageError('Call it as run.go(with_review, react, criteria=["It names the date."]).')
    if not isinstance(checks, Mapping | None):
        raise UsageError('Give checks as {"a sentence": function}.')
    if prompts is not PROMPTS and "prompts" in inspect.signature(agent).parameters:
        options["prompts"] = prompts
    answer = agent(run, *args, **options)
    run.check_goal()
    verdicts = [figures_verdict(run, answer)] if check_figures else []
    for criterion, check in (checks or {}).items():
        passed = run.once(f"check/{criterion}", partial(passes, check, answer))
        verdicts.append(Verdict(criterion, "pass" if passed else "fail", "code", ""))
    worth_asking = all(verdict.passed for verdict in verdicts)
    for number, criterion in enumerate(criteria, 1):
        if worth_asking:
            verdicts.append(ask_reviewer(run, prompts, number, criterion, answer))
        else:
            verdicts.append(Verdict(criterion, "not asked", "model", "A check by code had failed."))
    for number, verdict in enumerate(verdicts, 1):
        details = {"number": number, "result": verdict.result, "by": verdict.by, "why": verdict.why}
        run.note(f"verdict/{number}", "verdict", verdict.criterion, **details)
    run.check_goal()
    if objections := [str(v) for v in verdicts if v.result in ("fail", "unreadable")]:
        raise Failed(f"The review did not pass. {' '.join(objections)}", answer)
    return answer


def passes(check: CodeCheck, answer: Any) -> bool:
    return bool(check(answer))


def figures_verdict(run: Run, answer: Any) -> Verdict:
    unknown = unsupported_figures(answer, run.so_far()) if isinstance(answer, str) else []
    why = f"No source for {', '.join(unknown)}." if unknown else ""
    return Verdict(FIGURES, "fail" if unknown else "pass", "code", why)


def ask_reviewer(run: Run, prompts: Prompts, number: int, criterion: str, answer: Any) -> Verdict:
    """The reviewer sees what the tools said and the answer, but none of the executor's thoughts."""
    results = [
        f"{call['call']} FAILED: {call['error']}"
        if "error" in call
        else f"{call['call']} -> {run.show(call['step'], call['value'])}"
        for call in tool_calls(run.so_far())
        if call["outcome"] != "reused"
    ]
    case = CASE.format(
        goal=run.goal,
        results="\n".join(results) or "(none)",
        answer=answer if isinstance(answer, str) else run.show("the answer", answer),
        criterion=criterion,
    )
    messages = conversation(prompts.reviewer, *prompts.reviewer_examples, case)
    return read_verdict(criterion, run.ask(f"reviewer/{number}", messages, "reviewer"))


def read_verdict(criterion: str, reply: Reply) -> Verdict:
    """Anything but one clear verdict is unreadable, and that is never a pass."""
    text = reply.final
    said = {word.lower() for word in VERDICT.findall(text)}
    result = said.pop() if len(said) == 1 and not reply.cut_off else "unreadable"
    reason = re.search(r"reason[ *]*:[ *]*(.+)", text, re.IGNORECASE)
    return Verdict(criterion, result, "model", (reason[1] if reason else text).strip()[:300])
