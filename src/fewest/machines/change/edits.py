"""Splits a change into atomic edits, and undoes each one alone.

An edit is one constant, initial value, range, start, target, comparison, operand, branch or
statement, or one whole transition that came or went. The new machine with one edit undone is a
mutant: the system of a developer who missed just that edit. Expressions and statements are split
by a tree diff, which descends while the two versions have the same shape and types.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import TypeVar

from fewest.core.errors import FewestError
from fewest.core.wording import shortened
from fewest.machines.change.comparison import Change
from fewest.machines.goals.goal import Subject
from fewest.machines.grouping import grouped
from fewest.machines.interpreter import bind
from fewest.machines.language.expressions import (
    FALSE,
    TRUE,
    Assign,
    Block,
    Emit,
    Expression,
    If,
    Literal,
    Operation,
    Statement,
    Variable,
    all_of,
    any_of,
    negation,
    show,
    show_block,
    subexpressions,
    substitute,
    variables_in,
)
from fewest.machines.language.typecheck import Checker, expression_kind
from fewest.machines.language.values import Type, Value, show_value
from fewest.machines.model import Machine, Transition

_T = TypeVar("_T")
# A new part with one edit undone, and that edit in words.
_Undone = Iterator[tuple[_T, str]]

# Of the code that a goal's name quotes.
LONGEST_QUOTE = 40


@dataclass(frozen=True, eq=False)
class Reversal:
    """The new machine with a part of the change undone. It concerns these `modifications`.

    If it `is_local`, only a test that sends the input of one of them can notice it.
    """

    subject: Subject
    machine: Machine
    modifications: Sequence[str]
    is_local: bool = True


def modification_undone(change: Change, name: str) -> Reversal:
    """The new machine, but doing what the old one did with each input that `name` takes or took.

    The variables that it uses get their old types and initial values, and so does the start.
    """
    new, old = change.new, change.old
    machine = old
    if len(change.modifications) > 1:
        versions = [each.by_id[name] for each in (old, new) if name in each.by_id]
        source, events = versions[0].source, {each.event for each in versions}
        restored = [each for each in old.leaving.get(source, ()) if each.event in events]
        restored += _beyond(change, restored)
        used = _variables_of(restored) & new.variables.keys()

        def limited(transition: Transition, *, inside: bool) -> Transition:
            if transition.source != source or transition.event not in events:
                return transition
            return _limited(transition, versions, inside=inside)

        if all(old.variables[each].kind is new.variables[each].kind for each in used):
            kept = (limited(each, inside=False) for each in new.transitions if each.id != name)
            back = (_aside(limited(each, inside=True)) for each in restored)
            machine = replace(
                new,
                start=old.start if source == new.start and old.start in new.leaving else new.start,
                transitions=(*kept, *back),
                variables={**old.variables, **new.variables} | {n: old.variables[n] for n in used},
                initial={**old.initial, **new.start_values}
                | {n: old.start_values[n] for n in used},
            )
    return Reversal(Subject("difference", name), machine, [name])


def atomic_edits(change: Change) -> list[Reversal]:
    """The new machine with each edit undone alone."""
    old, new = change.old, change.new
    # A statement that is put back may use a variable that is gone.
    only_old = {name: old.start_values[name] for name in old.variables.keys() - new.variables}
    base = replace(
        new, variables={**old.variables, **new.variables}, initial={**only_old, **new.initial}
    )
    constants = _changed_constants(change)
    # A constant is an edit of its own, so old code that is put back has its new value.
    updated = replace(change, old=old.with_constants({n: new.constants[n] for n in constants}))
    found = [*_global_edits(change, base, constants), *_transition_edits(updated, base)]
    alike = grouped((each.subject, each) for each in found)
    return [
        replace(each, subject=subject._replace(detail=f"{subject.detail} ({number})"))
        if number > 1
        else each
        for subject, same in alike.items()
        for number, each in enumerate(same, 1)
    ]


def _global_edits(
    change: Change, base: Machine, constants: Mapping[str, Value]
) -> Iterator[Reversal]:
    old, new = change.old, change.new
    changed = [new.by_id[name] for name, kind in change.modifications.items() if kind != "deleted"]

    def edit(words: str, machine: Machine, users: Iterable[Transition]) -> Reversal:
        names = [each.id for each in users]
        return Reversal(Subject("edit", detail=words), machine, names, is_local=False)

    for name, was in constants.items():
        words = f"{name} = {show_value(new.constants[name])}, was {show_value(was)}"
        users = (each for each in changed if name in _constants_of(each))
        yield edit(words, base.with_constants({name: was}), users)
    for name, now in new.variables.items():
        before = old.variables.get(name)
        if before is None or before.kind is not now.kind:
            continue
        users_of = [each for each in changed if name in _variables_of([each])]
        first, second = old.start_values[name], new.start_values[name]
        if not _same_values(before, now):
            initial = {**base.initial, name: second if before.holds(second) else first}
            typed = replace(base, variables={**base.variables, name: before}, initial=initial)
            yield edit(f"{name} is {now}, was {before}", typed, users_of)
        constant = new.initial_constants.get(name)
        if first != second and not (constant and constant == old.initial_constants.get(name)):
            words = f"{name} starts as {show_value(second)}, was {show_value(first)}"
            yield edit(words, replace(base, initial={**base.initial, name: first}), users_of)
    if old.start != new.start:
        entrance = Transition("", "", old.start)
        lost = map(_aside, _beyond(change, [entrance]))
        moved = replace(base, start=old.start, transitions=(*base.transitions, *lost))
        users = (each for each in changed if each.source == new.start)
        yield edit(f"the start is {new.start}, was {old.start}", moved, users)


def _transition_edits(change: Change, base: Machine) -> Iterator[Reversal]:
    old, new = change.old, change.new
    splitter, rerouted = _TreeDiff(base.variables), _rerouted(change)

    def instead(name: str, *others: Transition) -> Machine:
        at = new.transitions.index(new.by_id[name])
        return replace(
            base, transitions=(*new.transitions[:at], *others, *new.transitions[at + 1 :])
        )

    def edit(names: Sequence[str], words: str, machine: Machine) -> Reversal:
        return Reversal(Subject("edit", names[0], detail=words), machine, names)

    # Writing out the value that a constant had modifies nothing, but is an edit all the same.
    rewritten = (t.id for t in new.transitions if old.by_id.get(t.id, t) != t)
    for name, kind in (dict.fromkeys(rewritten, "changed") | {**change.modifications}).items():
        if kind == "changed" or name in rerouted:
            before, after = old.by_id[rerouted.get(name, name)], new.by_id[name]
            names = list(dict.fromkeys((name, before.id)))
            for transition, words in splitter.transitions(before, after):
                machine = instead(name, transition)
                if transition.guard != after.guard and transition.input == after.input:
                    gained = all_of((transition.guard, negation(after.guard)))
                    machine = _giving_way(machine, replace(transition, guard=gained))
                yield edit(names, words, machine)
            if before.target != after.target:
                lost = map(_aside, _beyond(change, [before]))
                machine = instead(name, replace(after, target=before.target), *lost)
                yield edit(names, f"goes to {after.target}, was {before.target}", machine)
        elif kind == "added":
            yield edit([name], "is added", instead(name))
        elif name not in rerouted.values():
            back = [old.by_id[name], *_beyond(change, [old.by_id[name]])]
            if all(map(splitter.fits, back)):
                machine = replace(base, transitions=(*new.transitions, *back))
                yield edit([name], "is deleted", _giving_way(machine, back[0]))


def _giving_way(machine: Machine, winner: Transition) -> Machine:
    """Where a faulty guard lets in the input of another transition, the faulty one takes it."""
    transitions = (
        _limited(each, [winner], inside=False)
        if (each.source, each.event) == (winner.source, winner.event) and each.id != winner.id
        else each
        for each in machine.transitions
    )
    return replace(machine, transitions=tuple(transitions))


def _rerouted(change: Change) -> dict[str, str]:
    """Added transitions that are a deleted one with another target, and that one's id."""
    was = {now: before for before, now in change.renaming.transitions.items()}
    added = (change.new.by_id[n] for n, kind in change.modifications.items() if kind == "added")
    comers = grouped(((each.source, each.event), each) for each in added)
    pairs: dict[str, str] = {}
    for key, gone in grouped(((t.source, t.event), t) for t in change.deleted.values()).items():
        came = comers.get(key, [])
        for before in gone:
            alike = [each for each in came if each.named and each.id == was.get(before.id)]
            alike = alike or [each for each in came if each.guard == before.guard]
            if len(alike) == 1 or len(gone) == len(came) == 1:
                pairs.setdefault((alike or came)[0].id, before.id)
    return pairs


def _beyond(change: Change, transitions: Sequence[Transition]) -> list[Transition]:
    """The old transitions that follow these through states which the new machine lacks."""
    found: list[Transition] = []
    states = [each.target for each in transitions]
    for state in states:
        if state not in change.new.leaving and all(each.source != state for each in found):
            found += change.old.leaving[state]
            states += (each.target for each in change.old.leaving[state])
    return found


def _aside(transition: Transition) -> Transition:
    return replace(transition, id=f"{transition.id}@undone")


def _limited(transition: Transition, owners: Sequence[Transition], *, inside: bool) -> Transition:
    """The transition, for only the inputs that some of the `owners` take, or that none does."""
    region = any_of(_guard_for(each, transition) for each in owners)
    guard = all_of((transition.guard, region if inside else negation(region)))
    return replace(transition, guard=guard)


def _guard_for(owner: Transition, other: Transition) -> Expression:
    """The guard of `owner`, on the input of `other`."""
    bound = bind(owner.parameters, {name: Variable(name) for name in other.parameters})
    if bound is None or owner.event != other.event:
        return FALSE
    return substitute(owner.guard, bound)


def _variables_of(transitions: Sequence[Transition]) -> set[str]:
    read = (n for each in transitions for part in each.expressions for n in variables_in(part))
    return set(read).union(*(each.writes for each in transitions))


def _constants_of(transition: Transition) -> set[str | None]:
    parts = (part for whole in transition.expressions for part in subexpressions(whole))
    return {part.name for part in parts if isinstance(part, Literal)}


def _changed_constants(change: Change) -> dict[str, Value]:
    """The old value of each constant that both versions have, with another value of one kind."""
    before, after = change.old.constants, change.new.constants
    return {
        name: before[name]
        for name, now in after.items()
        if name in before and before[name] != now and _is_number(before[name]) == _is_number(now)
        if _is_number(now) or type(before[name]) is type(now)
    }


def _is_number(value: object) -> bool:
    return not isinstance(value, bool | str)


def _same_values(one: Type, other: Type) -> bool:
    return one == other or bool(one.symbols and set(one.symbols) == set(other.symbols))


@dataclass(frozen=True)
class _TreeDiff:
    """Each method yields the `new` part with one of its differences from `old` undone."""

    variables: Mapping[str, Type]

    def transitions(self, old: Transition, new: Transition) -> _Undone[Transition]:
        variants: Iterable[tuple[Transition, str]]
        if (old.event, old.parameters) == (new.event, new.parameters):
            variants = [
                *((replace(new, guard=g), w) for g, w in self._conditions(old.guard, new.guard)),
                *(
                    (replace(new, action=b, output=()), w)
                    for b, w in self._blocks(old.body, new.body)
                ),
            ]
        else:
            whole = replace(old, id=new.id, target=new.target)
            variants = [(whole, f"takes {new.input or 'no input'}, was {old.input or 'none'}")]
        return ((each, words) for each, words in variants if self.fits(each))

    def fits(self, transition: Transition) -> bool:
        """Whether it is well typed, which old code is not where a variable's kind has changed."""
        try:
            Checker(self.variables, {}).block([If(transition.guard, transition.body)])
        except FewestError:
            return False
        return True

    def _conditions(self, old: Expression, new: Expression) -> _Undone[Expression]:
        """Conditions that are joined by `and`, or by `or`, come and go one at a time."""
        for word, join in ("and", all_of), ("or", any_of):
            before, after = _joined(old, word), _joined(new, word)
            if len(before) != len(after) or len(after) > 1:
                for parts, words in _sequences(before, after, self._expressions, show, _about):
                    yield join(parts), words
                return
        yield from self._expressions(old, new)

    def _expressions(self, old: Expression, new: Expression) -> _Undone[Expression]:
        if old == new:
            return
        if any(_joined(each, word)[1:] for each in (old, new) for word in ("and", "or")):
            if self._same_kind(old, new):
                yield from self._conditions(old, new)
                return
        elif isinstance(old, Operation) and isinstance(new, Operation) and self._alike(old, new):
            if old.operator != new.operator:
                reverted = Operation(old.operator, new.operands)
                yield reverted, _replaced(show(reverted), show(new))
            for operands, words in _pairwise(old.operands, new.operands, self._expressions):
                yield Operation(new.operator, operands), words
            return
        yield old, _replaced(show(old), show(new))

    def _alike(self, old: Operation, new: Operation) -> bool:
        """Whether each operand can stand in the other's place, and so can the operator."""
        return (
            len(old.operands) == len(new.operands)
            and all(map(self._same_kind, old.operands, new.operands))
            and self._same_kind(old, new)
        )

    def _same_kind(self, old: Expression, new: Expression) -> bool:
        try:
            one, other = (expression_kind(each, self.variables) for each in (old, new))
        except FewestError:
            return False
        return one is other or all(_is_number(Type(each).default) for each in (one, other))

    def _blocks(self, old: Block, new: Block) -> _Undone[Block]:
        return _sequences(old, new, self._statements, lambda each: show_block([each]), _role)

    def _statements(self, old: Statement, new: Statement) -> _Undone[Statement]:
        if isinstance(old, Assign) and isinstance(new, Assign) and old.variable == new.variable:
            for value, words in self._expressions(old.value, new.value):
                yield Assign(new.variable, value), words
        elif isinstance(old, Emit) and isinstance(new, Emit) and _role(old) == _role(new):
            for arguments, words in _pairwise(old.arguments, new.arguments, self._expressions):
                yield Emit(new.name, arguments), words
        elif isinstance(old, If) and isinstance(new, If):
            for test, words in self._conditions(old.test, new.test):
                yield replace(new, test=test), words
            for block, words in self._blocks(old.then, new.then):
                yield replace(new, then=block), words
            for block, words in self._blocks(old.otherwise, new.otherwise):
                yield replace(new, otherwise=block), words
        elif old != new:
            yield old, _replaced(show_block([old]), show_block([new]))


def _role(statement: Statement) -> object:
    """Equal for statements that are likely to be versions of each other."""
    if isinstance(statement, Emit):
        return statement.name, len(statement.arguments)
    return statement.variable if isinstance(statement, Assign) else If


def _about(condition: Expression) -> object:
    """Equal for conditions that are likely to be versions of each other."""
    return frozenset(variables_in(condition))


def _joined(condition: Expression, word: str) -> tuple[Expression, ...]:
    if isinstance(condition, Operation) and condition.operator == word:
        return condition.operands
    return () if (condition, word) == (TRUE, "and") else (condition,)


def _pairwise(
    old: Sequence[_T], new: Sequence[_T], split: Callable[[_T, _T], _Undone[_T]]
) -> _Undone[tuple[_T, ...]]:
    for at, pair in enumerate(zip(old, new, strict=True)):
        for item, words in split(*pair):
            yield (*new[:at], item, *new[at + 1 :]), words


def _sequences(
    old: Sequence[_T],
    new: Sequence[_T],
    split: Callable[[_T, _T], _Undone[_T]],
    text: Callable[[_T], str],
    role: Callable[[_T], object],
) -> _Undone[tuple[_T, ...]]:
    """Equal items are matched first, then those of one `role`, then the rest by position."""
    for gone, at in _alignment(old, new, [lambda item: item, role]):
        head, rest = tuple(new[: at.start]), tuple(new[at.stop :])
        if gone is None:
            yield head + rest, f"gained {_quoted(text(new[at.start]))}"
        elif not at:
            yield (*head, old[gone], *rest), f"lost {_quoted(text(old[gone]))}"
        else:
            for item, words in split(old[gone], new[at.start]):
                yield (*head, item, *rest), words


def _alignment(
    old: Sequence[_T],
    new: Sequence[_T],
    keys: Sequence[Callable[[_T], object]],
    offsets: tuple[int, int] = (0, 0),
) -> Iterator[tuple[int | None, range]]:
    """The position of each old item with that of its new version, as a range of one or none."""
    first, second = offsets
    if not keys:
        for number in range(max(len(old), len(new))):
            start = second + min(number, len(new))
            yield (
                first + number if number < len(old) else None,
                range(start, start + (number < len(new))),
            )
        return
    matcher = SequenceMatcher(None, list(map(keys[0], old)), list(map(keys[0], new)), False)
    for tag, a, b, c, d in matcher.get_opcodes():
        rest = () if tag == "equal" else keys[1:]
        yield from _alignment(old[a:b], new[c:d], rest, (first + a, second + c))


def _replaced(was: str, now: str) -> str:
    return f"has {_quoted(now)}, was {_quoted(was)}"


def _quoted(code: str) -> str:
    return f"`{shortened(code, LONGEST_QUOTE)}`"
