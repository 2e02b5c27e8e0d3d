"""Fewest's own files for trees, and what the rule languages of all such models share."""
