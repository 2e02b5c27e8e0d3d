"""Removes the transitions that flattening made up and that no run can take.

Splitting one arrow by every condition on its way yields combinations that the data rules out.
Left in, each would be reported as a fault of the diagram. This is path-sensitive constant
propagation: it follows the values of the variables that take only a few, and treats all others as
unknown, so it never removes a transition that can fire.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from fewest.machines.language.expressions import FALSE, Assign, Expression, variables_in
from fewest.machines.language.folding import fold, propagate
from fewest.machines.statecharts.flattening import FlatTransition
from fewest.machines.statecharts.structure import Configuration

# A variable that takes more values than this is no longer followed.
_MOST_VALUES = 32
# After trying this many transitions, nothing is removed.
_MOST_TRIALS = 30_000


def feasible_transitions(
    transitions: Sequence[FlatTransition],
    initial: Mapping[str, Expression],
    inputs: Collection[str],
) -> list[FlatTransition]:
    # Where no arrow was split, a transition that cannot fire is the diagram's own fault.
    origins: list[object] = [arrow for flat in transitions for arrow in flat.fired or (None,)]
    if len(set(origins)) == len(origins):
        return list(transitions)
    leaving: defaultdict[Configuration, list[FlatTransition]] = defaultdict(list)
    for flat in transitions:
        leaving[flat.source].append(flat)
    followed = _relevant(transitions).difference(inputs)
    live: set[FlatTransition] = set()
    trials = 0
    values_seen: defaultdict[str, set[Expression]] = defaultdict(set)
    start = frozenset((name, value) for name, value in initial.items() if name in followed)
    # A configuration, with the values that are known there.
    points: list[tuple[Configuration, frozenset[tuple[str, Expression]]]] = [((), start)]
    seen = set(points)
    for configuration, known in points:
        trials += len(leaving[configuration])
        if trials > _MOST_TRIALS or not followed:
            return list(transitions)
        for flat in leaving[configuration]:
            after = _after(flat, dict(known))
            if after is None:
                continue
            live.add(flat)
            for name in followed.intersection(after):
                values_seen[name].add(after[name])
                if len(values_seen[name]) > _MOST_VALUES:
                    followed.remove(name)
            point = (flat.target, frozenset(pair for pair in after.items() if pair[0] in followed))
            if point not in seen:
                seen.add(point)
                points.append(point)
    return [flat for flat in transitions if flat in live]


def _relevant(transitions: Sequence[FlatTransition]) -> set[str]:
    """The variables that guards read, and those that are copied or computed into others."""
    names = {name for flat in transitions for name in variables_in(flat.guard)}
    for flat in transitions:
        for each in flat.body:
            if isinstance(each, Assign):
                names.update(name for name in variables_in(each.value) if name != each.variable)
    return names


def _after(flat: FlatTransition, known: dict[str, Expression]) -> dict[str, Expression] | None:
    """What is known after the transition, or None if it cannot fire."""
    for name in flat.parameters:
        known.pop(name, None)
    return None if fold(flat.guard, known) == FALSE else propagate(flat.body, known)
