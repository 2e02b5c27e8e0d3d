"""Coverage criteria: the goals that each of them, or a change, sets for a machine."""
