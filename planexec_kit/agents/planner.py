"""The planner: ask the model for steps, check them, and send the problems back."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import count
from typing import NoReturn

from planexec_kit.agents.drafts import Draft, number_writes, read_draft, require_runnable
from planexec_kit.agents.progress import UNDECIDED, Progress
from planexec_kit.agents.prompts import Prompts, conversation, exchange, task_text
from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.scheduler import Delegate, run_steps
from planexec_kit.runtime.signals import Blocked, Failed, NoProgress, Stopped


@dataclass
class Planner:
    run: Run
    prompts: Prompts
    max_repairs: int = 2
    replans_left: int = 0
    review: bool = False  # whether a person reads each plan first
    workers: int = 1
    executor: Executor | None = None
    delegate: Delegate | None = None  # does the steps that have no tool; if None, they are choices
    findings: Sequence[str] = ()  # what was looked up before planning
    given: Plan | None = None  # a first plan that somebody has already written
    drafts: int = 0
    tried: list[object] = field(default_factory=list)  # what has been run, from which results

    def __post_init__(self) -> None:
        if not all(isinstance(n, int) and n >= 0 for n in (self.max_repairs, self.replans_left)):
            raise UsageError("max_replans and max_repairs are whole numbers from 0 up.")
        self.progress = Progress(self.run)

    def plan_for_goal(self) -> None:
        """Write the first plan, or the one that a changed goal needs."""
        messages, reason = self.first_request(self.findings), "The first plan."
        if self.progress.version:
            self.progress.repeated.clear()  # what the old goal wanted twice, this one may not
            messages = self.replan_request(self.prompts.goal_changed)
            reason = f"The goal changed to: {self.run.goal}"
        elif self.given is not None:
            return self.adopt(require_runnable(self.run, self.given, vague_ok=True), reason)
        for _ in range(1 + self.max_repairs):
            draft = self.draft(messages)
            if not draft.problems:
                return self.adopt(draft, reason)
        self.run.check_goal()
        raise Failed(f"The planner wrote no usable plan, so none of it ran. {draft.problems[0]}")

    def replan_after_block(self) -> Stopped | None:
        """Settle a choice or find a way round the failed steps. Or else return why it cannot."""
        reason, messages = self.progress.why_blocked, self.replan_request(self.prompts.blocked)
        while self.replans_left > 0:
            draft = self.draft(messages)
            if draft.problems:
                self.replans_left -= 1
            elif (
                len(draft.plan.steps) == len(self.progress.finished) and not self.progress.at_choice
            ):
                return Stopped(f"The replanner found no way round. {reason}")
            elif self.fingerprint(draft.plan) in self.tried:
                return NoProgress(f"No progress: the replanner repeats calls that failed. {reason}")
            else:
                if self.is_change(draft.plan):
                    self.replans_left -= 1
                self.adopt(draft, reason)
                return None
        return Stopped(f"Reached the limit on replans. {reason}")

    def replan_after_step(self) -> None:
        """Let the model look again. An unusable reply leaves the plan as it is."""
        if self.replans_left > 0:
            draft = self.draft(self.replan_request(self.prompts.step_done))
            if draft.problems:
                self.replans_left -= 1
            elif self.is_change(draft.plan):
                self.replans_left -= 1
                self.adopt(draft, f'Reconsidered after step "{self.progress.finished[-1].id}".')

    def draft(self, messages: list[Message]) -> Draft:
        """Ask once. Any problems are added to the messages, ready for the next try."""
        self.drafts += 1
        reply = self.run.ask(f"planner/{self.drafts}", messages, role="planner")
        key = f"draft/{self.drafts}"
        if note := self.run.recall(key):  # a resumed run does not read a reply a second time
            draft = Draft.from_note(note)
        elif reply.cut_off:
            draft = Draft.unreadable("The reply was cut off. Write a shorter plan.")
        else:
            draft = read_draft(reply.final, self.progress, vague_ok=bool(self.delegate))
        draft.note(self.run, key)
        if draft.problems:
            listing = "\n".join(f"- {problem}" for problem in draft.problems[:3])
            messages += exchange(reply.text, f"That cannot run:\n{listing}\n{self.prompts.repair}")
        return draft

    def first_request(self, findings: Sequence[str] = ()) -> list[Message]:
        found = ["Already looked up:", *findings] if findings else []
        task = [
            task_text(self.run.goal, self.run.tools.values()),
            *found,
            self.prompts.plan_request,
        ]
        return conversation(self.prompts.planner, *self.prompts.planner_examples, "\n".join(task))

    def replan_request(self, news: str) -> list[Message]:
        plan = "\n".join(f"{n}. {step}" for n, step in enumerate(self.progress.plan.steps, start=1))
        results = f"Results so far:\n{self.progress.evidence()}\n\n{news}"
        return [*self.first_request(), *exchange(plan, results)]

    def adopt(self, draft: Draft, reason: str) -> None:
        version = self.progress.version + 1
        if self.review:
            draft = self.reviewed(draft, version)
        plan, nth = draft.plan, draft.nth
        if version == 1:
            numbers = zip(plan.steps, number_writes(self.progress, plan.steps), strict=True)
            nth = {step.id: number for step, number in numbers if number > 1}
        details = {"version": version, "reason": reason, "unread": draft.unread, "nth": nth}
        self.run.note(f"plan/{version}", "plan", str(plan), **details)
        self.progress.take_up(plan, nth)
        self.tried.append(self.fingerprint(plan))

    def reviewed(self, draft: Draft, version: int) -> Draft:
        """The plan that a person wants run. Approving it grants no permission to write."""
        to_do = Plan([step for step in draft.plan.steps if step.id not in self.progress.context])
        request = f'Run this plan? Answer "approve", "reject", or your own steps.\n{to_do}'
        key, question, retries = f"review:{version}", request, count(2)
        while True:
            answer = self.run.consult(key, question, "review")
            if answer == "approve":
                return draft
            if answer == "reject":
                self.run.check_goal()
                raise Stopped("A person rejected the plan.")
            key = f"review:{version}:{next(retries)}"
            # A resumed run finds what came of an edit in the journal, and does not read it again.
            if asked := self.run.recall(key):
                question = asked["question"]
            elif adopted := self.run.recall(f"plan/{version}"):
                return Draft.from_note(adopted)
            else:
                edited = read_draft(str(answer), self.progress, bool(self.delegate), typed=True)
                if not edited.problems:
                    return edited
                question = f"Your steps cannot run. {edited.problems[0]}\n{request}"

    def carry_out(self, steps: Sequence[Step]) -> None:
        """Put the steps' results in the context, or raise `Blocked` at a failure or a choice."""
        progress, delegate = self.progress, self.delegate or leave_open
        try:
            run_steps(
                self.run,
                steps,
                progress.context,
                progress.version,
                self.workers,
                self.executor,
                delegate,
                progress.nth,
            )
        except Blocked as block:
            progress.record_errors(block.errors)
            raise

    def is_change(self, plan: Plan) -> bool:
        return self.fingerprint(plan) != self.fingerprint(self.progress.plan)

    def fingerprint(self, plan: Plan) -> object:
        """What running this plan now would mean: these calls, starting from these results."""
        context = self.progress.context
        calls = [self.progress.call_of(step) for step in plan.steps if step.id not in context]
        return {repr(value) for value in context.values()}, calls


def leave_open(key: str, step: Step) -> NoReturn:
    raise Blocked({step.id: UNDECIDED})
