"""`--cover complete` against every system of a few states."""

import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st

import fewest
from tests.conformance.systems import as_dot, events_of, wrong_survivor
from tests.support import examples

MOST_STEPS_JUDGED = 200


@st.composite
def tables(draw, most_states, *, partial, alphabets=("ab", "abc")):
    """A chain of transitions makes every state reachable."""
    size, inputs = draw(st.integers(1, most_states)), draw(st.sampled_from(alphabets))
    random = draw(st.randoms(use_true_random=True))
    outputs = draw(st.sampled_from(["xy", "xxxy", "xyz"]))
    table = []
    for state in range(size):
        row = {
            symbol: (random.randrange(size), random.choice(outputs))
            for symbol in inputs
            if not partial or random.random() < 0.7
        }
        if state + 1 < size or size == 1:
            row[random.choice(inputs)] = (state + 1) % size, random.choice(outputs)
        table.append(row)
    return table


def assert_complete(table, extra_states, **options):
    model = fewest.loads(as_dot(table))
    try:
        suite = fewest.generate(model, cover="complete", extra_states=extra_states, **options)
    except fewest.LimitError:
        reject()
    states = suite.to_json()["complete"]["states"]
    assert states == len({behaviour(table, state, len(table)) for state in range(len(table))})
    assume(sum(map(len, events_of(suite))) <= MOST_STEPS_JUDGED)
    assert wrong_survivor(table, events_of(suite), states + extra_states) is None
    assert suite.covered == sum(map(len, table))


def behaviour(table, state, depth):
    row = table[state].items() if depth else ()
    return frozenset((x, output, behaviour(table, to, depth - 1)) for x, (to, output) in row)


EFFORTS = st.sampled_from([0, 0.03])


@examples(80)
@given(tables(7, partial=False), EFFORTS, st.integers(0, 9))
def test_no_wrong_system_of_as_many_states_passes(table, effort, seed):
    assert_complete(table, 0, effort=effort, seed=seed)


@examples(60)
@given(tables(4, partial=False), EFFORTS)
def test_no_wrong_system_with_an_extra_state_passes(table, effort):
    assert_complete(table, 1, effort=effort)


@examples(30)
@given(tables(3, partial=False, alphabets=["ab"]), EFFORTS)
def test_no_wrong_system_with_two_extra_states_passes(table, effort):
    assert_complete(table, 2, effort=effort)


@examples(120)
@given(tables(4, partial=True), st.integers(0, 1), EFFORTS)
def test_no_wrong_system_passes_for_a_partial_machine(table, extra_states, effort):
    assert_complete(table, extra_states, effort=effort)


@examples(40)
@given(tables(2, partial=False, alphabets=["ab"]), st.integers(0, 1), EFFORTS)
def test_a_system_may_use_the_state_that_a_dead_end_leaves_spare(table, extra_states, effort):
    table[-1]["quit"] = len(table), "x"
    assert_complete([*table, {}], extra_states, effort=effort)


def test_the_judge_finds_a_system_that_a_tour_of_the_transitions_lets_pass():
    table = [{"a": (1, "x"), "b": (0, "x")}, {"a": (0, "y"), "b": (1, "x")}]
    assert wrong_survivor(table, ["abab"], 2)


@pytest.mark.parametrize(
    "name", ["ble-cc2650", "tls-mitls-0.1.3-server", "tls-openssl-1.0.2-server"]
)
def test_learned_machines_get_complete_suites(shared, name):
    machine = fewest.load(shared / "benchmarks" / "conformance" / "models" / f"{name}.dot")
    number = {state: at for at, state in enumerate(machine.states)}
    table = [
        {each.event: (number[each.target], each.output) for each in machine.leaving[state]}
        for state in machine.states
    ]
    suite = fewest.generate(machine, cover="complete", effort=0.3)
    assert wrong_survivor(table, events_of(suite), len(table)) is None
