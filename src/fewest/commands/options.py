"""The options of the commands, checked once for Python, pytest and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal, TypeAlias

from fewest.core.errors import UsageError

Strength: TypeAlias = int | Literal["all"]

# Far past any use, and small enough for the engine's 64-bit counters.
MAX_COUNT = 10**9
MAX_EFFORT = 10**6
MAX_SEED = 2**63 - 1


@dataclass(frozen=True, kw_only=True)
class Options:
    """None stands for an option that was not given."""

    strength: Strength | None = None
    cover: str | Sequence[str] = ()
    effort: float | None = None
    time: float | None = None
    seed: int | None = None
    max_steps: int | None = None
    max_tests: int | None = None
    fail_under: float | None = None
    started: float = field(default_factory=monotonic)

    def __post_init__(self) -> None:
        if self.strength != "all":
            _require_number("-t (strength)", self.strength, 1, MAX_COUNT, int, " or 'all'")
        _require_number("--effort", self.effort, 0, MAX_EFFORT, float)
        _require_number("--time", self.time, 0, MAX_COUNT, float)
        _require_number("--seed", self.seed, 0, MAX_SEED, int)
        _require_number("--max-steps", self.max_steps, 1, MAX_COUNT, int)
        _require_number("--max-tests", self.max_tests, 1, MAX_COUNT, int)
        _require_number("--fail-under", self.fail_under, 0, 100, float)
        if self.effort is not None and self.time is not None:
            raise UsageError("Give --effort or --time, not both.")

    @property
    def criteria(self) -> tuple[str, ...]:
        """What `cover` asks for, however it was listed."""
        given = [self.cover] if isinstance(self.cover, str) else self.cover or ()
        words = (word.strip().lower() for each in given for word in str(each).split(","))
        return tuple(dict.fromkeys(words))

    @property
    def work(self) -> float:
        return 1 if self.effort is None else self.effort

    @property
    def seconds_left(self) -> float | None:
        return None if self.time is None else max(self.time - (monotonic() - self.started), 0)

    @property
    def bar(self) -> float:
        return 100 if self.fail_under is None else self.fail_under


def _require_number(
    name: str, value: object, least: int, most: int, kind: type[float], otherwise: str = ""
) -> None:
    if value is None:
        return
    is_number = isinstance(value, kind | int) and not isinstance(value, bool)
    if not (is_number and isinstance(value, int | float) and least <= value <= most):
        noun = "a whole number" if kind is int else "a number"
        raise UsageError(
            f"{name} must be {noun} from {least} to {most:,}{otherwise}, not {value!r:.40}."
        )


def refuse(where: str, **options: object) -> None:
    """Raise if any of these options was given. `where` ends the phrase "does not apply ..."."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise UsageError(f"--{name.replace('_', '-')} does not apply {where}.")
