"""What the names in a chart's code stand for."""

import keyword
import re
import unicodedata
from dataclasses import dataclass

from fewest.machines.language.expressions import Variable
from fewest.machines.language.values import Kind

# The operator of a call as it was parsed is this, then the function's name.
CALL = "call "
NULL = Variable("null")

# Operators that `Macrostep` answers, since they depend on the step and not on variables.
IN_STATE = "in state"
EVENT_NAME = "event name"
EVENT_DATA = "event data"


@dataclass
class Vocabulary:
    # Every variable, inputs included.
    kinds: dict[str, Kind]
    # Variables that the environment sets. Each is a parameter of the events that read it.
    inputs: set[str]
    # The inputs that nothing declares to be so, and those that are an event's data.
    guessed: set[str]
    event_data: set[str]
    # Variables that start at zero though nothing says so.
    zeroed: set[str]


def identifier(text: str) -> str:
    """`text` as a name that the machine's language accepts."""
    letters = (c if f"_{c}".isidentifier() else " " for c in unicodedata.normalize("NFKC", text))
    name = re.sub(" +", "_", "".join(letters).strip())
    if not name.isidentifier():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name
