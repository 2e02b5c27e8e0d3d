"""Mutation analysis: small faults planted in a machine, and how many of them a suite kills."""
