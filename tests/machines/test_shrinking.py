"""A failing scenario is shrunk where its adapter can be made afresh."""

import pickle
import re
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fewest
from fewest.machines.interpreter import enabled, react, start
from fewest.machines.language.expressions import Fault
from fewest.machines.replay import fails_on
from fewest.machines.shrinking import trials
from tests.machines.brute_force import key, reactions
from tests.machines.sketches import FAMILIES, sketch, versions

TILL = sketch(
    "shut open | Open()",
    "open open | Add(n) | n > 0 | total += n",
    "open open | Clear() | | total = 0",
    "open open | Ask() | | | Show(total)",
    "open shut | Shut()",
)
CALLS = "Open Add Ask Shut Open Add Add Ask Clear Add Shut Open Ask Shut"


class Till:
    """Clear does nothing."""

    def __init__(self):
        self.total = 0

    def open(self): ...
    def shut(self): ...
    def clear(self): ...

    def add(self, n):
        self.total += n

    def ask(self):
        return "Show", self.total


def long_test(command=fewest.generate):
    steps = [{"event": e, "inputs": {"n": 47} if e == "Add" else {}} for e in CALLS.split()]
    suite = [{"id": "long", "steps": steps}]
    return (fewest.reduce(TILL, suite) if command is fewest.reduce else command(TILL, keep=suite))[
        0
    ]


def report(test, adapter, kind=AssertionError, **options):
    with pytest.raises(kind) as failure:
        test.run(adapter, **options)
    return "\n".join([str(failure.value), *getattr(failure.value, "__notes__", ())])


def test_the_report_has_the_shrunk_steps_with_their_states_and_then_the_whole_test():
    shrunk, whole = report(long_test(), Till).split("\n\n")
    assert shrunk.splitlines() == [
        "long fails, and shrinks to 4 steps, ending in Ask().",
        "  expected: Show(0)",
        "  actual:   Show(1)",
        "Steps so far:",
        "       in shut, total=0",
        "  1. t1 Open() -> no output",
        "       in open",
        "  2. t2 Add(n=1) -> no output",
        "       in open, total=1",
        "  3. t3 Clear() -> no output",
        "       in open, total=0",
        "> 4. t4 Ask()",
    ]
    assert whole == f"Before shrinking, {report(long_test(), Till())}"
    assert "long fails at step 13 of 14" in whole
    assert "in open, total=141" in whole


@pytest.mark.parametrize("command", [fewest.generate, fewest.reduce])
def test_a_scenario_still_shrinks_after_pickling(command):
    test = pickle.loads(pickle.dumps(long_test(command)))
    assert "shrinks to 4 steps" in report(test, lambda: Till())


def test_an_adapter_that_is_callable_is_no_factory():
    class Callable(Till):
        def __call__(self):
            raise NotImplementedError

    assert "shrink" not in report(long_test(), Callable())


def test_a_passing_test_runs_once():
    made = []

    class Sound(Till):
        def clear(self):
            made.append(self)
            self.total = 0

    long_test().run(Sound)
    assert len(made) == 1


@pytest.mark.parametrize("max_runs", [0, 1, 4, 5, 9, 30])
def test_runs_are_bounded_and_each_adapter_is_closed(max_runs):
    log = []

    @contextmanager
    def till():
        log.append("made")
        yield Till()
        log.append("closed")

    text = report(long_test(), till, max_runs=max_runs)
    assert log == ["made", "closed"] * (len(log) // 2)
    assert 1 <= len(log) // 2 <= 1 + max_runs
    assert "long fails at step 13 of 14" in text


def test_a_slow_system_is_not_run_again(monkeypatch):
    monkeypatch.setattr(trials, "monotonic", count(step=100).__next__)
    made = []
    text = report(long_test(), lambda: made.append(1) or Till())
    assert (len(made), "A higher max_runs or time may shrink it." in text) == (1, True)


@pytest.mark.parametrize("period", [2, 3, 1000])
def test_a_flaky_failure_is_not_shrunk(period):
    runs = count()

    class Flaky(Till):
        def __init__(self):
            self.total, self.is_faulty = 0, next(runs) % period == 0

        def clear(self):
            self.total *= self.is_faulty

    text = report(long_test(), Flaky)
    assert text.startswith("long fails at step 13 of 14")
    assert "may be flaky" in text


def test_what_one_run_leaves_behind_is_not_taken_for_a_shorter_failure():
    shared = Till()
    text = report(long_test(), lambda: shared)
    assert text.startswith("long fails at step 13 of 14")
    assert "leave something behind" in text


@pytest.mark.parametrize("error", [OSError("no port"), pytest.skip.Exception("busy")])
def test_an_error_in_a_later_run_does_not_hide_the_failure(error):
    tills = [Till(), Till()]

    def make():
        if not tills:
            raise error
        return tills.pop()

    text = report(long_test(), make)
    assert "long fails at step 13 of 14" in text
    assert repr(error) in text


def test_ctrl_c_still_stops_the_run_and_carries_the_failure():
    tills = [Till()]

    def make():
        if not tills:
            raise KeyboardInterrupt
        return tills.pop()

    with pytest.raises(KeyboardInterrupt) as interrupt:
        long_test().run(make)
    assert "long fails at step 13 of 14" in str(interrupt.value.__cause__)


def test_an_exception_shrinks_only_to_one_of_its_type():
    class Raising(Till):
        def clear(self):
            raise KeyError if self.total else ValueError

    text = report(long_test(), Raising, KeyError)
    assert "shrinks to 3 steps, ending in Clear()" in text


def test_it_works_from_the_cache_and_under_xdist(pytester):
    pytester.makefile(".yaml", till=fewest.convert(TILL))
    pytester.makepyfile(
        "import fewest\n"
        "class Till:\n"
        "    open = shut = clear = add = lambda *_: None\n"
        "    ask = lambda _: ('Show', -1)\n"
        "@fewest.scenarios('till.yaml', cover='pairs', max_tests=1)\n"
        "def test_it(scenario): scenario.run(Till)\n"
    )
    for workers in [], [], ["-n", "1"]:
        result = pytester.runpytest_inprocess("-p", "no:hypothesispytest", *workers)
        result.stdout.fnmatch_lines(["E*T1 fails, and shrinks to 2 steps*"])


def system_of(machine, events, log):
    """An adapter that behaves as a machine does, and logs its inputs."""
    now = [start(machine)]
    log.append([])

    def method(event):
        def call(**inputs):
            log[-1].append((event, inputs))
            try:
                reaction = react(machine, now[0], event, inputs)
            except Fault:
                return "Fault"
            now[0] = reaction.after
            return list(reaction.outputs)

        return call

    return SimpleNamespace(**{event: method(event) for event in events})


def shortest_failure(model, system):
    """By breadth-first search of the product, on inputs that just one transition takes."""
    pairs, seen = [(start(model), start(system), 1)], set()
    for ours, theirs, length in pairs:
        for inputs, reaction in reactions(model, ours):
            event = reaction.transition.event
            if len(enabled(model, ours, event, inputs)) > 1:
                continue
            try:
                answer = react(system, theirs, event, inputs)
            except Fault:
                return length
            if answer.outputs != reaction.outputs:
                return length
            if (pair := (key(reaction.after), key(answer.after))) not in seen:
                seen.add(pair)
                pairs.append((reaction.after, answer.after, length + 1))
    return None


@settings(max_examples=settings.default.max_examples // 2)
@given(pair=versions(FAMILIES["integers"], has_exit=False), random=st.randoms(use_true_random=True))
def test_each_run_is_one_of_the_model_and_the_last_is_the_shortest_that_fails(pair, random):
    model, system = pair
    now, walk = start(model), []
    for _ in range(25):
        alone = [
            (inputs, each)
            for inputs, each in reactions(model, now)
            if len(enabled(model, now, each.transition.event, inputs)) == 1
            and each.after.state != "z"
        ]
        if alone:
            inputs, reaction = random.choice(alone)
            walk.append({"transition": reaction.transition.id, "inputs": inputs})
            now = reaction.after
    assume(walk)
    test = fewest.reduce(model, [{"steps": walk}])[0]
    assume(fails_on(system, test.steps))
    log, events = [], {each.event for each in model.transitions}
    try:
        test.run(lambda: system_of(system, events, log))
    except AssertionError as failure:
        found = re.search(r"shrinks to (\d+)|fails at step (\d+)", str(failure))
    assert int(found[1] or found[2]) == shortest_failure(model, system)
    for run in log:
        now = start(model)
        for event, inputs in run:
            assert len(enabled(model, now, event, inputs)) == 1
            now = react(model, now, event, inputs).after
