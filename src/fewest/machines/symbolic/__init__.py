"""Machines run on unknown inputs: terms, their translation to Z3, and proofs."""
