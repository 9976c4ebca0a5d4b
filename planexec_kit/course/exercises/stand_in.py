"""Stands in for the person whom a run asks, so that an exercise's run goes to its end."""

from planexec_kit import Run
from planexec_kit.runtime.events import Event
from planexec_kit.runtime.signals import Paused


class TrustingRun(Run):
    """A run whose person approves a write at once, even one that may have been made already.

    To skip it would hide the agent's mistake. This way, the world shows what the agent asked for.
    """

    def decision(self, key: str, kind: str, question: str, about: Event | None = None) -> Event:
        try:
            return super().decision(key, kind, question, about)
        except Paused:
            if kind != "approval":
                raise
        return self.decide(key, "approve").decision(key, kind, question, about)
