"""How many steps it takes to set each switch in each place, if none got in the way of another.

A switch is a condition on one boolean or symbol, such as `not armed` or `mode == Auto`. This is
the additive estimate of classical planning. A switch with no estimate cannot hold in that place.
"""

from collections.abc import Iterable, Mapping

from fewest.core.budget import Budget
from fewest.machines.language.values import Kind
from fewest.machines.symbolic.system import Move, Place, System
from fewest.machines.symbolic.terms import Node, Substitution, Term, conjuncts

# With more moves times switches than this, there are no estimates.
MAX_SIZE = 200_000


class Switches:
    def __init__(self, system: System, work: Budget) -> None:
        self.system = system
        self._needs = {move: self._among(move.condition) for move in system.moves}
        self.known = dict.fromkeys(each for needs in self._needs.values() for each in needs)
        # For a move that writes a switch: what must hold before, or None if it turns it off.
        self._writes: dict[Move, dict[Node, list[Node] | None]] = {m: {} for m in system.moves}
        self._steps: dict[Place, dict[Node, int]] = {}
        self._trace_writes()
        if self.known:
            self._spread(work)

    def detour(self, place: Place, conditions: Iterable[Node]) -> int | None:
        """The steps that switches add to the shortest way to a place; None if one cannot hold."""
        steps, extra = self._steps.get(place, {}), 0
        for each in conditions:
            if each in self.known:
                if each not in steps:
                    return None
                extra += steps[each] - self.system.from_start[place]
        return extra

    def _among(self, condition: Term) -> list[Node]:
        parts = conjuncts(condition) if isinstance(condition, Node) else ()
        return [part for part in parts if self._is_switch(part)]

    def _is_switch(self, condition: Node) -> bool:
        variable, *others = condition.unknowns
        is_finite = variable.kind is Kind.BOOL or bool(variable.type.symbols)
        return is_finite and not others and condition.depth <= 2 and variable in self.system.initial

    def _trace_writes(self) -> None:
        switches = list(self.known)
        for switch in switches:
            if len(switches) * len(self.system.moves) > MAX_SIZE:
                self.known.clear()
                return
            for move in self.system.moves:
                if not switch.unknowns.isdisjoint(move.updates):
                    before = Substitution(move.updates)(switch)
                    self._writes[move][switch] = None if before is False else self._among(before)
                    switches += (each for each in self._among(before) if each not in self.known)
                    self.known.update(dict.fromkeys(self._among(before)))

    def _spread(self, work: Budget) -> None:
        system, at_first = self.system, Substitution(self.system.initial)
        self._steps[system.start] = {each: 0 for each in self.known if at_first(each) is not False}
        waiting = {system.start: None}
        while waiting:
            del waiting[place := next(iter(waiting))]
            for move in system.leaving[place]:
                work.spend(1 + len(self.known) // 20)
                if (after := self._after(move)) is None:
                    continue
                is_new = move.target not in self._steps
                held = self._steps.setdefault(move.target, {})
                better = {each: n for each, n in after.items() if n < held.get(each, n + 1)}
                if better or is_new:
                    held |= better
                    waiting[move.target] = None

    def _after(self, move: Move) -> Mapping[Node, int] | None:
        needs, steps = self._needs[move], self._steps[move.source]
        if (detour := self.detour(move.source, needs)) is None:
            return None
        taken = self.system.from_start[move.source] + detour + 1
        after = {each: taken if each in needs else n + detour + 1 for each, n in steps.items()}
        for switch, before in self._writes[move].items():
            after.pop(switch, None)
            if before is not None:
                more = self.detour(move.source, (each for each in before if each not in needs))
                after |= {} if more is None else {switch: taken + more}
        return after
