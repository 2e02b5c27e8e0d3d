"""`fewest reduce`."""

from typing import Any

import click

from fewest.cli import options
from fewest.cli.delivery import deliver


@click.command(
    "reduce",
    epilog="""\b
Examples:
  fewest reduce model.yaml suite.csv -o smaller.csv
  fewest reduce machine.yaml suite.json --since main""",
)
@click.argument("model")
@click.argument("suite")
@options.strength
@options.cover
@options.since
@click.option("--greedy", is_flag=True, help="Use Rampone's greedy rule, not an exact minimum.")
@options.effort
@options.writing_result("reduce")
@options.reading
def command(**arguments: Any) -> int:
    """Keep the fewest of SUITE's tests that meet the same goals."""
    return deliver("reduce", arguments)
