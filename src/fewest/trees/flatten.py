"""Any model as a flat list of parameters, for tools that know no trees."""

from collections.abc import Iterator
from dataclasses import replace

from fewest.core.errors import LimitError, ModelError, errors_at
from fewest.trees.constraints import ARITHMETIC_STEPS
from fewest.trees.flatten_steps import Flattening, Relation, Vertex
from fewest.trees.formulas import (
    TRUE,
    Compare,
    Formula,
    Iff,
    Not,
    Or,
    Rule,
    Scalar,
    Term,
    ValueOf,
    all_of,
    any_of,
    excludes,
    implies,
    negation,
    substituted,
)
from fewest.trees.mdd import Decision, TooLargeError, decisions_in
from fewest.trees.model import Expectation, TreeModel
from fewest.trees.nodes import Kind, Node
from fewest.trees.parameters import ABSENT, Parameter
from fewest.trees.rendering import calculated_cell
from fewest.trees.translation import Translator
from fewest.trees.validity import nesting_rules

# Values that a calculated column may have when it has to become a parameter.
MAX_RESULT_VALUES = 1000


def flatten(model: TreeModel) -> TreeModel:
    """A flat model with the same columns and test cases, in which "absent" is a last value.

    Expected results become result parameters. Leaves under and-nodes are left out: they are no
    columns, and the steps have rewritten every rule that names one.
    """
    if not model.expectations and _is_flat(model.root):
        return model
    return _FlatCopy(model).build()


def _is_flat(root: Node) -> bool:
    return root.kind is Kind.AND and all(
        child.kind is Kind.XOR and not any(value.children for value in child.children)
        for child in root.children
    )


def as_relation(rule: Rule, flattening: Flattening) -> Relation | None:
    """The rule as `req` or `mex`, if it has that shape."""
    vertex_of = flattening.vertex_of
    match rule.formula:
        case Or((Not(Node() as left), Node() as right)):
            return Relation(vertex_of[left], True, vertex_of[right], rule)
        case Or((Not(Node() as left), Not(Node() as right))):
            return Relation(vertex_of[left], False, vertex_of[right], rule)
    return None


class _FlatCopy:
    def __init__(self, model: TreeModel) -> None:
        self.model = model
        self.steps = Flattening(model.root)
        relations = {rule: as_relation(rule, self.steps) for rule in model.rules}
        self.other_rules = [rule for rule, relation in relations.items() if relation is None]
        self.steps.relate(filter(None, relations.values()))
        self.steps.run()
        self.always_present = self.steps.always_present()
        self.copy_of: dict[Vertex, Node] = {}
        self.columns = [self._column(parameter) for parameter in model.parameters]

    def build(self) -> TreeModel:
        model = self.model
        rules = self._rules()
        results = []
        for expectation in model.expectations:
            with errors_at(expectation.location):
                result, its_rules = self._result_parameter(expectation)
            results.append(result)
            rules += its_rules
        return replace(
            model,
            root=Node("", Kind.AND, self.columns + results),
            rules=rules,
            focuses=[
                replace(focus, parameters=list(map(self._copied, focus.parameters)))
                for focus in model.focuses
            ],
            included=[
                replace(test, values=list(map(self._copied, test.values)))
                for test in model.included
            ],
            expectations=(),
        )

    def _copied(self, node: Node) -> Node:
        return self.copy_of[self.steps.vertex_of[node]]

    def _column(self, parameter: Parameter) -> Node:
        if parameter.absent is not None and ABSENT in parameter.labels:
            cause = f"{parameter.column} has a value '{ABSENT}', which flattening needs for itself."
            raise ModelError(cause, parameter.node.location)
        values = [
            replace(
                node,
                name=parameter.labels[index],
                kind=Kind.LEAF,
                children=(),
                weight=parameter.weight(index),
                invalid=parameter.is_invalid(index),
            )
            for index, node in enumerate(parameter.values)
        ]
        values += [] if parameter.absent is None else [Node(ABSENT)]
        vertex = self.steps.vertex_of[parameter.node]
        self.copy_of |= zip(vertex.children, values, strict=True)
        self.copy_of[vertex] = replace(parameter.node, name=parameter.column, children=values)
        return self.copy_of[vertex]

    def _rules(self) -> list[Rule]:
        """The rules that lifting added, then the written ones."""
        demands: dict[Rule, list[Formula]] = {}
        nested = [parameter for parameter in self.model.parameters if parameter.condition]
        nesting = {
            vertex: rule
            for parameter, rule in zip(nested, nesting_rules(self.model), strict=True)
            for vertex in self.steps.vertex_of[parameter.node].children
        }
        for relation in self.steps.relations:
            if origin := relation.origin or nesting.get(relation.left):
                ends = self._value(relation.left), self._value(relation.right)
                demands.setdefault(origin, []).append(
                    implies(*ends) if relation.requires else excludes(*ends)
                )
        for rule in self.other_rules:
            demands[rule] = [self._rewritten(rule.formula)]
        return [
            replace(rule, formula=formula)
            for rule in dict.fromkeys([*nesting.values(), *self.model.rules])
            for formula in demands.get(rule, ())
            if formula != TRUE
        ]

    def _value(self, vertex: Vertex) -> Formula:
        return TRUE if vertex in self.always_present else self.copy_of[vertex]

    def _presence(self, vertex: Vertex) -> Formula:
        """The formula, in the flat tree, for a vertex's having been present in the original."""
        if vertex in self.steps.successors:
            return any_of(map(self._presence, self.steps.successors[vertex]))
        return self._value(vertex)

    def _rewritten(self, formula: Formula) -> Formula:
        def value_of(term: ValueOf) -> Term:
            column = self._copied(term.parameter)
            return ValueOf(column, (*term.table, None)[: len(column.children)])

        return substituted(
            formula, lambda node: self._presence(self.steps.vertex_of[node]), value_of
        )

    def _result_parameter(self, expectation: Expectation) -> tuple[Node, list[Rule]]:
        """A parameter that the rules give the value of an expected result; empty if it has none."""
        conditions: dict[str, list[Formula]] = {}
        earlier: list[Formula] = []
        for formula, outcome in expectation.cases:
            for label, condition in self._outcomes(outcome):
                first = all_of([*map(negation, earlier), formula, condition])
                conditions.setdefault(label, []).append(self._rewritten(first))
            earlier.append(formula)
        values = {label: Node(label) for label in conditions}
        rules = [
            Rule(Iff(any_of(conditions[label]), value), expectation.column, expectation.location)
            for label, value in values.items()
        ]
        total = TRUE in earlier and all(isinstance(case[1], Node) for case in expectation.cases)
        children = [*values.values(), *([] if total else [Node(ABSENT)])]
        return Node(expectation.column, Kind.XOR, children, result=True), rules

    def _outcomes(self, outcome: Node | Term) -> Iterator[tuple[str, Formula]]:
        """What a cell can come to hold, each with the condition for it."""
        if isinstance(outcome, Node):
            yield outcome.name, TRUE
            return
        for value in _values_of(self.model, outcome):
            if cell := calculated_cell(value):
                yield cell[0], Compare("=", outcome, value)


def _values_of(model: TreeModel, term: Term) -> list[Scalar]:
    translator = Translator(model)
    too_many = LimitError(f"As a parameter, this column has over {MAX_RESULT_VALUES:,} values.")
    try:
        diagram = translator.term_diagram(translator.diagrams_for(term, ARITHMETIC_STEPS), term)
    except TooLargeError:
        raise too_many from None
    reached = {diagram}.union(*(decision.children for decision in decisions_in(diagram)))
    values = [end for end in reached if end is not None and not isinstance(end, Decision)]
    if len(values) > MAX_RESULT_VALUES:
        raise too_many
    return sorted(values)
