"""Random problems, and what enumerating every row says about them."""

from itertools import combinations, product

from hypothesis import strategies as st

from fewest.engines.covering_arrays.problem import ACCEPT, FREE, REJECT, Diagram, Group, Problem


def accepts(diagram, row):
    node = 0
    while node >= 0:
        parameter, children = diagram.nodes[node]
        node = children[row[parameter]]
    return node == ACCEPT


def satisfies(clause, true):
    return any((abs(x) in true) == (x > 0) for x in clause)


def valid_rows(problem):
    own = problem.offsets[-1]
    written = [*problem.clauses, *(diagram.unless for diagram in problem.diagrams)]
    auxiliary = sorted({abs(x) for clause in written for x in clause if abs(x) > own})
    rows = []
    for row in product(*map(range, problem.sizes)):
        chosen = {problem.variable(p, v) for p, v in enumerate(row)}
        clauses = [*problem.clauses, *(d.unless for d in problem.diagrams if not accepts(d, row))]
        for flags in product([False, True], repeat=len(auxiliary)):
            true = chosen | {x for x, flag in zip(auxiliary, flags, strict=True) if flag}
            if all(satisfies(clause, true) for clause in clauses):
                rows.append(list(row))
                break
    return rows


def tuples_of(problem, rows, full_strength_only=False):
    held = set()
    for row, group in product(rows, problem.groups):
        values = [(p, row[p]) for p in sorted(group.parameters)]
        values = [v for v in values if v[1] != FREE and v not in problem.uncounted]
        top = min(group.strength, len(group.parameters))
        for size in range(top if full_strength_only else 1, top + 1):
            held.update(combinations(values, size))
    return held


@st.composite
def nodes(draw, sizes):
    order = draw(st.permutations(range(len(sizes))))
    levels = sorted(draw(st.lists(st.sampled_from(range(len(sizes))), min_size=1, max_size=6)))
    made = []
    for level in levels:
        later = [index for index, other in enumerate(levels) if other > level]
        child = st.sampled_from([*later, *later, ACCEPT, REJECT])
        made.append((order[level], [draw(child) for _ in range(sizes[order[level]])]))
    return made


@st.composite
def problems(draw, most_parameters=6, most_values=4, most_groups=3):
    """Satisfiable problems: every clause holds for one planted row."""
    sizes = draw(st.lists(st.integers(1, most_values), min_size=1, max_size=most_parameters))
    everything = range(len(sizes))
    groups = [Group(everything, draw(st.integers(1, 4)))]
    for _ in range(draw(st.integers(0, most_groups - 1))):
        members = draw(st.sets(st.sampled_from(everything), min_size=1))
        groups.append(Group(sorted(members), draw(st.integers(1, 4))))
    if len(groups) > 1 and draw(st.booleans()):
        del groups[0]
    bare = Problem(sizes, groups)
    variables = sum(sizes) + draw(st.integers(0, 2))
    row = [draw(st.integers(0, size - 1)) for size in sizes]
    planted = {bare.variable(p, value) for p, value in enumerate(row)}
    literals = st.builds(
        lambda x, sign: x * sign, st.integers(1, variables), st.sampled_from([-1, -1, 1])
    )
    clauses = draw(st.lists(st.lists(literals, min_size=1, max_size=4), max_size=12))
    clauses = [clause for clause in clauses if satisfies(clause, planted)]
    rules = draw(
        st.lists(st.builds(Diagram, nodes(sizes), st.lists(literals, max_size=2)), max_size=3)
    )
    rules = [rule for rule in rules if accepts(rule, row) or satisfies(rule.unless, planted)]
    absent = draw(st.sets(st.sampled_from(everything)))
    return Problem(
        sizes, groups, clauses, frozenset((p, sizes[p] - 1) for p in absent), diagrams=rules
    )


def partial_rows(rows, **limits):
    def blank(row, gaps):
        return [FREE if p in gaps else value for p, value in enumerate(row)]

    return st.lists(st.builds(blank, st.sampled_from(rows), st.sets(st.integers(0, 6))), **limits)
