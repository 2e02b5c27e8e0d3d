"""Prints a set's results as Markdown."""

from statistics import geometric_mean

from benchmarks.measuring import print_header, print_row
from benchmarks.suites.recorded import recorded_sizes
from benchmarks.suites.targets import Line, all_sound

OWN = "fewest"


def _reference(chosen, case, peers):
    recorded = {t: n for t, n in recorded_sizes(case).items() if n and t != "lower-bound"}
    if chosen.rival:
        return recorded[chosen.rival]
    return min(recorded.values() or (run.size for run in peers.values() if run.size), default=None)


def _number(value, form=","):
    return "" if value is None else format(value, form)


def _size(run):
    if run.failure:
        return run.failure.partition(":")[0]
    return f"{run.rows:,}" + (
        " (unchecked)" if run.faults is None else " (faulty)" * bool(run.faults)
    )


def _recorded(line, tool):
    sizes = recorded_sizes(line.case)
    return _number(sizes.get(tool)) or "none" * (tool in sizes)


def _peer(line, tool):
    if (run := line.peers.get(tool)) is None:
        return ""
    seconds = run.wall if run.reached_cpu is None else run.reached_cpu
    return _size(run) + f" in {seconds:.2f} s" * (not run.failure)


def _seconds_taken(line):
    return _number(line.own.reached_wall, ".2f") or "not reached"


def _race_columns():
    def share(line):
        own, theirs = line.own.reached_wall, line.peers["fastca"].reached_cpu
        return _number(own / theirs if own and theirs > 1 else None, ".3f")

    return {
        "FastCA's rows": lambda line: _size(line.peers["fastca"]),
        "FastCA, s": lambda line: f"{line.peers['fastca'].reached_cpu:.2f}",
        "Fewest's rows": lambda line: _size(line.own),
        "Fewest, wall s": _seconds_taken,
        "Fewest, CPU s": lambda line: _number(line.own.reached_cpu, ".2f"),
        "Share of FastCA's time": share,
    }


def _size_columns(chosen, tools):
    return {
        "Rows": lambda line: _size(line.own),
        "Lower bound": lambda line: _number(line.own.lower_bound),
        "Wall s": lambda line: f"{line.own.wall:.2f}",
        "CPU s": lambda line: f"{line.own.cpu:.2f}",
        "MB": lambda line: f"{line.own.megabytes:,}",
        chosen.rival or "Best known": lambda line: _number(line.reference),
        "Ratio": lambda line: _number(line.ratio, ".3f"),
        **{f"{t}, recorded": lambda line, t=t: _recorded(line, t) for t in chosen.shown},
        **{f"{t}, here": lambda line, t=t: _peer(line, t) for t in tools},
    }


def _print_comparison(name, pairs):
    ratios = [own / other for own, other in pairs if own and other]
    if ratios:
        smaller, larger = sum(r < 1 for r in ratios), sum(r > 1 for r in ratios)
        print(
            f"- Against {name}: geometric mean {geometric_mean(ratios):.4f} over {len(ratios)}; "
            f"smaller on {smaller}, larger on {larger}."
        )


def print_set(name, chosen, results):
    """Returns whether every target was met, on the cases that have been run."""
    lines = []
    for case in chosen.cases:
        peers = results.of(name, case)
        own = peers.pop(OWN, None)
        if own and (not chosen.is_race or own.target == peers["fastca"].rows):
            lines.append(Line(case, own, peers, _reference(chosen, case, peers)))
    print(f"\n## {chosen.title}\n\nRun: {len(lines)} of {len(chosen.cases)} cases.\n")
    if not lines:
        return True
    tools = list(dict.fromkeys(tool for line in lines for tool in line.peers))
    columns = _race_columns() if chosen.is_race else _size_columns(chosen, tools)
    columns = {title: cell for title, cell in columns.items() if any(map(cell, lines))}
    print_header(["Model", "t", *columns])
    for line in lines:
        print_row([line.case.path.stem, line.case.strength, *(c(line) for c in columns.values())])
    print()
    if not chosen.is_race:
        sizes = [line.own.size for line in lines]
        others = {chosen.rival or "the best known": [line.reference for line in lines]}
        for tool in chosen.shown:
            others[f"{tool}, recorded"] = [recorded_sizes(x.case).get(tool) for x in lines]
        for tool in tools:
            others[f"{tool}, here"] = [tool in x.peers and x.peers[tool].size for x in lines]
        for label, theirs in others.items():
            _print_comparison(label, zip(sizes, theirs, strict=True))
        minimal = sum(x.own.size is not None and x.own.size == x.own.lower_bound for x in lines)
        print(f"- Proved minimal: {minimal}. Slowest: {max(x.own.wall for x in lines):.2f} s.\n")
    verdicts = [each for target in (all_sound, *chosen.targets) for each in target(lines)]
    print_header(["Target", "Measured", "Verdict"], labels=3)
    for wording, figure, is_met in verdicts:
        print_row([wording, figure, "met" if is_met else "MISSED"])
    return all(is_met for *_, is_met in verdicts)
