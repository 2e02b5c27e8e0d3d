"""Every solver call ends. The questions here would take hours, so ending at all is the test."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import combinations
from random import Random
from threading import Timer

import pytest

import fewest
from fewest.cli import main
from fewest.core import budget as budget_module
from fewest.core.budget import Budget, UndecidedError
from fewest.engines import sat
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.highs import solve_cover
from fewest.engines.set_cover.holders import holders_of, mask_of
from fewest.machines.language.values import Kind, Type
from fewest.machines.search import horn
from fewest.machines.symbolic import solver as smt
from fewest.machines.symbolic.terms import make, unknown
from fewest.trees.sat_queries import SatQueries
from tests.support import loaded, saved, statuses
from tests.trees.brute import model_of

FOR_EVER = 10**6


def pigeons(holes, condition=""):
    """More parameters that must all differ than there are values."""
    names = [f"p{number}" for number in range(holes + 1)]
    return {
        "tree": {name: list(range(holes)) for name in names},
        "constraints": [f"{condition}{one} != {other}" for one, other in combinations(names, 2)],
    }


@contextmanager
def soon(action):
    timer = Timer(0.1, action)
    timer.start()
    try:
        yield
    finally:
        timer.join()


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def _short_grace(monkeypatch):
    monkeypatch.setattr(budget_module, "GRACE_SECONDS", 0.1)


@pytest.fixture(params=["deadline", "cancel", "ctrl-c"])
def stopping(request):
    """Makes a block whose budget stops, in each of the three ways."""

    @contextmanager
    def block():
        budget = Budget(time=0.1 if request.param == "deadline" else FOR_EVER)
        action = {"cancel": budget.cancel, "ctrl-c": ctrl_c}.get(request.param, lambda: None)
        with budget.applied(), budget.catching_interrupts(), soon(action):
            yield budget

    return block


@pytest.mark.parametrize("name", ["effort", "time"])
@pytest.mark.parametrize("value", [-1, float("nan"), float("inf"), "3", True])
def test_a_bad_amount_is_refused(name, value):
    with pytest.raises(fewest.UsageError, match=f"{name} must be a number from 0 to"):
        Budget(**{name: value})


def test_a_part_is_cancelled_with_the_whole():
    whole = Budget()
    part = whole.part(0.5, effort=0)
    assert not part.stopped
    whole.cancel()
    assert part.stopped


def test_a_sat_call_ends_with_the_budget(stopping):
    queries = SatQueries(model_of(pigeons(14)))
    with stopping():
        with pytest.raises(UndecidedError, match=r"time ran out|cancelled"):
            queries.require_satisfiable()
        # An easy question still gets its answer.
        assert not queries.allows([(0, 0), (1, 0)])


def test_ctrl_c_before_any_result_is_an_interrupt():
    queries, budget = SatQueries(model_of(pigeons(14))), Budget(time=FOR_EVER)
    with (
        pytest.raises(KeyboardInterrupt),
        budget.applied(),
        budget.catching_interrupts(),
        soon(ctrl_c),
    ):
        queries.require_satisfiable()


@pytest.mark.parametrize("command", [["generate"], ["generate", "--time", "0.1"], ["check"]])
def test_undecided_rules_give_one_message(command, monkeypatch, capsys):
    monkeypatch.setattr(sat, "HARD_CONFLICTS", 1000)
    path = saved(str(pigeons(14)), "pigeons.yaml")
    assert main([*command, str(path)]) == 2
    out, err = capsys.readouterr()
    assert not out
    assert err.count("\n") == 1
    assert "pigeons.yaml" in err and "before the solver could decide" in err


def test_an_undecided_value_is_neither_dead_nor_impossible(monkeypatch):
    monkeypatch.setattr(sat, "SLICE_PROPAGATIONS", 1000)
    data = pigeons(11, "gate = on -> ")
    data["tree"] = {"gate": ["off", "on"], "a": [0, 1], "b": [0, 1]} | data["tree"]
    data["strength"] = {name: 0 for name in data["tree"] if name.startswith("p")}
    result = fewest.generate(data, effort=0).to_json()
    assert result["dead"] == []
    assert result["goals"] == {"covered": 8, "impossible": 0, "unknown": 4}


def test_a_constrained_suite_is_complete_when_the_time_is_up():
    model = pigeons(4) | {"constraints": ["p0 != p1", "p1 < p2", "p3 + p4 > 1"]}
    late, usual = (fewest.generate(model, **how) for how in ({"time": 1e-9}, {"effort": 0}))
    assert late.to_json()["goals"] == usual.to_json()["goals"]


def test_a_z3_call_ends_with_the_budget(stopping, monkeypatch):
    monkeypatch.setattr(smt, "QUERY_STEPS", 0)
    monkeypatch.setattr(smt, "BACKSTOP_SECONDS", FOR_EVER)
    numbers = [unknown("n", index, Type(Kind.INT, 1, 14)) for index in range(15)]
    different = [make("!=", *pair) for pair in combinations(numbers, 2)]
    with stopping() as budget:
        solver = smt.SmtSolver(budget)
        assert solver.solve(different, [], numbers) is None
    assert budget.stopped
    # The solver is still sound, and answers an easy question.
    monkeypatch.setattr(budget_module, "QUICK_CALL_SECONDS", FOR_EVER)
    assert solver.solve([make(">", numbers[0], 13)], [], numbers[:1]) == {numbers[0]: 14}


def test_an_interrupt_that_raises_does_not_end_the_watch():
    budget, calls = Budget(), threading.Semaphore(0)
    budget.cancel()

    def interrupt():
        calls.release()
        raise RuntimeError

    with horn.interrupting(budget, interrupt):
        assert all(calls.acquire(timeout=30) for _ in range(2))


def test_a_horn_query_ends_with_the_budget(monkeypatch):
    """Only an invariant about squares shows that `never` is impossible."""
    machine = loaded("""
start: s
variables: {n: int, total: int}
initial: {n: 0, total: 0}
transitions:
  add: {from: s, to: s, input: Add(), action: "total += 2 * n + 1\\nn += 1"}
  never: {from: s, to: s, input: Try(), guard: total == 1000000007}
""")
    monkeypatch.setattr(horn, "STEPS_PER_WORK", 0)
    monkeypatch.setattr(smt, "BACKSTOP_SECONDS", FOR_EVER)
    interrupting, asked = horn.interrupting, []

    def cancelling(budget, interrupt):
        asked.append(budget)
        budget.cancel()
        return interrupting(budget, interrupt)

    monkeypatch.setattr(horn, "interrupting", cancelling)
    suite = fewest.generate(machine, effort=0.05)
    assert asked
    assert statuses(suite) == {"transition add": "covered", "transition never": "unknown"}


def test_repeated_squaring_ends():
    machine = loaded("""
start: s0
variables: {x: int, y: int 0..3, a: int 0..1, b: int 0..1}
initial: {x: 0, y: 0, a: 0, b: 0}
transitions:
  t0:
    from: s0
    to: s1
    input: S(a, b)
    action: "x -= 1\\nif b == y:\\n    x = int((a // -2) / 2)\\nx += 2"
  t1: {from: s1, to: s0, input: U(b), guard: x == 12}
  t2: {from: s1, to: s0, input: P(), action: "y = (x - y) ** 2\\nx = x + y"}
""")
    found = statuses(fewest.generate(machine, time=1))
    assert found["transition t0"] == found["transition t2"] == "covered"


def test_a_set_cover_ends_with_the_budget(stopping):
    random = Random(0)
    sets = [random.sample(range(150), 8) for _ in range(200)]
    with stopping():
        cover = minimum_cover(holders_of(sets), effort=FOR_EVER)
    assert {item for index in cover.chosen for item in sets[index]} == set().union(*sets)
    assert not cover.optimal


def test_ctrl_c_is_not_lost_inside_highs(monkeypatch):
    random = Random(0)
    masks = [mask_of(random.sample(range(150), 5)) for _ in range(400)]
    monkeypatch.setattr(budget_module.SolverCall, "is_overdue", lambda _: ctrl_c() or False)
    with pytest.raises(KeyboardInterrupt):
        solve_cover(masks, range(150), FOR_EVER)


FORKING = """
import os, random, signal
from fewest.engines.set_cover.highs import solve_cover

random.seed(1)
masks = [sum(1 << bit for bit in random.sample(range(30), 3)) for _ in range(80)]
expected = solve_cover(masks, range(30), 100)
if not os.fork():
    signal.alarm(60)
    os._exit(solve_cover(masks, range(30), 100) != expected)
raise SystemExit(os.wait()[1] != 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_highs_works_again_in_a_forked_child():
    assert subprocess.run([sys.executable, "-c", FORKING], check=False).returncode == 0
