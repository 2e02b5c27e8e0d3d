"""Suites that the user already has: check, reduce, keep, and try against mutants."""
