"""Random trees, with their test cases and tuples found by plain enumeration."""

import operator
from fractions import Fraction
from itertools import combinations, count, product
from random import Random

from hypothesis import strategies as st

import fewest

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: Fraction(left) / right,
    "//": operator.floordiv,
    "%": operator.mod,
}
CONNECTIVES = {
    "and": lambda left, right: left and right,
    "or": lambda left, right: left or right,
    "->": lambda left, right: right or not left,
    "<->": operator.eq,
}


def random_trees(nodes=14, rules=3, formulas=True):
    seeds = st.integers(0, 2**32)
    return seeds.map(lambda seed: RandomTree(seed, nodes, rules, formulas))


class RandomTree:
    """Nodes are named by their paths. A selection is the set of the paths that are present."""

    def __init__(self, seed, nodes, rules, formulas):
        self.random = random = Random(seed)
        self.kind, self.children, self.parent = {}, {}, {}
        self.serial, self.read = count(1), {}
        self.shape = self._grow("", random.randint(nodes // 2, nodes), random.choice("&&&|"))
        self.paths = [path for path in self.kind if path]
        self.parameters = {
            path: self._choices(path)
            for path, kind in self.kind.items()
            if kind == "|" and self.kind.get(self.parent.get(path)) != "|"
        }
        self.numeric = [
            path
            for path, values in self.parameters.items()
            if path and any(number_of(value) is not None for value in values)
        ]
        self.rules = [
            self.formula(3) if formulas and random.random() < 0.7 else self._relation()
            for _ in range(random.randint(0, rules))
        ]
        self.unconstrained = self._selections("")
        self.selections = self.satisfying([holds for _, holds in self.rules])

    def __repr__(self):
        return repr(self.data)

    @property
    def data(self):
        return {"tree": self.shape, "constraints": [text for text, _ in self.rules]}

    def satisfying(self, tests):
        return [s for s in self.unconstrained if all(holds(s) for holds in tests)]

    def _grow(self, path, size, kind):
        random = self.random
        self.kind[path], self.children[path] = (kind if size else "leaf"), []
        if not size:
            return None
        width = min(size, random.randint(1, 4))
        shares = [0] * width
        for _ in range(size - width):
            shares[random.randrange(width)] += 1
        bodies = {}
        for share in shares:
            serial = next(self.serial)
            numbered = kind == "|" and not share and random.random() < 0.7
            name = str(serial - 5) if numbered else f"n{serial}"
            child = f"{path}.{name}" if path else name
            self.children[path].append(child)
            self.parent[child] = path
            bodies[name] = self._grow(
                child, share, random.choice("&&|" if kind == "|" else "||||&")
            )
        if kind == "&":
            return bodies
        return [name if body is None else {name: body} for name, body in bodies.items()]

    def _choices(self, path):
        return [
            value
            for child in self.children[path]
            for value in (self._choices(child) if self.kind[child] == "|" else [child])
        ]

    def _selections(self, path):
        below = [self._selections(child) for child in self.children[path]]
        if self.kind[path] == "|":
            return [selection | {path} for options in below for selection in options]
        return [frozenset([path]).union(*parts) for parts in product(*below)]

    def _relation(self):
        one, other = self.random.choice(self.paths), self.random.choice(self.paths)
        if self.random.random() < 0.5:
            return f"{one} req {other}", lambda s: one not in s or other in s
        return f"{one} mex {other}", lambda s: one not in s or other not in s

    def formula(self, depth):
        random = self.random
        form = random.choice(["node", "compare", "in"] + ["not", "count", "two", "two"] * depth)
        if form == "not":
            text, holds = self.formula(depth - 1)
            return f"not ({text})", lambda s: not holds(s)
        if form == "two":
            (left, one), (right, other) = self.formula(depth - 1), self.formula(depth - 1)
            word, join = random.choice(list(CONNECTIVES.items()))
            return f"({left}) {word} ({right})", lambda s: join(one(s), other(s))
        symbol, test = random.choice(list(COMPARISONS.items()))
        if form == "count":
            texts, tests = zip(*[self.formula(depth // 2) for _ in range(4)], strict=True)
            bound = random.randint(0, 4)
            text = f"count({', '.join(texts)}) {symbol} {bound}"
            return text, lambda s: test(sum(holds(s) for holds in tests), bound)
        if form == "compare" and self.numeric:
            return self._comparison(symbol, test)
        if form == "in" and self.numeric:
            parameter = random.choice(self.numeric)
            values = self.parameters[parameter]
            listed = random.sample(values, random.randint(1, len(values)))
            word = random.choice(["in", "not in"])
            names = ", ".join(value.split(".")[-1] for value in listed)
            return f"{parameter} {word} ({names})", lambda s: s.isdisjoint(listed) != (word == "in")
        node = random.choice(self.paths)
        return f'"{node}"', lambda s: node in s

    def _comparison(self, symbol, test):
        """It says that it fails where a parameter has no number, as the language demands."""
        self.read, self.divisors = {}, []
        (left, one), (right, other) = self.term(2), self.term(self.random.randint(0, 1))
        numbers = {
            parameter: [v for v in self.parameters[parameter] if number_of(v) is not None]
            for parameter in self.read
        }
        guards = [
            f"{p} in ({', '.join(str(number_of(v)) for v in vs)})" for p, vs in numbers.items()
        ]
        divisors = self.divisors.copy()
        guards += [f"{name} + 0 != 0" for name, _ in divisors]

        def holds(s):
            if any(s.isdisjoint(values) for values in numbers.values()):
                return False
            if any(divisor(s) == 0 for _, divisor in divisors):
                return False
            return symbol == "!=" if None in (one(s), other(s)) else test(one(s), other(s))

        return " and ".join([*guards, f"{left} {symbol} {right} + 0"]), holds

    def term(self, depth, explicit=False):
        """A term that reads some parameter, so that it is never a constant division by zero."""
        random = self.random
        if not depth:
            parameter = random.choice(self.numeric)
            values = self.read[parameter] = self.parameters[parameter]
            name = f"number({parameter})" if explicit else parameter
            return name, lambda s: next((number_of(v) for v in values if v in s), None)
        constant = random.choice(["0", "2", "3", "0.5"])
        left, one = self.term(depth - 1, explicit)
        right, other = random.choice(
            [self.term(0, explicit), (constant, lambda _: Fraction(constant))]
        )
        symbol = random.choice(["+", "+", "-", "-", "*", "*", "/", "//", "%"])
        if symbol in ("/", "//", "%") and right != constant and not explicit:
            self.divisors.append((right, other))

        def value(s):
            if None in (one(s), other(s)) or (other(s) == 0 and symbol in ("/", "//", "%")):
                return None
            return OPERATIONS[symbol](one(s), other(s))

        return f"({left} {symbol} {right})", value

    def leaves(self, selection):
        return frozenset(path for path in selection if self.kind[path] == "leaf")

    def values(self, selection):
        return sorted(v for values in self.parameters.values() for v in values if v in selection)

    def tuples(self, selections, strength):
        """The tuples of `strength` values, and the whole of each test case that has fewer."""
        return {
            part
            for values in map(self.values, selections)
            for part in combinations(values, min(strength, len(values)))
            if part
        }

    def selection_with(self, leaves):
        (selection,) = [s for s in self.selections if self.leaves(s) == frozenset(leaves)]
        return selection


def number_of(path):
    name = path.split(".")[-1]
    return None if name.startswith("n") else int(name)


def every_case(model):
    return fewest.generate(model, strength="all")


def model_of(data):
    return fewest.load(data)
