"""What a model's parameters and events are called in test code."""

from fewest.core.names import identifier

# An adapter's method for a transition that needs no input, and its attribute for the state.
ADVANCE = "advance"
CURRENT_STATE = "current_state"


def python_name(name: str) -> str:
    """The identifier for an argument or a method, which `self` cannot be."""
    text = identifier(name)
    return "self_" if text == "self" else text


def method_name(event: str) -> str:
    return python_name(event) if event else ADVANCE
