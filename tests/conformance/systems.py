"""Judges a suite by trying every system of a few states. It shares no code with Fewest.

A table has a row for each state, from input to (target, output). State 0 is the start.
"""


def wrong_survivor(model, words, most_states):
    """A system that passes the words and yet differs from the model, or None.

    Systems are built as the words need their transitions, so each is met once, up to renaming.
    """
    stack = [({}, 1, [(tuple(expected(model, word)), 0, 0) for word in words])]
    while stack:
        system, count, runs = stack.pop()
        if not may_differ(model, system):
            continue
        if not runs:
            return system
        # Of the missing transitions, take the one with the fewest possible targets.
        best = None
        for now, (symbol, output) in dict.fromkeys((now, steps[at]) for steps, at, now in runs):
            options = []
            for target in range(min(count + 1, most_states)):
                grown = system | {(now, symbol): (target, output)}
                if (waiting := advanced(grown, runs)) is not None:
                    options.append((grown, max(count, target + 1), waiting))
            best = options if best is None else min(best, options, key=len)
            if len(best) <= 1:
                break
        stack += best
    return None


def advanced(system, runs):
    """The runs that wait for a transition. None if one fails, or two can never both pass."""
    waiting, futures = [], {}
    for steps, at, now in runs:
        while at < len(steps) and (now, steps[at][0]) in system:
            now, answer = system[now, steps[at][0]]
            if answer != steps[at][1]:
                return None
            at += 1
        future = futures.setdefault(now, {})
        for symbol, output in steps[at:]:
            answer, future = future.setdefault(symbol, (output, {}))
            if answer != output:
                return None
        if at < len(steps):
            waiting.append((steps, at, now))
    return waiting


def expected(model, word):
    now = 0
    for symbol in word:
        now, output = model[now][symbol]
        yield symbol, output


def may_differ(model, system):
    """A transition that the system lacks could have any output."""
    pairs = [(0, 0)]
    for state, now in pairs:
        for symbol, (target, output) in model[state].items():
            if (now, symbol) not in system or system[now, symbol][1] != output:
                return True
            if (pair := (target, system[now, symbol][0])) not in pairs:
                pairs.append(pair)
    return False


def as_dot(table):
    edges = (
        f's{state} -> s{target} [label="{symbol}/{output}"]'
        for state, row in enumerate(table)
        for symbol, (target, output) in row.items()
    )
    return "\n".join(["digraph {", "__start0 -> s0", *edges, "}"])


def events_of(suite):
    return [[step.event for step in test.steps if step.event] for test in suite]
