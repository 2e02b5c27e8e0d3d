"""Suites that people already have, and models that change under them."""
