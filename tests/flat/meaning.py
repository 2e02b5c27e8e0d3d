"""What a small model means, found by trying every row."""

from itertools import product

from fewest.trees.parameters import ABSENT
from fewest.trees.validity import broken_rules


def valid_rows(model):
    """Every test case, as a tuple of labels."""
    rows = list(product(*(range(parameter.size) for parameter in model.parameters)))
    broken = broken_rules(model, rows)
    labels = [[*parameter.labels, ABSENT] for parameter in model.parameters]
    return {
        tuple(names[value] for names, value in zip(labels, row, strict=True))
        for index, row in enumerate(rows)
        if index not in broken
    }


def selections(model):
    """Every configuration of a feature model, as the selected features' names run together."""
    names = [parameter.column for parameter in model.parameters]
    return {
        "".join(name for name, cell in zip(names, row, strict=True) if cell == "true")
        for row in valid_rows(model)
    }
