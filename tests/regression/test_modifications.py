from dataclasses import replace
from random import Random

import pytest

import fewest
from tests.regression import brute_force
from tests.support import loaded

SHOP = """
start: idle
exit: done
constants: {Limit: 3}
variables: {count: int, price: int 1..9, total: int}
initial: {total: 0}
transitions:
  open: {from: idle, to: cart, input: Open(), action: count = 0}
  add:
    from: cart
    to: cart
    input: Add(price)
    guard: count < Limit
    action: count = count + 1; total = total + price
  pay: {from: cart, to: paid, input: Pay(), output: Charge(total)}
  leave: {from: paid, to: done, input: Leave(), output: Bye()}
"""
REQUIREMENTS = """
functions:
  summing: [add]
  charging: {transitions: [pay]}
requirements:
  R1: {text: The total is charged, functions: [summing, charging]}
  R2: [leave]
  R3: [charging]
"""


def edited(text, *edits):
    for before, after in zip(edits[::2], edits[1::2], strict=True):
        assert before in text
        text = text.replace(before, after)
    return loaded(text, "shop.yaml")


def compare(old, new):
    return fewest.diff(old, new).to_json()


def change_of(*edits, text=SHOP):
    return compare(edited(text), edited(text, *edits))


def without_ids(machine):
    numbered = enumerate(machine.transitions, 1)
    return replace(
        machine, transitions=tuple(replace(t, id=f"t{n}", named=False) for n, t in numbered)
    )


@pytest.mark.parametrize(
    ("edits", "changed", "reason"),
    [
        (("Limit: 3", "Limit: 4"), ["add"], "Limit was 3 and is now 4"),
        (("1..9", "1..5"), ["add"], "the type of price was int 1..9 and is now int 1..5"),
        (("{total: 0}", "{total: 2}"), ["add", "pay"], "total started as 0 and now starts as 2"),
        (
            ("count <", "count <="),
            ["add"],
            "its guard was `count < Limit` and is now `count <= Limit`",
        ),
        ((", output: Bye()", ""), ["leave"], "it lost the output `Bye()`"),
        (("start: idle", "start: paid"), ["leave"], "runs now start in paid"),
        (("exit: done", "exit: [done, paid]"), ["pay"], "paid is now an exit"),
        (("Pay(),", "Pay(), fixed: B7,"), ["pay"], "it is marked as fixed (B7)"),
    ],
)
def test_what_changes_a_transition(edits, changed, reason):
    change = change_of(*edits)
    assert change["modifications"] == dict.fromkeys(changed, "changed")
    assert change["details"][changed[0]][1:] == [reason]


@pytest.mark.parametrize(
    "edits",
    [
        ("Limit", "Most"),
        ("count < Limit", "(count<3)"),
        ("cart", "basket", "paid", "settled", "idle", "new", "done", "over"),
        ("paid", "later", "cart", "paid"),
        ("total", "sum", "count", "items", "price", "cost"),
        ("  open:", "  first:", "  pay:", "  open:"),
        ("output: Bye()", "action: Bye()"),
        ("total", "sum", "cart", "basket", "  add:", "  put:"),
    ],
)
def test_what_changes_nothing(edits):
    assert change_of(*edits)["modifications"] == {}


def test_a_change_is_seen_through_renamings():
    change = change_of(
        "total", "sum", "cart", "basket", "count + 1", "count + 2", "+ price", "- price"
    )
    assert change["modifications"] == {"add": "changed"}
    assert change["renamed"]["states"] == {"cart": "basket"}
    assert change["renamed"]["variables"] == {"total": "sum"}


def test_states_that_trade_places_are_a_change():
    text = """
    start: a
    transitions:
      - {from: a, to: granted, input: good}
      - {from: a, to: denied, input: bad}
      - {from: a, to: other, input: skip}
    """
    swap = (
        "granted, input: good",
        "denied, input: good",
        "denied, input: bad",
        "granted, input: bad",
    )
    for edits in (swap, (*swap, "other", "else")):
        assert change_of(*edits, text=text)["modifications"] == {"t1": "changed", "t2": "changed"}


def test_without_ids_transitions_match_by_content():
    old, new = (
        edited(SHOP),
        edited(SHOP, "count <", "count <=", "to: done", "to: cart", "exit: done", ""),
    )
    new = replace(new, transitions=new.transitions[::-1])
    change = compare(without_ids(old), without_ids(new))
    assert change["modifications"] == {"t1": "added", "t3": "changed", "t4@old": "deleted"}


def test_shuffled_and_renamed_random_machines_are_unchanged():
    for seed in range(150):
        random = Random(seed)
        old = brute_force.random_versions(random)[0].machine()
        old = replace(
            old, transitions=tuple(replace(t, event=random.choice("ab")) for t in old.transitions)
        )
        moved = [replace(t, source=t.source + "'", target=t.target + "'") for t in old.transitions]
        random.shuffle(moved)
        exits = tuple(state + "'" for state in old.exits)
        new = replace(old, start="s0'", exits=exits, transitions=tuple(moved), declared_states=())
        assert compare(without_ids(old), without_ids(new))["modifications"] == {}, seed


def test_a_write_under_if_does_not_hide_an_earlier_one():
    text = """
    start: a
    exit: d
    transitions:
      set: {from: a, to: b, input: Set(x)}
      cap: {from: b, to: c, input: Cap(on), action: "if on > 0: x = 9"}
      get: {from: c, to: d, input: Get(), output: Show(1)}
    """
    change = change_of("Show(1)", "Show(x)", text=text)
    assert {each["from"] for each in change["dependences"]} == {"set", "cap"}


def test_a_bug_fix_counts_once_and_makes_its_dependences_new():
    fixed = ("summing: [add]", "summing: {transitions: [add], fixed: B1}")
    change = change_of(*fixed, text=SHOP + REQUIREMENTS)
    assert change["modifications"] == {"add": "changed"}
    assert change["details"]["add"][1:] == ["summing is marked as fixed (B1)"]
    found = [(d["kind"], d["from"], d["to"], d["variable"]) for d in change["dependences"]]
    assert ("affected-dd", "add", "pay", "total") in found
    new = edited(SHOP + REQUIREMENTS, *fixed)
    assert compare(new, new)["modifications"] == {}


def test_a_change_is_reported_per_requirement(tmp_path):
    text = SHOP + REQUIREMENTS
    result = fewest.diff(
        edited(text), edited(text, "+ price", "- price", "R2: [leave]", "R4: [open]")
    )
    statuses = {name: each["status"] for name, each in result.to_json()["requirements"].items()}
    assert statuses == {"R1": "changed", "R3": "affected", "R4": "added", "R2": "deleted"}
    fewest.save(result, tmp_path / "diff.txt")
    prose = (tmp_path / "diff.txt").read_text()
    assert "Requirement R1 (The total is charged) is changed by add." in prose
    assert "The total that add sets is read by add or pay (Pay)." in prose


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (
            ("[leave]", "[laeve]"),
            r"shop.yaml:\d+:\d+: Requirement R2 lists 'laeve'.*Did you mean 'leave'",
        ),
        (("[leave]", "[]"), "Requirement R2 needs at least one function or transition"),
        (("summing: [add]", "pay: [add]"), "Function pay has the name of a transition"),
        (("{text:", "{txet:"), "unknown key 'txet'"),
    ],
)
def test_bad_requirements(edits, message):
    with pytest.raises(fewest.ModelError, match=message):
        edited(SHOP + REQUIREMENTS, *edits)


@pytest.mark.parametrize(("output", "changed"), [("", []), ("Show(last)", ["t1", "t2"])])
def test_text_that_no_test_can_see_may_be_renamed(output, changed):
    def machine(label):
        transitions = {
            "t1": {"from": "a", "to": "b", "input": "Go()", "action": f"last = '{label}'"},
            "t2": {"from": "b", "to": "a", "input": "Back()", "guard": f"last == '{label}'"},
            "t3": {"from": "b", "to": "b", "input": "Look()", "output": output},
        }
        return {"start": "a", "variables": {"last": "str"}, "transitions": transitions}

    assert list(compare(machine("fast"), machine("quick"))["modifications"]) == changed
