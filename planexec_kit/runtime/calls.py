"""The tool layer. Every agent's calls pass through here, so these rules are written once."""

from collections.abc import Mapping
from typing import Any

from planexec_kit.plans.plan import Step
from planexec_kit.plans.signature import IDEMPOTENCY_KEY
from planexec_kit.runtime import values
from planexec_kit.runtime.attempts import Attempt, Job
from planexec_kit.runtime.permissions import Permissions
from planexec_kit.runtime.redaction import without_keys
from planexec_kit.runtime.replay import Replay, diverged, request_for
from planexec_kit.runtime.signals import Blocked, Paused, Stopped
from planexec_kit.runtime.state import SUCCESS, Event, scope_of
from planexec_kit.runtime.tools import Tool

SHOWN_FOR_APPROVAL = 4_000  # characters of each argument


class Call:
    """One step's call: `begin` it, run the job if there is one, `finish` it, take its `result`.

    The job stands apart so that a scheduler can run it on another thread or process.
    """

    def __init__(
        self,
        replay: Replay,
        tools: Mapping[str, Tool],
        permissions: Permissions | None,  # None for a tool of the agent's own
        key: str,
        step: Step,
        context: Mapping[str, Any],
    ) -> None:
        self.replay, self.state, self.key, self.step = replay, replay.state, key, step
        self.permissions = permissions
        self.request = request_for(key, step)
        self.arguments: dict[str, Any] = {}
        self.fault: str | None = None
        self.value: Any = None  # the result, if the call has just been made
        self.tool = tools.get(step.tool or "")
        try:
            if self.tool is None:
                hidden = permissions and permissions.read_only  # plan mode shows no writing tool
                names = ", ".join(n for n, tool in tools.items() if not (hidden and tool.writes))
                raise ValueError(f'"{step.tool}" is not a tool. The tools are: {names}.')
            self.arguments = values.arguments_for(self.tool, step, context)
            self.request["args"] = values.recorded_arguments(self.tool, self.arguments)
        except ValueError as error:
            self.fault = str(error)

    def begin(self, under_way: int = 0) -> Job | None:
        """The job to run, or None if the call is settled without running it."""
        earlier = self.state.requests.get(self.key)
        if earlier and values.identity(earlier) != values.identity(self.request):
            raise diverged(self.key, "call")
        if self.key in self.state.records or self.settled_by_person():
            return None
        self.replay.before_new_work()
        self.replay.limits.before_step(self.state, under_way)
        tool, permissions = self.tool, self.permissions
        level = permissions.level(tool) if tool and permissions else "allow"
        if tool and permissions and level == "deny":
            self.record("refused", error=permissions.refusal(tool))
        elif tool is None or self.fault:
            self.record("invalid" if tool else "unknown_tool", error=self.fault)
        elif tool.writes and (same := self.same_write_done()):
            self.record("reused", reused=same["key"])
        elif not self.approved(tool, level):
            self.record("rejected", error=f"A person rejected this call to {tool.name}.")
        else:
            return self.job(tool)
        return None

    def job(self, tool: Tool) -> Job:
        if self.fact_key() in self.state.open_questions:
            self.ask_for_fact("")
        arguments = self.arguments
        if tool.takes_key:
            arguments = arguments | {IDEMPOTENCY_KEY: self.idempotency_key()}
        if tool.writes:
            self.replay.journal.append("write", **self.request)  # first, so that a crash shows
        facts = self.state.facts.get(values.identity(self.request), {}) if self.state.facts else {}
        return Job(tool.function, arguments, tool.timeout, tool.retries, facts)

    def finish(self, attempt: Attempt) -> None:
        """Record how the job ended, or pause if only a person can tell."""
        outcome, value = attempt.outcome, attempt.value
        timing = {"tries": attempt.tries, "started": attempt.started, "seconds": attempt.seconds}
        if outcome in ("error", "unverified"):
            value = without_keys(value)
        if outcome == "question":
            self.ask_for_fact(value)
        if outcome == "ok":
            try:
                value, self.value = values.round_trip(self.tool, value)
            except ValueError as error:
                outcome, value = "error", str(error)
                if self.writes:
                    self.doubt(f"It ran to its end. {value}")
        if outcome == "unverified" and self.writes:
            self.doubt(value)
        self.record(outcome, **{"value" if outcome == "ok" else "error": value}, **timing)

    def result(self) -> Any:
        """The recorded value. A failure is never a value: it raises `Blocked`."""
        event = self.replay.reach(self.key)
        if event["outcome"] not in SUCCESS:
            unverified = "The result is unverified. " * (event["outcome"] == "unverified")
            raise Blocked({self.step.id: unverified + event["error"]})
        if self.value is not None:
            return self.value
        stored = self.state.records[event.get("reused", self.key)]["value"]
        try:
            return values.restore(self.tool, stored)
        except ValueError:
            raise Stopped(
                f'The result stored under "{self.key}" does not fit what {self.step.tool} '
                "now returns. Resume with the tool as it was, or start a new Run."
            ) from None

    @property
    def writes(self) -> bool:
        return self.tool is not None and self.tool.writes

    def record(self, outcome: str, seconds: float = 0.0, **details: Any) -> None:
        if self.permissions is None:
            details["own"] = True
        self.replay.journal.append(
            "result",
            **self.request,
            writes=self.writes,
            outcome=outcome,
            seconds=seconds,
            **details,
        )

    def same_write_done(self) -> Event | None:
        """The write that this one repeats. Two alike in one plan are two writes, not a repeat."""
        identity = values.identity(self.request)
        done = self.state.writes.get(identity, [])
        accounted_for = self.state.writes_in_scope[scope_of(self.key), identity]
        return done[accounted_for] if accounted_for < len(done) else None

    def idempotency_key(self) -> str:
        """The same until this write succeeds, across restarts and replans."""
        identity = values.identity(self.request)
        done = len(self.state.writes.get(identity, []))
        return values.digest(f"{self.state.run_id} {identity} {done}")

    def exact_call(self) -> str:
        shown = (f"{k}={values.show(v, SHOWN_FOR_APPROVAL)}" for k, v in self.arguments.items())
        return f"{self.step.tool}({', '.join(shown)})"

    def approved(self, tool: Tool, level: str) -> bool:
        key = self.replay.unless_void(f"approve:{self.key}")
        risky = tool.writes and not tool.idempotent and self.repeats_a_doubt()
        if level == "allow" and not risky and key not in self.state.decisions:
            return True
        question = f"Run {self.exact_call()}?"
        if risky:
            question += " The same call was begun before, and may have taken effect."
        decision = self.replay.consult(key, "approval", question, self.request)
        return bool(decision["answer"] == "approve")

    def repeats_a_doubt(self) -> bool:
        """Whether this write was begun under another key, and nobody knows what it did."""
        return self.state.unknown_writes.get(values.identity(self.request), self.key) != self.key

    def fact_key(self) -> str:
        key = first = self.replay.unless_void(f"fact:{self.key}")
        number = 1
        while key in self.state.decisions:
            number += 1
            key = f"{first}:{number}"
        return key

    def ask_for_fact(self, question: str) -> None:
        key = self.fact_key()
        asked = self.state.questions.get(key) or self.replay.journal.append(
            "question", key=key, kind="fact", question=question, about=self.request
        )
        raise Paused(f"Waiting for a person: {asked['question']}")

    def doubt_key(self) -> str:
        return f"doubt:{self.key}:{self.state.starts[self.key]}"

    def doubt(self, cause: str) -> Event:
        question = (
            f"{self.exact_call()} is in doubt. {cause.rstrip('.')}. Did it take effect? "
            'Answer "done" if so, "approve" to run it once more, or "reject" to fail the step.'
        )
        return self.replay.consult(self.doubt_key(), "doubt", question, self.request)

    def settled_by_person(self) -> bool:
        """For a write that was begun and has no outcome: whether a person has closed it."""
        if self.key not in self.state.unsettled:
            return False
        safe_to_repeat = self.tool is not None and self.tool.idempotent
        undisturbed = self.replay.goal_number == len(self.state.goals) - 1
        if safe_to_repeat and undisturbed and self.doubt_key() not in self.state.questions:
            return False
        decision = self.doubt("It was begun, but the run ended before its result was stored")
        if decision["answer"] == "done":
            self.record("ok", value=decision["result"], confirmed_by="person")
        elif decision["answer"] == "reject":
            self.record(
                "rejected", error="It was in doubt, and a person chose not to run it again."
            )
        return self.key in self.state.records
