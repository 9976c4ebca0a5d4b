"""The errors that a user can mend. Each message says where, what, and what to do next."""


class KitError(Exception):
    """A mistake in what the kit was given. The command line prints it as one line."""


class PlanError(KitError, ValueError):
    """Text that cannot be read as a plan."""


class JournalError(KitError):
    """A stored run that cannot be read, written or resumed as asked."""


class ModelError(KitError):
    """A model that gave no reply: no server, a wrong key, no recording."""


class OldRecording(ModelError):
    """A recording of release 0.1 that lacks a reply. Its requests had that release's prompts."""


class UsageError(KitError, ValueError):
    """A call that the kit cannot honour: an unknown option, a conflicting decision."""
