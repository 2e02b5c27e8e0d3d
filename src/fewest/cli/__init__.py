"""The `fewest` command."""

from fewest.cli.program import main, run

__all__ = ["main", "run"]
