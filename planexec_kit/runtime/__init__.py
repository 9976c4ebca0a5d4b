"""Running plans: the one walk, the tools that it calls, and the journal that remembers it."""
