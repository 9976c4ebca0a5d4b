"""The tool layer. Every agent's calls pass through here, so these rules are written once."""

import ast
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from itertools import count
from types import NoneType
from typing import TYPE_CHECKING, Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.language import AFTER
from planexec_kit.plans.plan import Context, Plan, Step, inputs_of, names_changed
from planexec_kit.plans.signature import IDEMPOTENCY_KEY
from planexec_kit.runtime import values
from planexec_kit.runtime.bounds import TooMuch
from planexec_kit.runtime.events import MADE, SUCCESS, Event, Key, exact, identity
from planexec_kit.runtime.interpreter import Interpreter, Scope, Unknown
from planexec_kit.runtime.model import ModelTool
from planexec_kit.runtime.signals import Blocked, Diverged, Ended, Paused, Stopped, described
from planexec_kit.runtime.tools import Attempt, Job, Tool, need_fact, tool

if TYPE_CHECKING:
    from planexec_kit.runtime.run import Run

READ_ONLY = "plan mode is read-only"
SHOWN_FOR_APPROVAL = 4_000  # characters of each argument

late_writes: dict[tuple[str, str], Future[Attempt]] = {}  # timed out; by run and key


@tool(name="input")
def ask_a_person(question: str) -> Any:
    return need_fact(question)


class Call:
    """One call of a tool: `make` it, then take its `value`."""

    is_ahead = False  # made after a failure, on the guess that it does not depend on that

    def __init__(
        self,
        run: "Run",
        key: str,
        step: Step,
        args: list[Any],
        kwargs: Context,
        own: Tool | None = None,
        plan: Plan | None = None,
    ) -> None:
        """own: a tool of the agent's that touches nothing outside it, such as its todo list."""
        self.run, self.state, self.key, self.step, self.own = run, run.state, key, step, own
        self.tool = own or run.tools.get(
            step.tool or "", ask_a_person if step.tool == "input" else None
        )
        self.plan = plan
        self.writes = bool(self.tool and self.tool.writes)
        self.request = Event(key=key, step=step.id, tool=step.tool, call=step.call, args=None)
        self.arguments, self.fault, self.fresh = Context(), "", None
        if step.tool is None:
            self.request["call"] = f"...  # {step.description}"  # what tells it from another
            return
        if self.tool is None:
            shown = [
                name for name, each in run.tools.items() if not (run.reads_only and each.writes)
            ]
            self.fault = f'"{step.tool}" is not a tool. The tools are: {", ".join(shown)}.'
            return
        try:
            self.arguments = values.arguments_for(self.tool, args, kwargs, step.call)
            self.request["args"] = values.recorded_arguments(self.tool, self.arguments)
        except ValueError as error:
            self.fault = str(error)

    @property
    def first(self) -> str:
        return next(iter(self.tool.parameters), "") if self.tool else ""

    def make(
        self,
        twin: Event | None = None,
        warning: str = "",
        do: Callable[[Job], Attempt] = Job.__call__,
    ) -> Event:
        """Its result: the recorded one, or else a new one.

        twin: the finished call that this one retells. With a `warning`, a person must say so.
        """
        if not (self.is_recorded() or self.doubt_is_settled()):
            self.run.before_new_work("steps", "seconds")
            self.make_new(twin, warning, do)
        result = self.run.reach(self.key)
        if result["writes"]:
            self.run.writes_so_far.add(result, self.first, self.run.goal_number)
        return result

    def is_recorded(self) -> bool:
        earlier, now = self.state.requests.get(self.key), self.request
        if earlier is None:
            if self.key in self.state.records:
                raise Diverged(self.key, "record")
            return False
        # As written, if the arguments did not fit: the tool may have been fixed since.
        is_fit = None not in (earlier["args"], now["args"])
        is_same = earlier["args"] == now["args"] if is_fit else earlier["call"] == self.step.call
        is_same = is_same and earlier["tool"] == now["tool"]
        if earlier.get("ahead"):  # a wrong guess costs only that read
            last = self.run.writes_so_far.last
            is_stale = last and self.state.positions[last[0]["key"]] > self.state.positions.get(
                self.key, 0
            )
            is_same = is_same and not is_stale
        elif not is_same:
            raise Diverged(self.key, "call")
        return is_same and self.key in self.state.records

    def make_new(self, twin: Event | None, warning: str, do: Callable[[Job], Attempt]) -> None:
        tool, level = self.tool, self.level
        if tool and level == "deny":
            why = (
                f"writes, and {READ_ONLY}" if self.run.reads_only else "is not allowed in this run"
            )
            return self.record("refused", error=f"Permission denied: {tool.name} {why}.")
        if self.fault:
            return self.record("invalid" if tool else "unknown_tool", error=self.fault)
        if twin and not warning:
            return self.reuse(twin)
        assert tool  # a step with no tool comes here only to be retold
        like = self.run.writes_so_far.doubted(self.request, self.first) if self.writes else None
        answer = self.permission(level, self.writes and (warning or self.warning(like)) or "")
        if answer == "reject":
            self.record("rejected", error=f"A person rejected this call to {tool.name}.")
        elif (
            answer == "skip"
            and (twin := twin or like)
            and twin["outcome"] in SUCCESS
            and identity(twin) == identity(self.request)
        ):
            self.reuse(twin)
        elif answer == "skip":
            self.record("skipped", error=f"A person skipped this call to {tool.name}.")
        elif isinstance(tool, ModelTool):
            self.finish(tool.attempt(self.arguments, self.run, self.key, self.step.id))
        else:
            if self.fact_key() in self.state.open_questions:
                self.run.decision(self.fact_key(), "fact", "", self.request)
            job = self.job(tool)
            if self.writes:  # announced first, so that a crash shows
                self.run.journal.append("write", **self.request)
            self.finish(do(job))

    @property
    def level(self) -> str:
        """A plan is not an authorisation: permission is looked up where a tool is called."""
        if self.own or self.tool is None:
            return "allow"
        if self.writes and self.run.reads_only:
            return "deny"
        return self.run.permissions.get(self.tool.name, "allow")

    def job(self, tool: Tool) -> Job:
        arguments, facts = self.arguments, self.state.facts
        if tool.takes_key:  # the same until this write succeeds, across restarts and replans
            call = identity(self.request)
            key = values.digest(f"{self.state.run_id} {call} {self.state.times_done[call]}")
            arguments = arguments | {IDEMPOTENCY_KEY: key}
        known = facts.get(identity(self.request), {}) if facts else {}
        return Job(tool.function, arguments, tool.timeout, tool.retries, known, tool.writes)

    def finish(self, attempt: Attempt) -> None:
        """Record how the job ended, or pause if only a person can tell."""
        outcome, value = attempt.outcome, attempt.value
        timing = Event(tries=attempt.tries, started=attempt.started, seconds=attempt.seconds)
        if outcome == "question":
            key, about = self.fact_key(), self.request
            self.run.journal.append("question", key=key, kind="fact", question=value, about=about)
            self.run.decision(key, "fact", value, about)
        if outcome == "ok":
            try:
                data, types, self.fresh = values.store(self.tool, value)
                return self.record("ok", value=data, **timing, **{"types": types} if types else {})
            except ValueError as error:
                outcome, value = ("unverified", f"It ran to its end. {error}") if self.writes else ("error", str(error))
        if outcome == "unverified" and self.writes:
            if attempt.late:
                late_writes[self.state.run_id, self.key] = attempt.late
            self.ask_if_it_happened(values.without_keys(value))
        self.record(outcome, error=values.without_keys(value), **timing)

    def close(self, ending: Event) -> Event:
        """Record how a step with no tool ended."""
        if self.key not in self.state.records:
            self.record(**ending)
        return self.run.reach(self.key)

    def reuse(self, twin: Event) -> None:
        first = twin.get("reused", twin["key"])
        if twin["outcome"] in SUCCESS:
            self.record("reused", reused=first)
        else:  # a failure that the plan caught, or a write that a person skipped
            self.record(twin["outcome"], reused=first, error=twin["error"])

    def record(self, outcome: str, **details: Any) -> None:
        marks = {
            "own": self.own,
            "ahead": self.is_ahead,
            "by_model": isinstance(self.tool, ModelTool),
        }
        details |= {name: True for name, holds in marks.items() if holds}
        details.setdefault("seconds", 0.0)
        request = self.request | {"call": self.step.call}
        self.run.journal.append("result", **request, writes=self.writes, outcome=outcome, **details)

    def value(self, result: Event) -> Any:
        return value_of(self.run, result, self.tool) if self.fresh is None else self.fresh

    # What a person is asked.

    def warning(self, like: Event | None) -> str:
        if like and like["outcome"] in ("rejected", "skipped"):
            return f"{MADE}, or turned down: a person {like['outcome']} {exact(like)} before."
        if like:
            return f"{MADE}: an earlier plan or turn ran {exact(like)}."
        if self.run.unmet_writes - {self.key}:
            return f"{MADE}: the journal holds a write that this agent did not ask for."
        return ""

    def permission(self, level: str, warning: str) -> str:
        """ "approve", "reject" or "skip". Until a person has said which, this raises `Paused`."""
        key = first = self.run.question_key(f"approve:{self.key}")
        if level == "allow" and not warning and key not in self.state.decisions:
            return "approve"
        # An approval covers the defaults that the call relied on then. They may be secrets.
        relies_on = values.digest(values.canonical(values.as_data(self.defaults())))
        rest = self.state.approved_rounds.get(
            (Key.parse(self.key).scope, Key.parse(self.key).label)
        )
        is_covered = (
            rest and rest.get("relies_on") == relies_on and warning in ("", rest["warning"])
        )
        if is_covered and key not in self.state.decisions:
            return "approve"
        numbers = count(2)
        while asked := self.state.questions.get(key):
            answer = self.state.decisions.get(key, {}).get("answer")
            is_current = asked["about"].get("relies_on", relies_on) == relies_on
            if answer in ("reject", "skip") or (
                is_current and (answer or key in self.state.open_questions)
            ):
                break
            key = self.run.question_key(f"{first}:{next(numbers)}")
        made_from = sources(self.plan, self.step, self.tool) if self.plan else {}
        about = self.request | {"relies_on": relies_on, "sources": made_from, "warning": warning}
        question = f"Run {self.exact_call()}?"
        if warning:
            question += f' {warning} Answer "approve", "reject", or "skip" to go on without it.'
        elif self.plan and not self.plan.is_straight:
            question += "".join(f" {n} is from {' and '.join(s)}." for n, s in made_from.items())
        return str(self.run.decision(key, "approval", question, about)["answer"])

    def defaults(self) -> Context:
        declared = self.tool.defaults if self.tool else {}
        return {
            name: value
            for name, value in declared.items()
            if name not in (self.request["args"] or ())
        }

    def exact_call(self) -> str:
        shown = {name: values.show(v, SHOWN_FOR_APPROVAL) for name, v in self.arguments.items()}
        others = self.tool.shown_defaults if self.tool else {}
        shown |= {name: text for name, text in others.items() if name not in shown}
        return f"{self.step.tool}({', '.join(f'{name}={text}' for name, text in shown.items())})"

    def fact_key(self) -> str:
        key = first = f"fact:{self.key}"
        if self.state.questions:
            key = first = self.run.question_key(key)
            numbers = count(2)
            while key in self.state.decisions:
                key = f"{first}:{next(numbers)}"
        return key

    @property
    def doubt_key(self) -> str:
        return f"doubt:{self.key}:{self.state.starts[self.key]}"

    def ask_if_it_happened(self, cause: str) -> Event:
        question = (
            f"{self.exact_call()} is in doubt. {cause.rstrip('.')}. Did it take effect? "
            'Answer "done" if so, "approve" to run it once more, or "reject" to fail the step.'
        )
        return self.run.decision(self.doubt_key, "doubt", question, self.request)

    def doubt_is_settled(self) -> bool:
        """For a write that was begun and has no outcome: whether that is known by now."""
        if self.key not in self.state.unsettled:
            return False
        is_same_goal = self.run.goal_number == len(self.state.goals) - 1
        if (
            self.tool
            and self.tool.idempotent
            and is_same_goal
            and self.doubt_key not in self.state.questions
        ):
            return False
        decision = self.ask_if_it_happened("It was begun, but its result was never stored")
        late = late_writes.get((self.state.run_id, self.key))
        if decision["answer"] == "done":
            types = decision.get("types")
            self.record("ok", value=decision["result"], types=types, confirmed_by="person")
        elif decision["answer"] == "reject":
            self.record(
                "rejected", error="It was in doubt, and a person chose not to run it again."
            )
        elif late and not late.done():
            raise Paused(
                f"{self.exact_call()} is still running. Call go() again when it has ended."
            )
        elif late and late_writes.pop((self.state.run_id, self.key)).result().outcome == "ok":
            self.finish(late.result())  # it took effect after the person had looked
        return self.key in self.state.records


def call_alone(run: "Run", key: str, step: Step, names: Mapping[str, Any], own: Tool | None) -> Any:
    """A plan of one step, such as a turn of ReAct."""
    plan = Plan([Step("step", step.tool, step.args, step.kwargs)], {step.tool or "", *run.tools})
    if len(plan.steps) > 1 or step.tool is None:
        raise UsageError(f"`{step.call}` must be one call of a tool.")
    arguments_only = Interpreter(plan, lambda step, rounds, *given: given)
    try:
        args, kwargs = arguments_only.value(plan.steps[0].node, Scope(dict(names)))
        call = Call(run, key, step, args, kwargs, own, plan)
    except Ended:
        raise
    except (Exception, TooMuch) as error:
        call = Call(run, key, step, [], {}, own)
        call.request["args"], call.fault = None, described(error) if call.tool else call.fault
    twin = run.writes_so_far.twin(call.request, call.first, run.goal_number)
    return call.value(call.make(twin))


def sources(plan: Plan, step: Step, tool: Tool | None) -> dict[str, list[str]]:
    """For each parameter, the earlier steps that its argument may have been made from."""
    made_from: dict[str, set[str]] = {}

    def of(*nodes: ast.AST) -> set[str]:
        return set().union(*(made_from.get(name, {name}) for name in plan.needs(*nodes)))

    for line in plan.lines:
        parts = [part for part in ast.iter_child_nodes(line) if isinstance(part, ast.expr)]
        steps = plan.steps_in(*parts)
        made_from |= {each.id: {f"{each.id} = {each.call}"} for each in steps if each is not step}
        if any(each is step for each in steps):
            break
        for name in set().union(*map(names_changed, parts)) - {each.id for each in steps}:
            made_from[name] = made_from.get(name, set()) | of(*parts) - {name}
    names = iter(tool.parameters if tool else ())
    given = {getattr(node, "arg", None) or next(names): of(node) for node in inputs_of(step.node)}
    return {name: sorted(steps) for name, steps in given.items() if steps and name != AFTER}


def value_of(run: "Run", result: Event, tool: Tool | None) -> Any:
    """A recorded result as its tool's type. A failure is never a value: it raises `Blocked`."""

    def missing() -> Any:
        raise Blocked({result["step"]: f"{result['error']} So it has no result to use."})

    def from_a_person() -> Any:
        key = f"result:{write['key']}"
        key = key if key in run.state.decisions else run.question_key(key)
        question = f"What did {write['call']} return? A later line needs it."
        if run.decision(key, "fact", question, write)["answer"] == "reject":
            raise Blocked({result["step"]: f"Nobody knows what {write['call']} returned."})
        return values.restore(tool, *run.state.stored(write))

    if result["outcome"] == "skipped":
        return Unknown(missing)
    if result["outcome"] not in SUCCESS:
        doubt = "The result is unverified. " if result["outcome"] == "unverified" else ""
        raise Blocked({result["step"]: doubt + result["error"]})
    write = run.state.records[result.get("reused", result["key"])]
    if "confirmed_by" in write and write["value"] is None and tool and tool.returns is not NoneType:
        return Unknown(from_a_person)
    try:
        return values.restore(tool, *run.state.stored(result))
    except ValueError:
        raise Stopped(
            f'The result stored under "{result["key"]}" does not fit what {result["tool"]} now '
            "returns. Resume with the tool as it was, or start a new Run."
        ) from None
