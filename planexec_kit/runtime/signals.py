"""How an agent's work ends early. `Run.go` turns each of these into a status and a reason."""

from collections.abc import Mapping


class Ended(Exception):
    """The agent cannot go on. It may still have a partial answer."""

    status = "failed"

    def __init__(self, reason: str, answer: str | None = None) -> None:
        super().__init__(reason)
        self.reason, self.answer = reason, answer


class Failed(Ended):
    """The work went wrong."""


class Blocked(Failed):
    """Steps failed, so the steps that need them cannot run."""

    def __init__(self, errors: Mapping[str, str]) -> None:
        self.errors = dict(errors)  # step id -> what went wrong
        named = [f'Step "{step}" failed: {error}' for step, error in errors.items()]
        super().__init__(" ".join(named[:5]) + (" More steps failed." if named[5:] else ""))


class ModelFailed(Failed):
    """The model gave no reply. Nothing was recorded, so the next `go` asks again."""


class Paused(Ended):
    """A person must settle something."""

    status = "paused"


class Stopped(Ended):
    """The user's word, a limit, or no progress."""

    status = "stopped"


class GoalChanged(Ended):
    """The goal is no longer the one that the agent is working to."""

    status = "stopped"

    def __init__(self) -> None:
        super().__init__("The goal changed, and this agent cannot replan.")
