"""Writes a model whose constraints are clauses in the formats that other tools read."""


def values_of(model):
    """Each (column, cell), in the order in which clauses and CASA files number them."""
    return [(name, cell) for name, cells in model.columns.items() for cell in cells]


def pict_text(model):
    values = values_of(model)

    def term(literal):
        name, cell = values[abs(literal) - 1]
        return f"[{name}] {'=' if literal > 0 else '<>'} {cell}"

    lines = [f"{name}: {', '.join(cells)}" for name, cells in model.columns.items()]
    lines += ["", *(" OR ".join(map(term, clause)) + ";" for clause in model.clauses)]
    return "\n".join(lines) + "\n"


def write_casa(model, strength, path):
    """Returns `path` and the file of constraints beside it."""
    sizes = " ".join(str(len(cells)) for cells in model.columns.values())
    path.write_text(f"{strength}\n{len(model.columns)}\n{sizes}\n", encoding="utf-8")
    lines = [len(model.clauses)]
    for clause in model.clauses:
        lines += [len(clause), " ".join(f"{'+-'[each < 0]} {abs(each) - 1}" for each in clause)]
    constraints = path.with_suffix(".constraints")
    constraints.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path, constraints
