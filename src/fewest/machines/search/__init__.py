"""The search for short executable paths that meet goals, and for proofs that there are none.

`suite_planner` is the way in. It has `planner` cover the goals with runs, which `best_first` and
`backward` find in the `state_space`; `prover` settles the hard goals; `concretization` gives each
run its input values; and `witnesses` makes the tests show what a change did.
"""
