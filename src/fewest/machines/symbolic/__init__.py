"""Symbolic execution: a machine run on unknown inputs, and the solver that reasons about them."""
