"""Small machines written one transition a line, and strategies that draw finite ones."""

from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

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


# Each family's inputs are few, or fall into few classes that all its expressions treat alike.
# With one value of each class, exhaustive search is exact. No input is read in a later step.
INPUT_VALUES = {
    "n": range(3),
    "w": [Fraction(hundredths, 100) for hundredths in (0, 25, 49, 50, 51, 75, 100)],
    "m": ["Idle", "Busy", "Off"],
    "s": ["", "a", "b", "c", "aa", "ab", "ac", "ba", "bb", "cc"],
}


def any_of(*parts):
    return st.one_of(st.just(part) if isinstance(part, str) else part for part in parts)


def compared(left, right):
    relations = st.sampled_from(["<", "==", ">", "!=", "<=", ">="])
    return st.builds("{} {} {}".format, st.sampled_from(left), relations, st.sampled_from(right))


class Family(NamedTuple):
    """The parts of machines that reach finitely many configurations, whatever their types allow."""

    variables: dict
    conditions: st.SearchStrategy
    actions: list
    shown: list
    # For each input parameter, the conditions and the actions that read it.
    inputs: dict
    # Whether every impossible goal must be proved so. If not, it may stay unknown.
    provable: bool = True
    # The events of transitions without parameters. "" needs no input.
    plain_events: tuple = ("Put", "Set")

    def __repr__(self):
        return f"Family({self.variables})"


FAMILIES = {
    "integers": Family(
        {"x": "int 0..3", "y": "int -2..2", "n": "int 0..2"},
        compared(["x", "y", "x + y", "x % 2", "4 // y", "abs(y)"], ["1", "0", "2", "-2", "y"]),
        ["x += 1", "x = 0", "y -= 1", "y = x - 1", "y = -y", "if on:\n  x = 3\nelse:\n  y += 2"],
        ["x", "y", "x + y"],
        {"n": (compared(["n", "n + x"], ["x", "y", "1"]), ["x = n", "y += n", "on = n == 2"])},
    ),
    "counters": Family(
        {"c": "int", "n": "int 0..2"},
        compared(["c", "c % 2", "c % 3", "c // 4"], ["1", "0", "7", "12", "20"]),
        ["if c < 20: c += 2", "c = min(c + 3, 21)", "c = max(c - 4, -4)", "c = (c + 6) % 14"],
        ["c", "c > 10"],
        {"n": (compared(["n", "c - n"], ["1", "9"]), ["if c < 20: c += 2 * n", "c = n"])},
        provable=False,
    ),
    "reals": Family(
        {"r": "real 0..2", "n": "int 0..2", "w": "real 0..1"},
        compared(["r", "3 * r", "r % 0.5", "int(r)", "1 / r"], ["0.75", "0", "1", "1.5", "0.3"]),
        ["r += 0.25", "r -= 0.5", "r = 2 - r", "r = min(2 * r, 2)", "r = int(r)"],
        ["r", "r / 3"],
        {
            "n": (compared(["n", "n / 2"], ["r", "0.5"]), ["r = n / 4", "r += n / 2"]),
            "w": (compared(["w"], ["0.5"]), ["r = int(2 * w)", "on = w > 0.5"]),
        },
        provable=False,
    ),
    "text": Family(
        {"mode": INPUT_VALUES["m"], "m": INPUT_VALUES["m"], "t": "str", "s": "str"},
        any_of("mode == Idle", "mode != Off", "mode in (Busy, Off)", "t", "t == 'ab'")
        | any_of("'b' in t", "t.endswith('a')", compared(["len(t)"], ["1", "2"])),
        [
            *("mode = Busy", "mode = Off if on else Idle", "t = ''"),
            *("if len(t) < 2: t += 'a'", "if len(t) < 2: t = 'b' + t"),
        ],
        ["t", "mode", "len(t)"],
        {
            "m": (any_of("m == mode", "m != Idle"), ["mode = m", "on = m == Off"]),
            "s": (
                any_of("s == t", "s == 'a'", "s.startswith('a')", "len(s) > 1"),
                ["on = s == t", "if s in ('a', 'bb'): t = s"],
            ),
        },
        provable=False,
    ),
    "products": Family(
        {"x": "int", "y": "int -40..40", "n": "int 0..2"},
        compared(["x * y", "x ** 2", "x % y", "y // x", "x * x - y"], ["4", "0", "1", "-2", "y"]),
        ["x = (x * x + 1) % 5", "y = (x * y + 2) % 4 - 1", "x = y * y", "y = x % 3", "y = 2 % x"],
        ["x * y", "x"],
        {"n": (compared(["n * x", "n * n", "y % n"], ["2", "x"]), ["x = n * n", "y = n * x % 3"])},
        provable=False,
    ),
}

# No step is a fault, so that no input has to be avoided for what follows it.
AUTOMATIC = Family(
    {"x": "int 0..3", "n": "int 0..2"},
    compared(["x", "x % 2"], ["1", "0", "2", "3"]),
    ["x = min(x + 1, 3)", "x = 0", "x = 3 - x"],
    ["x"],
    {"n": (compared(["n"], ["x", "1"]), ["x = n"])},
    plain_events=("", "", "Put"),
)


@st.composite
def lines(draw, family, ends=None):
    """One transition, as `sketch` takes it."""
    ends = ends or draw(st.sampled_from("abc")) + draw(st.sampled_from("abcz"))
    parameter = draw(st.sampled_from([*family.inputs, ""]))
    event = draw(st.sampled_from(["Put", "Set"] if parameter else family.plain_events))
    event += f"{parameter.upper()}({parameter})"
    parts = [draw(part) for part in _parts(family, parameter)]
    return "|".join([" ".join(ends), event, *parts])


def _parts(family, parameter):
    """Strategies for a guard, an action and an output."""
    on_input, input_actions = family.inputs.get(parameter, (st.nothing(), []))
    atoms = any_of(family.conditions, on_input, "on", "not on")
    joined = st.builds("{} {} {}".format, atoms, any_of("and", "or", "and not"), atoms)
    outputs = [f"Show({each})" for each in family.shown]
    return (
        st.sampled_from([st.just(""), st.just(""), atoms, atoms, joined]).flatmap(lambda it: it),
        st.sampled_from([*family.actions, *input_actions * 2, "on = not on", ""]),
        st.sampled_from([*outputs, f"if on: {outputs[0]}", "Beep()", ""]),
    )


def bodies(family):
    """A path from the start `a` to `z`, and some more transitions."""
    path = st.tuples(*(lines(family, ends) for ends in ("aa", "ab", "bc", "cz")))
    return st.builds(lambda path, more: [*path, *more], path, st.lists(lines(family), max_size=5))


def finite(family, body, has_exit):
    variables = family.variables | {"on": "bool"}
    return sketch(*body, variables=variables, **({"exit": "z"} if has_exit else {}))


def machines(family):
    return st.builds(finite, st.just(family), bodies(family), st.booleans())


@st.composite
def versions(draw, family, has_exit):
    """A machine, and the same with a part or two drawn anew and perhaps a transition deleted."""
    old = draw(bodies(family))
    new = list(old)
    for at in draw(st.lists(st.integers(0, len(old) - 1), min_size=1, max_size=2)):
        ends, event, *parts = new[at].split("|")
        part = draw(st.integers(0, 2))
        parts[part] = draw(_parts(family, event[:-1].partition("(")[2])[part])
        new[at] = "|".join([ends, event, *parts])
    if len(new) > 4 and draw(st.booleans()):
        new.pop()
    return finite(family, old, has_exit), finite(family, new, has_exit)
