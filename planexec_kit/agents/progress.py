"""Where a planning agent stands: the plan in force, and the results so far."""

from dataclasses import dataclass, field

from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.signals import Blocked

UNDECIDED = "It names no tool, and this agent may not replan to settle it."


@dataclass
class Progress:
    plan: Plan = field(default_factory=lambda: Plan([]))
    version: int = 0
    context: Context = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # of the plan in force, by step id
    side_evidence: list[str] = field(default_factory=list)  # failed calls, and those inside a step

    @property
    def finished(self) -> list[Step]:
        return [step for step in self.plan.steps if step.id in self.context]

    @property
    def remaining(self) -> list[Step]:
        return [step for step in self.plan.steps if step.id not in self.context]

    @property
    def at_choice(self) -> bool:
        """Whether the plan stopped only because it has come to a choice."""
        return set(self.errors.values()) == {UNDECIDED}

    @property
    def why_blocked(self) -> str:
        if self.at_choice:
            return f'Step "{next(iter(self.errors))}" is a choice that depends on the results.'
        return Blocked(self.errors).reason

    def record_errors(self, errors: dict[str, str]) -> None:
        self.errors = errors
        for step in self.plan.steps:
            if errors.get(step.id, UNDECIDED) != UNDECIDED:
                setback = (
                    f"{step.call if step.tool else step.description} FAILED: {errors[step.id]}"
                )
                if setback not in self.side_evidence:
                    self.side_evidence.append(setback)
