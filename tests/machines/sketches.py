"""Small machines written one transition a line, and random finite ones."""

from random import Random

from fewest.formats.machines.yaml_reader import machine_from_nodes
from fewest.formats.yaml_nodes import from_python

PARTS = ("input", "guard", "action", "output")


def sketch(*lines, **sections):
    """Each line is `source target | input | guard | action | output`. Ids are t1, t2..."""
    transitions = {}
    for number, line in enumerate(lines, 1):
        ends, *parts = (part.strip() for part in line.split("|"))
        fields = dict(zip(("from", "to"), ends.split(), strict=True))
        transitions[f"t{number}"] = fields | dict(zip(PARTS, parts, strict=False))
    data = {"start": lines[0].split()[0], "transitions": transitions, **sections}
    return machine_from_nodes(from_python(data))


VARIABLES = {"x": "int 0..3", "y": "int -2..2", "n": "int 0..2", "on": "bool"}
GUARDS = [
    *("", "", "", "on", "not on", "x < 2", "x == 3", "y != 0", "x > y", "x + y == 3"),
    *("x % 2 == 1 and y < 0", "on or y == -2", "4 // y == -2", "x == 2 and y == 2"),
]
INPUT_GUARDS = ["n == x", "n > y", "n != 1", "n + x < 3"]
ACTIONS = [
    *("", "", "x += 1", "x = 0", "y -= 1", "y = x - 1", "on = not on", "y = -y"),
    "if on:\n  x = 3\nelse:\n  y += 2",
]
INPUT_ACTIONS = ["x = n", "y += n", "on = n == 2"]
OUTPUTS = ["", "Show(x)", "Show(y)", "Beep()", "if on: Show(x + y)"]


def random_line(random: Random, source=None, target=None):
    has_input = random.random() < 0.5
    parts = (
        f"{source or random.choice('abc')} {target or random.choice('aabbccz')}",
        random.choice(["Put(n)", "Set(n)"] if has_input else ["Go()", "Stop()"]),
        random.choice(GUARDS + INPUT_GUARDS * 2 * has_input),
        random.choice(ACTIONS + INPUT_ACTIONS * 2 * has_input),
        random.choice(OUTPUTS),
    )
    return "|".join(parts)


def random_lines(random: Random):
    spine = [random_line(random, *ends) for ends in ("ab", "bc", "cz")]
    return spine + [random_line(random) for _ in range(random.randint(2, 6))]


def finite(lines, *, has_exit=True):
    return sketch(*lines, variables=VARIABLES, **({"exit": "z"} if has_exit else {}))
