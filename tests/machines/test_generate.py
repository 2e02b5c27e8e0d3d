import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import fewest
from fewest.core.budget import Budget
from fewest.core.progress import listening
from fewest.machines.criteria.selection import goals_for
from fewest.machines.goals.goal import Goal, Subject, in_order
from fewest.machines.language.expressions import Overflow
from fewest.machines.language.values import Kind, Type
from fewest.machines.replay import fails_on
from fewest.machines.search.backward import search_backward
from fewest.machines.search.concretization import find_inputs
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.symbolic.lowering import SymbolicMachine
from fewest.machines.symbolic.solver import SmtSolver
from fewest.machines.symbolic.terms import MAX_DEPTH, Substitution, make, unknown
from tests.machines.brute_force import Graph
from tests.machines.sketches import sketch
from tests.support import PUBLISHED, statuses

# These tests are of the planner. Those of the default, which also kills mutants, are apart.
generate = partial(fewest.generate, cover="transitions")
ATM = Path(__file__).parents[2] / "examples" / "atm"


def goals(suite):
    return suite.to_json()["goals"]


def first_steps(suite):
    return next(iter(suite)).steps


def steps_in(suite):
    return [step for test in suite.to_json()["tests"] for step in test["steps"]]


def steps_of(suite, transition):
    return [step for step in steps_in(suite) if step["transition"] == transition]


def test_a_counter_is_driven_to_100_by_the_shortest_run():
    machine = sketch(
        "a a | Up() | | n += 1",
        "a a | Down() | n > 0 | n -= 1",
        "a a | Reset() | | n = 0",
        "a z | Done() | n == 100",
        "a z | Quit()",
        exit="z",
    )
    suite = generate(machine, effort=0)
    assert set(statuses(suite).values()) == {"covered"}
    assert max(len(test.steps) for test in suite) <= 103


def test_an_input_is_solved_for_a_guard_in_a_later_step():
    suite = generate(sketch("a b | Put(x)", "b z | Go() | x * 3 + 7 == 1000", exit="z"))
    assert [step.inputs for step in first_steps(suite)] == [{"x": 331}, {}]


@pytest.mark.parametrize("guard", ["y != 2 * x", "y < x", "y == 2000001", "x * y < 0 and x < 0"])
def test_a_guard_that_breaks_a_loop_invariant_is_proved_impossible(guard):
    machine = sketch(
        "a a | Up() | | x += 1; y += 2", f"a z | Go() | {guard}", "a z | Quit()", exit="z"
    )
    goal = goals(generate(machine))[1]
    assert goal["status"] == "impossible"
    assert guard in goal["reason"]


def test_a_goal_beyond_the_budget_is_unknown_and_not_impossible():
    machine = sketch("a a | Up() | | n += 1", "a b | Go() | n == 10 ** 9")
    suite = generate(machine, time=0.3)
    assert statuses(suite)["transition t2"] == "unknown"
    assert suite.shortfall


def test_a_step_that_needs_an_irrational_input_loses_no_other_goal():
    machine = sketch(
        "a b | Go()", "b z | Put(r) | r * r == 2.0", "b z | Quit()", "a b | Hop()", exit="z"
    )
    assert list(statuses(generate(machine)).values()) == [
        "covered",
        "unknown",
        "covered",
        "covered",
    ]


def test_inputs_are_positive_distinct_and_leave_something_over():
    machine = sketch(
        "a b | Open(balance, pin)", "b c | Take(w) | w <= balance | balance -= w | Show(balance)"
    )
    opened, taken = first_steps(generate(machine))
    values = [*opened.inputs.values(), taken.inputs["w"], taken.outputs[0][1]]
    assert len(set(values)) == 4
    assert all(1 < value <= 100 for value in values)


def test_strings_and_reals_get_values_that_a_person_could_type():
    machine = sketch("a b | Put(s, r) | len(s) == 5 and s.startswith('ab') and 0 < r < 0.5")
    inputs = generate(machine).to_json()["tests"][0]["steps"][0]["inputs"]
    assert inputs["s"].isalpha()
    assert inputs["r"] == 0.25


def test_inputs_enable_one_transition_where_any_do_and_say_so_where_none_do():
    suite = generate(sketch("a b | Put(x) | x > 10", "a c | Put(x) | x > 0"))
    assert [step.get("also_enabled") for step in steps_of(suite, "t1")] == [["t2"]]
    assert [step.get("also_enabled") for step in steps_of(suite, "t2")] == [None]
    assert "enables t2 too" in suite.warnings[0]


def test_tests_avoid_steps_that_fail():
    machine = sketch("a b | Put(x) | x <= 1 and x >= 0 | y = 10 // x")
    assert first_steps(generate(machine))[0].inputs == {"x": 1}


def test_max_steps_limits_each_test_and_max_tests_leaves_the_rest_out():
    machine = sketch(*(f"a a | E{number}()" for number in range(9)), "a z | Quit()", exit="z")
    assert [len(test.steps) for test in generate(machine, max_steps=4)] == [4, 4, 4]
    suite = generate(machine, max_steps=4, max_tests=2)
    assert len(suite) == 2
    assert list(statuses(suite).values()).count("unknown") == 3
    assert (suite.required - suite.covered, suite.unknown, suite.shortfall) == (3, 0, False)


def test_deep_goals_share_their_long_tests():
    chain = [f"s{n} s{n + 1} | Next()" for n in range(80)]
    suite = generate(sketch(*chain, *(f"s{n} s{n} | Stay()" for n in range(80)), exit="s80"))
    assert set(statuses(suite).values()) == {"covered"}
    assert len(suite) <= 4


WITHDRAWAL = "a b | Open(b)", "b b | Take(w) | {} | b -= w | Pay(w)", "b z | Quit() | | | Show(b)"


def withdrawal(guard):
    return sketch(*(line.format(guard) for line in WITHDRAWAL), exit="z")


@pytest.mark.parametrize(("before", "after"), [("w < b", "w <= b"), ("w <= b", "w < b")])
def test_a_moved_edge_gets_a_test_that_the_old_version_fails(before, after):
    old, new = withdrawal(before), withdrawal(after)
    suite = generate(new, since=old)
    assert statuses(suite)["difference t2"] == "covered"
    assert len(suite) == 1
    assert fails_on(old, first_steps(suite))
    assert not fails_on(new, first_steps(suite), states=True)


def test_each_modification_gets_its_own_witness_or_a_proof_that_it_has_none():
    def version(first, second, third):
        guards = (f"a a | A(x) | {first} | | A()", f"a a | B(x) | {second} | | B()")
        return sketch(*guards, f"a a | C(x) | {third} | | C()")

    suite = generate(
        version("x <= 5", "x <= 9", "7 > x"), since=version("x < 5", "x < 9", "x <= 6")
    )
    assert [statuses(suite)[f"difference t{n}"] for n in (1, 2, 3)] == [
        "covered",
        "covered",
        "impossible",
    ]
    assert {"x": 5} in [step["inputs"] for step in steps_of(suite, "t1")]
    assert {"x": 9} in [step["inputs"] for step in steps_of(suite, "t2")]
    assert not suite.shortfall


def test_a_test_through_a_deleted_transition_expects_what_the_new_model_does():
    lines = ["a b | Open(b)", "b z | Quit() | | | Bye()", "c b | Back() | | | Show(b)"]
    old = sketch(*lines, "b c | Put(d) | | b += d", exit="z")
    suite = generate(sketch(*lines, exit="z"), since=old)
    step = steps_of(suite, "t4")[0]
    assert [step[key] for key in ("deleted", "refused", "outputs", "state")] == [
        True,
        True,
        [],
        "b",
    ]
    assert any(fails_on(old, test.steps) for test in suite)


def test_a_change_that_no_output_shows_gets_a_test_whose_states_show_it():
    old, new = (sketch(f"a b | Put(x) | x {sign} 3", "b a | Back()") for sign in ("<", "<="))
    suite = generate(new, since=old)
    assert statuses(suite)["difference t1"] == "impossible"
    assert "state difference t1" in suite.to_json()["tests"][0]["covers"]
    assert fails_on(old, first_steps(suite), states=True)


def test_modifications_that_change_outputs_only_together_share_a_witness():
    def version(value):
        sets = f"a b | One() | | x = {value}", f"b c | Two() | | y = {value}"
        return sketch(*sets, "c d | Ask() | | if x == 1 and y == 1: Yes()")

    suite = generate(version(2), since=version(1))
    assert [statuses(suite)[f"difference t{n}"] for n in (1, 2)] == ["covered", "covered"]


def test_an_unchanged_machine_needs_no_tests():
    suite = generate(withdrawal("w < b"), since=withdrawal("(w<b)"))
    assert (len(suite), suite.shortfall) == (0, False)


def test_boundaries_try_each_edge_each_deciding_condition_and_a_refusal():
    suite = generate(sketch("a a | Put(x, ok) | x >= 10 and ok | | Fine()"), cover=["boundaries"])
    steps = steps_in(suite)
    sent = {(step["inputs"]["x"], step["inputs"]["ok"]): step for step in steps}
    assert {(9, True), (10, True), (11, True)} <= sent.keys()
    assert any(x >= 10 and not ok for x, ok in sent)
    assert (sent[9, True]["transition"], sent[9, True]["outputs"]) == (None, [])
    assert len(steps) == 4


def test_refusals_send_each_event_where_nothing_handles_it():
    suite = generate(sketch("a b | Open(x)", "b z | Close()", exit="z"), cover=["refusals"])
    assert [step.get("refused", False) for step in steps_in(suite)] == [True, False, True, False]
    assert [(step["event"], step["transition"], step["state"]) for step in steps_in(suite)] == [
        ("Close", None, "a"),
        ("Open", "t1", "b"),
        ("Open", None, "b"),
        ("Close", "t2", "z"),
    ]


def test_boundaries_reach_into_the_tests_of_an_action():
    machine = sketch("a a | Put(x) | | y = x + 5\nif y > 20:\n  Big()")
    suite = generate(machine, cover=["boundaries"])
    assert {14, 15, 16} <= {step["inputs"]["x"] for step in steps_of(suite, "t1")}


def test_kept_tests_come_first_with_their_own_fields_and_only_the_rest_is_added():
    machine = sketch("a b | Put(x) | x > 0 | | Show(x)", "b z | Quit()", "a z | Skip()", exit="z")
    put = {"transition": "t1", "inputs": {"x": 4}, "outputs": [["Show", 5]], "why": "small"}
    given = [
        {"id": "mine", "owner": "qa", "steps": [put, {"transition": "t2"}]},
        {"id": "broken", "steps": [{"transition": "t9"}]},
    ]
    suite = generate(machine, keep={"tests": given})
    mine, added = suite.to_json()["tests"]
    assert (mine["id"], mine["owner"], mine["steps"][0]["why"]) == ("mine", "qa", "small")
    assert mine["steps"][0]["outputs"] == [["Show", 4]]
    assert [step["transition"] for step in added["steps"]] == ["t3"]
    assert suite.shortfall
    assert "Left out as invalid:\n  test broken, step 1" in suite.summary()


def test_ctrl_c_keeps_the_tests_found_so_far():
    machine = sketch("a b | One()", "a c | Two()", "a d | Three()")

    def interrupt(stage, _):
        if stage == "Searching for tests":
            signal.raise_signal(signal.SIGINT)

    with listening(interrupt):
        suite = generate(machine)
    assert (len(suite), suite.shortfall) == (1, True)
    assert "The search was interrupted." in suite.summary()


def test_inputs_for_a_given_path_or_the_step_that_cannot_run():
    machine = sketch("a a | Up() | | n += 1", "a b | Put(x) | n == 1 and x == n + 4")
    up, put = machine.transitions
    assert find_inputs(machine, [up, put]) == [{}, {"x": 5}]
    assert find_inputs(machine, [up, up, put]) == 2


def test_the_same_options_give_the_same_suite_in_any_process():
    arguments = [ATM / "v2.yaml", "--since", ATM / "v1.yaml", "--cover", "boundaries", "-f", "json"]
    other = subprocess.run(
        [sys.executable, "-m", "fewest", "generate", *arguments],
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
        check=True,
    )
    own = generate(ATM / "v2.yaml", since=ATM / "v1.yaml", cover="boundaries")
    assert json.loads(other.stdout) == own.to_json()


def test_the_published_studies_need_few_tests_and_leave_nothing_unknown():
    tests = steps = 0
    for published in PUBLISHED.glob("regression/*/published-generated-*.txt"):
        folder, study = published.parent, published.stem.rpartition("-")[2]
        suite = generate(folder / f"v2-{study}.yaml", since=folder / "v1.yaml", effort=0.3)
        expected = json.loads((folder / "expected.json").read_text())["studies"][study]
        unmet = [
            {key: value for key, value in goal.items() if key not in ("status", "reason")}
            for goal in goals(suite)
            if goal["status"] != "covered" and goal["kind"] not in ("difference", "edit")
        ]
        assert unmet == expected["infeasible"]
        assert all(goal["status"] != "unknown" for goal in goals(suite))
        tests, steps = tests + len(suite), steps + sum(len(test.steps) for test in suite)
    assert 50 <= tests <= 61
    assert steps <= 700


def test_the_backward_search_finds_a_value_that_is_copied_along():
    machine = sketch(
        "a b | Put(n) | | x = n",
        "b c | Go() | | y = x",
        "c a | Back() | | z = y + 1",
        "a a | Up() | | w += 1",
        "a e | Try(n) | n < z and n > -9 and z < -5 and w == 3",
    )
    symbolic = SymbolicMachine(machine, SmtSolver(Budget()))
    finder = PathFinder(symbolic.system(), symbolic.solver)
    monitors = finder.monitors([Goal(Subject("transition"), in_order("t5"))])
    path = next(search_backward(finder, monitors, 10_000))
    assert sorted(each.edge.label for each in path) == ["t1", "t2", "t3", *["t4"] * 3, "t5"]
    assert finder.follow(monitors, path).progress & monitors.all


def test_a_run_that_overflows_still_gives_its_sound_beginning():
    machine = sketch("a a | Up() | | s = s * s; n += 1", "a b | Go() | n == 60", initial={"s": 3})
    assert statuses(generate(machine, effort=0))["transition t1"] == "covered"


def test_text_that_doubles_is_given_up_before_it_fills_the_memory():
    text = unknown("s", 0, Type(Kind.STR))
    for _ in range(9):
        text = make("+", text, text)
    with pytest.raises(Overflow):
        make("+", text, text)


def test_a_deleted_transition_is_tested_even_if_its_old_target_leads_nowhere():
    lines = ["a z | Quit() | n == 0", "b z | Quit() | n == 0"]
    old = sketch(*lines, "a b | Go() | | n = 1 | Beep()", exit="z")
    suite = generate(sketch(*lines, exit="z", variables={"n": "int"}), since=old)
    assert statuses(suite)["modification t3"] == "covered"
    assert (len(suite), [step["transition"] for step in steps_in(suite)]) == (1, ["t3", "t1"])
    assert fails_on(old, first_steps(suite))


def test_each_reader_of_a_new_initial_value_has_its_difference_settled():
    lines = ["a b | One() | | | Show(x)", "a c | Two() | x < 5", "c d | Three() | | | Show(x)"]
    lines += ["a e | Four() | x < 5"]
    old, new = (sketch(*lines, initial={"x": value}) for value in (0, 1))
    found = statuses(generate(new, since=old))
    assert [found[f"difference t{n}"] for n in (1, 2, 3, 4)] == [*["covered"] * 3, "impossible"]


def test_a_misspelt_state_is_pointed_out():
    suite = generate(sketch("Idle Running | Go()", "Runing Idle | Stop()"))
    assert goals(suite)[1]["reason"].endswith("Runing (is it a misspelling of Running?)")
    series = generate(sketch("Idle Phase1 | Go()", "Phase2 Idle | Stop()"))
    assert "misspelling" not in goals(series)[1]["reason"]


def test_a_witness_of_its_own_goes_on_to_the_exit():
    def machine(limit):
        lines = [f"a a | Try() | n < {limit} | n += 1 | Left(n)", "a b | Go()", "b c | Go()"]
        return sketch(*lines, "c z | Go()", exit="z")

    suite = generate(machine(4), since=machine(3))
    assert statuses(suite)["difference t1"] == "covered"
    assert {test.steps[-1].state for test in suite} == {"z"}


def test_an_output_of_true_is_not_one_of_1():
    old, new = (sketch(f"a a | Go() | | | Show({value})") for value in (1, True))
    assert statuses(generate(new, since=old))["difference t1"] == "covered"


def test_a_counter_that_wraps_around_is_followed_for_700_steps():
    suite = generate(sketch("a a | Turn() | | n = (n + 1) % 1000", "a b | Go() | n == 700"))
    assert [len(test.steps) for test in suite] == [701]


def test_the_deepest_term_is_walked_within_the_stack():
    term = x = unknown("x", 0, Type(Kind.INT))
    while term.depth < MAX_DEPTH - 2:
        term = make("%", make("+", term, 1), 1000)
    assert Substitution({x: 0})(term) == term.depth // 2
    assert SmtSolver().translator([term])(term).is_int()


def test_a_small_machine_that_multiplies_its_variables_is_settled_without_a_solver(monkeypatch):
    machine = sketch(
        "a b | Mix(n) | | p = (p * q + n) % 7; q = (q * q + p) % 5",
        "b a | Back() | p != q",
        "b c | Win() | p * q == 24",
        "b c | Never() | p * q == 7",
        variables={"n": "int 0..2", "p": "int 0..6", "q": "int 0..4"},
    )
    monkeypatch.setattr("fewest.machines.search.prover.Prover.ask_horn", None)
    suite = generate(machine, cover=["transitions", "pairs"])
    graph, found = Graph(machine), {each.subject: each.status for each in suite.coverage.outcomes}
    for goal in goals_for(machine, None, ["transitions", "pairs"]):
        assert found[goal.subject] == ("covered" if graph.can_meet(goal) else "impossible")
