"""What can be worked out from a journal. Nothing here changes a run."""
