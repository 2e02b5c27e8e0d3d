"""Judges PICT-style output against its model. It shares no code with Fewest.

It reads only models that PICT accepts, and makes no attempt to explain a bad one.
"""

import operator
import re
from dataclasses import dataclass, field
from itertools import combinations, count, product

from pysat.solvers import Minisat22

TOKEN = re.compile(
    r'\s*("(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|is(?:negative|positive)\s*\([^)]*\)'
    r"|if|then|else|and|or|not|in|like|<>|<=|>=|[-+]?[0-9.]+|\S)",
    re.IGNORECASE,
)
FIRST_CONSTRAINT = re.compile(r"\s*(if|not|\(|\s)*(\[|is(negative|positive)\s*\(|$)", re.IGNORECASE)
RELATIONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(eq=False)
class Value:
    names: list[str]
    negative: bool
    variable: int
    meaning: float | str = ""


@dataclass(eq=False)
class Parameter:
    name: str
    strength: int | None
    values: list[Value] = field(default_factory=list)


class Model:
    """`options` maps an option's letter to the text after its colon."""

    def __init__(self, text, options):
        spelt = {"space": " ", "tab": "\t"}
        self.options = options
        self.separator = spelt.get(options.get("d"), options.get("d", ","))
        self.bar = spelt.get(options.get("a"), options.get("a", "|"))
        self.marker = options.get("n", "~")
        self.fold = str if "c" in options else str.upper
        self.variables = count(1)
        self.solver = Minisat22()
        self.parameters = {}
        self.sub_models = []
        lines = [line for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
        while lines and not FIRST_CONSTRAINT.match(lines[0]):
            line = lines.pop(0).strip()
            (self.add_sub_model if line.startswith("{") else self.add_parameter)(line)
        self.tokens = TOKEN.findall("".join(lines))[::-1]
        while self.tokens:
            self.add_constraint()

    def add_parameter(self, line):
        name, listed = line.split(":" if ":" in line else self.separator, 1)
        name, strength = re.fullmatch(r"(.*?)\s*(?:@\s*(\d+)\s*)?", name).groups()
        parameter = Parameter(name, strength and int(strength))
        written = []
        for text in map(str.strip, listed.split(self.separator)):
            if text[:1] + text[-1:] == "<>" and self.fold(text[1:-1]) in self.parameters:
                earlier = self.parameters[self.fold(text[1:-1])].values
                written += [(tuple(value.names), value.negative) for value in earlier]
                continue
            text = re.sub(r"\(\s*[1-9]\d*\s*\)$", "", text)
            negative = text.startswith(self.marker)
            written.append((tuple(n.strip() for n in text[negative:].split(self.bar)), negative))
        for names, negative in dict.fromkeys(written):
            parameter.values.append(Value(list(names), negative, next(self.variables)))
        try:
            meanings = [float(value.names[0]) for value in parameter.values]
        except ValueError:
            meanings = [self.fold(value.names[0]) for value in parameter.values]
        for value, meaning in zip(parameter.values, meanings, strict=True):
            value.meaning = meaning
        self.solver.add_clause([value.variable for value in parameter.values])
        for one, other in combinations(parameter.values, 2):
            self.solver.add_clause([-one.variable, -other.variable])
        self.parameters[self.fold(name)] = parameter

    def add_sub_model(self, line):
        members, strength = re.fullmatch(r"\{(.*)\}\s*(?:@\s*(\d+))?", line).groups()
        names = members.strip().split("," if "," in members else self.separator)
        found = [self.parameters.get(self.fold(name.strip())) for name in names]
        if None not in found:
            self.sub_models.append((list(dict.fromkeys(found)), strength and int(strength)))

    def any_of(self, literals):
        literals, gate = list(literals), next(self.variables)
        self.solver.append_formula([[-gate, *literals], *([gate, -each] for each in literals)])
        return gate

    def all_of(self, literals):
        return -self.any_of(-literal for literal in literals)

    def takes(self, word):
        return self.tokens[-1].lower() == word and bool(self.tokens.pop())

    def add_constraint(self):
        end = len(self.tokens) - self.tokens[::-1].index(";") - 1
        try:
            if self.takes("if"):
                condition = self.predicate()
                clauses = [[-condition, self.takes("then") and self.predicate()]]
                clauses += [[condition, self.predicate()]] if self.takes("else") else []
            else:
                clauses = [[self.predicate()]]
            self.solver.append_formula(clauses)
        except KeyError:  # PICT skips a constraint that names an unknown parameter.
            pass
        del self.tokens[end:]

    def predicate(self):
        options = [[self.clause()]]
        while self.tokens[-1].lower() in ("and", "or"):
            if self.tokens.pop().lower() == "or":
                options.append([])
            options[-1].append(self.clause())
        return self.any_of(map(self.all_of, options))

    def clause(self):
        if self.takes("not"):
            return -self.clause()
        if self.takes("("):
            inner = self.predicate()
            self.tokens.pop()
            return inner
        if self.tokens[-1].lower().startswith("is"):
            word, name = self.tokens.pop()[:-1].split("(")
            named = self.fold(name.lstrip())
            subjects = [self.parameters[named]] if named else self.parameters.values()
            negative = self.any_of(v.variable for p in subjects for v in p.values if v.negative)
            return negative if "negative" in word.lower() else -negative
        values = self.parameters[self.literal()].values
        sign = -1 if self.takes("not") else 1
        return sign * self.any_of(self.matches(values))

    def literal(self):
        token = self.tokens.pop()
        return self.fold(re.sub(r"\\(.)", r"\1", token[1:-1])) if token[0] in '"[' else float(token)

    def matches(self, values):
        if self.takes("in"):
            listed = []
            while self.tokens.pop() != "}":
                listed.append(self.literal())
            return [value.variable for value in values if value.meaning in listed]
        if self.takes("like"):
            pattern = "".join({"*": ".*", "?": "."}.get(c, re.escape(c)) for c in self.literal())
            return [value.variable for value in values if re.fullmatch(pattern, value.meaning)]
        holds = RELATIONS[self.tokens.pop()]
        if self.tokens[-1].startswith("["):
            pairs = product(values, self.parameters[self.literal()].values)
            met = [(a.variable, b.variable) for a, b in pairs if holds(a.meaning, b.meaning)]
            return list(map(self.all_of, met))
        literal = self.literal()
        return [value.variable for value in values if holds(value.meaning, literal)]

    def wanted_sets(self):
        """The sets of parameters whose valid tuples the suite must hold."""
        inputs = [p for p in self.parameters.values() if not p.name.startswith("$")]
        loose = [p for p in inputs if all(p not in members for members, _ in self.sub_models)]
        most = len(loose) + len(self.sub_models)
        asked = self.options.get("o", min(most, 2))
        order = most if asked == "max" else int(float(asked))
        limits = [(set(members), strength or order) for members, strength in self.sub_models]
        for members, strength in self.sub_models:
            yield from combinations(members, min(strength or order, len(members)))
        for level in {p.strength or order for p in inputs}:
            pool = [p for p in inputs if (p.strength or order) >= level]
            for chosen in combinations(pool, min(level, len(pool))):
                if all(len(members.intersection(chosen)) <= most for members, most in limits):
                    yield chosen

    def read_row(self, line):
        """For each parameter, the values that its cell may stand for. Cells may hold tabs."""
        row, line = {}, line + "\t"
        for parameter in self.parameters.values():
            spellings = {}
            for value in parameter.values:
                for name in value.names:
                    spellings.setdefault(self.marker * value.negative + name, []).append(value)
            if parameter.name.startswith("$"):
                spellings["?"] = parameter.values
            cell = max((text for text in spellings if line.startswith(text + "\t")), key=len)
            row[parameter], line = spellings[cell], line[len(cell) + 1 :]
        return row

    def faults(self, output):
        """A line for each invalid row and each missing tuple."""
        header, *lines = output.removesuffix("\n").split("\n")
        if header != "\t".join(parameter.name for parameter in self.parameters.values()):
            yield f"wrong header: {header}"
        negatives = [v.variable for p in self.parameters.values() for v in p.values if v.negative]
        self.solver.append_formula([[-one, -other] for one, other in combinations(negatives, 2)])
        positive_rows, holders = 0, {}
        for index, line in enumerate(lines):
            row = self.read_row(line)
            cells = [self.any_of(value.variable for value in values) for values in row.values()]
            if not self.solver.solve(cells):
                yield f"invalid row: {line}"
            if not any(values[0].negative for values in row.values()):
                positive_rows |= 1 << index
            for value in (value for values in row.values() for value in values):
                holders[value] = holders.get(value, 0) | 1 << index
        if positive_rows & (positive_rows + 1):
            yield "a negative row comes before a positive one"
        for parameters in self.wanted_sets():
            for values in product(*(parameter.values for parameter in parameters)):
                rows = -1
                for value in values:
                    rows &= holders.get(value, 0)
                if rows & positive_rows:
                    continue
                # A negative row will do only for a tuple that no positive row can hold.
                assumed = [value.variable for value in values]
                if self.solver.solve(assumed + ([-n for n in negatives] if rows else [])):
                    named = zip(parameters, values, strict=True)
                    yield "missing: " + ", ".join(f"{p.name}={v.names[0]}" for p, v in named)
