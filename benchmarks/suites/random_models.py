"""Seeded models in shapes that the published benchmarks do not have."""

from itertools import accumulate, count
from random import Random

import yaml

from benchmarks.suites.models import ABSENT, flat_model, read_tree
from benchmarks.suites.peer_inputs import write_casa

# Parameters, the sizes to draw from, forbidden tuples, their lengths, and the strength.
FLAT = {
    "narrow": (8, range(6, 13), 10, (2, 3), 2),
    "wide": (250, (2, 2, 3, 4), 60, (2, 3), 2),
    "level": (24, (6,), 8, (2,), 2),
    "skewed": (35, (2, 2, 2, 3, 3, 5, 9), 25, (2, 2, 3), 2),
    "dense": (30, (3, 4, 5), 120, (2, 3, 3), 2),
    "free": (45, range(2, 8), 0, (), 2),
    "switches": (40, (2,), 30, (2, 3, 4), 3),
    "mixed": (18, range(2, 6), 20, (2, 3), 3),
}
# Parameters, the most values, the chance that a parameter is nested, rules, and the strength.
TREES = {
    "shallow": (40, 4, 0.2, 12, 2),
    "deep": (22, 3, 0.8, 5, 2),
    "ruled": (20, 5, 0.3, 30, 2),
    "bushy": (16, 4, 0.4, 8, 3),
}


def flat(random, parameters, choices, rules, lengths):
    """One hidden row breaks no rule, so that the model has a test."""
    sizes = random.choices(choices, k=parameters)
    firsts = list(accumulate(sizes, initial=1))

    def values(chosen):
        return [firsts[p] + random.randrange(sizes[p]) for p in chosen]

    hidden, clauses = set(values(range(parameters))), []
    while len(clauses) < rules:
        forbidden = values(sorted(random.sample(range(parameters), random.choice(lengths))))
        if not hidden.issuperset(forbidden):
            clauses.append([-value for value in forbidden])
    return flat_model(sizes, clauses)


def tree(random, parameters, most_values, nesting, rules):
    """The model's text. A rule that would leave a value in no test is drawn again."""
    root, columns, numbers = {}, [], count()
    for number in range(parameters):
        parts = root
        if columns and random.random() < nesting:
            [parts] = random.choice(random.choice(columns)).values()
        columns.append([{f"v{next(numbers)}": {}} for _ in range(random.randint(2, most_values))])
        parts[f"P{number}"] = columns[-1]
    names = [[name for value in column for name in value] for column in columns]
    for column, named in zip(columns, names, strict=True):
        column[:] = [each if each[name] else name for each, name in zip(column, named, strict=True)]

    def text(constraints):
        return yaml.safe_dump({"tree": root, "constraints": constraints}, sort_keys=False)

    kept = []
    while len(kept) < rules:
        left, right = map(random.choice, random.sample(names, 2))
        rule = f"{left} {random.choice(['req', 'mex', 'mex'])} {right}"
        model = read_tree(text([*kept, rule]))
        cells = (cell for column in model.columns.values() for cell in column.items())
        if all(model.solver.solve([literal]) for cell, literal in cells if cell != ABSENT):
            kept.append(rule)
    return text(kept)


def write_models(folder, seed):
    """Yields each model's file and strength."""
    for name, (*shape, strength) in FLAT.items():
        path = folder / f"flat-{name}-{seed}.citmodel"
        write_casa(flat(Random(path.stem), *shape), strength, path)
        yield path, strength
    for name, (*shape, strength) in TREES.items():
        path = folder / f"tree-{name}-{seed}.yaml"
        path.write_text(tree(Random(path.stem), *shape), encoding="utf-8")
        yield path, strength
