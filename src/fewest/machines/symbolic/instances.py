"""Says when some input satisfies a condition, by putting in the values that are likeliest to.

These are the test points of Loos and Weispfenning: the ends of a range, and the values at and
around the root of each comparison. Where they miss a solution the result is too narrow, never too
wide.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, islice
from typing import cast

from fewest.machines.explicit import values_of
from fewest.machines.language.expressions import Overflow
from fewest.machines.language.operators import COMPARISONS, TEXT_TESTS
from fewest.machines.language.values import Kind, Type, Value
from fewest.machines.symbolic.system import INPUT
from fewest.machines.symbolic.terms import (
    Substitution,
    Term,
    TermNode,
    conjoin,
    conjuncts,
    disjoin,
    make,
    parts_of,
    summands,
    term_kind,
    unknown,
    unknowns_in,
    within,
)

# The most values that are put in for one input, and the most parts that the result may have.
MAX_POINTS = 40
MAX_PARTS = 2_000


def for_some(
    inputs: Iterable[TermNode], condition: Term, hints: Mapping[TermNode, Sequence[Value]]
) -> Term:
    """A condition without the inputs, under which some values of them satisfy `condition`."""
    for each in inputs:
        if not isinstance(condition, TermNode) or each not in condition.unknowns:
            continue
        if each.kind is Kind.STR and not each.type.symbols:
            # Of a text that is only measured, any length will do.
            length = unknown(f"len({each.name})", INPUT, Type(Kind.INT, 0))
            measured = Substitution({each: each, cast(TermNode, make("len", each)): length})(
                condition
            )
            if each not in unknowns_in(measured):
                condition = for_some([length], measured, hints)
                continue
        parts = conjuncts(condition)
        own = conjoin(part for part in parts if each in part.unknowns)
        points = dict.fromkeys((*hints.get(each, ()), *islice(_points(each, own), MAX_POINTS)))
        room = max(MAX_PARTS // len(parts_of(own)), 1)
        try:
            some = disjoin(
                conjoin((within(point, each.type), Substitution({each: point})(own)))
                for point in islice(points, room)
            )
            condition = conjoin((*(part for part in parts if each not in part.unknowns), some))
        except Overflow:
            return False
    return condition


def _points(sent: TermNode, condition: Term) -> Iterator[Term]:
    of = sent.type
    if (values := values_of(of, MAX_POINTS)) is not None:
        yield from values
        return
    atoms = [each for each in parts_of(condition) if each.operator in (*COMPARISONS, *TEXT_TESTS)]
    if of.kind is Kind.STR:
        sides = (side for atom in atoms if sent in atom.unknowns for side in atom.operands)
        texts = [s for s in sides if term_kind(s) is Kind.STR and sent not in unknowns_in(s)]
        yield from (*texts, *(of.symbols or (f"{sent.name}{n}" for n in range(len(texts) + 1))))
        return
    ends = [end for end in (of.low, of.high) if end is not None] or [0]
    roots = list(dict.fromkeys(root for atom in atoms for root in _roots(sent, atom)))
    if of.kind is Kind.INT:
        roots = [make("//", r, 1) if term_kind(r) is Kind.REAL else r for r in roots]
    yield from ends
    yield from (make("+", root, step) for root in roots for step in (0, 1, -1))
    for modulus, remainder in filter(None, (_congruence(sent, atom) for atom in atoms)):
        for root in (*roots, *ends):
            below = make("-", root, make("%", make("-", root, remainder), modulus))
            yield from (make("+", below, step * modulus) for step in (0, 1, -1))
    if of.kind is Kind.REAL:
        yield from (make("/", make("+", *pair), 2) for pair in combinations([*roots, *ends], 2))


def _congruence(sent: TermNode, atom: TermNode) -> tuple[int, Term] | None:
    """The 10 and the 3 of `x % 10 == 3`."""
    side, remainder = atom.operands
    if atom.operator == "==" and side.operator == "%" and side.operands[0] is sent:
        return (side.operands[1], remainder) if isinstance(side.operands[1], int) else None
    return None


def _roots(sent: TermNode, atom: TermNode) -> Iterator[Term]:
    """The value at which the sides of a comparison are equal, if it is linear in the unknown."""
    if term_kind(atom.operands[0]).is_number:
        side, bound = atom.operands
        for factor in (factor for factor, part in summands(side)[1] if part is sent):
            rest = make("-", side, make("*", factor, sent))
            if sent not in unknowns_in(rest):
                yield make("*", Fraction(1) / factor, make("-", bound, rest))
