"""A real run of a plan: the walk, with each call made through the journal and the tool layer."""

import ast
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from planexec_kit.errors import ToolError, UsageError
from planexec_kit.plans.plan import Context, Plan, Step, blocks_of, names_changed, nodes_of
from planexec_kit.runtime import values
from planexec_kit.runtime.ahead import LATER, Ahead, NotKnownYet, SeenEnough, may_end
from planexec_kit.runtime.bounds import MAX_WORK, Budget, TooMuch
from planexec_kit.runtime.calls import Call, value_of
from planexec_kit.runtime.events import Event, Key, identity
from planexec_kit.runtime.interpreter import Finished, Interpreter, Rounds, Scope, Unknown
from planexec_kit.runtime.model import ModelTool
from planexec_kit.runtime.repeats import Made, Names, Retelling, retelling
from planexec_kit.runtime.signals import Blocked, Ended, Paused, Stopped
from planexec_kit.runtime.tools import IN_BROWSER, Attempt, Job, Tool, submit

if TYPE_CHECKING:
    from planexec_kit.runtime.run import Run

Delegate = Callable[[str, Step, Context], Event]  # does a step with no tool; gives its outcome

UNDECIDED = "It names no tool, and this agent may not replan to settle it."
MOST_SENT = 10_000  # reads with an executor at once
MOST_REPORTS, LONGEST_REPORT = 20, 2_000  # in the journal; the answer has them all, whole


class Escape(BaseException):
    """Carries a pause, a limit or a person's no past every `except` and `finally` of a plan."""


class Failure(NamedTuple):
    line: ast.stmt
    step: Step | None  # None if a calculation failed
    rounds: Rounds
    error: str
    where: str  # in words: " in round 3 of 5, for bill = 30"


def call_alone(run: "Run", key: str, step: Step, names: Mapping[str, Any], own: Tool | None) -> Any:
    """A plan of one step, such as a turn of ReAct."""
    plan = Plan([Step("step", step.tool, step.args, step.kwargs)], {step.tool or "", *run.tools})
    if len(plan.steps) > 1:
        raise UsageError(f"`{step.call}` holds another call. Make each call by itself.")
    try:
        args, kwargs = Interpreter(plan, lambda _, __, *given: given).value(plan.steps[0].node, Scope(dict(names)))
        call = Call(run, key, step, args, kwargs, own)
    except Ended:
        raise
    except (Exception, TooMuch) as error:
        call = Call(run, key, step, [], {}, own)
        call.request["args"], call.fault = None, call.fault if call.tool is None else described(error)
    call.sources = lambda: sources(plan, plan.steps[0], call.tool)
    twin = run.writes_so_far.twin(call.request, call.first, run.goal_number) if call.writes else None
    return call.value(call.make(twin))


@dataclass
class Workers:
    """Reads that were started before the walk came to them."""

    count: int = 1
    executor: Executor | None = None
    sent: dict[tuple[str, str], Future[Attempt]] = field(default_factory=dict)  # by key and call
    busy: set[Future[Attempt]] = field(default_factory=set)
    next_look: float = 0

    def __post_init__(self) -> None:
        if not isinstance(self.count, int) or self.count < 1:
            raise UsageError(f"workers must be a whole number from 1 up, not {self.count!r}.")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise UsageError("executor must be a concurrent.futures.Executor, such as a pool.")

    def drop(self) -> None:
        """After a write, what they find may be out of date."""
        while self.sent:
            self.sent.popitem()[1].cancel()


class Walk(Interpreter):
    """One plan's run. `go` takes it through some more of its unindented lines."""

    def __init__(self, run: "Run", plan: Plan, version: int = 1, names: Context | None = None) -> None:
        super().__init__(plan, self.make)
        self.of, self.version, self.goal = run, version, run.goal_number
        self.start = names or {}
        self.scope, self.done = Scope(deepcopy(self.start)), 0  # how many lines are finished
        self.log: dict[str, Made] = {}  # by a call's label and rounds
        self.failures: list[Failure] = []
        self.stuck: ast.stmt | None = None  # the line that held the plan up
        self.times: Counter[ast.stmt] = Counter()  # that each line was begun
        self.rounds: dict[ast.stmt, list[Any]] = {}  # of a for: done, in all, and this round's item
        self.workers, self.pool = Workers(), None
        # A planner sets these.
        self.delegate: Delegate = leave_open
        self.history: Names | None = None
        self.retelling = Retelling()
        self.resumes: Mapping[str, Made] = {}  # what this very plan did before it was blocked
        self.origins: Mapping[str, str] = {}  # see upgrade.py

    def go(self, until: int | None = None) -> None:
        """Once nothing more can run, this raises whatever held the plan up."""
        self.lines, held_up = self.plan.tree[:until], None
        with ExitStack() as stack:
            self.pool = None if IN_BROWSER else self.workers.executor  # the results are the same
            if self.pool is None and self.workers.count > 1 and not IN_BROWSER:
                self.pool = ThreadPoolExecutor(self.workers.count)
                stack.callback(self.pool.shutdown, wait=False)
            stack.callback(self.workers.drop)
            try:
                for self.line in self.lines[self.done :]:
                    self.do(self.line, self.scope)
                    self.done += 1
            except Finished:
                self.done = len(self.plan.tree)
            except (Exception, Escape, TooMuch) as error:
                held_up = self.held_up_by(error)
        self.note_progress()
        if held_up:
            raise held_up

    def do(self, line: ast.stmt, scope: Scope) -> None:
        self.times[line] += 1
        try:
            super().do(line, scope)
        except BaseException as error:
            vars(error).setdefault("lines", []).append((line, scope.rounds))  # the innermost first
            raise
        if self.history and not scope.rounds and not isinstance(line, ast.If | ast.Try):
            self.history.remember(line, scope.names)

    def items_of(self, loop: ast.For | ast.comprehension, scope: Scope) -> Iterator[Any]:
        if not isinstance(loop, ast.For):
            return super().items_of(loop, scope)
        items = self.value(loop.iter, scope)
        count = self.rounds.setdefault(loop, [0, 0, None])
        count[1] = count[0] + (len(items) if isinstance(items, Sized) else 0)
        if not scope.rounds:  # for a picture of a run that is under way
            self.note(self.plan.labels[loop], rounds={self.plan.labels[loop]: count[:2]})

        def counted(items: Iterator[Any]) -> Iterator[Any]:
            for count[2] in items:
                count[1] = max(count[1], count[0] + 1)
                yield count[2]
                count[0] += 1

        return counted(self.budget.apply(iter, items))

    def make(self, step: Step, rounds: Rounds, args: list[Any], kwargs: Context) -> Any:
        """The `call` of a real run. A plan may catch only a failure that did nothing."""
        try:
            return self.value_for(self.made(step, rounds, args, kwargs))
        except ToolError:
            raise
        except Exception as error:
            raise Escape(error, step) from None

    def made(self, step: Step, rounds: Rounds, args: list[Any], kwargs: Context, is_ahead: bool = False) -> Made:
        run, place = self.of, step.label + suffix(rounds)
        key = f"{self.version}/{place}"
        if result := self.origins and run.state.records.get(self.origins.get(step.label, "") + suffix(rounds)):
            request = result if step.tool else vague_request(step)
            self.retelling.twin(request, self.goal)
        elif step.tool is None:
            twin, doubt = self.twin_of(place, request := vague_request(step))
            if twin and not doubt:
                ending = {"outcome": "reused", "reused": twin.get("reused", twin["key"])}
            else:
                ending = self.delegate(key, step, self.scope.names)
            ending |= {"step": step.id, "call": step.call, "writes": False, "seconds": 0.0}
            result = run.state.records.get(key) or run.journal.append("result", key=key, **request | ending)
        else:
            call = Call(run, key, step, args, kwargs)
            call.is_ahead, call.sources = is_ahead, lambda: sources(self.plan, step, call.tool)
            if call.writes:
                self.workers.drop()
            is_sent = self.pool and not call.writes
            result = call.make(*self.twin_of(place, call.request), partial(self.await_read, call) if is_sent else Job.__call__)
            request, self.fresh = call.request, (result, call.fresh)
        self.log[place] = made = Made(step, key, identity(request) if self.history else "", result, self.line, self.goal)
        return made

    def twin_of(self, place: str, request: Event) -> tuple[Event | None, str]:
        """The finished call that this one retells, and any reason to doubt that."""
        if not (self.retelling.made or self.resumes):
            return None, ""
        (twin, doubt), earlier = self.retelling.twin(request, self.goal), self.resumes.get(place)
        if earlier and earlier.call == identity(request):
            return earlier.result, ""
        return twin and twin.result, doubt

    fresh: tuple[Event | None, Any] = None, None

    def value_for(self, made: Made) -> Any:
        result = made.result
        if self.fresh[0] is result and self.fresh[1] is not None:
            value, self.fresh = self.fresh[1], (None, None)
            return value
        try:
            value = value_of(self.of, result, self.of.tools.get(made.step.tool or ""))
        except Blocked as block:
            is_harmless = result["outcome"] in ("error", "invalid") or (result["outcome"] == "unverified" and not result["writes"])
            if not is_harmless or made.step.tool is None:
                raise
            error = ToolError(*block.errors.values())
            vars(error)["step"] = made.step
            raise error from None
        return Unknown(self.escaping, value, made.step) if type(value) is Unknown else value

    def escaping(self, unknown: Unknown, step: Step) -> Any:
        try:
            return unknown()
        except Exception as error:
            raise Escape(error, step) from None

    def held_up_by(self, error: BaseException) -> BaseException:
        """What to raise, once the reads that do not depend on it are made."""
        places = vars(error).get("lines", [(self.line, ())])
        self.stuck = places[0][0]
        signal, step = error.args if isinstance(error, Escape) else (error, vars(error).get("step"))
        if isinstance(signal, TooMuch | RecursionError | MemoryError):
            return Stopped(f"At `{self.plan.head(places[0][0])[:80]}`: {signal}")
        if isinstance(error, Escape) and not isinstance(signal, Blocked | Paused):
            return signal
        pauses = [signal] if isinstance(signal, Paused) else []
        if not pauses:
            text = " ".join(signal.errors.values()) if isinstance(signal, Blocked) else str(signal) if step else described(signal)
            where = "".join(self.round_in_words(line) for line, _ in reversed(places[1:]) if line in self.rounds)
            last = next(reversed(self.log.values()), None)
            rounds = Key.parse(last.key).rounds if last and last.step is step else places[0][1]
            self.failures = [Failure(places[0][0], step, rounds, text, where)]
        if step and not self.may_write(step):
            self.read_on(pauses)
        return pauses[0] if pauses else Blocked({self.name_of(each): each.error for each in self.failures})

    def name_of(self, failure: Failure) -> str:
        name = failure.step.id if failure.step else self.plan.head(failure.line)[:80]
        return name + suffix(failure.rounds)

    def round_in_words(self, loop: ast.stmt) -> str:
        done, total, item = self.rounds[loop]
        shown = values.show(item, 300) if self.budget.weigh(item) else "..."
        return f" in round {done + 1} of {total}, for {self.plan.source(loop.target)} = {shown}"

    def may_write(self, step: Step) -> bool:
        return step.tool is None or getattr(self.of.tools.get(step.tool), "writes", False)

    # Two looks ahead. Each goes from the top, and stops where the plan may write or end.

    def look_ahead(self, read: Callable[[Step, Rounds, list[Any], Context], Any]) -> None:
        def call(step: Step, rounds: Rounds, args: list[Any], kwargs: Context) -> Any:
            if made := self.log.get(step.label + suffix(rounds)):
                if any(step is each.step and rounds == each.rounds for each in self.failures[:1]):
                    return LATER
                return self.known_value(made)
            if self.may_write(step):
                raise SeenEnough
            return read(step, rounds, args, kwargs)

        def passing(_: Ahead, line: ast.stmt, __: Scope) -> None:
            if may_end(line) or any(map(self.may_write, self.plan.steps_in(line))):
                raise SeenEnough

        with suppress(Escape):
            Ahead(self.plan, call, passing).look(self.lines, self.start)

    def read_on(self, pauses: list[Paused]) -> None:
        """After a failure or a question, make the reads that do not need its result."""

        def read(step: Step, rounds: Rounds, args: list[Any], kwargs: Context) -> Any:
            try:
                made = self.made(step, rounds, args, kwargs, is_ahead=True)
                value = self.value_for(made)
            except Paused as pause:
                pauses.append(pause)
                return LATER
            except (ToolError, Blocked):
                line = next(each for each in self.plan.lines if step.node in nodes_of(each))
                where = f" in round {'.'.join(map(str, rounds))}" if rounds else ""
                self.failures.append(Failure(line, step, rounds, made.result["error"], where))
                return LATER
            if not step.is_nested and self.history:
                self.scope.names[step.id] = deepcopy(value)
                self.history.had[step.id].append((deepcopy(value), False))
            return value

        self.look_ahead(read)

    def await_read(self, call: Call, job: Job) -> Attempt:
        """Wait for a worker's read. While another worker is idle, look for reads to start."""
        workers, future, seen = self.workers, self.send(call, job), None
        room = workers.count if workers.count > 1 else MOST_SENT
        while not future.done():
            now, busy = time.perf_counter(), len(workers.busy)
            if busy < room and busy != seen and now >= workers.next_look:
                self.look_ahead(self.start_read)
                seen = len(workers.busy) if len(workers.busy) >= busy else None
                # Rest as long as the look took, or a long plan would be gone through for each read.
                workers.next_look = 2 * time.perf_counter() - now
            wait([future], timeout=0.002)
        return workers.sent.pop((call.key, identity(call.request))).result()

    def send(self, call: Call, job: Job) -> Future[Attempt]:
        workers, name = self.workers, (call.key, identity(call.request))
        if name not in workers.sent:
            workers.sent[name] = future = submit(self.pool, job, call.tool)
            workers.busy.add(future)
            future.add_done_callback(workers.busy.discard)
        return workers.sent[name]

    def start_read(self, step: Step, rounds: Rounds, args: list[Any], kwargs: Context) -> Any:
        run, workers = self.of, self.workers
        call = Call(run, f"{self.version}/{step.label}{suffix(rounds)}", step, args, kwargs)
        if call.key in run.state.records and run.state.records[call.key]["outcome"] == "ok":
            return call.value(run.state.records[call.key])
        if call.tool is None or call.fault or call.level != "allow" or isinstance(call.tool, ModelTool):
            return LATER
        if (call.key, identity(call.request)) not in workers.sent:
            run.before_new_work("seconds")
            room = workers.count if workers.executor and workers.count > 1 else MOST_SENT
            left = (run.limits.steps or math.inf) - run.state.spent["steps"]
            if len(workers.busy) >= room or len(workers.sent) >= left:
                raise SeenEnough
        future = self.send(call, call.job(call.tool))
        if future.done() and future.result().outcome == "ok":
            return values.store(call.tool, future.result().value).value
        return LATER

    # Two more, when a new plan takes over from this one.

    def again(self, version: int) -> "Walk":
        """The same plan once more. It resumes: what it has done comes from the journal."""
        walk = Walk(self.of, self.plan, version, self.start)
        walk.retelling, walk.resumes = replace(self.retelling), {**self.resumes, **self.finished()}
        walk.origins = self.origins
        return walk

    def take_over(self, old: "Walk", made: list[Made]) -> None:
        """Find out which finished calls this plan only retells."""
        budget = Budget()

        def look(trial: Retelling) -> None:
            def call(step: Step, rounds: Rounds, args: list[Any], kwargs: Context) -> Any:
                if not trial.left:
                    raise SeenEnough
                twin, _ = trial.twin(self.request_for(step, args, kwargs), self.goal)
                return self.known_value(twin) if twin else LATER

            ahead = Ahead(self.plan, call, lambda *_: None)
            ahead.budget = budget
            ahead.look(self.plan.tree, self.start)

        self.retelling = retelling(look, made)
        self.retelling.in_part |= budget.work > MAX_WORK
        self.retelling.owed = old.owed() if self.retelling.left else ()

    def owed(self) -> set[str]:
        """The writes that this plan had still to make."""
        finished, found = self.finished(), set[str]()

        def call(step: Step, rounds: Rounds, args: list[Any], kwargs: Context) -> Any:
            if made := finished.get(step.label + suffix(rounds)):
                return self.known_value(made)
            found.add(identity(self.request_for(step, args, kwargs)))
            return LATER

        def passing(ahead: Ahead, line: ast.stmt, scope: Scope) -> None:
            for step in filter(self.may_write, self.plan.steps_in(line)):
                with suppress(Exception, NotKnownYet):
                    ahead.work_out(step.node, scope)

        Ahead(self.plan, call, passing).look(self.plan.tree, self.start)
        return found

    def request_for(self, step: Step, args: list[Any], kwargs: Context) -> Event:
        return Call(self.of, "", step, args, kwargs).request if step.tool else vague_request(step)

    def known_value(self, made: Made) -> Any:
        value = self.value_for(made)
        return LATER if type(value) is Unknown else value

    # What the walk leaves behind.

    def finished(self) -> dict[str, Made]:
        """The calls that the plan went on from, with any failure that it caught."""
        failed = {each.step.label + suffix(each.rounds) for each in self.failures if each.step}
        return {at: each for at, each in self.log.items() if at not in failed and not each.result.get("ahead")}

    def answer(self) -> Any:
        """What the plan reports: a list if it does so more than once. Or else its last value."""
        reported = [value for _, value in self.reports] or [self.last]
        answer = reported[0] if len(reported) == 1 else reported
        try:
            if not Budget().weigh(answer):
                return None
            values.store(None, answer)
        except TooMuch as error:
            raise Stopped(f"The answer is too large. {error}") from None
        except ValueError:
            return values.as_data(answer)
        return answer

    def note_progress(self) -> None:
        """What pictures need, and cannot tell from the calls alone."""
        plan, times = self.plan, self.times
        if len(plan.steps) == len(plan.lines) and not any(step.is_nested for step in plan.steps):
            return
        progress = {
            "rounds": {plan.labels[loop]: count[:2] for loop, count in self.rounds.items()},
            "arms": {plan.labels[line]: self.arms(line) for line in times if blocks_of(line) and line not in self.rounds},
            "passed": [plan.labels[line] for line in times if "~" in plan.labels[line]],
            "errors": {plan.labels[each.line]: each.error for each in self.failures if not each.step},
            "caught": [each.key for each in self.finished().values() if "error" in each.result],
            "reports": [values.show(v, LONGEST_REPORT) for _, v in self.reports[-MOST_REPORTS:]],
        }
        self.note(f"={values.digest(values.canonical(progress))[:8]}", **progress)

    def arms(self, line: ast.stmt) -> list[int]:
        """How often an if or a while found its test true and false; how often a try caught nothing."""
        if isinstance(line, ast.Try):
            caught = sum(self.times[handler.body[0]] for handler in line.handlers)
            return [self.times[line] - caught, caught]
        yes = self.times[blocks_of(line)[0][0]]
        is_stuck = self.stuck is line
        return [yes, self.times[line] - is_stuck - (yes if isinstance(line, ast.If) else 0)]

    def note(self, name: str, **details: Any) -> None:
        key = f"progress/{self.version}/{name}"
        self.of.note(key, "progress", "", version=self.version, **details)


def leave_open(key: str, step: Step, names: Context) -> Event:
    raise Blocked({step.id: UNDECIDED})


def vague_request(step: Step) -> Event:
    return {"tool": None, "call": step.description, "args": None}


def suffix(rounds: Rounds) -> str:
    """Of a key: "#17" in round 17, and "#17.2" in the second round of a loop inside that."""
    return "#" + ".".join(map(str, rounds)) if rounds else ""


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ").rstrip(".")[:2_000] + "."


def sources(plan: Plan, step: Step, tool: Tool | None) -> dict[str, list[str]]:
    """For each parameter, the earlier steps that its argument may have been made from."""
    made_from: dict[str, set[str]] = {}

    def of(*nodes: ast.AST) -> set[str]:
        return set().union(*(made_from.get(name, {name}) for name in plan.needs(*nodes)))

    for line in plan.lines:
        parts = [part for part in ast.iter_child_nodes(line) if isinstance(part, ast.expr)]
        steps = plan.steps_in(*parts)
        made_from |= {each.id: {f"{each.id} = {each.call}"} for each in steps if each is not step}
        if step in steps:
            break
        used = of(*parts)
        for name in set().union(*map(names_changed, parts)) - {each.id for each in steps}:
            made_from[name] = made_from.get(name, set()) | used - {name}
    given = dict(zip(tool.parameters if tool else (), step.node.args, strict=False))
    given |= {word.arg: word.value for word in step.node.keywords if word.arg != "_after"}
    return {name: sorted(of(node)) for name, node in given.items() if of(node)}
