"""Control dependence (Ferrante et al., 1987): which transitions decide that a state is visited.

A state *post-dominates* another if every path from that one to an end passes it. A step decides
the states that post-dominate its target but not its source. Guards are ignored.
"""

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
    """A function from a root to the mask of dominators of each node that the root reaches.

    It solves `dominators[n] = {n} | the intersection over n's predecessors` by iteration, from
    reverse postorder. Passes alternate in direction, or a two-way ring would need one per node.
    """
    successors: list[list[int]] = [[] for _ in range(size)]
    predecessors: list[list[int]] = [[] for _ in range(size)]
    for source, target in set(arcs):
        successors[source].append(target)
        predecessors[target].append(source)

    def from_root(root: int) -> dict[int, int]:
        order = _postorder(successors, root)[:-1]
        masks = [(1 << size) - 1] * size
        masks[root] = 1 << root
        changed = True
        while changed:
            changed = False
            order.reverse()
            for node in order:
                mask = masks[node]
                for other in predecessors[node]:
                    mask &= masks[other]
                mask |= 1 << node
                if mask != masks[node]:
                    masks[node], changed = mask, True
        return {node: masks[node] for node in (root, *order)}

    return from_root


def _postorder(successors: Sequence[Sequence[int]], root: int) -> list[int]:
    order, seen, stack = [], {root}, [(root, iter(successors[root]))]
    while stack:
        for child in stack[-1][1]:
            if child not in seen:
                seen.add(child)
                stack.append((child, iter(successors[child])))
                break
        else:
            order.append(stack.pop()[0])
    return order
