"""History states become variables, so that flat states keep the names that the diagram gave."""

from collections.abc import Collection

from fewest.core.names import identifier
from fewest.machines.language.expressions import Expression, Literal, Variable, operation
from fewest.machines.statecharts.chart import Chart, StateKind, StateNode, fresh_name
from fewest.machines.statecharts.structure import Configuration, leaves
from fewest.machines.statecharts.symbolic_execution import ExecutionPath

NOTHING_YET = "(none)"


class HistoryMemory:
    """What each history state has been seen to record. It grows as the chart is explored."""

    def __init__(self, chart: Chart, names: Collection[str]) -> None:
        self.variables: dict[StateNode, str] = {}
        self.recorded: dict[StateNode, dict[str, Configuration]] = {}
        self._watching: dict[StateNode, list[StateNode]] = {}
        for state in chart.root.walk():
            if state.is_history and state.parent:
                deep = "deep_" if state.kind is StateKind.DEEP_HISTORY else ""
                wanted = identifier(f"{state.parent.name}_{deep}history")
                taken = {*names, *self.variables.values()}
                self.variables[state] = fresh_name(wanted, taken)
                self.recorded[state] = {NOTHING_YET: ()}
                self._watching.setdefault(state.parent, []).append(state)

    def __len__(self) -> int:
        return sum(map(len, self.recorded.values()))

    def record(self, left: StateNode, active: Configuration) -> list[tuple[str, str]]:
        """The variables to set, and their values, when `left` is exited."""
        settings = []
        for history in self._watching.get(left, ()):
            if history.kind is StateKind.DEEP_HISTORY:
                states = tuple(leaf for leaf in leaves(active) if leaf.is_inside(left))
            else:
                states = tuple(state for state in active if state.parent is left)
            if states:
                value = "+".join(state.name for state in states)
                self.recorded[history][value] = states
                settings.append((self.variables[history], value))
        return settings

    def recall(self, history: StateNode, path: ExecutionPath) -> tuple[Expression, Configuration]:
        """One thing that `history` may hold, and the condition that it does."""
        options = list(self.recorded[history].items())
        value, states = options[path.choose(len(options))]
        return operation("==", Variable(self.variables[history]), Literal(value)), states
