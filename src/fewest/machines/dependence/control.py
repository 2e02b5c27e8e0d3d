"""Control dependence: which transitions decide that a state will be visited."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from fewest.machines.dependence.flow import Bits, Flow

REMEMBERED_ORIGINS = 64
"""Each costs a mask per state, and questions about one origin come close together."""


def ends_of(flow: Flow) -> frozenset[str]:
    """Where runs end: the exit, else the dead ends, else the start; and states that reach none."""
    dead_ends = {state for state in flow.states if state not in flow.leaving}
    ends = flow.exits or dead_ends or {flow.start}
    return frozenset(ends).union(set(flow.states) - set(flow.reached(ends, backwards=True)))


class ControlFlow:
    """The control dependences of one machine. Sets of states are masks over `states`."""

    def __init__(self, flow: Flow, versions: Sequence[Flow] = ()) -> None:
        self.flow = flow
        self.states = Bits(state for version in versions or [flow] for state in version.states)
        index = self.states.index
        self._ends = ends_of(flow)
        self._arcs = [
            (index[edge.source], index[edge.target])
            for edge in flow.edges.values()
            if edge.source not in self._ends
        ]
        beyond = len(index)
        backwards = [(target, source) for source, target in self._arcs]
        backwards += [(beyond, index[end]) for end in self._ends]
        self._on_every_exit = _dominators(beyond + 1, backwards)(beyond)
        self._on_every_entry = lru_cache(REMEMBERED_ORIGINS)(_dominators(beyond, self._arcs))

    def unavoidable(self, state: str) -> int:
        """The states that every path from `state` to an end visits, itself among them."""
        index = self.states.index[state]
        return self._on_every_exit.get(index, 1 << index) & ~(1 << len(self.states.items))

    def decided(self, source: str, target: str) -> int:
        """The states that a step from `source` to `target` makes unavoidable."""
        return self.unavoidable(target) & ~self.unavoidable(source)

    def bypassed(self, origin: str, source: str, target: str) -> int:
        """The states that some run from `origin`, through a step `source` to `target`, avoids."""
        before = self._on_every_entry(self.states.index[origin]).get(self.states.index[source])
        if before is None or source in self._ends:
            return 0
        return ~(before | self.unavoidable(target))

    def transitions_from(self, states: int) -> Iterator[str]:
        for state in self.states.members(states):
            for edge in self.flow.leaving.get(state, ()):
                yield edge.id

    def dependences(self) -> Iterator[tuple[str, str]]:
        """Every (deciding transition, dependent transition)."""
        for edge in self.flow.edges.values():
            for dependent in self.transitions_from(self.decided(edge.source, edge.target)):
                yield edge.id, dependent


def _dominators(size: int, arcs: Iterable[tuple[int, int]]) -> Callable[[int], dict[int, int]]:
    """A function from a root to the mask of dominators of each node that the root reaches."""
    import rustworkx

    graph: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(size))
    graph.add_edges_from_no_data(list(arcs))

    def from_root(root: int) -> dict[int, int]:
        parents = rustworkx.immediate_dominators(graph, root)
        masks = {root: 1 << root}
        for node in parents:
            chain = []
            while node not in masks:
                chain.append(node)
                node = parents[node]
            for child in reversed(chain):
                masks[child] = masks[parents[child]] | 1 << child
        return masks

    return from_root
