"""Reads the benchmark models for the checker. It shares no code with Fewest.

Each reader knows only as much of its format as the benchmark files use.
"""

import re
from dataclasses import dataclass
from itertools import combinations, count

import yaml
from pysat.solvers import Minisat22

from benchmarks import pict_checker

ABSENT = ""


@dataclass
class Model:
    # For each column, the solver's literal for each text that its cells may hold.
    columns: dict[str, dict[str, int]]
    solver: Minisat22
    # The columns whose values make the wanted tuples.
    covered: list[str]
    # The constraints, where they are clauses over the values, numbered from 1 in column order.
    clauses: list[list[int]] | None = None

    def numbered(self):
        """The same model with names that every tool accepts, and no empty cells."""
        return flat_model([len(values) for values in self.columns.values()], self.clauses)


def read_model(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".citmodel":
        return read_casa(text, path.with_suffix(".constraints").read_text(encoding="utf-8"))
    readers = {".pict": read_pict, ".yaml": read_tree, ".uvl": read_uvl, ".cnf": read_dimacs}
    return readers[path.suffix](text)


def _one_value_each(columns, clauses):
    solver = Minisat22(bootstrap_with=clauses)
    for values in columns.values():
        solver.add_clause(list(values.values()))
        solver.append_formula([[-a, -b] for a, b in combinations(values.values(), 2)])
    return Model(columns, solver, list(columns), clauses)


def flat_model(sizes, clauses):
    numbers = count(1)
    columns = {f"p{p}": {str(v): next(numbers) for v in range(n)} for p, n in enumerate(sizes)}
    return _one_value_each(columns, clauses)


def read_casa(model, constraints):
    words = iter(constraints.split()[1:])
    clauses = [
        [int(f"{next(words)}1") * (int(next(words)) + 1) for _ in range(int(length))]
        for length in words
    ]
    return flat_model(list(map(int, model.split()[2:])), clauses)


def read_pict(text):
    parsed = pict_checker.Model(text, {})
    columns = {
        parameter.name: {value.names[0]: value.variable for value in parameter.values}
        for parameter in parsed.parameters.values()
    }
    return Model(columns, parsed.solver, list(columns), None if ";" in text else [])


def read_tree(text):
    """Nodes have names of their own. Each is present with any of a list of values, or always."""
    data = yaml.load(text, yaml.BaseLoader)
    columns, clauses, present, numbers = {}, [], {}, count(1)

    def add_choices(column, items, nested):
        for item in items:
            [(name, body)] = item.items() if isinstance(item, dict) else [(item, {})]
            before = len(column)
            if isinstance(body, list):
                add_choices(column, body, nested)
            else:
                column[name] = next(numbers)
                nested.append((body, column[name]))
            present[name] = list(column.values())[before:]

    def add_parts(parts, enclosing):
        for name, body in parts.items():
            present[name] = enclosing and [enclosing]
            if not isinstance(body, list):
                add_parts(body or {}, enclosing)
                continue
            column, nested = columns.setdefault(name, {}), []
            add_choices(column, body, nested)
            if enclosing:
                column[ABSENT] = absent = next(numbers)
                clauses.extend([[enclosing, absent], [-enclosing, -absent]])
            for inner, value in nested:
                add_parts(inner, value)

    def ways_to_be_missing(name):
        return [[-value] for value in present[name]] if present[name] else [[]]

    add_parts(data["tree"], None)
    for rule in data.get("constraints", ()):
        left, relation, right = rule.split()
        for missing in ways_to_be_missing(left):
            if relation == "mex":
                clauses += [missing + other for other in ways_to_be_missing(right)]
            elif present[right]:
                clauses.append(missing + present[right])
    return _one_value_each(columns, clauses)


def _features(variables, clauses, covered):
    columns = {name: {"true": each, "false": -each} for name, each in variables.items()}
    known = [[each, -each] for each in variables.values()]
    return Model(columns, Minisat22(bootstrap_with=clauses + known), covered)


def read_dimacs(text):
    lines = [line.split() for line in text.splitlines() if line.strip()]
    variables = {words[2]: int(words[1]) for words in lines if words[0] == "c"}
    clauses = [list(map(int, words[:-1])) for words in lines if words[0] not in ("c", "p")]
    return _features(variables, clauses, list(variables))


def read_uvl(text):
    """The leaves are covered. Features and groups alternate, one tab deeper each time."""
    tree, _, rules = text.partition("features\n")[2].partition("\nconstraints")
    variables, groups, above = {}, [], {}
    for tabs, name in re.findall(r'^(\t+)"?([^\s"]+)', tree, re.MULTILINE):
        depth = len(tabs)
        if depth % 2:
            above[depth] = variables[name] = len(variables) + 1
            if depth > 1:
                above[depth - 1].append(variables[name])
        else:
            above[depth] = []
            groups.append((above[depth - 1], name, above[depth]))
    clauses = [[1]]
    for parent, kind, children in groups:
        clauses += [[-child, parent] for child in children]
        clauses += {
            "optional": [],
            "mandatory": [[-parent, child] for child in children],
            "or": [[-parent, *children]],
            "alternative": [[-parent, *children]],
        }[kind]
        if kind == "alternative":
            clauses += [[-a, -b] for a, b in combinations(children, 2)]
    gates = count(len(variables) + 1)
    for rule in filter(str.strip, rules.splitlines()):
        clauses.append([_encode(rule, variables, gates, clauses)])
    parents = {parent for parent, _, _ in groups}
    return _features(variables, clauses, [n for n, v in variables.items() if v not in parents])


def _encode(rule, variables, gates, clauses):
    """A literal that is true when `rule` is. Its definition is added to `clauses`."""
    tokens = ["", *re.findall(r'<=>|=>|[!&|()]|[^\s!&|()"<=]+', rule)[::-1]]

    def either(a, b):
        gate = next(gates)
        clauses.extend([[-gate, a, b], [gate, -a], [gate, -b]])
        return gate

    loosest_first = [
        ("<=>", lambda a, b: either(-either(a, b), -either(-a, -b))),
        ("=>", lambda a, b: either(-a, b)),
        ("|", either),
        ("&", lambda a, b: -either(-a, -b)),
    ]

    def formula(level):
        if level == len(loosest_first):
            return operand()
        (symbol, join), left = loosest_first[level], formula(level + 1)
        while tokens[-1] == symbol:
            tokens.pop()
            left = join(left, formula(level + 1))
        return left

    def operand():
        token = tokens.pop()
        if token == "(":
            inner = formula(0)
            tokens.pop()
            return inner
        return -operand() if token == "!" else variables[token]

    return formula(0)
