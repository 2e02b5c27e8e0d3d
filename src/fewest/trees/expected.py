"""What a model expects of a test, as formulas over the test's inputs alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from fewest.trees.formulas import (
    FALSE,
    TRUE,
    And,
    Formula,
    Or,
    Term,
    ValueOf,
    all_of,
    any_of,
    mentioned,
    negation,
    substituted,
)
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node
from fewest.trees.parameters import Parameter

# Results that share rules are settled together, by trying each combination of their values.
MAX_RESULT_COMBINATIONS = 512

Cases = Sequence[tuple[Formula, str]]


@dataclass(frozen=True)
class Column:
    """A column of results. No two of the formulas in `shows` hold together.

    It comes from `cases`, from the `rules` on a `result` parameter, or from a calculated `term`.
    A formula is None where it would be too large.
    """

    name: str
    shows: Mapping[str, Formula | None]
    cases: Cases = ()
    term: Term | None = None
    result: Parameter | None = None
    rules: Sequence[Formula] = ()


def columns_of(model: TreeModel) -> list[Column]:
    columns = []
    results = [parameter for parameter in model.parameters if parameter.node.result]
    rules = [part for rule in model.rules for part in conjuncts(rule.formula)] if results else []
    for result in results:
        own = _linked(model, result, rules)[1]
        columns.append(
            Column(result.column, singled_out(model, result, own), result=result, rules=own)
        )
    for expectation in model.expectations:
        cases = [(when, then.name) for when, then in expectation.cases if isinstance(then, Node)]
        terms = (then for _, then in expectation.cases if not isinstance(then, Node))
        columns.append(Column(expectation.column, first_matches(cases), cases, next(terms, None)))
    return columns


def first_matches(cases: Cases) -> dict[str, Formula]:
    shows: dict[str, Formula] = {}
    earlier: list[Formula] = []
    for formula, label in cases:
        shows[label] = all_of([*earlier, formula])
        earlier.append(negation(formula))
    return shows


def singled_out(
    model: TreeModel, result: Parameter, rules: Sequence[Formula]
) -> Mapping[str, Formula | None]:
    """For each value of a result, when the rules leave a test no other."""
    allowed = allowed_when(model, result, rules)
    if allowed is None:
        return dict.fromkeys(result.labels)
    return {
        label: all_of([result.node, *(negation(f) for at, f in enumerate(allowed) if at != index)])
        for index, label in enumerate(result.labels)
    }


def allowed_when(
    model: TreeModel, result: Parameter, rules: Sequence[Formula]
) -> list[Formula] | None:
    """For each value of a result, and for its being absent, when the rules allow that."""
    linked, own = _linked(model, result, rules)
    if prod(each.size for each in linked[1:]) > MAX_RESULT_COMBINATIONS:
        return None
    options: list[list[Formula]] = [[] for _ in range(result.size)]
    for values in product(*(range(each.size) for each in linked)):
        options[values[0]].append(_with_results(model, own, dict(zip(linked, values, strict=True))))
    return [any_of(dict.fromkeys(each)) for each in options]


def _with_results(
    model: TreeModel, rules: Sequence[Formula], chosen: Mapping[Parameter, int]
) -> Formula:
    def for_node(node: Node) -> Formula:
        values = model.deciding_values(node)
        if not values or (parameter := model.parameters[values[0][0]]) not in chosen:
            return node
        return TRUE if (parameter.index, chosen[parameter]) in values else FALSE

    def for_value(term: ValueOf) -> Term:
        parameter = model.parameter_of[term.parameter]
        if parameter not in chosen:
            return term
        return ValueOf(term.parameter, ((*term.table, None)[chosen[parameter]],) * len(term.table))

    nesting = [
        each.node if value != each.absent else negation(each.node)
        for each, value in chosen.items()
        if each.condition is not None
    ]
    return all_of([*nesting, *(substituted(rule, for_node, for_value) for rule in rules)])


def parameters_read(model: TreeModel, part: Formula | Term) -> set[Parameter]:
    """The parameters whose values decide a formula."""
    read = set()
    for node in mentioned(part):
        read |= {model.parameters[index] for index, _ in model.deciding_values(node) or ()}
        if node in model.parameter_of:
            read.add(model.parameter_of[node])
    return read


def results_read(model: TreeModel, formula: Formula) -> set[Parameter]:
    return {each for each in parameters_read(model, formula) if each.node.result}


def _linked(
    model: TreeModel, result: Parameter, rules: Sequence[Formula]
) -> tuple[list[Parameter], list[Formula]]:
    """The result, then the others that a chain of rules joins it to; and those rules."""
    read = [results_read(model, rule) for rule in rules]
    linked = [result]
    for each in linked:
        joined = set().union(*(own for own in read if each in own)).difference(linked)
        linked += sorted(joined, key=lambda parameter: parameter.index)
    return linked, [rule for rule, own in zip(rules, read, strict=True) if own.intersection(linked)]


def conjuncts(formula: Formula) -> Iterator[Formula]:
    """Parts that all must hold. `a -> b and c` is parted too, which keeps results apart."""
    if isinstance(formula, And):
        for operand in formula.operands:
            yield from conjuncts(operand)
    elif isinstance(formula, Or) and formula.operands and isinstance(formula.operands[-1], And):
        *others, last = formula.operands
        yield from (any_of([*others, part]) for part in conjuncts(last))
    else:
        yield formula
