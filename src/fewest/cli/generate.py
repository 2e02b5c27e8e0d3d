"""`fewest generate`."""

from typing import Any

import click

from fewest.cli import options
from fewest.cli.delivery import deliver


@click.command(
    "generate",
    epilog="""\b
Examples:
  fewest generate model.yaml -t 3 -o suite.csv
  fewest generate model.yaml --keep suite.csv -o updated.csv
  fewest generate machine.yaml --since main -o regression.json""",
)
@click.argument("model")
@click.option(
    "-t",
    "--strength",
    metavar="N|all",
    callback=options.parse_strength,
    help="Cover every combination of N values; 'all' lists every test case.  "
    "[default: the model's own, or 2]",
)
@options.cover
@options.since
@click.option("--keep", metavar="SUITE", help="Keep this suite's tests, and add the fewest to it.")
@click.option(
    "--reach",
    metavar="STATE-OR-TRANSITION",
    help="Machines: only the shortest test to this state or transition.",
)
@options.effort
@click.option(
    "--time", type=float, metavar="SECONDS", help="Search for this long instead, on every core."
)
@click.option("--seed", type=int, metavar="N", help="Another seed gives another suite.")
@click.option("--max-tests", type=int, metavar="N", help="The N tests that cover the most.")
@click.option(
    "--max-steps",
    type=int,
    metavar="N",
    help="Machines: a test of N steps takes on no further goal.  [default: 30]",
)
@click.option(
    "--extra-states",
    type=int,
    metavar="N",
    help="With --cover complete: the system may have N more states than the model.  [default: 0]",
)
@click.option(
    "--configurations",
    metavar="TREE",
    help="Machines: spread the tests over the configurations of this tree model.",
)
@options.writing_result("generate")
@options.reading
@click.pass_obj
def command(clock: options.Clock, /, **arguments: Any) -> int:
    """Make the fewest tests that cover MODEL.

    The search stops early at a proved minimum. Ctrl-C writes the best suite so far.
    """
    return deliver("generate", arguments, clock)
