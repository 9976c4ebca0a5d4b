"""The planner: ask the model for steps, check them, and send the problems back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from planexec_kit.agents.drafts import call_of, note_draft, read_draft, require_runnable
from planexec_kit.agents.plan_review import reviewed
from planexec_kit.agents.planner_prompts import (
    BLOCKED,
    GOAL_CHANGED,
    STEP_DONE,
    ask_for_plan,
    ask_for_replan,
    send_back,
)
from planexec_kit.agents.progress import Progress
from planexec_kit.errors import UsageError
from planexec_kit.plans.checklist import Problem
from planexec_kit.plans.plan import Plan
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Failed


class GiveUp(Exception):
    """Replanning cannot help. The message says why."""


@dataclass
class Planner:
    run: Run
    max_repairs: int = 2
    replans_left: int = 0
    review: bool = False
    loose: bool = False  # whether steps with no tool will be done by ReAct
    findings: Sequence[str] = ()  # what was looked up before planning
    given: Plan | None = None  # a first plan that somebody has already written
    progress: Progress = field(default_factory=Progress)
    drafts: int = 0
    tried: list[object] = field(default_factory=list)  # what has been run, from which results

    def __post_init__(self) -> None:
        if not all(isinstance(n, int) and n >= 0 for n in (self.max_repairs, self.replans_left)):
            raise UsageError("max_replans and max_repairs are whole numbers from 0 up.")

    def plan_for_goal(self) -> None:
        """Write the first plan, or the one that a changed goal needs."""
        if self.progress.version == 0 and self.given is not None:
            require_runnable(self.run, self.given, self.loose)
            self.adopt(self.given, "The first plan.")
            return
        if self.progress.version == 0:
            messages, reason = ask_for_plan(self.run, self.findings), "The first plan."
        else:
            messages = ask_for_replan(self.run, self.progress, GOAL_CHANGED)
            reason = f"The goal changed to: {self.run.goal}"
        for _ in range(1 + self.max_repairs):
            plan, problems = self.draft(messages)
            if plan and not problems:
                self.adopt(plan, reason)
                return
        self.run.check_goal()
        raise Failed(f"The planner wrote no usable plan, so none of it ran. {problems[0]}")

    def replan_after_block(self) -> None:
        """Settle a choice or find a way round the failed steps, or else give up."""
        reason = self.progress.why_blocked
        messages = ask_for_replan(self.run, self.progress, BLOCKED)
        while self.replans_left > 0:
            plan, problems = self.draft(messages)
            if plan is None or problems:
                self.replans_left -= 1
            elif len(plan.steps) == len(self.progress.finished) and not self.progress.at_choice:
                raise GiveUp(f"The replanner found no way round. {reason}")
            elif self.fingerprint(plan) in self.tried:
                raise GiveUp(f"No progress: the replanner repeats calls that failed. {reason}")
            else:
                if self.is_change(plan):
                    self.replans_left -= 1
                self.adopt(plan, reason)
                return
        raise GiveUp(f"Reached the limit on replans. {reason}")

    def replan_after_step(self) -> None:
        """Let the model look again. An unusable reply leaves the plan as it is."""
        if self.replans_left > 0:
            plan, problems = self.draft(ask_for_replan(self.run, self.progress, STEP_DONE))
            if plan is None or problems:
                self.replans_left -= 1
            elif self.is_change(plan):
                self.replans_left -= 1
                self.adopt(plan, f'Reconsidered after step "{self.progress.finished[-1].id}".')

    def draft(self, messages: list[Message]) -> tuple[Plan | None, list[Problem]]:
        """Ask once. Any problems are added to the messages, ready for the next try."""
        self.drafts += 1
        reply = self.run.ask(f"planner/{self.drafts}", messages, role="planner")
        finished = self.progress.finished if self.progress.version else None
        plan, problems = read_draft(reply, finished, self.run.tools, self.loose)
        note_draft(self.run, f"draft/{self.drafts}", plan, problems)
        if problems:
            messages += send_back(reply.text, problems)
        return plan, problems

    def adopt(self, plan: Plan, reason: str) -> None:
        progress, version = self.progress, self.progress.version + 1
        if self.review:
            plan = reviewed(self.run, plan, progress, self.loose)
        self.run.note(f"plan/{version}", "plan", str(plan), version=version, reason=reason)
        progress.plan, progress.version, progress.errors = plan, version, {}
        self.tried.append(self.fingerprint(plan))

    def is_change(self, plan: Plan) -> bool:
        return self.fingerprint(plan) != self.fingerprint(self.progress.plan)

    def fingerprint(self, plan: Plan) -> object:
        """What running this plan now would mean: these calls, starting from these results."""
        context, tools = self.progress.context, self.run.tools
        results = {repr(value) for value in context.values()}
        return results, [call_of(step, tools) for step in plan.steps if step.id not in context]
