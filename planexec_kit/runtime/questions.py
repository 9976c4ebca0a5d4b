"""What a run asks of a person, and which answers it takes. An unanswered question is a pause."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import Plan, Step, every, expressions_of, inputs_of, names_changed
from planexec_kit.runtime import values
from planexec_kit.runtime.events import APPROVE_ALL, APPROVE_REST, Event, Key
from planexec_kit.runtime.signals import Paused
from planexec_kit.runtime.tools import Tool

if TYPE_CHECKING:
    from planexec_kit.runtime.calls import Call
    from planexec_kit.runtime.run import Run

SHOWN_FOR_APPROVAL = 4_000  # characters of each argument


@dataclass(frozen=True)
class Question:
    """Its kind is "approval", "doubt", "fact" or "review"."""

    key: str
    question: str
    kind: str
    # For an approval: each parameter that was made from results, with the steps that gave those.
    sources: Mapping[str, list[str]] = field(default_factory=dict, compare=False, repr=False)


class Pending(list[Question]):
    """The open questions. There is usually one, so the first one's fields are here too."""

    def __getattr__(self, name: str) -> Any:
        if name not in Question.__dataclass_fields__:
            raise AttributeError(name)
        if not self:
            raise UsageError("Nothing is pending: this run is not waiting for a person.")
        return getattr(self[0], name)


def ask(run: "Run", key: str, kind: str, question: str, about: Event | None = None) -> Event:
    """A person's decision. Until there is one, this raises `Paused`."""
    if key in run.state.decisions:
        return run.state.decisions[key]
    if kind != "doubt":  # what a write did must be settled, whatever the goal is now
        run.before_new_work()
    if key not in run.state.questions:
        run.journal.append("question", key=key, kind=kind, question=question, about=about)
    raise Paused(f"Waiting for a person: {run.state.questions[key]['question']}")


def current(run: "Run", key: str) -> str:
    """An answer given for an earlier goal does not count, so that question gets a new key."""
    return run.under_goal(key) if key in run.state.outdated_questions else key


def permission(call: "Call", level: str, warning: str) -> str:
    """Whether to "reject" or "skip" a call. Any other answer approves it."""
    run, state = call.run, call.state
    if level == "allow" and not (warning or state.questions):
        return "approve"
    key = first = current(run, f"approve:{call.key}")
    if key not in state.questions and (answer := answer_from_preview(call, warning)):
        return answer
    if is_unwanted(call):
        warning = warning or f"In a preview, a person skipped a write like {exact_call(call)}."
    if level == "allow" and not (warning or key in state.decisions):
        return "approve"
    relies_on = defaults_digest(call, apart_from=call.request["args"] or ())
    about: Event = call.request | {"relies_on": relies_on, "warning": warning}
    rest = state.approved_rounds.get((Key.parse(call.key).scope, Key.parse(call.key).label))
    if rest and covers(rest, about) and key not in state.decisions:
        return "approve"
    for number in count(2):
        if key not in state.questions or still_stands(run, key, about):
            break
        key = current(run, f"{first}:{number}")
    about["sources"] = sources(call.plan, call.step, call.tool) if call.plan and call.tool else {}
    question = f"Run {exact_call(call)}?"
    if warning:
        question += f' {warning} Answer "approve", "reject", or "skip" to continue without it.'
    elif call.plan and not call.plan.is_straight:
        question += "".join(f" {n} is from {' and '.join(s)}." for n, s in about["sources"].items())
    decision = ask(run, key, "approval", question, about)
    return "skip" if call.key in decision.get("skip", ()) else str(decision["answer"])


def answer_from_preview(call: "Call", warning: str) -> str | None:
    """What a person's "approve_all" says of this call, if their preview showed this very one."""
    state = call.state
    row = state.left_out.get(call.key) or state.shown_writes.get(call.key)
    if not row or as_shown(call, row["later"]) != values.canonical(row["args"]):
        return None
    if call.key in state.left_out:
        return "skip"
    is_unclear = row["will_ask"] or (row["later"] and is_unwanted(call))
    is_covered = covers(row, {"warning": warning, "relies_on": defaults_digest(call)})
    return "approve" if is_covered and not is_unclear else None


def is_unwanted(call: "Call") -> bool:
    """Whether it may be a write that was left out, come again in another round or plan."""
    return any(
        tool == call.step.tool and as_shown(call, later) in shown
        for (tool, *later), shown in call.state.unwanted.items()
    )


def as_shown(call: "Call", later: Collection[str]) -> str:
    return values.canonical(shown_arguments(call.arguments, later))


def shown_arguments(arguments: Mapping[str, Any], later: Collection[str]) -> dict[str, Any]:
    """As a preview keeps them, with None for each that is known only later."""
    return {name: None if name in later else values.as_data(v) for name, v in arguments.items()}


def covers(approved: Event, now: Event) -> bool:
    """Whether a person who approved one call knew all that there is to know about another."""
    has_new_warning = now["warning"] not in ("", approved["warning"])
    return approved["relies_on"] == now["relies_on"] and not has_new_warning


def still_stands(run: "Run", key: str, now: Event) -> bool:
    """An approval covers only the defaults that the tool had then. A no stands in any case."""
    answer = run.state.decisions.get(key, {}).get("answer")
    relied_on = run.state.questions[key]["about"].get("relies_on", now["relies_on"])
    is_live = answer is not None or key in run.state.open_questions
    return answer in ("reject", "skip") or (is_live and relied_on == now["relies_on"])


def defaults_digest(call: "Call", apart_from: Collection[str] = ()) -> str:
    """Of the defaults that a call may rely on. The values may be secrets."""
    declared = call.tool.defaults if call.tool else {}
    used = {name: declared[name] for name in declared if name not in apart_from}
    return values.digest(values.canonical(values.as_data(used)))


def exact_call(call: "Call") -> str:
    shown = {name: values.show(v, SHOWN_FOR_APPROVAL) for name, v in call.arguments.items()}
    defaults = call.tool.shown_defaults if call.tool else {}
    shown |= {name: text for name, text in defaults.items() if name not in shown}
    return f"{call.step.tool}({', '.join(f'{name}={text}' for name, text in shown.items())})"


def sources(plan: Plan, step: Step, tool: Tool) -> dict[str, list[str]]:
    """For each parameter, the earlier steps that its argument may have been made from."""
    made_from: dict[str, set[str]] = {}

    def of(*nodes: ast.AST) -> set[str]:
        return set().union(*(made_from.get(name, {name}) for name in plan.needs(*nodes)))

    def follow(line: ast.stmt, but: Step | None = None) -> None:
        parts = expressions_of(line)
        steps = plan.steps_in(*parts)
        for each in (each for each in steps if each is not but):
            of_other_arms = made_from.get(each.id, ()) if each.is_nested else ()
            made_from[each.id] = {*of_other_arms, f"{each.id} = {each.call}"}
        for name in set().union(*map(names_changed, parts)) - {each.id for each in steps}:
            made_from[name] = made_from.get(name, set()) | of(*parts) - {name}

    for line in plan.lines:
        size, is_loop = None, isinstance(line, ast.For | ast.While)
        while is_loop and size != (size := sum(map(len, made_from.values()))):
            for inner in every([line]):  # a round may use what an earlier round has set
                follow(inner)
        follow(line, but=step)
        if any(each is step for each in plan.steps_in(*expressions_of(line))):
            break
    names = iter(tool.parameters)
    given = {getattr(node, "arg", None) or next(names): of(node) for node in inputs_of(step.node)}
    return {name: sorted(given[name]) for name in tool.parameters if given.get(name)}


def wait_for_fact(call: "Call", question: str = "") -> None:
    """Pause if the tool has just asked for a fact, or if its last question is still open."""
    key = first = current(call.run, f"fact:{call.key}")
    numbers = count(2)
    while key in call.state.decisions:
        key = f"{first}:{next(numbers)}"
    if question:  # stored even if the goal has changed: it says that the tool did nothing
        call.run.journal.append(
            "question", key=key, kind="fact", question=question, about=call.request
        )
    if key in call.state.open_questions:
        ask(call.run, key, "fact", question)


def ask_if_it_happened(call: "Call", cause: str = "") -> Event:
    """About a write in doubt. After a crash, one that is safe to repeat needs no question."""
    key, state = f"doubt:{call.key}:{call.state.starts[call.key]}", call.state
    is_undisturbed = call.run.goal_number == len(state.goals) - 1 and key not in state.questions
    if call.tool and call.tool.idempotent and is_undisturbed and not cause:
        return {"answer": "approve"}
    cause = cause.rstrip(".") or "It started, but its result was never stored"
    question = (
        f"{exact_call(call)} is in doubt: the run cannot know whether it happened. {cause}. "
        'Answer "done" if it happened, "approve" to run it again, or "reject" to fail the step.'
    )
    return ask(call.run, key, "doubt", question, call.request)


def ask_what_it_returned(run: "Run", write: Event) -> bool:
    """Of a write that a person said was "done". Returns whether they know."""
    key = f"result:{write['key']}"
    key = key if key in run.state.decisions else current(run, key)
    question = f"What did {write['call']} return? A later line needs it."
    return bool(ask(run, key, "fact", question, write)["answer"] != "reject")


def answers_to(question: Event) -> tuple[str, ...]:
    """The only answers that a question takes; none if it takes any."""
    if question["kind"] == "approval":
        in_a_loop = Key.parse((question["about"] or question)["key"]).rounds
        return ("approve", "reject", "skip", APPROVE_ALL, *([APPROVE_REST] if in_a_loop else []))
    return ("done", "approve", "reject") if question["kind"] == "doubt" else ()


def decide(run: "Run", key: str, answer: Any, result: Any, skip: list[str]) -> None:
    """Record a person's answer. The same one twice does nothing; a different one is an error."""
    state = run.state
    if key not in state.open_questions and key not in state.decisions:
        why = "no longer applies" if key in state.questions else "was never asked"
        waiting = ", ".join(f'"{key}"' for key in state.open_questions) or "nothing"
        raise UsageError(f'"{key}" {why}. Pending: {waiting}.')
    question = state.questions[key]
    about, choices = question["about"] or {}, answers_to(question)
    if choices and answer not in choices:
        raise UsageError(f'Answer "{key}" with one of: {", ".join(choices)}. Got {answer!r}.')
    if answer is None or answer == "":
        raise UsageError(f'Give an answer to "{key}", or "reject" if there is none.')
    if result is not None and (question["kind"], answer) != ("doubt", "done"):
        raise UsageError('Give result= only with "done", which says that a write did happen.')
    if key not in state.decisions and (
        skip or (question["kind"] != "fact" and answer == APPROVE_ALL)
    ):
        require_preview(state.preview, key, answer, skip)
    is_a_result = result is not None or ("outcome" in about and answer != "reject")
    decision, given = {"answer": answer, "result": result}, "answer" if result is None else "result"
    try:
        tool = run.tools.get(about["tool"]) if is_a_result else None
        decision[given], types, _ = values.store(tool, decision[given])
    except ValueError as error:
        raise UsageError(f'Cannot record the answer to "{key}". {error}') from None
    decision |= {name: each for name, each in [("types", types), ("skip", skip)] if each}
    if key not in state.decisions:
        run.journal.append("decision", key=key, **decision)
    elif any(state.decisions[key].get(n) != decision.get(n) for n in ("answer", "result", "skip")):
        earlier = state.decisions[key]["answer"]
        raise UsageError(f'"{key}" is already decided: {earlier!r}. That cannot change.')


def require_preview(preview: Event | None, key: str, answer: Any, skip: list[str]) -> None:
    if answer != APPROVE_ALL:
        raise UsageError(f'Give skip= only with "{APPROVE_ALL}".')
    if not preview or preview["key"] != key:
        raise UsageError(f'"{APPROVE_ALL}" needs a preview. Call run.preview() first.')
    if strays := set(skip) - {row["key"] for row in preview["writes"]}:
        raise UsageError(f"skip= takes each write's .key. No write has {min(strays)[:80]!r}.")
