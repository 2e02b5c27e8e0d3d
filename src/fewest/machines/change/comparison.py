"""What differs between two versions of a machine, transition by transition."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from fewest.core.grouping import grouped
from fewest.machines.change.alignment import Renaming, align, content_of
from fewest.machines.change.new_dependences import Impact, Modification
from fewest.machines.dependence.flow import flow_of
from fewest.machines.goals.goal import Subject
from fewest.machines.language.expressions import (
    Literal,
    show,
    show_block,
    subexpressions,
    variables_in,
)
from fewest.machines.language.values import show_value
from fewest.machines.model import Machine, Transition
from fewest.machines.requirements import transitions_of


@dataclass(frozen=True, eq=False)
class Change:
    """`old` is the earlier version rewritten into the names of `new`, as `renaming` records."""

    old: Machine
    new: Machine
    renaming: Renaming
    modifications: Mapping[str, Modification]
    reasons: Mapping[str, list[str]]
    """For each changed transition, what differs, in words."""
    fixed: frozenset[str]
    """The transitions with a new bug-fix mark."""
    marked: frozenset[str]
    """Those of them in which nothing else differs."""

    @cached_property
    def deleted(self) -> Mapping[str, Transition]:
        return {t.id: t for t in self.old.transitions if t.id not in self.new.by_id}

    @cached_property
    def transitions(self) -> Mapping[str, Transition]:
        """Those of the new model, and the deleted ones."""
        return {**self.new.by_id, **self.deleted}

    @cached_property
    def impact(self) -> Impact:
        return Impact(flow_of(self.old), flow_of(self.new), self.modifications, self.fixed)

    @property
    def dependences(self) -> list[Subject]:
        """The new dependences per modification."""
        return self.impact.dependences if self.modifications else []


def compare(old: Machine, new: Machine) -> Change:
    old, renaming = align(old, new)
    fixes = grouped(_fixes(old, new))
    surroundings = _Surroundings(old, new)
    modifications: dict[str, Modification] = {}
    reasons, marked = {}, set()
    for after in new.transitions:
        if (before := old.by_id.get(after.id)) is None:
            modifications[after.id] = "added"
            continue
        found = [*_edits(before, after), *surroundings.changes(after)]
        if after.id in fixes and not found:
            marked.add(after.id)
        if found := found + fixes.get(after.id, []):
            modifications[after.id], reasons[after.id] = "changed", found
    modifications |= {name: "deleted" for name in old.by_id if name not in new.by_id}
    return Change(old, new, renaming, modifications, reasons, frozenset(fixes), frozenset(marked))


def parts_of(transition: Transition) -> dict[str, str]:
    """Its input, guard, action and output as text, each empty where there is none."""
    return {
        "input": transition.input,
        "guard": "" if transition.guard == Literal(True) else show(transition.guard),
        "action": show_block(transition.action),
        "output": show_block(transition.output),
    }


def _edits(before: Transition, after: Transition) -> Iterator[str]:
    if content_of(before) == content_of(after):
        return
    was, now = parts_of(before), parts_of(after)
    edited = [part for part in now if getattr(before, part) != getattr(after, part)]
    retyped = [part for part in edited if was[part] != now[part]]
    for part in retyped:
        if was[part] and now[part]:
            yield f"its {part} was `{was[part]}` and is now `{now[part]}`"
        else:
            yield f"it {'gained' if now[part] else 'lost'} the {part} `{was[part] or now[part]}`"
    earlier = _constants(before)
    values = [
        f"{name} was {show_value(earlier[name].value)} and is now {show_value(constant.value)}"
        for name, constant in _constants(after).items()
        if earlier.get(name, constant) != constant
    ]
    yield from values
    if not (retyped or values):
        yield f"a name in its {edited[0]} now means something else"


def _constants(transition: Transition) -> dict[str, Literal]:
    parts = (part for whole in transition.expressions for part in subexpressions(whole))
    return {part.name: part for part in parts if isinstance(part, Literal) and part.name}


class _Surroundings:
    """Changes outside any transition: types, initial values, delays, the start and the exits."""

    def __init__(self, old: Machine, new: Machine) -> None:
        self.new = new
        self.start_moved = old.start != new.start
        self.ends = set(old.exits) ^ set(new.exits)
        self.delays = {
            event: f"its delay was {old.delays[event]} and is now {delay}"
            for event, delay in new.delays.items()
            if old.delays.get(event, delay) != delay
        }
        self.types, self.values = {}, {}
        for name in new.variables.keys() & old.variables.keys():
            was, now = old.variables[name], new.variables[name]
            if was != now and not (was.symbols and set(was.symbols) == set(now.symbols)):
                self.types[name] = f"the type of {name} was {was} and is now {now}"
            first, second = old.start_values[name], new.start_values[name]
            if first != second:
                self.values[name] = (
                    f"{name} started as {show_value(first)} and now starts as {show_value(second)}"
                )

    def changes(self, transition: Transition) -> Iterator[str]:
        if self.types:
            reads = (name for whole in transition.expressions for name in variables_in(whole))
            used = dict.fromkeys((*transition.parameters, *reads))
            yield from (self.types[name] for name in used if name in self.types)
        if self.values:
            yield from (self.values[n] for n in transition.exposed_reads if n in self.values)
        if transition.event in self.delays:
            yield self.delays[transition.event]
        if self.start_moved and transition.source == self.new.start:
            yield f"runs now start in {transition.source}"
        if transition.target in self.ends:
            now = "now" if transition.target in self.new.exits else "no longer"
            yield f"{transition.target} is {now} an exit"


def _fixes(old: Machine, new: Machine) -> Iterator[tuple[str, str]]:
    """The transitions under a bug-fix mark that the old version lacks, each with its words."""
    for each in new.transitions:
        if each.fixed and each.id in old.by_id and each.fixed != old.by_id[each.id].fixed:
            yield each.id, f"it is marked as fixed ({each.fixed})"
    for name, label in new.requirements.fixes.items():
        if label and label != old.requirements.fixes.get(name):
            for transition in transitions_of(new.requirements, name):
                yield transition, f"{name} is marked as fixed ({label})"
