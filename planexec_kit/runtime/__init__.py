"""Running plans: tools, the journal, the Run, the scheduler, and what is derived from a run."""
