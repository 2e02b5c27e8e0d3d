"""What a finite machine can do, found by trying every input in every configuration."""

from contextlib import suppress
from functools import partial
from itertools import islice

from fewest.machines.goals.data_goals import DataGoal
from fewest.machines.interpreter import accepts, enabled, fire, holds, start
from fewest.machines.language.expressions import Fault
from tests.machines.sketches import INPUT_VALUES


def inputs_for(transition):
    return [{name: v} for name in transition.parameters for v in INPUT_VALUES[name]] or [{}]


def key(snapshot):
    return snapshot.state, *(v for n, v in snapshot.variables.items() if n not in INPUT_VALUES)


def reactions(machine, snapshot):
    for transition in machine.leaving[snapshot.state]:
        for inputs in inputs_for(transition):
            if accepts(machine, transition, snapshot, inputs):
                with suppress(Fault):
                    yield inputs, fire(machine, transition, snapshot, inputs)


class Graph:
    def __init__(self, machine):
        self.machine = machine
        self.snapshots = [start(machine)]
        self.edges = {key(start(machine)): []}
        for snapshot in self.snapshots:
            for inputs, reaction in reactions(machine, snapshot):
                self.edges[key(snapshot)].append((reaction.transition, inputs, key(reaction.after)))
                if key(reaction.after) not in self.edges:
                    self.edges[key(reaction.after)] = []
                    self.snapshots.append(reaction.after)
        self.can_end = {at for at in self.edges if not machine.exits or at[0] in machine.exits}
        while more := {
            at
            for at in self.edges.keys() - self.can_end
            if any(after in self.can_end for _, _, after in self.edges[at])
        }:
            self.can_end |= more

    def can_meet(self, goal, to_exit=True):
        ends = self.can_end if to_exit else self.edges
        if isinstance(goal, DataGoal):
            return any(self._meets_data(goal, snapshot, ends) for snapshot in self.snapshots)
        points = [(key(self.snapshots[0]), 0)]
        seen = set()
        for at, progress in points:
            for transition, _, after in self.edges[at]:
                point = after, goal.advance(progress, transition.id)
                if goal.is_met(point[1]) and after in ends:
                    return True
                if point not in seen:
                    seen.add(point)
                    points.append(point)
        return False

    def _meets_data(self, goal, snapshot, ends):
        own, machine = goal.transition, self.machine
        if own.event and enabled(machine, snapshot, "", {}):
            return False
        for inputs in inputs_for(own) if snapshot.state == own.source else ():
            if not holds(goal.condition, {**snapshot.variables, **inputs}):
                continue
            takers = enabled(machine, snapshot, own.event, inputs)
            if not takers and goal.answer != "fire" and key(snapshot) in ends:
                return True
            allowed = [own] if own in takers or goal.answer == "fire" else takers
            if goal.answer != "refuse" and any(
                transition in allowed and sent == inputs and after in ends
                for transition, sent, after in self.edges[key(snapshot)]
            ):
                return True
        return False


class Eager:
    """An adapter whose system takes each transition without input as soon as it can."""

    def __init__(self, machine):
        self.machine, self.now = machine, start(machine)
        for event in {each.event for each in machine.transitions if each.event}:
            setattr(self, event, partial(self.send, event))

    def send(self, event, **inputs):
        return [*self.rest(), *self.take(event, inputs), *self.rest()]

    def rest(self):
        while enabled(self.machine, self.now, "", {}):
            yield from self.take("", {})

    def take(self, event, inputs):
        for transition in enabled(self.machine, self.now, event, inputs):
            reaction = fire(self.machine, transition, self.now, inputs)
            self.now = reaction.after
            return reaction.outputs
        return ()

    def current_state(self):
        return self.now.state


def can_differ(machine, other):
    """Whether some run of `machine` gives outputs that no run of `other` does."""
    senders = {each.event: each for each in (*machine.transitions, *other.transitions)}.values()

    def answers(model, snapshot, event, inputs):
        takers = enabled(model, snapshot, event, inputs)
        if not takers:
            yield (), snapshot
        for transition in takers:
            with suppress(Fault):
                reaction = fire(model, transition, snapshot, inputs)
                yield reaction.outputs, reaction.after

    pairs, seen = [(start(machine), [start(other)])], set()
    for mine, theirs in pairs:
        for event, inputs in ((t.event, sent) for t in senders for sent in inputs_for(t)):
            options = [each for one in theirs for each in answers(other, one, event, inputs)]
            for outputs, after in answers(machine, mine, event, inputs):
                agreeing = {key(then): then for given, then in options if given == outputs}
                if not agreeing:
                    return True
                if (pair := (key(after), frozenset(agreeing))) not in seen:
                    seen.add(pair)
                    pairs.append((after, list(agreeing.values())))
    return False


def can_fail(machine, other):
    """Whether some test, of events that its states have transitions for, fails on `other`.

    It compares outputs and states, whenever the machines are at rest.
    """

    def rested(model, shown, now, passed=()):
        """A run that goes round in a circle gives no answer."""
        takers = enabled(model, now, "", {})
        if not takers:
            yield shown, now
        for transition in () if key(now) in passed else takers:
            with suppress(Fault):
                reaction = fire(model, transition, now, {})
                yield from rested(
                    model, shown + reaction.outputs, reaction.after, (*passed, key(now))
                )

    def answers(model, snapshot, event, inputs):
        for shown, now in rested(model, (), snapshot):
            takers = enabled(model, now, event, inputs)
            if not takers:
                yield shown, now
            for transition in takers:
                with suppress(Fault):
                    reaction = fire(model, transition, now, inputs)
                    yield from rested(model, shown + reaction.outputs, reaction.after)

    pairs, seen = [(start(machine), [start(other)])], set()
    # A mutant's counter may grow without end.
    for mine, theirs in islice(pairs, 500):
        resting = {now.state for _, now in rested(machine, (), mine)}
        senders = [t for t in machine.transitions if t.event and resting == {t.source}]
        for event, inputs in ((t.event, sent) for t in senders for sent in inputs_for(t)):
            options = [each for one in theirs for each in answers(other, one, event, inputs)]
            for outputs, after in answers(machine, mine, event, inputs):
                agreeing = {
                    key(then): then
                    for given, then in options
                    if (given, then.state) == (outputs, after.state)
                }
                if not agreeing:
                    return True
                if (pair := (key(after), frozenset(agreeing))) not in seen:
                    seen.add(pair)
                    pairs.append((after, list(agreeing.values())))
    return False
