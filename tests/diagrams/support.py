"""Reads a diagram from text, and runs the machine that comes of it."""

from textwrap import dedent

from fewest.formats.registry import Source, format_named
from fewest.machines import interpreter
from fewest.machines.steps import show_outputs


def read(text, format, side=None):
    companions = [Source(dedent(side), "side.yaml")] if side else []
    return format_named(format).read(Source(dedent(text), "model"), companions)


def mermaid(body, side=None):
    return read("stateDiagram-v2" + dedent(body), "mermaid", side)


def plantuml(body, side=None):
    return read(f"@startuml{dedent(body)}\n@enduml", "plantuml", side)


def scxml(body, attributes="", side=None):
    namespace = 'xmlns="http://www.w3.org/2005/07/scxml"'
    return read(f"<scxml {namespace} {attributes}>{body}</scxml>", "scxml", side)


def run(machine, *inputs):
    """The state after each input, with its outputs. An input is an event, or (event, values)."""
    now, trace = interpreter.start(machine), []
    for each in inputs:
        event, values = (each, {}) if isinstance(each, str) else each
        (transition,) = interpreter.enabled(machine, now, event, values) or [None]
        if transition is None:
            trace.append("refused")
            continue
        reaction = interpreter.fire(machine, transition, now, values)
        now = reaction.after
        trace.append(f"{now.state} {show_outputs(reaction.outputs)}".strip())
    return trace


def content(machine):
    """Everything that a conversion must keep."""
    return (
        (machine.start, set(machine.exits), set(machine.states)),
        (dict(machine.variables), dict(machine.constants), dict(machine.initial)),
        {
            t.id: (t.source, t.target, t.event, t.parameters, t.guard, t.body, t.fixed)
            for t in machine.transitions
        },
        machine.requirements,
    )
