"""Lowers a statechart to the flat machine that every command works on."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from fewest.core.errors import ModelError
from fewest.machines.build import (
    Declared,
    MachineDeclaration,
    TransitionDeclaration,
    build_machine,
)
from fewest.machines.language.expressions import (
    FALSE,
    TRUE,
    Assign,
    Emit,
    Expression,
    Literal,
    expressions_of,
    show,
    show_block,
    variables_in,
)
from fewest.machines.language.rewriting import fold
from fewest.machines.language.values import Kind, Type
from fewest.machines.model import Machine, Requirements
from fewest.machines.statecharts.chart import Chart, StateKind, fresh_name
from fewest.machines.statecharts.exploration import Flattener, FlatTransition, is_over
from fewest.machines.statecharts.history import NOTHING_YET
from fewest.machines.statecharts.pruning import possible_moves
from fewest.machines.statecharts.side_file import SideFile
from fewest.machines.statecharts.structure import Configuration, configuration_name, reached
from fewest.machines.statecharts.translation import translate
from fewest.machines.statecharts.vocabulary import Vocabulary

START = "start"


def lower(chart: Chart, side: SideFile | None = None) -> Machine:
    """The flat machine. The chart's code is translated in place, so a chart is lowered once."""
    side = side or SideFile()
    vocabulary = translate(chart, side)
    flattener = Flattener(chart, vocabulary, side)
    reachable = flattener.reachable()

    types = {name: Declared(Type(kind)) for name, kind in vocabulary.kinds.items()} | side.variables
    initial = {
        n: Declared(_type(types[n]).default) for n in sorted(vocabulary.zeroed)
    } | side.initial
    initial |= {name: Declared(NOTHING_YET) for name in flattener.memory.variables.values()}
    # Text, since a list of symbols would change with each new state, and its readers too.
    types |= {name: Declared(Type(Kind.STR)) for name in flattener.memory.variables.values()}
    known = _known_values(initial, types, side)
    moves = possible_moves(reachable, known, vocabulary.inputs)
    if not moves:
        raise ModelError("The guards on the way from the start never hold.", chart.root.location)
    moves += _stranded(chart, flattener, moves, reachable)

    first, *others = moves
    start: Configuration = ()
    values = _silent_start(first, known, side)
    if values is not None and all(move.source for move in others):
        start, moves = first.target, others
        initial |= values
    _add_inputs(moves, vocabulary.inputs)

    names = _state_names(chart, [start, *(end for m in moves for end in (m.source, m.target))])
    ids = _transition_ids(moves, names)
    return build_machine(
        MachineDeclaration(
            start=names[start],
            transitions=[_declare(move, ids[move], names, chart) for move in moves],
            name=chart.name,
            exits=[names[each] for each in _exits(moves)],
            states=[names[start], *_never_entered(chart, [first, *moves])],
            variables=types,
            constants=side.constants,
            initial=initial,
            requirements=_requirements(moves, ids),
            warnings=_warnings(vocabulary),
            location=replace(chart.root.location, line=None),
        )
    )


def _type(declared: Declared) -> Type:
    assert isinstance(declared.value, Type)
    return declared.value


def _known_values(
    initial: Mapping[str, Declared], types: Mapping[str, Declared], side: SideFile
) -> dict[str, Expression]:
    """The initial values that stay the same when a configuration changes the constants."""
    return {
        name: Literal(given.read(_type(types[name]).kind))
        for name, given in initial.items()
        if name in types and given.value not in side.constants
    }


def _silent_start(
    move: FlatTransition, known: Mapping[str, Expression], side: SideFile
) -> dict[str, Declared] | None:
    """The values that the chart starts with, if starting does nothing that a test could see."""
    values = dict(known)
    for statement in move.body:
        if isinstance(statement, Emit):
            return None
        values[statement.variable] = fold(statement.value, values)
    assigned: dict[str, Declared] = {}
    for name in (each.variable for each in move.body if isinstance(each, Assign)):
        match values[name]:
            case Literal(value) if not isinstance(value, str) or value not in side.constants:
                assigned[name] = Declared(value, is_text=isinstance(value, str))
            case _:
                return None
    return assigned if fold(move.guard, known) == TRUE else None


def _stranded(
    chart: Chart,
    flattener: Flattener,
    live: Sequence[FlatTransition],
    reachable: Sequence[FlatTransition],
) -> list[FlatTransition]:
    """A move for each arrow that no run fires, so that it is reported and not forgotten."""
    fired = {arrow for move in live for arrow in move.fired}
    spare = {arrow: move for move in reversed(reachable) for arrow in move.fired}
    home = {state: move.target for move in reversed(live) for state in move.target}
    visited = set(home)
    found = []
    for arrow in chart.arrows():
        if arrow in fired or (arrow.source.implied and len(arrow.source.arrows) == 1):
            continue
        if arrow not in spare and arrow.source not in visited:
            visited.add(arrow.source)
            for move in flattener.moves_in(arrow.source):
                home.setdefault(arrow.source, move.source)
                for each in move.fired:
                    spare.setdefault(each, move)
        place = next(home[s] for s in (arrow.source, *arrow.source.ancestors()) if s in home)
        event = arrow.events[0] if arrow.events else ""
        found.append(
            spare.get(arrow) or FlatTransition(place, event, (), FALSE, [], place, [arrow])
        )
        fired.update(found[-1].fired)
    return found


def _add_inputs(moves: Sequence[FlatTransition], inputs: Collection[str]) -> None:
    """Give each event every input that any of its moves reads, so that it has one signature."""
    read: defaultdict[str, set[str]] = defaultdict(set)
    for move in moves:
        terms = [move.guard, *(term for each in move.body for term in expressions_of(each))]
        read[move.event].update(n for term in terms for n in variables_in(term) if n in inputs)
    for move in moves:
        move.parameters += tuple(sorted(read[move.event].difference(move.parameters)))


def _state_names(chart: Chart, configurations: Sequence[Configuration]) -> dict[Configuration, str]:
    drawn = {state.name for state in chart.root.walk() if state.kind is not StateKind.CHOICE}
    names: dict[Configuration, str] = {}
    taken: set[str] = set()
    for each in dict.fromkeys(configurations):
        names[each] = fresh_name(configuration_name(each) or fresh_name(START, drawn), taken)
        taken.add(names[each])
    return names


def _exits(moves: Sequence[FlatTransition]) -> list[Configuration]:
    """The final states, unless some state leads to none: a test must end at an exit."""
    before: defaultdict[Configuration, set[Configuration]] = defaultdict(set)
    for move in moves:
        before[move.target].add(move.source)
    finals = [target for target in before if is_over(target)]
    return finals if before.keys() <= reached(finals, before) else []


def _never_entered(chart: Chart, moves: Sequence[FlatTransition]) -> list[str]:
    met = {state for move in moves for state in (*move.source, *move.entered)}
    lasting = (
        state for state in chart.root.walk() if state.kind in (StateKind.STATE, StateKind.FINAL)
    )
    return [s.name for s in lasting if not s.children and not s.implied and s not in met]


def _transition_ids(
    moves: Sequence[FlatTransition], names: Mapping[Configuration, str]
) -> dict[FlatTransition, str]:
    """`source.event.target`, numbered by content where that repeats, and never by position."""
    alike: defaultdict[str, list[FlatTransition]] = defaultdict(list)
    for move in moves:
        parts = names[move.source], _event(move), names[move.target]
        alike[".".join(re.sub(r"[^\w+-]+", "_", p).strip("_") or "_" for p in parts)].append(move)
    ids = {}
    for name, group in alike.items():
        if len(group) > 1:
            group.sort(key=lambda move: (show(move.guard), show_block(move.body)))
        for number, move in enumerate(group, 1):
            ids[move] = f"{name}.{number}" if len(group) > 1 else name
    return ids


def _event(move: FlatTransition) -> str:
    return move.event if move.source else START


def _declare(
    move: FlatTransition, name: str, states: Mapping[Configuration, str], chart: Chart
) -> TransitionDeclaration:
    # Outputs are worked out last, so one stays among the actions if a later action would alter it.
    split = 0
    written: set[str] = set()
    for position, each in reversed(list(enumerate(move.body))):
        if isinstance(each, Assign):
            written.add(each.variable)
        elif any(not written.isdisjoint(variables_in(term)) for term in each.arguments):
            split = position + 1
            break
    early, late = move.body[:split], move.body[split:]
    return TransitionDeclaration(
        source=states[move.source],
        target=states[move.target],
        event=_event(move),
        parameters=move.parameters,
        guard=move.guard,
        action=early + [each for each in late if isinstance(each, Assign)],
        output=[each for each in late if isinstance(each, Emit)],
        id=name,
        named=False,
        location=move.fired[0].location if move.fired else chart.root.location,
    )


def _requirements(
    moves: Sequence[FlatTransition], ids: Mapping[FlatTransition, str]
) -> Requirements:
    met: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for move in moves:
        tagged = [a.requirements for a in move.fired] + [s.requirements for s in move.entered]
        for requirement in (each for tags in tagged for each in tags):
            met[requirement][ids[move]] = None
    return Requirements({name: tuple(transitions) for name, transitions in met.items()})


def _warnings(vocabulary: Vocabulary) -> list[str]:
    if not vocabulary.guessed:
        return []
    return [
        f"Read as inputs, since the diagram never sets them, or only clears them:"
        f" {', '.join(sorted(vocabulary.guessed))}. A side file can confirm that under 'inputs',"
        " or give values under 'initial'."
    ]
