"""Fewest turns a model of what to test into the fewest tests that cover it."""
