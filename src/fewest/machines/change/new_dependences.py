"""The twelve kinds of dependence that a modification creates or destroys (Chen, 2009, chapter 3).

A kind is a role and a type. The modified transition is the later end of an *affecting* dependence
and the earlier end of an *affected* one; an *activation* lies between two other transitions. The
types are data (dd) and control (cd) dependences that are new, and *ghost* ones (gdd, gcd), which
only the old version has.
"""

from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cached_property
from typing import Literal

from fewest.core.grouping import grouped
from fewest.machines.dependence.control import ControlFlow
from fewest.machines.dependence.data import DataFlow
from fewest.machines.dependence.flow import Flow, FlowEdge
from fewest.machines.goals.goal import Subject

Modification = Literal["added", "deleted", "changed"]


class Cause(Enum):
    """Where a modification lies that alters the control between two other transitions."""

    BYPASS_FROM_SOURCE = "on a bypass from the earlier one's source"
    BYPASS_FROM_TARGET = "on a bypass from the earlier one's target"
    BETWEEN = "on a path between the two, which were unconnected"


class Impact:
    """What some modifications do to a machine's dependences.

    A transition that has one id in `old` and `new` must join the same states in both. Any part
    of a `fixed` transition may have been at fault, so all its reads and writes count as new.
    """

    def __init__(
        self,
        old: Flow,
        new: Flow,
        modifications: Mapping[str, Modification],
        fixed: frozenset[str] = frozenset(),
    ) -> None:
        self.fixed = fixed
        self.old, self.new, self.modifications = old, new, modifications
        self.old_data, self.new_data = (DataFlow(flow, [old, new]) for flow in (old, new))
        self.old_control, self.new_control = (ControlFlow(flow, [old, new]) for flow in (old, new))
        self._added = [edge for name, edge in new.edges.items() if name not in old.edges]
        self._deleted = [edge for name, edge in old.edges.items() if name not in new.edges]
        self._reaches: dict[tuple[Flow, str], int] = {}

    @cached_property
    def causes(self) -> dict[Subject, Cause]:
        """The control activations, each with the place of its modification."""
        return dict(self._control_activations())

    @cached_property
    def dependences(self) -> list[Subject]:
        """Every new dependence, in the order of the modifications."""
        found = [*self._own_data(), *self._own_control(), *self._data_activations(), *self.causes]
        by_cause = grouped((str(subject.modification), subject) for subject in found)
        return [subject for name in self.modifications for subject in by_cause.get(name, ())]

    def _own_data(self) -> Iterator[Subject]:
        for name in self.modifications:
            before, after = self.old.edges.get(name), self.new.edges.get(name)
            if after:
                known = None if name in self.fixed else before
                for variable, count in after.reads.items():
                    if not known or count > known.reads.get(variable, 0):
                        yield from self._affecting("affecting-dd", self.new_data, after, variable)
                for variable, write in after.writes.items():
                    if not known or write != known.writes.get(variable):
                        yield from self._affected("affected-dd", self.new_data, after, variable)
            if before:
                for variable in before.reads:
                    if not after or variable not in after.reads:
                        yield from self._affecting("affecting-gdd", self.old_data, before, variable)
                for variable in before.writes:
                    if not after or variable not in after.writes:
                        yield from self._affected("affected-gdd", self.old_data, before, variable)

    def _affecting(
        self, kind: str, data: DataFlow, edge: FlowEdge, variable: str
    ) -> Iterator[Subject]:
        writes = data.own_writes & data.writes_reaching(edge.source, variable)
        writes &= self.new_data.writes_reaching(edge.source, variable)
        for writer, _ in data.writes.members(writes):
            yield Subject(kind, edge.id, writer, edge.id, variable)

    def _affected(
        self, kind: str, data: DataFlow, edge: FlowEdge, variable: str
    ) -> Iterator[Subject]:
        reads = data.own_reads & data.reads_reached(edge.target, variable)
        reads &= self.new_data.reads_reached(edge.target, variable)
        for reader, _ in data.reads.members(reads):
            yield Subject(kind, edge.id, edge.id, reader, variable)

    def _own_control(self) -> Iterator[Subject]:
        for kind, control, modified in (
            ("cd", self.new_control, self._added),
            ("gcd", self.old_control, self._deleted),
        ):
            by_source = grouped((edge.source, edge.id) for edge in modified)
            sources = control.states.mask(by_source)
            for edge in control.flow.edges.values():
                decided = control.decided(edge.source, edge.target)
                decided &= self.new_control.decided(edge.source, edge.target)
                for state in control.states.members(decided & sources):
                    for name in by_source[state]:
                        yield Subject(f"affecting-{kind}", name, edge.id, name)
                if self.modifications.get(edge.id) in ("added", "deleted"):
                    for dependent in control.transitions_from(decided):
                        yield Subject(f"affected-{kind}", edge.id, edge.id, dependent)

    def _data_activations(self) -> Iterator[Subject]:
        yield from self._opened("activation-dd", self.new_data, self.old_data)
        yield from self._opened("activation-gdd", self.old_data, self.new_data)

    def _opened(self, kind: str, here: DataFlow, there: DataFlow) -> Iterator[Subject]:
        """Data dependences that hold `here` only, through a step that is clear here only."""
        shared_writes = here.own_writes & there.own_writes
        gained = []
        for access in here.reads.members(here.own_reads & there.own_reads):
            reader, variable = access
            source = here.flow.edges[reader].source
            writes = here.writes_reaching(source, variable) & shared_writes
            if writes := writes & ~there.writes_reaching(source, variable):
                gained.append((variable, (reader, writes)))
        for variable, readers in grouped(gained).items():
            for name in self.modifications:
                edge, other = here.flow.edges.get(name), there.flow.edges.get(name)
                if not edge or variable in edge.overwrites:
                    continue
                if other and variable not in other.overwrites:
                    continue
                behind = here.writes_reaching(edge.source, variable)
                ahead = here.reads_reached(edge.target, variable)
                for reader, writes in readers:
                    if writes & behind and here.reads.has(ahead, (reader, variable)):
                        for writer, _ in here.writes.members(writes & behind):
                            if name not in (writer, reader):
                                yield Subject(kind, name, writer, reader, variable)

    def _control_activations(self) -> Iterator[tuple[Subject, Cause]]:
        for edge in self.new.edges.values():
            if edge.id not in self.old.edges:
                continue
            before = self.old_control.decided(edge.source, edge.target)
            after = self.new_control.decided(edge.source, edge.target)
            for kind, states, causes in (
                ("activation-cd", after & ~before, self._causes_of_gain),
                ("activation-gcd", before & ~after, self._causes_of_loss),
            ):
                if not states:
                    continue
                for name, affected, cause in causes(edge, states):
                    for dependent in self.new_control.transitions_from(affected):
                        if dependent in self.old.edges:
                            yield Subject(kind, name, edge.id, dependent), cause

    def _causes_of_gain(self, edge: FlowEdge, states: int) -> Iterator[tuple[str, int, Cause]]:
        unconnected = states & ~self._reach(self.old, edge.target)
        for added in self._added:
            bypassed = self.new_control.bypassed(edge.source, added.source, added.target)
            yield added.id, states & bypassed, Cause.BYPASS_FROM_SOURCE
            if unconnected and self.new_control.states.has(
                self._reach(self.new, edge.target), added.source
            ):
                joined = unconnected & self._reach(self.new, added.target)
                yield added.id, joined & ~bypassed, Cause.BETWEEN
        for deleted in self._deleted:
            bypassed = self.old_control.bypassed(edge.target, deleted.source, deleted.target)
            yield deleted.id, states & bypassed, Cause.BYPASS_FROM_TARGET

    def _causes_of_loss(self, edge: FlowEdge, states: int) -> Iterator[tuple[str, int, Cause]]:
        for added in self._added:
            bypassed = self.new_control.bypassed(edge.target, added.source, added.target)
            yield added.id, states & bypassed, Cause.BYPASS_FROM_TARGET
        for deleted in self._deleted:
            bypassed = self.old_control.bypassed(edge.source, deleted.source, deleted.target)
            yield deleted.id, states & bypassed, Cause.BYPASS_FROM_SOURCE

    def _reach(self, flow: Flow, origin: str) -> int:
        if (flow, origin) not in self._reaches:
            self._reaches[flow, origin] = self.new_control.states.mask(flow.reached([origin]))
        return self._reaches[flow, origin]
