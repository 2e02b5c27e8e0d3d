"""`reach` gives the shortest test to one state or transition."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest.machines import reach
from fewest.machines.replay import fails_on
from fewest.machines.search import planner
from tests.machines.brute_force import Graph
from tests.machines.sketches import FAMILIES, machines, sketch

DIAL = sketch(
    "a a | Up() | | n += 1",
    "a a | Jump(k) | 0 < k < 4 and n > 1 | n += 5 * k",
    "a b | Open() | n == 33",
    "b z | Quit()",
    "b trap | Fall()",
    "a never | Break() | n < 0",
    exit="z",
)


def distances(machine):
    """The fewest steps to each state and through each transition."""
    graph, found = Graph(machine), {f"state:{machine.start}": 0}
    depths = {next(iter(graph.edges)): 0}
    for at, edges in graph.edges.items():
        for transition, _, after in edges:
            depths.setdefault(after, depths[at] + 1)
            for name in (f"state:{transition.target}", f"transition:{transition.id}"):
                found.setdefault(name, depths[at] + 1)
    return found


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
@settings(max_examples=settings.default.max_examples // 10)
@given(data=st.data())
def test_no_test_is_shorter(family, data):
    machine = data.draw(machines(family))
    fewest_steps = distances(machine)
    names = [*(f"state:{s}" for s in machine.states), *(f"transition:{t}" for t in machine.by_id)]
    for name in names:
        with pytest.MonkeyPatch.context() as patch:
            # An impossible goal may stay unknown, and need not take long about it.
            patch.setattr(planner, "ROUNDS", planner.ROUNDS[:1])
            patch.setattr(reach, "SHORTENING_WORK", 30_000)
            suite = fewest.generate(machine, reach=name)
        if name not in fewest_steps:
            assert (len(suite), suite.impossible + suite.unknown) == (0, 1)
            continue
        [test] = suite
        assert len(test.steps) == fewest_steps[name]
        assert suite.minimal or not family.provable
        assert not fails_on(machine, test.steps, states=True)
        for last in test.steps[-1:]:
            assert name in (f"state:{last.state}", f"transition:{last.taken}")


def test_the_test_ends_at_the_goal_and_the_summary_gives_the_proof():
    suite = fewest.generate(DIAL, reach="TRAP")
    assert [step.event for step in suite[0].steps[-2:]] == ["Open", "Fall"]
    assert "T1 reaches the state trap in 7 steps. No shorter test does." in suite.summary()
    assert not fewest.check(DIAL, suite).judged.invalid


def test_a_search_that_runs_out_claims_no_proof(monkeypatch):
    monkeypatch.setattr(reach, "SHORTENING_WORK", 40)
    suite = fewest.generate(DIAL, reach="t3")
    assert "not proved the shortest" in suite.summary()
    assert not suite.minimal
    assert suite.to_json()["fewest_steps"] <= 6 <= len(suite[0].steps)


@pytest.mark.parametrize(("guard", "more"), [("n > 3", []), ("n >= 0", ["c"])])
def test_automatic_steps_follow_only_where_they_must(guard, more):
    machine = sketch("a b | Go(n) | n >= 0", f"b c | | {guard}")
    suite = fewest.generate(machine, reach="b")
    assert ([step.state for step in suite[0].steps], suite.minimal) == (["b", *more], True)


def test_a_predefined_path_is_not_taken_for_the_test():
    machine = sketch("a b | Go()", "a c | Leave()", "c d | Stop()")
    suite = fewest.generate(replace(machine, predefined_paths=(("t1",),)), reach="d")
    assert [[step.state for step in test.steps] for test in suite] == [["c", "d"]]


def test_an_impossible_goal_has_its_reason():
    suite = fewest.generate(DIAL, reach="never")
    assert (len(suite), suite.impossible, suite.shortfall) == (0, 1, False)
    assert "'state never' is impossible" in suite.warnings[0]


@pytest.mark.parametrize("file", ["s.json", "s.csv", "s.html", "s.paths", "s.feature", "s.xlsx"])
def test_the_start_needs_no_step(tmp_path, file):
    suite = fewest.generate(DIAL, reach="a")
    assert [test.steps for test in suite] == [()]
    fewest.save(suite, tmp_path / file)


def test_a_state_of_one_region_is_reached_beside_any_other():
    chart = "stateDiagram-v2\n[*] --> On\nstate On {\n[*] --> A\nA --> B: go\n--\n[*] --> C\n"
    machine = fewest.loads(f"{chart}C --> D: turn\n}}", name="m.mmd")
    assert [step.state for step in fewest.generate(machine, reach="D")[0].steps] == ["A+D"]


def test_a_name_with_two_meanings_must_say_which():
    machine = sketch("a t2 | Go()", "t2 b | Stop()")
    with pytest.raises(fewest.UsageError, match="'state:t2' or 'transition:t2'"):
        fewest.generate(machine, reach="t2")
    assert len(fewest.generate(machine, reach="state:t2")[0].steps) == 1
    assert len(fewest.generate(machine, reach="transition:t2")[0].steps) == 2


@pytest.mark.parametrize(
    ("name", "hint"), [("trapp", "Did you mean 'trap'"), ("open", "taken by 't3'"), ("", "''")]
)
def test_an_unknown_name_gets_a_suggestion(name, hint):
    with pytest.raises(fewest.UsageError, match=hint):
        fewest.generate(DIAL, reach=name)


@pytest.mark.parametrize(
    "other",
    [{"since": DIAL}, {"keep": ["t1"]}, {"cover": "pairs"}, {"max_tests": 1}, {"max_steps": 3}],
)
def test_other_goals_are_refused(other):
    with pytest.raises(fewest.UsageError, match=f"{next(iter(other))} does not apply with reach"):
        fewest.generate(DIAL, reach="b", **other)


def test_a_tree_has_nothing_to_reach():
    with pytest.raises(fewest.UsageError, match="reach does not apply to a tree"):
        fewest.generate({"a": [1, 2]}, reach="a")
