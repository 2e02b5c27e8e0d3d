"""What `--cover complete` assumes of a machine, and what it refuses."""

from itertools import pairwise

import pytest

import fewest
from fewest.cli import main
from tests.conformance.systems import events_of, wrong_survivor
from tests.support import loaded, saved

TURNSTILE = """
start: Idle
variables: {credit: int 0..2}
transitions:
  pay: {from: Idle, to: Idle, input: Coin, guard: credit < 2, action: credit += 1}
  pass: {from: Idle, to: Idle, input: Push, guard: credit > 0, action: credit -= 1, output: Open}
"""
TURNSTILE_TABLE = [
    {"Coin": (min(n + 1, 2), None), "Push": (max(n - 1, 0), "Open" if n else None)}
    for n in range(3)
]


def complete(text, **options):
    return fewest.generate(loaded(text), **{"cover": "complete", "effort": 0.05, **options})


def machine(*transitions, head=""):
    return f"start: A\n{head}\ntransitions:\n" + "".join(f"- {{{each}}}\n" for each in transitions)


@pytest.mark.parametrize("extra_states", [0, 1, 2])
def test_variables_are_unfolded_and_false_guards_are_tried(extra_states):
    suite = complete(TURNSTILE, extra_states=extra_states)
    assert wrong_survivor(TURNSTILE_TABLE, events_of(suite), 3 + extra_states) is None
    assert f"system of at most {3 + extra_states} states" in suite.summary()
    assert not suite.shortfall


def test_each_value_of_a_parameter_is_an_input_whatever_the_parameter_is_called():
    text = machine(
        "from: A, to: B, input: Set(x)",
        "from: B, to: B, input: Set(y), output: Same(x == y)",
        head="variables: {x: int 1..3, y: int 1..3}",
    )
    suite = complete(text)
    table = [{x: (x, None) for x in (1, 2, 3)}]
    table += [{y: (x, x == y) for y in (1, 2, 3)} for x in (1, 2, 3)]
    words = [[value for step in test.steps for value in step.inputs.values()] for test in suite]
    assert wrong_survivor(table, words, 4) is None
    assert suite.to_json()["complete"]["inputs"] == 3


def test_the_bound_counts_the_minimised_machine_and_yet_every_transition_is_taken():
    suite = complete(machine(*(f"from: {a}, to: {b}, input: go" for a, b in ("AB", "BC", "CC"))))
    assert "1 state when its 3 configurations are minimised" in suite.summary()
    assert suite.covered == 3


def test_an_event_without_a_transition_is_sent_only_with_refusals_and_tests_end_in_an_exit():
    text = machine(
        "from: A, to: B, input: open, output: Opened",
        "from: B, to: A, input: close, output: Closed",
        "from: A, to: Z, input: quit",
        head="exit: Z",
    )
    partial, whole = complete(text), complete(text, cover="complete,refusals")
    assert all(step.taken for test in partial for step in test.steps)
    assert "Nothing is claimed for an input" in partial.summary()
    assert {test.steps[-1].state for test in (*partial, *whole)} == {"Z"}
    table = [
        {"open": (1, "Opened"), "close": (0, None), "quit": (2, None)},
        {"open": (1, None), "close": (0, "Closed"), "quit": (1, None)},
        {},
    ]
    assert wrong_survivor(table, events_of(whole), 3) is None


def test_a_transition_without_input_belongs_to_the_input_before_it():
    text = machine(
        "from: A, to: B, input: go",
        "from: B, to: C, output: Ding",
        "from: C, to: A, input: go",
    )
    suite = complete(text, extra_states=1)
    table = [{"go": (1, "Ding")}, {"go": (0, None)}]
    assert wrong_survivor(table, events_of(suite), 3) is None
    assert all(test.steps[-1].state != "B" for test in suite)


def test_a_step_that_leaves_a_range_is_not_sent_and_a_dead_transition_is_impossible():
    text = machine(
        "from: A, to: A, input: up, action: n += 1, output: At(n)",
        "from: A, to: A, input: odd, guard: n > 2",
        head="variables: {n: int 0..2}",
    )
    suite = complete(text)
    assert max(events.count("up") for events in events_of(suite)) == 2
    assert (suite.covered, suite.impossible) == (1, 1)


RING = [f"from: {a}, to: {b}, input: {a}{n}" for a, b in pairwise("ABCDEFA") for n in "123"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            machine("from: A, to: A, input: go", "from: A, to: B, input: go"),
            {},
            "both t1 and t2 can fire in A, on the inputs go",
        ),
        (machine("from: A, to: B, input: go", "from: B, to: B"), {}, "t2 fires for ever"),
        (machine("from: A, to: B, output: Done"), {}, "an input that can be sent"),
        (machine("from: A, to: A, input: Put(x)"), {}, r"t1 has more \(x: int\)"),
        (
            machine("from: A, to: B, input: go", "from: B, to: A, input: go(x)"),
            {},
            "same number of parameters",
        ),
        (
            machine("from: A, to: A, input: up, action: n += 1, output: At(n)"),
            {},
            "at most 5,000.* has at least .* n takes",
        ),
        (TURNSTILE, {"extra_states": 40}, "takes at least [0-9,]+ steps. The limit is 1,000,000"),
        (machine(*RING), {}, "tell . from .*complete,refusals"),
        (TURNSTILE, {"max_tests": 3}, "max_tests does not apply"),
        (TURNSTILE, {"max_steps": 3}, "max_steps does not apply"),
        (TURNSTILE, {"since": loaded(TURNSTILE)}, "since does not apply"),
        (TURNSTILE, {"keep": [["pay"]]}, "keep does not apply"),
        (TURNSTILE, {"configurations": {"a": [1, 2]}}, "configurations does not apply"),
        (TURNSTILE, {"cover": "complete,pairs"}, "'pairs' does not apply"),
        (TURNSTILE, {"cover": "pairs", "extra_states": 1}, "applies only with"),
        (TURNSTILE, {"extra_states": -1}, "must be a whole number"),
    ],
    ids=lambda each: each if isinstance(each, str) and "\n" not in each else "",
)
def test_what_cannot_be_guaranteed_is_refused(text, options, message):
    with pytest.raises(fewest.FewestError, match=message):
        complete(text, **options)


@pytest.mark.parametrize("extension", ["json", "csv", "xlsx"])
def test_a_saved_suite_can_be_checked_but_is_reduced_only_when_told_how(extension, capsys):
    model = saved(TURNSTILE, "model.yaml")
    model, suite = str(model), str(model.with_name(f"suite.{extension}"))
    options = ["--cover", "complete", "--extra-states", "1", "--effort", "0"]
    assert main(["generate", model, *options, "-o", suite]) == 0
    assert main(["check", model, suite]) == 0
    assert main(["check", model, suite, "--cover", "complete"]) == 2
    assert main(["reduce", model, suite]) == 2
    assert "loses its guarantee" in capsys.readouterr().err
    assert "complete" not in fewest.reduce(model, suite, cover="transitions").to_json()


def test_without_time_the_first_suite_is_complete_and_a_cancelled_command_gives_none():
    suite = complete(TURNSTILE, effort=None, time=0)
    assert wrong_survivor(TURNSTILE_TABLE, events_of(suite), 3) is None
    budget = fewest.Budget()
    budget.cancel()
    with pytest.raises(fewest.LimitError, match="interrupted"):
        complete(TURNSTILE, effort=None, budget=budget)


def test_the_search_repeats_itself_and_beats_the_first_suite():
    def size(suite):
        return len(suite) + sum(len(test.steps) for test in suite)

    idle = "  look: {from: Idle, to: Idle, input: Look}\n  tap: {from: Idle, to: Idle, input: Tap}"
    first, one, other = (complete(TURNSTILE + idle, effort=each) for each in (0, 0.2, 0.2))
    assert list(one) == list(other)
    assert size(one) < size(first)


def test_pytest_finds_a_fault_that_needs_an_extra_state(pytester):
    pytester.makefile(".yaml", model=TURNSTILE)
    pytester.makepyfile("""
        import fewest

        class Generous:
            credit = 0
            def Coin(self):
                self.credit = min(self.credit + 1, 3)
            def Push(self):
                if self.credit:
                    self.credit -= 1
                    return "Open"

        @fewest.scenarios("model.yaml", cover="complete", extra_states=1, effort=0)
        def test_turnstile(scenario):
            scenario.run(Generous())
    """)
    assert pytester.runpytest_inprocess().parseoutcomes()["failed"] > 0
