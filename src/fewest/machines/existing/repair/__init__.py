"""Repairs a test that a change has broken, and completes a partial path.

`repairer` is the way in. `wishes` prices the ways of keeping each given step, `alignment` finds the
run of the machine that keeps them most cheaply, and `wording` says what was changed.
"""
