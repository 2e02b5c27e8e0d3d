"""Solvers that know neither kind of model: covering arrays, set cover and SAT."""
