"""Turns UML's fork and join pseudostates, drawn as bars, into parallel states and ordinary arrows.

A fork becomes one arrow with a target in each region. At a join each region waits in a new state,
and the last to arrive passes the bar.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

from fewest.core.errors import ModelError
from fewest.machines.language.expressions import Expression, Literal, operation
from fewest.machines.language.folding import connect
from fewest.machines.statecharts.chart import Arrow, StateKind, StateNode, fresh_name
from fewest.machines.statecharts.chart_code import CALL
from fewest.machines.statecharts.structure import can_be_together, reached


def expand_forks_and_joins(root: StateNode, bars: Mapping[StateNode, str]) -> None:
    """`bars` says whether each was declared a fork or a join. One bar can do both jobs."""
    for bar, declared in bars.items():
        labelled = [arrow for arrow in bar.arrows if arrow.events or arrow.guard]
        if len(bar.arrows) > 1 and labelled and declared == "fork":
            raise ModelError(
                "An arrow out of a fork cannot have an event or a guard.", labelled[0].location
            )
        if len(bar.arrows) > 1 and not labelled:
            _fork(root, bar)
    for bar in bars:
        _join(root, bar)


def is_active(state: StateNode) -> Expression:
    return operation(f"{CALL}In", Literal(state.name))


def _fork(root: StateNode, bar: StateNode) -> None:
    arrow, *others = bar.arrows
    for other in others:
        arrow.targets += other.targets
        arrow.code += other.code
    bar.arrows = [arrow]
    if not all(can_be_together(*pair) for pair in combinations(arrow.targets, 2)):
        _make_regions(root, bar, arrow.targets)


def _make_regions(root: StateNode, bar: StateNode, targets: tuple[StateNode, ...]) -> None:
    """Where no regions are drawn, a branch's region is what only that branch can reach."""
    container = next(s for s in targets[0].ancestors() if all(t.is_inside(s) for t in targets))
    holder = {inner: child for child in container.children for inner in child.walk()}
    following: defaultdict[StateNode, list[StateNode]] = defaultdict(list)
    for state in root.walk():
        for arrow in [*state.arrows, *filter(None, [state.default])]:
            if state is not bar:
                following[holder.get(state, container)] += [
                    holder[t] for t in arrow.targets if t in holder
                ]
    heads = [holder[target] for target in targets]
    taken = {state.name for state in root.walk()}
    parallel = StateNode(
        fresh_name(f"{bar.name}.branches", taken), StateKind.PARALLEL, bar.location
    )
    members = list(container.children)
    for number, head in enumerate(heads):
        shared = reached([*following[container], *heads[:number], *heads[number + 1 :]], following)
        own = reached([head], following) - shared
        if head not in own or container.kind is StateKind.PARALLEL or head.kind is StateKind.FINAL:
            raise ModelError(
                f"The branch '{head.name}' of this fork can be reached from outside the branch."
                " Draw the branches as the regions of one state.",
                bar.arrows[0].location,
            )
        region = parallel.adopt(StateNode(f"{parallel.name}.{number + 1}", implied=True))
        region.default = Arrow(region, (head,))
        for state in members:
            if state in own and state.kind is not StateKind.FINAL and state is not bar:
                region.adopt(state)
    container.adopt(parallel)


def _join(root: StateNode, bar: StateNode) -> None:
    incoming = [arrow for state in root.walk() for arrow in state.arrows if arrow.targets == (bar,)]
    sources = [arrow.source for arrow in incoming]
    if not any(can_be_together(*pair) for pair in combinations(sources, 2)):
        return
    taken = {state.name for state in root.walk()}
    waiting: dict[StateNode, StateNode] = {}
    for arrow in incoming:
        region = _region_apart(arrow.source, sources)
        if region is None:
            raise ModelError("This arrow joins from outside the parallel regions.", arrow.location)
        if region not in waiting:
            name = fresh_name(f"{arrow.source.name} at {bar.name}", taken)
            waiting[region] = region.adopt(
                StateNode(name, location=arrow.location, implied=True, unnamed=True)
            )
        arrow.targets = (waiting[region],)
    first, *others = waiting.values()
    arrived = connect("and", map(is_active, others))
    first.arrows.append(Arrow(first, (bar,), guard=arrived, location=bar.location))


def _region_apart(source: StateNode, sources: list[StateNode]) -> StateNode | None:
    """The innermost region around `source` that has another of the sources beside it."""
    for region in source.ancestors():
        parallel = region.parent
        if parallel is not None and parallel.kind is StateKind.PARALLEL:
            beside = (s for s in sources if s.is_inside(parallel) and not s.is_inside(region))
            if any(beside):
                return region
    return None
