"""`fewest generate`."""

from typing import Any

import click

from fewest.cli import options
from fewest.cli.delivery import deliver

# Left of `--time` for importing the library, writing the suite and ending the process.
_SECONDS_TO_FINISH = 0.15
_LEAST_SECONDS = 0.001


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
    "--effort",
    type=float,
    metavar="N",
    help="How hard to search, as a multiple of the usual work; 0 only constructs. "
    "The result is the same on every machine.  [default: 1]",
)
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
    if (seconds := arguments["time"]) is not None and seconds > 0:
        arguments["time"] = max(seconds - clock.elapsed - _SECONDS_TO_FINISH, _LEAST_SECONDS)
    return deliver("generate", arguments)
