"""Mermaid and DOT."""

from functools import partial
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewest
from fewest.core.graph import Graph, GraphEdge, GraphNode
from fewest.formats.diagrams.dot import write_dot
from fewest.formats.model_yaml import read_yaml
from fewest.machines.build import MachineDeclaration, TransitionDeclaration, build_machine
from tests.diagrams.support import content, read

write_mermaid = partial(fewest.convert, format="mermaid")

MACHINE = """
machine: Till 100%
start: state
exit: all done
states: [unused]
constants: {LIMIT: 3, NAME: "3", RATE: 0.5}
variables: {n: int 0..9, mode: [on, off], share: real}
initial: {n: 1, mode: off}
transitions:
  t1:
    from: state
    to: state
    input: Add(k)
    guard: k // 2 < LIMIT and mode != on and NAME != '[x];'
    action: |
      if k % 2 == 0:
          n = n + 1; share = n / RATE
      else:
          Odd(k)
    output: Show('<b>#1</b> "a"', n)
    fixed: bug 7
  t2: {from: state, to: all done}
requirements: {R1: [t1]}
"""
AWKWARD = st.lists(
    st.sampled_from(
        [*"a1 _*#;:\"'&\\{}[]()/|<>-%é\n", "-->", "%%", "<br>", "#59;", "direction LR"]
    ),
    min_size=1,
    max_size=5,
).map(lambda pieces: "".join(pieces).strip() or "a")


def with_texts(state, event, output):
    transition = TransitionDeclaration("a", state, event, ["p"], output=f"{output!r}({output!r})")
    return build_machine(MachineDeclaration("a", [transition], name=output))


def test_mermaid_reads_back():
    machine = read_yaml(MACHINE, None)
    again = read(write_mermaid(machine), "mermaid")
    assert content(again) == content(machine)
    assert again.name == machine.name


@given(AWKWARD, AWKWARD, AWKWARD)
def test_any_text_survives_mermaid(state, event, output):
    machine = with_texts(state, event, output)
    again = read(write_mermaid(machine), "mermaid")
    assert content(again) == content(machine)
    assert not again.transitions[0].named


@given(AWKWARD)
def test_any_text_is_drawn_as_it_is_by_graphviz(state):
    pygraphviz = pytest.importorskip("pygraphviz")
    graph = pygraphviz.AGraph(string=fewest.convert(with_texts(state, "go", "out"), "dot"))
    nodes = ElementTree.fromstring(graph.draw(format="svg", prog="dot")).iterfind(
        ".//*[@class='node']"
    )
    drawn = [" ".join(text.text for text in node.iterfind("{*}text")).split() for node in nodes]
    assert state.split() in drawn


def test_dot_takes_further_attributes():
    node, edge = (
        GraphNode("s", "s", "state", {"id": "a b"}),
        GraphEdge("t", 0, 0, "", False, {"class": "t2"}),
    )
    dot = write_dot(Graph("", [node], [edge]))
    assert 'id="a b"' in dot
    assert 'class="t2"' in dot


def test_a_tree_is_drawn_with_its_alternatives_and_rules():
    text = "tree: {os: [linux, mac], db: [a, b]}\nconstraints: [linux req a]"
    tree = read_yaml(text, None)
    assert fewest.convert(tree, "dot").count("dashed") == write_mermaid(tree).count("-.-") == 4
    assert "linux req a" in fewest.convert(tree, "dot")
    assert "linux req a" in write_mermaid(tree)
