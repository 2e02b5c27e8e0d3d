"""Small random models, and their answers by brute force."""

from itertools import combinations, product

from hypothesis import strategies as st

import fewest
from tests.support import loaded, saved

WEB = """
tree:
  OS: [linux, mac, windows]
  Browser: [firefox, safari]
  Database:
    - sqlite
    - postgres:
        Version: [15, 16]
constraints:
  - safari req mac
"""


def model_of(source):
    return loaded(source) if isinstance(source, str) else fewest.load(source)


def suite_of(rows):
    return saved(rows.lstrip("\n"), "suite.csv") if isinstance(rows, str) else rows


def checked(model, rows, **options):
    return fewest.check(model, suite_of(rows), **options)


def kept(model, rows, **options):
    return fewest.generate(model, keep=suite_of(rows), **options)


def statuses(suite):
    return [test["status"] for test in suite.to_json()["tests"]]


def ids(tests):
    return [test["id"] for test in tests]


def as_dicts(result):
    table = result.table()
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]


class Sketch:
    """Columns A, B, ... with values a0, a1, ...; N is present only under a0, if it is nested."""

    def __init__(self, sizes, nested, forbidden):
        self.values = {
            column: [f"{column.lower()}{index}" for index in range(size)]
            for column, size in zip("ABCD", sizes, strict=False)
        }
        tree = {column: list(values) for column, values in self.values.items()}
        if nested:
            tree["A"][0] = {"a0": {"N": ["n0", "n1"]}}
            self.values["N"] = ["n0", "n1"]
        known = {value for values in self.values.values() for value in values}
        self.forbidden = [pair for pair in forbidden if set(pair) <= known]
        rules = [f"{one} mex {other}" for one, other in self.forbidden]
        self.model = model_of({"tree": tree, "constraints": rules})
        self.description = (tree, rules)
        options = [[*values, ""] if c == "N" else values for c, values in self.values.items()]
        self.rows = [dict(zip(self.values, row, strict=True)) for row in product(*options)]
        self.cases = [row for row in self.rows if self.allows(row)]

    def __repr__(self):
        return repr(self.description)

    def allows(self, row):
        held = set(row.values())
        nests = "N" not in row or (row["A"] == "a0") == bool(row["N"])
        return nests and not any(held.issuperset(pair) for pair in self.forbidden)


def pairs_of(rows):
    held = (sorted((c, v) for c, v in row.items() if v and c in "ABCDN") for row in rows)
    return {pair for values in held for pair in combinations(values, 2)}


_names = st.sampled_from([f"{letter}{index}" for letter in "abcdn" for index in range(3)])
sketches = st.builds(
    Sketch,
    st.lists(st.integers(2, 3), min_size=2, max_size=4),
    st.booleans(),
    st.lists(st.tuples(_names, _names), max_size=5),
).filter(lambda sketch: sketch.cases)


def some_of(rows):
    return st.lists(st.sampled_from(rows), min_size=1, max_size=8)
