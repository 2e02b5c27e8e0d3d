"""The definitions of the method, as directly as they can be written, and random machines.

Nothing here shares code with the analysis that it checks.
"""

from dataclasses import dataclass, replace
from itertools import combinations, product

import fewest

VARIABLES = ("x", "y")


@dataclass(frozen=True)
class Arc:
    source: str
    target: str
    reads: tuple[str, ...]
    writes: tuple[tuple[str, int], ...]

    def sets(self, variable):
        return dict(self.writes).get(variable)


class Version:
    def __init__(self, arcs, states, exit):
        self.arcs, self.states, self.exit = arcs, states, exit
        used = {state for arc in arcs.values() for state in (arc.source, arc.target)} | {"s0"}
        ends = {exit} if exit else used - {arc.source for arc in arcs.values()} or {"s0"}
        self.ends = ends | {state for state in states if not self.reach(state) & ends}

    def machine(self):
        transitions = {
            name: {
                "from": arc.source,
                "to": arc.target,
                "input": f"on_{name}()",
                "guard": " and ".join(f"{variable} >= 0" for variable in arc.reads),
                "action": "; ".join(f"{variable} = {value}" for variable, value in arc.writes),
            }
            for name, arc in self.arcs.items()
        }
        data = {"start": "s0", "states": self.states, "transitions": transitions}
        data |= {"variables": dict.fromkeys(VARIABLES, "int"), "exit": self.exit}
        return fewest.load(data)

    def reach(self, origin, allowed=lambda arc: True):
        found = {origin}
        for _ in self.states:
            found |= {a.target for a in self.arcs.values() if a.source in found and allowed(a)}
        return found

    def clear(self, origin, goal, variable):
        return goal in self.reach(origin, lambda arc: arc.sets(variable) is None)

    def avoiding(self, origin, state):
        def allowed(arc):
            return arc.target != state and arc.source not in self.ends

        return set() if origin == state else self.reach(origin, allowed)

    def escapes(self, origin, state):
        return bool(self.avoiding(origin, state) & self.ends)

    def controls(self, a, b):
        return not self.escapes(a.target, b.source) and self.escapes(a.source, b.source)

    def on_bypass(self, arc, origin, state):
        is_reached = arc.source in self.avoiding(origin, state) - self.ends
        return is_reached and self.escapes(arc.target, state)

    def data(self):
        return {
            (i, j, variable)
            for (i, a), (j, b) in product(self.arcs.items(), repeat=2)
            for variable in b.reads
            if a.sets(variable) is not None and self.clear(a.target, b.source, variable)
        }

    def control(self):
        pairs = product(self.arcs.items(), repeat=2)
        return {(i, j, None) for (i, a), (j, b) in pairs if self.controls(a, b)}


def random_versions(random):
    states = [f"s{number}" for number in range(random.randint(2, 6))]

    def arc():
        reads = tuple(random.choices(VARIABLES, k=random.randint(0, 2)))
        writes = tuple((name, random.randint(1, 2)) for name in VARIABLES if random.random() < 0.3)
        return Arc(random.choice(states[:-1]), random.choice(states), reads, writes)

    old = {f"t{number}": arc() for number in range(random.randint(3, 10))}
    new = dict(old)
    for number in range(random.randint(1, 3)):
        name, other = random.choice(sorted(old)), arc()
        match random.choice(["add", "delete", "change"]):
            case "add":
                new[f"n{number}"] = other
            case "delete" if len(new) > 1:
                new.pop(name, None)
            case _:
                new[name] = replace(old[name], reads=other.reads, writes=other.writes)
    exit = random.choice([states[-1], states[-1], None])
    return Version(old, states, exit), Version(new, states, exit)


def modifications(old, new):
    return {
        name: "added" if name not in old.arcs else "deleted" if name not in new.arcs else "changed"
        for name in old.arcs | new.arcs
        if old.arcs.get(name) != new.arcs.get(name)
    }


def new_dependences(old, new):
    arcs, found = old.arcs | new.arcs, set()
    old_data, new_data, old_cd, new_cd = old.data(), new.data(), old.control(), new.control()

    def in_both(a, b, v):
        return all(
            a in each.arcs
            and b in each.arcs
            and (v is None or (each.arcs[a].sets(v) and v in each.arcs[b].reads))
            for each in (old, new)
        )

    for m, how in modifications(old, new).items():
        was, now = old.arcs.get(m), new.arcs.get(m)
        added, deleted = how == "added", how == "deleted"
        for a, b, v in new_data if now else ():
            if b == m and (added or now.reads.count(v) > was.reads.count(v)):
                found.add(("affecting-dd", m, a, b, v))
            if a == m and (added or now.sets(v) != was.sets(v)):
                found.add(("affected-dd", m, a, b, v))
            if (
                (a, b, v) not in old_data
                and (in_both(a, b, v) and m not in (a, b))
                and ((added or was.sets(v)) and not now.sets(v))
                and new.clear(arcs[a].target, now.source, v)
                and new.clear(now.target, arcs[b].source, v)
            ):
                found.add(("activation-dd", m, a, b, v))
        for a, b, v in old_data if was else ():
            if new.clear(arcs[a].target, arcs[b].source, v):
                if b == m and (deleted or v not in now.reads):
                    found.add(("affecting-gdd", m, a, b, v))
                if a == m and (deleted or not now.sets(v)):
                    found.add(("affected-gdd", m, a, b, v))
            if (
                (a, b, v) not in new_data
                and (in_both(a, b, v) and m not in (a, b))
                and ((deleted or now.sets(v)) and not was.sets(v))
                and old.clear(arcs[a].target, was.source, v)
                and old.clear(was.target, arcs[b].source, v)
            ):
                found.add(("activation-gdd", m, a, b, v))
        kind, own = ("cd", new_cd) if added else ("gcd", old_cd) if deleted else ("", ())
        for a, b, _ in own:
            for role, end in (("affecting", b), ("affected", a)):
                if end == m and new.controls(arcs[a], arcs[b]):
                    found.add((f"{role}-{kind}", m, a, b, None))
        for a, b, _ in old_cd ^ new_cd if kind else ():
            gained, first, goal = (a, b, None) in new_cd, arcs[a], arcs[b].source
            origin = first.source if gained == added else first.target
            joins = (
                (gained and added and goal not in old.reach(first.target))
                and now.source in new.reach(first.target)
                and goal in new.reach(now.target)
            )
            bypasses = (new if added else old).on_bypass(arcs[m], origin, goal)
            if in_both(a, b, None) and (joins or bypasses):
                found.add(("activation-cd" if gained else "activation-gcd", m, a, b, None))
    return found


def patterns(new, dependences, path):
    """Each pattern of a path as (modification, type, links), from links between its steps."""
    model = {("dd", *each) for each in new.data()} | {("cd", *each) for each in new.control()}
    pairs = list(combinations(range(len(path)), 2))

    def occurrences(links):
        return {(i, j, link) for i, j in pairs for link in links if link[1:3] == (path[i], path[j])}

    found = set()
    for m in {each[1] for each in dependences}:
        own = {
            role: {
                (kind.split("-")[1], *rest)
                for kind, cause, *rest in dependences
                if cause == m and kind.startswith(role)
            }
            for role in ("affecting", "affected", "activation")
        }
        links = occurrences(model | own["affecting"] | own["affected"])
        for role, seeds in own.items():
            chosen = occurrences(seeds)
            if role == "activation":
                chosen = {(i, j, e) for i, j, e in chosen if not e[3] or m in path[i + 1 : j]}
            far, near = (0, 1) if role == "affecting" else (1, 0)
            for _ in path:
                reached = {link[far] for link in chosen}
                chosen |= {link for link in links if link[near] in reached}
            if chosen:
                kind = "side-effect" if role == "activation" else role
                found.add((m, kind, frozenset(link for _, _, link in chosen)))
    return found


def random_path(random, arcs, length):
    state, path = "s0", []
    while len(path) < length:
        choices = [name for name, arc in arcs.items() if arc.source == state]
        if not choices:
            break
        path.append(random.choice(choices))
        state = arcs[path[-1]].target
    return path
