"""The options of the commands, checked once for Python, pytest and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from fewest.core.errors import UsageError
from fewest.core.option_names import option

Strength: TypeAlias = int | Literal["all"]

# Far past any use, and small enough for the engine's 64-bit counters.
MAX_COUNT = 10**9
MAX_EFFORT = 10**6
MAX_SEED = 2**63 - 1
# Each one multiplies the size of a complete suite.
MAX_EXTRA_STATES = 100


@dataclass(frozen=True, kw_only=True)
class Options:
    """What is to be covered, and how hard to search. None stands for "not given"."""

    strength: Strength | None = None
    cover: str | Sequence[str] = ()
    effort: float | None = None
    time: float | None = None
    seed: int | None = None
    reach: str | None = None
    max_steps: int | None = None
    max_tests: int | None = None
    extra_states: int | None = None
    fail_under: float | None = None
    mutants: bool = False
    has_configurations: bool = False

    def __post_init__(self) -> None:
        if self.strength != "all":
            require_number("strength", self.strength, 1, MAX_COUNT, int, " or 'all'")
        require_number("effort", self.effort, 0, MAX_EFFORT, float)
        require_number("time", self.time, 0, MAX_COUNT, float)
        if self.effort is not None and self.time is not None:
            raise UsageError(f"Give {option('effort')} or {option('time')}, not both.")
        require_number("seed", self.seed, 0, MAX_SEED, int)
        require_number("max_steps", self.max_steps, 1, MAX_COUNT, int)
        require_number("max_tests", self.max_tests, 1, MAX_COUNT, int)
        require_number("extra_states", self.extra_states, 0, MAX_EXTRA_STATES, int)
        if self.extra_states is not None and "complete" not in self.criteria:
            needed = option("cover", "complete")
            raise UsageError(f"{option('extra_states')} applies only with {needed}.")
        require_number("fail_under", self.fail_under, 0, 100, float)
        if not isinstance(self.reach, str | None):
            raise UsageError(f"{option('reach')} must be a name, not {self.reach!r:.40}.")

    @property
    def criteria(self) -> tuple[str, ...]:
        """What `cover` asks for, however it was listed."""
        given = [self.cover] if isinstance(self.cover, str) else self.cover or ()
        words = (word.strip().lower() for each in given for word in str(each).split(","))
        return tuple(dict.fromkeys(words))


def require_number(
    keyword: str, value: object, least: int, most: int, kind: type[float], otherwise: str = ""
) -> None:
    if value is None:
        return
    is_number = isinstance(value, kind | int) and not isinstance(value, bool)
    if not (is_number and isinstance(value, int | float) and least <= value <= most):
        noun = "a whole number" if kind is int else "a number"
        wanted = f"{noun} from {least} to {most:,}{otherwise}"
        raise UsageError(f"{option(keyword)} must be {wanted}, not {value!r:.40}.")


def require_room(max_tests: int | None, needed: int) -> None:
    """Raise if the tests that a suite must hold are more than it may have."""
    if max_tests is not None and max_tests < needed:
        cause = f"{option('max_tests')} is {max_tests}, but the suite must hold at least"
        raise UsageError(f"{cause} {needed:,} tests.")


def refuse(where: str, **options: object) -> None:
    """Raise if any of these options was given. `where` ends the phrase "does not apply ..."."""
    for keyword, value in options.items():
        if value is not None and value is not False:
            raise UsageError(f"{option(keyword)} does not apply {where}.")
