"""Ends, choices and arrows without labels add no input or state that a system must know."""

import pytest

import fewest
from tests.diagrams.support import mermaid, plantuml, run


class System:
    """Has only the states and the events of its table."""

    def __init__(self, start, table):
        self.current_state = start
        for event in {event for _, event in table}:
            setattr(self, event, self._method(table, event))

    def _method(self, table, event):
        def method(*inputs):
            target = table[self.current_state, event]
            self.current_state = target[inputs[0]] if inputs else target

        return method


CASES = {
    "end": ("New --> Paid : pay\nPaid --> [*]", {("New", "pay"): "Paid"}),
    "end with a way on": (
        "New --> [*]\nNew --> Paid : pay\nPaid --> New : undo",
        {("New", "pay"): "Paid", ("Paid", "undo"): "New"},
    ),
    "labelled end": ("New --> [*] : drop", {("New", "drop"): None}),
    "inner end": (
        "New --> P : go\nstate P {\n[*] --> A\nA --> B : on\nB --> [*]\n}\nP --> [*]",
        {("New", "go"): "A", ("A", "on"): "B"},
    ),
    "inner end with a way on": (
        "New --> P : go\nstate P {\n[*] --> A\nA --> B : on\nB --> [*]\n}\nP --> Q",
        {("New", "go"): "A", ("A", "on"): "Q"},
    ),
    "ends of regions": (
        "New --> P : go\nstate P {\n[*] --> A\nA --> B : on\nB --> [*]\n--\n[*] --> C\n"
        "C --> [*]\n}\nP --> Q",
        {("New", "go"): "A+C", ("A+C", "on"): "Q"},
    ),
    "passing state": (
        "New --> Busy : go\nBusy --> Done\nDone --> New : again",
        {("New", "go"): "Done", ("Done", "again"): "New"},
    ),
    "choice": (
        "state c <<choice>>\nNew --> Check : go\nCheck --> c\nc --> A : fine\nc --> B : faulty",
        {("New", "go"): {"fine": "A", "faulty": "B"}},
    ),
    "choice without labels": (
        "state c <<choice>>\nNew --> c : go\nc --> A\nc --> B",
        {("New", "go"): {"A": "A", "B": "B"}},
    ),
    "fork and join": (
        "state f <<fork>>\nstate j <<join>>\nNew --> f : go\nf --> A\nf --> B\nA --> j\n"
        "B --> j : on\nj --> Done\nDone --> [*]",
        {("New", "go"): "A+B", ("A+B", "on"): "Done"},
    ),
}


@pytest.mark.parametrize("notation", [mermaid, plantuml])
@pytest.mark.parametrize("name", CASES)
def test_a_correct_system_passes_and_a_faulty_one_fails(notation, name):
    body, table = CASES[name]
    suite = fewest.generate(notation(f"\n[*] --> New\n{body}"))
    assert not suite.warnings
    for test in suite:
        test.run(System("New", table))
    if name != "labelled end":
        faulty = {
            k: dict.fromkeys(v, "?") if isinstance(v, dict) else "?" for k, v in table.items()
        }
        with pytest.raises(AssertionError):
            suite[0].run(System("New", faulty))


def test_a_test_ends_in_the_last_state():
    (test,) = fewest.generate(mermaid("\n[*] --> New\n" + CASES["end"][0]))
    assert [(step.event, step.state) for step in test.steps] == [("pay", "Paid")]


@pytest.mark.parametrize(
    ("body", "events"),
    [
        ("a --> b\na --> c\nb --> a : back", {"to_b", "to_c", "back"}),
        ("a --> b : go\nb --> c\nc --> b", {"go", "to_c", "to_b"}),
        ("a --> b\nb --> c", {"to_b", "to_c"}),
        ("state c <<choice>>\na --> b\nb --> c\nc --> a : more\nc --> d : done", {"", "to_c"}),
    ],
    ids=["rivals", "loop", "no labels", "loop with a choice"],
)
def test_an_arrow_that_cannot_fire_by_itself_gets_an_event(body, events):
    machine = mermaid("\n" + body)
    assert {each.event for each in machine.transitions} == events
    assert "to_c" in machine.warnings[0]


def test_an_adapter_may_take_an_unlabelled_arrow_in_a_call_of_its_own():
    table = {("New", "go"): "Busy", ("Busy", "to_Done"): "Done", ("Done", "again"): "New"}
    (test,) = fewest.generate(mermaid("\n" + CASES["passing state"][0]))
    test.run(System("New", table))


def test_a_guard_alone_needs_no_event_unless_it_reads_an_input():
    body = "\na --> a : add / n++\na --> b : [n == 2]\nb --> a : [hot]"
    assert {each.input for each in mermaid(body).transitions} == {"add()", "", "do(hot)"}
    assert {each.event for each in plantuml(body).transitions} == {"add", "do"}


def test_choices_on_a_loop_wait_for_their_answers():
    machine = mermaid("\nstate c <<choice>>\na --> c : ask\nc --> c : unsure\nc --> b : yes")
    assert run(machine, "ask", "unsure", "yes") == ["[c]", "[c]", "b"]
