"""How long a search may go on: in work, which repeats exactly, or in wall time."""

from dataclasses import dataclass
from time import monotonic

from fewest.core.budget import Budget

# One unit of work takes one or two nanoseconds. Pairs are asked for in passing, so the default
# answers in about a second; higher strengths gain more from waiting.
PAIRWISE_WORK = 550_000_000
HIGHER_WORK = 1_800_000_000

# A search that has not improved for this much work a tuple is unlikely to.
PATIENCE_PER_TUPLE = 100_000
LEAST_PATIENCE = 15_000_000

# While a quarter of the work still removes this part of the rows, overtime pays.
WORTHWHILE_GAIN = 0.01
MOST_OVERTIME = 6


@dataclass(frozen=True)
class StoppingRule:
    work: int
    patience: int
    started: float
    deadline: float | None

    @classmethod
    def of(
        cls, budget: Budget, deadline: float | None, strength: int, tuples: int, building: int
    ) -> "StoppingRule":
        """`building` is the work that the construction took."""
        work = max(PAIRWISE_WORK if strength <= 2 else HIGHER_WORK, building)
        patience = min(work, max(LEAST_PATIENCE, PATIENCE_PER_TUPLE * tuples))
        now = monotonic()
        if deadline is not None:
            return cls(int((deadline - now) * 5e8), patience, now, deadline)
        return cls(int(work * budget.effort), int(patience * budget.effort), now, None)

    def spent(self, work: int) -> float:
        """The part of the allowance that is gone, once a search has done this much work."""
        if self.deadline is None:
            return work / max(1, self.work)
        return (monotonic() - self.started) / max(1e-9, self.deadline - self.started)

    def is_over(self, work: int, history: list[tuple[int, int]]) -> bool:
        """`history` has the work done, and the number of rows, at each improvement."""
        if self.deadline is not None:
            return self.spent(work) >= 1
        improved_at, rows = history[-1]
        if work - improved_at > self.patience:
            return True
        if work < self.work:
            return False
        earlier = [size for done, size in history if done <= work - self.work // 4] or [rows]
        gain = earlier[-1] - rows
        return work > MOST_OVERTIME * self.work or gain < max(2, WORTHWHILE_GAIN * rows)
