"""Gives a meaning to the arrows of a Mermaid or PlantUML diagram that are drawn without an event.

As in UML, such an arrow fires by itself. It gets an event only where it has rivals, so that
something outside the diagram must pick it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from fewest.core.names import identifier
from fewest.machines.language.expressions import TRUE, Expression, Literal, Variable, operation
from fewest.machines.language.folding import connect
from fewest.machines.model import TICK
from fewest.machines.statecharts.chart import (
    NO_INPUT,
    UNNUMBERED,
    Arrow,
    Chart,
    StateKind,
    StateNode,
    completion_event,
    fresh_name,
)
from fewest.machines.statecharts.fork_join import is_active
from fewest.machines.statecharts.structure import reached

# The answer at a choice that leaves the decision to the branches with guards.
_NO_ANSWER = "else"


def mark_last_states(root: StateNode) -> None:
    """`S --> [*]` without a label is no step. It says that the block may end in `S`."""
    for state in reversed(list(root.walk())):
        if state.kind is StateKind.CHOICE or state.implied:
            continue
        for arrow in list(state.arrows):
            if arrow.events or arrow.guard or arrow.code or len(arrow.targets) != 1:
                continue
            end = arrow.targets[0]
            # A state whose regions have reached their own ends does leave, with its exit actions.
            completes = _ended(state) is not None and not _last_states(state)
            if end.kind is StateKind.FINAL and end.parent and not completes:
                state.arrows.remove(arrow)
                end.parent.last_states.append(state)
                end.implied = True


def ask_at_choices(chart: Chart, choices: Collection[StateNode], taken: Collection[str]) -> None:
    """A choice with prose on its branches reads an input, whose values are that prose."""
    onward = {state: [t for arrow in state.arrows for t in arrow.targets] for state in choices}
    for choice in choices:
        undecided = [arrow for arrow in choice.arrows if _is_undecided(arrow)]
        asked = [a for a in choice.arrows if a.events or (a in undecided and len(undecided) > 1)]
        # One answer cannot serve two visits in a step.
        repeats = choice in reached(onward[choice], onward)
        if not asked or repeats or any(arrow.parameters for arrow in asked):
            continue
        name = fresh_name(identifier(choice.name), {*taken, *chart.answers})
        answers: list[str] = []
        for arrow in choice.arrows:
            own = (arrow.events or (arrow.targets[0].name,)) if arrow in asked else (_NO_ANSWER,)
            given = connect("or", (operation("==", Variable(name), Literal(each)) for each in own))
            arrow.events, arrow.guard = (), connect("and", [given, arrow.guard or TRUE])
            arrow.written_guard = ""
            answers += own
        chart.answers[name] = tuple(dict.fromkeys(answers))


def name_triggers(chart: Chart, drawn: Mapping[Arrow, StateNode], *, polls: bool) -> None:
    """`drawn` has each arrow's target as drawn. With `polls`, a guard alone waits for `do`."""
    states = list(chart.root.walk())
    # These wait at a join, and leave by themselves.
    waiting = {state for state in states if state.implied and state.kind is StateKind.STATE}
    for state in states:
        bare = _bare(state)
        decides = bare and bare == state.arrows and sum(map(_is_undecided, bare)) < 2
        if state.kind is StateKind.CHOICE and not decides:
            # The way out is picked from outside, so the diagram rests here.
            state.kind = StateKind.STATE
    events = {event for arrow in chart.arrows() for event in arrow.events}
    # Where no arrow at all has a label, the lack of one says nothing.
    is_labelled = events or any(arrow.guard for arrow in chart.arrows())
    if TICK not in {event.casefold() for event in events}:
        chart.made_up_events.append(TICK)
    unaided = _leaving_unaided(states) if is_labelled else {}
    for state in states:
        if state.kind is StateKind.CHOICE or state in waiting:
            continue
        bare, ended = _bare(state), _ended(state)
        completes = ended is not None and sum(map(_is_undecided, bare)) < 2
        lasts = _last_states(state)
        for arrow in bare:
            if completes and not lasts:
                arrow.events = (completion_event(state),)
                continue
            if state in unaided:
                # What a choice asks must come with the input that leads to it.
                event = None if unaided[state] else NO_INPUT
            elif not _is_undecided(arrow):
                # A state that loops on a guard alone is waiting for time to pass.
                loops = any(state in each.targets for each in bare)
                event = TICK if polls or loops or TICK in events else NO_INPUT
            else:
                event = f"to_{drawn[arrow].name}"
                chart.made_up_events.append(event)
            arrow.events = () if event is None else (event,)
            if completes and event is not None:
                arrow.events += (completion_event(state),)
            if ended is not None:
                arrow.guard = connect("and", [ended, arrow.guard or TRUE])


def _bare(state: StateNode) -> list[Arrow]:
    return [arrow for arrow in state.arrows if not arrow.events]


def _is_undecided(arrow: Arrow) -> bool:
    return not (arrow.events or arrow.guard) and arrow.rank == UNNUMBERED


def _regions(state: StateNode) -> list[StateNode]:
    return state.substates if state.kind is StateKind.PARALLEL else [state]


def _last_states(state: StateNode) -> list[StateNode]:
    return [last for region in _regions(state) for last in region.last_states]


def _ended(state: StateNode) -> Expression | None:
    """The condition that each region of `state` is at an end, if each has one."""
    regions = []
    for region in _regions(state):
        if not (finals := [each for each in region.children if each.kind is StateKind.FINAL]):
            return None
        lasts = (connect("and", [is_active(s), _ended(s) or TRUE]) for s in region.last_states)
        regions.append(connect("or", [*map(is_active, finals), *lasts]))
    return connect("and", regions)


def _is_spent(state: StateNode) -> bool:
    """Whether nothing inside `state` can still happen once it has ended."""
    if state.children and _ended(state) is None:
        return False
    return all(not last.arrows and _is_spent(last) for last in _last_states(state))


def _leaving_unaided(states: list[StateNode]) -> dict[StateNode, bool]:
    """The states whose one way on is a bare arrow, and whether that leads to a decision."""
    may_end = {last for state in states for last in state.last_states}
    alone = [
        state
        for state in states
        if state.kind is not StateKind.CHOICE and state not in may_end and _is_spent(state)
        if len(ways := _bare(state) if state.children else state.arrows) == 1
        if _is_undecided(ways[0])
    ]

    def decides(following: Iterable[StateNode]) -> bool:
        return any(each.kind is StateKind.CHOICE and len(each.arrows) > 1 for each in following)

    # On a loop of such arrows the diagram would never rest. It rests before a decision, if any.
    following = _passed_after(states, alone, may_end)
    alone = [s for s in alone if not (s in following[s] and decides(_bare(s)[0].targets))]
    following = _passed_after(states, alone, may_end)
    alone = [state for state in alone if state not in following[state]]
    return {s: decides(passed) for s, passed in _passed_after(states, alone, may_end).items()}


def _passed_after(
    states: list[StateNode], leaving: list[StateNode], may_end: Collection[StateNode]
) -> dict[StateNode, set[StateNode]]:
    """For each state that is `leaving` by itself, those that can follow it without an event."""
    onward: defaultdict[StateNode, list[StateNode]] = defaultdict(list)
    unaided = set(leaving)
    for state in states:
        if state.default or state.kind is StateKind.PARALLEL:
            onward[state] += state.default.targets if state.default else state.substates
        if state in unaided or state.kind is StateKind.CHOICE or state.implied:
            targets = [target for arrow in _bare(state) for target in arrow.targets]
            ends = [s for s in state.walk() if s.kind is StateKind.FINAL or s in may_end]
            for source in ends if state.children else [state]:
                onward[source] += targets
    found = {state: reached(_bare(state)[0].targets, onward) for state in leaving}
    # Entering a state with states inside it is no loop yet, unless that leads on to its end.
    for state in (each for each in leaving if each.children):
        inner = (each for each in state.walk() if each is not state and each in found[state])
        if not any(each.kind is StateKind.FINAL or each in may_end for each in inner):
            found[state].discard(state)
    return found
