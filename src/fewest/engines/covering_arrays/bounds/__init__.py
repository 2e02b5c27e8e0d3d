"""Proofs that no suite can be smaller."""
