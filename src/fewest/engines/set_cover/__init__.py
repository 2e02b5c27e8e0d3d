"""Set cover, for suites of either kind of model: a set is a test, and an item is a goal.

`holders` has the form of an instance. `exact.minimum_cover` runs the stages: `presolve`, `greedy`,
`local_search`, and the integer program in `highs`.
"""
