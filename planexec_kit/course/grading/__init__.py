"""Mark a class's notebooks by running them, each in a process of its own."""
