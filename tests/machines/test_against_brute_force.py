"""On random finite machines, every verdict must be the one that exhaustive search gives."""

import os
from contextlib import suppress
from random import Random

import pytest

from fewest.core.budget import Budget
from fewest.machines.check import check_machine
from fewest.machines.criteria.selection import CRITERIA, goals_for
from fewest.machines.generate import generate_for, generate_tests
from fewest.machines.goals.goal import Goal
from fewest.machines.interpreter import enabled, fire, start
from fewest.machines.language.expressions import Fault
from fewest.machines.language.operators import COMPARISONS
from fewest.machines.language.values import Kind, Type
from fewest.machines.replay import fails_on
from fewest.machines.search import prover
from fewest.machines.search.difference import find_difference
from fewest.machines.search.heuristics import AdditiveHeuristic
from fewest.machines.search.horn import ask_horn
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.symbolic.constraints import decide_by_bounds
from fewest.machines.symbolic.lowering import SymbolicMachine
from fewest.machines.symbolic.solver import SmtSolver
from fewest.machines.symbolic.terms import Substitution, TermNode, make, unknown
from tests.machines.brute_force import Graph, can_differ, inputs_for, key
from tests.machines.sketches import finite, random_line, random_lines, sketch

SEEDS = range(int(os.environ.get("FEWEST_SEEDS", "10")))


def machine_of(seed):
    return finite(random_lines(Random(seed)), has_exit=seed % 3 > 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_goal_is_covered_if_it_can_be_and_otherwise_impossible(seed):
    machine = machine_of(seed)
    goals, graph = goals_for(machine, None, CRITERIA[:5], 2), Graph(machine)
    if not graph.edges[key(start(machine))]:
        goals = [goal for goal in goals if goal.subject.kind != "state"]
    suite = generate_for(machine, goals, effort=0.05)
    expected = {g.subject: "covered" if graph.can_meet(g) else "impossible" for g in goals}
    assert {each.subject: each.status for each in suite.outcomes} == expected
    assert all(each.reason for each in suite.outcomes if each.status != "covered")
    for test in suite:
        assert not fails_on(machine, test.steps, states=True)
        assert not machine.exits or test.steps[-1].state == "z"


@pytest.mark.parametrize("seed", SEEDS)
def test_horn_clauses_and_invariants_never_contradict_exhaustive_search(seed):
    machine = machine_of(seed)
    graph, symbolic = Graph(machine), SymbolicMachine(machine, SmtSolver(Budget()))
    finder = PathFinder(symbolic.system(), symbolic.solver)
    proofs = prover.Prover(finder)
    goals = [
        g for g in goals_for(machine, None, ["transitions", "def-use"], 2) if isinstance(g, Goal)
    ]
    for goal in goals:
        assert not (proofs.is_plainly_impossible(goal) and graph.can_meet(goal))
    for goal in Random(seed).sample(goals, 3):
        monitors = finder.monitors([goal])
        answer = ask_horn(finder, monitors, proofs.facts, 8_000)
        assert answer is None or bool(answer) == graph.can_meet(goal)
        if isinstance(answer, list):
            assert finder.follow(monitors, answer).progress & monitors.all


def edited(seed):
    random = Random(seed)
    old = random_lines(random)
    new = list(old)
    for _ in range(1 + seed % 2):
        at, part = random.randrange(len(new)), random.randint(2, 4)
        parts = new[at].split("|")
        parts[part] = random_line(random).split("|")[part] if "(n)" in parts[1] else ""
        new[at] = "|".join(parts)
    if seed % 4 == 0:
        new.pop()
    return old, new


@pytest.mark.parametrize("seed", SEEDS)
def test_a_difference_is_found_if_there_is_one_and_otherwise_ruled_out(seed):
    old, new = (finite(lines, has_exit=False) for lines in edited(seed))
    difference, differs = find_difference(new, old), can_differ(new, old)
    assert difference.status != ("impossible" if differs else "covered")
    if difference.status == "covered":
        assert fails_on(old, difference.steps)
        assert not fails_on(new, difference.steps)
    if not any(problem.kind == "overlap" for problem in check_machine(old).problems):
        assert difference.status != "unknown"
        suite = generate_tests(new, since=old, effort=0.05)
        assert any(fails_on(old, test.steps) for test in suite) == differs
        assert not any(fails_on(new, test.steps, states=True) for test in suite)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_regression_test_ends_at_the_exit_unless_it_takes_a_deleted_step(seed):
    old, new = map(finite, edited(seed))
    for test in generate_tests(new, since=old, effort=0.05):
        assert test.steps[-1].state == "z" or any(step.deleted for step in test.steps)


@pytest.mark.parametrize("seed", SEEDS)
def test_check_finds_exactly_the_faults_that_some_run_shows(seed):
    machine = machine_of(seed)
    graph = Graph(machine)
    fired = {transition.id for edges in graph.edges.values() for transition, _, _ in edges}
    overlaps, overflows = set(), set()
    for snapshot in graph.snapshots:
        for transition in machine.leaving[snapshot.state]:
            for inputs in inputs_for(transition):
                takers = [each.id for each in enabled(machine, snapshot, transition.event, inputs)]
                overlaps |= {(a, b) for at, a in enumerate(takers) for b in takers[at + 1 :]}
                if transition.id in takers and fails(machine, transition, snapshot, inputs):
                    overflows.add(transition.id)
    problems = check_machine(machine).problems

    def found(kind, field):
        return [each.about[field] for each in problems if each.kind == kind]

    assert set(found("dead-transition", "transition")) == machine.by_id.keys() - fired
    assert set(found("unreachable-state", "state")) == set(machine.states) - {
        snapshot.state for snapshot in graph.snapshots
    }
    assert set(map(tuple, found("overlap", "transitions"))) == overlaps
    assert set(found("out-of-range", "transition")) == overflows
    assert not found("undecided", "transition")
    for problem in (each for each in problems if each.kind == "out-of-range"):
        now = start(machine)
        *way, (last, _, sent) = problem.witness
        for name, _, inputs in way:
            now = fire(machine, machine.by_id[name], now, inputs).after
        assert fails(machine, machine.by_id[last], now, sent)


def fails(machine, transition, snapshot, inputs):
    with suppress(Fault):
        fire(machine, transition, snapshot, inputs)
        return False
    return True


@pytest.mark.parametrize("seed", SEEDS)
def test_corners_never_contradict_trying_every_value(seed):
    random = Random(seed)
    a, b = (unknown(name, 0, Type(Kind.INT, -2, 3)) for name in "ab")
    sides = a, b, make("+", a, b), make("*", a, -2), make("%", b, 3)
    for _ in range(50):
        drawn = (
            make(random.choice(COMPARISONS), random.choice(sides), random.randint(-3, 4))
            for _ in range(3)
        )
        constraints = [each for each in drawn if isinstance(each, TermNode)]
        fills = (Substitution({a: x, b: y}) for x in range(-2, 4) for y in range(-2, 4))
        truth = any(all(map(fill, constraints)) for fill in fills)
        assert decide_by_bounds(constraints) in (None, truth)


def test_a_switch_has_its_steps_counted_or_is_ruled_out():
    machine = sketch(
        "a a | One() | | p = True",
        "a a | Two() | p | q = p",
        "a b | Go() | q | p = False",
        "b c | Go() | p",
        "b c | Stop() | q",
    )
    symbolic = SymbolicMachine(machine, SmtSolver(Budget()))
    additive, variables = AdditiveHeuristic(symbolic.system(), Budget()), symbolic.variables
    assert [additive.extra_steps("a", [variables[name]]) for name in "pq"] == [1, 2]
    assert additive.extra_steps("b", [variables["p"]]) is None
