"""Removes the moves that flattening made up and that no run can take.

Splitting one arrow by every condition on its way yields combinations that the data rules out.
Left in, each would be reported as a fault of the diagram. This follows the values of the variables
that take only a few, and treats all others as unknown, so it never removes a move that can fire.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from fewest.machines.language.expressions import FALSE, Assign, Expression, Literal, variables_in
from fewest.machines.language.rewriting import fold
from fewest.machines.statecharts.exploration import FlatTransition
from fewest.machines.statecharts.structure import Configuration

_MOST_VALUES = 32
_MOST_TRIALS = 30_000


def possible_moves(
    moves: Sequence[FlatTransition], initial: Mapping[str, Expression], inputs: Collection[str]
) -> list[FlatTransition]:
    origins: list[object] = [arrow for move in moves for arrow in move.fired or (None,)]
    if len(set(origins)) == len(origins):
        return list(moves)
    leaving: defaultdict[Configuration, list[FlatTransition]] = defaultdict(list)
    for move in moves:
        leaving[move.source].append(move)
    followed = _relevant(moves).difference(inputs)
    live: set[FlatTransition] = set()
    trials = 0
    values_seen: defaultdict[str, set[Expression]] = defaultdict(set)
    start = frozenset((name, value) for name, value in initial.items() if name in followed)
    points: list[tuple[Configuration, frozenset[tuple[str, Expression]]]] = [((), start)]
    seen = set(points)
    for configuration, known in points:
        trials += len(leaving[configuration])
        if trials > _MOST_TRIALS or not followed:
            return list(moves)
        for move in leaving[configuration]:
            after = _after(move, dict(known))
            if after is None:
                continue
            live.add(move)
            for name in followed.intersection(after):
                values_seen[name].add(after[name])
                if len(values_seen[name]) > _MOST_VALUES:
                    followed.remove(name)
            point = move.target, frozenset(pair for pair in after.items() if pair[0] in followed)
            if point not in seen:
                seen.add(point)
                points.append(point)
    return [move for move in moves if move in live]


def _relevant(moves: Sequence[FlatTransition]) -> set[str]:
    """The variables that guards read, and those that are copied or computed into others."""
    names = {name for move in moves for name in variables_in(move.guard)}
    for move in moves:
        for each in move.body:
            if isinstance(each, Assign):
                names.update(name for name in variables_in(each.value) if name != each.variable)
    return names


def _after(move: FlatTransition, known: dict[str, Expression]) -> dict[str, Expression] | None:
    """What is known after the move, or None if it cannot fire."""
    for name in move.parameters:
        known.pop(name, None)
    if fold(move.guard, known) == FALSE:
        return None
    for each in move.body:
        if isinstance(each, Assign):
            known[each.variable] = fold(each.value, known)
            if not isinstance(known[each.variable], Literal):
                del known[each.variable]
    return known
