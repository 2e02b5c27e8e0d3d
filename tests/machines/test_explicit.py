"""The graph of a machine's configurations, against running the interpreter on every input."""

from hypothesis import given, settings
from hypothesis import strategies as st

from fewest.core.budget import Budget
from fewest.machines.explicit import StateGraph, event_inputs
from tests.machines.brute_force import Graph, reactions
from tests.machines.sketches import FAMILIES, machines, sketch


@settings(max_examples=settings.default.max_examples // 4)
@given(machines(FAMILIES["integers"]) | st.deferred(lambda: machines(FAMILIES["counters"])))
def test_every_configuration_has_the_edges_that_the_interpreter_gives(machine):
    graph, snapshots = StateGraph(machine), Graph(machine).snapshots
    assert graph.complete
    assert set(map(graph.number_of, snapshots)) == set(range(len(graph)))
    for snapshot in snapshots:
        edges = graph.leaving[graph.number_of(snapshot)]
        assert [(e.transition, e.inputs, e.outputs, e.target) for e in edges] == [
            (each.transition, inputs, each.outputs, graph.number_of(each.after))
            for inputs, each in reactions(machine, snapshot)
        ]


def test_dead_variables_do_not_tell_configurations_apart():
    machine = sketch("a b | Put(n) | n > 2 | | Show(n)", variables={"n": "int 1..5"})
    graph = StateGraph(machine)
    assert (len(graph), len(StateGraph(machine, watched=["n"]))) == (2, 4)
    assert [len(graph.answers(0, "Put", i)) for i in event_inputs(machine, "Put")] == [
        0,
        0,
        1,
        1,
        1,
    ]


def test_a_graph_that_lacks_something_says_so():
    unbounded = sketch("a b | Put(n) | n > 2")
    assert event_inputs(unbounded, "Put") is None
    assert StateGraph(unbounded).unfinished == {0}
    counter = sketch("a a | Inc() | | n += 1")
    graph = StateGraph(counter, 100)
    assert graph.unfinished == {len(graph) - 1}
    assert len(graph.path_to(len(graph) - 1)) == len(graph) - 1
    with Budget(time=0).applied():
        assert StateGraph(counter).unfinished == {0}
