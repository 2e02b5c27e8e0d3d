"""Fewest's own files for machines and their suites."""
