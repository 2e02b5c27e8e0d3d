"""`fewest diff`."""

from typing import Any

import click

from fewest.cli import options
from fewest.cli.delivery import deliver


@click.command(
    "diff",
    epilog="""\b
Examples:
  fewest diff old.yaml new.yaml
  fewest diff main machine.yaml -o change.html""",
)
@click.argument("old")
@click.argument("new")
@options.strength
@options.cover_features
@options.writing_result("diff")
@options.reading
def command(**arguments: Any) -> int:
    """List what a change to a model touches.

    OLD is a file, or a git revision of NEW. 'main' means where this branch left main; 'main:'
    means main as it is now.
    """
    return deliver("diff", arguments)
