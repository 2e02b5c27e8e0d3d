"""Shrinks a failing scenario to a shorter run of the model on which the system still fails.

`trials` is the way in, and runs the system. `passes` proposes the candidates, which `walks` makes
from the model alone.
"""
