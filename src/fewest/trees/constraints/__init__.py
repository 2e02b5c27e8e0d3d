"""A tree's rules as clauses and decision diagrams, which solvers and counters work on."""
