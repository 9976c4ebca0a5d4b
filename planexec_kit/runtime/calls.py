"""The tool layer. Every agent's calls pass through here, so these rules are written once."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from types import NoneType
from typing import TYPE_CHECKING, Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import Context, Plan, Step
from planexec_kit.plans.signature import IDEMPOTENCY_KEY
from planexec_kit.runtime import questions, values
from planexec_kit.runtime.bounds import TooMuch
from planexec_kit.runtime.events import SUCCESS, Event, asker, identity
from planexec_kit.runtime.interpreter import Interpreter, Scope, Unknown
from planexec_kit.runtime.model import ModelTool
from planexec_kit.runtime.signals import Blocked, Diverged, Ended, Paused, Stopped, described
from planexec_kit.runtime.tools import Attempt, Job, Tool, need_fact
from planexec_kit.runtime.upgrade import is_with_fewer_arguments

if TYPE_CHECKING:
    from planexec_kit.runtime.run import Run

READ_ONLY, NOT_ALLOWED = "plan mode is read-only", "is not allowed in this run"
INPUT = {"input": Tool(need_fact, name="input")}  # every run has it, unless a tool has its name

late_writes: dict[tuple[str, str], Future[Attempt]] = {}  # timed out; by run and key


class Call:
    """One call of a tool: `make` it, then take its `value`."""

    plan: Plan | None = None  # the one that it stands in
    is_ahead = False  # made after a failure, on the guess that it does not depend on that
    fault = ""  # why it cannot be made as it is
    fresh: Any = None  # its result, if it has just been made

    def __init__(
        self,
        run: "Run",
        key: str,
        step: Step,
        args: list[Any],
        kwargs: Context,
        own: Tool | None = None,
    ) -> None:
        """own: a tool of the agent's that touches nothing outside it, such as its todo list."""
        self.run, self.state, self.key, self.step, self.own = run, run.journal.state, key, step, own
        self.tool = tool = own or run.tools.get(step.tool or "") or INPUT.get(step.tool or "")
        self.writes = tool is not None and tool.writes
        self.arguments: Context = {}
        self.request: Event = {
            "key": key,
            "step": step.id,
            "tool": step.tool,
            "call": step.call,
            "args": None,
        }
        if tool:
            try:
                self.arguments = values.arguments_for(tool, args, kwargs, step.call)
                self.request["args"] = values.recorded_arguments(tool, self.arguments)
            except ValueError as error:
                self.fault = str(error)
        elif step.tool:
            shown = (name for name in run.tools if not (run.reads_only and run.tools[name].writes))
            self.fault = f'"{step.tool}" is not a tool. The tools are: {", ".join(shown)}.'
        else:
            self.request["description"] = step.description

    def make(
        self,
        twin: Event | None = None,
        may_repeat: str = "",
        do: Callable[[Job], Attempt] = Job.__call__,
    ) -> Event:
        """Its result: the recorded one, or else a new one.

        twin: the finished call that this one retells.
        may_repeat: why it may repeat a finished write, in which case a person is asked.
        """
        is_known = self.key in self.state.requests or self.key in self.state.records
        if not (is_known and (self.is_recorded() or self.doubt_is_settled())):
            self.run.before_new_work("steps", "seconds", call=self)
            self.make_new(twin, may_repeat, do)
        result = self.run.reach(self.key)
        if result["writes"]:
            self.run.writes_so_far.add(result, self)
        return result

    def is_recorded(self) -> bool:
        """A record answers only the very call that it was made for."""
        earlier, now = self.state.requests.get(self.key), self.request
        if earlier is None:
            raise Diverged(self.key, "record")
        # As written, if the arguments did not fit: the tool may have been fixed since.
        part = "call" if None in (earlier["args"], now["args"]) else "args"
        is_same = (earlier["tool"], earlier[part]) == (now["tool"], now[part])
        if earlier.get("ahead"):  # a wrong guess costs only that read
            last_write = self.run.writes_so_far.last
            positions = self.state.positions
            is_same &= not last_write or positions[last_write["key"]] < positions[self.key]
        elif not (is_same := is_same or is_with_fewer_arguments(earlier, now)):
            raise Diverged(self.key, "call")
        return is_same and self.key in self.state.records

    def make_new(self, twin: Event | None, may_repeat: str, do: Callable[[Job], Attempt]) -> None:
        level, name = self.level, self.step.tool
        if level == "deny":
            why = f"writes, and {READ_ONLY}" if self.run.reads_only else NOT_ALLOWED
            self.record("refused", error=f"Permission denied: {name} {why}.")
        elif self.fault:
            self.record("invalid" if self.tool else "unknown_tool", error=self.fault)
        elif twin and not may_repeat:
            self.reuse(twin)
        elif (
            answer := questions.permission(self, level, self.warning(twin, may_repeat))
        ) == "reject":
            self.record("rejected", error=f"A person rejected this call to {name}.")
        elif answer == "skip" and (same := self.run.writes_so_far.made.get(identity(self.request))):
            self.reuse(twin or same)
        elif answer == "skip":
            self.record("skipped", error=f"A person skipped this call to {name}.")
        elif isinstance(self.tool, ModelTool):
            self.finish(self.tool.attempt(self))
        else:
            job = self.job()
            if self.writes:  # announced first, so that a crash shows
                self.run.journal.append("write", **self.request)
            self.finish(do(job))

    @property
    def level(self) -> str:
        """A plan is not an authorisation: permission is looked up where a tool is called."""
        if self.writes and self.run.reads_only:
            return "deny"
        return "allow" if self.own else self.run.permissions.get(self.step.tool or "", "allow")

    def warning(self, twin: Event | None, may_repeat: str) -> str:
        """Why a person must be asked about this call, even if writes are allowed."""
        if not self.writes:
            return ""
        # One that names the earlier write comes first, or "approve_rest" would cover it unseen.
        return may_repeat if twin else self.run.writes_so_far.warning(self) or may_repeat

    def job(self) -> Job:
        tool, arguments, facts = self.tool, self.arguments, {}
        assert tool  # a step with none is only ever retold
        if self.state.questions:
            questions.wait_for_fact(self)
            facts = self.state.facts.get(asker(self.request), {})
        if tool.takes_key:  # the same until this write succeeds, across restarts and replans
            call = identity(self.request)
            key = values.digest(f"{self.state.run_id} {call} {self.state.times_done[call]}")
            arguments = arguments | {IDEMPOTENCY_KEY: key}
        return Job(tool.function, arguments, tool.timeout, tool.retries, facts, tool.writes)

    def finish(self, attempt: Attempt) -> None:
        """Record how the job ended, or pause if only a person can tell."""
        outcome, value, tries, started, seconds, late = attempt
        details: Event = {"tries": tries, "started": started, "seconds": seconds}
        if outcome == "question":
            questions.wait_for_fact(self, value)
        if outcome == "ok":
            try:
                details["value"], types, self.fresh = values.store(self.tool, value)
                if types:
                    details["types"] = types
            except ValueError as error:
                outcome = "unverified" if self.writes else "error"
                value = f"It ran to its end. {error}"
        if outcome != "ok":
            details["error"] = values.without_keys(value)
        if outcome == "unverified" and self.writes:
            late_writes.update({(self.state.run_id, self.key): late} if late else {})
            questions.ask_if_it_happened(self, details["error"])
        self.record(outcome, **details)

    def doubt_is_settled(self) -> bool:
        """For a write that was begun and has no outcome: whether that is known by now."""
        if self.key not in self.state.unsettled:
            return False
        decision = questions.ask_if_it_happened(self)
        late = late_writes.get(name := (self.state.run_id, self.key))
        if decision["answer"] == "done":
            stored = {"value": decision["result"], "types": decision.get("types")}
            self.record("ok", confirmed_by="person", **stored)
        elif decision["answer"] == "reject":
            self.record(
                "rejected", error="It was in doubt, and a person chose not to run it again."
            )
        elif late and not late.done():
            raise Paused(f"{self.step.call} is still running. Call go() again when it has ended.")
        elif late and late_writes.pop(name).result().outcome == "ok":
            self.finish(late.result())  # it took effect after the person had looked
        return self.key in self.state.records

    def reuse(self, twin: Event) -> None:
        first = twin.get("reused", twin["key"])
        if twin["outcome"] in SUCCESS:
            self.record("reused", reused=first)
        else:  # a failure that the plan caught, or a write that a person skipped
            self.record(twin["outcome"], reused=first, error=twin["error"])

    def close(self, ending: Event) -> Event:
        """Record how a step with no tool ended."""
        if self.key not in self.state.records:
            self.record(**ending)
        return self.run.reach(self.key)

    def record(self, outcome: str, seconds: float = 0.0, **details: Any) -> None:
        if self.own or self.is_ahead or isinstance(self.tool, ModelTool):
            marks = {
                "own": self.own,
                "ahead": self.is_ahead,
                "by_model": isinstance(self.tool, ModelTool),
            }
            details |= {name: True for name, holds in marks.items() if holds}
        ending = {"writes": self.writes, "outcome": outcome, "seconds": seconds}
        self.run.journal.add(
            {"event": "result", "at": time.time()} | self.request | ending | details
        )

    def value(self, result: Event) -> Any:
        return value_of(self.run, result, self.tool) if self.fresh is None else self.fresh


def value_of(run: "Run", result: Event, tool: Tool | None) -> Any:
    """A recorded result as its tool's type. A failure is never a value: it raises `Blocked`."""

    def fail(why: str) -> Any:
        raise Blocked({result["step"]: why})

    def from_a_person() -> Any:
        if not questions.ask_what_it_returned(run, first):
            fail(f"Nobody knows what {first['call']} returned.")
        return values.restore(tool, *run.state.stored(first))

    if result["outcome"] == "skipped":
        return Unknown(fail, f"{result['error']} So it has no result to use.")
    if result["outcome"] not in SUCCESS:
        fail(error_of(result))
    first = run.state.records[result.get("reused") or result["key"]]
    if "confirmed_by" in first and first["value"] is None and tool and tool.returns is not NoneType:
        return Unknown(from_a_person)
    try:
        return values.restore(tool, *run.state.stored(result))
    except ValueError:
        raise Stopped(
            f'The result stored under "{result["key"]}" does not fit what {result["tool"]} now '
            "returns. Resume with the earlier version of the tool, or start a new Run."
        ) from None


def error_of(result: Event) -> str:
    doubt = "The result is unverified. " if result["outcome"] == "unverified" else ""
    return f"{doubt}{result['error']}"


def call_alone(run: "Run", key: str, step: Step, names: Mapping[str, Any], own: Tool | None) -> Any:
    """A plan of one step, such as a turn of ReAct."""
    plan = Plan([Step("step", step.tool, step.args, step.kwargs)], {step.tool or "", *run.tools})
    if len(plan.steps) > 1 or step.tool is None:
        raise UsageError(f"`{step.call}` must be one call of a tool.")
    walk = Interpreter(plan, lambda _, __, args, kwargs: Call(run, key, step, args, kwargs, own))
    try:
        call = walk.value(plan.steps[0].node, Scope(dict(names)))
    except (Exception, TooMuch) as error:  # in working out an argument
        if isinstance(error, Ended) and not isinstance(error, Blocked):
            raise
        call = Call(run, key, step, [], {}, own)
        call.request["args"], call.fault = None, described(error) if call.tool else call.fault
    call.plan = plan
    return call.value(call.make(run.writes_so_far.twin(call)))
