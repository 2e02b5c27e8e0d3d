"""Decides whether constraints can hold together, asking Z3 only what is new and not obvious.

Every query ends: at a fixed number of Z3's steps, or when the budget stops. Its answer is then
"unknown", so False is always a proof.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any

from fewest.core.budget import Budget
from fewest.core.watchdog import interrupting
from fewest.machines.language.values import Value
from fewest.machines.symbolic.constraints import (
    decide_by_bounds,
    drop_unconstrained,
    propagate_constants,
)
from fewest.machines.symbolic.terms import Term, TermNode, by_key, unknowns_in

if TYPE_CHECKING:
    from fewest.machines.symbolic.translation import Z3Translator

# Z3 counts its own steps, so this limit ends a query at the same point on every computer.
QUERY_STEPS = 400_000
# Some nonlinear and string procedures do not count steps, so the clock ends them.
BACKSTOP_SECONDS = 10
# Once they have taken this long in all, the limit is shorter, and their time is counted as work.
STALLED_SECONDS = 8
SHORT_BACKSTOP_SECONDS = 1
WORK_PER_SECOND = 100_000
# A query is one of those if it takes this many times as long as its work should, and this long.
UNMETERED_FACTOR = 5
UNMETERED_SECONDS = 0.25
# In units of work: a look at one constraint, and a query. So many of Z3's steps make one unit.
CONSTRAINT_WORK = 2
QUERY_WORK = 25
STEPS_PER_WORK = 25
# Work that the soft constraints of one test may take. They come in order of priority, and those
# that are left once it is spent are dropped.
SOFT_CONSTRAINT_WORK = 60_000
# Once the budget has stopped, only the first few soft constraints for each unknown are tried.
LATE_SOFT_CONSTRAINTS = 3
# Z3's Groebner bases neither count steps nor heed an interrupt while they multiply polynomials.
# Past this degree, which `x = x * x` reaches in three turns of a loop, that can take minutes.
MAX_GROEBNER_DEGREE = 4
# Z3 takes milliseconds in 32 bits.
_LONGEST_TIMEOUT = 2**31


class SmtSolver:
    """Answers True, False or, where Z3 gave up, None."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget.current().part()
        self._answers: dict[frozenset[TermNode], bool | None] = {}
        self._translators: dict[bool, Z3Translator] = {}
        self._steps = 0
        self._unmetered_seconds = 0.0
        self._uses_groebner = True

    def satisfiable(self, terms: Iterable[Term]) -> bool | None:
        pinned = propagate_constants(terms)
        if pinned is None:
            return False
        constraints = drop_unconstrained(pinned[0])
        if not constraints:
            return True
        key = frozenset(constraints)
        if key not in self._answers:
            self.budget.spend(CONSTRAINT_WORK * len(constraints))
            if (answer := decide_by_bounds(constraints)) is not None:
                self._answers[key] = answer
                return answer
            if self.budget.out_of_grace:
                return None
            with self._holding(constraints, constraints):
                self._answers[key] = self._check()
        return self._answers[key]

    def solve(
        self, required: Sequence[TermNode], soft: Sequence[Term], unknowns: Sequence[TermNode]
    ) -> dict[TermNode, Value] | None:
        """Values that satisfy `required`, and each `soft` constraint that fits those before it.

        The soft constraints are tried all at once, and a batch that fails is split in halves.
        """
        wanted = [term for term in soft if isinstance(term, TermNode)]
        if self.budget.stopped:
            del wanted[LATE_SOFT_CONSTRAINTS * len(unknowns) :]
        with self._holding(required, [*required, *wanted, *unknowns]) as translate:
            if not self._check():
                return None
            model = self._z3.model()
            batches = [list(map(translate, wanted))]
            limit = self.budget.used + SOFT_CONSTRAINT_WORK
            while batches and self.budget.used < limit and not self.budget.out_of_grace:
                batch = batches.pop()
                self._z3.push()
                self._assert(batch)
                if self._check():
                    model = self._z3.model()
                    continue
                self._z3.pop()
                if half := len(batch) // 2:
                    batches += [batch[half:], batch[:half]]
            values = {unknown: translate.read(model, unknown) for unknown in unknowns}
        found = {unknown: value for unknown, value in values.items() if value is not None}
        return found if len(found) == len(values) else None

    def translator(self, terms: Iterable[Term]) -> "Z3Translator":
        from fewest.machines.symbolic.translation import Z3Translator

        strings = any(isinstance(term, TermNode) and term.textual for term in terms)
        if strings not in self._translators:
            self._translators[strings] = Z3Translator(self._z3.ctx, strings=strings)
        return self._translators[strings]

    def backstop(self, scale: float = 1) -> int:
        """The milliseconds after which a query is cut off, if it is `scale` times the usual."""
        stalls = self._unmetered_seconds > STALLED_SECONDS
        seconds = SHORT_BACKSTOP_SECONDS if stalls else BACKSTOP_SECONDS
        return int(min(1_000 * seconds * scale, _LONGEST_TIMEOUT))

    def charge(self, began: float) -> None:
        """Count a query, and the steps that Z3 has taken since the last one, as work."""
        seconds = monotonic() - began
        statistics = self._z3.statistics()
        # It is one of the last few, and reading an entry is slow.
        entries = (statistics[index] for index in reversed(range(len(statistics))))
        steps = next((count for name, count in entries if name == "rlimit count"), self._steps)
        work, self._steps = QUERY_WORK + (steps - self._steps) // STEPS_PER_WORK, steps
        self.budget.spend(work)
        if seconds > max(UNMETERED_SECONDS, UNMETERED_FACTOR * work / WORK_PER_SECOND):
            if self._unmetered_seconds > STALLED_SECONDS:
                self.budget.spend(int(seconds * WORK_PER_SECOND))
            self._unmetered_seconds += seconds
            self._z3.set(timeout=self.backstop())

    @cached_property
    def _z3(self) -> Any:
        import z3

        # A context of its own keeps the answers independent of earlier work in this process.
        solver = z3.SimpleSolver(ctx=z3.Context())
        solver.set(rlimit=QUERY_STEPS, timeout=self.backstop(), ctrl_c=False)
        return solver

    @contextmanager
    def _holding(
        self, required: Sequence[TermNode], mentioned: Sequence[TermNode]
    ) -> Iterator["Z3Translator"]:
        translate = self.translator(mentioned)
        unknowns = by_key(frozenset().union(*map(unknowns_in, mentioned)))
        terms = [*map(translate.domain, unknowns), *required]
        uses_groebner = all(node.degree <= MAX_GROEBNER_DEGREE for node in mentioned)
        if uses_groebner != self._uses_groebner:
            self._z3.set("arith.nl.grobner", uses_groebner)
            self._uses_groebner = uses_groebner
        self._z3.push()
        try:
            self._assert(translate(term) for term in terms if term is not True)
            yield translate
        finally:
            self._z3.pop(self._z3.num_scopes())

    def _assert(self, expressions: Iterable[Any]) -> None:
        import z3

        for expression in expressions:
            # `Solver.add` spends ten times as long on checking its argument.
            z3.Z3_solver_assert(self._z3.ctx.ref(), self._z3.solver, expression.as_ast())
            self.budget.spend(1)

    def _check(self) -> bool | None:
        began = monotonic()
        with interrupting(self.budget, self._z3.interrupt):
            result = self._z3.check()
        self.charge(began)
        return verdict(result)


def verdict(result: Any) -> bool | None:
    """Z3's sat, unsat or unknown as True, False or None."""
    return {1: True, -1: False}.get(result.r)
