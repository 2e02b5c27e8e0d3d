"""Concurrent fault simulation: runs many mutants beside the model, on concrete inputs.

A mutant costs nothing until a test sends an input that it may answer otherwise. From then on it
is followed, until it is killed or back in step. The interpreter gives every answer, and each is
remembered by the values that it depends on.

A mutant is killed when none of its runs gives what the test expects. A real system does not stop
when a variable leaves its range, so a mutant does not either, unless it is judged by `states` too.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import NamedTuple

from fewest.machines.grouping import grouped
from fewest.machines.interpreter import Output, Snapshot, accepts, fire
from fewest.machines.language.expressions import Fault
from fewest.machines.language.values import Type, Value
from fewest.machines.model import Machine, Transition
from fewest.machines.mutation.mutant import Mutant
from fewest.machines.steps import Step

# A state, and the values of `Simulator.names`.
Configuration = tuple[str, tuple[Value, ...]]
# Where a mutant may be. It has several runs only if it is nondeterministic, and none once killed.
Runs = tuple[Configuration, ...]
# A state and an event.
Site = tuple[str, str]

# A mutant with more runs than this is given up: the test does not count as killing it.
MAX_RUNS = 64
GIVEN_UP: Runs = (("", ()), ("", ()))
# Running a transition is this many times the work of looking up what it did before.
INTERPRETER_WORK = 12


@dataclass(frozen=True, slots=True, eq=False)
class Input:
    """`Simulator.input` makes each just once, so they compare by identity."""

    event: str
    values: Mapping[str, Value]


class Move(NamedTuple):
    """A step of the model. `taken` is None for a refusal."""

    sent: Input
    taken: str | None
    outputs: object
    after: Configuration
    # Whether another transition accepts the input too.
    is_ambiguous: bool


class Position(NamedTuple):
    """Where a test has got to."""

    configuration: Configuration
    # The mutants that are not in step, by number.
    apart: Mapping[int, Runs]
    # The model's own runs that fit the test so far, without and with states. A mutant in step has
    # the same. Empty where there is just the one.
    alternatives: tuple[Runs, ...] = ()


class _Answer(NamedTuple):
    taken: str | None
    outputs: object
    target: str
    updates: tuple[tuple[int, Value], ...]
    in_range: bool
    is_ambiguous: bool


class _Types(NamedTuple):
    """Machines that hold only the types of the variables: as declared, and without ranges."""

    exact: Machine
    wide: Machine


class Handler:
    """The transitions of one site, and what they have answered so far."""

    __slots__ = ("_known", "_reads", "_simulator", "_types", "key", "transitions")

    def __init__(self, simulator: "Simulator", types: _Types, transitions: Sequence[Transition]):
        self._simulator, self._types, self.transitions = simulator, types, transitions
        reads = {name: None for each in transitions for name in each.exposed_reads}
        self._reads = [(name, simulator.places[name]) for name in reads]
        # Picks out the values that its answers depend on.
        self.key = itemgetter(*(at for _, at in self._reads)) if reads else len
        self._known: dict[object, tuple[_Answer, ...]] = {}

    def variables(self, values: Sequence[Value]) -> dict[str, Value]:
        return {name: values[at] for name, at in self._reads}

    def answers(self, configuration: Configuration, sent: Input) -> tuple[_Answer, ...]:
        key = sent, self.key(configuration[1])
        found = self._known.get(key)
        if found is None:
            self._simulator.work += INTERPRETER_WORK
            found = self._known[key] = tuple(self._answers(configuration, sent.values))
        return found

    def _answers(self, at: Configuration, inputs: Mapping[str, Value]) -> Iterator[_Answer]:
        before, places = Snapshot(at[0], self.variables(at[1])), self._simulator.places
        takers = [t for t in self.transitions if accepts(self._types.exact, t, before, inputs)]
        if not takers:
            yield _Answer(None, (), before.state, (), True, False)
        for taker in takers:
            for types in self._types:
                try:
                    reaction = fire(types, taker, before, inputs)
                except Fault:
                    continue
                after = reaction.after.variables
                updates = tuple(
                    (places[n], after[n]) for n in taker.writes if n in after and n in places
                )
                outputs, in_range = _comparable(reaction.outputs), types is self._types.exact
                yield _Answer(taker.id, outputs, taker.target, updates, in_range, len(takers) > 1)
                break


class _Variant(NamedTuple):
    mutant: Mutant | None
    states: bool
    start: Configuration
    # For each site at which it differs from the model, its transitions there.
    sites: Mapping[Site, Sequence[Transition]]
    handlers: dict[Site, Handler]


class Simulator:
    """Mutants are known by number, which for the given ones is their position."""

    def __init__(self, machine: Machine, mutants: Sequence[Mutant], *, states: bool = False):
        self.machine = machine
        # Counted in look-ups, of about a microsecond each.
        self.work = 0
        first = {n: of.default for each in mutants for n, of in each.variables.items()}
        first |= machine.start_values
        # A parameter that is read only in its own step is no part of a configuration.
        kept = {name for each in machine.transitions for name in each.exposed_reads}
        kept.update(n for each in mutants for t in each.transitions for n in t.exposed_reads)
        self.names = [name for name in first if name in kept]
        self.places = {name: at for at, name in enumerate(self.names)}
        self.start: Configuration = machine.start, tuple(first[name] for name in self.names)
        self._types = _types_of(machine, {})
        self._at = grouped(((t.source, t.event), t) for t in machine.transitions)
        self.handlers = {site: Handler(self, self._types, own) for site, own in self._at.items()}
        self._inputs: dict[object, Input] = {}
        self._unchanged = [_Variant(None, each, self.start, {}, {}) for each in (False, True)]
        self.variants: list[_Variant] = []
        # The mutants that differ from the model at each site, and those that start otherwise.
        self.waiting: dict[Site, list[int]] = {}
        self._started: dict[int, Runs] = {}
        for mutant in mutants:
            self.add(mutant, states=states)

    def add(self, mutant: Mutant, *, states: bool) -> int:
        """Give a number to one of the given mutants. With `states`, a wrong state kills it too."""
        number, start = len(self.variants), self.start
        if mutant.start or mutant.initial:
            values = (mutant.initial.get(*pair) for pair in zip(self.names, start[1], strict=True))
            start = mutant.start or start[0], tuple(values)
            self._started[number] = (start,)
        sites = self._sites_of(mutant)
        for site in sites:
            self.waiting.setdefault(site, []).append(number)
        self.variants.append(_Variant(mutant, states, start, sites, {}))
        return number

    def killed_by(self, steps: Sequence[Step], among: Container[int] | None = None) -> set[int]:
        """The mutants that a finished test kills."""
        return set(self.kills(self.moves_of(steps), among))

    def kills(self, moves: Iterable[Move], among: Container[int] | None = None) -> dict[int, int]:
        """For each mutant that the moves kill, the number of steps that it takes."""
        among = range(len(self.variants)) if among is None else among
        position, killed = self.beginning(among), dict[int, int]()
        for length, move in enumerate(moves, 1):
            position, dying = self.advance(position, move, among, killed)
            killed.update(dict.fromkeys(dying, length))
        return killed

    def configuration(self, snapshot: Snapshot) -> Configuration:
        pairs = zip(self.names, self.start[1], strict=True)
        return snapshot.state, tuple(snapshot.variables.get(*pair) for pair in pairs)

    def input(self, event: str, values: Mapping[str, Value]) -> Input:
        key = event, *values.items(), *map(type, values.values())
        return self._inputs.get(key) or self._inputs.setdefault(key, Input(event, values))

    def moves(self, configuration: Configuration, sent: Input) -> list[Move]:
        """What the model may do with an input. Nothing, where the step cannot be completed."""
        self.work += 2
        handler = self.handlers.get((configuration[0], sent.event))
        if handler is None:
            return [Move(sent, None, (), configuration, False)]
        return [
            Move(sent, each.taken, each.outputs, _after(configuration, each), each.is_ambiguous)
            for each in handler.answers(configuration, sent)
            if each.in_range
        ]

    def moves_of(self, steps: Iterable[Step]) -> list[Move]:
        """A test's steps, as far as the model follows them."""
        moves, here = [], self.start
        for step in steps:
            choices = self.moves(here, self.input(step.event, step.inputs))
            if (move := next((m for m in choices if m.taken == step.taken), None)) is None:
                break
            moves.append(move)
            here = move.after
        return moves

    def beginning(self, among: Container[int]) -> Position:
        return Position(self.start, {n: runs for n, runs in self._started.items() if n in among})

    def runs_of(self, number: int, position: Position) -> Runs:
        if runs := position.apart.get(number):
            return runs
        if position.alternatives:
            return position.alternatives[self.variants[number].states]
        return (position.configuration,)

    def advance(
        self, position: Position, move: Move, among: Container[int], dead: Container[int] = ()
    ) -> tuple[Position, list[int]]:
        """The next position, and the mutants that the move kills. Only those `among` count."""
        here, apart, alternatives = position
        variants, follow, event = self.variants, self._follow, move.sent.event
        before = alternatives or ((here,), (here,))
        after: tuple[Runs, ...] = ((move.after,), (move.after,))
        states: Iterable[str] = (here[0],)
        if alternatives or move.is_ambiguous:
            after = tuple(follow(v, before[v.states], move) for v in self._unchanged)
            alternatives = after if len(after[0]) > 1 else ()
            states = dict.fromkeys(state for state, _ in before[0])
        runs = dict(apart)
        for state in states:
            waiting = self.waiting.get((state, event), ())
            self.work += 3 + len(waiting) // 8
            for number in waiting:
                if number in among and number not in runs and number not in dead:
                    runs[number] = before[variants[number].states]
        still, killed = {}, []
        for number, own in runs.items():
            variant = variants[number]
            if not (then := follow(variant, own, move)):
                killed.append(number)
            elif then != after[variant.states]:
                still[number] = then
        return Position(move.after, still, alternatives), killed

    def follow(self, number: int, runs: Runs, move: Move) -> Runs:
        """Those of one mutant's runs that agree with the model's move, one step further."""
        return self._follow(self.variants[number], runs, move)

    def _follow(self, variant: _Variant, runs: Runs, move: Move) -> Runs:
        if runs is GIVEN_UP:
            return runs
        self.work += 2 * len(runs)
        sent, _, outputs, after, _ = move
        agreeing = []
        for run in runs:
            site = run[0], sent.event
            handler = self._own(variant, site) if site in variant.sites else self.handlers.get(site)
            if handler is None:
                if not outputs and (not variant.states or run[0] == after[0]):
                    agreeing.append(run)
                continue
            for answer in handler.answers(run, sent):
                if answer.outputs == outputs and (
                    not variant.states or (answer.in_range and answer.target == after[0])
                ):
                    agreeing.append(_after(run, answer))
        if len(agreeing) < 2:
            return tuple(agreeing)
        distinct = tuple(dict.fromkeys(agreeing))
        return distinct if len(distinct) <= MAX_RUNS else GIVEN_UP

    def _own(self, variant: _Variant, site: Site) -> Handler:
        if site not in variant.handlers:
            retyped = variant.mutant and variant.mutant.variables
            types = _types_of(self.machine, retyped) if retyped else self._types
            variant.handlers[site] = Handler(self, types, variant.sites[site])
        return variant.handlers[site]

    def _sites_of(self, mutant: Mutant) -> dict[Site, list[Transition]]:
        machine = self.machine
        gone = {*mutant.removed, *(each.id for each in mutant.transitions)}
        touched = [*mutant.transitions]
        touched += (machine.by_id[name] for name in sorted(gone) if name in machine.by_id)
        if mutant.variables:
            touched += (t for t in machine.transitions if not t.writes.isdisjoint(mutant.variables))
        sites = {
            site: [each for each in self._at.get(site, ()) if each.id not in gone]
            for site in ((each.source, each.event) for each in touched)
        }
        for each in mutant.transitions:
            sites[each.source, each.event].append(each)
        return sites


def _types_of(machine: Machine, retyped: Mapping[str, Type]) -> _Types:
    exact = {**machine.variables, **retyped}
    wide = {name: Type(of.kind) for name, of in exact.items()}
    return _Types(*(replace(machine, transitions=(), variables=each) for each in (exact, wide)))


def _after(before: Configuration, answer: _Answer) -> Configuration:
    if not answer.updates:
        return answer.target, before[1]
    values = list(before[1])
    for at, value in answer.updates:
        values[at] = value
    return answer.target, tuple(values)


def _comparable(outputs: Sequence[Output]) -> object:
    """The outputs in a form in which `True` is not 1."""
    return tuple([(*each, *[type(value) is bool for value in each]) for each in outputs])
