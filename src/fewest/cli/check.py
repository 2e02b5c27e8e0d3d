"""`fewest check`."""

from typing import Any

import click

from fewest.cli import options
from fewest.cli.delivery import deliver


@click.command(
    "check",
    epilog="""\b
Examples:
  fewest check model.yaml
  fewest check model.yaml suite.xlsx -t 3 --fail-under 90
  fewest check machine.yaml suite.json --since main --mutants""",
)
@click.argument("model")
@click.argument("suite", required=False)
@options.strength
@options.cover
@options.since
@click.option(
    "--fail-under",
    type=float,
    metavar="PERCENT",
    help="Exit with status 1 if SUITE covers less than this.  [default: 100]",
)
@click.option(
    "--mutants", is_flag=True, help="Machines: list the small faults that SUITE would not notice."
)
@options.writing_result("check")
@options.reading
def command(**arguments: Any) -> int:
    """Say what is wrong with MODEL, or which goals SUITE misses."""
    return deliver("check", arguments)
