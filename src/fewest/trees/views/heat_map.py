"""The pair heat map: how many tests hold each two values, and why some are held by none."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from math import ceil, log

from fewest.core.views import HeatMap, Line, Square, label_width
from fewest.core.wording import counted, shortened
from fewest.engines.covering_arrays.problem import Row, Value
from fewest.engines.set_cover.holders import mask_of
from fewest.trees.formulas import mentioned
from fewest.trees.goals import TupleGoals
from fewest.trees.parameters import Parameter

# Past this many values a side, the squares are too small to point at.
MAX_VALUES = 72
SHADES = 5
GAP = 3


def heat_map(
    goals: TupleGoals,
    rows: Sequence[Row] | None,
    missing: Collection[Sequence[Value]] = (),
    *,
    all_missing_listed: bool = True,
) -> HeatMap | None:
    """The map of a suite or, without `rows`, of what the model allows."""
    shown = _parameters_shown(goals, missing)
    if len(shown) < 2:
        return None
    most = MAX_VALUES // 2
    values = [(each.index, v) for each in shown for v in range(len(each.values))[:most]]
    side = max(12, min(26, 800 // len(values)))
    rank = {each.index: position for position, each in enumerate(shown)}
    lines = [
        Line(shortened(goals.describe([value]), 32), index * side + rank[value[0]] * GAP)
        for index, value in enumerate(values)
    ]
    counts = dict(_counts(goals, rows or (), values))
    highest = max(counts.values())
    wanted = {pair for each in missing for pair in combinations(sorted(each), 2)}
    witnesses = _Witnesses(goals, values)

    def kind(pair: tuple[Value, Value]) -> str:
        if count := counts[pair]:
            return f"held-{1 + ceil((SHADES - 1) * log(count) / log(max(highest, 4)))}"
        if not witnesses.allow(*pair):
            return "impossible"
        if rows is None:
            return "possible"
        return "missing" if pair in wanted or not all_missing_listed else "unasked"

    position = {value: index for index, value in enumerate(values)}
    total = sum(len(each.values) for each in goals.model.parameters if not each.node.result)
    note = (
        f"This shows {len(values):,} of {counted(total, 'value')}: by preference, those of "
        "parameters with missing tuples or with rules."
    )
    return HeatMap(
        title="Pairs of values",
        note=note if len(values) < total else "",
        lines=lines,
        first_row=position[shown[1].index, 0],
        last_column=position[shown[-1].index, 0] - 1,
        squares=[Square(position[b], position[a], kind((a, b)), n) for (a, b), n in counts.items()],
        side=side,
        margin=max(label_width(line.label) for line in lines),
        has_tests=rows is not None,
    )


def _parameters_shown(goals: TupleGoals, missing: Collection[Sequence[Value]]) -> list[Parameter]:
    """As many as fit: first those with missing tuples, then those that rules mention."""
    model = goals.model
    gaps = Counter(parameter for values in missing for parameter, _ in values)
    ruled = {
        parameter
        for rule in model.rules
        for node in mentioned(rule.formula)
        for parameter, _ in (model.deciding_values(node) or ())[:1]
    }
    inputs = [each for each in model.parameters if not each.node.result]
    shown, room = [], MAX_VALUES
    for parameter in sorted(inputs, key=lambda each: (-gaps[each.index], each.index not in ruled)):
        if (size := min(len(parameter.values), MAX_VALUES // 2)) <= room:
            shown.append(parameter)
            room -= size
    return sorted(shown, key=lambda each: each.index)


def _counts(
    goals: TupleGoals, rows: Sequence[Row], values: Sequence[Value]
) -> Iterator[tuple[tuple[Value, Value], int]]:
    holders = {(p, v): mask_of(i for i, row in enumerate(rows) if row[p] == v) for p, v in values}
    negative = mask_of(index for index, row in enumerate(rows) if goals.is_negative(row))
    invalid = set(goals.model.invalid_values)
    for one, other in combinations(values, 2):
        if one[0] != other[0]:
            both = holders[one] & holders[other]
            # A test with an invalid value says nothing of two valid ones.
            counting = both if invalid & {one, other} else both & ~negative
            yield (one, other), counting.bit_count()


class _Witnesses:
    """Asks the solver about a pair only if no test case that it has found holds it."""

    def __init__(self, goals: TupleGoals, values: Sequence[Value]) -> None:
        self._sat = goals.sat
        self._holders = dict.fromkeys(values, 0)
        self._found = 0

    def allow(self, one: Value, other: Value) -> bool:
        if self._holders[one] & self._holders[other]:
            return True
        row = self._sat.find([one, other])
        if row is None:
            return False
        for parameter, value in self._holders:
            if row[parameter] == value:
                self._holders[parameter, value] |= 1 << self._found
        self._found += 1
        return True
