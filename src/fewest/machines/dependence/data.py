"""Data dependence: which writes of a variable reach which reads, along a definition-clear path.

This is reaching-definitions analysis, with bit vectors for all variables at once, iterated to a
fixed point. It ignores guards: every dependence of a real run is found, and perhaps more.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from fewest.core.grouping import grouped
from fewest.machines.dependence.flow import Bits, Flow

Access = tuple[str, str]
"""A transition, and a variable that it reads or writes."""


class Accesses(Bits[Access]):
    """The writes, or the exposed reads, in some versions of a machine, with one numbering."""

    def __init__(self, versions: Sequence[Flow], *, reads: bool) -> None:
        self.reads = reads
        states = {
            (edge.id, name): edge.source if reads else edge.target
            for flow in versions
            for edge in flow.edges.values()
            for name in (edge.reads if reads else edge.writes)
        }
        super().__init__(states)
        self.at_state = self._masks([(state, access) for access, state in states.items()])
        self.of_variable = self._masks([(access[1], access) for access in states])

    def _masks(self, pairs: list[tuple[str, Access]]) -> dict[str, int]:
        return defaultdict(int, {key: self.mask(group) for key, group in grouped(pairs).items()})

    def present_in(self, flow: Flow) -> int:
        return self.mask(
            (edge.id, name)
            for edge in flow.edges.values()
            for name in (edge.reads if self.reads else edge.writes)
        )

    def spread(self, flow: Flow) -> dict[str, int]:
        """For each state, the accesses that a clear path in `flow` joins it to.

        Writes spread forwards and reads backwards. Those of every version spread, so the answer
        also says where a lost access would have led.
        """
        joined = defaultdict(int, self.at_state)
        edges = flow.entering if self.reads else flow.leaving
        order = list(dict.fromkeys(flow.reached([flow.start]) + flow.states))
        stale = set(order)
        while stale:
            for state in order:
                if state not in stale:
                    continue
                stale.remove(state)
                for edge in edges.get(state, ()):
                    neighbour = edge.source if self.reads else edge.target
                    arriving = joined[state]
                    for name in edge.overwrites:
                        arriving &= ~self.of_variable[name]
                    merged = joined[neighbour] | arriving
                    if merged != joined[neighbour]:
                        joined[neighbour] = merged
                        stale.add(neighbour)
            order.reverse()  # Sweeping both ways settles a two-way chain in two rounds.
        return joined


class DataFlow:
    """The data dependences of one machine. `versions` are those that it will be compared with."""

    def __init__(self, flow: Flow, versions: Sequence[Flow] = ()) -> None:
        self.flow = flow
        self.writes = Accesses(versions or [flow], reads=False)
        self.reads = Accesses(versions or [flow], reads=True)
        self.own_writes = self.writes.present_in(flow)
        self.own_reads = self.reads.present_in(flow)

    @cached_property
    def _behind(self) -> dict[str, int]:
        return self.writes.spread(self.flow)

    @cached_property
    def _ahead(self) -> dict[str, int]:
        return self.reads.spread(self.flow)

    def writes_reaching(self, state: str, variable: str) -> int:
        """The writes, of any version, from whose target a clear path leads to `state`."""
        return self._behind[state] & self.writes.of_variable[variable]

    def reads_reached(self, state: str, variable: str) -> int:
        """The reads, of any version, to whose source a clear path leads from `state`."""
        return self._ahead[state] & self.reads.of_variable[variable]

    def dependences(self) -> Iterator[tuple[str, str, str]]:
        """Every (writer, reader, variable)."""
        for edge in self.flow.edges.values():
            for name in edge.reads:
                reaching = self.writes_reaching(edge.source, name) & self.own_writes
                for writer, _ in self.writes.members(reaching):
                    yield writer, edge.id, name
