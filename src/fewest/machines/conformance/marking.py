"""How a saved complete suite is known for one, so that `reduce` does not spoil it unasked."""

from collections.abc import Iterable

from fewest.core.errors import UsageError
from fewest.core.option_names import option
from fewest.machines.existing.given_suite import GivenTest

# Stands first among what each of its tests covers.
COMPLETE_LABEL = "part of a complete suite"


def reduction_error() -> UsageError:
    return UsageError(
        "A complete suite loses its guarantee when tests are dropped. To reduce it all the same,"
        f" say what must stay covered, as with {option('cover', 'transitions')}."
    )


def require_reducible(tests: Iterable[GivenTest]) -> None:
    if any(COMPLETE_LABEL in str((t.data or t.other_cells).get("covers")) for t in tests):
        raise reduction_error()
