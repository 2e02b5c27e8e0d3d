"""The local search over a suite."""
