"""Other ways to test from the same model. Each gives tests as lists of (event, inputs, outputs).

Both send only events for which the model's state has a transition. What they send does not depend
on the system, so it is recorded once and replayed on each fault.
"""

from random import Random

import hypothesis
from hypothesis import stateful
from hypothesis import strategies as st

from fewest.machines.interpreter import react, start


def parameters_by_event(machine):
    return {each.event: each.parameters for each in machine.transitions}


def events_in(machine, snapshot):
    return sorted({each.event for each in machine.leaving[snapshot.state]})


def random_walks(machine, steps, length, seed):
    random, parameters, tests = Random(seed), parameters_by_event(machine), []
    while steps > 0:
        now, test = start(machine), []
        for _ in range(min(length, steps)):
            event = random.choice(events_in(machine, now))
            types = {name: machine.variables[name] for name in parameters[event]}
            inputs = {name: random.randint(of.low, of.high) for name, of in types.items()}
            reaction = react(machine, now, event, inputs)
            test.append((event, inputs, reaction.outputs))
            now = reaction.after
        tests.append(test)
        steps -= len(test)
    return tests


def hypothesis_tests(machine, seed):
    """A rule for each event, run with Hypothesis's default settings."""
    tests = []

    def begin(self):
        stateful.RuleBasedStateMachine.__init__(self)
        self.now = start(machine)
        tests.append([])

    def rule(event, parameters):
        def send(self, **inputs):
            inputs = {name: inputs[name] for name in parameters}
            reaction = react(machine, self.now, event, inputs)
            tests[-1].append((event, inputs, reaction.outputs))
            self.now = reaction.after

        send.__name__ = event
        types = {name: machine.variables[name] for name in parameters}
        ruled = stateful.rule(**{n: st.integers(of.low, of.high) for n, of in types.items()})(send)
        return stateful.precondition(lambda self: event in events_in(machine, self.now))(ruled)

    rules = {event: rule(event, names) for event, names in parameters_by_event(machine).items()}
    rival = type(machine.name, (stateful.RuleBasedStateMachine,), {"__init__": begin, **rules})
    defaults = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    stateful.run_state_machine_as_test(hypothesis.seed(seed)(rival), settings=defaults)
    return tests
