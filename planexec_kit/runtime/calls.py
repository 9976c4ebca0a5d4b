"""The tool layer. Every agent's calls pass through here, so these rules are written once."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from types import NoneType
from typing import Any, NamedTuple, Unpack

from planexec_kit.errors import UsageError
from planexec_kit.plans.arguments import references
from planexec_kit.plans.bounds import Budget
from planexec_kit.plans.evaluator import Unworkable
from planexec_kit.plans.plan import Step
from planexec_kit.plans.signature import IDEMPOTENCY_KEY
from planexec_kit.runtime import values
from planexec_kit.runtime.events import SUCCESS, Event, Key, identity
from planexec_kit.runtime.model import Message, Reply
from planexec_kit.runtime.model_tools import TRIES, ModelTool
from planexec_kit.runtime.permissions import Permissions
from planexec_kit.runtime.redaction import without_keys
from planexec_kit.runtime.replay import Replay
from planexec_kit.runtime.signals import Blocked, Diverged, Stopped
from planexec_kit.runtime.tools import Attempt, Job, Tool

SHOWN_FOR_APPROVAL = 4_000  # characters of each argument


class Past(NamedTuple):
    """What an agent knows of a call from its earlier plans."""

    nth: int = 1  # 2 if the same write is wanted twice in the run, and this is the second
    retells: str | None = None  # the key under which this very call was made
    warning: str = ""  # why a person must be asked, even if writes are allowed


FIRST_TIME = Past()


class Call:
    """One step's call: `begin` it, run the job if there is one, `finish` it, take its `result`.

    The job stands apart so that a scheduler can run it on another thread or process.
    """

    # A walk through a plan sets these.
    budget: Budget | None = None
    sources_of: Callable[[str], Iterable[str]] | None = None  # a name -> the steps that it is from
    tells_sources = False  # in the question's words too, and not only in its `sources`

    def __init__(
        self,
        replay: Replay,
        tools: Mapping[str, Tool],
        permissions: Permissions | None,  # None for a tool of the agent's own
        key: str,
        step: Step,
        past: Past = FIRST_TIME,
    ) -> None:
        self.replay, self.state, self.key, self.step = replay, replay.state, key, step
        self.tools, self.permissions, self.past = tools, permissions, past
        self.tool = tools.get(step.tool or "")
        self.request = Event(key=key, step=step.id, tool=step.tool, call=step.call, args=None)
        self.arguments: dict[str, Any] = {}
        self.value: Any = None  # the result, if the call has just been made

    def make(self, context: Mapping[str, Any]) -> Any:
        """All of it, here and now."""
        if job := self.begin(context):
            self.finish(job())
        return self.result()

    def begin(self, context: Mapping[str, Any], under_way: int = 0) -> Job | None:
        """The job to run, or None if the call is settled without running it."""
        fault = self.fill_in_arguments(context)
        earlier = self.state.requests.get(self.key)
        if not earlier and self.key in self.state.records:
            raise UsageError(f'The key "{self.key}" is taken. Give each call a key of its own.')
        if earlier and not is_same_request(earlier, self.request):
            raise Diverged(self.key, "call")
        if self.key in self.state.records or self.settled_by_person():
            return None
        self.replay.before_new_work("steps", "seconds", steps_under_way=under_way)
        tool, permissions = self.tool, self.permissions
        level = permissions.level(tool) if tool and permissions else "allow"
        if tool and permissions and level == "deny":
            self.record(outcome="refused", error=permissions.refusal(tool))
        elif tool is None or fault:
            self.record(outcome="invalid" if tool else "unknown_tool", error=fault)
        elif self.past.retells:
            self.record(outcome="reused", reused=self.past.retells)
        elif (same := self.same_write_done()) and not self.state.may_have_undone(same):
            self.record(outcome="reused", reused=same["key"])
        elif not self.approved(tool, level, self.warning(tool, same)):
            self.record(outcome="rejected", error=f"A person rejected this call to {tool.name}.")
        elif isinstance(tool, ModelTool):
            self.finish(tool.attempt(self.arguments, self.ask_model))
        else:
            return self.job(tool, same)
        return None

    @property
    def stays_here(self) -> bool:
        """Only a read that needs nothing of the run may go to another thread or process."""
        return self.tool is None or self.tool.writes or isinstance(self.tool, ModelTool)

    def ask_model(self, number: int, messages: list[Message]) -> Reply:
        again = self.state.retries[self.key]  # a step that is tried again needs new replies
        key = f"{self.key}/ask{again * TRIES + number}"
        return self.replay.ask(key, messages, "executor", step=self.step.id)

    def fill_in_arguments(self, context: Mapping[str, Any]) -> str:
        """Resolve and validate them. Returns what is wrong, if anything."""
        if self.tool is None:
            hidden = self.permissions and self.permissions.read_only  # plan mode shows no writes
            names = [name for name, tool in self.tools.items() if not (hidden and tool.writes)]
            return f'"{self.step.tool}" is not a tool. The tools are: {", ".join(names)}.'
        try:
            if self.replay.unknown_results:
                used = {ref.name: context.get(ref.name) for ref in references(self.step.inputs)}
                begun = self.key in self.state.requests
                found = self.replay.ask_for_results(used, self.step.id, begun)
                context = {**context, **found}
            self.arguments = self.resolved(self.tool, context)
            self.request["args"] = values.recorded_arguments(self.tool, self.arguments)
            values.refuse_stray_keys(self.tool, self.step, context)
        except (ValueError, Unworkable) as error:
            return str(error)
        return ""

    def resolved(self, tool: Tool, context: Mapping[str, Any]) -> dict[str, Any]:
        if not (self.budget and self.tells_sources):
            return values.arguments_for(tool, self.step, context)
        held = self.budget.held
        arguments = values.arguments_for(tool, self.step, context, self.budget)
        self.budget.held = held  # nothing keeps a call's arguments
        return arguments

    def job(self, tool: Tool, replaces: Event | None) -> Job:
        if self.fact_key() in self.state.open_questions:
            self.replay.consult(self.fact_key(), "fact", "", self.request)
        arguments = self.arguments
        if tool.takes_key:  # the same until this write succeeds, across restarts and replans
            done = self.state.times_done[identity(self.request)]
            key = values.digest(f"{self.state.run_id} {identity(self.request)} {done}")
            arguments = arguments | {IDEMPOTENCY_KEY: key}
        if tool.writes:  # announced first, so that a crash shows
            again = Event(replaces=replaces["key"]) if replaces else Event()
            self.replay.journal.append("write", **self.request | again)
        facts = self.state.facts.get(identity(self.request), {}) if self.state.facts else {}
        return Job(tool.function, arguments, tool.timeout, tool.retries, facts, tool.writes)

    def finish(self, attempt: Attempt) -> None:
        """Record how the job ended, or pause if only a person can tell."""
        timing = Event(tries=attempt.tries, started=attempt.started, seconds=attempt.seconds)
        if attempt.outcome == "question":
            asked = Event(key=self.fact_key(), kind="fact", question=attempt.value)
            self.replay.journal.append("question", **asked | Event(about=self.request))
            self.replay.consult(asked["key"], "fact", attempt.value, self.request)
        elif attempt.outcome != "ok":
            error = without_keys(attempt.value)
            if attempt.outcome == "unverified" and self.writes:
                self.ask_if_it_happened(error)
            self.record(**Event(outcome=attempt.outcome, error=error) | timing)
        else:
            try:
                stored, self.value = values.round_trip(self.tool, attempt.value)
            except ValueError as unstorable:
                if self.writes:
                    self.ask_if_it_happened(f"It ran to its end. {unstorable}")
                self.record(**Event(outcome="error", error=str(unstorable)) | timing)
            else:
                self.record(**Event(outcome="ok", value=stored) | timing)

    def result(self) -> Any:
        """The recorded value. A failure is never a value: it raises `Blocked`."""
        event = self.replay.reach(self.key)
        if event["outcome"] not in SUCCESS:
            warning = "The result is unverified. " if event["outcome"] == "unverified" else ""
            raise Blocked({self.step.id: warning + event["error"]})
        self.replay.unknown_results.pop(self.step.id, None)
        if self.value is not None:
            return self.value
        event = self.state.records[event.get("reused", self.key)]
        returns = self.tool.returns if self.tool else NoneType
        if "confirmed_by" in event and event["value"] is None and returns is not NoneType:
            self.replay.unknown_results[self.step.id] = event
        try:
            return values.restore(self.tool, event["value"])
        except ValueError:
            raise Stopped(
                f'The result stored under "{self.key}" does not fit what {self.step.tool} '
                "now returns. Resume with the tool as it was, or start a new Run."
            ) from None

    @property
    def writes(self) -> bool:
        return self.tool is not None and self.tool.writes

    def record(self, **details: Unpack[Event]) -> None:
        if self.permissions is None:
            details["own"] = True
        if isinstance(self.tool, ModelTool):
            details["by_model"] = True
        if self.tool and self.writes:
            given = (value for _, value in values.leaves(self.request["args"]))
            if offered := list(filter(self.tool.offers, given)):
                details["offered"] = offered
        if self.replay.journal.keeps_arguments and self.request["args"]:
            whole = {name: values.as_data(self.arguments[name]) for name in self.request["args"]}
            if whole != self.request["args"]:
                details["whole_args"] = whole
        result = self.request | Event(writes=self.writes, seconds=0.0) | details
        self.replay.journal.append("result", **result)

    # Is this write a repeat?

    def same_write_done(self) -> Event | None:
        """The write that this one repeats. Two alike in one plan are two writes, not a repeat."""
        if not self.writes:
            return None
        key, call = Key.parse(self.key), identity(self.request)
        done, before = self.state.writes.get(call, []), self.state.writes_in_scope[key.scope, call]
        if inside := key.inside:  # each round of a step that ReAct does has its own writes
            before = len(self.state.rounds_that_wrote[inside.partition("#")[0], call] - {inside})
        nth = max(self.past.nth, before + 1)
        return done[nth - 1] if nth <= len(done) else None

    def warning(self, tool: Tool, same: Event | None) -> str:
        """Why a person must be asked about this write, even if writes are allowed."""
        if same and (later := self.state.may_have_undone(same)):
            return f" The same call was made before, but {later[-1]['call']} may have undone it."
        if tool.writes and not tool.idempotent:
            begun_under = self.state.unknown_writes.get(identity(self.request), self.key)
            if begun_under != self.key:
                return " The same call was begun before, and may have taken effect."
        return self.past.warning

    # What a person is asked.

    def exact_call(self) -> str:
        given = self.arguments
        arguments = given | {n: v for n, v in self.defaults().items() if n not in given}
        shown = (f"{name}={values.show(v, SHOWN_FOR_APPROVAL)}" for name, v in arguments.items())
        return f"{self.step.tool}({', '.join(shown)})"

    def defaults(self) -> dict[str, Any]:
        """The defaults that the call relies on."""
        declared = self.tool.defaults if self.tool else {}
        return {n: values.as_data(v) for n, v in declared.items() if n not in self.request["args"]}

    def approved(self, tool: Tool, level: str, warning: str) -> bool:
        key = first = self.replay.question_key(f"approve:{self.key}")
        is_allowed = (level == "allow" and not warning) or self.round_is_approved(warning)
        if is_allowed and key not in self.state.decisions:
            return True
        defaults, numbers = self.defaults(), count(2)
        while key in self.state.questions and not self.was_asked_with(key, defaults):
            key = self.replay.question_key(f"{first}:{next(numbers)}")
        question, sources = f"Run {self.exact_call()}?{warning}", self.sources(tool)
        if self.tells_sources:
            question += "".join(
                f" {name} is from {' and '.join(steps)}." for name, steps in sources.items()
            )
        about = self.request | Event(defaults=defaults, sources=sources, warning=warning)
        return bool(self.replay.consult(key, "approval", question, about)["answer"] != "reject")

    def round_is_approved(self, warning: str) -> bool:
        """Whether a person approved the rest of this step's rounds, knowing what is known now."""
        key = Key.parse(self.key)
        question = self.state.approved_rounds.get((key.scope, key.label))
        shown = question and identity(self.request) not in self.state.rejected and question["about"]
        return bool(
            shown and shown["defaults"] == self.defaults() and warning in ("", shown["warning"])
        )

    def sources(self, tool: Tool) -> dict[str, list[str]]:
        found = {}
        for parameter, argument in tool.bind(self.step.args, self.step.kwargs).items():
            names = {ref.name for ref in references(argument)}
            steps = {s for n in names for s in self.sources_of(n)} if self.sources_of else names
            if steps:
                found[parameter] = sorted(steps)
        return found

    def was_asked_with(self, key: str, defaults: dict[str, Any]) -> bool:
        """An approval covers the defaults that it showed. A rejection stands whatever they are."""
        decision = self.state.decisions.get(key)
        if decision is None and key not in self.state.open_questions:
            return False
        shown = (self.state.questions[key]["about"] or {}).get("defaults", defaults)
        return shown == defaults or (decision is not None and decision["answer"] == "reject")

    def fact_key(self) -> str:
        key = first = self.replay.question_key(f"fact:{self.key}")
        numbers = count(2)
        while key in self.state.decisions:
            key = f"{first}:{next(numbers)}"
        return key

    def doubt_key(self) -> str:
        return f"doubt:{self.key}:{self.state.starts[self.key]}"

    def ask_if_it_happened(self, cause: str) -> Event:
        """A person's word on a write in doubt. Until there is one, this raises `Paused`."""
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
        cause = "It was begun, but the run ended before its result was stored"
        decision = self.ask_if_it_happened(cause)
        if decision["answer"] == "done":
            self.record(outcome="ok", value=decision["result"], confirmed_by="person")
        elif decision["answer"] == "reject":
            error = "It was in doubt, and a person chose not to run it again."
            self.record(outcome="rejected", error=error)
        return self.key in self.state.records


def is_same_request(earlier: Event, now: Event) -> bool:
    """By their arguments; or as written if those did not fit, since a tool may be mended."""
    if earlier["args"] is None or now["args"] is None:
        return earlier["call"] == now["call"]
    return bool((earlier["tool"], earlier["args"]) == (now["tool"], now["args"]))
