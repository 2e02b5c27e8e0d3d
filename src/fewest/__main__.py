"""`python -m fewest`."""

from fewest.cli import run

run()
