"""What a model's parameters and events are called in test code."""

import keyword
import re
import unicodedata

# An adapter's method for a transition that needs no input, and its attribute for the state.
ADVANCE = "advance"
CURRENT_STATE = "current_state"


def identifier(name: str) -> str:
    """The name as Python allows it: `Disk size` is `Disk_size`, and `class` is `class_`."""
    # Python itself normalises identifiers in this way.
    name = unicodedata.normalize("NFKC", name)
    text = name if name.isidentifier() else re.sub(r"\W+", "_", name).strip("_")
    text = "".join(each if f"_{each}".isidentifier() else "_" for each in text)
    if not text.isidentifier():
        return f"_{text}"
    return f"{text}_" if keyword.iskeyword(text) or text == "self" else text


def loosely(name: str) -> str:
    """Equal for `InsertCard`, `insert_card` and `Insert card`."""
    return identifier(name).replace("_", "").casefold()


def method_name(event: str) -> str:
    return identifier(event) if event else ADVANCE
