"""Finds the given tests that stop before an exit, although they could go on to one."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.machines.existing.running import configured, snapshots
from fewest.machines.existing.verdicts import Verdict
from fewest.machines.interpreter import Snapshot
from fewest.machines.model import Machine
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.search.runs import QUICK_WORK
from fewest.machines.symbolic.lowering import SymbolicMachine
from fewest.machines.symbolic.solver import SmtSolver

# The work of all searches for an exit. After it, any path there is taken to be open.
WORK = 200_000


def unfinished_tests(machine: Machine, valid: Sequence[Verdict]) -> list[str]:
    """Their ids. A test that ends in a trap is as whole as it can be."""
    solver = SmtSolver()
    to_exit = SymbolicMachine(machine, solver).system().to_exit
    limit = solver.budget.used + WORK
    can_finish: dict[object, bool] = {}
    found = []
    for verdict in valid:
        route = verdict.route
        if not to_exit.get(route.end):
            continue
        if verdict.run:
            model = configured(machine, verdict.test)
            end = snapshots(model, verdict.run)[-1]
            if (model, end.key) not in can_finish and solver.budget.used < limit:
                can_finish[model, end.key] = _can_finish(model, end, solver)
            if not can_finish.get((model, end.key), True):
                continue
        found.append(verdict.test.id)
    return found


def _can_finish(machine: Machine, end: Snapshot, solver: SmtSolver) -> bool:
    onwards = replace(machine, start=end.state, initial=end.variables)
    finder = PathFinder(SymbolicMachine(onwards, solver).system(), solver)
    monitors = finder.monitors([])
    return finder.finish(monitors, finder.begin(monitors), QUICK_WORK).end is not None
