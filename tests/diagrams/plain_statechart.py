"""Random statecharts as SCXML, and a plain interpreter for them that knows nothing of lowering.

The interpreter keeps concrete values and follows the algorithm in appendix D of the standard.
"""

from dataclasses import dataclass, field
from xml.sax.saxutils import quoteattr

INPUTS = ["a", "a.one", "b", "c"]
# Each as SCXML spells it, and as a function of the values and the active states.
CONDITIONS = [
    ("x < 2", lambda v, active: v["x"] < 2),
    ("x >= y", lambda v, active: v["x"] >= v["y"]),
    ("x == 1 || y > 2", lambda v, active: v["x"] == 1 or v["y"] > 2),
    ("!(y % 2)", lambda v, active: v["y"] % 2 == 0),
    ("In('s2')", lambda v, active: "s2" in active),
    ("!In('s4') && x", lambda v, active: "s4" not in active and v["x"] != 0),
]
ASSIGNMENTS = [
    ("x", "x + 1", lambda v: v["x"] + 1),
    ("x", "0", lambda v: 0),
    ("y", "x - y", lambda v: v["x"] - v["y"]),
    ("y", "y + 1", lambda v: v["y"] + 1),
]


@dataclass(eq=False)
class Box:
    name: str
    tag: str
    parent: "Box | None"
    deep: bool = False
    children: list = field(default_factory=list)
    edges: list = field(default_factory=list)
    first: "Edge | None" = None
    entry: list = field(default_factory=list)
    exit: list = field(default_factory=list)

    @property
    def states(self):
        return [child for child in self.children if child.tag != "history"]

    @property
    def above(self):
        return [self.parent, *self.parent.above] if self.parent else []

    def everything(self):
        return [self, *(inner for child in self.children for inner in child.everything())]


@dataclass(eq=False)
class Edge:
    source: Box
    targets: list
    code: list
    event: str = ""
    condition: tuple | None = None
    internal: bool = False


def random_chart(rng):
    root, count = Box("", "scxml", None), 0

    def add(parent, tag):
        nonlocal count
        count += 1
        parent.children.append(Box(f"s{count}", tag, parent, deep=rng.random() < 0.5))
        return parent.children[-1]

    def grow(box, depth):
        for number in range(rng.randint(2, 4 if box is root else 2)):
            tags = ["state"] * 3 + ["parallel"] * (depth < 2)
            child = add(box, rng.choice(tags + ["final"] * (number > 0 and box.tag != "parallel")))
            nests = rng.random() < (0.8 if box.tag == "parallel" else 0.4) and count < 12
            if child.tag == "parallel" or (child.tag == "state" and depth < 3 and nests):
                grow(child, depth + 1)
        if box is not root and rng.random() < 0.5:
            add(box, "history")

    def code(chance):
        if rng.random() > chance:
            return []
        kind = rng.choice(["assign", "assign", "send", "send", "send", "raise", "if"])
        detail = {
            "assign": lambda: rng.choice(ASSIGNMENTS),
            "send": lambda: f"out{rng.randrange(99)}",
            "raise": lambda: "inner",
            "if": lambda: (rng.choice(CONDITIONS), code(0.8), code(0.4)),
        }[kind]()
        return [(kind, detail), *code(chance / 2)]

    grow(root, 0)
    while count < 4:
        add(root, "state")
    boxes = root.everything()[1:]
    for box in boxes:
        owner = box.parent if box.tag == "history" else box
        inside = [each for each in owner.everything()[1:] if each.tag != "history"]
        if box.tag == "history":
            box.first = Edge(box, [rng.choice(owner.states)], code(0.3))
            continue
        if box.tag == "state" and inside and rng.random() < 0.4:
            box.first = Edge(box, [rng.choice(inside)], code(0.5))
        box.entry, box.exit = code(0.4), code(0.3)
        for _ in range(0 if box.tag == "final" else rng.randint(0, 3)):
            # From within, the standard's own algorithm re-enters states that history never left.
            allowed = [b for b in boxes if b.tag != "history" or b.parent not in [box, *box.above]]
            targets = [rng.choice(allowed)] if rng.random() < 0.85 else []
            event = rng.choice([*INPUTS, *INPUTS, "inner", "done.state", "b c", ""])
            condition = rng.choice(CONDITIONS) if not event or rng.random() < 0.4 else None
            box.edges.append(Edge(box, targets, code(0.5), event, condition, rng.random() < 0.3))
    return root


def as_scxml(box):
    def code(statements):
        return "".join(statement(*each) for each in statements)

    def statement(kind, detail):
        if kind == "assign":
            return f'<assign location="{detail[0]}" expr="{detail[1]}"/>'
        if kind == "send":
            return f'<send event="{detail}" target="#_parent" namelist="x y"/>'
        if kind == "raise":
            return f'<raise event="{detail}"/>'
        return f"<if cond={quoteattr(detail[0][0])}>{code(detail[1])}<else/>{code(detail[2])}</if>"

    def edge(each):
        attributes = {
            "event": each.event,
            "cond": each.condition and each.condition[0],
            "target": " ".join(target.name for target in each.targets),
            "type": each.internal and "internal",
        }
        written = " ".join(f"{k}={quoteattr(v)}" for k, v in attributes.items() if v)
        return f"<transition {written}>{code(each.code)}</transition>\n"

    if box.tag == "history":
        kind = "deep" if box.deep else "shallow"
        return f'<history id="{box.name}" type="{kind}">{edge(box.first)}</history>\n'
    inside = "".join([*map(edge, box.edges), *map(as_scxml, box.children)])
    if box.parent is None:
        data = '<datamodel><data id="x" expr="0"/><data id="y" expr="1"/></datamodel>'
        return f"<scxml>{data}\n{inside}</scxml>"
    first = f"<initial>{edge(box.first)}</initial>" if box.first else ""
    actions = f"<onentry>{code(box.entry)}</onentry><onexit>{code(box.exit)}</onexit>"
    return f'<{box.tag} id="{box.name}">{first}{actions}\n{inside}</{box.tag}>\n'


class PlainInterpreter:
    def __init__(self, root):
        self.root, self.order = root, root.everything()
        self.active, self.history, self.queue = set(), {}, []
        self.values, self.outputs, self.running = {"x": 0, "y": 1}, [], True
        self.enter([Edge(root, root.states[:1], [], internal=True)])
        self.settle()

    @property
    def leaves(self):
        return [box for box in self.order if box in self.active and not box.children]

    def send(self, event):
        self.outputs = []
        if self.running:
            self.microstep(self.select(event))
            self.settle()

    def settle(self):
        while self.running:
            edges = self.select(None)
            if not edges and not self.queue:
                return
            self.microstep(edges or self.select(self.queue.pop(0)))
        self.execute(self.leaves[0].exit)

    def holds(self, condition):
        return not condition or condition[1](self.values, {box.name for box in self.active})

    def select(self, event):
        def matches(edge):
            if event is None:
                return not edge.event
            return any(f"{event}.".startswith(f"{each}.") for each in edge.event.split())

        enabled = []
        for leaf in self.leaves:
            edges = [edge for box in [leaf, *leaf.above] for edge in box.edges]
            first = next((e for e in edges if matches(e) and self.holds(e.condition)), None)
            if first and first not in enabled:
                enabled.append(first)
        kept = []
        for edge in enabled:
            clashes = [other for other in kept if self.exit_set(edge) & self.exit_set(other)]
            if all(other.source in edge.source.above for other in clashes):
                kept = [*(other for other in kept if other not in clashes), edge]
        return kept

    def effective(self, targets):
        found = []
        for target in targets:
            if target.tag == "history":
                found += self.history.get(target) or self.effective(target.first.targets)
            else:
                found.append(target)
        return found

    def domain(self, edge):
        targets = self.effective(edge.targets)
        around = [edge.source] * edge.internal + edge.source.above
        return next(b for b in around if b.tag != "parallel" and all(b in t.above for t in targets))

    def exit_set(self, edge):
        return {box for box in self.active if edge.targets and self.domain(edge) in box.above}

    def microstep(self, edges):
        leaving = set().union(*map(self.exit_set, edges))
        for box in leaving:
            for memory in (child for child in box.children if child.tag == "history"):
                deep = [leaf for leaf in self.leaves if box in leaf.above]
                shallow = [child for child in box.children if child in self.active]
                self.history[memory] = deep if memory.deep else shallow
        for box in reversed(self.order):
            if box in leaving:
                self.execute(box.exit)
                self.active.remove(box)
        for edge in edges:
            self.execute(edge.code)
        self.enter([edge for edge in edges if edge.targets])

    def enter(self, edges):
        entering, extra = set(), {}

        def regions(box):
            for region in box.states if box.tag == "parallel" else []:
                if not any(each is region or region in each.above for each in entering):
                    down(region)

        def down(box):
            if box.tag == "history":
                if box not in self.history:
                    extra[box.parent] = box.first.code
                spread(self.effective([box]), box.parent)
                return
            entering.add(box)
            if box.tag == "state" and box.children:
                extra[box] = box.first.code if box.first else []
                spread(box.first.targets if box.first else box.states[:1], box)
            regions(box)

        def spread(targets, limit):
            for target in targets:
                down(target)
            for target in self.effective(targets):
                for outer in target.above[: target.above.index(limit)]:
                    entering.add(outer)
                    regions(outer)

        for edge in edges:
            spread(edge.targets, self.domain(edge))
        for box in self.order:
            if box in entering:
                self.active.add(box)
                self.execute(box.entry + extra.get(box, []))
                if box.tag == "final":
                    self.finish(box.parent)

    def finish(self, box):
        if box is self.root:
            self.running = False
            return
        self.queue.append(f"done.state.{box.name}")
        if box.parent.tag == "parallel" and self.is_done(box.parent):
            self.queue.append(f"done.state.{box.parent.name}")

    def is_done(self, box):
        if box.tag == "parallel":
            return all(map(self.is_done, box.states))
        return any(child.tag == "final" and child in self.active for child in box.children)

    def execute(self, statements):
        for kind, detail in statements:
            if kind == "assign":
                self.values[detail[0]] = detail[2](self.values)
            elif kind == "send":
                self.outputs.append((detail, self.values["x"], self.values["y"]))
            elif kind == "raise":
                self.queue.append(detail)
            else:
                self.execute(detail[1] if self.holds(detail[0]) else detail[2])
